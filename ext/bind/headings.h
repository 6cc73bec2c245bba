/* The names of a source's columns, made independent of chance and of the connection's pragmas. */
#ifndef FJ_HEADINGS_H
#define FJ_HEADINGS_H

#include "ext/bind/binder.h"

/* The alias to give each table and subquery under the `*` of a statement that lists the columns. */
#define FJ_HEADINGS_ALIAS "fjoin source"

/* Appends the names of that statement's columns to `names`, which has room for them. `query` is the
** source's SQL, or NULL for a table. The names last as long as the describer's arena. */
bool fj_headings_read(FjBinder *binder, sqlite3_stmt *statement, const char *query,
                      const char **names);

#endif
