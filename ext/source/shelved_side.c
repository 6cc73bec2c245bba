#include "ext/source/shelved_side.h"

#include "ext/source/intrinsic.h"
#include "ext/source/shelf_labels.h"
#include "ext/source/shelved_database.h"
#include "src/storage/stream.h"

/* Well within what one column can hold, even as it grows. */
enum { MOST_COLUMN_BYTES = 1 << 30, SAMPLE_ROWS = 4096 };

typedef struct ShelvedColumn {
  FjShelfEntry base;
  FjColumn column;
  FjSample sample; /* of a MEASURED key */
} ShelvedColumn;

static const FjColumn *side_column(const FjShelvedSide *side, uint32_t value) {
  return &((const ShelvedColumn *)side->values[value])->column;
}

static uint32_t side_value_count(const FjSidePlan *own) {
  return own->raw_count + own->key_count;
}

/* The value's column in the engine's batches, or FJ_NO_COLUMN. */
static uint32_t side_engine_column(const FjSidePlan *own, uint32_t value) {
  return value < own->raw_count ? own->raws[value].column
                                : own->keys[value - own->raw_count].column;
}

static FjSample *side_samples(const FjShelvedSide *side) {
  return side->reader->shared->samples[side->reader->source.side];
}

/* The kind of source whose raw values are on the shelf. */

static void *shelved_open(FjSource *source) {
  return source->shelved;
}

static uint32_t shelved_estimate(FjSource *source) {
  return side_column(source->shelved, 0)->rows;
}

static uint32_t shelved_read(FjSource *source, FjColumn **columns, uint32_t rows) {
  FjContext *context = &source->call->context;
  const FjSidePlan *own = source->own;
  const uint32_t first = source->rows_given, total = shelved_estimate(source);
  uint32_t end = first + FJ_MIN(rows, total - first);
  for (uint32_t r = 0; end > first && r < own->raw_count; r++) {
    const FjSelection all = {.column = side_column(source->shelved, r)};
    end = first + fj_selections_within(&all, NULL, 1, first, end,
                                       fj_most_batch_bytes(context) / own->raw_count);
  }
  for (uint32_t i = 0; i < own->raw_count; i++) {
    const FjSelection all = {.column = side_column(source->shelved, own->order[i])};
    fj_selection_append(context, columns[i], all, first, end - first);
  }
  source->finished = end == total;
  return end - first;
}

static void shelved_close(void *cursor) {
  (void)cursor;
}

static void side_become_source(FjShelvedSide *side) {
  static const FjSourceMethods methods = {shelved_open, shelved_read, shelved_estimate,
                                          shelved_close, NULL};
  fj_reader_close(side->reader);
  side->reader->source.methods = &methods;
  side->reader->source.shelved = side;
}

/* Loading */

typedef struct Load {
  FjShelvedSide *side;
  FjSource *source;
  FjBatch batch;
  FjColumn *columns; /* for each value that is not on the shelf yet */
  uint32_t rows;
  uint64_t expected; /* rows in all, or 0 if that is unknown */
} Load;

static uint64_t column_bytes(const FjColumn *column) {
  return (uint64_t)column->rows * FJ_BYTES_PER_VALUE + column->bytes_used;
}

/* Makes room for this many rows like those so far, or returns false. */
static bool load_has_room(const Load *load, uint64_t rows) {
  const double scale = (double)FJ_MAX(rows, load->rows) / load->rows;
  double bytes = 0;
  for (uint32_t v = 0; v < side_value_count(load->source->own); v++) {
    const double own = (double)column_bytes(&load->columns[v]) * scale;
    if (own > MOST_COLUMN_BYTES) return false;
    bytes += own;
  }
  return fj_shelf_make_room(&load->source->call->connection->shelf, (uint64_t)bytes,
                            load->side->limit);
}

/* A table that will not fit is given up early, before it has pushed everything else off the shelf.
** Rowids with gaps make a table seem larger than it is, so it is counted before that is believed. */
static bool load_foresee(Load *load) {
  FjSource *source = load->source;
  load->expected = source->methods->estimate(source);
  uint64_t per_row = 0;
  for (uint32_t v = 0; v < side_value_count(source->own); v++) {
    per_row += column_bytes(&load->columns[v]) / load->rows;
  }
  const uint64_t used = source->call->connection->shelf.bytes;
  if (!source->shelved && (load->expected == 0 || load->expected * per_row > MOST_COLUMN_BYTES ||
                           load->expected * per_row + used > load->side->limit)) {
    load->expected = fj_table_count(source->call, source->bound);
  }
  if (!load_has_room(load, load->expected)) return false;
  for (uint32_t v = 0; v < side_value_count(source->own); v++) {
    fj_column_expect(&source->call->context, &load->columns[v], (uint32_t)load->expected);
  }
  return true;
}

