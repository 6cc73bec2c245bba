#include "ext/describe/check.h"

#include <string.h>

#include "ext/describe/resolve.h"
#include "ext/describe/suggest.h"

static void check_write_column(void *state, sqlite3_str *sql, FjReference column) {
  (void)state;
  (void)column;
  sqlite3_str_appendall(sql, "\"fjoin row\".c");
}

static const char *check_function_advice(FjDescriber *describer, const char *name) {
  static const char *const usages[] = {"overlaps(s, e, lo, hi)", "within(s, e, lo, hi)",
                                       "near(a, b, tolerance)", "closest(a >= b)", "nearest(a, b)"};
  FjSuggestion suggestion = {.describer = describer, .wrong = name};
  for (size_t i = 0; i < FJ_COUNT(usages); i++) {
    const char *helper = fj_arena_text(&describer->arena, usages[i], strcspn(usages[i], "("));
    if (fj_same_name(helper, name)) {
      return fj_arena_format(&describer->arena, "; write %s as a condition of its own", usages[i]);
    }
    fj_suggestion_offer(&suggestion, helper);
  }
  fj_suggestion_offer_rows(&suggestion, "PRAGMA function_list", 0);
  return suggestion.best ? fj_suggestion_text(&suggestion, NULL)
                         : "; define it, or load its extension, on this connection";
}

static const char *check_advice(FjDescriber *describer) {
  const char *name = fj_message_after(describer, "no such function: ");
  if (name) return check_function_advice(describer, name);
  name = fj_message_after(describer, "no such collation sequence: ");
  if (name) {
    FjSuggestion suggestion = {.describer = describer, .wrong = name};
    fj_suggestion_offer_rows(&suggestion, "PRAGMA collation_list", 1);
    return fj_suggestion_text(&suggestion, "the collations are");
  }
  if (!fj_message_after(describer, "misuse of ")) return "";
  return "; compute an aggregate or window function in a query and join that";
}

bool fj_check_expression(FjDescriber *describer, const FjNode *node, const char *text) {
  if (!fj_resolve_finish(describer, node)) return false;
  if (!node->unchecked) return true;
  /* WHERE refuses aggregates over the row, even from inside a subquery. */
  sqlite3_str *sql = sqlite3_str_new(describer->call->db);
  sqlite3_str_appendall(sql, "SELECT 1 FROM (SELECT NULL AS c) AS \"fjoin row\" WHERE ");
  fj_node_write(node, sql, check_write_column, NULL);
  sqlite3_stmt *statement = fj_try_prepare(describer, fj_arena_finish(&describer->arena, sql));
  if (!statement) {
    const char *message = fj_message_after(describer, "");
    return fj_refuse(describer, "%s, in %s%s", message, text, check_advice(describer));
  }
  sqlite3_finalize(statement);
  return fj_tick(&describer->call->context, 0, 1000);
}
