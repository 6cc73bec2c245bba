#include "ext/bind/tolerance.h"

#include "ext/bind/check.h"
#include "ext/bind/duration.h"
#include "src/storage/value.h"

static bool tolerance_refuse(FjBinder *binder, const FjCondition *condition) {
  return fj_refuse(binder,
                   "%s tolerance in %s must be a number that is not negative, or a time such as "
                   "'500us', '90 seconds', '5 minutes', '1h30m' or '1 day'",
                   condition->direction == FJ_BOTH_WAYS ? "the" : "each", condition->text);
}

static bool tolerance_from_number(FjBinder *binder, FjValue number, FjCondition *condition) {
  if (!fj_is(number, FJ_NUMBERS) || fj_as_real(number) < 0) {
    return tolerance_refuse(binder, condition);
  }
  condition->tolerance = number;
  condition->duration = fj_time_of_number(number, FJ_SECOND);
  return true;
}

static bool tolerance_from_text(FjBinder *binder, const char *text, FjCondition *condition) {
  const FjDuration duration = fj_duration_read(binder, text);
  switch (duration.kind) {
  case FJ_DURATION_NUMBER:
    if (duration.negative) break;
    return tolerance_from_number(binder, duration.number, condition);
  case FJ_DURATION_EXACT:
    if (duration.negative) break;
    condition->tolerance = fj_null();
    condition->duration = duration.time;
    return true;
  case FJ_DURATION_CALENDAR:
    return fj_refuse(binder,
                     "months and years vary in length, so %s has no fixed tolerance; give days, "
                     "or compare dates, as in t BETWEEN ts AND date(ts, '+3 months')",
                     condition->text);
  case FJ_DURATION_UNCLEAR:
    return fj_refuse(binder, "M in %s could mean minutes or months; write min for minutes",
                     condition->text);
  case FJ_NO_DURATION: break;
  }
  return tolerance_refuse(binder, condition);
}

bool fj_tolerance_read(FjBinder *binder, const FjNode *node, FjCondition *condition) {
  if (!fj_check_expression(binder, node, condition->text)) return false;
  if (node->uses[FJ_LEFT] && node->uses[FJ_RIGHT]) {
    return fj_refuse(binder,
                     "the tolerance in %s uses both sources; use one, or write "
                     "abs(a - b) <= tolerance",
                     condition->text);
  }
  if (node->uses[FJ_LEFT] || node->uses[FJ_RIGHT] || node->has_subquery) {
    condition->varying_tolerance = node;
    condition->side = node->uses[FJ_RIGHT] ? FJ_RIGHT : FJ_LEFT;
    return true;
  }
  sqlite3_stmt *statement = fj_node_evaluate(binder->call, node);
  if (fj_binder_ok(binder) && sqlite3_column_type(statement, 0) == SQLITE_TEXT) {
    tolerance_from_text(binder, fj_row_text(binder, statement, 0), condition);
  } else if (fj_binder_ok(binder)) {
    condition->written = node;
    tolerance_from_number(binder, fj_value_of(sqlite3_column_value(statement, 0)), condition);
  }
  sqlite3_finalize(statement);
  return fj_binder_ok(binder);
}
