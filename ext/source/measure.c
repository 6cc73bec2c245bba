#include "ext/source/measure.h"

#include "src/storage/iso8601.h"

#define MEASURE_JULIAN_DAY_OF_1970 2440587.5

/* The reading of one batch. */
typedef struct Measurer {
  FjSource *source;
  FjConverter *converter;
  const FjKey *key;
  FjColumn values;
  const FjCell *passed;
  FjSample *first; /* the value that decided the key's domain, or for a tolerance its operand's */
  FjContext *context;
  FjColumn numbers;             /* the batch under numeric affinity; empty until it is needed */
  char harmless[FJ_SHAPE_SIZE]; /* the last shape that was found to sort */
} Measurer;

static bool measure_passed(const Measurer *measurer, uint32_t row) {
  return !measurer->passed || measurer->passed[row].integer;
}

static FjSample measure_sample(const Measurer *measurer, uint32_t row) {
  FjSample sample = {.row = measurer->source->rows_given - measurer->values.rows + row};
  fj_format_value(fj_column_value(&measurer->values, row), sample.text);
  return sample;
}

static bool measure_refuse(const Measurer *measurer, uint32_t row, FjMisreading fault,
                           FjUnsorted spelling) {
  const FjSample sample = measure_sample(measurer, row);
  return fj_misread_value(measurer->source, measurer->key->condition, &sample, fault, spelling);
}

/* A row's value, with blank text as NULL and a numeral as the number that SQLite makes of it. */
static FjValue measure_plain_value(Measurer *measurer, uint32_t row) {
  const FjValue value = fj_column_value(&measurer->values, row);
  if (value.type != FJ_TEXT) return value;
  const FjValue text = fj_trimmed(value);
  if (text.size == 0) return fj_null();
  if (!fj_is_numeral(text)) return value;
  if (measurer->numbers.rows == 0) {
    measurer->numbers = measurer->values;
    if (!fj_convert_numerals(measurer->converter, &measurer->numbers)) return fj_null();
  }
  return fj_column_value(&measurer->numbers, row);
}

/* Text such as '1930384800.123456789' has more digits than a real, so its whole part and its
** fraction are read apart. False unless it is digits with one point, and a whole part that fits. */
static bool measure_decimal_time(FjValue text, int64_t unit, FjTime *time) {
  enum { MOST_WHOLE_DIGITS = 18 };
  const uint8_t *point = memchr(text.bytes, '.', text.size);
  if (!point || point - text.bytes > MOST_WHOLE_DIGITS) return false;
  int64_t whole = 0;
  int64_t tenths = 0, place = unit; /* of a nanosecond, so that the last digit is rounded */
  for (const uint8_t *at = text.bytes; at < text.bytes + text.size; at++) {
    if (at == point) continue;
    if (*at < '0' || *at > '9') return false;
    if (at < point) {
      whole = whole * 10 + (*at - '0');
    } else {
      tenths += (*at - '0') * place;
      place /= 10;
    }
  }
  *time = fj_time_of_number(fj_integer(whole), unit);
  *time = fj_time(time->seconds, time->nanoseconds + (tenths + 5) / 10);
  return true;
}

/* `stored` is the number, or the text that spells it. */
static FjTime measure_epoch_time(FjEpoch epoch, FjValue number, FjValue stored) {
  const int64_t unit = fj_epoch_unit(epoch);
  FjTime time;
  if (unit && stored.type == FJ_TEXT && measure_decimal_time(fj_trimmed(stored), unit, &time)) {
    return time;
  }
  if (unit) return fj_time_of_number(number, unit);
  const double per_day = (double)FJ_DAY / (double)FJ_MILLISECOND;
  const double milliseconds = floor(fj_as_real(number) * per_day + 0.5);
  return fj_time_of_number(fj_real(milliseconds - MEASURE_JULIAN_DAY_OF_1970 * per_day),
                           FJ_MILLISECOND);
}

