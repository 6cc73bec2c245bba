#include "ext/source/reader.h"

#include "ext/source/bounds.h"
#include "ext/source/table_sql.h"

enum { FIRST_PEEK_ROWS = 1024 };

static const FjSourceMethods *reader_methods(const FjPlan *plan, FjSide side) {
  const FjSourceKind kind = plan->join->sources[side].kind;
  assert(kind != FJ_SOURCE_MOCK);
  if (kind == FJ_SOURCE_FST) return plan->call->connection->file_source;
  if (kind == FJ_SOURCE_JOIN) return plan->call->connection->join_source;
  return fj_plan_scans_table(plan, side) ? &fj_table_source : &fj_query_source;
}

bool fj_reader_init(FjReader *reader, FjArena *arena, const FjPlan *plan, FjSide side) {
  FjCall *call = reader->computing.call = plan->call;
  const FjSidePlan *own = &plan->sides[side];
  reader->source = (FjSource){reader_methods(plan, side), call,      plan, side,
                              &plan->join->sources[side], .own = own};
  reader->shared->sources[side] = &reader->source;
  reader->shared->samples[side] = fj_arena_alloc(arena, own->key_count, sizeof(FjSample));
  reader->scratch = fj_arena_alloc(arena, own->raw_count, sizeof *reader->scratch);
  reader->columns = fj_arena_alloc(arena, own->raw_count, sizeof(FjColumn *));
  if (reader->source.bound->kind == FJ_SOURCE_JOIN && side == plan->join->rules.order) {
    reader->source.referents = fj_arena_alloc(arena, own->width, sizeof(FjColumn *));
  }
  if (own->direct < own->raw_count) {
    sqlite3_str *sql = sqlite3_str_new(call->db);
    fj_table_write_row(&reader->source, sql, &reader->computing);
    fj_batch_table_prepare(&reader->computing, plan->join, "on", sql);
  }
  return fj_batch_init(&call->context, &reader->ahead, own->width + FJ_ENGINE_COLUMNS);
}

void fj_reader_close(FjReader *reader) {
  FjSource *source = &reader->source;
  if (!source->cursor) return;
  source->methods->close(source->cursor);
  source->cursor = NULL;
  source->finished = false;
  source->rows_given = reader->served = 0;
  fj_batch_clear(&reader->ahead);
  for (uint32_t k = 0; k < source->own->key_count; k++) {
    reader->shared->samples[source->side][k].row = FJ_NO_ROW;
  }
}

void fj_reader_free(FjReader *reader) {
  FjSource *source = &reader->source;
  if (!source->call) return;
  const FjContext *context = &source->call->context;
  fj_reader_close(reader);
  for (uint32_t r = 0; reader->scratch && r < source->own->raw_count; r++) {
    fj_column_free(context, &reader->scratch[r]);
  }
  fj_batch_free(context, &reader->ahead);
  fj_batch_table_free(&reader->computing);
  fj_semijoin_free(source->pushdown.semijoins);
  fj_key_list_free(context, &source->pushdown.list);
  fj_column_free(context, &source->pushdown.rowids);
  fj_column_free(context, &source->positions);
}

static FjColumn *reader_column(const FjReader *reader, FjBatch *batch, uint32_t raw) {
  const uint32_t column = reader->source.own->raws[raw].column;
  return column == FJ_NO_COLUMN ? &reader->scratch[raw] : &batch->columns[column];
}

/* The last `rows` values of a raw value. */
static FjColumn reader_latest(const FjReader *reader, FjBatch *batch, uint32_t raw, uint32_t rows) {
  const FjColumn *column = reader_column(reader, batch, raw);
  return fj_column_slice(column, column->rows - rows, rows);
}

/* Has SQLite compute the side's expressions and filters from the fields just read. */
static bool reader_compute(FjReader *reader, FjBatch *batch, uint32_t rows) {
  const FjSidePlan *own = reader->source.own;
  FjBatchTable *table = &reader->computing;
  FjSink sink = {table->call, reader->columns + own->direct, .width = own->raw_count - own->direct};
  for (uint32_t s = 0; s < table->width; s++) {
    const uint32_t raw = fj_plan_raw(reader->source.plan, table->slots[s].reference);
    table->slots[s].column = reader_latest(reader, batch, raw, rows);
  }
  table->count = rows;
  return fj_sink_begin(&sink, rows, INT64_MAX) && fj_batch_table_test(table, "on", &sink, NULL);
}

