/* The module named fjoin, which hands each call to the form that the table belongs to. */
#include "ext/table/form.h"

/* A module that is also a table-valued function must have one function for xCreate and xConnect.
** It is xCreate when a CREATE VIRTUAL TABLE is running and no other join has asked for the table.
 */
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

static int module_connect(sqlite3 *db, void *connection, int argc, const char *const *argv,
                          sqlite3_vtab **vtab, char **error) {
  (void)db;
  return fj_table_form_connect(connection, module_is_creating(connection), argc, argv, vtab, error);
}

static int module_disconnect(sqlite3_vtab *vtab) {
  fj_table_form_disconnect(vtab);
  return SQLITE_OK;
}

static int module_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  return fj_cursor_open((FjVtab *)vtab, 0, cursor);
}

static int module_filter(sqlite3_vtab_cursor *cursor, int number, const char *plan, int value_count,
                         sqlite3_value **values) {
  (void)number;
  return fj_table_form_filter(cursor, plan, value_count, values);
}

int fj_module_register(FjConnection *connection) {
  static const sqlite3_module module = {
      .xCreate = module_connect,
      .xConnect = module_connect,
      .xBestIndex = fj_table_form_best_index,
      .xDisconnect = module_disconnect,
      .xDestroy = module_disconnect,
      .xOpen = module_open,
      .xClose = fj_cursor_close,
      .xFilter = module_filter,
      .xNext = fj_cursor_next,
      .xEof = fj_cursor_eof,
      .xColumn = fj_cursor_column,
      .xRowid = fj_cursor_rowid,
  };
  return sqlite3_create_module_v2(connection->db, "fjoin", &module,
                                  fj_connection_retain(connection), fj_connection_release);
}
