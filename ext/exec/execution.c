#include "ext/exec/execution.h"

#include "ext/common/writer.h"
#include "ext/exec/violation.h"
#include "ext/source/positions.h"

FjExecution *fj_execution_new(FjCall *call, const FjDescription *description) {
  FjContext *context = &call->context;
  FjExecution *execution = fj_alloc_zeroed(context, 1, sizeof *execution);
  if (!execution) return NULL;
  context->debug = description->debug;
  if (description->threads > 0) context->threads = description->threads;
  if (description->memory > 0) fj_call_set_memory(call, description->memory);
  fj_converter_init(&execution->converter, call);
  if (fj_plan_init(&execution->plan, call, description)) {
    fj_theta_plan(&execution->theta, &execution->plan);
  }
  if (fj_ok(context)) return execution;
  fj_execution_free(execution);
  return NULL;
}

void fj_execution_stop(FjExecution *execution) {
  fj_join_close(execution->join);
  execution->join = NULL;
  fj_collator_free(&execution->collator);
  execution->collator = (FjCollator){0};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    fj_reader_restart(&execution->readers[side]);
  }
  fj_theta_free(&execution->theta);
}

void fj_execution_free(FjExecution *execution) {
  if (!execution) return;
  const FjContext *context = &execution->plan.call->context;
  fj_execution_stop(execution);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    fj_reader_free(&execution->readers[side]);
    fj_narrow_free(context, &execution->narrowings[side]);
  }
  fj_converter_free(&execution->converter);
  fj_plan_free(&execution->plan);
  fj_free(context, execution);
}

static void execution_violated(void *execution, const FjViolation *violation) {
  fj_violation_report(((FjExecution *)execution)->readers, violation);
}

static void execution_proven(void *state) {
  FjExecution *execution = state;
  const FjSide side = execution->plan.description->rules.order;
  fj_narrow_by_constraints(&execution->narrowings[side], &execution->readers[side],
                           execution->constraints, execution->constraint_count);
}

/* Without `narrowed`, even rows that have no partner are read. */
static bool execution_open(FjExecution *execution, bool narrowed) {
  FjPlan *plan = &execution->plan;
  FjJoinPlan join = {.rules = plan->description->rules,
                     .violated = execution_violated,
                     .proven = execution_proven,
                     .state = execution};
  if (!fj_theta_compile(&execution->theta)) return false;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!fj_reader_init(execution->readers, plan, side, &execution->converter)) return false;
    join.inputs[side] = fj_reader_input(&execution->readers[side]);
  }
  join.match = plan->match;
  join.read_ahead = fj_statement_may_write_source(plan->call->db);
  if (fj_call_enter(execution->plan.call) &&
      (!narrowed || fj_narrow(execution->narrowings, execution->readers, execution->constraints,
                              execution->constraint_count)) &&
      fj_collator_rank(&execution->collator, plan, join.inputs)) {
    execution->join = fj_join_open(&plan->call->context, &join);
  }
  return fj_call_leave(execution->plan.call);
}

bool fj_execution_start(FjExecution *execution, const FjConstraint *constraints, uint32_t count) {
  fj_violation_plan(&execution->plan);
  execution->constraints = constraints;
  execution->constraint_count = count;
  return execution_open(execution, true);
}

const FjPairs *fj_execution_next(FjExecution *execution) {
  const FjPairs *pairs = fj_call_enter(execution->plan.call) ? fj_join_next(execution->join) : NULL;
  return fj_call_leave(execution->plan.call) ? pairs : NULL;
}

int64_t fj_execution_place(const FjPairs *pairs, uint32_t i) {
  int64_t place = 0;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t row = pairs->rows[side][i];
    place = place << 32 | (row == FJ_NO_ROW ? 0 : fj_batch_position(pairs->batches[side], row) + 1);
  }
  return place;
}

int64_t fj_execution_rowid(FjExecution *execution, int64_t place) {
  int64_t rowid = 0;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t number = (uint32_t)(side == FJ_LEFT ? place >> 32 : place);
    rowid =
        rowid << 32 |
        (number == 0 ? 0 : fj_source_position(&execution->readers[side].scanner, number - 1) + 1);
  }
  return rowid;
}

bool fj_execution_statistics(FjExecution *execution, FjStatistics *statistics) {
  if (!execution_open(execution, false)) return false;
  if (fj_call_enter(execution->plan.call)) fj_join_statistics(execution->join, statistics);
  return fj_call_leave(execution->plan.call);
}
