/* One run of a plan: opens the sources, and feeds them to the engine. */
#ifndef FJ_EXECUTION_H
#define FJ_EXECUTION_H

#include "ext/source/reader.h"
#include "src/exec/join.h"

typedef struct FjExecution FjExecution;

/* NULL on failure. The plan must outlive the execution. The observer may be zeroed. */
FjExecution *fj_execution_new(const FjPlan *plan, FjObserver observer);
/* Before that is built: about how many rows a source has, or 0 if there is no telling. */
uint32_t fj_execution_estimate(FjExecution *execution, FjSide side);
/* Before that too: whether a source has fewer rows than this, which takes reading them. */
bool fj_execution_is_small(FjExecution *execution, FjSide side, uint32_t rows);
/* Reads and builds all that must come before the first pair. */
bool fj_execution_build(FjExecution *execution);
/* Both steps. */
FjExecution *fj_execution_open(const FjPlan *plan, FjObserver observer);
void fj_execution_close(FjExecution *execution);

/* As fj_join_next. */
const FjPairs *fj_execution_next(FjExecution *execution);
/* As fj_theta_scores. */
bool fj_execution_scores(FjExecution *execution, const FjPairs *pairs, FjColumn *to);
/* As fj_join_folds and fj_join_lasting_batch. */
bool fj_execution_folds(const FjExecution *execution);
const FjBatch *fj_execution_lasting_batch(const FjExecution *execution);
/* The column whose rows a column of one side's batches has by number, or NULL if it has values. */
const FjColumn *fj_execution_referent(const FjExecution *execution, FjSide side, uint32_t column);
/* Instead of those, if the plan is for statistics. */
bool fj_execution_statistics(FjExecution *execution, FjStatistics *statistics);
/* Frees all but what fj_execution_rowid needs. */
void fj_execution_stop(FjExecution *execution);

/* About how many rows of the sources at the bottom of the nest the run has looked at so far, kept
** or not. A filtered scan counts all that it passed over, and a seek only those that it found. */
uint64_t fj_execution_rows_visited(FjExecution *execution);
/* About how many a run with no pushdown would look at. It may run SQL. A source that tells no size
** counts for the rows that it has shown. */
uint64_t fj_execution_source_rows(FjExecution *execution);

/* Turns an id from fj_projection_pair_id into the result's rowid, which has the two rows' positions
** in their sources. Finding those may take a scan, if rows have been left out. */
int64_t fj_execution_rowid(FjExecution *execution, int64_t pair_id);

#endif
