#include "ext/inspect/inspect.h"

#include "ext/bind/sites.h"
#include "ext/vtab/arguments.h"

typedef void (*Inspector)(FjCall *call, const FjBoundJoin *join, sqlite3_str *text);

static FjBoundJoin *inspect_bind(FjCall *call, const char *name, int count,
                                 sqlite3_value **values) {
  if (count < FJ_ARGUMENT_COUNT - 1 || count > FJ_ARGUMENT_COUNT) {
    fj_fail(&call->context, FJ_ERROR, "%s takes (left, right, on) or (left, right, on, options)",
            name);
    return NULL;
  }
  FjHeldArguments held = {0};
  FjBoundJoin *join = NULL;
  if (fj_arguments_hold(call, &fj_join_signature, &held, (1 << count) - 1, values)) {
    held.text.allow_mock = true;
    held.text.portable = fj_same_name(name, "fjoin_sql");
    join = fj_bind_for_caller(call, name, held.text);
  }
  fj_arguments_release(&held);
  return join;
}

static void inspect_call(sqlite3_context *result, const char *name, Inspector inspector, int count,
                         sqlite3_value **values) {
  FjCall call;
  fj_call_init(&call, sqlite3_user_data(result));
  FjBoundJoin *join = inspect_bind(&call, name, count, values);
  sqlite3_str *text = sqlite3_str_new(call.db);
  if (join) inspector(&call, join, text);
  if (sqlite3_str_errcode(text) != SQLITE_OK) fj_call_fail(&call, sqlite3_str_errcode(text), name);
  if (fj_call_report_result(&call, "fjoin", result) == SQLITE_OK) {
    sqlite3_result_text(result, sqlite3_str_value(text), sqlite3_str_length(text),
                        SQLITE_TRANSIENT);
  }
  sqlite3_free(sqlite3_str_finish(text));
  fj_bound_join_free(join);
  fj_call_finish(&call);
}

static void inspect_sql(sqlite3_context *result, int count, sqlite3_value **values) {
  inspect_call(result, "fjoin_sql", fj_write_plain_sql, count, values);
}

static void inspect_explain(sqlite3_context *result, int count, sqlite3_value **values) {
  inspect_call(result, "fjoin_explain", fj_write_explanation, count, values);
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

static int inspect_create(FjConnection *connection, const char *name, int count,
                          void (*function)(sqlite3_context *, int, sqlite3_value **)) {
  return sqlite3_create_function_v2(connection->db, name, count, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                    fj_connection_retain(connection), function, NULL, NULL,
                                    fj_connection_release);
}

int fj_inspect_register(FjConnection *connection) {
  int code = inspect_create(connection, "fjoin_sql", -1, inspect_sql);
  if (code == SQLITE_OK) code = inspect_create(connection, "fjoin_counters", 0, inspect_counters);
  if (code == SQLITE_OK) code = inspect_create(connection, "fjoin_explain", -1, inspect_explain);
  return code;
}
