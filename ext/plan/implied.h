/* Gives the index what it can use of the conditions that it cannot serve as they are written. A theta
** condition with one clause adds implied terms to the match, and those with several add its arms. */
#ifndef FJ_IMPLIED_H
#define FJ_IMPLIED_H

#include "ext/plan/plan.h"

/* A step of the planner, after fj_plan_conditions. */
void fj_plan_implied(FjPlan *plan);

#endif
