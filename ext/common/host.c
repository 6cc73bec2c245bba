#include "ext/common/host.h"

#include <stdarg.h>
#include <string.h>

#include "ext/common/temp_files.h"
#include "src/base/machine.h"

enum { MEMORY_SHARE = 4, SHORT_TEXT = 2048 };

FjConnection *fj_connection_new(sqlite3 *db) {
  FjConnection *connection = sqlite3_malloc64(sizeof *connection);
  if (connection) {
    *connection =
        (FjConnection){.db = db, .references = 1, .memory = fj_machine_memory() / MEMORY_SHARE};
  }
  return connection;
}

FjConnection *fj_connection_retain(FjConnection *connection) {
  connection->references++;
  return connection;
}

void fj_connection_release(void *connection) {
  FjConnection *own = connection;
  if (--own->references > 0) return;
  sqlite3_free(own->registry);
  sqlite3_free(own);
}

/* A statement is listed from when its code begins to be written, and gets its text at the end. */
uint32_t fj_compiling_depth(sqlite3 *db) {
  uint32_t depth = 0;
  for (sqlite3_stmt *at = sqlite3_next_stmt(db, NULL); at; at = sqlite3_next_stmt(db, at)) {
    depth += !sqlite3_sql(at) && !sqlite3_stmt_busy(at);
  }
  return depth;
}

static void *host_resize(void *block, uint64_t size) {
  return sqlite3_realloc64(block, size);
}

static void host_release(void *block) {
  sqlite3_free(block);
}

/* Running any statement notices an interrupt and feeds the progress handler, on every version. A
** failed allocation may be pending, and SQLite 3.40 then asserts on a VALUES of several rows. */
static void host_poll(FjContext *context) {
  FjCall *call = (FjCall *)context;
  if (!call->poll) call->poll = fj_call_prepare(call, NULL, "SELECT 1 + 2, 3 + 4, 5 + 6, 7 + 8");
  while (fj_call_step(call, NULL, call->poll)) continue;
  sqlite3_reset(call->poll);
}

static const FjHost sqlite_host = {host_resize,           host_release,      host_poll,
                                   fj_temp_files_allowed, fj_temp_file_open, fj_temp_file_write,
                                   fj_temp_file_read,     fj_temp_file_close};

void fj_host_free(void *block) {
  fj_release(&sqlite_host, block);
}

/* Half of a limit on the heap is left to SQLite. */
static uint64_t host_within_heap(uint64_t memory, sqlite3_int64 limit) {
  return limit > 0 ? FJ_MIN(memory, (uint64_t)limit / 2) : memory;
}

void fj_call_set_memory(FjCall *call, uint64_t memory) {
  call->context.memory = host_within_heap(memory, sqlite3_hard_heap_limit64(-1));
}

void fj_call_init(FjCall *call, FjConnection *connection) {
  fj_context_init(&call->context, &sqlite_host);
  call->context.memory = host_within_heap(connection->memory, sqlite3_soft_heap_limit64(-1));
  /* SQLite's default is 0, so only a higher limit can be the application's wish. */
  const int helpers = sqlite3_limit(connection->db, SQLITE_LIMIT_WORKER_THREADS, -1);
  call->context.thread_limit = helpers > 0 ? (uint32_t)helpers + 1 : 0;
  sqlite3_randomness(sizeof call->context.seed, &call->context.seed);
  call->connection = connection;
  call->db = connection->db;
  call->poll = NULL;
}

void fj_call_finish(FjCall *call) {
  fj_context_finish(&call->context);
  sqlite3_finalize(call->poll);
  call->poll = NULL;
}

void fj_call_recover(FjCall *call) {
  fj_call_finish(call);
  fj_call_init(call, call->connection);
}

bool fj_call_enter(FjCall *call) {
  if (++call->connection->depth <= FJ_MAX_NESTED_JOINS) return fj_ok(&call->context);
  return fj_fail(&call->context, FJ_ERROR,
                 "joins are nested more than %d deep; a join cannot be its own source",
                 FJ_MAX_NESTED_JOINS);
}

bool fj_call_leave(FjCall *call) {
  call->connection->depth--;
  return fj_ok(&call->context);
}

