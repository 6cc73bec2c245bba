/* One run of a described join: wires the sources to the engine. */
#ifndef FJ_EXECUTION_H
#define FJ_EXECUTION_H

#include "ext/exec/collation_ranks.h"
#include "ext/exec/pushdown.h"
#include "ext/exec/theta.h"
#include "src/exec/join.h"

typedef struct FjExecution {
  FjPlan plan;
  FjConverter converter;
  FjTheta theta;
  const FjOuterTerm *constraints;
  uint32_t constraint_count;
  FjPushdown pushdowns[2];
  FjReader readers[2];
  FjCollator collator;
  FjJoin *engine;
} FjExecution;

/* Plans the conditions. The caller may then add the columns that it wants to the plan. */
FjExecution *fj_execution_new(FjCall *call, const FjBoundJoin *join);
void fj_execution_free(FjExecution *execution);

/* Makes ready to yield pairs. The constraints only let rows be left out, so the caller must still
** test them. They are not needed after the first fj_execution_next. */
bool fj_execution_start(FjExecution *execution, const FjOuterTerm *constraints, uint32_t count);
/* As fj_join_next. */
const FjPairs *fj_execution_next(FjExecution *execution);
/* Frees all but what fj_execution_rowid needs. */
void fj_execution_stop(FjExecution *execution);

/* A number for pair i that is cheap to find, and from it one that is the same whatever the
** constraints. */
int64_t fj_execution_pair_id(const FjPairs *pairs, uint32_t i);
int64_t fj_execution_rowid(FjExecution *execution, int64_t pair_id);

/* Instead of starting. */
bool fj_execution_statistics(FjExecution *execution, FjStatistics *statistics);

#endif
