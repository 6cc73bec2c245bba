/* Reading less of an ordinary table: only the rows that the outer query's WHERE clause allows, and
** only those that can match a much smaller side. */
#ifndef FJ_NARROW_H
#define FJ_NARROW_H

#include "ext/run/reader.h"

/* A term of the outer query on one of the join's outputs. */
typedef struct FjConstraint {
  uint32_t output;
  FjComparison comparison;
  const char *collation;
  bool literal; /* the value is written in the statement */
  sqlite3_value *value;
} FjConstraint;

/* What one side's scanner borrows. Starts zeroed. */
typedef struct FjNarrowing {
  FjRestriction *restrictions;
  uint32_t restriction_count;
  FjColumn rowids;
} FjNarrowing;

/* Narrows the readers as far as is safe, for which it may read a little. */
bool fj_narrow(FjNarrowing narrowings[2], FjReader readers[2], const FjConstraint *constraints,
               uint32_t count);
void fj_narrow_free(const FjContext *context, FjNarrowing *narrowing);

#endif
