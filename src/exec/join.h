/* The join engine, which runs the passes of a plan: two inputs in, batches of row pairs out. */
#ifndef FJ_JOIN_H
#define FJ_JOIN_H

#include "src/exec/join_plan.h"
#include "src/storage/relation.h"

typedef struct FjJoin FjJoin;

/* The plan must outlive the join. `host_test` is needed only for theta conditions. */
FjJoin *fj_join_open(FjContext *context, const FjJoinPlan *plan, const FjInput inputs[2],
                     FjHostTest host_test);
void fj_join_close(FjJoin *join);

/* A row that breaks `validate` (two partners) or `require` (none). */
typedef struct FjViolation {
  FjSide side;
  const FjBatch *batch; /* valid until the join is closed */
  uint32_t row;
  uint32_t partner_count;
  uint32_t partners[2]; /* their positions */
} FjViolation;

typedef enum FjBuildOutcome {
  FJ_BUILD_READY,
  /* Unique keys have proved `validate`, and no row of the probe side has been asked for. So its
  ** input may still be told to leave rows out. */
  FJ_BUILD_PROVEN,
  FJ_BUILD_VIOLATED, /* the context is still ok, but the join can only be closed */
  FJ_BUILD_FAILED
} FjBuildOutcome;

/* Runs the choices and the checks, and builds the index of the last pass. */
FjBuildOutcome fj_join_build(FjJoin *join, FjViolation *violation);
/* After that, the next pairs, valid until the next call. NULL at the end or on failure. */
const FjPairs *fj_join_next(FjJoin *join);

/* Before the first of those: whether they will have partials for their build side, as FjFold says. */
bool fj_join_folds(const FjJoin *join);
/* The whole build side, if the last pass has it in memory, or else NULL. Each pair of that pass then
** has this batch, unless it folds, and the batch does not change until the join is closed. */
const FjBatch *fj_join_lasting_batch(const FjJoin *join);

/* The arrays are indexed by FjSide. All but `null_keys` count the pairs left after the choices. */
typedef struct FjStatistics {
  uint64_t rows[2], matched[2], null_keys[2];
  bool many[2]; /* some row of this side has two partners */
  uint64_t pairs;
} FjStatistics;

/* Runs a plan for statistics, instead of the two functions above. */
bool fj_join_statistics(FjJoin *join, FjStatistics *statistics);

#endif
