#include "ext/inspect/inspect.h"

#include "ext/bind/call_text.h"
#include "ext/bind/sites.h"
#include "ext/common/shelf.h"
#include "ext/vtab/arguments.h"

typedef void (*Inspector)(FjCall *call, const FjBoundJoin *join, sqlite3_str *text);

static FjBoundJoin *inspect_bind(FjCall *call, const char *name, int count,
                                 sqlite3_value **values) {
  if (count < FJ_ARGUMENT_COUNT - 1) {
    fj_fail(&call->context, FJ_ERROR,
            "%s takes (left, right, on) or (left, right, on, options, values...)", name);
    return NULL;
  }
  FjHeldArguments held = {0};
  FjBoundJoin *join = NULL;
  if (fj_arguments_hold_list(call, &fj_join_signature, &held, count, values)) {
    held.text.allow_mock = true;
    held.text.portable = fj_same_name(name, "fjoin_sql");
    join = fj_bind_for_caller(call, name, held.text);
  }
  fj_arguments_release(&held);
  return join;
}

/* Gives the text, which this finishes, or else the call's failure. */
static void inspect_return(FjCall *call, sqlite3_context *result, const char *name,
                           sqlite3_str *text) {
  if (sqlite3_str_errcode(text) != SQLITE_OK) fj_call_fail(call, sqlite3_str_errcode(text), name);
  if (fj_call_report_result(call, "fjoin", result) == SQLITE_OK) {
    sqlite3_result_text(result, sqlite3_str_value(text), sqlite3_str_length(text),
                        SQLITE_TRANSIENT);
  }
  sqlite3_free(sqlite3_str_finish(text));
}

static void inspect_call(sqlite3_context *result, const char *name, Inspector inspector, int count,
                         sqlite3_value **values) {
  FjCall call;
  fj_call_init(&call, sqlite3_user_data(result));
  FjBoundJoin *join = inspect_bind(&call, name, count, values);
  sqlite3_str *text = sqlite3_str_new(call.db);
  if (join) inspector(&call, join, text);
  inspect_return(&call, result, name, text);
  fj_bound_join_free(join);
  fj_call_finish(&call);
}

static void inspect_sql(sqlite3_context *result, int count, sqlite3_value **values) {
  inspect_call(result, "fjoin_sql", fj_write_plain_sql, count, values);
}

static void inspect_explain(sqlite3_context *result, int count, sqlite3_value **values) {
  inspect_call(result, "fjoin_explain", fj_write_explanation, count, values);
}

static void inspect_write_call(FjCall *call, sqlite3_str *text, int count, sqlite3_value **values) {
  if (count < (int)fj_join_signature.required) {
    fj_fail(&call->context, FJ_ERROR,
            "the arguments (left, right, on, options) are missing; write, for example, "
            "fjoin(fjoin('a', 'b', 'id'), 'c', 'id')");
  }
  FjHeldArguments held = {0};
  if (fj_ok(&call->context) &&
      fj_arguments_hold_list(call, &fj_join_signature, &held, count, values)) {
    fj_write_call(call, text, &held.text, FJ_MIN((uint32_t)count, FJ_CALL_TEXTS));
  }
  fj_arguments_release(&held);
}

/* The scalar function fjoin(), which gives its own call as text, to be another join's source. */
static void inspect_own_call(sqlite3_context *result, int count, sqlite3_value **values) {
  FjCall call;
  fj_call_init(&call, sqlite3_user_data(result));
  sqlite3_str *text = sqlite3_str_new(call.db);
  inspect_write_call(&call, text, count, values);
  inspect_return(&call, result, "fjoin", text);
  fj_call_finish(&call);
}

/* For tests: how often the work on this connection has taken each path, as a JSON object. */
static void inspect_counters(sqlite3_context *result, int count, sqlite3_value **values) {
  (void)count, (void)values;
  const FjConnection *connection = sqlite3_user_data(result);
  sqlite3_str *text = sqlite3_str_new(NULL);
  for (FjPath path = 0; path < FJ_PATHS; path++) {
    sqlite3_str_appendf(text, "%c\"%s\":%llu", path == 0 ? '{' : ',', fj_path_names[path],
                        (sqlite3_uint64)connection->counters[path]);
  }
  sqlite3_str_appendall(text, "}");
  char *json = sqlite3_str_finish(text);
  if (!json) sqlite3_result_error_nomem(result);
  if (json) sqlite3_result_text(result, json, -1, sqlite3_free);
}

static void inspect_release(sqlite3_context *result, int count, sqlite3_value **values) {
  (void)count, (void)values;
  FjConnection *connection = sqlite3_user_data(result);
  sqlite3_result_int64(result, (sqlite3_int64)fj_shelf_clear(&connection->shelf));
}

static int inspect_create(FjConnection *connection, const char *name, int count, int flags,
                          void (*function)(sqlite3_context *, int, sqlite3_value **)) {
  return sqlite3_create_function_v2(connection->db, name, count, SQLITE_UTF8 | flags,
                                    fj_connection_retain(connection), function, NULL, NULL,
                                    fj_connection_release);
}

int fj_inspect_register(FjConnection *connection) {
  int code = inspect_create(connection, "fjoin_sql", -1, SQLITE_DIRECTONLY, inspect_sql);
  if (code == SQLITE_OK)
    code = inspect_create(connection, "fjoin_counters", 0, SQLITE_DIRECTONLY, inspect_counters);
  if (code == SQLITE_OK)
    code = inspect_create(connection, "fjoin_release", 0, SQLITE_DIRECTONLY, inspect_release);
  if (code == SQLITE_OK)
    code = inspect_create(connection, "fjoin_explain", -1, SQLITE_DIRECTONLY, inspect_explain);
  if (code == SQLITE_OK) {
    code = inspect_create(connection, "fjoin", -1, SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
                          inspect_own_call);
  }
  return code;
}
