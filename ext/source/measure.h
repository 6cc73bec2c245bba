/* How near, nearest and closest read their operands: as numbers, instants or times of day, whatever
** the spelling. Each key holds one kind of value, its domain, which the first value decides, and
** the two keys of a condition must agree. So a set of values is refused in any order or in none. */
#ifndef FJ_MEASURE_H
#define FJ_MEASURE_H

#include "ext/source/convert.h"
#include "ext/source/misread.h"

/* What the two sides share while their keys are derived. The arrays are indexed by FjSide. */
typedef struct FjKeyState {
  FjConverter converter;
  FjSource *sources[2];
  FjSample *samples[2]; /* the first value of each of the plan's MEASURED keys */
} FjKeyState;

/* Appends a MEASURED or TOLERANCE key for each of the values that the side's source has just given.
** If the side has filters, `passed` is 0 in the rows that they reject, which are not checked. */
bool fj_measure(FjKeyState *state, FjSide side, const FjKey *key, FjColumn values,
                const FjCell *passed, FjColumn *to);

/* Once a batch's keys are in: checks that the two sides' domains agree, and suit the tolerance. */
bool fj_measure_check_sides(const FjKeyState *state);

#endif
