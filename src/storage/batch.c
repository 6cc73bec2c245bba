#include "src/storage/batch.h"

bool fj_table_init(FjContext *context, FjTable *table, uint32_t width) {
  FjColumn *columns = fj_alloc_zeroed(context, width, sizeof *columns);
  *table = (FjTable){.columns = columns, .width = columns ? width : 0};
  return columns != NULL;
}

void fj_table_clear(FjTable *table) {
  for (uint32_t c = 0; c < table->width; c++) fj_column_clear(&table->columns[c]);
  table->rows = 0;
}

void fj_table_shrink(const FjContext *context, FjTable *table) {
  for (uint32_t c = 0; c < table->width; c++) fj_column_free(context, &table->columns[c]);
  table->rows = 0;
}

void fj_table_free(const FjContext *context, FjTable *table) {
  fj_table_shrink(context, table);
  fj_free(context, table->columns);
  *table = (FjTable){0};
}

uint64_t fj_table_bytes(const FjTable *table) {
  uint64_t bytes = 0;
  for (uint32_t c = 0; c < table->width; c++) {
    bytes += (uint64_t)table->columns[c].rows * FJ_BYTES_PER_VALUE + table->columns[c].bytes_used;
  }
  return bytes;
}

uint32_t fj_table_rows_within(const FjTable *table, const uint32_t *rows, uint32_t count,
                              uint64_t bytes) {
  const uint64_t fixed = (uint64_t)table->width * FJ_BYTES_PER_VALUE;
  count = (uint32_t)FJ_MIN(count, bytes / fixed + 1);
  FjTypeSet seen = 0;
  for (uint32_t c = 0; c < table->width; c++) seen |= table->columns[c].seen;
  uint64_t used = 0;
  for (uint32_t i = 0; i < count && (seen & FJ_STRINGS); i++) {
    const uint32_t row = rows ? rows[i] : i;
    used += fixed;
    for (uint32_t c = 0; c < table->width && row != FJ_NO_ROW; c++) {
      const FjColumn *column = &table->columns[c];
      if (column->seen & FJ_STRINGS) used += fj_column_value(column, row).size;
    }
    if (used > bytes) return i + 1;
  }
  return count;
}

bool fj_table_positions(FjContext *context, FjColumn *column, const FjTable *from,
                        const uint32_t *rows, uint32_t count) {
  if (!fj_column_reserve(context, column, count, 0)) return false;
  FjTypeSet seen = 0;
  for (uint32_t i = 0, at = column->rows; i < count; i++, at++) {
    const uint32_t row = rows ? rows[i] : i;
    column->cells[at].integer = row == FJ_NO_ROW ? 0 : fj_table_position(from, row);
    seen |= column->types[at] = row == FJ_NO_ROW ? FJ_NULL : FJ_INTEGER;
  }
  column->seen |= seen;
  column->rows += count;
  return true;
}

bool fj_table_gather(FjContext *context, FjTable *table, const FjTable *from, const uint32_t *rows,
                     uint32_t count, const bool *wanted) {
  for (uint32_t c = 0; c < table->width; c++) {
    if (wanted && !wanted[c]) continue;
    if (from->columns[c].rows > 0) {
      fj_column_gather(context, &table->columns[c], &from->columns[c], rows, count);
    } else if (wanted && c == fj_position_column(table)) {
      fj_table_positions(context, &table->columns[c], from, rows, count);
    }
  }
  table->rows += count;
  return fj_tick(context, 0, count);
}

void fj_table_slice(FjTable *slice, const FjTable *from, uint32_t first, uint32_t count) {
  for (uint32_t c = 0; c < from->width; c++) {
    const FjColumn *column = &from->columns[c];
    slice->columns[c] = column->rows > 0 ? fj_column_slice(column, first, count) : (FjColumn){0};
  }
  slice->rows = count;
  slice->first = from->first + first;
}
