/* The cursor that both call forms share. It matches a virtual table's declared columns to a join's
** outputs by name, so a table declared earlier still gives right values under right names. */
#ifndef FJ_CURSOR_H
#define FJ_CURSOR_H

#include "ext/vtab/vtab.h"

/* xOpen. Each cursor has `extra` zeroed bytes for the form, which fj_cursor_extra finds. */
int fj_cursor_open(FjVtab *vtab, size_t extra, sqlite3_vtab_cursor **cursor);
void *fj_cursor_extra(sqlite3_vtab_cursor *cursor);

/* Whether this statement has just run the same join with the same strategy. */
bool fj_cursor_has_scan(sqlite3_vtab_cursor *cursor, const FjArguments *arguments,
                        const char *strategy);
/* xFilter, with idxStr and the values after the form's own. It takes over `bound_join`. If that is
** NULL it binds the arguments, unless the cursor has their scan. A used column that the join lacks
** is an error. */
int fj_cursor_filter(sqlite3_vtab_cursor *cursor, const FjArguments *arguments,
                     FjBoundJoin *bound_join, const char *strategy, sqlite3_value **values);

int fj_cursor_next(sqlite3_vtab_cursor *cursor);
int fj_cursor_eof(sqlite3_vtab_cursor *cursor);
int fj_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column);
int fj_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);
int fj_cursor_close(sqlite3_vtab_cursor *cursor);

#endif
