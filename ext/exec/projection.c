#include "ext/exec/projection.h"

#include "ext/source/measure.h"
#include "src/base/machine.h"
#include "src/storage/value.h"

enum {
  WIDE_RESULT = 4,
  RESULT_ROWS = 64,
  ROWS_PER_LINE = 16,
  INDICATOR_LEFT = 1,
  INDICATOR_RIGHT = 2
};

struct FjResultColumn {
  FjOutputKind kind;
  uint32_t from[2]; /* columns of the engine's tables */
  FjColumn buffer;
};

struct FjResultTest {
  FjPairTest test;
  const FjResultColumn *column;
};

static bool result_plan_tests(FjResult *result, const uint32_t *outputs,
                              const FjConstraint *constraints, uint32_t count) {
  FjPlan *plan = &result->execution->plan;
  result->tests = fj_arena_alloc(&plan->arena, count, sizeof *result->tests);
  for (uint32_t k = 0; result->tests && !plan->description->debug.nopush && k < count; k++) {
    uint32_t c = 0;
    while (c < result->width && outputs[c] != constraints[k].output) c++;
    FjResultTest *test = &result->tests[result->test_count];
    test->column = &result->columns[c];
    result->test_count += c < result->width &&
                          fj_pair_test_init(plan->call, &test->test, &constraints[k],
                                            plan->description->outputs[outputs[c]].field.affinity);
  }
  return fj_ok(&plan->call->context);
}

/* The host takes locks for each value that it is handed, and Python takes several. On wide rows,
** making those slower costs more than threads save, unless the engine has much to do. */
static bool result_is_better_alone(const FjPlan *plan, uint32_t width) {
  const FjDescription *description = plan->description;
  uint32_t searches = 0;
  for (uint32_t c = 0; c < description->condition_count; c++) {
    const FjTerm *term = plan->conditions[c].term;
    if (description->conditions[c].kind == FJ_CONDITION_THETA) return false;
    searches += term && !fj_term_is_key(term);
  }
  return width >= WIDE_RESULT && searches <= 2 && description->threads == 0 &&
         !description->debug.parallel && description->sources[FJ_LEFT].kind != FJ_SOURCE_FST &&
         description->sources[FJ_RIGHT].kind != FJ_SOURCE_FST && fj_machine_threads_slow_locks();
}

bool fj_result_open(FjResult *result, FjCall *call, const FjDescription *description,
                    const uint32_t *outputs, uint32_t width, const FjConstraint *constraints,
                    uint32_t constraint_count) {
  *result = (FjResult){.execution = fj_execution_new(call, description)};
  if (!result->execution) return false;
  FjPlan *plan = &result->execution->plan;
  result->columns = fj_arena_alloc(&plan->arena, width, sizeof *result->columns);
  result->values = fj_arena_alloc(&plan->arena, width, sizeof *result->values);
  if (!fj_ok(&call->context)) return false;
  result->width = width;
  if (result_is_better_alone(plan, width)) call->context.threads = 1;
  for (uint32_t c = 0; c < width; c++) {
    const FjOutput *output = &description->outputs[outputs[c]];
    FjResultColumn *column = &result->columns[c];
    column->kind = output->kind;
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
      const bool spare = side == FJ_RIGHT && output->from[FJ_LEFT] != FJ_NO_FIELD &&
                         !description->rules.keep_unmatched[FJ_RIGHT];
      column->from[side] = FJ_NO_COLUMN;
      if (output->kind == FJ_OUTPUT_DISTANCE) {
        const FjConditionPlan *measured =
            &plan->conditions[description->distance - description->conditions];
        column->from[side] = plan->sides[side].keys[measured->measured[side]].column;
      } else if (output->kind != FJ_OUTPUT_INDICATOR && output->from[side] != FJ_NO_FIELD &&
                 !spare) {
        column->from[side] = fj_plan_keep_field(plan, side, output->from[side]);
      }
    }
  }
  return result_plan_tests(result, outputs, constraints, constraint_count) &&
         fj_execution_start(result->execution, constraints, constraint_count);
}

void fj_result_close(FjResult *result) {
  if (!result->execution) return;
  const FjContext *context = &result->execution->plan.call->context;
  for (uint32_t c = 0; c < result->width; c++) fj_column_free(context, &result->columns[c].buffer);
  for (uint32_t t = 0; t < result->test_count; t++) {
    fj_column_free(context, &result->tests[t].test.value);
  }
  fj_free(context, result->passed_rows[FJ_LEFT]);
  fj_free(context, result->passed_rows[FJ_RIGHT]);
  fj_execution_free(result->execution);
  *result = (FjResult){0};
}

static uint32_t result_row(const FjResult *result, FjSide side, uint32_t i) {
  return result->pairs->rows[side][result->first + i];
}

