/* gmtime_r alone takes longer than all of this, holds a lock that every thread shares,
** and on Windows knows nothing before 1970. */
#include "src/fst/calendar.h"

#include <math.h>

#define CALENDAR_SECOND INT64_C(1000000)
#define CALENDAR_DAY (86400 * CALENDAR_SECOND)

enum {
  CALENDAR_DAYS_TO_1970 = 719528,
  CALENDAR_DAYS_TO_10000 = 3652425,
  CALENDAR_DAYS_IN_400_YEARS = 146097,
  CALENDAR_DAYS_IN_4_YEARS = 1461,
  CALENDAR_DAYS_TO_MARCH = 60
};

/* Text can keep its order only over four-digit years, so a moment beyond them overflows to infinity.
** The end of 9999 is a common stand-in for "never", and west of Greenwich it is such a moment. */
int64_t fj_fst_moment(double value, FstMeaning meaning) {
  if (isnan(value)) return FST_NO_MOMENT;
  const int64_t overflow = value < 0 ? FST_DISTANT_PAST : FST_DISTANT_FUTURE;
  const int64_t unit = meaning == FST_DAYS ? CALENDAR_DAY : CALENDAR_SECOND;
  const int64_t end = CALENDAR_DAYS_TO_10000 * CALENDAR_DAY;
  if (fabs(value) * (double)unit >= (double)end) return overflow;
  const int64_t whole = (int64_t)value - (value < (double)(int64_t)value);
  int64_t moment = whole * unit + CALENDAR_DAYS_TO_1970 * CALENDAR_DAY;
  if (meaning == FST_SECONDS) moment += (int64_t)((value - (double)whole) * CALENDAR_SECOND + 0.5);
  return moment >= 0 && moment < end ? moment : overflow;
}

/* These sort before and after every date, as they should. */
static const char *calendar_infinity(int64_t moment) {
  return moment == FST_DISTANT_PAST ? "-Inf" : "Inf";
}

uint32_t fj_fst_moment_length(int64_t moment, FstMeaning meaning) {
  if (moment < 0) return (uint32_t)strlen(calendar_infinity(moment));
  if (meaning == FST_DAYS) return sizeof "YYYY-MM-DD" - 1;
  if (moment % CALENDAR_SECOND == 0) return sizeof "YYYY-MM-DD HH:MM:SS" - 1;
  return moment % 1000 == 0 ? sizeof "YYYY-MM-DD HH:MM:SS.SSS" - 1
                            : sizeof "YYYY-MM-DD HH:MM:SS.SSSSSS" - 1;
}

FJ_INLINE uint8_t *calendar_pair(uint8_t *text, uint32_t value) {
  static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                              "25262728293031323334353637383940414243444546474849"
                              "50515253545556575859606162636465666768697071727374"
                              "75767778798081828384858687888990919293949596979899";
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

/* Years here start in March, which puts leap days last, and count from -400 to stay positive. */
static uint8_t *calendar_date(uint8_t *text, uint32_t days) {
  const uint32_t quarters = 4 * (days + CALENDAR_DAYS_IN_400_YEARS - CALENDAR_DAYS_TO_MARCH) + 3;
  const uint32_t century = quarters / CALENDAR_DAYS_IN_400_YEARS;
  const uint32_t in_century = quarters % CALENDAR_DAYS_IN_400_YEARS | 3;
  const uint32_t year = 100 * century + in_century / CALENDAR_DAYS_IN_4_YEARS;
  /* Five months take 153 days. */
  const uint32_t fifths = 5 * (in_century % CALENDAR_DAYS_IN_4_YEARS / 4) + 2;
  const uint32_t months_since_january = fifths / 153 + 2;
  const uint32_t civil_year = year + months_since_january / 12 - 400;
  text = calendar_pair(calendar_pair(text, civil_year / 100), civil_year % 100);
  text = calendar_part(text, '-', months_since_january % 12 + 1);
  return calendar_part(text, '-', fifths % 153 / 5 + 1);
}

uint32_t fj_fst_moment_write(int64_t moment, FstMeaning meaning, uint8_t *text) {
  const uint32_t length = fj_fst_moment_length(moment, meaning);
  const uint8_t *end = text + length;
  if (moment < 0) {
    memcpy(text, calendar_infinity(moment), length);
    return length;
  }
  text = calendar_date(text, (uint32_t)(moment / CALENDAR_DAY));
  if (text == end) return length;
  const uint32_t seconds = (uint32_t)(moment % CALENDAR_DAY / CALENDAR_SECOND);
  const uint32_t fraction = (uint32_t)(moment % CALENDAR_SECOND);
  text = calendar_part(text, ' ', seconds / 3600);
  text = calendar_part(text, ':', seconds / 60 % 60);
  text = calendar_part(text, ':', seconds % 60);
  if (text == end) return length;
  *text = '.';
  text = calendar_triple(text + 1, fraction / 1000);
  if (text < end) calendar_triple(text, fraction % 1000);
  return length;
}
