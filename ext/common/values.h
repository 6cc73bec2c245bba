/* Values on their way between SQLite and the engine. */
#ifndef FJ_VALUES_H
#define FJ_VALUES_H

#include "ext/common/call.h"
#include "src/storage/value.h"

/* Writes a value as an SQL literal, cut short if it is long, for a message. */
enum { FJ_EXAMPLE_SIZE = 64 };
void fj_format_value(FjValue value, char text[FJ_EXAMPLE_SIZE]);

/* Appends a real as the connection turns it into text, which newer releases let an application set. */
void fj_write_real_spelling(FjCall *call, sqlite3_str *text);

/* Borrows a C string, which may be NULL. */
static inline FjValue fj_text(const char *text) {
  return text ? (FjValue){FJ_TEXT, (uint32_t)strlen(text), .bytes = (const uint8_t *)text}
              : fj_null();
}

/* Binds a copy, and returns SQLite's code. */
int fj_bind_parameter(sqlite3_stmt *statement, int parameter, FjValue value);

void fj_result_text(sqlite3_context *result, const uint8_t *text, uint32_t size);

/* Sets a function's or a column's result to a copy of one value. */
FJ_INLINE void fj_result_value(sqlite3_context *result, FjValue value) {
  if (value.type == FJ_INTEGER) {
    sqlite3_result_int64(result, value.integer);
  } else if (value.type == FJ_REAL) {
    sqlite3_result_double(result, value.real);
  } else if (value.type == FJ_TEXT) {
    fj_result_text(result, value.bytes, value.size);
  } else if (value.type == FJ_BLOB) {
    sqlite3_result_blob(result, value.bytes, (int)value.size, SQLITE_TRANSIENT);
  }
}

/* The same for a row of a column, whose text mostly has its terminator already. */
FJ_INLINE void fj_result_row(sqlite3_context *result, const FjColumn *column, uint32_t row) {
  const FjValue value = fj_column_value(column, row);
  if (value.type == FJ_TEXT && fj_column_is_terminated(column, row)) {
    sqlite3_result_text(result, (const char *)value.bytes, -1, SQLITE_TRANSIENT);
  } else {
    fj_result_value(result, value);
  }
}

/* Borrows SQLite's value. A string has NULL `bytes` if memory ran out. */
FJ_INLINE FjValue fj_value_of(sqlite3_value *from) {
  const int type = sqlite3_value_type(from);
  if (type == SQLITE_INTEGER) return (FjValue){FJ_INTEGER, .integer = sqlite3_value_int64(from)};
  if (type == SQLITE_FLOAT) return (FjValue){FJ_REAL, .real = sqlite3_value_double(from)};
  if (type == SQLITE_NULL) return (FjValue){FJ_NULL, .integer = 0};
  const uint8_t *bytes = type == SQLITE_TEXT ? sqlite3_value_text(from) : sqlite3_value_blob(from);
  const uint32_t size = (uint32_t)sqlite3_value_bytes(from);
  if (type == SQLITE_BLOB && size == 0) bytes = (const uint8_t *)"";
  return (FjValue){type == SQLITE_TEXT ? FJ_TEXT : FJ_BLOB, size, .bytes = bytes};
}

/* Appends a column of the statement's row. */
bool fj_append_column_value(FjContext *context, FjColumn *to, sqlite3_stmt *statement, int column);

#endif
