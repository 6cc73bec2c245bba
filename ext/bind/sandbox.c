/* Gives a join that is stored in a database no more rights than a view stored there. SQL that an
** extension prepares counts as the application's own, so SQLite's rules for views are applied here,
** to the text. */
#include "ext/bind/rewrite.h"

#include "ext/bind/catalog.h"

/* Argument counts are bits of a number, in which this one stands for all from it upward. */
enum { MANY_ARGUMENTS = 30 };

static uint32_t sandbox_count_bit(uint32_t argument_count) {
  return UINT32_C(1) << FJ_MIN(argument_count, MANY_ARGUMENTS);
}

static bool sandbox_list_functions(FjBinder *binder) {
  enum { NAME_COLUMN = 0, COUNT_COLUMN = 4, FLAGS_COLUMN = 5 };
  FjCall *call = binder->call;
  int trusted = 0;
  sqlite3_db_config(call->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, -1, &trusted);
  /* Not pragma_function_list, which a table in the same file could stand in for. */
  sqlite3_stmt *functions = fj_call_prepare(call, binder->subject, "PRAGMA function_list");
  while (fj_call_step(call, binder->subject, functions)) {
    binder->functions_listed = true;
    const int flags = sqlite3_column_int(functions, FLAGS_COLUMN);
    if (!(flags & SQLITE_DIRECTONLY) && (trusted || (flags & SQLITE_INNOCUOUS))) continue;
    const char *name = fj_row_text(binder->call, functions, NAME_COLUMN);
    const int count = sqlite3_column_int(functions, COUNT_COLUMN);
    uint32_t counts = count < 0 ? (sandbox_count_bit(MANY_ARGUMENTS) << 1) - 1
                                : sandbox_count_bit((uint32_t)count);
    const uint32_t known = fj_names_find(&binder->unsafe_functions, name);
    if (known != FJ_NO_NAME) counts |= known;
    fj_names_put(&binder->arena, &binder->unsafe_functions, fj_arena_copy(&binder->arena, name),
                 counts);
  }
  sqlite3_finalize(functions);
  if (binder->functions_listed) return fj_binder_ok(binder);
  return fj_refuse(binder, "a stored join needs PRAGMA function_list to check its functions; "
                           "allow that, or create the join in temp");
}

/* Fails if the function is DIRECTONLY, or is not innocuous while trusted_schema is off. */
static bool sandbox_check_function(FjBinder *binder, const char *name, uint32_t argument_count) {
  if (!name || (!binder->functions_listed && !sandbox_list_functions(binder))) return false;
  const uint32_t counts = fj_names_find(&binder->unsafe_functions, name);
  return counts == FJ_NO_NAME || !(counts & sandbox_count_bit(argument_count)) ||
         fj_refuse(binder,
                   "unsafe use of %s() in a join stored in %s, which may call only what "
                   "a view there may; create the join in temp instead",
                   name, binder->arguments->home);
}

/* Whether the home database declares this virtual table, and always with an innocuous module. Only
** the statements count, as they do for SQLite: the schema's other columns could be forged. */
static bool sandbox_module(FjBinder *binder, const char *table) {
  static const char innocuous[] = "fjoin fts3 fts4 fts5 fts5vocab geopoly rtree rtree_i32";
  sqlite3_stmt *rows =
      fj_call_prepare(binder->call, binder->subject, "SELECT sql FROM \"%w\".sqlite_schema",
                      binder->arguments->home);
  bool declared = false, safe = true;
  while (fj_call_step(binder->call, binder->subject, rows)) {
    FjLexeme name, module;
    if (!fj_virtual_table_head(fj_row_text(binder->call, rows, 0), &name, &module)) continue;
    /* A statement in which no module can be found is forged, and may be any table's. */
    if (module.kind != FJ_TOKEN_END && !fj_same_name(fj_lexeme_name(&binder->arena, name), table)) {
      continue;
    }
    const char *module_name = fj_lexeme_name(&binder->arena, module);
    declared = true;
    safe = safe && fj_name_listed(innocuous, module_name);
  }
  sqlite3_finalize(rows);
  return declared && safe;
}

/* Whether the name, which is no table's, is a table-valued function rather than a view or
** nothing. */
static bool sandbox_is_function(FjBinder *binder, const char *from) {
  return fj_compiles(binder, fj_arena_format(&binder->arena, "SELECT 1 FROM %s()", from)) ||
         (!fj_mistake(binder->call, FJ_NO_SUCH_TABLE) &&
          !fj_mistake(binder->call, FJ_NOT_A_FUNCTION));
}

