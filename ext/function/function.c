#include "ext/function/function.h"

#include "ext/describe/schema.h"
#include "ext/function/compiler.h"
#include "ext/function/expiry.h"
#include "ext/table/declare.h"

/* Where xFilter can find the call's text. It is kept in idxNum, above the arguments' bits. */
typedef enum Origin {
  ORIGIN_SHAPE,   /* in the statement that the table was made for, or a private table's lease */
  ORIGIN_TRIGGER, /* in a temp trigger */
  ORIGIN_OTHER    /* nowhere, but that statement was proved to fit the table exactly */
} Origin;

/* The state of xConnect or xBestIndex while the schemas are pinned. */
typedef struct Compilation {
  FjCall *call;
  FjRegistration *registration;
  const char *sql;
  FjShape *shape;
  bool stale;       /* another connection has changed a schema */
  bool may_refresh; /* the parser holds nothing of any schema, and they have yet to be refreshed */
} Compilation;

/* The statement being compiled, less any empty ones before it. */
static const char *function_statement(sqlite3 *db) {
  const char *sql = fj_compiler_text(db);
  return sql ? fj_skip_empty_statements(sql) : NULL;
}

static bool function_was_made_for(const FjShape *shape, const char *sql) {
  if (!sql || !shape->sql) return sql == shape->sql;
  const size_t size = strlen(shape->sql);
  return strncmp(sql, shape->sql, size) == 0 && (!sql[size] || sql[size] == ';');
}

static FjSites function_read_calls(FjBinding *binding, const char *sql) {
  const FjSites sites = fj_sites_find(&binding->describer, binding->function->signature->name, sql);
  fj_binding_read(binding, sites.items, sites.count);
  return sites;
}

/* Connecting */

static bool function_names_only_calls(const FjOutline *statement) {
  for (uint32_t i = 0; statement && i < statement->table_count; i++) {
    const FjTableName *table = &statement->tables[i];
    if (!table->cte &&
        !(table->arguments && fj_word_listed(FJ_FUNCTION_FORMS, table->name, strlen(table->name))))
      return false;
  }
  return statement && fj_token_starts_query(statement->first);
}

/* With `blind`, no join is described. That is for a statement that SQLite will compile again before
** it runs, so all that matters is the headings of its results. */
static void function_make_shape(Compilation *compilation, bool blind) {
  FjBinding binding = fj_binding_new(compilation->call, compilation->registration->function);
  const FjOutline *statement = function_read_calls(&binding, compilation->sql).statement;
  compilation->may_refresh &= function_names_only_calls(statement);
  /* What ALTER TABLE checks is never run. */
  const bool checked = !compilation->sql || *compilation->sql;
  if (binding.count == 0 && checked && !(statement && fj_token_is(statement->first, "PRAGMA"))) {
    fj_binding_refuse(
        &binding, NULL,
        "unsafe use of virtual table \"%s\" in a stored view or trigger; make that TEMP, or ",
        binding.function->signature->name);
  }
  if (blind || fj_binding_describe(&binding)) {
    compilation->shape = fj_shape_new(&binding, compilation->sql, blind);
  }
  const bool headless = blind && statement && fj_token_is(statement->first, "CREATE");
  if (compilation->shape && checked && !headless &&
      !fj_shape_check(compilation->shape, &binding, false)) {
    fj_shape_free(compilation->shape);
    compilation->shape = NULL;
  }
  fj_binding_end(&binding);
}

static void function_connect_pinned(void *state) {
  Compilation *compilation = state;
  FjCall *call = compilation->call;
  function_make_shape(compilation, false);
  const FjStatus status = call->context.status;
  if ((status != FJ_ERROR && status != SQLITE_SCHEMA) ||
      !fj_schema_is_stale(call->connection, NULL)) {
    return;
  }
  compilation->stale = true;
  fj_call_recover(call);
  if (compilation->may_refresh) return;
  /* A function's table counts as main's, so SQLite checks that schema before the statement runs. */
  if (fj_schema_is_stale(call->connection, "main")) function_make_shape(compilation, true);
  if (call->context.status == FJ_ERROR) fj_call_recover(call);
  /* The newer releases of SQLite take this code as the cue to compile the statement again. */
  if (!compilation->shape) {
    fj_fail(&call->context, SQLITE_SCHEMA, "the schema has changed; run the statement again");
  }
}

