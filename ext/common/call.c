#include "ext/common/call.h"

#include <stdarg.h>

bool fj_call_enter(FjCall *call) {
  if (++call->connection->depth <= FJ_MAX_NESTED_JOINS) return fj_ok(&call->context);
  return fj_fail(&call->context, FJ_ERROR,
                 "joins are nested more than %d deep; a join cannot be its own source",
                 FJ_MAX_NESTED_JOINS);
}

bool fj_call_leave(FjCall *call) {
  assert(call->connection->depth > 0);
  call->connection->depth--;
  return fj_ok(&call->context);
}

bool fj_call_fail(FjCall *call, int code, const char *what) {
  /* See sentinel_fail_prepare, which reports a failed allocation by setting this limit to 0. */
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

const char *fj_row_text(FjCall *call, sqlite3_stmt *statement, int column) {
  if (sqlite3_column_type(statement, column) == SQLITE_NULL) return "";
  const char *text = (const char *)sqlite3_column_text(statement, column);
  if (!text) fj_fail_memory(&call->context);
  return text ? text : "";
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

/* From xBestIndex, SQLITE_CONSTRAINT would only ask SQLite to try other constraints. */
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

int fj_compile(sqlite3 *db, const char *sql) {
  sqlite3_stmt *statement = NULL;
  const int code = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
  sqlite3_finalize(statement);
  return code;
}
