/* An aggregation may start more than once, before it has given any row:
**
**   - Under `group` either side may be the probe side, which streams, so the larger is made that.
**   - If that has to list very many pairs, it starts again in a way that folds them.
**   - If an argument fails as it is evaluated for every row of a side, it starts again without doing so,
**     since that row may have no partner. */
#include "ext/exec/rows.h"

#include "ext/plan/aggregation.h"

enum {
  WORTH_TURNING_RATIO = 2,
  FEW_LOOKUPS_RATIO = 1000,
  SMALL_SIDE_ROWS = 100000, /* cheap to hold, whatever the other side has */
  HUGE_SIDE_ROWS = 1000000  /* dear enough to hold that the other side is worth reading twice */
};

static bool rows_plan(FjRows *rows, FjCall *call, const FjBoundJoin *join,
                      const FjRequest *request) {
  fj_rows_close(rows);
  rows->width = request->output_count;
  rows->plan = fj_plan_join(call, join, request);
  if (rows->plan) rows->execution = fj_execution_new(rows->plan, (FjObserver){0});
  return rows->execution != NULL;
}

/* A query or a view tells no size. */
static bool rows_build_side_is_larger(const FjRows *rows) {
  const FjSide probe = rows->plan->join->rules.order;
  const uint32_t build_rows = fj_execution_estimate(rows->execution, fj_other_side(probe));
  if (build_rows > 0 && build_rows < rows->plan->call->context.tuning.turning_rows) return false;
  const uint32_t probe_rows = fj_execution_estimate(rows->execution, probe);
  /* A few rows are quicker to look up in an index that is kept. */
  if (rows->plan->shelves && build_rows / FEW_LOOKUPS_RATIO > probe_rows &&
      fj_execution_is_small(rows->execution, probe, build_rows / FEW_LOOKUPS_RATIO)) {
    return false;
  }
  if (probe_rows == 0) {
    return build_rows >= HUGE_SIDE_ROWS &&
           fj_execution_is_small(rows->execution, probe, SMALL_SIDE_ROWS);
  }
  return probe_rows <= (build_rows > 0 ? build_rows / WORTH_TURNING_RATIO : SMALL_SIDE_ROWS);
}

static bool rows_start(FjRows *rows, bool may_give_up) {
  const FjPlan *plan = rows->plan;
  if (!fj_execution_build(rows->execution) ||
      !fj_projection_init(&rows->projection, plan, rows->execution)) {
    return false;
  }
  if (!plan->aggregation) return true;
  rows->selections = fj_alloc(&plan->call->context, rows->width + 1, sizeof *rows->selections);
  const bool *could_fold = plan->aggregation->could_fold;
  may_give_up &= !plan->engine.fold && (could_fold[FJ_LEFT] || could_fold[FJ_RIGHT]);
  rows->aggregator = fj_aggregator_open(&rows->projection, may_give_up);
  return fj_ok(&plan->call->context);
}

static bool rows_try(FjRows *rows, FjCall *call, const FjBoundJoin *join, FjRequest request) {
  if (!rows_plan(rows, call, join, &request)) return false;
  const FjAggregationPlan *aggregation = rows->plan->aggregation;
  request.turned = aggregation && aggregation->may_turn && rows_build_side_is_larger(rows);
  if (request.turned) fj_count_path(&call->context, FJ_PATH_TURN);
  if (request.turned && !rows_plan(rows, call, join, &request)) return false;
  if (!rows_start(rows, true)) return false;
  if (!rows->aggregator || !fj_aggregator_gave_up(rows->aggregator)) return true;
  request.turned ^= !rows->plan->aggregation->could_fold[rows->plan->join->rules.order];
  request.insists = true;
  fj_count_path(&call->context, FJ_PATH_RESTART);
  return rows_plan(rows, call, join, &request) && rows_start(rows, false);
}

bool fj_rows_open(FjRows *rows, FjCall *call, const FjBoundJoin *join, const FjRequest *request) {
  FjContext *context = &call->context;
  if (rows_try(rows, call, join, *request)) return true;
  const FjAggregationPlan *aggregation = rows->plan ? rows->plan->aggregation : NULL;
  if (!fj_status_may_blame_value(context->status) || !aggregation || !aggregation->is_eager)
    return false;
  fj_rows_close(rows);
  const uint64_t memory = context->memory;
  const uint32_t thread_limit = context->thread_limit;
  fj_call_recover(call);
  context->memory = memory;
  context->thread_limit = thread_limit;
  FjRequest cautious = *request;
  cautious.cautious = true;
  fj_count_path(context, FJ_PATH_RESTART);
  return rows_try(rows, call, join, cautious);
}

void fj_rows_stop(FjRows *rows) {
  fj_aggregator_close(rows->aggregator);
  rows->aggregator = NULL;
  if (rows->execution) fj_execution_stop(rows->execution);
}

void fj_rows_close(FjRows *rows) {
  fj_rows_stop(rows);
  fj_projection_free(&rows->projection);
  fj_execution_close(rows->execution);
  fj_plan_free(rows->plan);
  fj_host_free(rows->selections);
  *rows = (FjRows){0};
}

static uint32_t rows_aggregate(FjRows *rows, uint32_t most, const FjColumn **columns) {
  const uint32_t count = fj_aggregator_next(rows->aggregator, most, columns);
  rows->seen += count;
  return count;
}

uint32_t fj_rows_next(FjRows *rows, const FjColumn **columns) {
  if (rows->aggregator) return rows_aggregate(rows, UINT32_MAX, columns);
  const uint32_t count = fj_projection_next(&rows->projection);
  rows->seen = rows->projection.pairs_seen;
  *columns = rows->projection.values;
  return count;
}

uint32_t fj_rows_select(FjRows *rows, uint32_t most, const FjSelection **selections) {
  if (rows->aggregator) {
    const FjColumn *columns = NULL;
    const uint32_t count = rows_aggregate(rows, most, &columns);
    if (count > 0) *selections = fj_select_columns(rows->selections, columns, rows->width);
    return count;
  }
  const uint32_t count = fj_projection_select(&rows->projection, most);
  rows->seen = rows->projection.pairs_seen;
  *selections = rows->projection.selections;
  return count;
}

int64_t fj_rows_id(const FjRows *rows, uint32_t i) {
  return rows->aggregator ? fj_aggregator_id(rows->aggregator, i)
                          : fj_projection_pair_id(&rows->projection, i);
}

int64_t fj_rows_rowid(const FjRows *rows, int64_t id) {
  const FjAggregation *aggregation = rows->plan->join->aggregation;
  return aggregation && aggregation->grouped ? id : fj_execution_rowid(rows->execution, id);
}
