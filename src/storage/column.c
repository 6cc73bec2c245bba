#include "src/storage/column.h"

enum { GATHER_LOOKAHEAD = 16 };

static uint64_t grown_capacity(uint64_t capacity, uint64_t needed, uint64_t most) {
  return FJ_MIN(FJ_MAX(needed, capacity * 2 + 16), most);
}

bool fj_column_reserve(FjContext *context, FjColumn *column, uint32_t rows, uint64_t bytes) {
  const uint64_t rows_needed = (uint64_t)column->rows + rows;
  const uint64_t bytes_needed = column->bytes_used + bytes;
  if (rows_needed > FJ_MAX_COLUMN_BYTES / sizeof(FjCell) || bytes_needed > FJ_MAX_COLUMN_BYTES) {
    return fj_fail(context, FJ_TOOBIG, "one batch of a column exceeds 2 GB");
  }
  if (rows_needed > column->capacity) {
    const size_t capacity =
        grown_capacity(column->capacity, rows_needed, FJ_MAX_COLUMN_BYTES / sizeof(FjCell));
    if (!fj_resize(context, &column->cells, capacity, sizeof(FjCell)) ||
        !fj_resize(context, &column->types, capacity, 1)) {
      return false;
    }
    column->capacity = (uint32_t)capacity;
  }
  if (bytes_needed > column->bytes_capacity) {
    const size_t capacity =
        grown_capacity(column->bytes_capacity, bytes_needed, FJ_MAX_COLUMN_BYTES);
    if (!fj_resize(context, &column->bytes, capacity, 1)) return false;
    column->bytes_capacity = (uint32_t)capacity;
  }
  return fj_ok(context);
}

bool fj_column_expect(FjContext *context, FjColumn *column, uint32_t rows) {
  if (column->rows == 0 || rows <= column->rows) return fj_ok(context);
  const uint64_t more = rows - column->rows;
  return fj_column_reserve(context, column, (uint32_t)more,
                           more * column->bytes_used / column->rows);
}

/* Stores a value, making room first for `rows` more rows and for its bytes. */
FJ_INLINE bool column_put(FjContext *context, FjColumn *column, uint32_t row, uint32_t rows,
                          FjValue value) {
  const bool string = fj_is(value, FJ_STRINGS);
  const uint64_t bytes = string ? (uint64_t)value.size + 1 : 0;
  if ((row == column->capacity || column->bytes_used + bytes > column->bytes_capacity) &&
      !fj_column_reserve(context, column, rows, bytes)) {
    return false;
  }
  column->cells[row] = string ? fj_column_add_bytes(column, value.bytes, value.size)
                              : (FjCell){value.type == FJ_NULL ? 0 : value.integer};
  column->rows += rows;
  column->seen |= (FjTypeSet)value.type;
  column->types[row] = (uint8_t)value.type;
  return true;
}

bool fj_column_append(FjContext *context, FjColumn *column, FjValue value) {
  return column_put(context, column, column->rows, 1, value);
}

FjColumn fj_column_open_rows(FjContext *context, FjColumn *column, uint32_t count) {
  if (count == 0 || !fj_column_reserve(context, column, count, 0)) return (FjColumn){0};
  memset(column->types + column->rows, 0, count);
  column->rows += count;
  return fj_column_slice(column, column->rows - count, count);
}

bool fj_column_set(FjContext *context, FjColumn *column, uint32_t row, FjValue value) {
  assert(row < column->rows);
  return column_put(context, column, row, 0, value);
}

uint64_t fj_column_string_bytes(const FjColumn *column, uint32_t first, uint32_t count) {
  const FjCell *cells = column->cells + first;
  const uint8_t *types = column->types + first;
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < count; i++) {
    bytes += (types[i] & FJ_STRINGS) ? cells[i].span.size + 1 : 0;
  }
  return bytes;
}

void fj_column_copy_strings(FjColumn *column, const uint8_t *from, uint32_t first, uint32_t count) {
  FjCell *cells = column->cells + first;
  const uint8_t *types = column->types + first;
  for (uint32_t i = 0; i < count; i++) {
    if (i + GATHER_LOOKAHEAD < count && (types[i + GATHER_LOOKAHEAD] & FJ_STRINGS)) {
      __builtin_prefetch(from + cells[i + GATHER_LOOKAHEAD].span.offset);
    }
    if (types[i] & FJ_STRINGS) {
      cells[i] = fj_column_add_bytes(column, from + cells[i].span.offset, cells[i].span.size);
    }
  }
}

