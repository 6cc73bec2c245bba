/* The module named fjoin. Each method passes a table of the table form on to table_form.c, and
** serves the function form itself. The rows of both come from the cursor in cursor.c. */
#include "ext/vtab/forms.h"

#include "ext/common/writer.h"
#include "ext/vtab/declare.h"

typedef struct FunctionTable {
  FjVtab vtab;
  FjRegistration *registration;
} FunctionTable;

/* NULL for a table of the table form. */
static FjRegistration *module_registration(const sqlite3_vtab *vtab) {
  return ((const FjVtab *)vtab)->own_column ? ((const FunctionTable *)vtab)->registration : NULL;
}

static int module_disconnect(sqlite3_vtab *vtab) {
  FjRegistration *registration = module_registration(vtab);
  if (!registration) return fj_table_form_disconnect(vtab);
  fj_vtab_clear((FjVtab *)vtab);
  fj_host_free(vtab);
  fj_registration_release(registration);
  return SQLITE_OK;
}

static void module_argument_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result,
                                   int column) {
  fj_arguments_echo(fj_cursor_extra(cursor), result, column);
}

static int module_connect(sqlite3 *db, void *state, int argc, const char *const *argv,
                          sqlite3_vtab **vtab, char **error) {
  FjRegistration *registration = state;
  const FjConnectReason reason = fj_connect_reason(db, argc, argv);
  if (reason != FJ_CONNECT_FUNCTION) {
    return fj_table_form_connect(registration->connection, reason == FJ_CONNECT_CREATE, argc, argv,
                                 vtab, error);
  }
  FjCall call;
  fj_call_init(&call, registration->connection);
  FunctionTable *table = fj_alloc_zeroed(&call.context, 1, sizeof *table);
  if (table && fj_function_connect(&call, registration)) {
    const FjShape *shape = registration->shape;
    *table = (FunctionTable){{.connection = call.connection,
                              .own_column = module_argument_column,
                              .order = shape->order},
                             registration};
    if (fj_vtab_keep_columns(&call, &table->vtab, shape->columns, shape->count, shape->own)) {
      *vtab = &table->vtab.base;
    } else {
      module_disconnect(&table->vtab.base);
    }
  } else {
    fj_host_free(table);
  }
  fj_call_finish(&call);
  return fj_call_report(&call, "fjoin", error);
}

static int module_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  if (!module_registration(vtab)) return fj_table_form_best_index(vtab, info);
  bool borrows = false;
  int code = fj_function_best_index(module_registration(vtab), vtab, info, &borrows);
  if (code != SQLITE_OK) return code;
  code = fj_vtab_best_index((FjVtab *)vtab, info, fj_arguments_taken(info->idxNum), !borrows);
  if (!fj_arguments_complete(&fj_join_signature, info->idxNum)) {
    info->estimatedCost = FJ_PROHIBITIVE_COST;
  }
  return code;
}

static int module_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  if (!module_registration(vtab)) return fj_cursor_open((FjVtab *)vtab, 0, cursor);
  const int code = fj_cursor_open((FjVtab *)vtab, sizeof(FjHeldArguments), cursor);
  if (code == SQLITE_OK) module_registration(vtab)->opened = (uintptr_t)*cursor;
  return code;
}

static int module_close(sqlite3_vtab_cursor *cursor) {
  FjRegistration *registration = module_registration(cursor->pVtab);
  if (!registration) return fj_cursor_close(cursor);
  const uintptr_t address = (uintptr_t)cursor;
  fj_arguments_release(fj_cursor_extra(cursor));
  const int code = fj_cursor_close(cursor);
  fj_registry_cursor_closed(registration, address);
  return code;
}

static int module_filter(sqlite3_vtab_cursor *cursor, int number, const char *strategy, int count,
                         sqlite3_value **values) {
  (void)count;
  FjRegistration *registration = module_registration(cursor->pVtab);
  if (!registration) return fj_table_form_filter(cursor, strategy, values);
  FjHeldArguments *held = fj_cursor_extra(cursor);
  FjBoundJoin *join = NULL;
  registration->opened = 0;
  const bool same = fj_arguments_same(held, number, values);
  if (!same || !fj_cursor_has_scan(cursor, &held->text, strategy)) {
    FjCall call;
    fj_call_init(&call, registration->connection);
    if ((same || fj_function_hold(&call, registration, held, number, values)) &&
        !fj_cursor_has_scan(cursor, &held->text, strategy)) {
      join = fj_function_bind(&call, registration, &held->text, number,
                              fj_strategy_read(NULL, strategy).used);
    }
    fj_call_finish(&call);
    if (!fj_ok(&call.context)) return fj_call_report_running(&call, "fjoin", cursor->pVtab);
  }
  return fj_cursor_filter(cursor, &held->text, join, strategy, values + fj_arguments_taken(number));
}

int fj_module_register(FjConnection *connection) {
  static const sqlite3_module module = {.xCreate = module_connect,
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
                                        .xRowid = fj_cursor_rowid};
  static const FjFunction function = {&fj_join_signature, &module, fj_bind_join,
                                      .has_sources = true};
  return fj_registry_add(connection, &function);
}
