#include "ext/exec/projection.h"

#include "src/expr/distance.h"
#include "src/storage/stream.h"

enum { PROJECTED_ROWS = 64, ROWS_PER_LINE = 16, INDICATOR_LEFT = 1, INDICATOR_RIGHT = 2 };

bool fj_projection_init(FjProjection *projection, const FjPlan *plan, FjExecution *execution) {
  const size_t width = plan->output_count;
  FjContext *context = &plan->call->context;
  FjColumn *columns = fj_alloc_zeroed(
      context, width, 2 * sizeof *columns + sizeof(FjSelection) + sizeof(FjPairBuffer));
  if (!columns) return false;
  *projection = (FjProjection){plan, execution, columns, columns + width,
                               .selections = (FjSelection *)(columns + 2 * width)};
  projection->referred = (FjPairBuffer *)(projection->selections + width);
  if (plan->pair_filter_count == 0) return true;
  fj_count_path(context, FJ_PATH_PAIR_FILTER);
  projection->verdicts = fj_alloc_zeroed(context, plan->pair_filter_count, sizeof(uint8_t *));
  return fj_ok(context);
}

void fj_projection_free(FjProjection *projection) {
  if (!projection->plan) return;
  const FjContext *context = &projection->plan->call->context;
  for (uint32_t c = 0; c < projection->plan->output_count; c++) {
    fj_column_free(context, &projection->buffers[c]);
    fj_pair_buffer_free(context, &projection->referred[c]);
  }
  for (uint32_t f = 0; projection->verdicts && f < projection->plan->pair_filter_count; f++) {
    fj_free(context, projection->verdicts[f]);
  }
  fj_free(context, (void *)projection->verdicts);
  fj_free(context, projection->values);
  fj_pair_buffer_free(context, &projection->passed_rows);
  fj_pair_buffer_free(context, &projection->passed_ranks);
  *projection = (FjProjection){0};
}

static uint32_t projection_row(const FjProjection *projection, FjSide side, uint32_t i) {
  return projection->pairs->rows[side][projection->first + i];
}

int64_t fj_projection_pair_id(const FjProjection *projection, uint32_t i) {
  int64_t id = 0;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const FjBatch *batch = projection->pairs->batches[side];
    const uint32_t row = projection_row(projection, side, i);
    id = id << 32 | (row == FJ_NO_ROW ? 0 : fj_batch_position(batch, row) + 1);
  }
  return id;
}

void fj_projection_side_ids(const FjProjection *projection, FjSide side, FjCell *ids) {
  const FjBatch batch = *projection->pairs->batches[side];
  const uint32_t *rows = projection->pairs->rows[side] + projection->first;
  for (uint32_t i = 0, count = projection->count; i < count; i++) {
    ids[i].integer = (int64_t)(fj_batch_position(&batch, rows[i]) + 1)
                     << (side == FJ_LEFT ? 32 : 0);
  }
}

/* Copies the cells and leaves the strings where they are, since a large one may repeat. */
static FjColumn projection_borrow(const FjProjection *projection, uint32_t c) {
  const FjColumn *from = projection->selections[c].column;
  const uint32_t *rows = projection->selections[c].rows;
  /* The next batch's cells can load while SQLite takes this one. */
  const uint32_t coming =
      FJ_MIN(projection->count + PROJECTED_ROWS, projection->pairs->count - projection->first);
  const bool mixed = from->seen & (from->seen - 1);
  const bool scattered =
      projection->selections[c].lasting && rows != projection->referred[c].rows[0];
  for (uint32_t i = projection->count; scattered && from->rows > 0 && i < coming; i++) {
    const uint32_t row = FJ_MIN(rows[i], from->rows - 1);
    __builtin_prefetch(&from->cells[row]);
    if (mixed) __builtin_prefetch(&from->types[row]);
  }
  if (fj_rows_are_consecutive(from, rows, projection->count)) {
    return fj_column_slice(from, rows[0], projection->count);
  }
  FjColumn values = projection->buffers[c];
  values.bytes = from->bytes;
  values.bytes_used = from->bytes_used;
  values.rows = projection->count;
  values.seen = fj_column_gather_cells(values.cells, values.types, from, rows, projection->count);
  for (uint32_t i = 0; (values.seen & FJ_STRINGS) && i < values.rows; i++) {
    if (values.types[i] & FJ_STRINGS) {
      __builtin_prefetch(values.bytes + values.cells[i].span.offset);
    }
  }
  return values;
}

