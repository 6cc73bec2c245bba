/* Reads less of an ordinary table, or of the tables under a join, as far as the plan allows and it
** pays. Each function may read a few rows ahead to find out, and must come before the engine has
** had any from those readers. */
#ifndef FJ_PUSHDOWN_H
#define FJ_PUSHDOWN_H

#include "ext/source/reader.h"

/* Applies the plan's scan filters and key sets, through the table's own index if that finds few rows. */
void fj_push_down_filters(FjReader *reader);
/* If one side is much smaller, uses its keys to skip rows of the other: through that table's own
** index, or else with a semi-join filter. A join is offered them as key sets. */
void fj_push_down_keys(FjReader readers[2]);

/* Before those: whether a table is better read through one of its own indexes than taken whole from
** the shelf. The scan may then have been limited already. The build side must be settled first. */
bool fj_push_down_beats_shelf(FjReader readers[2], FjSide side);

#endif
