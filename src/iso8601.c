#include "src/iso8601.h"

/* Timetables count the small hours as part of the day before, as in 25:10. */
enum { HOURS_OF_A_TIME_OF_DAY = 48, FRACTION_DIGITS = 9 };

/* The text that is still to be read. */
typedef struct IsoCursor {
  const uint8_t *at, *end;
} IsoCursor;

typedef struct IsoFields {
  uint32_t year, month, day, hour, minute, second, nanosecond;
} IsoFields;

FJ_INLINE bool iso_is_blank(uint8_t byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* 0 at the end. */
FJ_INLINE uint8_t iso_peek(const IsoCursor *cursor) {
  return cursor->at < cursor->end ? *cursor->at : 0;
}

FJ_INLINE bool iso_take(IsoCursor *cursor, uint8_t byte) {
  const bool found = iso_peek(cursor) == byte;
  if (found) cursor->at++;
  return found;
}

FJ_INLINE bool iso_at_digit(const IsoCursor *cursor) {
  return (uint8_t)(iso_peek(cursor) - '0') <= 9;
}

FJ_INLINE void iso_skip_blanks(IsoCursor *cursor) {
  while (iso_is_blank(iso_peek(cursor))) cursor->at++;
}

/* Takes a word of lower-case letters, written in any case. */
FJ_INLINE bool iso_take_word(IsoCursor *cursor, const char *word) {
  IsoCursor ahead = *cursor;
  for (; *word; word++, ahead.at++) {
    if ((iso_peek(&ahead) | ('a' - 'A')) != *word) return false;
  }
  *cursor = ahead;
  return true;
}

/* Takes up to `most` digits, and returns how many there were. */
FJ_INLINE uint32_t iso_take_digits(IsoCursor *cursor, uint32_t most, uint32_t *number) {
  uint32_t count = 0;
  for (*number = 0; count < most && iso_at_digit(cursor); count++) {
    *number = *number * 10 + (uint32_t)(*cursor->at++ - '0');
  }
  return count;
}

FJ_INLINE bool iso_take_pair(IsoCursor *cursor, uint32_t *number) {
  return iso_take_digits(cursor, 2, number) == 2;
}

FJ_INLINE FjTimeForm iso_read_date(IsoCursor *cursor, IsoFields *fields) {
  const uint8_t *start = cursor->at;
  if (iso_take_digits(cursor, 4, &fields->year) < 4) return FJ_FORM_NONE;
  const uint8_t separator = iso_peek(cursor);
  if (separator != '-' && separator != '/' && separator != '.') return FJ_FORM_NONE;
  cursor->at++;
  if (iso_take_digits(cursor, 2, &fields->month) == 0 || !iso_take(cursor, separator) ||
      iso_take_digits(cursor, 2, &fields->day) == 0) {
    return FJ_FORM_NONE;
  }
  return separator == '-' && cursor->at - start == FJ_SPELT_DATE ? FJ_FORM_ISO : FJ_FORM_YEAR_FIRST;
}

FJ_INLINE bool iso_read_fraction(IsoCursor *cursor, IsoFields *fields) {
  static const uint32_t scales[FRACTION_DIGITS + 1] = {0,     100000000, 10000000, 1000000, 100000,
                                                       10000, 1000,      100,      10,      1};
  if (!iso_take(cursor, '.') && !iso_take(cursor, ',')) return true;
  const uint32_t digits = iso_take_digits(cursor, FRACTION_DIGITS, &fields->nanosecond);
  fields->nanosecond *= scales[digits];
  while (iso_at_digit(cursor)) cursor->at++;
  return digits > 0;
}

FJ_INLINE bool iso_read_clock(IsoCursor *cursor, IsoFields *fields) {
  if (iso_take_digits(cursor, 2, &fields->hour) == 0 || !iso_take(cursor, ':') ||
      !iso_take_pair(cursor, &fields->minute)) {
    return false;
  }
  return !iso_take(cursor, ':') ||
         (iso_take_pair(cursor, &fields->second) && iso_read_fraction(cursor, fields));
}

/* Reads all that is left, which must be a zone or nothing. */
FJ_INLINE bool iso_read_zone(IsoCursor *cursor, int32_t *zone) {
  iso_skip_blanks(cursor);
  const uint8_t sign = iso_peek(cursor);
  if (sign == '+' || sign == '-') {
    uint32_t hours = 0, minutes = 0;
    cursor->at++;
    if (!iso_take_pair(cursor, &hours)) return false;
    if ((iso_take(cursor, ':') || iso_at_digit(cursor)) && !iso_take_pair(cursor, &minutes)) {
      return false;
    }
    if (hours >= 24 || minutes >= 60) return false;
    *zone = (sign == '-' ? -60 : 60) * (int32_t)(hours * 60 + minutes);
  } else if (!iso_take_word(cursor, "z")) {
    iso_take_word(cursor, "utc");
  }
  return cursor->at == cursor->end;
}

FJ_INLINE bool iso_clock_is_valid(const IsoFields *fields) {
  return fields->minute < 60 && fields->second < 60;
}

FJ_INLINE int64_t iso_clock_seconds(const IsoFields *fields) {
  return (fields->hour * INT64_C(60) + fields->minute) * 60 + fields->second;
}

FJ_INLINE bool iso_date_is_valid(const IsoFields *fields) {
  static const uint8_t lengths[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const uint32_t year = fields->year;
  if (fields->month - 1 >= 12 || fields->day - 1 >= lengths[fields->month - 1]) return false;
  /* One test, so that it is seldom true and the processor predicts it. */
  return fields->month * 32 + fields->day != 2 * 32 + 29 ||
         (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* ISO 8601 has 24:00 for the end of a day. */
FJ_INLINE bool iso_hour_is_valid(const IsoFields *fields) {
  return fields->hour < 24 ||
         (iso_clock_seconds(fields) == FJ_SECONDS_PER_DAY && fields->nanosecond == 0);
}

FJ_INLINE FjReading iso_read_instant(IsoCursor cursor) {
  IsoFields fields = {0};
  FjReading reading = {.form = iso_read_date(&cursor, &fields)};
  if (reading.form == FJ_FORM_NONE) return reading;
  const uint8_t *after_date = cursor.at;
  iso_skip_blanks(&cursor);
  const bool timed = cursor.at > after_date ? iso_at_digit(&cursor) : iso_take_word(&cursor, "t");
  if ((timed && !iso_read_clock(&cursor, &fields)) || !iso_read_zone(&cursor, &reading.zone) ||
      !iso_date_is_valid(&fields) || !iso_clock_is_valid(&fields) || !iso_hour_is_valid(&fields)) {
    return (FjReading){FJ_FORM_NONE};
  }
  const int64_t days = fj_calendar_days((int32_t)fields.year, fields.month, fields.day);
  reading.time = (FjTime){days * FJ_SECONDS_PER_DAY + iso_clock_seconds(&fields) - reading.zone,
                          (int32_t)fields.nanosecond};
  return reading;
}

static FjReading iso_read_time_of_day(IsoCursor cursor) {
  IsoFields fields = {0};
  if (!iso_read_clock(&cursor, &fields) || cursor.at < cursor.end || !iso_clock_is_valid(&fields) ||
      fields.hour >= HOURS_OF_A_TIME_OF_DAY) {
    return (FjReading){FJ_FORM_NONE};
  }
  return (FjReading){FJ_FORM_TIME_OF_DAY,
                     .time = {iso_clock_seconds(&fields), (int32_t)fields.nanosecond}};
}

static FjReading iso_read_infinity(IsoCursor cursor) {
  const bool past = iso_take(&cursor, '-');
  if (!past) iso_take(&cursor, '+');
  if (!iso_take_word(&cursor, "inf")) return (FjReading){FJ_FORM_NONE};
  iso_take_word(&cursor, "inity");
  return (FjReading){cursor.at == cursor.end ? FJ_FORM_ISO : FJ_FORM_NONE,
                     .time.seconds = past ? FJ_INFINITE_PAST : FJ_INFINITE_FUTURE};
}

FJ_INLINE IsoCursor iso_cursor(FjValue text) {
  IsoCursor cursor = {text.bytes, text.bytes + text.size};
  iso_skip_blanks(&cursor);
  while (cursor.end > cursor.at && iso_is_blank(cursor.end[-1])) cursor.end--;
  return cursor;
}

FjReading fj_iso8601_read(FjValue text) {
  assert(text.type == FJ_TEXT);
  const IsoCursor cursor = iso_cursor(text);
  if (!iso_at_digit(&cursor)) return iso_read_infinity(cursor);
  const FjReading reading = iso_read_instant(cursor);
  return reading.form != FJ_FORM_NONE ? reading : iso_read_time_of_day(cursor);
}

FjValue fj_iso8601_key(FjValue value, FjSpelt *room) {
  if (value.type != FJ_TEXT) return value;
  const FjReading reading = fj_iso8601_read(value);
  return reading.form == FJ_FORM_ISO ? fj_instant(reading.time, room) : value;
}

uint32_t fj_iso8601_append_run(const FjColumn *values, uint32_t first, FjColumn *to) {
  assert(to->rows + (values->rows - first) <= to->capacity);
  const FjColumn from = *values;
  FjCell *restrict cells = to->cells + to->rows;
  uint32_t row = first;
  for (; row < from.rows && from.types[row] == FJ_TEXT; row++) {
    const FjReading reading =
        iso_read_instant(iso_cursor(fj_cell_value(FJ_TEXT, from.cells[row], from.bytes)));
    if (reading.form != FJ_FORM_ISO || !fj_instant_is_narrow(reading.time)) break;
    cells[row - first].integer = fj_narrow_instant(reading.time).integer;
  }
  fj_column_claim(to, row - first, FJ_INSTANT);
  return row;
}
