/* Binding a join while SQLite holds pointers into its copy of the schema, as it does in xCreate and
** in a table-valued function's xConnect.
**
** A statement that finds that another connection has changed a schema normally makes SQLite free
** its copy and read it again. While the schemas are pinned, it fails with SQLITE_SCHEMA instead. */
#ifndef FJ_SCHEMA_H
#define FJ_SCHEMA_H

#include "ext/common/host.h"

/* Calls `work` with the schemas pinned, by way of the virtual table in trial.c. Returns whether the
** call is still ok. */
bool fj_schema_pin(FjCall *call, void (*work)(void *state), void *state);

/* Whether the copy of this database's schema is out of date, or of any database's if `schema` is
** NULL. Only for use while the schemas are pinned. */
bool fj_schema_is_stale(FjConnection *connection, const char *schema);
/* Reads again those that are out of date. SQLite must hold no pointer into any schema. Returns
** SQLITE_NOMEM if memory ran out. */
int fj_schema_refresh(FjConnection *connection);
/* Has SQLite work out the columns of the temp views afresh, if any of them may call a function
** form. Here too SQLite must hold no pointer into any schema. */
int fj_schema_forget_views(FjConnection *connection);

#endif
