#include "ext/describe/tolerance.h"

#include <string.h>

#include "ext/describe/check.h"

static bool tolerance_refuse(FjDescriber *describer, const FjCondition *condition) {
  return fj_refuse(describer,
                   "the tolerance in %s must be a number that is not negative, or a time such as "
                   "'90 seconds', '5 minutes', '2 hours' or '1 day'",
                   condition->text);
}

/* Reads a number with an optional unit. SQLite does the arithmetic, free of the C locale. */
static bool tolerance_from_text(FjDescriber *describer, const char *text, FjCondition *condition) {
  static const struct {
    const char *words, *scaling;
  } units[] = {{"millisecond milliseconds ms", "/1000.0"},
               {"second seconds sec secs s", "*1"},
               {"minute minutes min mins", "*60"},
               {"hour hours hr hrs h", "*3600"},
               {"day days d", "*86400"},
               {"week weeks", "*604800"}};
  text += strspn(text, " +");
  const size_t digits = strspn(text, "0123456789.eE+-");
  const char *unit = text + digits + strspn(text + digits, " ");
  const size_t unit_size = strcspn(unit, " ");
  const char *scaling = unit_size == 0 ? "" : NULL;
  for (size_t i = 0; i < FJ_COUNT(units); i++) {
    if (fj_word_listed(units[i].words, unit, unit_size)) scaling = units[i].scaling;
  }
  if (!scaling || *fj_skip_space(unit + unit_size)) return tolerance_refuse(describer, condition);
  /* Text equals its cast only if the whole of it is a number. */
  sqlite3_stmt *statement = fj_call_prepare(
      describer->call, describer->subject,
      "SELECT CAST(n AS NUMERIC)%s FROM (SELECT %.*Q AS n) WHERE CAST(n AS NUMERIC)=n", scaling,
      (int)digits, text);
  if (fj_call_step(describer->call, describer->subject, statement)) {
    condition->tolerance = fj_value_of(sqlite3_column_value(statement, 0));
    condition->tolerance_has_unit = unit_size > 0;
  }
  sqlite3_finalize(statement);
  return fj_describer_ok(describer);
}

bool fj_tolerance_read(FjDescriber *describer, const FjNode *node, FjCondition *condition) {
  if (!fj_check_expression(describer, node, condition->text)) return false;
  if (node->uses[FJ_LEFT] && node->uses[FJ_RIGHT]) {
    return fj_refuse(describer,
                     "the tolerance in %s uses both sources; use one, or write "
                     "abs(a - b) <= tolerance",
                     condition->text);
  }
  if (node->uses[FJ_LEFT] || node->uses[FJ_RIGHT] || node->has_subquery) {
    condition->varying_tolerance = node;
    condition->side = node->uses[FJ_RIGHT] ? FJ_RIGHT : FJ_LEFT;
    return true;
  }
  sqlite3_stmt *statement = fj_node_evaluate(describer->call, node);
  if (fj_describer_ok(describer)) {
    const int type = sqlite3_column_type(statement, 0);
    if (type == SQLITE_TEXT) {
      tolerance_from_text(describer, fj_row_text(describer, statement, 0), condition);
    } else if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
      condition->written = node;
      condition->tolerance = fj_value_of(sqlite3_column_value(statement, 0));
    }
  }
  sqlite3_finalize(statement);
  const FjValue value = condition->tolerance;
  if ((value.type == FJ_INTEGER && value.integer >= 0) ||
      (value.type == FJ_REAL && value.real >= 0)) {
    return fj_describer_ok(describer);
  }
  return tolerance_refuse(describer, condition);
}