static bool load_batch(Load *load) {
  FjReader *reader = load->side->reader;
  const FjSidePlan *own = load->source->own;
  FjContext *context = &load->source->call->context;
  const FjInput input = fj_reader_input(reader);
  const uint32_t most = fj_most_batch_rows(context, load->batch.width);
  const bool sampling = load->rows < SAMPLE_ROWS;
  fj_batch_clear(&load->batch);
  if (!input.read(input.state, &load->batch, sampling ? FJ_MIN(most, SAMPLE_ROWS) : most)) {
    return false;
  }
  if (load->batch.rows == 0) return true;
  for (uint32_t v = 0; v < side_value_count(own); v++) {
    const uint32_t column = side_engine_column(own, v);
    if (load->side->values[v]) continue;
    fj_column_take(context, &load->columns[v],
                   column == FJ_NO_COLUMN ? &reader->scratch[v] : &load->batch.columns[column]);
  }
  load->rows += load->batch.rows;
  const bool sampled = sampling && load->rows >= SAMPLE_ROWS && !load->source->finished;
  return fj_tick(context, 0, load->batch.rows) &&
         (sampled ? load_foresee(load) : load_has_room(load, load->rows));
}

static FjShelfKey side_key(const FjShelvedSide *side, const FjLabel *label,
                           FjShelfEntry *parts[FJ_MOST_KEY_PARTS]) {
  parts[0] = side->database;
  for (uint32_t p = 0; p < label->part_count; p++) parts[p] = side->values[label->parts[p]];
  return (FjShelfKey){label->text, parts, FJ_MAX(label->part_count, 1)};
}

static void shelved_column_free(FjShelfEntry *entry) {
  const FjColumn *column = &((ShelvedColumn *)entry)->column;
  fj_host_free(column->types);
  fj_host_free(column->cells);
  fj_host_free(column->bytes);
}

/* Two of a side's values may have one label, and are then one entry. */
static bool load_shelve(Load *load, const FjLabel *labels) {
  FjShelvedSide *side = load->side;
  const FjSidePlan *own = load->source->own;
  FjCall *call = load->source->call;
  for (uint32_t v = 0; v < side_value_count(own); v++) {
    FjShelfEntry *parts[FJ_MOST_KEY_PARTS];
    const FjShelfKey key = side_key(side, &labels[v], parts);
    if (!side->values[v]) side->values[v] = fj_shelf_find(&call->connection->shelf, key);
    if (side->values[v]) continue;
    fj_column_trim(&call->context, &load->columns[v]);
    ShelvedColumn *entry =
        fj_shelf_entry_new(&call->context, key, sizeof *entry, shelved_column_free);
    if (!entry) return false;
    entry->column = load->columns[v];
    load->columns[v] = (FjColumn){0};
    if (v >= own->raw_count) entry->sample = side_samples(side)[v - own->raw_count];
    entry->base.bytes += column_bytes(&entry->column);
    fj_shelf_put(&call->connection->shelf, side->values[v] = &entry->base);
  }
  return true;
}

static bool side_has_raws(const FjShelvedSide *side) {
  bool has = true;
  for (uint32_t r = 0; r < side->reader->source.own->raw_count; r++) has &= side->values[r] != NULL;
  return has;
}

static bool side_is_intrinsic(const FjSource *source) {
  FjIntrinsics intrinsics = fj_intrinsics_new(source->call, source, true);
  bool intrinsic = true;
  for (uint32_t r = 0; intrinsic && r < source->own->raw_count; r++) {
    intrinsic = source->own->raws[r].field == FJ_NO_FIELD || fj_raw_is_intrinsic(&intrinsics, r);
  }
  fj_intrinsics_free(&intrinsics);
  return intrinsic;
}

