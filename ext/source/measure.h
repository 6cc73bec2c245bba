/* How near, nearest and closest read their operands: as numbers, instants or times of day, whatever
** the spelling. Each key holds one kind of value, its domain, which the first value decides, and
** the two keys of a condition must agree. So a set of values is refused in any order or in none. */
#ifndef FJ_MEASURE_H
#define FJ_MEASURE_H

#include "ext/source/convert.h"
#include "ext/source/scanner.h"

/* The values of one operand in the rows that a scanner has just given. */
typedef struct FjOperandBatch {
  FjScanner *scanner;
  FjConverter *converter;
  FjColumn values;
  const FjCell *passed; /* 0 in the rows that the side's filters reject; NULL if it has none */
} FjOperandBatch;

/* Appends a MEASURED or TOLERANCE key for each value. Those of rejected rows are not checked. */
bool fj_measure(const FjOperandBatch *batch, FjKey *key, FjColumn *to);

/* Once a batch's keys are in: checks that the sides agree, and puts tolerances in their units. */
bool fj_measure_check_sides(FjScanner *const scanners[2]);

/* The .distance of two keys of a condition. */
FjValue fj_measure_distance(const FjPlan *plan, uint32_t condition, FjValue a, FjValue b);

#endif
