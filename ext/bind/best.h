/* The best condition of a join: closest, nearest, smallest or largest, which keeps only the best
** partners of each left row. */
#ifndef FJ_BEST_H
#define FJ_BEST_H

#include "ext/bind/stages.h"

/* Reads how many partners it keeps. `text` is the condition, for messages. */
bool fj_best_read_count(FjBinder *binder, const FjOptions *options, const FjNode *count,
                        const char *text);

/* Once the join has its conditions: finds the best condition, and sets what depends on it. */
bool fj_best_finish(FjBinder *binder, const FjOptions *options);

#endif
