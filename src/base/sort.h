/* Sorting rows by 64-bit sort keys, and sorting short lists of row numbers. */
#ifndef FJ_SORT_H
#define FJ_SORT_H

#include "src/base/context.h"

typedef struct __attribute__((packed, aligned(4))) FjItem {
  int64_t key;
  uint32_t row;
} FjItem;

/* Sorts each of the segments items[starts[s]] up to items[starts[s + 1]] by key, keeping the order
** of equal keys. */
bool fj_sort_segments(FjContext *context, FjItem *items, const uint32_t *starts, uint32_t segments);

static inline bool fj_sort(FjContext *context, FjItem *items, uint32_t count) {
  const uint32_t starts[] = {0, count};
  return fj_sort_segments(context, items, starts, 1);
}

/* Eight row numbers at any alignment. */
typedef uint32_t FjOctet __attribute__((vector_size(32), aligned(4), may_alias));

/* Writes the distinct numbers in `rows`, which this overwrites, to `sorted` in ascending order.
** Both have room for FJ_SORT_SLACK more. Safe on any thread. */
enum { FJ_SORT_SLACK = 8 };
void fj_sort_rows_radix(uint32_t *rows, uint32_t count, uint32_t *sorted);

FJ_INLINE void fj_sort_rows(uint32_t *restrict rows, uint32_t count, uint32_t *restrict sorted) {
  enum { FEW = 96 };
  if (count > FEW) {
    fj_sort_rows_radix(rows, count, sorted);
    return;
  }
  /* Counting the smaller ones is quadratic, but has no branch to mispredict and vectorises. */
  for (uint32_t i = 0; i < FJ_SORT_SLACK; i++) rows[count + i] = UINT32_MAX;
  for (uint32_t first = 0; first < count; first += 8) {
    const FjOctet these = *(const FjOctet *)(rows + first);
    FjOctet smaller = {0};
    for (uint32_t i = 0; i < count; i++) smaller -= (FjOctet)(rows[i] < these);
    for (uint32_t i = 0; i < 8; i++) sorted[smaller[i]] = these[i];
  }
}

#endif
