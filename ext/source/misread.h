/* The errors for values that near, nearest and closest cannot use. Each shows the value, its row
** and the cure. The functions fail the call and return false. */
#ifndef FJ_MISREAD_H
#define FJ_MISREAD_H

#include "ext/common/spelling.h"
#include "ext/source/scanner.h"

typedef enum FjMisreading {
  FJ_MISREAD_UNKNOWN,  /* it has no distance from anything */
  FJ_MISREAD_ORDER,    /* its order as text would mislead closest */
  FJ_MISREAD_RANGE,    /* a number that the epoch puts outside the calendar */
  FJ_MISREAD_UNIT,     /* a number, where the tolerance is a duration */
  FJ_MISREAD_TOLERANCE /* a row's own tolerance is not a number */
} FjMisreading;

bool fj_misread_value(FjScanner *scanner, uint32_t condition, const FjSample *sample,
                      FjMisreading fault, FjUnsorted spelling);

/* For two values of different domains, each with the scanner that gave it. */
bool fj_misread_mixture(FjScanner *const scanners[2], uint32_t condition,
                        const FjSample *const samples[2]);

#endif
