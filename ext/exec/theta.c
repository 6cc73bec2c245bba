#include "ext/exec/theta.h"

enum { NEITHER_SIDE = 2 };

typedef enum ThetaWork { THETA_UNCOMPILED, THETA_EVERYTHING, THETA_SCORE, THETA_WORKS } ThetaWork;

static bool theta_prepare(const FjPlan *plan, FjBatchTable *table, ThetaWork work) {
  sqlite3_str *sql = sqlite3_str_new(table->call->db);
  if (work == THETA_SCORE) {
    sqlite3_str_appendall(sql, "fjoin_sink(");
    fj_batch_table_write(table, sql, plan->join->best->predicate);
    sqlite3_str_appendall(sql, ")");
  }
  for (uint32_t c = 0; work != THETA_SCORE && c < plan->join->condition_count; c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    if (condition->kind != FJ_CONDITION_THETA || plan->conditions[c].replaced) continue;
    if (plan->conditions[c].compiled && work == THETA_UNCOMPILED) continue;
    if (sqlite3_str_length(sql) > 0) sqlite3_str_appendall(sql, " AND ");
    fj_batch_table_write(table, sql, condition->predicate);
  }
  return fj_batch_table_prepare(table, plan->join, "on", sql);
}

/* Shows the pairs, with the row of side `fixed` as parameters. NULL on failure, or if parameters
** cannot stand for that row's values. */
static FjBatchTable *theta_show(FjThetaTester *tester, const FjPairs *pairs, ThetaWork work,
                                uint32_t fixed) {
  const FjPlan *plan = tester->plan;
  FjBatchTable *table = &tester->tables[work][fixed];
  table->call = plan->call;
  if (fixed != NEITHER_SIDE) table->binds[fixed] = true;
  if (!table->statement && !theta_prepare(plan, table, work)) return NULL;
  for (FjSlot *slot = table->slots; slot < table->slots + table->width; slot++) {
    const FjSide side = slot->reference.side;
    slot->column = pairs->batches[side]->columns[fj_plan_column(plan, slot->reference)];
    slot->rows = pairs->rows[side];
  }
  table->count = pairs->count;
  return fj_batch_table_bind(table, plan->join) ? table : NULL;
}

/* Whether all the pairs have the same row on this side, and it pays to give that as parameters.
** Setting a parameter starts the statement again, and with it any subquery. */
static bool theta_may_fix(const FjPlan *plan, const FjPairs *pairs, FjSide side) {
  const uint32_t *rows = pairs->rows[side];
  return pairs->count >= plan->tuning.parameter_pairs &&
         memcmp(rows, rows + 1, (pairs->count - 1) * sizeof *rows) == 0 &&
         sqlite3_limit(plan->call->db, SQLITE_LIMIT_VARIABLE_NUMBER, -1) >=
             FJ_MOST_SLOTS + (int)plan->join->value_count;
}

static FjBatchTable *theta_table(FjThetaTester *tester, const FjPairs *pairs, ThetaWork work) {
  const FjPlan *plan = tester->plan;
  const bool has_subquery =
      work == THETA_SCORE ? plan->join->best->predicate->has_subquery : plan->theta_has_subquery;
  FjBatchTable *table = NULL;
  for (uint32_t fixed = FJ_LEFT; !table && fixed <= NEITHER_SIDE; fixed++) {
    if (fixed == NEITHER_SIDE || (!has_subquery && theta_may_fix(plan, pairs, (FjSide)fixed))) {
      table = theta_show(tester, pairs, work, fixed);
    }
  }
  return table;
}

static bool theta_test(void *state, const FjPairs *pairs, bool everything, uint8_t *keep) {
  FjBatchTable *table = theta_table(state, pairs, everything ? THETA_EVERYTHING : THETA_UNCOMPILED);
  memset(keep, 0, pairs->count);
  return table && fj_batch_table_test(table, "on", NULL, keep);
}

