/* Finds the likely mistakes that fjoin_summary points out. */
#ifndef FJ_HINTS_H
#define FJ_HINTS_H

#include "ext/inspect/hint.h"
#include "src/exec/join.h"

/* Counts the join's rows and pairs, and fills in `hints`, which starts zeroed and is indexed by
** FjHintKind. If what it sees gives cause, it reads the sources again to find keys that nearly match. */
bool fj_summarise(FjCall *call, const FjBoundJoin *join, FjStatistics *statistics, FjHint *hints);

#endif
