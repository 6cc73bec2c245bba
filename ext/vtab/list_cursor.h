/* The cursor of an FjEponymous function whose few rows are all made in xFilter. */
#ifndef FJ_LIST_CURSOR_H
#define FJ_LIST_CURSOR_H

#include "ext/common/eponymous.h"
#include "ext/vtab/arguments.h"
#include "src/storage/column.h"

typedef struct FjListCursor {
  sqlite3_vtab_cursor base;
  FjCall call;
  FjHeldArguments arguments;
  FjColumn values; /* row after row, `width` to each */
  uint32_t width, row;
} FjListCursor;

void fj_list_add_row(FjListCursor *cursor, const FjValue *row, uint32_t width);
/* For xColumn: gives one of the current row's values. */
void fj_list_result(const FjListCursor *cursor, sqlite3_context *result, int value);

int fj_list_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor);
int fj_list_close(sqlite3_vtab_cursor *base);
int fj_list_next(sqlite3_vtab_cursor *base);
int fj_list_eof(sqlite3_vtab_cursor *base);
int fj_list_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);

#endif
