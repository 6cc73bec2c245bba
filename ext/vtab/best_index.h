/* What xBestIndex tells xFilter, as text in idxStr: the columns used, by how many of the sources'
** rowids the rows must come sorted, and the outer query's terms whose values it will be given. */
#ifndef FJ_BEST_INDEX_H
#define FJ_BEST_INDEX_H

#include "ext/exec/pushdown.h"
#include "ext/vtab/cursor.h"

enum { FJ_MOST_OUTER_TERMS = 8 };

/* A bit for each column that is used, and the last bit for all from the 64th on. */
uint64_t fj_vtab_plan_columns(const char *strategy);
/* Reads the plan, which this cuts into pieces. A constraint's `output` is set to the declared
** column. Returns how many there are. */
uint32_t fj_vtab_read_plan(char *strategy, uint64_t *used, uint32_t *sorted,
                           FjOuterTerm constraints[FJ_MOST_OUTER_TERMS]);

#endif
