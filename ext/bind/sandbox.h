/* Gives a join that is stored in a database no more rights than a view stored there. SQL that an
** extension prepares counts as the application's own, so SQLite's rules for views are applied here,
** to the text. */
#ifndef FJ_SANDBOX_H
#define FJ_SANDBOX_H

#include "ext/bind/outline.h"

/* Checks the tables and functions in a query or in conditions, and rewrites the name of each table
** to be in the home database. */
bool fj_sandbox(FjBinder *binder, const FjOutline *outline);
/* Checks one table, whose schema may be NULL, and sets that to the home database. It does
** nothing for a join that is not stored. */
bool fj_sandbox_table(FjBinder *binder, const char **schema, const char *name);

#endif
