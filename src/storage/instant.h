/* Instants and durations as values of the engine.
**
** Nanoseconds over ten thousand years need 69 bits, so an instant has one of two forms. One in the
** years 1824 to 2115, as nearly all are, is an FJ_INSTANT: nanoseconds since 1970. Any other is
** FJ_TEXT, in the canonical spelling. An FJ_INSTANT sorts among text as if it were spelt out too,
** so the two forms can share a column, along with text that is no instant at all.
**
** A duration is an FJ_INTEGER of nanoseconds, or past 292 years an FJ_LONG_DURATION. */
#ifndef FJ_INSTANT_H
#define FJ_INSTANT_H

#include "src/base/calendar.h"
#include "src/storage/column.h"

/* An FJ_INSTANT is less than this many seconds from 1970, so that any two differ by an integer. */
#define FJ_INSTANT_SECONDS INT64_C(4600000000)
#define FJ_FIRST_INSTANT (-FJ_INSTANT_SECONDS * FJ_SECOND)
#define FJ_LAST_INSTANT (FJ_INSTANT_SECONDS * FJ_SECOND - 1)

/* A duration of this many seconds or more is an FJ_LONG_DURATION. */
#define FJ_LONG_SECONDS (INT64_MAX / FJ_SECOND)
/* No two dates are this many seconds apart, and every date is further from either infinity. */
#define FJ_INFINITE_GAP (INT64_C(1) << 40)

/* Holds the bytes of a value that is spelt out. */
typedef struct FjSpelt {
  uint8_t bytes[FJ_SPELT_IN_FULL];
} FjSpelt;

FJ_INLINE bool fj_instant_is_narrow(FjTime time) {
  return (uint64_t)(time.seconds + FJ_INSTANT_SECONDS) < 2 * FJ_INSTANT_SECONDS;
}

FJ_INLINE FjValue fj_narrow_instant(FjTime time) {
  return (FjValue){FJ_INSTANT, .integer = time.seconds * FJ_SECOND + time.nanoseconds};
}

/* The time as an FJ_INSTANT if it is narrow enough, and otherwise as text that lies in `room`. */
FjValue fj_instant(FjTime time, FjSpelt *room);

/* The reverse of that. */
FjTime fj_instant_time(FjValue instant);

/* An FJ_INSTANT as text. Any other value is returned as it is. */
FJ_INLINE FjValue fj_instant_spelt(FjValue value, FjSpelt *room) {
  if (value.type != FJ_INSTANT) return value;
  fj_calendar_write(fj_time(0, value.integer), FJ_SPELT_IN_FULL, room->bytes);
  return (FjValue){FJ_TEXT, FJ_SPELT_IN_FULL, .bytes = room->bytes};
}

/* Negative, zero or positive. */
int32_t fj_instant_compare_with_text(int64_t instant, FjValue text);

/* The duration between two instants, each in either form. */
FjValue fj_instants_apart(FjValue a, FjValue b);

/* The time, which is not negative, as a duration. */
FjValue fj_duration(FjTime time);
/* The duration in seconds. The distance to '-Inf' or 'Inf' is infinite. */
double fj_duration_seconds(FjValue duration);

/* The time of `number` units, each `unit` nanoseconds long. A real is rounded to the nanosecond, or
** to the microsecond if it is too large to tell nanoseconds apart. A finite number stops at
** FJ_LONGEST_TIME, and an infinite one gives FJ_ENDLESS_TIME, each with the number's sign. */
#define FJ_LONGEST_TIME (INT64_C(1) << 39)
#define FJ_ENDLESS_TIME (INT64_C(1) << 43)
FjTime fj_time_of_number(FjValue number, int64_t unit);

#endif
