#include "ext/bind/sandbox_rules.h"

#include <string.h>

#include "ext/bind/catalog.h"
#include "ext/bind/lexer.h"
#include "ext/bind/table_scan.h"

/* Argument counts are bits of a number, in which this one stands for all from it upward. */
enum { MANY_ARGUMENTS = 30 };

static uint32_t trust_count_bit(uint32_t argument_count) {
  return UINT32_C(1) << FJ_MIN(argument_count, MANY_ARGUMENTS);
}

static bool trust_list_functions(FjDescriber *describer) {
  enum { NAME_COLUMN = 0, COUNT_COLUMN = 4, FLAGS_COLUMN = 5 };
  FjCall *call = describer->call;
  int trusted = 0;
  sqlite3_db_config(call->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, -1, &trusted);
  /* Not pragma_function_list, which a table in the same file could stand in for. */
  sqlite3_stmt *functions = fj_call_prepare(call, describer->subject, "PRAGMA function_list");
  while (fj_call_step(call, describer->subject, functions)) {
    describer->functions_listed = true;
    const int flags = sqlite3_column_int(functions, FLAGS_COLUMN);
    if (!(flags & SQLITE_DIRECTONLY) && (trusted || (flags & SQLITE_INNOCUOUS))) continue;
    const char *name = fj_row_text(describer, functions, NAME_COLUMN);
    const int count = sqlite3_column_int(functions, COUNT_COLUMN);
    uint32_t counts =
        count < 0 ? (trust_count_bit(MANY_ARGUMENTS) << 1) - 1 : trust_count_bit((uint32_t)count);
    const uint32_t known = fj_names_find(&describer->unsafe_functions, name);
    if (known != FJ_NO_NAME) counts |= known;
    fj_names_put(&describer->arena, &describer->unsafe_functions,
                 fj_arena_text(&describer->arena, name, strlen(name)), counts);
  }
  sqlite3_finalize(functions);
  if (describer->functions_listed) return fj_describer_ok(describer);
  return fj_refuse(describer, "a stored join needs PRAGMA function_list to check its functions; "
                              "allow that, or create the join in temp");
}

bool fj_trust_function(FjDescriber *describer, const char *name, uint32_t argument_count) {
  if (!name || (!describer->functions_listed && !trust_list_functions(describer))) return false;
  const uint32_t counts = fj_names_find(&describer->unsafe_functions, name);
  return counts == FJ_NO_NAME || !(counts & trust_count_bit(argument_count)) ||
         fj_refuse(describer,
                   "unsafe use of %s() in a join stored in %s, which may call only what "
                   "a view there may; create the join in temp instead",
                   name, describer->arguments->home);
}

/* The word or quoted name at `*at`, which moves past it. */
static const char *trust_next_name(FjDescriber *describer, const char **at) {
  const char *first = fj_skip_space(*at), *end = fj_skip_quoted(first);
  *at = end && end != first ? end : fj_skip_word(first);
  return end ? fj_unquote(&describer->arena, first, (size_t)(*at - first)) : NULL;
}

/* Whether the home database declares this virtual table, and always with an innocuous module. Only
** the statements count, as they do for SQLite: the schema's other columns could be forged. */
static bool trust_module(FjDescriber *describer, const char *table) {
  static const char innocuous[] = "fjoin fts3 fts4 fts5 fts5vocab geopoly rtree rtree_i32";
  sqlite3_stmt *rows =
      fj_call_prepare(describer->call, describer->subject, "SELECT sql FROM \"%w\".sqlite_schema",
                      describer->arguments->home);
  bool declared = false, safe = true;
  while (fj_call_step(describer->call, describer->subject, rows)) {
    const char *at = fj_row_text(describer, rows, 0);
    trust_next_name(describer, &at);
    if (!fj_same_name(trust_next_name(describer, &at), "VIRTUAL")) continue;
    trust_next_name(describer, &at);
    const char *name = trust_next_name(describer, &at);
    /* SQLite stores neither IF NOT EXISTS nor a schema, so anything but USING here is forged. */
    const bool regular = fj_same_name(trust_next_name(describer, &at), "USING");
    if (regular && !fj_same_name(name, table)) continue;
    const char *module = trust_next_name(describer, &at);
    declared = true;
    safe = safe && regular && module && fj_word_listed(innocuous, module, strlen(module));
  }
  sqlite3_finalize(rows);
  return declared && safe;
}

/* Whether the name, which is no table's, is a table-valued function rather than a view or
** nothing. */
static bool trust_is_function(FjDescriber *describer, const char *from) {
  sqlite3_stmt *call =
      fj_try_prepare(describer, fj_arena_format(&describer->arena, "SELECT 1 FROM %s()", from));
  sqlite3_finalize(call);
  if (call) return true;
  const char *message = fj_message_after(describer, "");
  return message && sqlite3_strglob("no such table: *", message) != 0 &&
         sqlite3_strglob("'*' is not a function", message) != 0;
}

bool fj_trust_table(FjDescriber *describer, const char *name) {
  static const char innocuous[] = "generate_series json_each json_tree jsonb_each jsonb_tree";
  const char *home = describer->arguments->home;
  if (fj_names_have(&describer->trusted_tables, name)) return true;
  const char *from = fj_arena_format(&describer->arena, "\"%w\".\"%w\"", home, name);
  bool safe = false;
  if (fj_catalog_has_table(describer, home, name)) {
    safe = !fj_table_is_virtual(describer, from) || trust_module(describer, name);
  } else {
    safe = fj_word_listed(innocuous, name, strlen(name)) || !trust_is_function(describer, from);
  }
  if (safe) return fj_names_put(&describer->arena, &describer->trusted_tables, name, 0);
  return fj_refuse(describer,
                   "unsafe use of virtual table %s in a join stored in %s; read it through "
                   "a view in the same database if views may read it, or create the join in temp",
                   name, home);
}
