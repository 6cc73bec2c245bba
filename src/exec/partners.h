/* Turns an index's candidates into partners, on one thread. */
#ifndef FJ_PARTNERS_H
#define FJ_PARTNERS_H

#include "src/index/index.h"

typedef struct FjSelector FjSelector;

typedef struct FjPartnerFinder {
  FjIndexCursor *cursor;
  FjStack *stack, *score_stack; /* for the theta program and the score's */
  FjColumn scores;              /* room for FJ_VECTOR of those */
  FjSelector *selector;         /* unless the mode is ALL */
  uint32_t worker;
  const atomic_bool *abandoned; /* nobody wants the partners any more */
  bool by_host;                 /* the host evaluates the programs too */
  /* A program has met a value that only the host can evaluate. What has been found is void, and
  ** must be found again on the context's thread with `by_host`. */
  bool needs_host;
} FjPartnerFinder;

/* Reports work as fj_tick does, and returns whether there is any point in going on. */
FJ_INLINE bool fj_partners_tick(const FjPartnerFinder *finder, uint64_t work) {
  return fj_tick(finder->cursor->index->context, finder->worker, work) && !finder->needs_host &&
         !atomic_load_explicit(finder->abandoned, memory_order_relaxed);
}

/* Of up to FJ_VECTOR candidate pairs, keeps in place those that are partners. Returns how many. */
uint32_t fj_partners_filter(FjPartnerFinder *finder, uint32_t *probe_rows, uint32_t *build_rows,
                            uint32_t count);

/* The computed scores of up to FJ_VECTOR pairs, until the next call. NULL if the work must stop. */
const FjColumn *fj_partners_score(FjPartnerFinder *finder, const FjPairs *pairs);

FJ_INLINE int32_t fj_compare_scores(const FjProbeSpec *spec, FjValue a, FjValue b) {
  const bool by_host = a.type == FJ_TEXT && b.type == FJ_TEXT && spec->match.score->host_compares;
  return by_host ? spec->host_test.compare(spec->host_test.state, a, b) : fj_compare(a, b);
}

/* A search for the best few partners of each row in the cursor's block. */
typedef struct FjPicks {
  uint32_t limit;
  uint32_t *rows; /* `limit` places for each probe row */
  uint32_t counts[FJ_BLOCK];
} FjPicks;

/* Fills `rows` and `counts`, in the order of the index's `rank` method. */
void fj_partners_pick(FjPartnerFinder *finder, bool descending, FjPicks *picks);

#endif
