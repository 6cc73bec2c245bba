#include "ext/fst/fst.h"

#include "ext/fst/table.h"
#include "ext/vtab/declare.h"

static int fst_module_connect(sqlite3 *db, void *state, int count, const char *const *arguments,
                              sqlite3_vtab **vtab, char **error) {
  FjRegistration *registration = state;
  const FjConnectReason reason = fj_connect_reason(db, count, arguments);
  if (reason == FJ_CONNECT_FUNCTION) return fj_fst_function_connect(registration, vtab, error);
  return fj_fst_connect(registration->connection, reason == FJ_CONNECT_CREATE, count, arguments,
                        vtab, error);
}

static int fst_module_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  return ((FjFstTable *)vtab)->registration ? fj_fst_function_best_index(vtab, info)
                                            : fj_fst_best_index(vtab, info, 0);
}

int fj_fst_register(FjConnection *connection) {
  static const sqlite3_module module = {.xCreate = fst_module_connect,
                                        .xConnect = fst_module_connect,
                                        .xBestIndex = fst_module_best_index,
                                        .xDisconnect = fj_fst_disconnect,
                                        .xDestroy = fj_fst_disconnect,
                                        .xOpen = fj_fst_cursor_open,
                                        .xClose = fj_fst_cursor_close,
                                        .xFilter = fj_fst_cursor_filter,
                                        .xNext = fj_fst_cursor_next,
                                        .xEof = fj_fst_cursor_eof,
                                        .xColumn = fj_fst_cursor_column,
                                        .xRowid = fj_fst_cursor_rowid};
  static const FjFunction function = {&fj_fst_signature, &module, fj_fst_function_bind,
                                      .has_sources = false};
  connection->file_format = &fj_fst_file_format;
  connection->file_source = &fj_fst_source;
  const int code = fj_registry_add(connection, &function);
  return code == SQLITE_OK ? fj_fst_listings_register(connection) : code;
}