/* These two replace `*value` with its key and give its domain, or fail the call. */
static FjDomain measure_number(const Measurer *measurer, uint32_t row, FjValue *value,
                               FjSpelt *room) {
  const FjEpoch epoch = measurer->source->plan->join->epoch;
  if (epoch == FJ_NO_EPOCH) return FJ_DOMAIN_NUMBERS;
  FjTime time = measure_epoch_time(epoch, *value, fj_column_value(&measurer->values, row));
  if (isinf(fj_as_real(*value))) {
    time.seconds = value->real < 0 ? FJ_INFINITE_PAST : FJ_INFINITE_FUTURE;
  } else if (time.seconds < FJ_YEAR_0 || time.seconds >= FJ_YEAR_10000) {
    measure_refuse(measurer, row, FJ_MISREAD_RANGE, FJ_SORTS_AS_TEXT);
    return FJ_DOMAIN_UNKNOWN;
  }
  *value = fj_instant(time, room);
  return FJ_DOMAIN_INSTANTS;
}

static FjDomain measure_string(Measurer *measurer, uint32_t row, FjValue *value, FjSpelt *room) {
  FjUnsorted unsorted = FJ_SORTS_AS_TEXT;
  if (value->type == FJ_TEXT) {
    const FjValue text = fj_trimmed(*value);
    const FjReading reading = fj_iso8601_read(text);
    if (reading.form != FJ_FORM_NONE) {
      *value = fj_instant(reading.time, room);
      return reading.form == FJ_FORM_TIME_OF_DAY ? FJ_DOMAIN_TIMES_OF_DAY : FJ_DOMAIN_INSTANTS;
    }
    FjSpelling spelling;
    fj_spelling_read(text, &spelling);
    if (strcmp(spelling.shape, measurer->harmless) != 0) unsorted = fj_spelling_judge(&spelling);
    memcpy(measurer->harmless, spelling.shape, strlen(spelling.shape) + 1);
  }
  if (!measurer->key->takes_strings) {
    measure_refuse(measurer, row, FJ_MISREAD_UNKNOWN, unsorted);
  } else if (unsorted != FJ_SORTS_AS_TEXT) {
    measure_refuse(measurer, row, FJ_MISREAD_ORDER, unsorted);
  }
  return FJ_DOMAIN_STRINGS;
}

static bool measure_is_in_range(FjQuantity quantity, double number) {
  return quantity == FJ_LATITUDES ? fabs(number) <= 90
                                  : quantity != FJ_LONGITUDES || isfinite(number);
}

static FjDomain measure_coordinate(const Measurer *measurer, uint32_t row, FjValue value) {
  const FjQuantity quantity = measurer->key->quantity;
  if (!fj_is(value, FJ_NUMBERS)) {
    measure_refuse(measurer, row, FJ_MISREAD_COORDINATE, FJ_SORTS_AS_TEXT);
  } else if (!measure_is_in_range(quantity, fj_as_real(value))) {
    measure_refuse(measurer, row,
                   quantity == FJ_LATITUDES ? FJ_MISREAD_LATITUDE : FJ_MISREAD_LONGITUDE,
                   FJ_SORTS_AS_TEXT);
  }
  return FJ_DOMAIN_NUMBERS;
}

/* Whether a batch of numbers and NULLs can serve as it is. */
static bool measure_all_in_range(FjQuantity quantity, const FjColumn *values) {
  bool in_range = true;
  for (uint32_t row = 0; quantity >= FJ_LATITUDES && row < values->rows; row++) {
    in_range &= measure_is_in_range(quantity, fj_as_real(fj_column_value(values, row)));
  }
  return in_range;
}

static bool measure_note_domain(const Measurer *measurer, uint32_t row, FjDomain domain) {
  if (domain == measurer->first->domain) return true;
  FjSample sample = measure_sample(measurer, row);
  sample.domain = domain;
  if (measurer->first->domain == FJ_DOMAIN_UNKNOWN) {
    *measurer->first = sample;
    return true;
  }
  FjSource *source = measurer->source;
  return fj_misread_mixture((FjSource *const[]){source, source}, measurer->key->condition,
                            (const FjSample *const[]){measurer->first, &sample});
}

