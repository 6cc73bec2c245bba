/* The function form: SELECT * FROM fjoin(left, right, on, options).
**
** SQLite fixes a table-valued function's columns in xConnect, before anyone has seen its arguments.
** Two public behaviours get round that. Registering a module again makes SQLite forget its
** eponymous table, and sqlite3_step prepares a statement again if it ends with SQLITE_SCHEMA.
**
**   1. At rest no table is connected. Preparing a statement connects one in the discovery shape.
**   2. xFilter describes the join and asks whether the statement means the same over this shape as
**      it would over the join's real columns. If so, the cursor serves the columns by name.
**   3. If not, xFilter has the table forgotten, connects one with the real columns and returns
**      SQLITE_SCHEMA. Where starting again could repeat a row or a change, or disturb another
**      statement, it fails instead.
**   4. The table is forgotten again as soon as that is harmless, so that the next statement meets
**      the names that the database has by then. A prepared statement keeps the table it was given.
**
** The module must not be registered while a statement is being prepared: the parser holds the
** table. And before 3.45.1, forgetting a table expires every statement, after which a running one
** aborts if it opens another table. */
#include <string.h>

#include "ext/table/caller.h"
#include "ext/table/discovery.h"
#include "ext/table/form.h"
#include "ext/table/json_row.h"

enum {
  SQLITE_THAT_FORGETS_QUIETLY = 3045001,
  SQLITE_WITH_COUNTING_SHELL = 3052000,
  FUNCTION_MAX_PLANS = 1 << (30 - FJ_ARGUMENT_PLAN_BITS),
  FUNCTION_MAX_QUOTED_BYTES = 600
};

typedef struct FunctionTable {
  FjFormVtab base;
  FjFunctionForm *form;
  FjShape *shape;
  /* The statement that was restarted to get this table, and the number of that run. */
  const sqlite3_stmt *made_for;
  int run;
} FunctionTable;

/* The call that a cursor has been found fit to serve. */
typedef struct FunctionCursor {
  FjOwner owner;
  FjHeldArguments arguments;
  int number; /* idxNum, which tells one place in one statement from any other */
} FunctionCursor;

struct FjFunctionForm {
  FjConnection *connection;
  const sqlite3_module *module;
  uint32_t references;
  FjDiscovery discovery;
  FjShape *wanted;             /* for the next xConnect, in place of the discovery shape */
  FunctionTable *connected;    /* the table that SQLite would give a statement now */
  FjOwner *owners;             /* of the open cursors */
  sqlite3_vtab_cursor *opened; /* the newest cursor, until any cursor is used */
  bool restarting; /* from xFilter's SQLITE_SCHEMA until the statement is prepared again */
  FjStepMarks marks;
  int plans;
};

static void function_release(void *state) {
  FjFunctionForm *form = state;
  if (--form->references > 0) return;
  fj_discovery_clear(&form->discovery);
  sqlite3_free(form->marks.marks);
  fj_connection_release(form->connection);
  sqlite3_free(form);
}

static int function_register(FjFunctionForm *form) {
  form->references++;
  return sqlite3_create_module_v2(form->connection->db, "fjoin", form->module, form,
                                  function_release);
}

int fj_function_form_register(FjConnection *connection, const sqlite3_module *module) {
  FjFunctionForm *form = sqlite3_malloc64(sizeof *form);
  if (!form) return SQLITE_NOMEM;
  *form = (FjFunctionForm){.connection = fj_connection_retain(connection), .module = module};
  return function_register(form);
}

FjConnection *fj_function_form_connection(const FjFunctionForm *form) {
  return form->connection;
}

