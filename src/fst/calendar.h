/* R's dates and date-times as the text that SQLite's date functions read. */
#ifndef FJ_FST_CALENDAR_H
#define FJ_FST_CALENDAR_H

#include <math.h>

#include "src/base/calendar.h"
#include "src/fst/format.h"

/* A moment is in microseconds from the start of year 0, or is one of these. */
enum { FST_NO_MOMENT = -1, FST_DISTANT_PAST = -2, FST_DISTANT_FUTURE = -3 };

/* From days or seconds since 1970. NaN is FST_NO_MOMENT. Text keeps its order only over four-digit
** years, so a moment beyond them becomes infinite. The end of 9999 is a common stand-in for
** "never", and west of Greenwich it is such a moment. */
static inline int64_t fj_fst_moment(double value, FstMeaning meaning) {
  if (isnan(value)) return FST_NO_MOMENT;
  const int64_t second = FJ_SECOND / FJ_MICROSECOND;
  const int64_t overflow = value < 0 ? FST_DISTANT_PAST : FST_DISTANT_FUTURE;
  const int64_t unit = meaning == FST_DAYS ? FJ_SECONDS_PER_DAY * second : second;
  const int64_t end = (FJ_YEAR_10000 - FJ_YEAR_0) * second;
  if (fabs(value) * (double)unit >= (double)end) return overflow;
  const int64_t whole = (int64_t)value - (value < (double)(int64_t)value);
  int64_t moment = whole * unit - FJ_YEAR_0 * second;
  if (meaning == FST_SECONDS) moment += (int64_t)((value - (double)whole) * (double)second + 0.5);
  return moment >= 0 && moment < end ? moment : overflow;
}

FJ_INLINE FjTime fj_fst_moment_time(int64_t moment) {
  if (moment < 0) {
    return (FjTime){moment == FST_DISTANT_PAST ? FJ_INFINITE_PAST : FJ_INFINITE_FUTURE, 0};
  }
  const int64_t per_second = FJ_SECOND / FJ_MICROSECOND;
  return (FjTime){FJ_YEAR_0 + moment / per_second, (int32_t)(moment % per_second * FJ_MICROSECOND)};
}

/* How much of a time's canonical spelling a column with this meaning shows. */
FJ_INLINE uint32_t fj_fst_time_length(FjTime time, FstMeaning meaning) {
  const uint32_t length = fj_calendar_shortest(time);
  return length == FJ_SPELT_DATE && meaning == FST_SECONDS ? FJ_SPELT_SECONDS : length;
}

#endif