static bool function_find_shape(FjCall *call, FjRegistration *registration) {
  if (!fj_compiler_is_readable(call) || !fj_compiler_is_active(call->db)) {
    FjBinding binding = fj_binding_new(call, registration->function);
    fj_binding_refuse(&binding, NULL,
                      "the function form cannot find its arguments in this build of SQLite; with "
                      "the same arguments, ");
    fj_binding_end(&binding);
    return false;
  }
  Compilation compilation = {call, registration, function_statement(call->db),
                             .may_refresh = fj_compiling_depth(call->db) == 1};
  fj_registry_begin_connect(registration);
  if (fj_schema_pin(call, function_connect_pinned, &compilation) && !compilation.shape) {
    assert(compilation.stale && compilation.may_refresh);
    if (fj_schema_refresh(call->connection) == SQLITE_NOMEM) fj_fail_memory(&call->context);
    compilation.stale = compilation.may_refresh = false;
    fj_schema_pin(call, function_connect_pinned, &compilation);
  }
  return fj_registry_end_connect(call, registration, compilation.shape, compilation.stale);
}

/* A registration that has a shape already is a private table's, or its table was disconnected by a
** sqlite3_close that failed. SQLite then keeps the columns that it had. */
bool fj_function_connect(FjCall *call, FjRegistration *registration) {
  const bool is_new = !registration->shape;
  if (is_new && !function_find_shape(call, registration)) return false;
  if (!fj_declare_columns(call, registration->shape->columns, registration->shape->count)) {
    if (is_new) fj_shape_free(registration->shape);
    if (is_new) registration->shape = NULL;
    return false;
  }
  /* The arguments may read anything, so a stored view or trigger must not make the call. */
  sqlite3_vtab_config(call->db, SQLITE_VTAB_DIRECTONLY);
  registration->references++;
  return true;
}

static void function_end_lease(void *registration) {
  ((FjRegistration *)registration)->site = NULL;
  fj_registration_release(registration);
}

/* A call inside another join's argument has a table to itself, which is never forgotten while the
** join's description lasts. */
static const char *function_lease_table(FjDescriber *describer, const FjSite *site) {
  FjCall *call = describer->call;
  const FjFunction *function = fj_registry_function(call->connection, site->table->name);
  if (!function) return NULL;
  FjBinding binding = fj_binding_new(call, function);
  FjShape *shape = fj_binding_read(&binding, site, 1) && fj_binding_describe(&binding)
                       ? fj_shape_new(&binding, NULL, false)
                       : NULL;
  const bool fits = shape && fj_shape_check(shape, &binding, false);
  fj_binding_end(&binding);
  if (!fits) fj_shape_free(shape);
  FjRegistration *registration = fits ? fj_registry_private(call, function, shape) : NULL;
  FjLease *lease = fj_arena_alloc(&describer->arena, 1, sizeof *lease);
  if (!registration || !lease) return NULL;
  registration->references++;
  registration->site = site;
  *lease = (FjLease){describer->leases, function_end_lease, registration};
  describer->leases = lease;
  return fj_arena_format(&describer->arena, "temp.\"%w\"", fj_registration_name(registration).text);
}

int fj_function_forms_register(FjConnection *connection) {
  connection->lease_table = function_lease_table;
  return fj_registry_register(connection);
}

/* Planning */

