/* The values that an aggregation's expressions can name besides the fields of the sources. */
#ifndef FJ_DERIVED_H
#define FJ_DERIVED_H

#include "ext/bind/binder.h"

/* Adds a value to the aggregation that is being read, and returns the reference to it. */
FjReference fj_derived_add(FjBinder *binder, FjOutput value);

/* Resolves a COLUMN with a bare name, if an aggregation gives that name a meaning that `on` does
** not. Otherwise it returns false without failing the call. */
bool fj_derived_resolve(FjBinder *binder, FjNode *node);

/* Has the join measure .distance, by its best condition or else by its first near. */
bool fj_distance_measure(FjBinder *binder);
/* Refuses a use of .rank in a join that has no best condition. */
bool fj_rank_check(FjBinder *binder);

#endif
