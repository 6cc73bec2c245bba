/* Turns an execution's pairs into the result's columns, in batches small enough to stay in the
** cache while SQLite takes them a value at a time. */
#ifndef FJ_PROJECTION_H
#define FJ_PROJECTION_H

#include "ext/exec/execution.h"

typedef struct FjProjection {
  const FjPlan *plan;
  FjExecution *execution;
  FjColumn *values;  /* of this batch, for each of the plan's outputs; they borrow their memory */
  FjColumn *buffers; /* for the values that have to be copied */
  FjSelection *selections; /* the same values, where they are in the engine's batches */
  const FjPairs *pairs;
  FjPairs passed; /* those of the engine's that pass the pair filters */
  FjPairBuffer passed_rows, passed_ranks;
  FjPairBuffer *referred; /* for each output: the rows of its referent, if it has one */
  uint8_t **verdicts; /* for each pair filter on a lasting column: NULL, or which rows may pass */
  uint32_t first, count; /* this batch among the pairs */
  uint64_t pairs_seen;   /* so far, before the filters */
} FjProjection;

/* Start the projection zeroed. */
bool fj_projection_init(FjProjection *projection, const FjPlan *plan, FjExecution *execution);
void fj_projection_free(FjProjection *projection);

/* Loads the next batch and returns its rows: 0 at the end or on failure. */
uint32_t fj_projection_next(FjProjection *projection);
/* The same for up to `most` rows, but it sets only the selections, and so copies next to nothing. */
uint32_t fj_projection_select(FjProjection *projection, uint32_t most);

/* After the first batch: the lasting column that every value of an output comes from, unless it is
** NULL; or NULL if there is none. */
const FjColumn *fj_projection_lasting_column(const FjProjection *projection, uint32_t output);

/* Identifies a row of the batch by the numbers that the engine gave its two source rows. The high
** half is the left row's number plus 1, and the low half the right's. 0 stands for no row. */
int64_t fj_projection_pair_id(const FjProjection *projection, uint32_t i);
/* The ids of all of its rows, with the other side's half left 0. None may lack this side. */
void fj_projection_side_ids(const FjProjection *projection, FjSide side, FjCell *ids);

#endif
