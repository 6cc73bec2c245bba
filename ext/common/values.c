#include "ext/common/values.h"

enum { SHORT_TEXT = 2048 };

int fj_bind_parameter(sqlite3_stmt *statement, int parameter, FjValue value) {
  switch (value.type) {
  case FJ_INTEGER: return sqlite3_bind_int64(statement, parameter, value.integer);
  case FJ_REAL: return sqlite3_bind_double(statement, parameter, value.real);
  case FJ_TEXT:
    return sqlite3_bind_text(statement, parameter, (const char *)value.bytes, (int)value.size,
                             SQLITE_TRANSIENT);
  case FJ_BLOB:
    return sqlite3_bind_blob(statement, parameter, value.bytes, (int)value.size, SQLITE_TRANSIENT);
  default: return sqlite3_bind_null(statement, parameter);
  }
}

/* Text given with its length has no terminator, and whoever reads it next pays a realloc for
** one. */
void fj_result_text(sqlite3_context *result, const uint8_t *text, uint32_t size) {
  char terminated[SHORT_TEXT];
  if (size >= sizeof terminated || memchr(text, 0, size)) {
    sqlite3_result_text(result, (const char *)text, (int)size, SQLITE_TRANSIENT);
    return;
  }
  memcpy(terminated, text, size);
  terminated[size] = '\0';
  sqlite3_result_text(result, terminated, -1, SQLITE_TRANSIENT);
}

void fj_format_value(FjValue value, char text[FJ_EXAMPLE_SIZE]) {
  enum { MOST_TEXT = 40, MOST_BLOB = 20, CONTINUATION_MASK = 0xc0, CONTINUATION = 0x80 };
  uint32_t shown = FJ_MIN(value.size, value.type == FJ_TEXT ? MOST_TEXT : MOST_BLOB);
  const char *rest = shown < value.size ? "..." : "";
  if (value.type == FJ_TEXT) {
    while (*rest && shown > 0 && (value.bytes[shown] & CONTINUATION_MASK) == CONTINUATION) shown--;
    sqlite3_snprintf(FJ_EXAMPLE_SIZE, text, "'%.*q%s'", (int)shown, value.bytes, rest);
  } else if (value.type == FJ_BLOB) {
    char digits[MOST_BLOB * 2 + 1] = "";
    for (size_t i = 0; i < shown; i++) sqlite3_snprintf(3, digits + i * 2, "%02x", value.bytes[i]);
    sqlite3_snprintf(FJ_EXAMPLE_SIZE, text, "x'%s%s'", digits, rest);
  } else if (value.type == FJ_REAL) {
    sqlite3_snprintf(FJ_EXAMPLE_SIZE, text, "%!.15g", value.real);
  } else {
    sqlite3_snprintf(FJ_EXAMPLE_SIZE, text, value.type == FJ_NULL ? "NULL" : "%lld",
                     (sqlite3_int64)value.integer);
  }
}

void fj_write_real_spelling(FjCall *call, sqlite3_str *text) {
  sqlite3_stmt *statement = fj_call_prepare(call, NULL, "SELECT ' ' || (1.0 / 3)");
  if (fj_call_step(call, NULL, statement)) {
    sqlite3_str_appendall(text, fj_row_text(call, statement, 0));
  }
  sqlite3_finalize(statement);
}

/* The connection's mutex is held throughout, so the value is as good as protected. */
bool fj_append_column_value(FjContext *context, FjColumn *to, sqlite3_stmt *statement, int column) {
  const FjValue value = fj_value_of(sqlite3_column_value(statement, column));
  if (fj_is(value, FJ_STRINGS) && !value.bytes) return fj_fail_memory(context);
  return fj_column_append(context, to, value);
}
