/* Writes a join as one SELECT that gives the same columns, rows and order without the extension. */
#ifndef FJ_PLAIN_SQL_H
#define FJ_PLAIN_SQL_H

#include "ext/bind/bound_join.h"

void fj_write_plain_sql(FjCall *call, const FjBoundJoin *join, sqlite3_str *text);

#endif
