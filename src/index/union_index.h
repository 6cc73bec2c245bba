/* The kind of index for an OR. It has an index for each arm, over the arm's terms and those that all
** arms share. A row's candidates are those that any of them finds, each once. */
#ifndef FJ_UNION_INDEX_H
#define FJ_UNION_INDEX_H

#include "src/index/index.h"

enum { FJ_MOST_ARMS = 32 };

/* The union has no `rank` method. A probe with a limit searches each arm through this cursor, which
** is at the same block, and merges what it finds. */
FjIndexCursor *fj_union_arm(FjIndexCursor *cursor, uint32_t arm);

extern const FjIndexMethods fj_union_methods;

#endif
