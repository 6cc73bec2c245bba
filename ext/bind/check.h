/* Has SQLite check an expression from a condition, so that mistakes show before any row is read. */
#ifndef FJ_CHECK_H
#define FJ_CHECK_H

#include "ext/bind/node.h"

/* `text` is the condition, for messages. Plain columns and arithmetic cost nothing. */
bool fj_check_expression(FjBinder *binder, const FjNode *node, const char *text);
/* Refuses a helper with the wrong number of arguments, unless the application has such a function. */
bool fj_check_helper_arity(FjBinder *binder, const FjNode *call);

#endif
