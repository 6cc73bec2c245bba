/* Durations as people write them: '5 minutes', '1h30m', 'PT20M' and '00:20:00'. */
#ifndef FJ_DURATION_H
#define FJ_DURATION_H

#include "ext/bind/binder.h"

typedef enum FjDurationKind {
  FJ_NO_DURATION,
  FJ_DURATION_NUMBER, /* with no unit */
  FJ_DURATION_EXACT,
  FJ_DURATION_CALENDAR, /* it has months or years, whose lengths vary */
  FJ_DURATION_UNCLEAR   /* its only unit is M, which other tools use for months */
} FjDurationKind;

typedef struct FjDuration {
  FjDurationKind kind;
  bool negative;
  FjValue number; /* NUMBER, without its sign */
  FjTime time;    /* EXACT, likewise */
} FjDuration;

FjDuration fj_duration_read(FjBinder *binder, const char *text);

#endif
