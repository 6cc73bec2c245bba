#include "src/storage/instant.h"

static_assert(FJ_YEAR_10000 - FJ_YEAR_0 < FJ_LONGEST_TIME && FJ_LONGEST_TIME < FJ_INFINITE_GAP,
              "a finite tolerance can reach every date and no infinity");
static_assert(FJ_INFINITE_FUTURE - FJ_INFINITE_PAST < FJ_ENDLESS_TIME,
              "an infinite tolerance reaches everything");

FjValue fj_instant(FjTime time, FjSpelt *room) {
  if (fj_instant_is_narrow(time)) return fj_narrow_instant(time);
  return (FjValue){FJ_TEXT, fj_calendar_write(time, FJ_SPELT_IN_FULL, room->bytes),
                   .bytes = room->bytes};
}

int32_t fj_instant_compare_with_text(int64_t instant, FjValue text) {
  /* The year starts with 1 or 2, which is enough to order an end date such as 9999-12-31. */
  if (text.size == 0 || text.bytes[0] < '1') return 1;
  if (text.bytes[0] > '2') return -1;
  FjSpelt spelt;
  fj_instant_spelt((FjValue){FJ_INSTANT, .integer = instant}, &spelt);
  const int32_t order = memcmp(spelt.bytes, text.bytes, FJ_MIN(text.size, FJ_SPELT_IN_FULL));
  return order != 0 ? order : FJ_SIGN_OF_DIFFERENCE(FJ_SPELT_IN_FULL, text.size);
}

FjTime fj_instant_time(FjValue instant) {
  assert(instant.type == FJ_INSTANT || instant.type == FJ_TEXT);
  return instant.type == FJ_INSTANT ? fj_time(0, instant.integer)
                                    : fj_calendar_decode(instant.bytes, instant.size);
}

static FjTime instant_time_negated(FjTime time) {
  return fj_time(-time.seconds, -time.nanoseconds);
}

FjValue fj_instants_apart(FjValue a, FjValue b) {
  const FjTime x = fj_instant_time(a), y = fj_instant_time(b);
  const FjTime gap = fj_time(x.seconds - y.seconds, x.nanoseconds - y.nanoseconds);
  return fj_duration(gap.seconds < 0 ? instant_time_negated(gap) : gap);
}

FjValue fj_duration(FjTime time) {
  assert(time.seconds >= 0 && time.seconds <= FJ_ENDLESS_TIME);
  if (time.seconds < FJ_LONG_SECONDS) {
    return fj_integer(time.seconds * FJ_SECOND + time.nanoseconds);
  }
  return (FjValue){FJ_LONG_DURATION, (uint32_t)(time.nanoseconds % FJ_MICROSECOND),
                   .integer = time.seconds * (FJ_SECOND / FJ_MICROSECOND) +
                              time.nanoseconds / FJ_MICROSECOND};
}

double fj_duration_seconds(FjValue duration) {
  if (duration.type == FJ_INTEGER) return (double)duration.integer / (double)FJ_SECOND;
  const int64_t per_second = FJ_SECOND / FJ_MICROSECOND;
  const int64_t seconds = duration.integer / per_second;
  const int64_t nanoseconds = duration.integer % per_second * FJ_MICROSECOND + duration.size;
  if (seconds >= FJ_INFINITE_GAP) return INFINITY;
  return (double)seconds + (double)nanoseconds / (double)FJ_SECOND;
}

FJ_INLINE FjTime instant_time_of_units(int64_t count, int64_t unit) {
  if (unit >= FJ_SECOND) return (FjTime){count * (unit / FJ_SECOND), 0};
  const int64_t per_second = FJ_SECOND / unit;
  return fj_time(count / per_second, count % per_second * unit);
}

/* `count` is not negative. */
static FjTime instant_time_of_real(double count, int64_t unit) {
  /* Only a count of nanoseconds can be in range and too large for an integer. */
  if (count >= 0x1p63) {
    const double rest = fmod(count, (double)FJ_SECOND);
    return (FjTime){llround((count - rest) / (double)FJ_SECOND), (int32_t)rest};
  }
  const int64_t whole = (int64_t)count;
  const bool coarse = unit > FJ_MICROSECOND && count * (double)unit >= 0x1p52;
  const int64_t grain = coarse ? FJ_MICROSECOND : 1;
  const int64_t grains_per_unit = unit / grain;
  const FjTime time = instant_time_of_units(whole, unit);
  const int64_t fraction = llround((count - (double)whole) * (double)grains_per_unit) * grain;
  return fj_time(time.seconds, time.nanoseconds + fraction);
}

FjTime fj_time_of_number(FjValue number, int64_t unit) {
  const double count = fj_as_real(number);
  if (fabs(count) * (double)unit >= (double)FJ_LONGEST_TIME * (double)FJ_SECOND) {
    const int64_t most = isinf(count) ? FJ_ENDLESS_TIME : FJ_LONGEST_TIME;
    return (FjTime){count < 0 ? -most : most, 0};
  }
  if (number.type == FJ_INTEGER) return instant_time_of_units(number.integer, unit);
  return count < 0 ? instant_time_negated(instant_time_of_real(-count, unit))
                   : instant_time_of_real(count, unit);
}
