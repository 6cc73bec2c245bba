/* The hints about dates under plain SQL, which compares them as text and does arithmetic on their
** years, and about intervals that lack an end. */
#ifndef FJ_TIME_HINTS_H
#define FJ_TIME_HINTS_H

#include "ext/inspect/hint.h"
#include "ext/plan/plan.h"

typedef struct FjTimeHints FjTimeHints;

/* Lives in the arena, and adds the columns that it needs to the request. Its findings go to `hints`,
** which is indexed by FjHintKind. */
FjTimeHints *fj_time_hints_new(FjArena *arena, const FjBoundJoin *join, FjRequest *request,
                               FjHint *hints);
/* Looks at the batch's rows from `first`. */
void fj_time_hints_observe(FjTimeHints *watch, const FjPlan *plan, FjSide side,
                           const FjBatch *batch, uint32_t first);
/* Call once both sides have been read. */
void fj_time_hints_conclude(const FjTimeHints *watch);

#endif
