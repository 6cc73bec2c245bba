/* Theta conditions: compiled for the engine where they are plain arithmetic and logic, and
** otherwise left to SQLite, a batch of candidate pairs at a time. */
#ifndef FJ_THETA_H
#define FJ_THETA_H

#include "ext/plan/plan.h"
#include "ext/source/batch_table.h"

/* Starts zeroed. */
typedef struct FjTheta {
  FjPlan *plan;
  bool *compiled; /* for each condition */
  bool has_subquery;
  /* For the conditions that are not compiled, and for all; then by the side bound, or neither. */
  FjBatchTable tables[2][3];
} FjTheta;

/* Whether the engine evaluates the condition itself, so long as the values are numbers. */
bool fj_theta_is_native(FjCall *call, const FjBoundJoin *join, const FjCondition *condition);

/* Adds the columns that the conditions use to the plan. */
void fj_theta_plan(FjTheta *theta, FjPlan *plan);
/* Once the plan has all its columns, completes its match. */
bool fj_theta_compile(FjTheta *theta);
void fj_theta_free(FjTheta *theta);

#endif
