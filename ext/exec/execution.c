#include "ext/exec/execution.h"

#include "ext/common/writer.h"
#include "ext/exec/violation.h"
#include "ext/source/positions.h"

FjExecution *fj_execution_new(FjCall *call, const FjBoundJoin *join) {
  FjContext *context = &call->context;
  FjExecution *execution = fj_alloc_zeroed(context, 1, sizeof *execution);
  if (!execution) return NULL;
  context->tuning = fj_tuning(join->debug);
  if (join->threads > 0) context->threads = join->threads;
  if (join->memory > 0) fj_call_set_memory(call, join->memory);
  fj_converter_init(&execution->converter, call);
  if (fj_plan_init(&execution->plan, call, join)) {
    fj_theta_plan(&execution->theta, &execution->plan);
  }
  if (fj_ok(context)) return execution;
  fj_execution_free(execution);
  return NULL;
}

void fj_execution_stop(FjExecution *execution) {
  fj_join_close(execution->engine);
  execution->engine = NULL;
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
    fj_pushdown_free(context, &execution->pushdowns[side]);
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
  const FjSide side = execution->plan.join->rules.order;
  fj_pushdown_by_constraints(&execution->pushdowns[side], &execution->readers[side],
                             execution->constraints, execution->constraint_count);
}

/* Without `narrowed`, even rows that have no partner are read. */
static bool execution_open(FjExecution *execution, bool narrowed) {
  FjPlan *plan = &execution->plan;
  FjJoinPlan engine = {.rules = plan->join->rules,
                       .violated = execution_violated,
                       .proven = execution_proven,
                       .state = execution};
  if (!fj_theta_compile(&execution->theta)) return false;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!fj_reader_init(execution->readers, plan, side, &execution->converter)) return false;
    engine.inputs[side] = fj_reader_input(&execution->readers[side]);
  }
  engine.match = plan->match;
  engine.read_ahead = fj_statement_may_write_source(plan->call->db);
  if (fj_call_enter(execution->plan.call) &&
      (!narrowed || fj_push_down(execution->pushdowns, execution->readers, execution->constraints,
                                 execution->constraint_count)) &&
      fj_collator_rank(&execution->collator, plan, engine.inputs)) {
    execution->engine = fj_join_open(&plan->call->context, &engine);
  }
  return fj_call_leave(execution->plan.call);
}

bool fj_execution_start(FjExecution *execution, const FjOuterTerm *constraints, uint32_t count) {
  fj_violation_plan(&execution->plan);
  execution->constraints = constraints;
  execution->constraint_count = count;
  return execution_open(execution, true);
}

const FjPairs *fj_execution_next(FjExecution *execution) {
  const FjPairs *pairs =
      fj_call_enter(execution->plan.call) ? fj_join_next(execution->engine) : NULL;
  return fj_call_leave(execution->plan.call) ? pairs : NULL;
}

int64_t fj_execution_pair_id(const FjPairs *pairs, uint32_t i) {
  int64_t pair_id = 0;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t row = pairs->rows[side][i];
    pair_id =
        pair_id << 32 | (row == FJ_NO_ROW ? 0 : fj_batch_position(pairs->batches[side], row) + 1);
  }
  return pair_id;
}

int64_t fj_execution_rowid(FjExecution *execution, int64_t pair_id) {
  int64_t rowid = 0;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t number = (uint32_t)(side == FJ_LEFT ? pair_id >> 32 : pair_id);
    rowid =
        rowid << 32 |
        (number == 0 ? 0 : fj_source_position(&execution->readers[side].scanner, number - 1) + 1);
  }
  return rowid;
}

bool fj_execution_statistics(FjExecution *execution, FjStatistics *statistics) {
  if (!execution_open(execution, false)) return false;
  if (fj_call_enter(execution->plan.call)) fj_join_statistics(execution->engine, statistics);
  return fj_call_leave(execution->plan.call);
}
