/* Decides which rows a join may leave out without changing its result. Whether it pays to leave out
** those that the other side's keys rule out depends on the rows, and is left to exec/pushdown.h. */
#ifndef FJ_PUSHDOWN_RULES_H
#define FJ_PUSHDOWN_RULES_H

#include "ext/plan/plan.h"

/* Sets the plan's scan filters, pair filters and droppable rows. Its passes must be planned. */
bool fj_plan_pushdown(FjPlan *plan, const FjRequest *request);

/* The field that the condition equates, as it is stored, with the other side; or FJ_NO_FIELD. */
uint32_t fj_plan_key_field(const FjPlan *plan, uint32_t condition, FjSide side);

#endif
