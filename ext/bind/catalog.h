/* Binds a table, view or query as a source, by asking SQLite for its columns and its row order. */
#ifndef FJ_CATALOG_H
#define FJ_CATALOG_H

#include "ext/bind/binder.h"

/* Binds the table or view of this name, in any database if `schema` is NULL. If there is none it
** returns false without failing the call. */
bool fj_catalog_named(FjBinder *binder, FjSide side, const char *schema, const char *name);
/* `query` must have passed fj_tokenize, so that it is safe inside parentheses. */
bool fj_catalog_query(FjBinder *binder, FjSide side, const char *query);

/* Whether there is such a table. Views do not count, and `schema` may be NULL. */
bool fj_catalog_has_table(FjBinder *binder, const char *schema, const char *name);

typedef enum FjPresence { FJ_PRESENCE_UNKNOWN, FJ_ABSENT, FJ_PRESENT } FjPresence;

/* Whether a table has this column, which is unknown for a view or a table that cannot be read. If
** it has, this sets the type and the collation of `field`, unless NULL, to borrowed text. */
FjPresence fj_catalog_column(FjBinder *binder, const char *schema, const char *name,
                             const char *column, FjField *field);

/* Whether the table whose quoted name is `from` is virtual. It is true if the call fails. */
bool fj_table_is_virtual(FjBinder *binder, const char *from);

#endif