/* For a pair that has both rows. A computed score is left to projection_compute. */
static FjValue projection_distance(const FjProjection *projection, const FjOutputPlan *column,
                                   uint32_t i) {
  const FjPlan *plan = projection->plan;
  const FjPairs *pairs = projection->pairs;
  const FjCondition *condition = plan->join->distance;
  const uint32_t c = (uint32_t)(condition - plan->join->conditions);
  if (condition->kind == FJ_CONDITION_SCORE) {
    return fj_pairs_value(pairs, FJ_RIGHT, fj_plan_operand_column(plan, c, FJ_RIGHT), i);
  }
  const FjValue left = fj_pairs_value(pairs, FJ_LEFT, column->from[FJ_LEFT], i);
  const FjValue right = fj_pairs_value(pairs, FJ_RIGHT, column->from[FJ_RIGHT], i);
  if (left.type == FJ_NULL || right.type == FJ_NULL) return fj_null();
  const FjValue distance = condition->metric == FJ_METRIC_VALUE
                               ? fj_distance(left, right)
                               : fj_pair_distance(plan->conditions[c].term, pairs, i);
  return fj_is(left, FJ_NUMBERS) ? distance : fj_real(fj_duration_seconds(distance));
}

static FjValue projection_value(const FjProjection *projection, const FjOutputPlan *column,
                                uint32_t i) {
  const FjPlan *plan = projection->plan;
  const bool has[2] = {projection_row(projection, FJ_LEFT, i) != FJ_NO_ROW,
                       projection_row(projection, FJ_RIGHT, i) != FJ_NO_ROW};
  if (column->kind == FJ_OUTPUT_INDICATOR) {
    /* A semi join's rows have partners, though none is shown. */
    const bool semi = plan->join->rules.yield == FJ_YIELD_SEMI;
    return fj_integer((has[FJ_LEFT] || semi ? INDICATOR_LEFT : 0) |
                      (has[FJ_RIGHT] || semi ? INDICATOR_RIGHT : 0));
  }
  i += projection->first;
  if (column->kind == FJ_OUTPUT_DISTANCE || column->kind == FJ_OUTPUT_RANK) {
    if (!has[FJ_LEFT] || !has[FJ_RIGHT]) return fj_null();
    return column->kind == FJ_OUTPUT_RANK
               ? fj_integer(fj_pair_rank(&plan->engine, projection->pairs, i))
               : projection_distance(projection, column, i);
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!has[side] || column->from[side] == FJ_NO_COLUMN) continue;
    return fj_pairs_value(projection->pairs, side, column->from[side], i);
  }
  return fj_null();
}

/* The one side that all of the batch's values come from, or -1. */
static int32_t projection_lone_side(const FjProjection *projection, const FjOutputPlan *column) {
  const FjRules *rules = &projection->plan->join->rules;
  if (column->kind == FJ_OUTPUT_INDICATOR || column->kind == FJ_OUTPUT_DISTANCE) return -1;
  const bool left = column->from[FJ_LEFT] != FJ_NO_COLUMN && projection->pairs->batches[FJ_LEFT];
  const bool right = column->from[FJ_RIGHT] != FJ_NO_COLUMN && projection->pairs->batches[FJ_RIGHT];
  if (left) return !right || rules->order == FJ_LEFT ? FJ_LEFT : -1;
  return right ? FJ_RIGHT : -1;
}

/* Selects an output's values in some of the pairs, whose rows on its side are these. */
static FjSelection projection_select_output(FjProjection *projection, uint32_t output, FjSide side,
                                            const uint32_t *rows, uint32_t count) {
  const FjBatch *batch = projection->pairs->batches[side];
  const uint32_t column = projection->plan->outputs[output].from[side];
  const FjColumn *referent = fj_execution_referent(projection->execution, side, column);
  FjPairBuffer *referred = &projection->referred[output];
  if (!referent || !fj_pair_buffer_reserve(&projection->plan->call->context, referred, count)) {
    return (FjSelection){&batch->columns[column], rows,
                         batch == fj_execution_lasting_batch(projection->execution)};
  }
  const FjCell *numbers = batch->columns[column].cells;
  uint32_t *restrict own = referred->rows[0];
  for (uint32_t i = 0; i < count; i++) {
    own[i] = rows[i] == FJ_NO_ROW ? FJ_NO_ROW : (uint32_t)numbers[rows[i]].integer;
  }
  return (FjSelection){referent, own, true};
}

