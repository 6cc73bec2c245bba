/* Times as seconds and nanoseconds, and their one canonical spelling. The calendar is the proleptic
** Gregorian one, with no leap seconds. The C library's gmtime_r would take longer than all of this,
** holds a lock that every thread shares, and on Windows knows nothing before 1970. */
#ifndef FJ_CALENDAR_H
#define FJ_CALENDAR_H

#include "src/base/context.h"

/* An instant, counted from the start of 1970 in UTC, or a duration. */
typedef struct FjTime {
  int64_t seconds;
  int32_t nanoseconds; /* after those seconds: from 0 to FJ_SECOND - 1 */
} FjTime;

/* Units, in nanoseconds. */
#define FJ_MICROSECOND INT64_C(1000)
#define FJ_MILLISECOND INT64_C(1000000)
#define FJ_SECOND INT64_C(1000000000)
#define FJ_MINUTE (60 * FJ_SECOND)
#define FJ_HOUR (60 * FJ_MINUTE)
#define FJ_DAY (24 * FJ_HOUR)

enum { FJ_SECONDS_PER_DAY = 86400 };

/* The seconds at which these years start. */
#define FJ_YEAR_0 INT64_C(-62167219200)
#define FJ_YEAR_10000 INT64_C(253402300800)

/* The seconds that stand for '-Inf' and 'Inf'. Being finite, they need no special arithmetic. The
** past is the nearer to every date, since a tie between the two goes to the earlier. */
#define FJ_INFINITE_PAST (-(INT64_C(1) << 41))
#define FJ_INFINITE_FUTURE (INT64_C(1) << 42)

/* The lengths of the canonical spelling, YYYY-MM-DD HH:MM:SS.fffffffff, up to the end of each
** part. */
enum {
  FJ_SPELT_DATE = 10,
  FJ_SPELT_SECONDS = 19,
  FJ_SPELT_MILLISECONDS = 23,
  FJ_SPELT_MICROSECONDS = 26,
  FJ_SPELT_IN_FULL = 29
};

FJ_INLINE int64_t fj_floor_divide(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0);
}

/* `nanoseconds` may be negative, or more than a second. */
FJ_INLINE FjTime fj_time(int64_t seconds, int64_t nanoseconds) {
  const int64_t rest = nanoseconds % FJ_SECOND;
  return (FjTime){seconds + fj_floor_divide(nanoseconds, FJ_SECOND),
                  (int32_t)(rest < 0 ? rest + FJ_SECOND : rest)};
}

FJ_INLINE bool fj_time_is_infinite(FjTime time) {
  return time.seconds == FJ_INFINITE_PAST || time.seconds == FJ_INFINITE_FUTURE;
}

/* The functions on days count years from March, which puts leap days last, and from the year -400,
** which keeps every number positive. Five months then take 153 days. */
enum { FJ_DAYS_IN_400_YEARS = 146097, FJ_DAYS_IN_4_YEARS = 1461, FJ_SHIFTED_DAY_OF_1970 = 865565 };

/* A date and a time of day, as they are written. */
typedef struct FjCivil {
  uint32_t year, month, day, hour, minute, second, nanosecond;
} FjCivil;

/* Whether the date and time exist in every year, which 29 February and 24:00 do not. This function
** and the next have no branches, so that loops over them can be vectorised. */
FJ_INLINE bool fj_civil_is_ordinary(FjCivil civil) {
  /* Odd months are long until July, and even ones from August. */
  const uint32_t days = civil.month == 2 ? 28 : 30 + ((civil.month ^ civil.month >> 3) & 1);
  return (civil.month - 1 < 12) & (civil.day - 1 < days) & (civil.hour < 24) & (civil.minute < 60) &
         (civil.second < 60);
}

/* `zone` is the seconds by which the civil time is ahead of UTC. The year -1 may be given modulo
** 2^32. */
FJ_INLINE FjTime fj_civil_time(FjCivil civil, int32_t zone) {
  const uint32_t years = civil.year + 400 - (civil.month <= 2);
  const uint32_t months = civil.month <= 2 ? civil.month + 9 : civil.month - 3;
  const uint32_t centuries = years / 100;
  const uint32_t days = years * FJ_DAYS_IN_4_YEARS / 4 - centuries + centuries / 4 +
                        (153 * months + 2) / 5 + civil.day - 1;
  const int32_t clock = (int32_t)((civil.hour * 60 + civil.minute) * 60 + civil.second) - zone;
  return (FjTime){((int64_t)days - FJ_SHIFTED_DAY_OF_1970) * FJ_SECONDS_PER_DAY + clock,
                  (int32_t)civil.nanosecond};
}

/* The length of the canonical spelling without the groups of zeros at its end: a date alone for
** midnight, and a fraction of 3, 6 or 9 digits if there is one. */
uint32_t fj_calendar_shortest(FjTime time);

/* Writes the canonical spelling in UTC as far as one of the lengths above, and returns its length.
** The infinities are '-Inf' and 'Inf', which sort before and after every date. A zone can move an
** instant into the year -1 or 10000, which start with the bytes before '0' and after '9'. */
uint32_t fj_calendar_write(FjTime time, uint32_t length, uint8_t *text);
/* The time that fj_calendar_write has spelt in full. */
FjTime fj_calendar_decode(const uint8_t *text, uint32_t size);

#endif
