/* The cursor that both call forms share. It matches a virtual table's declared columns to a join's
** outputs by name, so a table declared earlier still gives right values under right names. */
#ifndef FJ_CURSOR_H
#define FJ_CURSOR_H

#include "ext/vtab/vtab.h"

int fj_cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor);
int fj_cursor_filter(sqlite3_vtab_cursor *cursor, int number, const char *strategy, int count,
                     sqlite3_value **values);
int fj_cursor_next(sqlite3_vtab_cursor *cursor);
int fj_cursor_eof(sqlite3_vtab_cursor *cursor);
int fj_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column);
int fj_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);
int fj_cursor_close(sqlite3_vtab_cursor *cursor);

#endif
