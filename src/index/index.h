/* The index on one side's rows: groups for the equalities and, inside them, ranges for the rest. */
#ifndef FJ_INDEX_H
#define FJ_INDEX_H

#include "src/index/range_index.h"

/* Keeps the hash table within one allocation. */
enum { FJ_MOST_INDEXED_ROWS = (1 << 26) - 1 };

/* Which of a probe row's partners are wanted. */
typedef enum FjProbeMode {
  FJ_PROBE_ALL,   /* in order */
  FJ_PROBE_COUNT, /* how many, in place of the built row, and perhaps in several parts */
  FJ_PROBE_ANY,
  FJ_PROBE_FIRST,
  FJ_PROBE_LAST,
  FJ_PROBE_FIRST_TWO,
  FJ_PROBE_ASOF /* the as-of term's choice. Otherwise that term only compares */
} FjProbeMode;

typedef struct FjProbeSpec {
  FjSide probe;
  FjProbeMode mode;
  FjTies ties; /* for ASOF; ALL is taken as NATURAL */
  bool padded; /* a row without a partner is paired with FJ_NO_ROW; see fj_parallel_probe_pads */
} FjProbeSpec;

/* How a term is applied. */
typedef struct FjTermUse {
  FjDimension *dimension; /* that it bounds, if any */
  bool recheck;           /* the bounds are too wide, or there are none */
  FjValue generous;       /* NEAR with the tolerance on the built side: the largest */
} FjTermUse;

typedef struct FjIndex {
  FjContext *context;
  FjProbeSpec spec;
  FjSide side; /* the built one */
  const FjBatch *batch;
  FjMatch match; /* with `terms` */
  FjTerm *terms;
  FjTermUse *uses;
  bool rechecks;
  FjHashIndex groups;
  FjDimension dimensions[FJ_MAX_DIMENSIONS];
  uint32_t dimension_count;
  FjRangeIndex ranges;
} FjIndex;

/* The index must not move. Free it even if this fails. */
bool fj_index_build(FjContext *context, FjIndex *index, const FjMatch *match, FjProbeSpec spec,
                    const FjBatch *batch);
void fj_index_free(FjIndex *index);

/* About the most memory that building takes for each row. */
uint32_t fj_index_bytes_per_row(const FjMatch *match, FjProbeSpec spec);

/* Sets a box, not yet narrowed, for each of up to FJ_BLOCK probe rows. Safe on any thread. */
void fj_index_locate(const FjIndex *index, const FjBatch *probe, uint32_t first, uint32_t count,
                     FjBoxes *boxes);
/* Clears keep[i] for the pairs that fail a term to be rechecked. Safe on any thread. */
void fj_index_recheck(const FjIndex *index, const FjPairs *pairs, uint8_t *keep);

#endif