/* Fails if the name, in the home database, is a virtual table that is not known to be innocuous.
** Nothing tells whether a module is DIRECTONLY, so any other has to be read through a view. */
static bool sandbox_check_table(FjBinder *binder, const char *name) {
  static const char innocuous[] = "generate_series json_each json_tree jsonb_each jsonb_tree";
  const char *home = binder->arguments->home;
  if (fj_names_have(&binder->trusted_tables, name)) return true;
  const char *from = fj_arena_format(&binder->arena, "\"%w\".\"%w\"", home, name);
  bool safe = false;
  if (fj_catalog_has_table(binder, home, name)) {
    safe = !fj_table_is_virtual(binder, from) || sandbox_module(binder, name);
  } else {
    safe = fj_name_listed(innocuous, name) || !sandbox_is_function(binder, from);
  }
  if (safe) return fj_names_put(&binder->arena, &binder->trusted_tables, name, 0);
  return fj_refuse(binder,
                   "unsafe use of virtual table %s in a join stored in %s; read it through "
                   "a view in the same database if views may read it, or create the join in temp",
                   name, home);
}

bool fj_sandbox_table(FjBinder *binder, const char **schema, const char *name) {
  const FjArguments *arguments = binder->arguments;
  if (!arguments->home) return true;
  if (*schema && !fj_same_name(*schema, arguments->home) && !arguments->reopened) {
    return fj_refuse(binder,
                     "a join stored in %s cannot read %s.%s in another database; create it in temp "
                     "instead",
                     arguments->home, *schema, name);
  }
  *schema = arguments->home;
  return fj_binder_ok(binder) && sandbox_check_table(binder, name);
}

/* Each common table expression gets a new name, so that if the outline ever took a table for one,
** SQLite would find no table at all rather than one in another database. */
static void sandbox_tables(FjBinder *binder, const FjOutline *outline) {
  fj_outline_rename_ctes(binder, outline);
  for (uint32_t i = 0; i < outline->table_count; i++) {
    const FjTableName *table = &outline->tables[i];
    const char *schema = table->schema;
    if (table->cte || !fj_sandbox_table(binder, &schema, table->name)) continue;
    table->first->rewritten = fj_arena_format(
        &binder->arena, table->schema ? "\"%w\"" : "\"%w\".\"%w\"", schema, table->name);
  }
}

static uint32_t sandbox_count_arguments(const FjToken *open) {
  const FjToken *first = open + 1 + fj_token_is(open + 1, "ALL DISTINCT");
  const FjToken *end = fj_tokens_find(first, open + open->span, "ORDER");
  uint32_t count = first < end && !fj_token_is(first, "*");
  for (const FjToken *token = first; token < end; token += token->span + 1) {
    count += fj_token_is(token, ",");
  }
  return count;
}

/* Checks the function that this token may call. Some operators and keywords are functions too. */
static void sandbox_function_at(FjBinder *binder, const FjToken *token) {
  const FjToken *before = token - 1;
  const bool after_operand =
      before->kind != FJ_TOKEN_END && (before->kind != FJ_TOKEN_SYMBOL || fj_token_is(before, ")"));
  if (after_operand && fj_token_is(token, "LIKE GLOB REGEXP MATCH -> ->>")) {
    const char *name = fj_token_name(binder, token);
    sandbox_check_function(binder, name, 2);
    sandbox_check_function(binder, name, 3);
  }
  if (fj_token_is(token, "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP")) {
    sandbox_check_function(binder, fj_token_name(binder, token), 0);
  }
  if (fj_token_is_name(token) && token[1].span && !token->rewritten) {
    sandbox_check_function(binder, fj_token_name(binder, token),
                           sandbox_count_arguments(token + 1));
  }
}

bool fj_sandbox(FjBinder *binder, const FjOutline *outline) {
  const FjArguments *arguments = binder->arguments;
  sandbox_tables(binder, outline);
  for (FjToken *token = outline->first; token < outline->end && fj_binder_ok(binder); token++) {
    if (token->names_table) continue;
    if (arguments->reopened && fj_token_can_name(token) && !fj_token_is(token - 1, ".") &&
        fj_skip_dotted_name(token) == token + 5) {
      token->rewritten = fj_arena_format(&binder->arena, "\"%w\"", arguments->home);
    } else {
      sandbox_function_at(binder, token);
    }
  }
  return fj_binder_ok(binder);
}
