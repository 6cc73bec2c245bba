#include "ext/exec/projection.h"

#include "ext/source/measure.h"
#include "src/base/machine.h"
#include "src/storage/value.h"

enum {
  WIDE_RESULT = 4,
  PROJECTED_ROWS = 64,
  ROWS_PER_LINE = 16,
  INDICATOR_LEFT = 1,
  INDICATOR_RIGHT = 2
};

struct FjProjectionColumn {
  FjOutputKind kind;
  uint32_t from[2]; /* columns of the engine's tables */
  FjColumn buffer;
};

struct FjProjectionTest {
  FjPairTest test;
  const FjProjectionColumn *column;
};

static bool projection_plan_tests(FjProjection *projection, const uint32_t *outputs,
                                  const FjOuterTerm *constraints, uint32_t count) {
  FjPlan *plan = &projection->execution->plan;
  projection->tests = fj_arena_alloc(&plan->arena, count, sizeof *projection->tests);
  for (uint32_t k = 0;
       projection->tests && plan->call->context.tuning.pushdown != FJ_NEVER && k < count; k++) {
    uint32_t c = 0;
    while (c < projection->width && outputs[c] != constraints[k].output) c++;
    FjProjectionTest *test = &projection->tests[projection->test_count];
    test->column = &projection->columns[c];
    projection->test_count +=
        c < projection->width && fj_pair_test_init(plan->call, &test->test, &constraints[k],
                                                   plan->join->outputs[outputs[c]].field.affinity);
  }
  return fj_ok(&plan->call->context);
}

/* The host takes locks for each value that it is handed, and Python takes several. On wide rows,
** making those slower costs more than threads save, unless the engine has much to do. */
static bool projection_is_better_alone(const FjPlan *plan, uint32_t width) {
  const FjBoundJoin *join = plan->join;
  uint32_t searches = 0;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjTerm *term = plan->conditions[c].term;
    if (join->conditions[c].kind == FJ_CONDITION_THETA) return false;
    searches += term && !fj_term_is_key(term);
  }
  return width >= WIDE_RESULT && searches <= 2 && join->threads == 0 &&
         plan->call->context.tuning.threads != FJ_ALWAYS &&
         join->sources[FJ_LEFT].kind != FJ_SOURCE_FST &&
         join->sources[FJ_RIGHT].kind != FJ_SOURCE_FST && fj_machine_threads_slow_locks();
}

bool fj_projection_open(FjProjection *projection, FjCall *call, const FjBoundJoin *join,
                        const uint32_t *outputs, uint32_t width, const FjOuterTerm *constraints,
                        uint32_t constraint_count) {
  *projection = (FjProjection){.execution = fj_execution_new(call, join)};
  if (!projection->execution) return false;
  FjPlan *plan = &projection->execution->plan;
  projection->columns = fj_arena_alloc(&plan->arena, width, sizeof *projection->columns);
  projection->values = fj_arena_alloc(&plan->arena, width, sizeof *projection->values);
  if (!fj_ok(&call->context)) return false;
  projection->width = width;
  if (projection_is_better_alone(plan, width)) call->context.threads = 1;
  for (uint32_t c = 0; c < width; c++) {
    const FjOutput *output = &join->outputs[outputs[c]];
    FjProjectionColumn *column = &projection->columns[c];
    column->kind = output->kind;
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
      const bool spare = side == FJ_RIGHT && output->from[FJ_LEFT] != FJ_NO_FIELD &&
                         !join->rules.keep_unmatched[FJ_RIGHT];
      column->from[side] = FJ_NO_COLUMN;
      if (output->kind == FJ_OUTPUT_DISTANCE) {
        const FjConditionPlan *measured = &plan->conditions[join->distance - join->conditions];
        column->from[side] = plan->sides[side].keys[measured->measured[side]].column;
      } else if (output->kind != FJ_OUTPUT_INDICATOR && output->from[side] != FJ_NO_FIELD &&
                 !spare) {
        column->from[side] = fj_plan_keep_field(plan, side, output->from[side]);
      }
    }
  }
  return projection_plan_tests(projection, outputs, constraints, constraint_count) &&
         fj_execution_start(projection->execution, constraints, constraint_count);
}

