/* One run of a plan: opens the sources, and feeds them to the engine. */
#ifndef FJ_EXECUTION_H
#define FJ_EXECUTION_H

#include "ext/source/reader.h"
#include "src/exec/join.h"

typedef struct FjExecution FjExecution;

/* Reads and builds all that must come before the first pair. NULL on failure. The plan must outlive
** the execution. The observer may be zeroed. */
FjExecution *fj_execution_open(const FjPlan *plan, FjObserver observer);
void fj_execution_close(FjExecution *execution);

/* As fj_join_next. */
const FjPairs *fj_execution_next(FjExecution *execution);
/* Instead of that, if the plan is for statistics. */
bool fj_execution_statistics(FjExecution *execution, FjStatistics *statistics);
/* Frees all but what fj_execution_rowid needs. */
void fj_execution_stop(FjExecution *execution);

/* A result's rowid is made of its two rows' positions in their sources, which may take a scan to
** find if rows have been left out. A pair's id is made in the same way of the numbers that the
** engine gave those rows, so it costs nothing, and can later be turned into the rowid. */
int64_t fj_pair_id(const FjPairs *pairs, uint32_t i);
int64_t fj_execution_rowid(FjExecution *execution, int64_t pair_id);

#endif
