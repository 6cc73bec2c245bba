/* The tolerance of near(): a number, an expression over one source, a length such as '50 km', or a
** duration as people write it, such as '5 minutes', '1h30m', 'PT20M' or '00:20:00'. */
#include "ext/bind/on_argument.h"

#include "ext/common/spelling.h"
#include "src/storage/iso8601.h"

typedef enum DurationKind {
  NO_DURATION,
  DURATION_NUMBER, /* with no unit */
  DURATION_EXACT,
  DURATION_CALENDAR, /* it has months or years, whose lengths vary */
  DURATION_UNCLEAR   /* its only unit is M, which other tools use for months */
} DurationKind;

typedef struct Duration {
  DurationKind kind;
  bool negative;
  FjValue number; /* NUMBER, without its sign */
  FjTime time;    /* EXACT, likewise */
} Duration;

enum { DURATION_UNKNOWN_UNIT = 0, DURATION_CALENDAR_UNIT = -1 };

/* The text that is still to be read, and what has been found before it. */
typedef struct DurationReader {
  FjBinder *binder;
  const char *at;
  bool dated; /* in ISO 8601's P...T..., before the T, where M means months */
  uint32_t parts;
  Duration duration;
} DurationReader;

/* The length of a unit in nanoseconds, or DURATION_UNKNOWN_UNIT or DURATION_CALENDAR_UNIT. */
static int64_t duration_unit(const char *word, size_t size) {
  static const struct {
    const char *words;
    int64_t unit;
  } units[] = {
      {"nanosecond nanoseconds ns nsec", 1},
      {u8"microsecond microseconds us usec \u00b5s \u03bcs", FJ_MICROSECOND},
      {"millisecond milliseconds ms msec", FJ_MILLISECOND},
      {"second seconds sec secs s", FJ_SECOND},
      {"minute minutes min mins m", FJ_MINUTE},
      {"hour hours hr hrs h", FJ_HOUR},
      {"day days d", FJ_DAY},
      {"week weeks wk wks w", 7 * FJ_DAY},
      {"month months mo mon mons quarter quarters q year years yr yrs y", DURATION_CALENDAR_UNIT}};
  for (size_t i = 0; i < FJ_COUNT(units); i++) {
    if (fj_word_listed(units[i].words, word, size)) return units[i].unit;
  }
  return DURATION_UNKNOWN_UNIT;
}

/* Has SQLite read any but the plainest number, since strtod depends on the locale. NULL if the text
** is not a number. */
static FjValue duration_number(FjBinder *binder, const char *text, size_t size) {
  const int64_t integer = fj_small_integer(text, size);
  if (integer >= 0) return fj_integer(integer);
  /* Text equals its cast only if the whole of it is a number. */
  sqlite3_stmt *statement = fj_call_prepare(
      binder->call, binder->subject,
      "SELECT CAST(n AS NUMERIC) FROM (SELECT %.*Q AS n) WHERE CAST(n AS NUMERIC)=n", (int)size,
      text);
  const bool found = fj_call_step(binder->call, binder->subject, statement);
  const FjValue number = found ? fj_value_of(sqlite3_column_value(statement, 0)) : fj_null();
  sqlite3_finalize(statement);
  return number;
}

/* NULL if no number comes next. */
static FjValue duration_take_number(DurationReader *reader) {
  size_t size = strspn(reader->at, "0123456789.");
  if (size == 0) return fj_null();
  if (reader->at[size] == 'e' || reader->at[size] == 'E') {
    size += 1 + strspn(reader->at + size + 1, "+-0123456789");
  }
  const FjValue number = duration_number(reader->binder, reader->at, size);
  reader->at += size;
  reader->at += strspn(reader->at, " \t");
  return number;
}

/* Reads one number with its unit, and adds it to the duration. */
static bool duration_take_part(DurationReader *reader) {
  Duration *duration = &reader->duration;
  if (reader->dated && (*reader->at == 'T' || *reader->at == 't')) {
    reader->dated = false;
    reader->at++;
  }
  duration->number = duration_take_number(reader);
  const char *word = reader->at;
  const size_t size = reader->dated ? *word != 0 : strcspn(word, "0123456789. \t,");
  reader->at += size + strspn(word + size, " \t,");
  if (duration->number.type == FJ_NULL) return false;
  const bool alone = reader->parts++ == 0 && !*reader->at;
  if (size == 0) {
    duration->kind = DURATION_NUMBER;
    return alone && !*word;
  }
  const int64_t unit = duration_unit(word, size);
  if (unit == DURATION_UNKNOWN_UNIT) return false;
  if (unit == DURATION_CALENDAR_UNIT || (reader->dated && unit == FJ_MINUTE)) {
    duration->kind = DURATION_CALENDAR;
    return true;
  }
  if (alone && size == 1 && *word == 'M') duration->kind = DURATION_UNCLEAR;
  const FjTime part = fj_time_of_number(duration->number, unit);
  duration->time = fj_time(duration->time.seconds + part.seconds,
                           (int64_t)duration->time.nanoseconds + part.nanoseconds);
  if (duration->time.seconds > FJ_ENDLESS_TIME) duration->time = (FjTime){FJ_ENDLESS_TIME, 0};
  return true;
}

