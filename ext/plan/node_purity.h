/* What the planner may assume of an expression, when it wants to evaluate it more or less often than
** the SQL says. */
#ifndef FJ_NODE_PURITY_H
#define FJ_NODE_PURITY_H

#include "ext/plan/plan.h"

typedef struct FjNodePurity {
  bool uses[2];       /* by FjSide. A derived value uses both */
  bool deterministic; /* so once for a row does as well as once for each of its pairs */
  bool built_in;      /* it calls none of the application's functions, which may cost anything */
  bool may_fail;      /* some values make it an error, as malformed JSON does */
} FjNodePurity;

FjNodePurity fj_node_purity(FjPlan *plan, const FjNode *node);

/* Whether it can be evaluated for every row, even those that the user's conditions would keep from
** it, with no other effect than the time that this takes. */
bool fj_node_is_harmless(FjPlan *plan, const FjNode *node);

/* Whether it is NULL if all of its columns are. It must be deterministic. */
bool fj_node_is_strict(const FjPlan *plan, const FjNode *node);

#endif
