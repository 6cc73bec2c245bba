/* What the virtual tables of a join's two forms share: their declared columns, and xBestIndex. */
#ifndef FJ_VTAB_H
#define FJ_VTAB_H

#include "ext/plan/outer_term.h"

/* The order that a join's rows already have, which can spare SQLite a sort. Zeroed, it is none. */
typedef struct FjOrder {
  bool by_rowid; /* the result's own */
  uint32_t count;
  uint32_t outputs[2]; /* the sources' rowids, the leading side's first */
} FjOrder;

FjOrder fj_order_of(const FjBoundJoin *join);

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
  FjOrder order;    /* whose outputs are numbered as the table's columns are */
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

#endif
