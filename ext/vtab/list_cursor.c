#include "ext/vtab/list_cursor.h"

void fj_list_add_row(FjListCursor *cursor, const FjValue *row, uint32_t width) {
  cursor->width = width;
  for (uint32_t i = 0; i < width; i++) {
    fj_column_append(&cursor->call.context, &cursor->values, row[i]);
  }
}

void fj_list_result(const FjListCursor *cursor, sqlite3_context *result, int value) {
  const uint32_t at = cursor->row * cursor->width + (uint32_t)value;
  fj_result_value(result, fj_column_value(&cursor->values, at));
}

int fj_list_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  const int code = fj_eponymous_open(sizeof(FjListCursor), cursor);
  if (code != SQLITE_OK) return code;
  fj_call_init(&((FjListCursor *)*cursor)->call, ((FjEponymous *)vtab)->connection);
  return SQLITE_OK;
}

int fj_list_close(sqlite3_vtab_cursor *base) {
  FjListCursor *cursor = (FjListCursor *)base;
  fj_column_free(&cursor->call.context, &cursor->values);
  fj_arguments_release(&cursor->arguments);
  fj_call_finish(&cursor->call);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

int fj_list_next(sqlite3_vtab_cursor *base) {
  ((FjListCursor *)base)->row++;
  return SQLITE_OK;
}

int fj_list_eof(sqlite3_vtab_cursor *base) {
  const FjListCursor *cursor = (const FjListCursor *)base;
  return cursor->row * cursor->width >= cursor->values.rows;
}

int fj_list_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = ((const FjListCursor *)base)->row + 1;
  return SQLITE_OK;
}
