/* Keys under an application's own collation. The API offers no way to call one, so both sides are
** read first, SQLite sorts their keys together, and each key is replaced by its rank. */
#ifndef FJ_COLLATION_RANKS_H
#define FJ_COLLATION_RANKS_H

#include "ext/plan/plan.h"
#include "src/storage/relation.h"

/* Starts zeroed. */
typedef struct FjCollator {
  FjRelation sides[2];
} FjCollator;

/* If the plan has such keys, reads the inputs and replaces them with ranked ones. */
bool fj_collator_rank(FjCollator *collator, const FjPlan *plan, FjInput inputs[2]);
void fj_collator_free(FjCollator *collator);

#endif