void fj_projection_close(FjProjection *projection) {
  if (!projection->execution) return;
  const FjContext *context = &projection->execution->plan.call->context;
  for (uint32_t c = 0; c < projection->width; c++)
    fj_column_free(context, &projection->columns[c].buffer);
  for (uint32_t t = 0; t < projection->test_count; t++) {
    fj_column_free(context, &projection->tests[t].test.value);
  }
  fj_free(context, projection->passed_rows[FJ_LEFT]);
  fj_free(context, projection->passed_rows[FJ_RIGHT]);
  fj_execution_free(projection->execution);
  *projection = (FjProjection){0};
}

static uint32_t projection_row(const FjProjection *projection, FjSide side, uint32_t i) {
  return projection->pairs->rows[side][projection->first + i];
}

/* Copies the cells and leaves the strings where they are, since a large one may repeat. */
static FjColumn projection_borrow(const FjProjection *projection, FjProjectionColumn *column,
                                  FjSide side) {
  const FjColumn *from = &projection->pairs->batches[side]->columns[column->from[side]];
  const uint32_t *rows = projection->pairs->rows[side] + projection->first;
  /* The next batch's cells can load while SQLite takes this one. */
  const uint32_t coming =
      FJ_MIN(projection->count + PROJECTED_ROWS, projection->pairs->count - projection->first);
  const bool mixed = from->seen & (from->seen - 1);
  for (uint32_t i = projection->count;
       side != projection->execution->plan.join->rules.order && from->rows > 0 && i < coming; i++) {
    const uint32_t row = FJ_MIN(rows[i], from->rows - 1);
    __builtin_prefetch(&from->cells[row]);
    if (mixed) __builtin_prefetch(&from->types[row]);
  }
  uint32_t jumped = 0;
  for (uint32_t i = 0; i < projection->count; i++) jumped |= rows[i] ^ (rows[0] + i);
  if (!jumped && rows[0] != FJ_NO_ROW) return fj_column_slice(from, rows[0], projection->count);
  FjColumn values = column->buffer;
  values.bytes = from->bytes;
  values.rows = projection->count;
  values.seen = fj_column_gather_cells(values.cells, values.types, from, rows, projection->count);
  for (uint32_t i = 0; (values.seen & FJ_STRINGS) && i < values.rows; i++) {
    if (values.types[i] & FJ_STRINGS) {
      __builtin_prefetch(values.bytes + values.cells[i].span.offset);
    }
  }
  return values;
}

static FjValue projection_value(const FjProjection *projection, const FjProjectionColumn *column,
                                uint32_t i) {
  const FjPlan *plan = &projection->execution->plan;
  const bool has[2] = {projection_row(projection, FJ_LEFT, i) != FJ_NO_ROW,
                       projection_row(projection, FJ_RIGHT, i) != FJ_NO_ROW};
  if (column->kind == FJ_OUTPUT_INDICATOR) {
    /* A semi join's rows have partners, though none is shown. */
    const bool semi = plan->join->rules.yield == FJ_YIELD_SEMI;
    return fj_integer((has[FJ_LEFT] || semi ? INDICATOR_LEFT : 0) |
                      (has[FJ_RIGHT] || semi ? INDICATOR_RIGHT : 0));
  }
  FjValue values[2] = {fj_null(), fj_null()};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!has[side] || column->from[side] == FJ_NO_COLUMN) continue;
    values[side] =
        fj_pairs_value(projection->pairs, side, column->from[side], projection->first + i);
    if (column->kind != FJ_OUTPUT_DISTANCE) return values[side];
  }
  if (column->kind != FJ_OUTPUT_DISTANCE) return fj_null();
  const uint32_t condition = (uint32_t)(plan->join->distance - plan->join->conditions);
  return fj_measure_distance(plan, condition, values[FJ_LEFT], values[FJ_RIGHT]);
}

