/* The index on one side's rows: groups for the equalities and, inside them, ranges for the rest. */
#ifndef FJ_INDEX_H
#define FJ_INDEX_H

#include "src/index/range_index.h"

/* Keeps the hash table within one allocation. */
enum { FJ_MOST_INDEXED_ROWS = (1 << 26) - 1 };

/* Which of a probe row's partners are wanted. */
typedef enum FjWant {
  FJ_WANT_ALL,   /* in order */
  FJ_WANT_COUNT, /* how many, in place of the built row, and perhaps in several parts */
  FJ_WANT_ANY,
  FJ_WANT_FIRST,
  FJ_WANT_LAST,
  FJ_WANT_FIRST_TWO,
  FJ_WANT_ASOF /* the as-of term's choice. Otherwise that term only compares */
} FjWant;

typedef struct FjQuery {
  FjSide probe;
  FjWant want;
  FjTies ties; /* for ASOF; ALL is taken as NATURAL */
  bool padded; /* a row without a partner is paired with FJ_NO_ROW; see fj_matcher_pads */
} FjQuery;

/* How a term is applied. */
typedef struct FjTermUse {
  FjAxis *axis;     /* that it bounds, if any */
  bool recheck;     /* the bounds are too wide, or there are none */
  FjValue generous; /* NEAR with the tolerance on the built side: the largest */
} FjTermUse;

typedef struct FjIndex {
  FjContext *context;
  FjQuery query;
  FjSide side; /* the built one */
  const FjTable *table;
  FjMatch match; /* with `terms` */
  FjTerm *terms;
  FjTermUse *uses;
  bool rechecks;
  FjGroups groups;
  FjAxis axes[FJ_MAX_AXES];
  uint32_t axis_count;
  FjRanges ranges;
} FjIndex;

/* The index must not move. Free it even if this fails. */
bool fj_index_build(FjContext *context, FjIndex *index, const FjMatch *match, FjQuery query,
                    const FjTable *table);
void fj_index_free(FjIndex *index);

/* About the most memory that building takes for each row. */
uint32_t fj_index_bytes_per_row(const FjMatch *match, FjQuery query);

/* Sets a box, not yet narrowed, for each of up to FJ_BLOCK probe rows. Safe on any thread. */
void fj_index_locate(const FjIndex *index, const FjTable *probe, uint32_t first, uint32_t count,
                     FjBoxes *boxes);
/* Clears keep[i] for the pairs that fail a term to be rechecked. Safe on any thread. */
void fj_index_recheck(const FjIndex *index, const FjPairs *pairs, uint8_t *keep);

#endif
