/* The cursor that both call forms share. It matches a virtual table's declared columns to a join's
** outputs by name, so a table declared earlier still gives right values under right names. */
#ifndef FJ_CURSOR_H
#define FJ_CURSOR_H

#include "ext/table/order.h"

typedef struct FjCursor FjCursor;

/* The start of each form's sqlite3_vtab. Zero it, set `connection` and call fj_vtab_declare. */
typedef struct FjVtab {
  sqlite3_vtab base;
  FjConnection *connection;
  uint32_t column_count;
  /* The declared columns. One with a NULL name is the form's own. */
  FjField *columns;
  int (*own_column)(sqlite3_vtab_cursor *cursor, sqlite3_context *result,
                    int column); /* xColumn for those */
  FjOrder order;
  FjCursor *opened; /* the newest cursor, until it is first used */
} FjVtab;

/* The one collation besides BINARY that a hidden column can have. It becomes part of the type. */
#define FJ_HIDDEN_COLLATION "NOCASE"

/* Declares the outputs as the table's columns. The first `own` are the form's own. Use only the
** `field` and `hidden` of each. */
bool fj_vtab_declare(FjCall *call, FjVtab *vtab, const FjOutput *outputs, uint32_t count,
                     uint32_t own);
/* Frees what fj_vtab_declare allocated. */
void fj_vtab_clear(FjVtab *vtab);

/* The common part of xBestIndex. It sets idxStr and the costs, leaves idxNum to the form, and
** numbers the values that it wants after the form's first `taken`. */
int fj_vtab_best_index(FjVtab *vtab, sqlite3_index_info *info, int taken);

/* xOpen. Each cursor has `extra` zeroed bytes for the form, which fj_cursor_extra finds. */
int fj_cursor_open(FjVtab *vtab, size_t extra, sqlite3_vtab_cursor **cursor);
void *fj_cursor_extra(sqlite3_vtab_cursor *cursor);

/* xFilter, with idxStr and the values after the form's own. It takes over `described`. If that is
** NULL it describes the join, unless this statement has just run the same one. A used column that
** the join lacks is an error. */
int fj_cursor_filter(sqlite3_vtab_cursor *cursor, const FjArguments *arguments,
                     FjDescription *described, const char *plan, sqlite3_value **values);

int fj_cursor_next(sqlite3_vtab_cursor *cursor);
int fj_cursor_eof(sqlite3_vtab_cursor *cursor);
int fj_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column);
/* The value of a column that the query uses and the join has. */
FjValue fj_cursor_value(sqlite3_vtab_cursor *cursor, int column);
int fj_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);
int fj_cursor_close(sqlite3_vtab_cursor *cursor);

#endif
