#include "src/fst/calendar.h"

#include <math.h>

/* Text can keep its order only over four-digit years, so a moment beyond them overflows to
** infinity. The end of 9999 is a common stand-in for "never", and west of Greenwich it is such a
** moment. */
int64_t fj_fst_moment(double value, FstMeaning meaning) {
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
