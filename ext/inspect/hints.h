/* Finds the likely mistakes that fjoin_summary points out. */
#ifndef FJ_HINTS_H
#define FJ_HINTS_H

#include "ext/exec/execution.h"
#include "ext/inspect/time_hints.h"

/* Starts zeroed. */
typedef struct FjHints {
  FjHint hints[FJ_HINT_KINDS];
  const FjPlan *plan;
  FjTimeHints *times;
  struct FjKeyTraits *traits; /* of each condition on each side */
  bool text, empty[2];        /* seen among the equalities' keys */
} FjHints;

/* Has the hints watch the values that an execution reads. */
bool fj_hints_watch(FjHints *hints, FjExecution *execution);
/* Call after the census, before the execution is freed. */
void fj_hints_conclude(FjHints *hints, const FjStatistics *statistics);
/* Reads the sources again, if what was seen gives cause, to find the keys that nearly match. */
bool fj_hints_investigate(FjHints *hints, FjCall *call, const FjBoundJoin *join,
                          const FjStatistics *statistics);

#endif
