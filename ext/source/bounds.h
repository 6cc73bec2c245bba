/* Derives the keys that implied terms compare; see FjBound. */
#ifndef FJ_BOUNDS_H
#define FJ_BOUNDS_H

#include "ext/plan/plan.h"

/* Appends a key for each of the last `rows` values of the bound's columns. */
bool fj_derive_bounds(FjContext *context, const FjBound *bound, const FjColumn *columns,
                      uint32_t rows, FjColumn *to);

#endif
