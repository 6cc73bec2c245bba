#include "src/storage/iso8601.h"

#include "src/storage/value.h"

enum { ISO_FRACTION_DIGITS = 9 };

static const FjReading iso_no_time = {.form = FJ_FORM_NONE};

/* The text that is still to be read. */
typedef struct IsoCursor {
  const uint8_t *at, *end;
} IsoCursor;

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

FJ_INLINE FjTimeForm iso_read_date(IsoCursor *cursor, FjCivil *civil) {
  const uint8_t *start = cursor->at;
  if (iso_take_digits(cursor, 4, &civil->year) < 4) return FJ_FORM_NONE;
  const uint8_t separator = iso_peek(cursor);
  if (separator != '-' && separator != '/' && separator != '.') return FJ_FORM_NONE;
  cursor->at++;
  if (iso_take_digits(cursor, 2, &civil->month) == 0 || !iso_take(cursor, separator) ||
      iso_take_digits(cursor, 2, &civil->day) == 0) {
    return FJ_FORM_NONE;
  }
  return separator == '-' && cursor->at - start == FJ_SPELT_DATE ? FJ_FORM_ISO : FJ_FORM_YEAR_FIRST;
}

FJ_INLINE bool iso_read_fraction(IsoCursor *cursor, FjCivil *civil) {
  static const uint32_t scales[ISO_FRACTION_DIGITS + 1] = {
      0, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
  if (!iso_take(cursor, '.') && !iso_take(cursor, ',')) return true;
  const uint32_t digits = iso_take_digits(cursor, ISO_FRACTION_DIGITS, &civil->nanosecond);
  civil->nanosecond *= scales[digits];
  while (iso_at_digit(cursor)) cursor->at++;
  return digits > 0;
}

FJ_INLINE bool iso_read_clock(IsoCursor *cursor, FjCivil *civil) {
  if (iso_take_digits(cursor, 2, &civil->hour) == 0 || !iso_take(cursor, ':') ||
      !iso_take_pair(cursor, &civil->minute)) {
    return false;
  }
  return !iso_take(cursor, ':') ||
         (iso_take_pair(cursor, &civil->second) && iso_read_fraction(cursor, civil));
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

/* Accepts what fj_civil_is_ordinary does, and also a leap day and 24:00 for the end of a day. */
FJ_INLINE bool iso_is_valid(FjCivil civil) {
  const bool leap_year = civil.year % 4 == 0 && (civil.year % 100 != 0 || civil.year % 400 == 0);
  if (civil.month == 2 && civil.day == 29 && leap_year) civil.day--;
  if (civil.hour == 24 && !(civil.minute | civil.second | civil.nanosecond)) civil.hour--;
  return fj_civil_is_ordinary(civil);
}

/* `end` is where the text ended before its blanks were trimmed. */
FJ_INLINE FjReading iso_read_instant(IsoCursor cursor, const uint8_t *end) {
  FjCivil civil = {0};
  FjReading reading = {.form = iso_read_date(&cursor, &civil)};
  if (reading.form == FJ_FORM_NONE) return reading;
  IsoCursor clock = cursor;
  iso_skip_blanks(&clock);
  if (clock.at > cursor.at ? iso_at_digit(&clock) : iso_take_word(&clock, "t")) {
    if (!iso_read_clock(&clock, &civil)) return iso_no_time;
    cursor = clock;
  }
  reading.tail = (uint32_t)(end - cursor.at);
  if (!iso_read_zone(&cursor, &reading.zone) || !iso_is_valid(civil)) return iso_no_time;
  reading.time = fj_civil_time(civil, reading.zone);
  return reading;
}

static FjReading iso_read_time_of_day(IsoCursor cursor) {
  FjCivil civil = {.year = 1970, .month = 1, .day = 1};
  if (!iso_read_clock(&cursor, &civil) || cursor.at < cursor.end) return iso_no_time;
  /* Timetables count the small hours as part of the day before, as in 25:10. */
  if (civil.hour >= 24) {
    civil.hour -= 24;
    civil.day++;
  }
  return (FjReading){fj_civil_is_ordinary(civil) ? FJ_FORM_TIME_OF_DAY : FJ_FORM_NONE,
                     .time = fj_civil_time(civil, 0)};
}

static FjReading iso_read_infinity(IsoCursor cursor) {
  const bool past = iso_take(&cursor, '-');
  if (!past) iso_take(&cursor, '+');
  if (!iso_take_word(&cursor, "inf")) return iso_no_time;
  iso_take_word(&cursor, "inity");
  return (FjReading){cursor.at == cursor.end ? FJ_FORM_ISO : FJ_FORM_NONE,
                     .time.seconds = past ? FJ_INFINITE_PAST : FJ_INFINITE_FUTURE};
}

FjReading fj_iso8601_read(FjValue text) {
  assert(text.type == FJ_TEXT);
  IsoCursor cursor = {text.bytes, text.bytes + text.size};
  iso_skip_blanks(&cursor);
  while (cursor.end > cursor.at && iso_is_blank(cursor.end[-1])) cursor.end--;
  if (!iso_at_digit(&cursor)) return iso_read_infinity(cursor);
  const FjReading reading = iso_read_instant(cursor, text.bytes + text.size);
  return reading.form != FJ_FORM_NONE ? reading : iso_read_time_of_day(cursor);
}

FjValue fj_iso8601_key(FjValue value, FjSpelt *room) {
  if (value.type != FJ_TEXT) return value;
  const FjReading reading = fj_iso8601_read(value);
  return reading.form == FJ_FORM_ISO ? fj_instant(reading.time, room) : value;
}

/* Whether the text is a prefix of how its fj_iso8601_key is spelt, be it a valid instant or not.
** That is so if it is a date, or a date and a clock with seconds in the canonical spelling. */
FJ_INLINE bool iso_starts_own_key(FjValue text) {
  const uint8_t *at = text.bytes;
  if (text.size < FJ_SPELT_DATE || at[4] != '-' || at[7] != '-') return false;
  if (text.size == FJ_SPELT_DATE) return true;
  if (text.size < FJ_SPELT_SECONDS || text.size > FJ_SPELT_IN_FULL) return false;
  bool canonical = at[10] == ' ' && at[11] >= '0' && (at[11] != '2' || at[12] != '4') &&
                   at[13] == ':' && at[16] == ':';
  for (uint32_t i = FJ_SPELT_SECONDS; i < text.size; i++) {
    canonical &= i == FJ_SPELT_SECONDS ? at[i] == '.' : at[i] >= '0' && at[i] <= '9';
  }
  return canonical;
}

/* Most text is stored in the canonical spelling, and can then be sorted without being read. */
int32_t fj_iso8601_compare(FjValue a, FjValue b) {
  const int32_t order = memcmp(a.bytes, b.bytes, FJ_MIN(a.size, b.size));
  if (order == 0 ? a.size == b.size : iso_starts_own_key(a) && iso_starts_own_key(b)) return order;
  FjSpelt a_room, b_room;
  return fj_compare(fj_iso8601_key(a, &a_room), fj_iso8601_key(b, &b_room));
}