int fj_function_form_connect(FjFunctionForm *form, sqlite3_vtab **vtab, char **error) {
  FjCall call;
  fj_call_init(&call, form->connection);
  const bool known = form->wanted || fj_discovery_update(&call, &form->discovery);
  FunctionTable *table = known ? fj_alloc_zeroed(&call.context, 1, sizeof *table) : NULL;
  if (table) {
    table->base =
        (FjFormVtab){{.connection = form->connection, .own_column = fj_function_form_column},
                     .is_function = true};
    table->form = form;
    form->references++;
    table->shape = fj_shape_retain(form->wanted ? form->wanted : form->discovery.shape);
    if (fj_vtab_declare(&call, &table->base.vtab, table->shape->columns, table->shape->count,
                        FJ_OWN_COLUMNS)) {
      /* The arguments may read anything, and a view would remember the wrong columns. */
      sqlite3_vtab_config(call.db, SQLITE_VTAB_DIRECTONLY);
      form->connected = table;
      *vtab = &table->base.vtab.base;
    } else {
      fj_function_form_disconnect(&table->base.vtab.base);
    }
  }
  const int code = fj_call_report(&call, "fjoin", error);
  fj_call_finish(&call);
  return code;
}

void fj_function_form_disconnect(sqlite3_vtab *vtab) {
  FunctionTable *table = (FunctionTable *)vtab;
  FjFunctionForm *form = table->form;
  if (form->connected == table) form->connected = NULL;
  fj_vtab_clear(&table->base.vtab);
  fj_shape_release(table->shape);
  fj_host_free(table);
  function_release(form);
}

static bool function_forgets_quietly(void) {
  return sqlite3_libversion_number() >= SQLITE_THAT_FORGETS_QUIETLY;
}

/* Whether forgetting the table would leave all statements alone but the calling one. */
static bool function_may_forget(const FjFunctionForm *form) {
  if (!form->connected || form->connection->depth > 0) return false;
  const FjActivity activity = fj_activity_now(form->connection->db);
  return !activity.preparing && (activity.running <= 1 || function_forgets_quietly());
}

static int function_forget(FjFunctionForm *form) {
  sqlite3 *db = form->connection->db;
  /* With such a failure pending, SQLite would both keep the module and call its destructor. */
  if (sqlite3_errcode(db) == SQLITE_NOMEM) return SQLITE_NOMEM;
  const int code = function_register(form);
  if (code != SQLITE_OK) return code;
  form->connected = NULL;
  /* The next prepare finishes the job. Where that expires statements, it must happen now. */
  sqlite3_stmt *nothing = NULL;
  return function_forgets_quietly() ? SQLITE_OK : sqlite3_prepare_v2(db, "", 0, &nothing, NULL);
}

/* Planning */

static sqlite3_uint64 function_column_bit(uint32_t column) {
  return (sqlite3_uint64)1 << FJ_MIN(column, 63);
}

int fj_function_form_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  FunctionTable *table = (FunctionTable *)vtab;
  FjFunctionForm *form = table->form;
  form->restarting = false;
  int code = fj_arguments_best_index(vtab, info, 0);
  if (code != SQLITE_OK) return code;
  if (!fj_step_marks_take(&form->marks, form->connection->db)) return SQLITE_NOMEM;

  const sqlite3_uint64 used = info->colUsed;
  if (table->shape->packed && (used & function_column_bit(FJ_PLACEHOLDER))) {
    for (uint32_t i = 0; i < table->shape->shown; i++) {
      info->colUsed |= function_column_bit(FJ_OWN_COLUMNS + i);
    }
  }
  code = fj_vtab_best_index(&table->base.vtab, info, fj_arguments_taken(info->idxNum));
  info->colUsed = used;
  if (!fj_arguments_complete(info->idxNum)) info->estimatedCost = 1e50;
  form->plans = (form->plans + 1) % FUNCTION_MAX_PLANS;
  info->idxNum |= form->plans << FJ_ARGUMENT_PLAN_BITS;
  return code;
}

/* Restarting */

/* What xFilter knows of a call that its cursor has not served before. */
typedef struct Admission {
  FjCall *call;
  FunctionTable *table;
  const FjArguments *arguments;
  const FjDescription *join;
  FjCaller caller;
  bool first; /* the cursor has served no other call */
} Admission;

/* Fails with the statement that would work. */
static bool function_refuse(const Admission *admission, const char *problem) {
  const FjArguments *given = admission->arguments;
  char *list = sqlite3_mprintf(given->options ? "%Q, %Q, %Q, %Q" : "%Q, %Q, %Q", given->left,
                               given->right, given->on, given->options);
  if (!list) return fj_fail_memory(&admission->call->context);
  fj_fail(&admission->call->context, FJ_ERROR,
          "%.300s; run CREATE VIRTUAL TABLE temp.j USING fjoin(%s) and select from j", problem,
          strlen(list) <= FUNCTION_MAX_QUOTED_BYTES ? list : "...");
  sqlite3_free(list);
  return false;
}