/* Checks a statement that has met a table left by an earlier one, or by an earlier run of itself. */
static void function_check_leftover(FjCall *call, FjRegistration *registration, const char *sql,
                                    Origin origin) {
  const FjShape *shape = registration->shape;
  FjBinding binding = fj_binding_new(call, registration->function);
  function_read_calls(&binding, sql);
  bool fits = fj_binding_describe(&binding) && binding.count > 0;
  for (uint32_t i = 0; fits && origin == ORIGIN_OTHER && i < binding.count; i++) {
    const FjBoundCall *bound = &binding.calls[i];
    /* The cursor will have to learn the arguments from SQLite, which a RIGHT JOIN may prevent. */
    const FjSelect *select = bound->site->table->select;
    fits = bound->literal && !shape->uses_ctes && !bound->usage.unread_star &&
           !(select && fj_tokens_have(select->first, select->end, "RIGHT")) &&
           fj_scopes_agree(bound->site->scope, NULL, &bound->arguments);
  }
  if (fj_ok(&call->context) && !(fits && fj_shape_check(shape, &binding, origin == ORIGIN_OTHER))) {
    if (call->context.status == FJ_ERROR) fj_call_recover(call);
    const FjBoundCall *bound = binding.count == 1 ? binding.calls : NULL;
    if (fj_disconnecting_expires() && !fj_expiry_spares_running(call->connection, false)) {
      fj_binding_refuse(
          &binding, bound,
          "before SQLite 3.45.1 the function form cannot change its columns while a "
          "statement is running that may yet open a table; finish that one first, or ");
    } else if (origin == ORIGIN_TRIGGER) {
      fj_binding_refuse(&binding, bound,
                        "a trigger's call needs other columns than this statement's or an earlier "
                        "one's; run this statement again, or ");
    } else {
      fj_binding_refuse(&binding, bound,
                        "the function form still had an earlier statement's columns; run this "
                        "statement again, or ");
    }
  }
  fj_binding_end(&binding);
}

/* xBestIndex always runs before a statement does, and has the schemas pinned. */
static Origin function_verify(FjCall *call, FjRegistration *registration) {
  const char *sql = function_statement(call->db);
  const bool made_for = function_was_made_for(registration->shape, sql);
  const Origin origin = !sql ? ORIGIN_TRIGGER : made_for ? ORIGIN_SHAPE : ORIGIN_OTHER;
  if (fj_registry_is_rehearsing(call->connection)) return origin;
  if (!registration->current) {
    fj_fail(&call->context, FJ_ERROR,
            "the function's table has been replaced; run the statement again");
    return origin;
  }
  if (!made_for || !registration->fresh) {
    registration->depth = FJ_MIN(registration->depth, FJ_MAX(fj_compiling_depth(call->db), 1));
    registration->planned = true;
    function_check_leftover(call, registration, sql, origin);
  }
  fj_registry_planned(call, registration, sql);
  return origin;
}

int fj_function_best_index(FjRegistration *registration, sqlite3_vtab *vtab,
                           sqlite3_index_info *info, bool *own) {
  const FjSignature *signature = registration->function->signature;
  FjCall call;
  fj_call_init(&call, registration->connection);
  Origin origin = ORIGIN_SHAPE;
  if (!registration->number) {
    origin = function_verify(&call, registration);
  } else if (!registration->site) {
    fj_fail(&call.context, FJ_ERROR, "this table is for fjoin's own use");
  }
  int code = fj_call_report(&call, signature->name, &vtab->zErrMsg);
  fj_call_finish(&call);
  /* From xBestIndex, SQLITE_CONSTRAINT would only ask for another plan. */
  if (code != SQLITE_OK) return code == SQLITE_CONSTRAINT ? SQLITE_ERROR : code;
  code = fj_arguments_best_index(signature, vtab, info, 0);
  info->idxNum |= (int)origin << FJ_ARGUMENT_PLAN_BITS;
  *own = origin == ORIGIN_SHAPE;
  return code;
}

/* Running */

static void function_recall(FjBinding *binding, const FjRegistration *registration, int plan) {
  const Origin origin = (Origin)(plan >> FJ_ARGUMENT_PLAN_BITS);
  if (registration->number) {
    fj_binding_read(binding, registration->site, registration->site != NULL);
  } else if (origin != ORIGIN_OTHER) {
    function_read_calls(binding, origin == ORIGIN_SHAPE ? registration->shape->sql : NULL);
  }
}

