/* Has SQLite evaluate theta conditions, a batch of candidate pairs at a time. */
#ifndef FJ_THETA_H
#define FJ_THETA_H

#include "ext/plan/plan.h"
#include "ext/source/batch_table.h"

/* Set the plan and zero the rest. */
typedef struct FjThetaTester {
  const FjPlan *plan;
  /* For the conditions that are not compiled, and for all of them. Each has a statement for when
  ** the left row is given as parameters, when the right one is, and when neither is. */
  FjBatchTable tables[2][3];
} FjThetaTester;

/* An FjHostTest, whose state is the tester. */
bool fj_theta_test(void *state, const FjPairs *pairs, bool everything, uint8_t *keep);
void fj_theta_free(FjThetaTester *tester);

#endif
