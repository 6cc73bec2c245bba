/* The message for a row that breaks `validate` or `require`. */
#ifndef FJ_VIOLATION_H
#define FJ_VIOLATION_H

#include "ext/run/reader.h"
#include "src/join.h"

/* Keeps the values that a message would quote, if the rules check anything. */
void fj_violation_plan(FjPlan *plan);
/* For FjJoinPlan, with both sides' readers as its state. */
void fj_violation_report(void *readers, const FjViolation *violation);

#endif