static int function_run_number(sqlite3_stmt *statement) {
  return sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_RUN, 0);
}

/* Where or when the call is made, if that rules out a restart; else NULL. */
static const char *function_obstacle(const Admission *admission) {
  const FunctionTable *table = admission->table;
  const FjCaller *caller = &admission->caller;
  /* The other join has been described with the columns that this one seemed to have. */
  if (admission->call->connection->depth > 0) return "inside another join";
  if (caller->indirect) return "inside a view or a trigger";
  if (!caller->statement) return "while another statement with the same call is running";
  if (table->made_for == caller->statement &&
      table->run == function_run_number(caller->statement)) {
    return "for two different joins in one statement";
  }
  if (!fj_caller_can_restart(admission->call, caller, &table->form->marks, admission->first)) {
    return "once the statement may have returned a row or made a change";
  }
  const FjActivity activity = fj_activity_now(admission->call->db);
  if (activity.preparing) return "while another statement is being prepared";
  if (activity.running > 1 && !function_forgets_quietly()) {
    return "while another statement is running (before SQLite 3.45.1)";
  }
  return NULL;
}

/* The join's columns. Other calls may meet this shape too: those in the same statement and, where
** it cannot be forgotten until the statement ends, anyone's. They get the discovery names as well,
** less any that would only capture one of this statement's other names. */
static FjShape *function_shape(const Admission *admission, bool packed) {
  const FjUsage *usage = admission->caller.usages;
  const FjShape *discovery = admission->table->form->discovery.shape;
  const bool one_join = usage->calls == 1 && !usage->varying;
  FjShape *shape = fj_shape_of_join(admission->call, admission->join, packed);
  if (!shape || (one_join && (usage->alone || function_forgets_quietly()))) return shape;
  for (uint32_t i = FJ_OWN_COLUMNS; i < discovery->count; i++) {
    const FjField field = discovery->columns[i].field;
    if (!one_join || !fj_names_have(&usage->names, field.name)) {
      fj_shape_add(admission->call, shape, field);
    }
  }
  return shape;
}

static void function_explain_mistake(const Admission *admission) {
  const FjDescription *join = admission->join;
  FjArena arena = {.context = &admission->call->context};
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendf(text, "%s; the join's columns are", sqlite3_errmsg(admission->call->db));
  for (uint32_t i = 0; i < join->output_count && !join->outputs[i].hidden; i++) {
    sqlite3_str_appendf(text, "%s %s", i > 0 ? "," : "", join->outputs[i].field.name);
  }
  const char *message = fj_arena_finish(&arena, text);
  if (message) fj_fail(arena.context, FJ_ERROR, "%s", message);
  fj_arena_free(arena.blocks);
}

/* Connects a table with the join's columns, and returns how many columns the statement then has.
** If it were left to SQLite to find that the statement no longer compiles, nothing would tell us,
** and the table would stay to confuse the next one. */
static int function_rehearse(const Admission *admission, bool packed) {
  FjCall *call = admission->call;
  FjFunctionForm *form = admission->table->form;
  sqlite3_stmt *rehearsal = NULL;
  form->wanted = function_shape(admission, packed);
  if (fj_ok(&call->context)) {
    const char *sql = sqlite3_sql(admission->caller.statement);
    int code = function_forget(form);
    if (code == SQLITE_OK) code = sqlite3_prepare_v2(call->db, sql, -1, &rehearsal, NULL);
    if (code == SQLITE_ERROR) function_explain_mistake(admission);
    if (code != SQLITE_OK) fj_call_fail(call, code, NULL);
  }
  fj_shape_release(form->wanted);
  form->wanted = NULL;
  const int count = sqlite3_column_count(rehearsal);
  sqlite3_finalize(rehearsal);
  return count;
}

