/* A hash index on one column, for finding its distinct values. NULLs are left out. */
#ifndef FJ_DISTINCT_H
#define FJ_DISTINCT_H

#include "src/index/hash_index.h"

typedef struct FjDistinct {
  FjColumn column; /* borrowed */
  FjBatch batch;
  FjTerm term;
  FjMatch match;
  FjHashIndex groups;
} FjDistinct;

/* The index must not move. Free `groups` even if this fails. */
bool fj_distinct_build(FjContext *context, FjDistinct *distinct, FjColumn column);

/* Numbers the values in the order in which they first come. Sets each row's number, or FJ_NO_ROW,
** and each number's first row. Returns how many there are. */
uint32_t fj_distinct_number(FjContext *context, FjColumn column, uint32_t *numbers,
                            uint32_t *firsts);

#endif