static bool measure_row(Measurer *measurer, uint32_t row, FjColumn *to) {
  const uint32_t first = to->rows - measurer->values.rows;
  FjValue value = measure_plain_value(measurer, row);
  FjSpelt room;
  if (value.type != FJ_NULL && !measure_passed(measurer, row)) {
    /* Any key will do but NULL, which fjoin_summary would count. */
    value = fj_integer(0);
  } else if (value.type != FJ_NULL) {
    const FjDomain domain =
        measurer->key->quantity != FJ_NUMBERS_OR_TIMES ? measure_coordinate(measurer, row, value)
        : fj_is(value, FJ_NUMBERS) ? measure_number(measurer, row, &value, &room)
                                   : measure_string(measurer, row, &value, &room);
    if (fj_ok(measurer->context)) measure_note_domain(measurer, row, domain);
  }
  return fj_ok(measurer->context) && fj_column_set(measurer->context, to, first + row, value);
}

/* Sets the keys of whole units since 1970 that make an FJ_INSTANT, and returns their types. */
static FjTypeSet measure_epoch_batch(const FjColumn *values, int64_t unit, const FjColumn *keys) {
  const int64_t limit = FJ_LAST_INSTANT / unit;
  const FjColumn from = *values;
  FjCell *restrict cells = keys->cells;
  uint8_t *restrict types = keys->types;
  FjTypeSet seen = 0;
  for (uint32_t row = 0; row < from.rows; row++) {
    const int64_t count = from.cells[row].integer;
    if (from.types[row] != FJ_INTEGER || count < -limit || count > limit) continue;
    cells[row].integer = count * unit;
    seen = types[row] = FJ_INSTANT;
  }
  return seen;
}

/* Rewrites the strings that `to` has gained since `before` in the form that the key's collation
** compares. */
static bool measure_collate(const Measurer *measurer, FjColumn *to, FjColumn before) {
  FjColumn *copy = &measurer->converter->scratch[1];
  const FjColumn added = fj_column_slice(to, before.rows, measurer->values.rows);
  fj_column_clear(copy);
  if (!fj_column_gather(measurer->context, copy, &added, NULL, added.rows)) return false;
  to->rows = before.rows;
  to->bytes_used = before.bytes_used;
  return fj_convert_collation(measurer->converter, measurer->key->conversion.collation, *copy, to);
}

static bool measure_operands(Measurer *measurer, FjColumn *to) {
  const FjColumn *values = &measurer->values;
  const FjColumn before = *to;
  if (measurer->first->domain == FJ_DOMAIN_NUMBERS && !(values->seen & FJ_STRINGS) &&
      measure_all_in_range(measurer->key->quantity, values)) {
    return fj_column_gather(measurer->context, to, values, NULL, values->rows);
  }
  const FjColumn keys = fj_column_open_rows(measurer->context, to, values->rows);
  if (!fj_ok(measurer->context)) return false;
  /* Once the domain is known, one more instant needs no check, even in a rejected row. */
  if (measurer->first->domain == FJ_DOMAIN_INSTANTS) {
    const int64_t unit = fj_epoch_unit(measurer->source->plan->join->epoch);
    if (values->seen & FJ_TEXT) fj_iso8601_read_batch(measurer->context, values, to);
    if (unit && (values->seen & FJ_INTEGER)) to->seen |= measure_epoch_batch(values, unit, &keys);
  }
  for (uint32_t row = 0; (row = fj_column_next_unset(&keys, row)) < keys.rows; row++) {
    if (!measure_row(measurer, row, to)) return false;
  }
  return measurer->first->domain != FJ_DOMAIN_STRINGS ||
         measurer->key->conversion.collation == FJ_COLLATE_BINARY ||
         measure_collate(measurer, to, before);
}

