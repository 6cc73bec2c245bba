/* Checks the functions and expressions in a condition or an aggregation's list, and gives advice on
** those that are wrong. */
#include "ext/bind/on_argument.h"

#include "ext/bind/suggest.h"

enum { NEVER_YIELDS = UINT8_MAX };

static const struct {
  const char *name;
  uint32_t least, most; /* arguments */
  /* With this many or more, a function of the application's that has the name comes first. Version
  ** 0.1.0 had no such helper, so its joins may call that function. */
  uint32_t yields;
  const char *arity; /* in words */
  const char *usage;
} check_helpers[FJ_NO_HELPER] = {
    [FJ_HELPER_OVERLAPS] = {"overlaps", 4, 5, NEVER_YIELDS, "4 or 5 arguments",
                            "overlaps(s, e, lo, hi)"},
    [FJ_HELPER_WITHIN] = {"within", 4, 4, NEVER_YIELDS, "4 arguments", "within(s, e, lo, hi)"},
    [FJ_HELPER_NEAR] = {"near", 3, 4, NEVER_YIELDS, "3 or 4 arguments", "near(a, b, tolerance)"},
    [FJ_HELPER_CLOSEST] = {"closest", 1, 2, 2, "1 or 2 arguments", "closest(a >= b)"},
    [FJ_HELPER_NEAREST] = {"nearest", 2, 3, 3, "2 or 3 arguments", "nearest(a, b)"},
    [FJ_HELPER_SMALLEST] = {"smallest", 1, 2, 1, "1 or 2 arguments", "smallest(value)"},
    [FJ_HELPER_LARGEST] = {"largest", 1, 2, 1, "1 or 2 arguments", "largest(value)"},
    [FJ_HELPER_SPAN] = {"span", 2, 2, 2, "2 arguments", "span(start, end)"},
    [FJ_HELPER_POINT] = {"point", 2, 3, 2, "2 or 3 arguments", "point(x, y)"},
    [FJ_HELPER_GEO] = {"geo", 2, 2, 2, "2 arguments", "geo(latitude, longitude)"}};

static FjHelperId helper_named(const char *name) {
  FjHelperId id = 0;
  while (id != FJ_NO_HELPER && !fj_same_name(check_helpers[id].name, name)) id++;
  return id;
}

static bool helper_takes(FjHelperId id, uint32_t argument_count) {
  return argument_count >= check_helpers[id].least && argument_count <= check_helpers[id].most;
}

/* Whether SQLite compiles a call like this one after `lead`. */
static bool check_call_compiles(FjBinder *binder, const char *lead, const FjNode *call) {
  sqlite3_str *sql = sqlite3_str_new(binder->call->db);
  sqlite3_str_appendf(sql, "%s \"%w\"(", lead, call->name);
  for (uint32_t i = 0; i < call->child_count; i++) sqlite3_str_appendall(sql, i ? ", 0" : "0");
  sqlite3_str_appendall(sql, ")");
  return fj_compiles(binder, fj_arena_finish(&binder->arena, sql));
}

FjHelperId fj_helper_called(FjBinder *binder, const FjNode *call) {
  const FjHelperId id = helper_named(call->name);
  if (id == FJ_NO_HELPER || !helper_takes(id, call->child_count)) return FJ_NO_HELPER;
  const bool yields = call->child_count >= check_helpers[id].yields &&
                      check_call_compiles(binder, "SELECT 1 WHERE", call);
  return yields ? FJ_NO_HELPER : id;
}

static void check_write_column(void *state, sqlite3_str *sql, FjReference column) {
  (void)state, (void)column;
  sqlite3_str_appendall(sql, "\"fjoin row\".c");
}

