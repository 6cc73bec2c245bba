/* How near, nearest and closest read their operands: as numbers, instants or times of day, whatever
** the spelling. Each key holds one kind of value, its domain, which the first value decides, and
** the two keys of a condition must agree. So a set of values is refused in any order or in none. */
#ifndef FJ_MEASURE_H
#define FJ_MEASURE_H

#include "ext/source/convert.h"
#include "ext/source/misread.h"

/* What has been learnt from both sides so far. The arrays are indexed by FjSide. */
typedef struct FjMeasures {
  FjSource *sources[2];
  FjSample *samples[2]; /* the first value of each of the plan's MEASURED keys */
} FjMeasures;

/* The raw values for one key, in the rows that a source has just given. */
typedef struct FjOperandBatch {
  FjSource *source;
  uint32_t key;
  FjConverter *converter;
  FjColumn values;
  const FjCell *passed; /* 0 in the rows that the side's filters reject; NULL if it has none */
} FjOperandBatch;

/* Appends a MEASURED or TOLERANCE key for each value. Those of rejected rows are not checked. */
bool fj_measure(const FjMeasures *measures, const FjOperandBatch *batch, FjColumn *to);

/* Once a batch's keys are in: checks that the two sides' domains agree, and suit the tolerance. */
bool fj_measure_check_sides(const FjMeasures *measures);

#endif
