/* A join's result as batches of columns, small enough to stay in the cache while SQLite takes them
** a value at a time. */
#ifndef FJ_PROJECTION_H
#define FJ_PROJECTION_H

#include "ext/exec/execution.h"

typedef struct FjResultColumn FjResultColumn;
typedef struct FjResultTest FjResultTest;

typedef struct FjResult {
  FjExecution *execution;
  FjResultColumn *columns;
  uint32_t width;
  FjColumn *values; /* of this batch, for each output wanted; their strings may be borrowed */
  FjResultTest *tests;
  uint32_t test_count;
  const FjPairs *pairs;
  FjPairs passed; /* those of the engine's that pass the tests */
  uint32_t *passed_rows[2];
  uint32_t capacity;
  uint32_t first, count; /* this batch among the pairs */
} FjResult;

/* Runs the join for the listed outputs. Close the result even if this fails. */
bool fj_result_open(FjResult *result, FjCall *call, const FjDescription *description,
                    const uint32_t *outputs, uint32_t width, const FjConstraint *constraints,
                    uint32_t constraint_count);
void fj_result_close(FjResult *result);

/* Loads the next batch and returns its rows: 0 at the end or on failure. */
uint32_t fj_result_next(FjResult *result);

static inline int64_t fj_result_place(const FjResult *result, uint32_t row) {
  return fj_execution_place(result->pairs, result->first + row);
}

#endif