/* While the operand's domain is unknown none of its rows can match, so the unit does not matter. */
static bool measure_tolerances(Measurer *measurer, FjColumn *to) {
  const FjDomain domain = measurer->first->domain;
  const bool timed = domain == FJ_DOMAIN_INSTANTS || domain == FJ_DOMAIN_TIMES_OF_DAY;
  for (uint32_t row = 0; row < measurer->values.rows; row++) {
    FjValue value = measure_passed(measurer, row) ? measure_plain_value(measurer, row) : fj_null();
    if (fj_is(value, FJ_STRINGS)) {
      return measure_refuse(measurer, row, FJ_MISREAD_TOLERANCE, FJ_SORTS_AS_TEXT);
    }
    if (timed && value.type != FJ_NULL) {
      value = fj_as_real(value) < 0 ? fj_null() : fj_duration(fj_time_of_number(value, FJ_SECOND));
    }
    if (!fj_column_append(measurer->context, to, value)) return false;
  }
  return fj_ok(measurer->context);
}

bool fj_measure(FjKeyState *state, FjSide side, const FjKey *key, FjColumn values,
                const FjCell *passed, FjColumn *to) {
  FjSource *source = state->sources[side];
  const uint32_t operand = source->plan->conditions[key->condition].measured[side];
  assert(key->kind == FJ_KEY_TOLERANCE ? key > &source->own->keys[operand]
                                       : key == &source->own->keys[operand]);
  Measurer measurer = {source, &state->converter, key, values, .passed = passed};
  measurer.first = &state->samples[side][operand];
  measurer.context = &source->call->context;
  return (key->kind == FJ_KEY_TOLERANCE ? measure_tolerances : measure_operands)(&measurer, to);
}

/* The second part of a span must measure in the same unit as the first. */
static bool measure_check_span(const FjKeyState *state, uint32_t second) {
  const FjConditionPlan *parts = &state->sources[FJ_LEFT]->plan->conditions[second - 1];
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const FjSample *const ends[] = {&state->samples[side][parts[0].measured[side]],
                                    &state->samples[side][parts[1].measured[side]]};
    if (ends[0]->domain != ends[1]->domain && ends[0]->domain != FJ_DOMAIN_UNKNOWN &&
        ends[1]->domain != FJ_DOMAIN_UNKNOWN) {
      FjSource *source = state->sources[side];
      return fj_misread_mixture((FjSource *const[]){source, source}, second, ends);
    }
  }
  return true;
}

bool fj_measure_check_sides(const FjKeyState *state) {
  const FjPlan *plan = state->sources[FJ_LEFT]->plan;
  for (uint32_t c = 0; c < plan->join->condition_count && fj_ok(&plan->call->context); c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    const uint32_t *keys = plan->conditions[c].measured;
    if (keys[FJ_LEFT] == FJ_NO_COLUMN) continue;
    const FjSample *const samples[] = {&state->samples[FJ_LEFT][keys[FJ_LEFT]],
                                       &state->samples[FJ_RIGHT][keys[FJ_RIGHT]]};
    const FjSide known = samples[FJ_LEFT]->domain == FJ_DOMAIN_UNKNOWN ? FJ_RIGHT : FJ_LEFT;
    const FjDomain domain = samples[known]->domain;
    if (samples[FJ_RIGHT]->domain != FJ_DOMAIN_UNKNOWN && samples[FJ_RIGHT]->domain != domain) {
      return fj_misread_mixture(state->sources, c, samples);
    }
    if (condition->metric == FJ_METRIC_SPAN && condition->part == 1 &&
        !measure_check_span(state, c)) {
      return false;
    }
    if (condition->kind == FJ_CONDITION_NEAR && !condition->varying_tolerance &&
        condition->tolerance.type == FJ_NULL && domain == FJ_DOMAIN_NUMBERS) {
      return fj_misread_value(state->sources[known], c, samples[known], FJ_MISREAD_UNIT,
                              FJ_SORTS_AS_TEXT);
    }
  }
  return fj_ok(&plan->call->context);
}
