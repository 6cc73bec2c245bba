/* A join's whole result, kept for an inner loop or for a statement that writes. If it fits in
** memory it is indexed by the outer terms' columns, so that each turn of the loop is one lookup. */
#ifndef FJ_CACHE_H
#define FJ_CACHE_H

#include "ext/exec/projection.h"

typedef struct FjCache FjCache;

/* Takes all of the projection's rows, whose columns are these outputs of the bound join. NULL, with
** the call still ok, if they need too much memory and may not spill. It borrows the strategy. */
FjCache *fj_cache_fill(FjProjection *projection, const uint32_t *outputs,
                       const FjStrategy *strategy, bool may_spill);
void fj_cache_free(FjCache *cache);

/* Starts on the rows that may satisfy the strategy's terms, with the values that they have now. */
bool fj_cache_seek(FjCache *cache);
/* As fj_projection_next and fj_projection_pair_id. */
uint32_t fj_cache_next(FjCache *cache, const FjColumn **values);
int64_t fj_cache_pair_id(const FjCache *cache, uint32_t row);

#endif