const FjColumn *fj_projection_lasting_column(const FjProjection *projection, uint32_t output) {
  const FjRules *rules = &projection->plan->join->rules;
  const FjSide probe = rules->order, build = fj_other_side(probe);
  const FjOutputPlan *own = &projection->plan->outputs[output];
  const FjBatch *batch = fj_execution_lasting_batch(projection->execution);
  if (own->kind != FJ_OUTPUT_FIELD) return NULL;
  if (own->from[probe] != FJ_NO_COLUMN) {
    return fj_execution_referent(projection->execution, probe, own->from[probe]);
  }
  return batch && own->from[build] != FJ_NO_COLUMN && !rules->keep_unmatched[build]
             ? &batch->columns[own->from[build]]
             : NULL;
}

/* Sets passes[i] for the selected values that may pass the filter. */
static void filter_test(const FjPairFilter *filter, FjSelection from, uint32_t first,
                        uint32_t count, uint8_t *passes) {
  const FjValue bound = filter->value;
  const bool holds[] = {fj_holds(filter->comparison, -1), fj_holds(filter->comparison, 0),
                        fj_holds(filter->comparison, 1)};
  FjCell cells[FJ_BLOCK];
  uint8_t types[FJ_BLOCK];
  const FjColumn view = fj_selection_view(from, first, count, cells, types);
  for (uint32_t i = 0; i < count; i++) {
    const FjValue value = fj_column_value(&view, i);
    const int32_t order = fj_is(value, filter->compared) ? fj_compare(value, bound) : 0;
    passes[i] = fj_is(value, filter->compared) ? holds[1 + FJ_SIGN_OF_DIFFERENCE(order, 0)]
                                               : value.type != FJ_NULL;
  }
}

/* Once there have been as many pairs as a lasting column has rows, each row is tested once for all.
** One more verdict, after theirs, is for padding. */
static const uint8_t *projection_verdicts(FjProjection *projection, uint32_t f, FjSelection from) {
  FjContext *context = &projection->plan->call->context;
  const uint32_t rows = from.column->rows;
  if (!from.lasting || projection->pairs_seen < rows) return NULL;
  if (projection->verdicts[f]) return projection->verdicts[f];
  uint8_t *verdicts = projection->verdicts[f] = fj_alloc_zeroed(context, (size_t)rows + 1, 1);
  fj_count_path(context, FJ_PATH_VERDICTS);
  from.rows = NULL;
  for (uint32_t first = 0; first < rows && fj_tick(context, 0, FJ_BLOCK); first += FJ_BLOCK) {
    filter_test(&projection->plan->pair_filters[f], from, first, FJ_MIN(FJ_BLOCK, rows - first),
                verdicts + first);
  }
  return verdicts;
}

/* Keeps the pairs that may pass a filter, whose values are on this side. */
static void projection_filter(FjProjection *projection, uint32_t f, FjSide side) {
  const FjPairFilter *filter = &projection->plan->pair_filters[f];
  const FjPairs pairs = *projection->pairs;
  const FjSelection from =
      projection_select_output(projection, filter->output, side, pairs.rows[side], pairs.count);
  const uint8_t *verdicts = projection_verdicts(projection, f, from);
  const uint32_t padding = from.column->rows;
  uint32_t *const left = projection->passed_rows.rows[FJ_LEFT];
  uint32_t *const right = projection->passed_rows.rows[FJ_RIGHT];
  uint32_t *const ranks = pairs.ranks ? projection->passed_ranks.rows[0] : NULL;
  uint32_t count = 0;
  for (uint32_t first = 0; first < pairs.count; first += FJ_BLOCK) {
    const uint32_t rows = FJ_MIN(FJ_BLOCK, pairs.count - first);
    uint8_t passes[FJ_BLOCK];
    if (!verdicts) filter_test(filter, from, first, rows, passes);
    for (uint32_t i = 0; verdicts && i < rows; i++) {
      passes[i] = verdicts[FJ_MIN(from.rows[first + i], padding)];
    }
    for (uint32_t i = 0; i < rows; i++) {
      left[count] = pairs.rows[FJ_LEFT][first + i];
      right[count] = pairs.rows[FJ_RIGHT][first + i];
      if (ranks) ranks[count] = pairs.ranks[first + i];
      count += passes[i];
    }
  }
  projection->passed =
      (FjPairs){{pairs.batches[FJ_LEFT], pairs.batches[FJ_RIGHT]}, {left, right}, count, ranks};
  projection->pairs = &projection->passed;
}

