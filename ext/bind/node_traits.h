/* The affinity and the collation that SQLite gives an expression. */
#ifndef FJ_NODE_TRAITS_H
#define FJ_NODE_TRAITS_H

#include "ext/bind/binder.h"

FjAffinity fj_node_affinity(FjBinder *binder, const FjNode *node);
/* The same without asking SQLite, for an expression that is not a subquery. */
FjAffinity fj_plain_node_affinity(const FjBoundJoin *join, const FjNode *node);
/* NULL if the expression has none. */
const char *fj_node_collation(const FjBoundJoin *join, const FjNode *node);
/* What SQLite applies to both operands of a comparison, given in the order written. */
FjAffinity fj_comparison_affinity(FjAffinity first, FjAffinity second);
const char *fj_comparison_collation(const FjBoundJoin *join, const FjNode *first,
                                    const FjNode *second);
/* The column that a subquery would make of the expression. It has no name. */
FjField fj_node_field(FjBinder *binder, const FjNode *node);

/* Refuses a collation that the connection lacks. `text` is what compares by it. */
bool fj_collation_check(FjBinder *binder, const char *collation, const char *text);

#endif
