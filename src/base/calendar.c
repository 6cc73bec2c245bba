#include "src/base/calendar.h"

static const char *calendar_infinity(FjTime time) {
  return time.seconds < 0 ? "-Inf" : "Inf";
}

uint32_t fj_calendar_shortest(FjTime time) {
  if (fj_time_is_infinite(time)) return (uint32_t)strlen(calendar_infinity(time));
  if (time.nanoseconds == 0) {
    return time.seconds % FJ_SECONDS_PER_DAY ? FJ_SPELT_SECONDS : FJ_SPELT_DATE;
  }
  if (time.nanoseconds % FJ_MILLISECOND == 0) return FJ_SPELT_MILLISECONDS;
  return time.nanoseconds % FJ_MICROSECOND == 0 ? FJ_SPELT_MICROSECONDS : FJ_SPELT_IN_FULL;
}

FJ_INLINE uint8_t *calendar_pair(uint8_t *text, uint32_t value) {
  static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                              "25262728293031323334353637383940414243444546474849"
                              "50515253545556575859606162636465666768697071727374"
                              "75767778798081828384858687888990919293949596979899";
  assert(value < 100);
  memcpy(text, pairs + 2 * value, 2);
  return text + 2;
}

FJ_INLINE uint8_t *calendar_part(uint8_t *text, uint8_t separator, uint32_t value) {
  *text = separator;
  return calendar_pair(text + 1, value);
}

FJ_INLINE uint8_t *calendar_triple(uint8_t *text, uint32_t value) {
  return calendar_part(text, (uint8_t)('0' + value / 100), value % 100);
}

/* The reverse of fj_civil_time, for the date. */
static uint8_t *calendar_date(uint8_t *text, int64_t days) {
  const uint32_t quarters = 4 * (uint32_t)(days + FJ_SHIFTED_DAY_OF_1970) + 3;
  const uint32_t centuries = quarters / FJ_DAYS_IN_400_YEARS;
  const uint32_t in_century = quarters % FJ_DAYS_IN_400_YEARS | 3;
  const uint32_t fifths = 5 * (in_century % FJ_DAYS_IN_4_YEARS / 4) + 2;
  const uint32_t months_since_january = fifths / 153 + 2;
  /* This is 1000 more than the year, so that the year -1 is positive too. */
  const uint32_t year =
      100 * centuries + in_century / FJ_DAYS_IN_4_YEARS + months_since_january / 12 + 600;
  *text = (uint8_t)('0' + year / 1000 - 1);
  text = calendar_triple(text + 1, year % 1000);
  text = calendar_part(text, '-', months_since_january % 12 + 1);
  return calendar_part(text, '-', fifths % 153 / 5 + 1);
}

uint32_t fj_calendar_write(FjTime time, uint32_t length, uint8_t *text) {
  if (fj_time_is_infinite(time)) {
    length = fj_calendar_shortest(time);
    memcpy(text, calendar_infinity(time), length);
    return length;
  }
  const uint8_t *end = text + length;
  const int64_t days = fj_floor_divide(time.seconds, FJ_SECONDS_PER_DAY);
  text = calendar_date(text, days);
  if (text == end) return length;
  const uint32_t seconds = (uint32_t)(time.seconds - days * FJ_SECONDS_PER_DAY);
  text = calendar_part(text, ' ', seconds / 3600);
  text = calendar_part(text, ':', seconds / 60 % 60);
  text = calendar_part(text, ':', seconds % 60);
  if (text == end) return length;
  const uint32_t fraction = (uint32_t)time.nanoseconds;
  *text = '.';
  text = calendar_triple(text + 1, fraction / FJ_MILLISECOND);
  if (text < end) text = calendar_triple(text, fraction / FJ_MICROSECOND % 1000);
  if (text < end) calendar_triple(text, fraction % 1000);
  return length;
}

static uint32_t calendar_number(const uint8_t *text, uint32_t width) {
  int32_t number = 0;
  for (uint32_t i = 0; i < width; i++) number = number * 10 + (text[i] - '0');
  return (uint32_t)number;
}

FjTime fj_calendar_decode(const uint8_t *text, uint32_t size) {
  if (size != FJ_SPELT_IN_FULL) {
    assert(text[size - 1] == 'f');
    return (FjTime){*text == '-' ? FJ_INFINITE_PAST : FJ_INFINITE_FUTURE, 0};
  }
  const FjCivil civil = {calendar_number(text, 4),      calendar_number(text + 5, 2),
                         calendar_number(text + 8, 2),  calendar_number(text + 11, 2),
                         calendar_number(text + 14, 2), calendar_number(text + 17, 2),
                         calendar_number(text + 20, 9)};
  return fj_civil_time(civil, 0);
}
