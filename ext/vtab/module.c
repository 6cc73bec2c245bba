#include "ext/vtab/forms.h"

#include "ext/vtab/declare.h"

static int module_connect(sqlite3 *db, void *state, int argc, const char *const *argv,
                          sqlite3_vtab **vtab, char **error) {
  FjRegistration *registration = state;
  const FjConnectReason reason = fj_connect_reason(db, argc, argv);
  if (reason == FJ_CONNECT_FUNCTION) return fj_join_function_connect(registration, vtab, error);
  return fj_table_form_connect(registration->connection, reason == FJ_CONNECT_CREATE, argc, argv,
                               vtab, error);
}

static bool module_is_function(const sqlite3_vtab *vtab) {
  return ((const FjVtab *)vtab)->own_column != NULL;
}

static int module_disconnect(sqlite3_vtab *vtab) {
  if (module_is_function(vtab)) {
    fj_join_function_disconnect(vtab);
  } else {
    fj_table_form_disconnect(vtab);
  }
  return SQLITE_OK;
}

static int module_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  if (module_is_function(vtab)) return fj_join_function_best_index(vtab, info);
  return fj_table_form_best_index(vtab, info);
}

static int module_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  if (module_is_function(vtab)) return fj_join_function_open(vtab, cursor);
  return fj_cursor_open((FjVtab *)vtab, 0, cursor);
}

static int module_close(sqlite3_vtab_cursor *cursor) {
  if (module_is_function(cursor->pVtab)) return fj_join_function_close(cursor);
  return fj_cursor_close(cursor);
}

static int module_filter(sqlite3_vtab_cursor *cursor, int number, const char *strategy,
                         int value_count, sqlite3_value **values) {
  (void)value_count;
  if (module_is_function(cursor->pVtab)) {
    return fj_join_function_filter(cursor, number, strategy, values);
  }
  return fj_table_form_filter(cursor, strategy, values);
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
  static const FjFunction function = {&fj_join_signature, &module, fj_bind_join,
                                      .has_sources = true};
  return fj_registry_add(connection, &function);
}