FjTypeSet fj_column_gather_cells(FjCell *restrict cells, uint8_t *restrict types,
                                 const FjColumn *from, const uint32_t *restrict rows,
                                 uint32_t count) {
  if (from->rows == 0) {
    memset(cells, 0, count * sizeof *cells);
    memset(types, FJ_NULL, count);
    return FJ_NULL;
  }
  const FjColumn source = *from;
  /* A column of one type spares a second cache miss a row. */
  const bool uniform = (source.seen & (source.seen - 1)) == 0;
  FjTypeSet seen = 0;
  for (uint32_t i = 0; i < count; i++) {
    /* Masks, because a branch on the padding of an outer join would be unpredictable. */
    const int64_t present = -(int64_t)(rows[i] != FJ_NO_ROW);
    const uint32_t row = rows[i] & (uint32_t)present;
    assert(row < source.rows);
    const uint8_t type = uniform ? source.seen : source.types[row];
    cells[i].integer = source.cells[row].integer & present;
    seen |= types[i] = (uint8_t)((type & present) | (FJ_NULL & ~present));
  }
  return seen;
}

bool fj_column_gather(FjContext *context, FjColumn *column, const FjColumn *from,
                      const uint32_t *rows, uint32_t count) {
  if (count == 0 || !fj_column_reserve(context, column, count, 0)) return fj_ok(context);
  assert(column->cells && column->types);
  FjCell *cells = column->cells + column->rows;
  uint8_t *types = column->types + column->rows;
  FjTypeSet seen = from->seen;
  if (rows || from->rows == 0) {
    seen = fj_column_gather_cells(cells, types, from, rows, count);
  } else {
    assert(count <= from->rows);
    memcpy(cells, from->cells, count * sizeof *cells);
    memcpy(types, from->types, count);
  }
  if (seen & FJ_STRINGS) {
    const uint64_t bytes = fj_column_string_bytes(column, column->rows, count);
    if (!fj_column_reserve(context, column, count, bytes)) return false;
    fj_column_copy_strings(column, from->bytes, column->rows, count);
  }
  column->seen |= seen;
  column->rows += count;
  return true;
}

bool fj_column_take(FjContext *context, FjColumn *column, FjColumn *from) {
  if (column->rows == 0) {
    const FjColumn empty = *column;
    *column = *from;
    *from = empty;
    return fj_ok(context);
  }
  if (from->rows == 0 || !fj_column_reserve(context, column, from->rows, from->bytes_used)) {
    return fj_ok(context);
  }
  FjCell *restrict cells = column->cells + column->rows;
  const FjColumn added = *from;
  const uint32_t offset = column->bytes_used;
  memcpy(cells, added.cells, added.rows * sizeof *cells);
  memcpy(column->types + column->rows, added.types, added.rows);
  if (added.bytes_used > 0) memcpy(column->bytes + offset, added.bytes, added.bytes_used);
  for (uint32_t row = 0; (added.seen & FJ_STRINGS) && row < added.rows; row++) {
    cells[row].span.offset += added.types[row] & FJ_STRINGS ? offset : 0;
  }
  column->rows += added.rows;
  column->bytes_used += added.bytes_used;
  column->seen |= added.seen;
  return true;
}

bool fj_column_drop(FjContext *context, FjColumn *column, uint32_t rows) {
  const FjColumn rest = fj_column_slice(column, rows, column->rows - rows);
  FjColumn copy = {0};
  fj_column_gather(context, &copy, &rest, NULL, rest.rows);
  fj_column_clear(column);
  fj_column_gather(context, column, &copy, NULL, copy.rows);
  fj_column_free(context, &copy);
  return fj_ok(context);
}

bool fj_column_trim(FjContext *context, FjColumn *column) {
  if (column->rows < column->capacity) {
    column->capacity = column->rows;
    fj_resize(context, &column->cells, column->rows, sizeof(FjCell));
    fj_resize(context, &column->types, column->rows, 1);
  }
  if (column->bytes_used < column->bytes_capacity) {
    column->bytes_capacity = column->bytes_used;
    fj_resize(context, &column->bytes, column->bytes_used, 1);
  }
  return fj_ok(context);
}

void fj_column_clear(FjColumn *column) {
  column->rows = 0;
  column->bytes_used = 0;
  column->seen = 0;
}

void fj_column_free(const FjContext *context, FjColumn *column) {
  fj_free(context, column->types);
  fj_free(context, column->cells);
  fj_free(context, column->bytes);
  *column = (FjColumn){0};
}