static const char *check_function_advice(FjBinder *binder, const char *name) {
  const FjHelperId named = helper_named(name);
  if (named != FJ_NO_HELPER && !binder->aggregation) {
    const bool operand =
        named == FJ_HELPER_SPAN || named == FJ_HELPER_POINT || named == FJ_HELPER_GEO;
    return fj_arena_format(&binder->arena, "; write %s as %s", check_helpers[named].usage,
                           operand ? "an operand of near or nearest" : "a condition of its own");
  }
  const char *advice = binder->aggregation ? fj_advice_on_aggregate(name) : NULL;
  if (advice) return fj_arena_format(&binder->arena, "; %s", advice);
  FjSuggestion suggestion = {.binder = binder, .wrong = name};
  for (FjHelperId id = 0; id != FJ_NO_HELPER && !binder->aggregation; id++) {
    fj_suggestion_offer(&suggestion, check_helpers[id].name);
  }
  fj_suggestion_offer_rows(&suggestion, "PRAGMA function_list", 0);
  return suggestion.best ? fj_suggestion_text(&suggestion, NULL)
                         : "; define it, or load its extension, on this connection";
}

static const char *check_advice(FjBinder *binder) {
  const char *name = fj_arena_copy(&binder->arena, fj_mistake(binder->call, FJ_NO_SUCH_FUNCTION));
  if (name) return check_function_advice(binder, name);
  name = fj_arena_copy(&binder->arena, fj_mistake(binder->call, FJ_NO_SUCH_COLLATION));
  if (name) {
    FjSuggestion suggestion = {.binder = binder, .wrong = name};
    fj_suggestion_offer_rows(&suggestion, "PRAGMA collation_list", 1);
    return fj_suggestion_text(&suggestion, "the collations are");
  }
  if (!fj_mistake(binder->call, FJ_MISUSED_AGGREGATE)) return "";
  if (binder->aggregation) {
    return "; write an aggregate of the sources' columns in aggregate=(...), outside any subquery, "
           "and a window function in a query over the join";
  }
  return "; compute an aggregate or window function in a query and join that";
}

static bool check_function_is_missing(FjBinder *binder, const FjNode *call) {
  return !check_call_compiles(binder, "SELECT", call) &&
         (fj_mistake(binder->call, FJ_NO_SUCH_FUNCTION) ||
          fj_mistake(binder->call, FJ_WRONG_ARGUMENT_COUNT));
}

bool fj_check_helper_arity(FjBinder *binder, const FjNode *call) {
  const FjHelperId id = helper_named(call->name);
  if (id == FJ_NO_HELPER || helper_takes(id, call->child_count) ||
      !check_function_is_missing(binder, call)) {
    return fj_binder_ok(binder);
  }
  return fj_refuse(binder,
                   "%s takes %s, not %u; write %s, or define your own function of that name on "
                   "this connection",
                   check_helpers[id].name, check_helpers[id].arity, call->child_count,
                   check_helpers[id].usage);
}

#define CHECK_FROM " FROM (SELECT NULL AS c) AS \"fjoin row\""

static bool check_between(FjBinder *binder, const char *before, const FjNode *node,
                          const char *after, const char *text) {
  if (!fj_resolve_finish(binder, node)) return false;
  if (!node->unchecked) return true;
  sqlite3_str *sql = sqlite3_str_new(binder->call->db);
  sqlite3_str_appendall(sql, before);
  fj_node_write(node, sql, check_write_column, NULL);
  sqlite3_str_appendall(sql, after);
  if (!fj_compiles(binder, fj_arena_finish(&binder->arena, sql))) {
    const char *message = fj_arena_copy(&binder->arena, fj_mistake(binder->call, FJ_ANY_MISTAKE));
    return fj_refuse(binder, "%s, in %s%s", message, text, check_advice(binder));
  }
  return fj_tick(&binder->call->context, 0, 1000);
}

/* WHERE refuses aggregates over the row, even from inside a subquery. */
bool fj_check_expression(FjBinder *binder, const FjNode *node, const char *text) {
  return check_between(binder, "SELECT 1" CHECK_FROM " WHERE ", node, "", text);
}

bool fj_check_item(FjBinder *binder, const FjNode *node, const char *text) {
  if (node->is_star) {
    return fj_refuse(binder, "* cannot stand for columns here; list them, or write count(*)");
  }
  if (node->is_row_value) {
    return fj_refuse(binder, "%s is several values; list each on its own, without the parentheses",
                     text);
  }
  return check_between(binder, "SELECT ", node, CHECK_FROM, text);
}