static Duration duration_read(FjBinder *binder, const char *text) {
  enum { MOST_PARTS = 10 };
  DurationReader reader = {binder, .duration.kind = DURATION_EXACT};
  text += strspn(text, " \t");
  reader.duration.negative = *text == '-';
  text += *text == '-' || *text == '+';
  /* With one colon, nothing says whether it follows hours or minutes. */
  const FjReading clock =
      fj_iso8601_read((FjValue){FJ_TEXT, (uint32_t)strlen(text), .bytes = (const uint8_t *)text});
  if (clock.form == FJ_FORM_TIME_OF_DAY && strchr(text, ':') != strrchr(text, ':')) {
    reader.duration.time = clock.time;
    return reader.duration;
  }
  /* The P counts as a part, so that what follows it is never taken to stand alone. */
  reader.dated = *text == 'P' || *text == 'p';
  reader.parts = reader.dated;
  reader.at = text + reader.dated + strspn(text + reader.dated, " \t");
  do {
    if (reader.parts == MOST_PARTS || !duration_take_part(&reader)) {
      return (Duration){.kind = NO_DURATION};
    }
  } while (*reader.at);
  return reader.duration;
}

bool fj_is_duration(FjBinder *binder, const char *text) {
  const DurationKind kind = duration_read(binder, text).kind;
  return kind != NO_DURATION && kind != DURATION_NUMBER;
}

static bool tolerance_refuse(FjBinder *binder, const FjCondition *condition) {
  if (fj_metric_is_place(condition->metric)) {
    return fj_refuse(binder, "the tolerance in %s must be a number that is not negative, %s",
                     condition->text,
                     condition->metric == FJ_METRIC_GEO
                         ? "in metres, or a length such as '500 m', '50 km' or '3 mi'"
                         : "in the coordinates' own unit; geo(lat, lon) takes lengths");
  }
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

/* The length of a unit in metres, or 0. */
static double length_unit(const char *word, size_t size) {
  static const struct {
    const char *words;
    double metres;
  } units[] = {{"m metre metres meter meters", 1},
               {"km kms kilometre kilometres kilometer kilometers", 1000},
               {"mi mile miles", 1609.344},
               {"nmi", 1852},
               {"ft foot feet", 0.3048},
               {"yd yard yards", 0.9144}};
  for (size_t i = 0; i < FJ_COUNT(units); i++) {
    if (fj_word_listed(units[i].words, word, size)) return units[i].metres;
  }
  return 0;
}

static bool tolerance_from_length(FjBinder *binder, const char *text, FjCondition *condition) {
  DurationReader reader = {binder, .at = text + strspn(text, " \t+")};
  FjValue number = duration_take_number(&reader);
  const FjValue word = fj_trimmed(fj_text(reader.at));
  if (word.size > 0 && number.type != FJ_NULL) {
    const double unit = length_unit((const char *)word.bytes, word.size);
    number = unit > 0 && condition->metric == FJ_METRIC_GEO ? fj_real(fj_as_real(number) * unit)
                                                            : fj_null();
  }
  return tolerance_from_number(binder, number, condition);
}

static bool tolerance_from_text(FjBinder *binder, const char *text, FjCondition *condition) {
  if (fj_metric_is_place(condition->metric)) return tolerance_from_length(binder, text, condition);
  const Duration duration = duration_read(binder, text);
  switch (duration.kind) {
  case DURATION_NUMBER:
    if (duration.negative) break;
    return tolerance_from_number(binder, duration.number, condition);
  case DURATION_EXACT:
    if (duration.negative) break;
    condition->tolerance = fj_null();
    condition->duration = duration.time;
    return true;
  case DURATION_CALENDAR:
    return fj_refuse(binder,
                     "months and years vary in length, so %s has no fixed tolerance; give days, "
                     "or compare dates, as in t BETWEEN ts AND date(ts, '+3 months')",
                     condition->text);
  case DURATION_UNCLEAR:
    return fj_refuse(binder, "M in %s could mean minutes or months; write min for minutes",
                     condition->text);
  case NO_DURATION: break;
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
  /* A join whose values are unknown is bound only for its columns, so any tolerance will do. */
  if (fj_node_is_unknown(binder, node))
    return tolerance_from_number(binder, fj_integer(0), condition);
  sqlite3_stmt *statement = NULL;
  const char *text = fj_node_string(binder, node);
  const FjValue value =
      text ? fj_text(text) : fj_node_evaluate(binder->call, binder->join, node, &statement);
  if (value.type == FJ_TEXT) {
    tolerance_from_text(binder, (const char *)value.bytes, condition);
  } else if (fj_binder_ok(binder)) {
    condition->written = node;
    tolerance_from_number(binder, value, condition);
  }
  sqlite3_finalize(statement);
  return fj_binder_ok(binder);
}
