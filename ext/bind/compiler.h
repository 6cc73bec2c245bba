/* What SQLite's compiler is doing on a connection just now. */
#ifndef FJ_COMPILER_H
#define FJ_COMPILER_H

#include "ext/common/host.h"

/* Whether the two functions below can be used. False with the call still ok means that they cannot
** with this SQLite. */
bool fj_compiler_is_readable(FjCall *call);
/* Whether the caller is inside sqlite3_prepare or its like. */
bool fj_compiler_is_active(sqlite3 *db);
/* The statement that the active compiler has, which runs on into any later statements. It is NULL
** in a trigger's body, and empty while ALTER TABLE checks the views and triggers. */
const char *fj_compiler_text(sqlite3 *db);

#endif