/* If only keys are missing, they are derived from the shelf. A scan costs little more for giving
** values that are there already, so otherwise the reader runs just as it would for the engine. */
static bool side_load(FjShelvedSide *side, const FjLabel *labels) {
  FjSource *source = &side->reader->source;
  FjContext *context = &source->call->context;
  const uint32_t count = side_value_count(source->own);
  Load load = {side, source, .columns = fj_arena_alloc(&side->arena, count, sizeof(FjColumn))};
  if (side_has_raws(side)) {
    side_become_source(side);
  } else if (!side_is_intrinsic(source)) {
    return false;
  }
  bool loading = fj_batch_init(context, &load.batch, source->own->width + FJ_ENGINE_COLUMNS);
  while (loading && !source->finished) loading = load_batch(&load);
  const bool loaded = loading && load_shelve(&load, labels);
  fj_batch_free(context, &load.batch);
  for (uint32_t v = 0; load.columns && v < count; v++) fj_column_free(context, &load.columns[v]);
  return loaded;
}

/* Opening */

/* Returns whether all of the values are there. */
static bool side_find(FjShelvedSide *side, const FjLabel *labels) {
  const FjSource *source = &side->reader->source;
  bool all = true;
  for (uint32_t v = 0; v < side_value_count(source->own); v++) {
    FjShelfEntry *parts[FJ_MOST_KEY_PARTS];
    side->values[v] =
        fj_shelf_find(&source->call->connection->shelf, side_key(side, &labels[v], parts));
    all &= side->values[v] != NULL;
  }
  return all;
}

static void side_restart_reader(const FjShelvedSide *side) {
  FjSource *source = &side->reader->source;
  fj_reader_close(side->reader);
  memset(side_samples(side), 0, source->own->key_count * sizeof(FjSample));
  source->visited = 0;
}

static bool side_fill(FjShelvedSide *side, const FjLabel *labels) {
  FjSource *source = &side->reader->source;
  const FjSidePlan *own = source->own;
  side_restart_reader(side);
  const bool found = side_find(side, labels);
  if ((!found && !side_load(side, labels)) ||
      !fj_shelf_make_room(&source->call->connection->shelf, 0, side->limit)) {
    return false;
  }
  side_become_source(side);
  for (uint32_t v = 0; v < side_value_count(own); v++) {
    const ShelvedColumn *entry = (const ShelvedColumn *)side->values[v];
    const uint32_t column = side_engine_column(own, v);
    if (v >= own->raw_count) side_samples(side)[v - own->raw_count] = entry->sample;
    if (column == FJ_NO_COLUMN) continue;
    side->columns[column] = entry->column;
    side->entries[column] = side->values[v];
  }
  source->visited = shelved_estimate(source);
  if (!fj_measure_check_sides(side->reader->shared)) return false;
  fj_count_path(&source->call->context, found ? FJ_PATH_SHELVED_SIDE : FJ_PATH_SHELVING);
  return true;
}

/* A join that reads fewer rows may never come to the one that makes an error. */
bool fj_shelved_side_open(FjShelvedSide *side, FjReader *reader, uint64_t limit) {
  FjSource *source = &reader->source;
  FjCall *call = source->call;
  const FjSidePlan *own = source->own;
  assert(source->bound->kind == FJ_SOURCE_TABLE && !fj_source_is_filtered(source));
  if (own->raw_count == 0 || sqlite3_txn_state(call->db, source->bound->schema) == SQLITE_TXN_WRITE)
    return false;
  *side = (FjShelvedSide){reader, .arena.context = &call->context, .limit = limit};
  side->values = fj_arena_alloc(&side->arena, side_value_count(own), sizeof(FjShelfEntry *));
  side->columns = fj_arena_alloc(&side->arena, own->width, sizeof *side->columns);
  side->entries = fj_arena_alloc(&side->arena, own->width, sizeof(FjShelfEntry *));
  const FjLabel *labels = fj_shelf_labels(&side->arena, source);
  if (labels) side->database = fj_shelved_database(call, source->bound->schema);
  if (labels && side->database && side_fill(side, labels)) return true;
  if (fj_status_may_blame_value(call->context.status)) fj_context_forgive(&call->context);
  if (side->database) side_restart_reader(side);
  fj_shelved_side_close(side);
  fj_shelf_make_room(&call->connection->shelf, 0, limit);
  return false;
}

void fj_shelved_side_close(FjShelvedSide *side) {
  if (!side->reader) return;
  FjSource *source = &side->reader->source;
  assert(!source->shelved || !source->cursor);
  source->methods = &fj_table_source;
  source->shelved = NULL;
  for (uint32_t v = 0; side->values && v < side_value_count(source->own); v++) {
    fj_shelf_entry_release(side->values[v]);
  }
  fj_shelf_entry_release(side->database);
  fj_arena_free(side->arena.blocks);
  *side = (FjShelvedSide){0};
}
