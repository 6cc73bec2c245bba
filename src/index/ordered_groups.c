#include "src/index/ordered_groups.h"

#include "src/base/parallel.h"

typedef struct GroupOrder {
  const FjHashIndex *groups;
  FjDimension scores;
  int64_t mirror; /* xor with -1 puts the largest first */
  bool reversed;  /* later rows win ties */
  FjItem *items;
} GroupOrder;

/* The sort keeps the order of equal scores, so each group starts in the order of its ties. */
static void order_key_task(void *job, uint32_t first, uint32_t end) {
  const GroupOrder *order = job;
  const uint32_t *starts = order->groups->starts;
  for (uint32_t g = first; g < end; g++) {
    for (uint32_t i = starts[g]; i < starts[g + 1]; i++) {
      const uint32_t from = order->reversed ? starts[g] + starts[g + 1] - 1 - i : i;
      const uint32_t row = order->groups->members[from];
      order->items[i] = (FjItem){fj_dimension_code(&order->scores, row) ^ order->mirror, row};
    }
  }
}

static void order_members_task(void *job, uint32_t first, uint32_t end) {
  const GroupOrder *order = job;
  for (uint32_t i = first; i < end; i++) order->groups->members[i] = order->items[i].row;
}

bool fj_order_groups(FjIndex *index) {
  FjContext *context = index->context;
  const FjHashIndex *groups = &index->groups;
  const FjScore *score = index->spec.match.score;
  const uint32_t count = fj_hash_index_listed(groups);
  fj_count_path(context, FJ_PATH_ORDERED_GROUPS);
  if (count == 0) return true;
  GroupOrder order = {groups,
                      {.column = &index->batch->columns[score->column]},
                      score->largest ? -1 : 0,
                      index->spec.ties == FJ_TIES_LAST,
                      fj_alloc(context, count, sizeof(FjItem))};
  if (fj_dimension_build(context, &order.scores, groups->members, count) &&
      fj_parallel_rows(context, groups->group_limit, 2, order_key_task, &order) &&
      fj_sort_segments(context, order.items, groups->starts, groups->group_limit)) {
    fj_parallel_rows(context, count, 1, order_members_task, &order);
  }
  fj_dimension_free(context, &order.scores);
  fj_free(context, order.items);
  return fj_ok(context);
}
