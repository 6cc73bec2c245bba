/* Parses SQL expressions with SQLite's precedence, by precedence climbing. */
#ifndef FJ_EXPRESSION_H
#define FJ_EXPRESSION_H

#include "ext/bind/node.h"

/* Parses the expression at `*at`, which must be followed by a comma or the end, and moves there. */
FjNode *fj_parse_expression(FjBinder *binder, FjToken **at);

#endif
