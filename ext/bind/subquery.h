/* Finds where a subquery in a condition mentions the sources. SQLite knows the scopes, so it is
** asked: prepared on its own, the subquery fails at each such name in turn. */
#ifndef FJ_SUBQUERY_H
#define FJ_SUBQUERY_H

#include "ext/bind/node.h"

/* The node for the query in the parentheses that open here. */
FjNode *fj_subquery_node(FjBinder *binder, FjToken *open);

#endif
