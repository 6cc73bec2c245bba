/* The values between which distances are taken: numbers, or dates as milliseconds. */
#ifndef FJ_MEASURE_H
#define FJ_MEASURE_H

#include "ext/run/convert.h"

/* Appends a MEASURED or TOLERANCE key for each value. Where `passed`, if given, is 0 the key is
** NULL and the value is not looked at. */
bool fj_measure(FjPlan *plan, FjConverter *converter, FjSide side, FjKey *key, FjColumn values,
                const FjCell *passed, FjColumn *to);

/* Once a batch's keys are in: checks that the sides agree, and puts tolerances in their units. */
bool fj_measure_settle(FjPlan *plan);

/* The .distance of two keys of a condition. */
FjValue fj_measure_distance(const FjPlan *plan, uint32_t condition, FjValue a, FjValue b);

/* Whether the value is text that starts with YYYY-MM-DD. */
bool fj_starts_with_date(FjValue value);

#endif
