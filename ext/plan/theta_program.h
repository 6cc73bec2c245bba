/* Compiles the theta conditions that are plain arithmetic and logic into a program for the engine.
** The rest are left to SQLite. */
#ifndef FJ_THETA_PROGRAM_H
#define FJ_THETA_PROGRAM_H

#include "ext/plan/plan.h"

/* Sets the theta part of the plan's match. The plan must have all of its columns. */
bool fj_plan_theta(FjPlan *plan);

#endif
