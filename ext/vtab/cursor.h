/* The cursor that both call forms share. It matches a virtual table's declared columns to a join's
** outputs by name, so a table declared earlier still gives right values under right names. */
#ifndef FJ_CURSOR_H
#define FJ_CURSOR_H

#include "ext/vtab/order.h"

typedef struct FjCursor FjCursor;

/* The start of each form's sqlite3_vtab. Zero it, set `connection` and call
** fj_vtab_keep_columns. */
typedef struct FjVtab {
  sqlite3_vtab base;
  FjConnection *connection;
  uint32_t column_count;
  /* The declared columns. One with a NULL name is the form's own. */
  FjField *columns;
  /* xColumn for those. Only the function form has any. */
  void (*own_column)(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column);
  FjOrder order;
  FjCursor *opened; /* the newest cursor, until it is first used */
} FjVtab;

/* Notes the columns that have been declared. The first `own` are the form's own. */
bool fj_vtab_keep_columns(FjCall *call, FjVtab *vtab, const FjOutput *outputs, uint32_t count,
                          uint32_t own);
void fj_vtab_clear(FjVtab *vtab);

/* The common part of xBestIndex. It sets idxStr and the costs, leaves idxNum to the form, and
** numbers the values that it wants after the form's first `taken`. Without `ordered`, the table's
** order is not this query's. */
int fj_vtab_best_index(FjVtab *vtab, sqlite3_index_info *info, int taken, bool ordered);

/* xOpen. Each cursor has `extra` zeroed bytes for the form, which fj_cursor_extra finds. */
int fj_cursor_open(FjVtab *vtab, size_t extra, sqlite3_vtab_cursor **cursor);
void *fj_cursor_extra(sqlite3_vtab_cursor *cursor);

/* Whether this statement has just run the same join with the same plan. */
bool fj_cursor_has_scan(sqlite3_vtab_cursor *cursor, const FjArguments *arguments,
                        const char *strategy);
/* xFilter, with idxStr and the values after the form's own. It takes over `bound_join`. If that is
** NULL it describes the join, unless the cursor has its query. A used column that the join lacks is
** an error. */
int fj_cursor_filter(sqlite3_vtab_cursor *cursor, const FjArguments *arguments,
                     FjBoundJoin *bound_join, const char *strategy, sqlite3_value **values);

int fj_cursor_next(sqlite3_vtab_cursor *cursor);
int fj_cursor_eof(sqlite3_vtab_cursor *cursor);
int fj_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column);
int fj_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid);
int fj_cursor_close(sqlite3_vtab_cursor *cursor);

#endif