/* Leaves in `evaluated` the scores of up to FJ_VECTOR pairs, none of which is padded. */
static bool theta_evaluate(FjThetaTester *tester, const FjPairs *pairs) {
  FjCall *call = tester->plan->call;
  const FjProgram *program = tester->plan->score.program;
  FjColumn *to = &tester->evaluated;
  fj_column_clear(to);
  if (pairs->count == 0) return true;
  if (program && !tester->stack) tester->stack = fj_program_stack(&call->context, program);
  if (program && fj_column_reserve(&call->context, to, pairs->count, 0)) {
    to->seen = fj_program_evaluate_pairs(&call->context, program, tester->stack, pairs, to);
    to->rows = to->seen ? pairs->count : 0;
  }
  if (to->rows > 0) return true;
  fj_count_path(&call->context, FJ_PATH_HOST_SCORE);
  FjSink sink = {call, &to, .width = 1};
  FjBatchTable *table = fj_call_enter(call) ? theta_table(tester, pairs, THETA_SCORE) : NULL;
  if (table && fj_sink_begin(&sink, pairs->count, INT64_MAX)) {
    fj_batch_table_test(table, "on", &sink, NULL);
  }
  return fj_call_leave(call);
}

bool fj_theta_scores(FjThetaTester *tester, const FjPairs *pairs, FjColumn *to) {
  FjContext *context = &tester->plan->call->context;
  for (uint32_t first = 0; first < pairs->count && fj_ok(context); first += FJ_VECTOR) {
    const uint32_t count = FJ_MIN(FJ_VECTOR, pairs->count - first);
    uint32_t left[FJ_VECTOR], right[FJ_VECTOR], places[FJ_VECTOR];
    FjPairs whole =
        fj_pairs_of(FJ_LEFT, pairs->batches[FJ_LEFT], left, pairs->batches[FJ_RIGHT], right);
    for (uint32_t i = 0; i < count; i++) {
      left[whole.count] = pairs->rows[FJ_LEFT][first + i];
      right[whole.count] = pairs->rows[FJ_RIGHT][first + i];
      const bool padded = left[whole.count] == FJ_NO_ROW || right[whole.count] == FJ_NO_ROW;
      places[i] = padded ? FJ_NO_ROW : whole.count++;
    }
    if (theta_evaluate(tester, &whole)) {
      fj_column_gather(context, to, &tester->evaluated, places, count);
    }
  }
  return fj_ok(context);
}

static const FjColumn *theta_collated_scores(void *state, const FjPairs *pairs) {
  FjThetaTester *tester = state;
  const FjCollation collation = tester->plan->score_collation;
  fj_column_clear(&tester->scores);
  fj_column_clear(&tester->collated);
  if (!fj_theta_scores(tester, pairs, &tester->scores)) return NULL;
  if (collation == FJ_COLLATE_BINARY || collation == FJ_COLLATE_CUSTOM) return &tester->scores;
  return fj_convert_collation(tester->converter, collation, tester->scores, &tester->collated)
             ? &tester->collated
             : NULL;
}

static int32_t theta_compare_scores(void *state, FjValue a, FjValue b) {
  FjThetaTester *tester = state;
  FjCall *call = tester->plan->call;
  const char *collation = tester->plan->join->best->collation;
  if (!tester->comparison) {
    tester->comparison =
        fj_call_prepare(call, "on", "SELECT (?1 > ?2 COLLATE \"%w\") - (?1 < ?2 COLLATE \"%w\")",
                        collation, collation);
  }
  for (int i = 1; i <= 2 && fj_ok(&call->context); i++) {
    const int code = fj_bind_parameter(tester->comparison, i, i == 1 ? a : b);
    if (code != SQLITE_OK) fj_call_fail(call, code, NULL);
  }
  const int32_t order =
      fj_call_step(call, "on", tester->comparison) ? sqlite3_column_int(tester->comparison, 0) : 0;
  sqlite3_reset(tester->comparison);
  return order;
}

FjHostTest fj_theta_host(FjThetaTester *tester) {
  return (FjHostTest){theta_test, tester, theta_collated_scores, theta_compare_scores};
}

void fj_theta_free(FjThetaTester *tester) {
  const FjContext *context = &tester->plan->call->context;
  for (ThetaWork work = THETA_UNCOMPILED; work < THETA_WORKS; work++) {
    for (uint32_t fixed = FJ_LEFT; fixed <= NEITHER_SIDE; fixed++) {
      fj_batch_table_free(&tester->tables[work][fixed]);
    }
  }
  sqlite3_finalize(tester->comparison);
  fj_free(context, tester->stack);
  fj_column_free(context, &tester->evaluated);
  fj_column_free(context, &tester->scores);
  fj_column_free(context, &tester->collated);
  *tester = (FjThetaTester){tester->plan, .converter = tester->converter};
}