/* The one side that all of the batch's values come from, or -1. */
static int32_t projection_lone_side(const FjProjection *projection,
                                    const FjProjectionColumn *column) {
  const FjRules *rules = &projection->execution->plan.join->rules;
  if (column->kind == FJ_OUTPUT_INDICATOR || column->kind == FJ_OUTPUT_DISTANCE) return -1;
  const bool left = column->from[FJ_LEFT] != FJ_NO_COLUMN && projection->pairs->batches[FJ_LEFT];
  const bool right = column->from[FJ_RIGHT] != FJ_NO_COLUMN && projection->pairs->batches[FJ_RIGHT];
  if (left) return !right || rules->order == FJ_LEFT ? FJ_LEFT : -1;
  return right ? FJ_RIGHT : -1;
}

static bool projection_apply_tests(FjProjection *projection) {
  FjContext *context = &projection->execution->plan.call->context;
  uint32_t **rows = projection->passed_rows;
  if (projection->test_count > 0 && projection->pairs->count > projection->capacity) {
    projection->capacity = projection->pairs->count;
    fj_resize(context, &rows[FJ_LEFT], projection->capacity, sizeof **rows);
    if (!fj_resize(context, &rows[FJ_RIGHT], projection->capacity, sizeof **rows)) return false;
  }
  for (const FjProjectionTest *test = projection->tests;
       test < projection->tests + projection->test_count; test++) {
    const FjPairs *pairs = projection->pairs;
    const int32_t side = projection_lone_side(projection, test->column);
    if (side < 0) continue;
    const uint32_t count =
        fj_pair_test_apply(&test->test, pairs, (FjSide)side, test->column->from[side], rows);
    projection->passed = (FjPairs){{pairs->batches[FJ_LEFT], pairs->batches[FJ_RIGHT]},
                                   {rows[FJ_LEFT], rows[FJ_RIGHT]},
                                   count};
    projection->pairs = &projection->passed;
  }
  return true;
}

uint32_t fj_projection_next(FjProjection *projection) {
  FjContext *context = &projection->execution->plan.call->context;
  projection->first += projection->count;
  projection->count = 0;
  while (!projection->pairs || projection->first == projection->pairs->count) {
    projection->pairs = fj_execution_next(projection->execution);
    projection->first = 0;
    if (!projection->pairs || !projection_apply_tests(projection)) return 0;
  }
  projection->count = FJ_MIN(PROJECTED_ROWS, projection->pairs->count - projection->first);
  /* The row numbers may be in another core's cache. */
  for (uint32_t i = projection->first + 2 * PROJECTED_ROWS;
       i < FJ_MIN(projection->first + 3 * PROJECTED_ROWS, projection->pairs->count);
       i += ROWS_PER_LINE) {
    __builtin_prefetch(&projection->pairs->rows[FJ_LEFT][i]);
    __builtin_prefetch(&projection->pairs->rows[FJ_RIGHT][i]);
  }
  for (uint32_t c = 0; c < projection->width; c++) {
    FjProjectionColumn *column = &projection->columns[c];
    fj_column_clear(&column->buffer);
    if (column->buffer.capacity == 0 &&
        !fj_column_reserve(context, &column->buffer, PROJECTED_ROWS, 0)) {
      return 0;
    }
    const int32_t side = projection_lone_side(projection, column);
    for (uint32_t i = 0; side < 0 && i < projection->count; i++) {
      if (!fj_column_append(context, &column->buffer, projection_value(projection, column, i)))
        return 0;
    }
    projection->values[c] =
        side < 0 ? column->buffer : projection_borrow(projection, column, (FjSide)side);
  }
  return projection->count;
}
