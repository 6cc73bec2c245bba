/* An interner keeps one copy of each value that it is shown, and numbers them from 0 in the order in
** which they first come. Values are the same only if their types and bits are, so 1 is not 1.0.
**
** It remembers the number of each row of a lasting column. So a small side's values are hashed once,
** however many pairs they are in. */
#ifndef FJ_INTERNER_H
#define FJ_INTERNER_H

#include "src/storage/stream.h"

/* Zeroed, it is empty. */
typedef struct FjInterner {
  FjColumn values; /* by number */
  uint64_t *slots; /* the high half of a hash and then a number plus 1, or 0 if empty */
  uint32_t slot_bits;
  const FjColumn *remembered;
  uint32_t *numbers; /* plus 1, or 0, for each of that column's rows and then for FJ_NO_ROW */
} FjInterner;

/* Writes the numbers of `count` of the selected rows, from the `first`. */
bool fj_intern(FjContext *context, FjInterner *interner, FjSelection from, uint32_t first,
               uint32_t count, uint32_t *numbers);
/* Of the values and their table. */
uint64_t fj_interner_bytes(const FjInterner *interner);
/* Both leave it empty. The first keeps the buffers of its values. */
void fj_interner_clear(const FjContext *context, FjInterner *interner);
void fj_interner_free(const FjContext *context, FjInterner *interner);

/* The numbers plus 1, or 0, of pairs of small numbers, which spares hashing them. */
typedef struct FjPairGrid {
  uint32_t *numbers;
  uint32_t bits[2]; /* that the first and the second of a pair may have */
} FjPairGrid;

/* The same for whole rows. Each column is interned, and a row's number is built up a column at a
** time, by interning the pair of its number so far and the next column's. */
typedef struct FjRowInterner {
  uint32_t width;
  FjInterner
      *interners;    /* for each column, and then for the pairs that end with each but the first */
  FjPairGrid *grids; /* for each of those kinds of pair */
} FjRowInterner;

/* Free it even if this fails. */
bool fj_row_interner_init(FjContext *context, FjRowInterner *interner, uint32_t width);
void fj_row_interner_clear(const FjContext *context, FjRowInterner *interner);
void fj_row_interner_free(const FjContext *context, FjRowInterner *interner);
/* `numbers` has room for twice `count`, of which the second half is scratch space. */
bool fj_intern_rows(FjContext *context, FjRowInterner *interner, const FjSelection *from,
                    uint32_t count, uint32_t *numbers);
uint32_t fj_row_interner_rows(const FjRowInterner *interner);
uint64_t fj_row_interner_bytes(const FjRowInterner *interner);
/* Selects `count` of its rows, from number `first`. `rows` has room for that many of each column. */
void fj_row_interner_select(const FjRowInterner *interner, uint32_t first, uint32_t count,
                            uint32_t *rows, FjSelection *selections);

#endif
