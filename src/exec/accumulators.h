/* The running aggregates of some numbered groups, which take a stream's rows a batch at a time. */
#ifndef FJ_ACCUMULATORS_H
#define FJ_ACCUMULATORS_H

#include "src/expr/partial.h"
#include "src/storage/stream.h"

/* An aggregate of a stream's columns. */
typedef struct FjStreamAggregate {
  FjAggregate of;
  bool partial; /* the columns hold partials, to which weights do not apply */
} FjStreamAggregate;

/* What to compute from a stream. It must outlive whatever is opened with it. */
typedef struct FjAggregateSpec {
  const FjStreamAggregate *aggregates;
  uint32_t count;
  /* A whole column of integers: for how many rows each one stands. FJ_NO_COLUMN if that is always 1. */
  uint32_t weights;
} FjAggregateSpec;

/* Flags the columns whose strings may be copied. */
void fj_aggregates_flag_copied(const FjAggregateSpec *spec, bool *copied);

typedef enum FjAggregateFunction {
  FJ_FUNCTION_COUNT,
  FJ_FUNCTION_SUM,
  FJ_FUNCTION_TOTAL,
  FJ_FUNCTION_AVG,
  FJ_FUNCTION_MIN,
  FJ_FUNCTION_MAX
} FjAggregateFunction;

typedef struct FjAccumulators FjAccumulators;

/* Close them even if this fails. */
FjAccumulators *fj_accumulators_open(FjContext *context, const FjAggregateSpec *spec);
void fj_accumulators_close(FjAccumulators *all);

/* Adds empty groups until there are this many. */
bool fj_accumulators_grow(FjAccumulators *all, uint32_t groups);
/* Adds each row to the group with its number. `ascending` says that the numbers never fall. */
bool fj_accumulators_add(FjAccumulators *all, const FjSelection *selections,
                         const uint32_t *numbers, uint32_t count, bool ascending);
/* Must follow the last rows that were not ascending, before the groups are read or dropped. */
void fj_accumulators_settle(FjAccumulators *all);
/* Forgets the first groups, and numbers the rest from 0. */
bool fj_accumulators_drop(FjAccumulators *all, uint32_t groups);
uint64_t fj_accumulators_bytes(const FjAccumulators *all);

/* Every group's partial of one aggregate, and the keys of an extreme. They last until a change. */
const FjColumn *fj_accumulators_partials(const FjAccumulators *all, uint32_t aggregate, bool keys);
/* Appends the first groups' results to a column. The function must suit the aggregate's kind. */
bool fj_accumulators_finish(const FjAccumulators *all, uint32_t aggregate,
                            FjAggregateFunction function, uint32_t groups, FjColumn *to);

#endif
