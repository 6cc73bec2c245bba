#include "ext/source/reader.h"

#include "ext/source/measure.h"

bool fj_reader_init(FjReader readers[2], FjPlan *plan, FjSide side, FjConverter *converter) {
  FjReader *reader = &readers[side];
  *reader = (FjReader){.scanners = {&readers[FJ_LEFT].scanner, &readers[FJ_RIGHT].scanner},
                       .converter = converter};
  fj_scanner_init(&reader->scanner, plan, side);
  const FjSidePlan *own = &plan->sides[side];
  reader->scratch = fj_arena_alloc(&plan->arena, own->raw_count, sizeof *reader->scratch);
  reader->columns = fj_arena_alloc(&plan->arena, own->raw_count, sizeof(FjColumn *));
  return fj_batch_init(&plan->call->context, &reader->ahead, own->width + FJ_ENGINE_COLUMNS);
}

void fj_reader_free(FjReader *reader) {
  const FjPlan *plan = reader->scanner.plan;
  if (!plan) return;
  for (uint32_t r = 0; reader->scratch && r < plan->sides[reader->scanner.side].raw_count; r++) {
    fj_column_free(&plan->call->context, &reader->scratch[r]);
  }
  fj_batch_free(&plan->call->context, &reader->ahead);
  fj_scanner_free(&reader->scanner);
}

static FjColumn reader_batch(const FjReader *reader, uint32_t raw, uint32_t rows) {
  return fj_column_slice(reader->columns[raw], reader->columns[raw]->rows - rows, rows);
}

static bool reader_derive(FjReader *reader, FjKey *key, uint32_t rows, FjColumn *to) {
  FjPlan *plan = reader->scanner.plan;
  const FjSide side = reader->scanner.side;
  const uint32_t filter = plan->sides[side].filter;
  const FjCell *passed = filter == FJ_NO_COLUMN ? NULL : reader_batch(reader, filter, rows).cells;
  FjColumn values = reader_batch(reader, key->raw, rows);
  if (key->kind != FJ_KEY_COMPARED) {
    return fj_measure(&(FjOperandBatch){&reader->scanner, reader->converter, values, passed}, key,
                      to);
  }
  return (fj_plan_has_affinity(plan, side, key->raw, key->conversion.affinity) ||
          fj_convert_affinity(reader->converter, key->conversion.affinity, &values)) &&
         fj_convert_collation(reader->converter, key->conversion.collation, values, to);
}

static bool reader_fetch(FjReader *reader, FjBatch *batch, uint32_t rows) {
  FjPlan *plan = reader->scanner.plan;
  FjSidePlan *own = &plan->sides[reader->scanner.side];
  for (uint32_t r = 0; r < own->raw_count; r++) {
    const uint32_t column = own->raws[r].column;
    reader->columns[r] = column == FJ_NO_COLUMN ? &reader->scratch[r] : &batch->columns[column];
    fj_column_clear(&reader->scratch[r]);
  }
  rows = fj_scanner_next(&reader->scanner, reader->columns, rows);
  for (uint32_t k = 0; rows > 0 && k < own->key_count; k++) {
    if (!reader_derive(reader, &own->keys[k], rows, &batch->columns[own->keys[k].column])) {
      return false;
    }
  }
  batch->rows += rows;
  if (plan->observe && rows > 0) {
    plan->observe(plan->observer, reader->scanner.side, batch, batch->rows - rows);
  }
  return fj_measure_check_sides(reader->scanners);
}

bool fj_reader_peek(FjReader *reader, uint32_t rows) {
  FjContext *context = &reader->scanner.plan->call->context;
  FjBatch *ahead = &reader->ahead;
  while (!reader->scanner.finished && ahead->rows < rows &&
         fj_batch_bytes(ahead) < fj_most_batch_bytes(context)) {
    const uint32_t most = fj_most_batch_rows(context, ahead->width);
    if (!reader_fetch(reader, ahead, FJ_MIN(most, rows - ahead->rows))) return false;
  }
  return reader->scanner.finished && fj_ok(context);
}

void fj_reader_restart(FjReader *reader) {
  fj_batch_clear(&reader->ahead);
  fj_scanner_restart(&reader->scanner);
  const FjPlan *plan = reader->scanner.plan;
  for (uint32_t k = 0; plan && k < plan->sides[reader->scanner.side].key_count; k++) {
    plan->sides[reader->scanner.side].keys[k].sample.row = FJ_NO_ROW;
  }
}

static bool reader_read(void *state, FjBatch *batch, uint32_t rows) {
  FjReader *reader = state;
  FjContext *context = &reader->scanner.plan->call->context;
  const FjBatch *ahead = &reader->ahead;
  if (reader->served == ahead->rows) return reader_fetch(reader, batch, rows);
  rows = FJ_MIN(rows, ahead->rows - reader->served);
  for (uint32_t c = 0; c < ahead->width - FJ_ENGINE_COLUMNS; c++) {
    const FjColumn rest = fj_column_slice(&ahead->columns[c], reader->served, rows);
    fj_column_gather(context, &batch->columns[c], &rest, NULL, rows);
  }
  batch->rows += rows;
  reader->served += rows;
  return fj_ok(context);
}

static uint32_t reader_estimate(void *state) {
  return fj_scanner_estimate(&((FjReader *)state)->scanner);
}

FjInput fj_reader_input(FjReader *reader) {
  return (FjInput){.width = reader->ahead.width - FJ_ENGINE_COLUMNS,
                   .read = reader_read,
                   .estimate = reader_estimate,
                   .state = reader};
}