bool fj_call_fail(FjCall *call, int code, const char *what) {
  /* The sentinel reports a failed allocation by setting this limit to 0. */
  if (code == SQLITE_NOMEM ||
      (code == SQLITE_TOOBIG && sqlite3_limit(call->db, SQLITE_LIMIT_SQL_LENGTH, -1) == 0)) {
    return fj_fail_memory(&call->context);
  }
  const bool recorded = (sqlite3_errcode(call->db) & 0xff) == (code & 0xff);
  const char *message = recorded ? sqlite3_errmsg(call->db) : sqlite3_errstr(code);
  /* sqlite3_declare_vtab reports an interrupt under the code of any other error. */
  if (strcmp(message, sqlite3_errstr(SQLITE_INTERRUPT)) == 0) code = SQLITE_INTERRUPT;
  /* A join inside a source has already said who is speaking. */
  static const char own[] = "fjoin: ";
  if (strncmp(message, own, sizeof own - 1) == 0) message += sizeof own - 1;
  return fj_fail(&call->context, code, "%s%s%s", what ? what : "", what ? ": " : "", message);
}

sqlite3_stmt *fj_call_prepare_built(FjCall *call, const char *what, sqlite3_str *sql) {
  sqlite3_stmt *statement = NULL;
  int code = sqlite3_str_errcode(sql);
  if (code == SQLITE_OK && fj_ok(&call->context)) {
    code = sqlite3_prepare_v2(call->db, sqlite3_str_value(sql), -1, &statement, NULL);
  }
  if (code != SQLITE_OK) fj_call_fail(call, code, what);
  sqlite3_free(sqlite3_str_finish(sql));
  return statement;
}

sqlite3_stmt *fj_call_prepare(FjCall *call, const char *what, const char *format, ...) {
  sqlite3_str *sql = sqlite3_str_new(call->db);
  va_list arguments;
  va_start(arguments, format);
  sqlite3_str_vappendf(sql, format, arguments);
  va_end(arguments);
  return fj_call_prepare_built(call, what, sql);
}

bool fj_call_fail_built(FjCall *call, sqlite3_str *message) {
  char *text = sqlite3_str_finish(message);
  if (!text) return fj_fail_memory(&call->context);
  fj_fail(&call->context, FJ_ERROR, "%s", text);
  sqlite3_free(text);
  return false;
}

bool fj_call_step(FjCall *call, const char *what, sqlite3_stmt *statement) {
  if (!fj_ok(&call->context)) return false;
  const int code = sqlite3_step(statement);
  if (code != SQLITE_ROW && code != SQLITE_DONE) fj_call_fail(call, code, what);
  return code == SQLITE_ROW && fj_ok(&call->context);
}

sqlite3_stmt *fj_call_prepare_if_allowed(FjCall *call, const char *what, const char *sql) {
  if (!fj_ok(&call->context)) return NULL;
  sqlite3_stmt *statement = NULL;
  const int code = sqlite3_prepare_v2(call->db, sql, -1, &statement, NULL);
  if (code != SQLITE_OK && code != SQLITE_AUTH) fj_call_fail(call, code, what);
  return statement;
}

int fj_call_pragma(FjCall *call, const char *sql) {
  sqlite3_stmt *statement = fj_call_prepare_if_allowed(call, NULL, sql);
  const bool known = statement && fj_call_step(call, NULL, statement);
  const int value = known ? sqlite3_column_int(statement, 0) : -1;
  sqlite3_finalize(statement);
  return value;
}

int fj_call_report(const FjCall *call, const char *prefix, char **message) {
  const FjContext *context = &call->context;
  if (fj_ok(context) || context->status == FJ_NOMEM) return context->status;
  sqlite3_free(*message);
  *message = sqlite3_mprintf("%s: %s", prefix, context->message);
  return *message ? context->status : SQLITE_NOMEM;
}

/* From xBestIndex, SQLITE_CONSTRAINT would only ask for another plan. */
int fj_call_report_planning(const FjCall *call, const char *prefix, sqlite3_vtab *vtab) {
  const int code = fj_call_report(call, prefix, &vtab->zErrMsg);
  return code == SQLITE_CONSTRAINT ? SQLITE_ERROR : code;
}

int fj_call_report_result(const FjCall *call, const char *prefix, sqlite3_context *result) {
  char *message = NULL;
  const int code = fj_call_report(call, prefix, &message);
  if (code == SQLITE_NOMEM) {
    sqlite3_result_error_nomem(result);
  } else if (code != SQLITE_OK) {
    sqlite3_result_error(result, message, -1);
    sqlite3_result_error_code(result, code);
  }
  sqlite3_free(message);
  return code;
}

const char *fj_declared_type(sqlite3_stmt *statement, int column) {
#if defined(SQLITE_OMIT_DECLTYPE)
  (void)statement, (void)column;
  return NULL;
#elif defined(sqlite3_column_decltype) /* a macro, when it is reached through the host's table */
  return sqlite3_column_decltype ? sqlite3_column_decltype(statement, column) : NULL;
#else
  return sqlite3_column_decltype(statement, column);
#endif
}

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
