/* Reading less of an ordinary table: only the rows that the outer query's WHERE clause allows, and
** only those that can match a much smaller side. */
#ifndef FJ_PUSHDOWN_H
#define FJ_PUSHDOWN_H

#include "ext/plan/outer_term.h"
#include "ext/source/reader.h"

/* What one side's scanner borrows. Starts zeroed. */
typedef struct FjPushdown {
  FjScanFilter *filters;
  uint32_t filter_count;
  FjColumn rowids;
} FjPushdown;

/* Narrows the readers as far as is safe, for which it may read a little. */
bool fj_push_down(FjPushdown pushdowns[2], FjReader readers[2], const FjOuterTerm *constraints,
                  uint32_t count);
/* That leaves out the constraints if `validate` or `require` must see every row. This applies them
** to a side that has given the engine no rows yet, unless it has been read to the end. */
void fj_pushdown_by_constraints(FjPushdown *pushdown, FjReader *reader,
                                const FjOuterTerm *constraints, uint32_t count);
void fj_pushdown_free(const FjContext *context, FjPushdown *pushdown);

#endif
