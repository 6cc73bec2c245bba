/* The join engine: two inputs in, batches of row pairs out.
**
** Every join is a few passes (pass.h), each of which streams one side past an index on the other.
** A pass for `mult` or as-of notes each row's chosen partner in a column, after which the join is
** an equality on that column. Passes for `validate` and `require` follow, and a last pass, which is
** usually the only one, yields the rows. */
#ifndef FJ_JOIN_H
#define FJ_JOIN_H

#include "src/expr/match.h"
#include "src/storage/relation.h"

/* A row that breaks `validate` (two partners) or `require` (none). */
typedef struct FjViolation {
  FjSide side;
  const FjBatch *batch;
  uint32_t row;
  uint32_t partner_count;
  uint32_t partners[2]; /* their positions */
} FjViolation;

/* What it points to must outlive the join. */
typedef struct FjJoinPlan {
  FjInput inputs[2];
  FjMatch match;
  FjRules rules;
  bool read_ahead; /* read both inputs to the end before the first row */
  /* Must fail the context. Needed if the rules check anything. */
  void (*violated)(void *state, const FjViolation *violation);
  /* Told if the checks have passed without a row of the streamed side being read. May be NULL. */
  void (*proven)(void *state);
  void *state;
} FjJoinPlan;

typedef struct FjJoin FjJoin;

FjJoin *fj_join_open(FjContext *context, const FjJoinPlan *plan);
/* The next batch, valid until the next call. NULL at the end or on failure. */
const FjPairs *fj_join_next(FjJoin *join);
void fj_join_close(FjJoin *join);

/* The arrays are indexed by FjSide. All but `null_keys` count the pairs left after `mult`. */
typedef struct FjStatistics {
  uint64_t rows[2], matched[2], null_keys[2];
  bool many[2]; /* some row of this side has two partners */
  uint64_t pairs;
} FjStatistics;

/* Instead of fj_join_next: counts without listing the pairs, unless there is a theta condition. */
bool fj_join_statistics(FjJoin *join, FjStatistics *statistics);

#endif
