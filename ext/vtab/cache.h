/* A whole result kept in memory, for a join that is the inner loop of another. It is indexed by the
** outer query's constraints, so that each turn of the loop is one lookup. */
#ifndef FJ_CACHE_H
#define FJ_CACHE_H

#include "ext/exec/projection.h"

typedef struct FjCache FjCache;

/* Takes all of the result's rows. NULL, with the call still ok, if they need too much memory and
** may not spill. `columns` has the result's column for each constraint, or FJ_NO_COLUMN. */
FjCache *fj_cache_fill(FjProjection *projection, const FjOuterTerm *constraints,
                       const uint32_t *columns, uint32_t count, bool may_spill);
void fj_cache_free(FjCache *cache);

/* Starts on the rows that may satisfy the same constraints with these values. */
bool fj_cache_seek(FjCache *cache, const FjOuterTerm *constraints);
/* As fj_projection_next and fj_projection_pair_id. */
uint32_t fj_cache_next(FjCache *cache, const FjColumn **values);
int64_t fj_cache_pair_id(const FjCache *cache, uint32_t row);

#endif