/* The newer sqlite3 shell counts a statement's columns before the first step, and would silently
** show just so many. Only the shell has this function. */
static bool function_host_counts_early(FjCall *call) {
  if (sqlite3_libversion_number() < SQLITE_WITH_COUNTING_SHELL) return false;
  sqlite3_stmt *probe = NULL;
  const int code = sqlite3_prepare_v2(call->db, "SELECT shell_putsnl(1)", -1, &probe, NULL);
  sqlite3_finalize(probe);
  if (fj_failure_is_passing(code)) fj_call_fail(call, code, NULL);
  return code == SQLITE_OK;
}

/* Whether the statement finds the same rows if its `*` is one JSON column. */
static bool function_can_pack(const Admission *admission) {
  const FjUsage *usage = admission->caller.usages;
  for (uint32_t i = 0; i < admission->join->output_count; i++) {
    const FjField *field = &admission->join->outputs[i].field;
    /* A hidden column has no collation, and does not come out of a subquery's `*`. */
    if (fj_names_have(&usage->names, field->name) &&
        (usage->buried || !fj_same_name(field->collation, "BINARY"))) {
      return false;
    }
  }
  return !usage->positional;
}

/* Always fails the call: with SQLITE_SCHEMA if all is well. */
static void function_restart(const Admission *admission) {
  FjCall *call = admission->call;
  FjFunctionForm *form = admission->table->form;
  sqlite3_stmt *statement = admission->caller.statement;
  const int count = function_rehearse(admission, false);
  if (fj_ok(&call->context) && count != sqlite3_column_count(statement) &&
      function_host_counts_early(call)) {
    if (function_can_pack(admission)) {
      function_rehearse(admission, true);
    } else {
      function_refuse(admission, "this shell counts the columns of * before the join is known, "
                                 "and the query needs them apart");
    }
  }
  /* A stored table named fjoin hides the eponymous one, and would never change its columns. */
  if (!form->connected) function_refuse(admission, "another table is named fjoin");
  if (!form->connected || !fj_ok(&call->context)) return;
  form->restarting = true;
  form->connected->made_for = statement;
  form->connected->run = function_run_number(statement) + 1;
  fj_fail(&call->context, SQLITE_SCHEMA,
          "the join's columns are known now; prepare the statement again, as sqlite3_prepare_v2 "
          "would have");
}

/* Lets the cursor go ahead, or fails the call. */
static bool function_admit(const Admission *admission) {
  const FjCaller *caller = &admission->caller;
  const char *culprit = "*";
  FjFit fit = caller->usage_count > 0 ? FJ_FIT_EXACT : FJ_FIT_WRONG;
  for (uint32_t i = 0; i < caller->usage_count && fit != FJ_FIT_WRONG; i++) {
    const FjFit own =
        fj_shape_fit(admission->table->shape, admission->join, &caller->usages[i], &culprit);
    fit = FJ_MIN(fit, own);
  }
  if (fit == FJ_FIT_EXACT) return fj_ok(&admission->call->context);

  const char *obstacle = function_obstacle(admission);
  if (!obstacle) {
    function_restart(admission);
  } else if (fit == FJ_FIT_WRONG) {
    char problem[256];
    sqlite3_snprintf(sizeof problem, problem,
                     strcmp(culprit, "*") == 0
                         ? "the function form cannot supply the columns of %s or NATURAL %s"
                         : "the function form cannot declare the column \"%.100s\" %s",
                     culprit, obstacle);
    function_refuse(admission, problem);
  }
  return fj_ok(&admission->call->context);
}

/* Cursors */

/* The join, if the cursor may serve it. */
static FjDescription *function_check(FjCall *call, sqlite3_vtab_cursor *cursor, bool first) {
  FunctionCursor *own = fj_cursor_extra(cursor);
  Admission admission = {.call = call,
                         .table = (FunctionTable *)cursor->pVtab,
                         .arguments = &own->arguments.text,
                         .first = first};
  FjFunctionForm *form = admission.table->form;
  FjArena arena = {.context = &call->context};
  own->owner.statement = NULL;
  if (fj_caller_find(call, &arena, &admission.caller, admission.arguments, form->owners)) {
    own->owner.statement = admission.caller.statement;
    /* Calls in the sources, and in the application's other statements, want the discovery shape.
    ** A statement with no other table to open does not mind being expired. */
    const bool alone = admission.caller.statement && admission.caller.usages->alone;
    if (function_may_forget(form) && form->connected->shape->shown > 0 &&
        (alone || function_forgets_quietly())) {
      (void)function_forget(form);
    }
  }
  FjDescription *join = fj_ok(&call->context) ? fj_describe(call, admission.arguments) : NULL;
  admission.join = join;
  const bool admitted = join && function_admit(&admission);
  fj_arena_free(arena.blocks);
  if (admitted) return join;
  fj_description_free(join);
  return NULL;
}

