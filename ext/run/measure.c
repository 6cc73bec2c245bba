#include "ext/run/measure.h"

#include "src/value.h"

#define MILLISECONDS_PER_SECOND 1000.0
#define MILLISECONDS_PER_DAY 86400000.0

bool fj_starts_with_date(FjValue value) {
  static const char shape[] = "9999-99-99";
  bool date = value.type == FJ_TEXT && value.size >= sizeof shape - 1;
  for (uint32_t i = 0; date && i < sizeof shape - 1; i++) {
    date = shape[i] == '-' ? value.bytes[i] == '-' : value.bytes[i] >= '0' && value.bytes[i] <= '9';
  }
  return date;
}

static FjValue skip_spaces(FjValue value) {
  for (; value.type == FJ_TEXT && value.size > 0 && value.bytes[0] == ' '; value.size--) {
    value.bytes++;
  }
  return value;
}

/* The most whole milliseconds that are within so many seconds. */
static FjValue milliseconds_within(FjValue seconds) {
  if (seconds.type == FJ_NULL) return seconds;
  const double nearest = round(fj_as_real(seconds) * MILLISECONDS_PER_SECOND);
  return fj_real(nearest - (nearest / MILLISECONDS_PER_SECOND > fj_as_real(seconds)));
}

static bool measure_refuse(const FjPlan *plan, FjSide side, const FjKey *key, FjValue value) {
  char text[FJ_EXAMPLE_SIZE];
  fj_format_value(value, text);
  return fj_fail(
      &plan->call->context, FJ_ERROR,
      key->kind == FJ_KEY_TOLERANCE
          ? "on: %s: the tolerance %s in the %s is not a number; give seconds for dates"
          : "on: %s: %s in the %s is neither a number nor a date such as '2031-05-17' or "
            "'2031-05-17 09:30:00'; convert it, or filter it out in the condition",
      plan->description->conditions[key->condition].text, text,
      plan->description->sources[side].label);
}

static bool measure_clash(const FjPlan *plan, uint32_t condition, const char *a, const char *b) {
  return fj_fail(&plan->call->context, FJ_ERROR,
                 "on: %s: there is no distance between a date and a number, such as %s and %s; "
                 "convert one, as with unixepoch(date) or datetime(number, 'unixepoch')",
                 plan->description->conditions[condition].text, a, b);
}

static bool measure_note_domain(const FjPlan *plan, FjKey *key, FjDomain domain, FjValue value) {
  char text[FJ_EXAMPLE_SIZE];
  fj_format_value(value, text);
  if (key->domain != FJ_DOMAIN_UNKNOWN) {
    return measure_clash(plan, key->condition, key->example, text);
  }
  key->domain = domain;
  memcpy(key->example, text, sizeof text);
  return true;
}

static FjDomain measure_domain(const FjPlan *plan, uint32_t condition, FjSide side) {
  return plan->sides[side].keys[plan->conditions[condition].measured[side]].domain;
}

bool fj_measure(FjPlan *plan, FjConverter *converter, FjSide side, FjKey *key, FjColumn values,
                const FjCell *passed, FjColumn *to) {
  FjContext *context = &plan->call->context;
  const bool tolerance = key->kind == FJ_KEY_TOLERANCE;
  /* Text that starts with a date is never a number, so a column of dates needs no affinity. */
  bool all_dates = true;
  for (uint32_t row = 0; all_dates && (values.seen & FJ_TEXT) && row < values.rows; row++) {
    all_dates = values.types[row] != FJ_TEXT || fj_starts_with_date(fj_column_value(&values, row));
  }
  if (!all_dates && !fj_convert_affinity(converter, FJ_AFFINITY_NUMERIC, &values)) return false;
  if (!tolerance && !passed && key->domain == FJ_DOMAIN_NUMBERS && !(values.seen & FJ_STRINGS)) {
    return fj_column_gather(context, to, &values, NULL, values.rows);
  }
  FjColumn days = values;
  if ((values.seen & FJ_TEXT) && !fj_convert_dates(converter, &days)) return false;
  const bool timed = tolerance && measure_domain(plan, key->condition, side) == FJ_DOMAIN_DATES;
  for (uint32_t row = 0; row < values.rows; row++) {
    const FjValue given = fj_column_value(&values, row);
    FjValue value = skip_spaces(given);
    FjDomain domain = FJ_DOMAIN_NUMBERS;
    if ((passed && !passed[row].integer) || (value.type == FJ_TEXT && value.size == 0)) {
      value = fj_null();
    } else if (!tolerance && fj_starts_with_date(value) && days.types[row] == FJ_REAL) {
      value = fj_integer(llround(days.cells[row].real * MILLISECONDS_PER_DAY));
      domain = FJ_DOMAIN_DATES;
    } else if (fj_is(value, FJ_STRINGS)) {
      return measure_refuse(plan, side, key, given);
    }
    const bool news = !tolerance && value.type != FJ_NULL && domain != key->domain;
    if ((news && !measure_note_domain(plan, key, domain, given)) ||
        !fj_column_append(context, to, timed ? milliseconds_within(value) : value)) {
      return false;
    }
  }
  return true;
}

bool fj_measure_settle(FjPlan *plan) {
  for (uint32_t c = 0; c < plan->description->condition_count; c++) {
    const FjCondition *condition = &plan->description->conditions[c];
    FjConditionPlan *planned = &plan->conditions[c];
    if (planned->measured[FJ_LEFT] == FJ_NO_COLUMN) continue;
    const FjKey *left = &plan->sides[FJ_LEFT].keys[planned->measured[FJ_LEFT]];
    const FjKey *right = &plan->sides[FJ_RIGHT].keys[planned->measured[FJ_RIGHT]];
    const FjKey *known = left->domain == FJ_DOMAIN_UNKNOWN ? right : left;
    if (right->domain != FJ_DOMAIN_UNKNOWN && right->domain != known->domain) {
      return measure_clash(plan, c, left->example, right->example);
    }
    if (condition->kind != FJ_CONDITION_NEAR || condition->varying_tolerance) continue;
    if (known->domain == FJ_DOMAIN_DATES) {
      /* Only once, since other threads may be reading it by the next batch. */
      if (!planned->timed) planned->tolerance = milliseconds_within(condition->tolerance);
      planned->timed = true;
    } else if (known->domain == FJ_DOMAIN_NUMBERS && condition->tolerance_has_unit) {
      return fj_fail(
          &plan->call->context, FJ_ERROR,
          "on: %s: the tolerance is a time, but %s is a number and has no unit; give the "
          "tolerance as a plain number",
          condition->text, known->example);
    }
  }
  return fj_ok(&plan->call->context);
}

FjValue fj_measure_distance(const FjPlan *plan, uint32_t condition, FjValue a, FjValue b) {
  if (a.type == FJ_NULL || b.type == FJ_NULL) return fj_null();
  const FjValue distance = fj_distance(a, b);
  return measure_domain(plan, condition, FJ_LEFT) == FJ_DOMAIN_DATES
             ? fj_real(fj_as_real(distance) / MILLISECONDS_PER_SECOND)
             : distance;
}
