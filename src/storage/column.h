/* Columns of dynamically typed values: a type byte and an eight-byte cell a row, with the bytes of
** text and blobs in one buffer beside them. A zeroed FjColumn is an empty one. */
#ifndef FJ_COLUMN_H
#define FJ_COLUMN_H

#include <math.h>

#include "src/base/memory.h"

/* In the order in which they sort. Each is one bit, so that a column can record the set of types
** that it holds. */
typedef enum FjType {
  FJ_NULL = 1,
  FJ_INTEGER = 2,
  FJ_REAL = 4,
  FJ_TEXT = 8,
  FJ_INSTANT = 16, /* a time in a column that conditions compare; see instant.h */
  FJ_BLOB = 32,
  /* Only in distances and tolerances: `integer` microseconds and `size` nanoseconds. A column keeps
  ** the microseconds alone. */
  FJ_LONG_DURATION = 64
} FjType;
typedef uint8_t FjTypeSet;
enum { FJ_NUMBERS = FJ_INTEGER | FJ_REAL, FJ_STRINGS = FJ_TEXT | FJ_BLOB };

/* Stands for a missing row, such as an outer join's padding. Gathering it gives NULL. */
#define FJ_NO_ROW UINT32_MAX
/* The most bytes of text and blobs in one column, a little under what SQLite will allocate. */
#define FJ_MAX_COLUMN_BYTES UINT32_C(0x7ff00000)

typedef union FjCell {
  int64_t integer; /* 0 under a NULL */
  double real;     /* never NaN */
  struct {
    uint32_t offset, size;
  } span; /* in the column's bytes; text is UTF-8, and need not have a terminator */
} FjCell;

typedef struct FjColumn {
  uint8_t *types; /* an FjType a row */
  FjCell *cells;
  uint8_t *bytes; /* not NULL once a row is text or a blob */
  uint32_t rows, capacity;
  uint32_t bytes_used, bytes_capacity;
  FjTypeSet seen; /* includes the type of every row */
} FjColumn;

typedef struct FjValue {
  FjType type;
  uint32_t size; /* of text or a blob */
  union {
    int64_t integer;
    double real;
    const uint8_t *bytes;
  };
} FjValue;

FJ_INLINE FjValue fj_null(void) {
  return (FjValue){FJ_NULL, .integer = 0};
}

FJ_INLINE FjValue fj_integer(int64_t integer) {
  return (FjValue){FJ_INTEGER, .integer = integer};
}

/* As in SQLite, NaN becomes NULL. */
FJ_INLINE FjValue fj_real(double real) {
  return isnan(real) ? fj_null() : (FjValue){FJ_REAL, .real = real};
}

FJ_INLINE bool fj_is(FjValue value, FjTypeSet types) {
  return ((FjTypeSet)value.type & types) != 0;
}

FJ_INLINE double fj_as_real(FjValue number) {
  return number.type == FJ_INTEGER ? (double)number.integer : number.real;
}

/* Makes room for this many more rows and bytes, after which any thread may fill them in. */
bool fj_column_reserve(FjContext *context, FjColumn *column, uint32_t rows, uint64_t bytes);
/* Makes room for this many rows in all, supposing strings of the average size so far. */
bool fj_column_expect(FjContext *context, FjColumn *column, uint32_t rows);
bool fj_column_append(FjContext *context, FjColumn *column, FjValue value);
/* Appends the listed rows of `from`, which may include FJ_NO_ROW, or its first `count` if `rows` is
** NULL. If `from` is empty, they are all NULL. */
bool fj_column_gather(FjContext *context, FjColumn *column, const FjColumn *from,
                      const uint32_t *rows, uint32_t count);
/* Appends all of `from`, which is left with any rows and buffers, to be cleared or freed. */
bool fj_column_take(FjContext *context, FjColumn *column, FjColumn *from);
/* Copies just the cells and types of the listed rows, and returns the set of those types. */
FjTypeSet fj_column_gather_cells(FjCell *cells, uint8_t *types, const FjColumn *from,
                                 const uint32_t *rows, uint32_t count);
