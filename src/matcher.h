/* Probes an index in memory with a table's rows, on all threads, and yields the pairs in order. */
#ifndef FJ_MATCHER_H
#define FJ_MATCHER_H

#include "src/index.h"

/* Pairs in the order of their probe rows. Only FJ_WANT_ALL splits a row between chunks. */
typedef struct FjChunk {
  FjPairs pairs;
  uint32_t done; /* the probe rows before this one have no more partners */
} FjChunk;

typedef struct FjMatcher FjMatcher;

/* `built` must stay as it is until the matcher is closed. */
FjMatcher *fj_matcher_open(FjContext *context, const FjMatch *match, FjQuery query,
                           const FjTable *built);
void fj_matcher_close(FjMatcher *matcher);

/* Whether no probe row can have two partners. */
bool fj_matcher_is_unique(const FjMatcher *matcher);

void fj_matcher_start(FjMatcher *matcher, const FjTable *probe, uint32_t first, uint32_t end);
/* False when those rows are done, or on failure. The chunk is valid until the next call. */
bool fj_matcher_next(FjMatcher *matcher, FjChunk *chunk);

#endif
