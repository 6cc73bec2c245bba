/* A join's result as batches of columns, small enough to stay in the cache while SQLite takes them
** a value at a time. */
#ifndef FJ_PROJECTION_H
#define FJ_PROJECTION_H

#include "ext/exec/execution.h"

typedef struct FjProjectionColumn FjProjectionColumn;
typedef struct FjProjectionTest FjProjectionTest;

typedef struct FjProjection {
  FjExecution *execution;
  FjProjectionColumn *columns;
  uint32_t width;
  FjColumn *values; /* of this batch, for each output wanted; their strings may be borrowed */
  FjProjectionTest *tests;
  uint32_t test_count;
  const FjPairs *pairs;
  FjPairs passed; /* those of the engine's that pass the tests */
  uint32_t *passed_rows[2];
  uint32_t capacity;
  uint32_t first, count; /* this batch among the pairs */
} FjProjection;

/* Runs the join for the listed outputs. Close the result even if this fails. */
bool fj_projection_open(FjProjection *projection, FjCall *call, const FjBoundJoin *join,
                        const uint32_t *outputs, uint32_t width, const FjOuterTerm *constraints,
                        uint32_t constraint_count);
void fj_projection_close(FjProjection *projection);

/* Loads the next batch and returns its rows: 0 at the end or on failure. */
uint32_t fj_projection_next(FjProjection *projection);

static inline int64_t fj_projection_pair_id(const FjProjection *projection, uint32_t row) {
  return fj_execution_pair_id(projection->pairs, projection->first + row);
}

#endif