/* Copies the cells and leaves the strings where they are, since a large one may repeat. */
static FjColumn result_borrow(const FjResult *result, FjResultColumn *column, FjSide side) {
  const FjColumn *from = &result->pairs->batches[side]->columns[column->from[side]];
  const uint32_t *rows = result->pairs->rows[side] + result->first;
  /* The next batch's cells can load while SQLite takes this one. */
  const uint32_t coming = FJ_MIN(result->count + RESULT_ROWS, result->pairs->count - result->first);
  const bool mixed = from->seen & (from->seen - 1);
  for (uint32_t i = result->count;
       side != result->execution->plan.description->rules.order && from->rows > 0 && i < coming;
       i++) {
    const uint32_t row = FJ_MIN(rows[i], from->rows - 1);
    __builtin_prefetch(&from->cells[row]);
    if (mixed) __builtin_prefetch(&from->types[row]);
  }
  uint32_t jumped = 0;
  for (uint32_t i = 0; i < result->count; i++) jumped |= rows[i] ^ (rows[0] + i);
  if (!jumped && rows[0] != FJ_NO_ROW) return fj_column_slice(from, rows[0], result->count);
  FjColumn values = column->buffer;
  values.bytes = from->bytes;
  values.rows = result->count;
  values.seen = fj_column_gather_cells(values.cells, values.types, from, rows, result->count);
  for (uint32_t i = 0; (values.seen & FJ_STRINGS) && i < values.rows; i++) {
    if (values.types[i] & FJ_STRINGS) {
      __builtin_prefetch(values.bytes + values.cells[i].span.offset);
    }
  }
  return values;
}

static FjValue result_value(const FjResult *result, const FjResultColumn *column, uint32_t i) {
  const FjPlan *plan = &result->execution->plan;
  const bool has[2] = {result_row(result, FJ_LEFT, i) != FJ_NO_ROW,
                       result_row(result, FJ_RIGHT, i) != FJ_NO_ROW};
  if (column->kind == FJ_OUTPUT_INDICATOR) {
    /* A semi join's rows have partners, though none is shown. */
    const bool semi = plan->description->rules.yield == FJ_YIELD_SEMI;
    return fj_integer((has[FJ_LEFT] || semi ? INDICATOR_LEFT : 0) |
                      (has[FJ_RIGHT] || semi ? INDICATOR_RIGHT : 0));
  }
  FjValue values[2] = {fj_null(), fj_null()};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!has[side] || column->from[side] == FJ_NO_COLUMN) continue;
    values[side] = fj_pairs_value(result->pairs, side, column->from[side], result->first + i);
    if (column->kind != FJ_OUTPUT_DISTANCE) return values[side];
  }
  if (column->kind != FJ_OUTPUT_DISTANCE) return fj_null();
  const uint32_t condition =
      (uint32_t)(plan->description->distance - plan->description->conditions);
  return fj_measure_distance(plan, condition, values[FJ_LEFT], values[FJ_RIGHT]);
}

/* The one side that all of the batch's values come from, or -1. */
static int32_t result_lone_side(const FjResult *result, const FjResultColumn *column) {
  const FjRules *rules = &result->execution->plan.description->rules;
  if (column->kind == FJ_OUTPUT_INDICATOR || column->kind == FJ_OUTPUT_DISTANCE) return -1;
  const bool left = column->from[FJ_LEFT] != FJ_NO_COLUMN && result->pairs->batches[FJ_LEFT];
  const bool right = column->from[FJ_RIGHT] != FJ_NO_COLUMN && result->pairs->batches[FJ_RIGHT];
  if (left) return !right || rules->order == FJ_LEFT ? FJ_LEFT : -1;
  return right ? FJ_RIGHT : -1;
}

static bool result_apply_tests(FjResult *result) {
  FjContext *context = &result->execution->plan.call->context;
  uint32_t **rows = result->passed_rows;
  if (result->test_count > 0 && result->pairs->count > result->capacity) {
    result->capacity = result->pairs->count;
    fj_resize(context, &rows[FJ_LEFT], result->capacity, sizeof **rows);
    if (!fj_resize(context, &rows[FJ_RIGHT], result->capacity, sizeof **rows)) return false;
  }
  for (const FjResultTest *test = result->tests; test < result->tests + result->test_count;
       test++) {
    const FjPairs *pairs = result->pairs;
    const int32_t side = result_lone_side(result, test->column);
    if (side < 0) continue;
    const uint32_t count =
        fj_pair_test_apply(&test->test, pairs, (FjSide)side, test->column->from[side], rows);
    result->passed = (FjPairs){{pairs->batches[FJ_LEFT], pairs->batches[FJ_RIGHT]},
                               {rows[FJ_LEFT], rows[FJ_RIGHT]},
                               count};
    result->pairs = &result->passed;
  }
  return true;
}

uint32_t fj_result_next(FjResult *result) {
  FjContext *context = &result->execution->plan.call->context;
  result->first += result->count;
  result->count = 0;
  while (!result->pairs || result->first == result->pairs->count) {
    result->pairs = fj_execution_next(result->execution);
    result->first = 0;
    if (!result->pairs || !result_apply_tests(result)) return 0;
  }
  result->count = FJ_MIN(RESULT_ROWS, result->pairs->count - result->first);
  /* The row numbers may be in another core's cache. */
  for (uint32_t i = result->first + 2 * RESULT_ROWS;
       i < FJ_MIN(result->first + 3 * RESULT_ROWS, result->pairs->count); i += ROWS_PER_LINE) {
    __builtin_prefetch(&result->pairs->rows[FJ_LEFT][i]);
    __builtin_prefetch(&result->pairs->rows[FJ_RIGHT][i]);
  }
  for (uint32_t c = 0; c < result->width; c++) {
    FjResultColumn *column = &result->columns[c];
    fj_column_clear(&column->buffer);
    if (column->buffer.capacity == 0 &&
        !fj_column_reserve(context, &column->buffer, RESULT_ROWS, 0)) {
      return 0;
    }
    const int32_t side = result_lone_side(result, column);
    for (uint32_t i = 0; side < 0 && i < result->count; i++) {
      if (!fj_column_append(context, &column->buffer, result_value(result, column, i))) return 0;
    }
    result->values[c] = side < 0 ? column->buffer : result_borrow(result, column, (FjSide)side);
  }
  return result->count;
}