static bool projection_apply_filters(FjProjection *projection) {
  const FjPlan *plan = projection->plan;
  FjContext *context = &plan->call->context;
  for (uint32_t f = 0; f < plan->pair_filter_count; f++) {
    const FjPairFilter *filter = &plan->pair_filters[f];
    const uint32_t count = projection->pairs->count;
    if (!fj_pair_buffer_reserve(context, &projection->passed_rows, count) ||
        (projection->pairs->ranks &&
         !fj_pair_buffer_reserve(context, &projection->passed_ranks, count))) {
      return false;
    }
    const int32_t side = projection_lone_side(projection, &plan->outputs[filter->output]);
    if (side >= 0) projection_filter(projection, f, (FjSide)side);
  }
  return fj_ok(context);
}

/* Copies the values of an output that has no one column to come from. A large value may repeat, so
** this shortens the batch once it has a batch's bytes. */
static bool projection_compute(FjProjection *projection, uint32_t c) {
  FjContext *context = &projection->plan->call->context;
  FjColumn *buffer = &projection->buffers[c];
  projection->selections[c] = (FjSelection){.column = buffer};
  if (projection->plan->outputs[c].kind == FJ_OUTPUT_DISTANCE &&
      fj_match_computes_score(&projection->plan->engine.match)) {
    FjPairs pairs = *projection->pairs;
    pairs.rows[FJ_LEFT] += projection->first;
    pairs.rows[FJ_RIGHT] += projection->first;
    pairs.count = projection->count;
    return fj_execution_scores(projection->execution, &pairs, buffer);
  }
  for (uint32_t i = 0; i < projection->count; i++) {
    const FjValue value = projection_value(projection, &projection->plan->outputs[c], i);
    if (!fj_column_append(context, buffer, value)) return false;
    if (buffer->bytes_used > fj_most_batch_bytes(context)) projection->count = i + 1;
  }
  return true;
}

uint32_t fj_projection_select(FjProjection *projection, uint32_t most) {
  projection->first += projection->count;
  projection->count = 0;
  while (!projection->pairs || projection->first == projection->pairs->count) {
    projection->pairs = fj_execution_next(projection->execution);
    projection->first = 0;
    if (!projection->pairs) return 0;
    projection->pairs_seen += projection->pairs->count;
    if (!projection_apply_filters(projection)) return 0;
  }
  const FjPairs *pairs = projection->pairs;
  projection->count = FJ_MIN(most, pairs->count - projection->first);
  for (uint32_t c = 0; c < projection->plan->output_count; c++) {
    const FjOutputPlan *output = &projection->plan->outputs[c];
    const int32_t side = projection_lone_side(projection, output);
    fj_column_clear(&projection->buffers[c]);
    if (side < 0 && !projection_compute(projection, c)) return 0;
    if (side < 0) continue;
    projection->selections[c] = projection_select_output(
        projection, c, (FjSide)side, pairs->rows[side] + projection->first, projection->count);
  }
  return fj_ok(&projection->plan->call->context) ? projection->count : 0;
}

uint32_t fj_projection_next(FjProjection *projection) {
  FjContext *context = &projection->plan->call->context;
  if (fj_projection_select(projection, PROJECTED_ROWS) == 0) return 0;
  /* The row numbers may be in another core's cache. */
  for (uint32_t i = projection->first + 2 * PROJECTED_ROWS;
       i < FJ_MIN(projection->first + 3 * PROJECTED_ROWS, projection->pairs->count);
       i += ROWS_PER_LINE) {
    __builtin_prefetch(&projection->pairs->rows[FJ_LEFT][i]);
    __builtin_prefetch(&projection->pairs->rows[FJ_RIGHT][i]);
  }
  for (uint32_t c = 0; c < projection->plan->output_count; c++) {
    FjColumn *buffer = &projection->buffers[c];
    if (buffer->capacity < PROJECTED_ROWS && projection->selections[c].rows &&
        !fj_column_reserve(context, buffer, PROJECTED_ROWS, 0)) {
      return 0;
    }
    projection->values[c] =
        projection->selections[c].rows ? projection_borrow(projection, c) : *buffer;
  }
  return projection->count;
}
