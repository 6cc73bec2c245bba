#include "src/storage/batch.h"

bool fj_batch_init(FjContext *context, FjBatch *batch, uint32_t width) {
  FjColumn *columns = fj_alloc_zeroed(context, width, sizeof *columns);
  *batch = (FjBatch){.columns = columns, .width = columns ? width : 0};
  return columns != NULL;
}

void fj_batch_clear(FjBatch *batch) {
  for (uint32_t c = 0; c < batch->width; c++) fj_column_clear(&batch->columns[c]);
  batch->rows = 0;
}

void fj_batch_shrink(const FjContext *context, FjBatch *batch) {
  for (uint32_t c = 0; c < batch->width; c++) fj_column_free(context, &batch->columns[c]);
  batch->rows = 0;
}

void fj_batch_free(const FjContext *context, FjBatch *batch) {
  fj_batch_shrink(context, batch);
  fj_free(context, batch->columns);
  *batch = (FjBatch){0};
}

uint64_t fj_batch_bytes(const FjBatch *batch) {
  uint64_t bytes = 0;
  for (uint32_t c = 0; c < batch->width; c++) {
    bytes += (uint64_t)batch->columns[c].rows * FJ_BYTES_PER_VALUE + batch->columns[c].bytes_used;
  }
  return bytes;
}

uint32_t fj_batch_rows_within(const FjBatch *batch, const uint32_t *rows, uint32_t count,
                              uint64_t bytes) {
  const uint64_t fixed = (uint64_t)batch->width * FJ_BYTES_PER_VALUE;
  count = (uint32_t)FJ_MIN(count, bytes / fixed + 1);
  FjTypeSet seen = 0;
  for (uint32_t c = 0; c < batch->width; c++) seen |= batch->columns[c].seen;
  uint64_t used = 0;
  for (uint32_t i = 0; i < count && (seen & FJ_STRINGS); i++) {
    const uint32_t row = rows ? rows[i] : i;
    used += fixed;
    for (uint32_t c = 0; c < batch->width && row != FJ_NO_ROW; c++) {
      const FjColumn *column = &batch->columns[c];
      if (column->seen & FJ_STRINGS) used += fj_column_value(column, row).size;
    }
    if (used > bytes) return i + 1;
  }
  return count;
}

bool fj_batch_positions(FjContext *context, FjColumn *column, const FjBatch *from,
                        const uint32_t *rows, uint32_t count) {
  if (!fj_column_reserve(context, column, count, 0)) return false;
  FjTypeSet seen = 0;
  for (uint32_t i = 0, at = column->rows; i < count; i++, at++) {
    const uint32_t row = rows ? rows[i] : i;
    column->cells[at].integer = row == FJ_NO_ROW ? 0 : fj_batch_position(from, row);
    seen |= column->types[at] = row == FJ_NO_ROW ? FJ_NULL : FJ_INTEGER;
  }
  column->seen |= seen;
  column->rows += count;
  return true;
}

bool fj_batch_gather(FjContext *context, FjBatch *batch, const FjBatch *from, const uint32_t *rows,
                     uint32_t count, const bool *wanted) {
  assert(batch->width <= from->width);
  for (uint32_t c = 0; c < batch->width; c++) {
    if (wanted && !wanted[c]) continue;
    if (from->columns[c].rows > 0) {
      fj_column_gather(context, &batch->columns[c], &from->columns[c], rows, count);
    } else if (wanted && c == fj_position_column(batch)) {
      fj_batch_positions(context, &batch->columns[c], from, rows, count);
    }
  }
  batch->rows += count;
  return fj_tick(context, 0, count);
}

void fj_batch_slice(FjBatch *slice, const FjBatch *from, uint32_t first, uint32_t count) {
  assert(slice->width == from->width && first + count <= from->rows);
  for (uint32_t c = 0; c < from->width; c++) {
    const FjColumn *column = &from->columns[c];
    slice->columns[c] = column->rows > 0 ? fj_column_slice(column, first, count) : (FjColumn){0};
  }
  slice->rows = count;
  slice->first = from->first + first;
}

bool fj_pair_buffer_reserve(FjContext *context, FjPairBuffer *buffer, uint32_t count) {
  if (count > buffer->capacity &&
      fj_resize(context, &buffer->rows[0], count, 2 * sizeof(uint32_t))) {
    *buffer = (FjPairBuffer){{buffer->rows[0], buffer->rows[0] + count}, count};
  }
  return fj_ok(context);
}
