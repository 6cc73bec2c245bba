/* Reading less of an ordinary table: only the rows that the outer query's WHERE clause allows, or,
** through an index that the table already has, only those that can match a much smaller side. */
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

/* One side's share. Starts zeroed. */
typedef struct FjNarrowing {
  FjRestriction *restrictions;
  uint32_t restriction_count;
  uint32_t rowid_column; /* of the engine's table, if the side may be narrowed */
  FjColumn rowids;       /* the rows to read, if an index has listed them */
  FjColumn all_rowids;   /* loaded when a true position is asked for */
} FjNarrowing;

/* Takes the constraints that are safe, and adds what it needs to the plan. */
void fj_narrow_plan(FjNarrowing *narrowing, FjPlan *plan, FjSide side,
                    const FjConstraint *constraints, uint32_t count);
/* Narrows the readers, which may read a little. With `every_row`, rows without a partner matter. */
bool fj_narrow_apply(FjNarrowing narrowings[2], FjReader readers[2], bool every_row);
void fj_narrow_free(const FjContext *context, FjNarrowing *narrowing);

/* The position that a row would have if its source had not been narrowed. */
uint32_t fj_narrow_position(FjNarrowing *narrowing, const FjScanner *scanner, const FjTable *table,
                            uint32_t row);

#endif
