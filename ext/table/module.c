/* The module named fjoin, which hands each call to the form that the table belongs to. */
#include "ext/table/form.h"
#include "ext/table/shape.h"

/* A module that is also a table-valued function must have one function for xCreate and xConnect. It
** is xCreate when a CREATE VIRTUAL TABLE is running and no other join has asked for the table. */
static bool module_is_creating(const FjConnection *connection) {
  if (connection->depth > 0) return false;
  sqlite3 *db = connection->db;
  for (sqlite3_stmt *at = sqlite3_next_stmt(db, NULL); at; at = sqlite3_next_stmt(db, at)) {
    const char *sql = sqlite3_sql(at);
    if (sql && sqlite3_stmt_busy(at) && !sqlite3_stmt_readonly(at) &&
        sqlite3_strlike("%CREATE%VIRTUAL%TABLE%USING%", sql, 0) == 0) {
      return true;
    }
  }
  return false;
}

static int module_connect(sqlite3 *db, void *form, int argc, const char *const *argv,
                          sqlite3_vtab **vtab, char **error) {
  enum { MODULE, SCHEMA, NAME, ARGUMENTS };
  (void)db;
  FjConnection *connection = fj_function_form_connection(form);
  const bool creating = module_is_creating(connection);
  if (!creating && argc == ARGUMENTS && fj_same_name(argv[NAME], argv[MODULE])) {
    return fj_function_form_connect(form, vtab, error);
  }
  return fj_table_form_connect(connection, creating, argc, argv, vtab, error);
}

static bool module_is_function(const sqlite3_vtab *vtab) {
  return ((const FjFormVtab *)vtab)->is_function;
}

static int module_disconnect(sqlite3_vtab *vtab) {
  if (module_is_function(vtab)) {
    fj_function_form_disconnect(vtab);
  } else {
    fj_table_form_disconnect(vtab);
  }
  return SQLITE_OK;
}

static int module_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  if (module_is_function(vtab)) return fj_function_form_best_index(vtab, info);
  return fj_table_form_best_index(vtab, info);
}

static int module_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  if (module_is_function(vtab)) return fj_function_form_open(vtab, cursor);
  return fj_cursor_open((FjVtab *)vtab, 0, cursor);
}

static int module_close(sqlite3_vtab_cursor *cursor) {
  if (module_is_function(cursor->pVtab)) return fj_function_form_close(cursor);
  return fj_cursor_close(cursor);
}

static int module_filter(sqlite3_vtab_cursor *cursor, int number, const char *plan, int value_count,
                         sqlite3_value **values) {
  (void)value_count;
  if (module_is_function(cursor->pVtab)) {
    return fj_function_form_filter(cursor, number, plan, values);
  }
  return fj_table_form_filter(cursor, plan, values);
}

int fj_module_register(FjConnection *connection) {
  static const sqlite3_module module = {
      .xCreate = module_connect,
      .xConnect = module_connect,
      .xBestIndex = module_best_index,
      .xDisconnect = module_disconnect,
      .xDestroy = module_disconnect,
      .xOpen = module_open,
      .xClose = module_close,
      .xFilter = module_filter,
      .xNext = fj_cursor_next,
      .xEof = fj_cursor_eof,
      .xColumn = fj_cursor_column,
      .xRowid = fj_cursor_rowid,
  };
  return fj_function_form_register(connection, &module);
}
