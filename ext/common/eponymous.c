#include "ext/common/eponymous.h"

int fj_eponymous_register(FjConnection *connection, const char *name,
                          const sqlite3_module *module) {
  return sqlite3_create_module_v2(connection->db, name, module, fj_connection_retain(connection),
                                  fj_connection_release);
}

int fj_eponymous_connect(sqlite3 *db, FjConnection *connection, sqlite3_str *schema,
                         sqlite3_vtab **vtab) {
  sqlite3_str_appendall(schema, ")");
  char *sql = sqlite3_str_finish(schema);
  const int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  if (code != SQLITE_OK) return code;
  FjEponymous *table = sqlite3_malloc64(sizeof *table);
  if (!table) return SQLITE_NOMEM;
  *table = (FjEponymous){.connection = connection};
  *vtab = &table->base;
  return sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
}

int fj_eponymous_disconnect(sqlite3_vtab *vtab) {
  sqlite3_free(vtab->zErrMsg);
  sqlite3_free(vtab);
  return SQLITE_OK;
}

int fj_eponymous_open(size_t size, sqlite3_vtab_cursor **cursor) {
  *cursor = sqlite3_malloc64(size);
  if (!*cursor) return SQLITE_NOMEM;
  memset(*cursor, 0, size);
  return SQLITE_OK;
}

int fj_eponymous_refuse_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  (void)vtab, (void)cursor;
  return SQLITE_ERROR;
}
