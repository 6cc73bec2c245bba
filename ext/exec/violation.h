/* The message for a row that breaks `validate` or `require`. */
#ifndef FJ_VIOLATION_H
#define FJ_VIOLATION_H

#include "ext/source/reader.h"
#include "src/exec/join.h"

/* Keeps the values that a message would quote, if the rules check anything. */
void fj_violation_plan(FjPlan *plan);
/* Fails the call. */
void fj_violation_report(FjReader readers[2], const FjViolation *violation);

#endif
