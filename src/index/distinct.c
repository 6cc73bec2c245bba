#include "src/index/distinct.h"

#include "src/base/parallel.h"

bool fj_distinct_build(FjContext *context, FjDistinct *distinct, FjColumn column) {
  distinct->column = column;
  distinct->batch = (FjBatch){.columns = &distinct->column, .width = 1, .rows = column.rows};
  distinct->term = (FjTerm){.kind = FJ_TERM_COMPARE, .comparison = FJ_EQ};
  distinct->match = fj_match_of(&distinct->term, 1);
  return fj_hash_index_build(context, &distinct->groups, &distinct->match, FJ_LEFT,
                             &distinct->batch, false);
}

uint32_t fj_distinct_number(FjContext *context, FjColumn column, uint32_t *numbers,
                            uint32_t *firsts) {
  FjDistinct distinct;
  fj_distinct_build(context, &distinct, column);
  /* The number that each group has been given, plus 1. */
  uint32_t *given = fj_parallel_alloc_zeroed(
      context, FJ_MAX(distinct.groups.group_limit, column.rows), sizeof *given);
  uint32_t count = 0;
  for (uint32_t first = 0; first < column.rows && fj_tick(context, 0, FJ_BLOCK);
       first += FJ_BLOCK) {
    const uint32_t end = FJ_MIN(column.rows, first + FJ_BLOCK);
    fj_hash_index_find(&distinct.groups, FJ_LEFT, &distinct.batch, first, end - first,
                       numbers + first);
    for (uint32_t row = first; row < end; row++) {
      if (numbers[row] == FJ_NO_ROW) continue;
      uint32_t *number = &given[numbers[row]];
      if (*number == 0) {
        firsts[count] = row;
        *number = ++count;
      }
      numbers[row] = *number - 1;
    }
  }
  fj_free(context, given);
  fj_hash_index_free(&distinct.groups);
  return fj_ok(context) ? count : 0;
}
