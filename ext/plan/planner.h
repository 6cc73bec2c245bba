/* Makes the plan for a bound join. It asks SQLite about collations and functions, but reads no
** rows. */
#ifndef FJ_PLANNER_H
#define FJ_PLANNER_H

#include "ext/plan/plan.h"

/* NULL on failure. The plan refers to the call and the join, but not to the request. */
const FjPlan *fj_plan_join(FjCall *call, const FjBoundJoin *join, const FjRequest *request);
void fj_plan_free(const FjPlan *plan);

#endif
