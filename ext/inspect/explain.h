/* Prints a join's plan in words, and the columns that it will return. */
#ifndef FJ_EXPLAIN_H
#define FJ_EXPLAIN_H

#include "ext/bind/bound_join.h"

void fj_write_explanation(FjCall *call, const FjBoundJoin *join, sqlite3_str *text);

#endif