/* Some releases of SQLite keep the arguments of a call in a RIGHT or FULL JOIN to themselves, and test
** them on each row. If they are literals, they can be had from the text. */
static void function_hold_literals(FjCall *call, FjRegistration *registration,
                                   FjHeldArguments *held, int plan) {
  FjBinding binding = fj_binding_new(call, registration->function);
  function_recall(&binding, registration, plan);
  bool known = binding.count > 0;
  for (uint32_t i = 0; i < binding.count; i++) {
    known &= binding.calls[i].literal &&
             fj_same_arguments(&binding.calls[i].arguments, &binding.calls->arguments);
  }
  if (known && fj_ok(&call->context)) {
    fj_arguments_hold_texts(call, registration->function->signature, held,
                            &binding.calls->arguments, binding.calls->argument_count);
  }
  fj_binding_end(&binding);
}

bool fj_function_hold(FjCall *call, FjRegistration *registration, FjHeldArguments *held, int plan,
                      sqlite3_value **values) {
  fj_arguments_release(held);
  if (fj_arguments_taken(plan) == 0) function_hold_literals(call, registration, held, plan);
  return fj_ok(&call->context) &&
         (held->values[0] ||
          fj_arguments_hold(call, registration->function->signature, held, plan, values));
}

/* A statement that was prepared for other columns would fail in the same way each time. Changing any
** of the connection's flags has SQLite compile it again. */
static void function_expire_statements(FjConnection *connection) {
  int on = 0;
  if (!fj_expiry_spares_running(connection, true)) return;
  sqlite3_db_config(connection->db, SQLITE_DBCONFIG_TRIGGER_EQP, -1, &on);
  sqlite3_db_config(connection->db, SQLITE_DBCONFIG_TRIGGER_EQP, !on, NULL);
  sqlite3_db_config(connection->db, SQLITE_DBCONFIG_TRIGGER_EQP, on, NULL);
}

/* SQLite does not say which of a statement's calls a cursor is for, so the join is checked against
** each that could have these arguments. */
FjDescription *fj_function_describe(FjCall *call, FjRegistration *registration,
                                    const FjArguments *given, int plan, uint64_t used) {
  FjBinding binding = fj_binding_new(call, registration->function);
  function_recall(&binding, registration, plan);
  FjArguments arguments = *given;
  bool found = false, literal = false;
  for (uint32_t i = 0; i < binding.count; i++) {
    const FjBoundCall *bound = &binding.calls[i];
    if (!fj_bound_call_matches(bound, given)) continue;
    if (found && !fj_scopes_agree(arguments.scope, bound->site->scope, given)) {
      fj_binding_refuse(&binding, NULL, FJ_SCOPES_DIFFER);
    }
    arguments.scope = bound->site->scope;
    found |= fj_arguments_taken(plan) == 0 ||
             (uint32_t)fj_arguments_taken(plan) >= bound->argument_count;
    literal |= bound->literal;
  }
  if (!found && plan >> FJ_ARGUMENT_PLAN_BITS != ORIGIN_OTHER) {
    fj_binding_refuse(&binding, NULL,
                      "the arguments are not those between the call's parentheses; ");
  }
  FjDescription *description =
      fj_ok(&call->context) ? registration->function->describe(call, &arguments) : NULL;
  for (uint32_t i = 0; description && i < binding.count; i++) {
    FjBoundCall *bound = &binding.calls[i];
    /* Another call's expressions are unlikely to spell this call's literals. */
    if (literal && !bound->literal) bound->usage.star = false;
    if (fj_bound_call_matches(bound, given) && fj_binding_lend(&binding, bound, description)) {
      fj_shape_check_run(registration->shape, &binding, bound, used);
    }
  }
  if (description && !binding.count)
    fj_shape_check_used(registration->shape, &binding, description, used);
  if (description && fj_ok(&call->context)) {
    fj_description_adopt(description, binding.describer.arena.blocks);
    return description;
  }
  if (description && call->context.status == FJ_ERROR) function_expire_statements(call->connection);
  fj_description_free(description);
  fj_binding_end(&binding);
  return NULL;
}
