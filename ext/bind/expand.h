/* Makes the SQL in an argument able to run as a statement of its own.
**
** A CTE of the calling statement is unknown to any other, so its definition is written in where it
** is named. And the table named fjoin has the columns that the calling statement needs, so each
** call of a function form gets a private table. A temp view that makes such a call is written in as
** a CTE is, so that its calls can get theirs. */
#ifndef FJ_EXPAND_H
#define FJ_EXPAND_H

#include "ext/bind/outline.h"

/* Rewrites the names of the tables in a query or in conditions. It confines a stored join instead,
** which can use none of those things. */
bool fj_expand(FjBinder *binder, FjToken *tokens);

/* Whether that would write in a definition for this name, whose schema may be NULL. */
bool fj_expands(FjBinder *binder, const char *schema, const char *name);

#endif
