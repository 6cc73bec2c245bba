#include "ext/table/json_row.h"

#include <math.h>
#include <string.h>

static void json_append_string(sqlite3_str *json, const uint8_t *text, size_t size) {
  sqlite3_str_appendchar(json, 1, '"');
  for (const uint8_t *at = text; at < text + size; at++) {
    if (*at < ' ') {
      sqlite3_str_appendf(json, "\\u%04x", *at);
    } else {
      if (*at == '"' || *at == '\\') sqlite3_str_appendchar(json, 1, '\\');
      sqlite3_str_appendchar(json, 1, (char)*at);
    }
  }
  sqlite3_str_appendchar(json, 1, '"');
}

static void json_append_value(sqlite3_str *json, FjValue value) {
  if (value.type == FJ_INTEGER) {
    sqlite3_str_appendf(json, "%lld", (sqlite3_int64)value.integer);
  } else if (value.type == FJ_REAL && isinf(value.real)) {
    sqlite3_str_appendall(json, value.real < 0 ? "-9e999" : "9e999");
  } else if (value.type == FJ_REAL) {
    sqlite3_str_appendf(json, "%!.17g", value.real);
  } else if (value.type == FJ_TEXT) {
    json_append_string(json, value.bytes, value.size);
  } else if (value.type == FJ_BLOB) {
    sqlite3_str_appendall(json, "{\"blob\":\"");
    for (uint32_t i = 0; i < value.size; i++) sqlite3_str_appendf(json, "%02x", value.bytes[i]);
    sqlite3_str_appendall(json, "\"}");
  } else {
    sqlite3_str_appendall(json, "null");
  }
}

void fj_json_row(sqlite3_vtab_cursor *cursor, sqlite3_context *result, uint32_t first,
                 uint32_t count) {
  const FjVtab *vtab = (FjVtab *)cursor->pVtab;
  sqlite3_str *json = sqlite3_str_new(vtab->connection->db);
  for (uint32_t column = first; column < first + count; column++) {
    const char *name = vtab->columns[column].name;
    sqlite3_str_appendchar(json, 1, column == first ? '{' : ',');
    json_append_string(json, (const uint8_t *)name, strlen(name));
    sqlite3_str_appendchar(json, 1, ':');
    json_append_value(json, fj_cursor_value(cursor, (int)column));
  }
  sqlite3_str_appendchar(json, 1, '}');
  const int code = sqlite3_str_errcode(json);
  const int size = sqlite3_str_length(json);
  char *text = sqlite3_str_finish(json);
  if (code == SQLITE_TOOBIG) {
    sqlite3_result_error_toobig(result);
  } else if (!text) {
    sqlite3_result_error_nomem(result);
  } else {
    sqlite3_result_text(result, text, size, sqlite3_free);
  }
}
