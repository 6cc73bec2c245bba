/* Has SQLite evaluate theta conditions and scores, a batch of pairs at a time. */
#ifndef FJ_THETA_H
#define FJ_THETA_H

#include "ext/plan/plan.h"
#include "ext/source/convert.h"

/* Set the plan and the converter, and zero the rest. */
typedef struct FjThetaTester {
  const FjPlan *plan;
  FjConverter *converter;
  /* For the conditions that are not compiled, for all of them, and for the score. Each has a
  ** statement for when the left row is given as parameters, when the right one is, and when neither
  ** is. */
  FjBatchTable tables[3][3];
  sqlite3_stmt *comparison; /* of two scores */
  FjStack *stack;           /* for the score's program */
  FjColumn evaluated, scores, collated;
} FjThetaTester;

FjHostTest fj_theta_host(FjThetaTester *tester);
/* Appends the computed score of each pair, which is NULL for a padded one. */
bool fj_theta_scores(FjThetaTester *tester, const FjPairs *pairs, FjColumn *to);
void fj_theta_free(FjThetaTester *tester);

#endif