/* For cells that were copied so: the room that their strings need, and copying those from the bytes
** of the other column into room that is already reserved. Both are safe on any thread. */
uint64_t fj_column_string_bytes(const FjColumn *column, uint32_t first, uint32_t count);
void fj_column_copy_strings(FjColumn *column, const uint8_t *from, uint32_t first, uint32_t count);
/* Adds `count` rows of type 0 and returns them, to be given their values in any order. Whoever
** writes a cell and its type directly must add that type to `seen`. Empty on failure. */
FjColumn fj_column_open_rows(FjContext *context, FjColumn *column, uint32_t count);
bool fj_column_set(FjContext *context, FjColumn *column, uint32_t row, FjValue value);
/* Removes the first rows, and any bytes that the other rows do not use. */
bool fj_column_drop(FjContext *context, FjColumn *column, uint32_t rows);
/* Gives back the room that is not in use. */
bool fj_column_trim(FjContext *context, FjColumn *column);
/* Empties the column and keeps its buffers. */
void fj_column_clear(FjColumn *column);
void fj_column_free(const FjContext *context, FjColumn *column);

/* Copies a string and a terminator into room that is already reserved, and returns its cell. */
FJ_INLINE FjCell fj_column_add_bytes(FjColumn *column, const uint8_t *bytes, uint32_t size) {
  enum { SHORT = 8, LONG = 16 };
  assert((uint64_t)column->bytes_used + size < column->bytes_capacity);
  const FjCell cell = {.span = {column->bytes_used, size}};
  uint8_t *to = column->bytes + column->bytes_used;
  column->bytes_used += size + 1;
  /* Two moves that may overlap are quicker than a call, for the sizes of most keys and times. */
  if (size >= LONG && size <= 2 * LONG) {
    memcpy(to, bytes, LONG);
    memcpy(to + size - LONG, bytes + size - LONG, LONG);
  } else if (size >= SHORT && size < LONG) {
    memcpy(to, bytes, SHORT);
    memcpy(to + size - SHORT, bytes + size - SHORT, SHORT);
  } else if (size > 0) {
    memcpy(to, bytes, size);
  }
  to[size] = 0;
  return cell;
}

FJ_INLINE FjValue fj_cell_value(uint8_t type, FjCell cell, const uint8_t *bytes) {
  FjValue value = {.type = (FjType)type, .integer = cell.integer};
  if (type & FJ_STRINGS) {
    value.size = cell.span.size;
    value.bytes = bytes + cell.span.offset;
  }
  return value;
}

FJ_INLINE FjValue fj_column_value(const FjColumn *column, uint32_t row) {
  return fj_cell_value(column->types[row], column->cells[row], column->bytes);
}

/* Among rows from fj_column_open_rows, the first from `row` that has no value yet, or their
** count. */
static inline uint32_t fj_column_next_unset(const FjColumn *opened, uint32_t row) {
  if (row == opened->rows || opened->types[row] == 0) return row;
  const uint8_t *found = memchr(opened->types + row, 0, opened->rows - row);
  return found ? (uint32_t)(found - opened->types) : opened->rows;
}

/* Whether a row's string is also a C string, as it is when appended here and free of NULs. */
FJ_INLINE bool fj_column_is_terminated(const FjColumn *column, uint32_t row) {
  const FjCell cell = column->cells[row];
  const uint32_t end = cell.span.offset + cell.span.size;
  return end < column->bytes_used && column->bytes[end] == 0 &&
         strlen((const char *)column->bytes + cell.span.offset) == cell.span.size;
}

/* Whether the listed rows, of which there is one at least, are a slice of the column. */
static inline bool fj_rows_are_consecutive(const FjColumn *column, const uint32_t *rows,
                                           uint32_t count) {
  const uint32_t last = rows[count - 1];
  if (last >= column->rows || last < rows[0] || last - rows[0] != count - 1) return false;
  uint32_t jumped = 0;
  for (uint32_t i = 0; i < count; i++) jumped |= rows[i] ^ (rows[0] + i);
  return !jumped;
}

/* Some rows of a column, borrowed: never grow or free a slice. */
static inline FjColumn fj_column_slice(const FjColumn *column, uint32_t first, uint32_t count) {
  assert(first <= column->rows && count <= column->rows - first);
  FjColumn slice = *column;
  if (first > 0) {
    slice.types += first;
    slice.cells += first;
  }
  slice.rows = count;
  return slice;
}

#endif
