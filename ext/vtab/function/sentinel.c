#include "ext/vtab/function/sentinel.h"

#include "ext/common/eponymous.h"

static const char sentinel_name[] = "fjoin_sentinel",
                  sentinel_spare_name[] = "fjoin_sentinel_spare";

static FjSentinel *sentinel_of(const FjConnection *connection) {
  return (FjSentinel *)connection->registry;
}

bool fj_sentinel_flush(sqlite3 *db) {
  const int code = fj_compile(db, "");
  return code != SQLITE_NOMEM && code != SQLITE_MISUSE;
}

/* A failed allocation marks the parser that is about to start, and SQLite then compiles nothing.
** But it clears its own record of the failure as our call returns, so the prepare would seem to
** succeed. A length limit of 0 makes it fail. Dropping the spare table, which takes no memory,
** brings the call that restores the limit before any other statement is compiled. */
static void sentinel_fail_prepare(FjConnection *connection) {
  FjSentinel *sentinel = sentinel_of(connection);
  if (!sentinel->spare_connected) return;
  sentinel->sql_length_limit = sqlite3_limit(connection->db, SQLITE_LIMIT_SQL_LENGTH, 0);
  sentinel->failing = sentinel->queued = true;
  sqlite3_create_module(connection->db, sentinel_spare_name, NULL, NULL);
}

static int sentinel_connect(sqlite3 *db, void *connection, int count, const char *const *arguments,
                            sqlite3_vtab **vtab, char **error) {
  (void)count, (void)error;
  FjSentinel *sentinel = sentinel_of(connection);
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendall(sql, "CREATE TABLE x(unused");
  const int code = fj_eponymous_connect(db, connection, sql, vtab);
  if (code != SQLITE_OK) return code;
  const bool spare = strcmp(arguments[0], sentinel_spare_name) == 0;
  ((FjEponymous *)*vtab)->kind = spare ? sentinel_spare_name : sentinel_name;
  *(spare ? &sentinel->spare_connected : &sentinel->connected) = true;
  fj_connection_retain(connection);
  return SQLITE_OK;
}

static int sentinel_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  (void)vtab, (void)info;
  return SQLITE_OK;
}

/* A table that is not queued is disconnected only because the connection is closing. */
static int sentinel_disconnect(sqlite3_vtab *vtab) {
  FjConnection *connection = ((FjEponymous *)vtab)->connection;
  FjSentinel *sentinel = sentinel_of(connection);
  const bool spare = ((FjEponymous *)vtab)->kind == sentinel_spare_name;
  *(spare ? &sentinel->spare_connected : &sentinel->connected) = false;
  if (spare ? sentinel->failing : sentinel->queued) {
    if (spare) sqlite3_limit(connection->db, SQLITE_LIMIT_SQL_LENGTH, sentinel->sql_length_limit);
    sentinel->failing = sentinel->queued = false;
    if (!sentinel->fire(connection)) sentinel_fail_prepare(connection);
  }
  fj_connection_release(connection);
  return fj_eponymous_disconnect(vtab);
}

static int sentinel_register(FjConnection *connection, const char *name) {
  static const sqlite3_module module = {.xConnect = sentinel_connect,
                                        .xBestIndex = sentinel_best_index,
                                        .xDisconnect = sentinel_disconnect,
                                        .xOpen = fj_eponymous_refuse_open};
  return fj_eponymous_register(connection, name, &module);
}

/* Naming the table connects it, whatever an authorizer then says of reading it. */
static int sentinel_name_table(FjConnection *connection, const char *name, const bool *connected) {
  char sql[sizeof "SELECT 1 FROM temp." + sizeof sentinel_spare_name];
  sqlite3_snprintf(sizeof sql, sql, "SELECT 1 FROM temp.%s", name);
  const int code = fj_compile(connection->db, sql);
  if (*connected && code != SQLITE_NOMEM) return SQLITE_OK;
  return code == SQLITE_OK ? SQLITE_ERROR : code;
}

int fj_sentinel_queue(FjConnection *connection) {
  FjSentinel *sentinel = sentinel_of(connection);
  int code = fj_sentinel_flush(connection->db) && !sentinel->queued ? SQLITE_OK : SQLITE_NOMEM;
  if (code == SQLITE_OK && !sentinel->spare_connected) {
    if (!sentinel->connected) code = sentinel_register(connection, sentinel_name);
    if (code == SQLITE_OK) code = sentinel_register(connection, sentinel_spare_name);
    if (code == SQLITE_OK) {
      code = sentinel_name_table(connection, sentinel_spare_name, &sentinel->spare_connected);
    }
  }
  if (code == SQLITE_OK) {
    code = sentinel_name_table(connection, sentinel_name, &sentinel->connected);
  }
  if (code == SQLITE_OK) code = sentinel_register(connection, sentinel_name);
  if (code != SQLITE_OK) return code;
  sentinel->connected = false;
  sentinel->queued = true;
  return SQLITE_OK;
}
