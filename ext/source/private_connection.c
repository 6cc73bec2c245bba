#include "ext/source/private_connection.h"

#include "ext/common/temp_files.h"
#include "ext/source/table_sql.h"
#include "src/base/machine.h"

/* A scan reads each page once, so a small cache serves, and stays in the processor's own. */
enum { PRIVATE_CACHE_PAGES = 16 };
enum { STEPS_BETWEEN_LOOKS = 1000 }; /* at the clock */

/* In a loadable extension a routine is a pointer, which is NULL if the host was built without it. */
#ifdef SQLITE_CORE
#define PRIVATE_HOST_HAS(routine) true
#else
#define PRIVATE_HOST_HAS(routine) ((routine) != NULL)
#endif

#ifndef SQLITE_OMIT_PROGRESS_CALLBACK
static int private_is_late(void *own) {
  return fj_machine_nanoseconds() > ((const FjPrivateConnection *)own)->deadline;
}
#endif

/* An automatic extension may have set these, and does not expect calls on other threads. */
static void private_replace_hooks(FjPrivateConnection *own) {
  sqlite3 *db = own->connection.db;
  own->deadline = UINT64_MAX;
  sqlite3_busy_handler(db, NULL, NULL);
#ifndef SQLITE_OMIT_AUTHORIZATION
  if (PRIVATE_HOST_HAS(sqlite3_set_authorizer)) sqlite3_set_authorizer(db, NULL, NULL);
#endif
#ifndef SQLITE_OMIT_PROGRESS_CALLBACK
  if (PRIVATE_HOST_HAS(sqlite3_progress_handler)) {
    sqlite3_progress_handler(db, STEPS_BETWEEN_LOOKS, private_is_late, own);
  }
#endif
#ifndef SQLITE_OMIT_TRACE
  if (PRIVATE_HOST_HAS(sqlite3_trace_v2)) sqlite3_trace_v2(db, 0, NULL, NULL);
#endif
}

static int private_configure(FjPrivateConnection *own, const FjSource *source) {
  sqlite3 *db = own->connection.db, *caller = source->call->db;
  const char *schema = source->bound->schema;
  private_replace_hooks(own);
  for (int limit = SQLITE_LIMIT_LENGTH; limit <= SQLITE_LIMIT_VARIABLE_NUMBER; limit++) {
    sqlite3_limit(db, limit, sqlite3_limit(caller, limit, -1));
  }
  const int code = sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  return code == SQLITE_OK ? sqlite3_db_config(db, SQLITE_DBCONFIG_MAINDBNAME, schema) : code;
}

/* SQLite keeps the descriptor of a closed connection open while the process has a lock on the file,
** since closing any descriptor would drop them all. That is why nothing else opens the file. */
bool fj_private_open(FjPrivateConnection *own, const FjSource *source) {
  const int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_FULLMUTEX | SQLITE_OPEN_PRIVATECACHE;
  const FjCall *caller = source->call;
  const char *schema = source->bound->schema;
  assert(!own->connection.db);
  const sqlite3_vfs *vfs = fj_vfs_of(caller->db, schema);
  own->connection = (FjConnection){.references = 1, .memory = caller->context.memory};
  sqlite3 **db = &own->connection.db;
  /* The connection has no mutex if this SQLite is not safe for threads. */
  if (sqlite3_open_v2(sqlite3_db_filename(caller->db, schema), db, flags, vfs->zName) !=
          SQLITE_OK ||
      !sqlite3_db_mutex(*db) || fj_file_has_moved(*db, "main") ||
      private_configure(own, source) != SQLITE_OK ||
      fj_sink_register(&own->connection) != SQLITE_OK ||
      fj_semijoin_register(&own->connection) != SQLITE_OK) {
    fj_private_close(own);
    return false;
  }
  fj_call_init(&own->call, &own->connection);
  own->source = *source;
  own->source.call = &own->call;
  return true;
}

void fj_private_close(FjPrivateConnection *own) {
  sqlite3_finalize(own->scan);
  own->scan = NULL;
  sqlite3_close(own->connection.db);
  own->connection.db = NULL;
}

static void private_set(FjCall *call, const char *pragma, int value) {
  sqlite3_stmt *statement = fj_call_prepare(call, NULL, "PRAGMA %s = %d", pragma, value);
  fj_call_step(call, NULL, statement);
  sqlite3_finalize(statement);
}

/* A memory map is no quicker for one scan, and would turn a failed read into a signal. */
bool fj_private_prepare(FjPrivateConnection *own, const char *sql, bool checks_cells) {
  assert(own->connection.db);
  if (own->scan && own->sql == sql) return fj_ok(&own->call.context);
  sqlite3_finalize(own->scan);
  own->sql = sql;
  private_set(&own->call, "mmap_size", 0);
  private_set(&own->call, "cell_size_check", checks_cells);
  private_set(&own->call, "cache_size", PRIVATE_CACHE_PAGES);
  own->scan = fj_call_prepare(&own->call, NULL, "%s", sql);
  return fj_table_bind_filters(&own->source, own->scan);
}