int fj_function_form_filter(sqlite3_vtab_cursor *cursor, int number, const char *plan,
                            sqlite3_value **values) {
  FjFunctionForm *form = ((FunctionTable *)cursor->pVtab)->form;
  FunctionCursor *own = fj_cursor_extra(cursor);
  FjDescription *join = NULL;
  form->opened = NULL;
  if (own->number != number || !fj_arguments_same(&own->arguments, number, values)) {
    FjCall call;
    fj_call_init(&call, form->connection);
    const bool first = !own->arguments.values[FJ_LEFT];
    own->number = number;
    if (fj_arguments_hold(&call, &own->arguments, number, values)) {
      join = function_check(&call, cursor, first);
    }
    if (!join) fj_arguments_release(&own->arguments);
    const int code = fj_call_report(&call, "fjoin", &cursor->pVtab->zErrMsg);
    fj_call_finish(&call);
    if (code != SQLITE_OK) return code;
  }
  return fj_cursor_filter(cursor, &own->arguments.text, join, plan,
                          values + fj_arguments_taken(number));
}

int fj_function_form_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column) {
  const FjShape *shape = ((FunctionTable *)cursor->pVtab)->shape;
  const FunctionCursor *own = fj_cursor_extra(cursor);
  if (column != FJ_PLACEHOLDER) {
    fj_arguments_echo(&own->arguments, result, column);
  } else if (shape->packed) {
    fj_json_row(cursor, result, FJ_OWN_COLUMNS, shape->shown);
  } else {
    sqlite3_result_error(result, shape->columns[column].field.name, -1);
  }
  return SQLITE_OK;
}

int fj_function_form_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  FunctionTable *table = (FunctionTable *)vtab;
  const int code = fj_cursor_open(&table->base.vtab, sizeof(FunctionCursor), cursor);
  if (code != SQLITE_OK) return code;
  FunctionCursor *own = fj_cursor_extra(*cursor);
  own->owner.next = table->form->owners;
  table->form->owners = &own->owner;
  table->form->opened = *cursor;
  return SQLITE_OK;
}

/* A correlated subquery opens its next cursor just before it closes the last. */
static void function_hand_over(FunctionCursor *from, FunctionCursor *to) {
  fj_arguments_release(&to->arguments);
  to->arguments = from->arguments;
  to->number = from->number;
  to->owner.statement = from->owner.statement;
}

int fj_function_form_close(sqlite3_vtab_cursor *cursor) {
  FjFunctionForm *form = ((FunctionTable *)cursor->pVtab)->form;
  FunctionCursor *own = fj_cursor_extra(cursor);
  FjOwner **link = &form->owners;
  while (*link != &own->owner) link = &(*link)->next;
  *link = own->owner.next;

  if (form->opened == cursor) form->opened = NULL;
  if (form->opened && form->opened->pVtab == cursor->pVtab) {
    function_hand_over(own, fj_cursor_extra(form->opened));
    return fj_cursor_close(cursor);
  }
  const bool direct = own->owner.statement != NULL;
  fj_arguments_release(&own->arguments);
  const int code = fj_cursor_close(cursor);

  /* Only a trigger closes a cursor before its statement ends, and a restart has yet to use the
  ** table that it connected. A failure here leaves the table for the next cursor to forget. */
  if (function_may_forget(form) && !form->restarting &&
      (direct || function_forgets_quietly() ||
       fj_activity_now(form->connection->db).writing == 0)) {
    (void)function_forget(form);
  }
  return code;
}