static bool reader_count(FjContext *context, const FjColumn *values, FjColumn *to) {
  const FjColumn counts = fj_column_open_rows(context, to, values->rows);
  for (uint32_t row = 0; row < counts.rows; row++) {
    counts.cells[row].integer = values->types[row] != FJ_NULL;
    to->seen |= counts.types[row] = values->types[row] == FJ_NULL ? FJ_NULL : FJ_INTEGER;
  }
  return fj_ok(context);
}

static bool reader_derive(FjReader *reader, FjBatch *batch, const FjKey *key, uint32_t rows) {
  const FjSource *source = &reader->source;
  FjColumn values = reader_latest(reader, batch, key->raw, rows);
  FjColumn *to = &batch->columns[key->column];
  FjConverter *converter = &reader->shared->converter;
  if (key->kind == FJ_KEY_BOUND) {
    return fj_derive_bounds(&source->call->context, key->bound, batch->columns, rows, to);
  }
  if (key->kind == FJ_KEY_COUNTED) return reader_count(&source->call->context, &values, to);
  if (key->kind == FJ_KEY_SUMMAND) return fj_convert_summands(converter, values, to);
  if (key->kind != FJ_KEY_COMPARED) {
    const uint32_t filter = source->own->filter;
    const FjCell *passed =
        filter == FJ_NO_COLUMN ? NULL : reader_latest(reader, batch, filter, rows).cells;
    return fj_measure(reader->shared, source->side, key, values, passed, to);
  }
  return (fj_plan_has_affinity(source->plan, source->side, key->raw, key->conversion.affinity) ||
          fj_convert_affinity(converter, key->conversion.affinity, &values)) &&
         fj_convert_collation(converter, key->conversion.collation, values, to);
}

static bool reader_fetch(FjReader *reader, FjBatch *batch, uint32_t rows) {
  FjSource *source = &reader->source;
  const FjSidePlan *own = source->own;
  const FjContext *context = &source->call->context;
  if (!source->cursor && fj_ok(context)) source->cursor = source->methods->open(source);
  if (source->finished || !fj_ok(context)) return fj_ok(context);
  for (uint32_t i = 0; i < own->raw_count; i++) {
    fj_column_clear(&reader->scratch[i]);
    reader->columns[i] = reader_column(reader, batch, own->order[i]);
  }
  rows = source->methods->read(source, reader->columns, rows);
  source->rows_given += rows;
  source->most_given = FJ_MAX(source->most_given, source->rows_given);
  if (source->bound->kind != FJ_SOURCE_JOIN) source->visited += rows;
  if (rows == 0 || !fj_ok(context)) return fj_ok(context);
  if (own->direct < own->raw_count && !reader_compute(reader, batch, rows)) return false;
  for (uint32_t k = 0; k < own->key_count; k++) {
    if (!reader_derive(reader, batch, &own->keys[k], rows)) return false;
  }
  batch->rows += rows;
  if (reader->observer.observe) {
    reader->observer.observe(reader->observer.state, source->side, batch, batch->rows - rows);
  }
  return fj_measure_check_sides(reader->shared);
}

bool fj_reader_peek(FjReader *reader, uint32_t rows) {
  const FjContext *context = &reader->source.call->context;
  FjBatch *ahead = &reader->ahead;
  assert(reader->served == 0);
  while (!reader->source.finished && ahead->rows < rows &&
         fj_batch_bytes(ahead) < fj_most_batch_bytes(context)) {
    /* Room is reserved for all that is asked for, and the source is often small. */
    const uint32_t most =
        FJ_MIN(fj_most_batch_rows(context, ahead->width), ahead->rows * 4 + FIRST_PEEK_ROWS);
    if (!reader_fetch(reader, ahead, FJ_MIN(most, rows - ahead->rows))) return false;
  }
  return reader->source.finished && fj_ok(context);
}

static bool reader_read(void *state, FjBatch *batch, uint32_t rows) {
  FjReader *reader = state;
  FjContext *context = &reader->source.call->context;
  const FjBatch *ahead = &reader->ahead;
  if (reader->served == ahead->rows) return reader_fetch(reader, batch, rows);
  rows = FJ_MIN(rows, ahead->rows - reader->served);
  for (uint32_t c = 0; c < reader->source.own->width; c++) {
    if (ahead->columns[c].rows == 0) continue;
    const FjColumn rest = fj_column_slice(&ahead->columns[c], reader->served, rows);
    fj_column_gather(context, &batch->columns[c], &rest, NULL, rows);
  }
  batch->rows += rows;
  reader->served += rows;
  return fj_ok(context);
}

static uint32_t reader_estimate(void *state) {
  return fj_source_estimate(&((FjReader *)state)->source);
}

FjInput fj_reader_input(FjReader *reader) {
  return (FjInput){reader->source.own->width, reader_read, reader_estimate, .state = reader};
}
