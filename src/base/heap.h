/* A binary heap of items, with the one that comes last in the caller's order on top. The functions
** are inlined so that the comparison is too. */
#ifndef FJ_HEAP_H
#define FJ_HEAP_H

#include "src/base/sort.h"

typedef bool (*FjItemOrder)(const void *state, FjItem earlier, FjItem later);

/* Replaces heap[at] with the item. Its two subtrees must already be heaps. */
FJ_INLINE void fj_heap_replace(FjItem *heap, uint32_t count, uint32_t at, FjItem item,
                               FjItemOrder before, const void *state) {
  for (uint32_t child = at * 2 + 1; child < count; at = child, child = child * 2 + 1) {
    child += child + 1 < count && before(state, heap[child], heap[child + 1]);
    if (!before(state, item, heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = item;
}

FJ_INLINE void fj_heap_push(FjItem *heap, uint32_t count, FjItem item, FjItemOrder before,
                            const void *state) {
  uint32_t at = count;
  for (; at > 0 && before(state, heap[(at - 1) / 2], item); at = (at - 1) / 2) {
    heap[at] = heap[(at - 1) / 2];
  }
  heap[at] = item;
}

/* Moves the top to heap[count - 1], and makes a heap of the rest. Repeating this sorts. */
FJ_INLINE void fj_heap_pop(FjItem *heap, uint32_t count, FjItemOrder before, const void *state) {
  assert(count > 0);
  const FjItem top = heap[0];
  fj_heap_replace(heap, count - 1, 0, heap[count - 1], before, state);
  heap[count - 1] = top;
}

#endif
