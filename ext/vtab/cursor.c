#include "ext/vtab/cursor.h"

#include "ext/common/eponymous.h"
#include "ext/common/writer.h"
#include "ext/vtab/join_scan.h"

/* A declared column's values in this batch. It has no `types` if the query does not fill it. */
typedef struct CursorColumn {
  const uint8_t *types;
  const FjCell *cells;
  const uint8_t *bytes;
} CursorColumn;

struct FjCursor {
  sqlite3_vtab_cursor base;
  uint32_t row, count; /* in the batch */
  FjJoinScan *scan;
  CursorColumn columns[]; /* and then the form's bytes */
};

int fj_cursor_open(FjVtab *vtab, size_t extra, sqlite3_vtab_cursor **cursor) {
  const int code = fj_eponymous_open(
      sizeof(FjCursor) + vtab->column_count * sizeof(CursorColumn) + extra, cursor);
  if (code != SQLITE_OK) return code;
  /* SQLite sets this only later, and closes the cursor without it if memory runs out. */
  (*cursor)->pVtab = &vtab->base;
  vtab->opened = (FjCursor *)*cursor;
  return SQLITE_OK;
}

void *fj_cursor_extra(sqlite3_vtab_cursor *cursor) {
  return ((FjCursor *)cursor)->columns + ((FjVtab *)cursor->pVtab)->column_count;
}

/* Each run of a correlated subquery opens a new cursor and then closes the old one, which passes on
** its scan. If anything has been written since, the two may belong to different statements. */
int fj_cursor_close(sqlite3_vtab_cursor *cursor) {
  FjCursor *own = (FjCursor *)cursor;
  FjVtab *vtab = (FjVtab *)cursor->pVtab;
  FjCursor *heir = vtab->opened;
  vtab->opened = NULL;
  if (heir && heir != own && own->scan &&
      own->scan->changes == sqlite3_total_changes64(vtab->connection->db)) {
    heir->scan = own->scan;
  } else {
    fj_join_scan_free(own->scan);
  }
  sqlite3_free(own);
  return SQLITE_OK;
}

static int cursor_report(FjCursor *cursor) {
  return fj_call_report_running(&cursor->scan->call, "fjoin", cursor->base.pVtab);
}

static __attribute__((noinline)) int cursor_load(FjCursor *cursor) {
  const FjColumn *values = NULL;
  cursor->row = 0;
  cursor->count = fj_join_scan_next(cursor->scan, &values);
  for (uint32_t v = 0; cursor->count > 0 && v < cursor->scan->width; v++) {
    cursor->columns[cursor->scan->declared[v]] =
        (CursorColumn){values[v].types, values[v].cells, values[v].bytes};
  }
  return cursor_report(cursor);
}

bool fj_cursor_has_scan(sqlite3_vtab_cursor *cursor, const FjArguments *arguments,
                        const char *strategy) {
  const FjJoinScan *scan = ((FjCursor *)cursor)->scan;
  return scan && fj_join_scan_is(scan, arguments, strategy);
}

int fj_cursor_filter(sqlite3_vtab_cursor *cursor, const FjArguments *arguments,
                     FjBoundJoin *bound_join, const char *strategy, sqlite3_value **values) {
  FjCursor *own = (FjCursor *)cursor;
  FjVtab *vtab = (FjVtab *)cursor->pVtab;
  vtab->opened = NULL;
  own->row = own->count = 0;
  if (bound_join || !fj_cursor_has_scan(cursor, arguments, strategy)) {
    fj_join_scan_free(own->scan);
    memset(own->columns, 0, vtab->column_count * sizeof *own->columns);
    own->scan = fj_join_scan_new(vtab, arguments, bound_join, strategy);
    if (!own->scan) return SQLITE_NOMEM;
  }
  return fj_join_scan_start(own->scan, values) ? cursor_load(own) : cursor_report(own);
}

int fj_cursor_next(sqlite3_vtab_cursor *cursor) {
  FjCursor *own = (FjCursor *)cursor;
  return ++own->row < own->count ? SQLITE_OK : cursor_load(own);
}

int fj_cursor_eof(sqlite3_vtab_cursor *cursor) {
  return ((FjCursor *)cursor)->count == 0;
}

FJ_INLINE FjValue cursor_value(const FjCursor *cursor, int column) {
  const CursorColumn *values = &cursor->columns[column];
  return fj_cell_value(values->types[cursor->row], values->cells[cursor->row], values->bytes);
}

static __attribute__((noinline)) int cursor_other_column(FjCursor *cursor, sqlite3_context *result,
                                                         int column) {
  const FjVtab *vtab = (FjVtab *)cursor->base.pVtab;
  if (vtab->columns[column].name) {
    fj_join_scan_lacks(cursor->scan, (uint32_t)column);
  } else {
    vtab->own_column(&cursor->base, result, column);
  }
  return cursor_report(cursor);
}

int fj_cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column) {
  FjCursor *own = (FjCursor *)cursor;
  if (!own->columns[column].types) return cursor_other_column(own, result, column);
  fj_result_value(result, cursor_value(own, column));
  return SQLITE_OK;
}

int fj_cursor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
  FjCursor *own = (FjCursor *)cursor;
  *rowid = fj_join_scan_rowid(own->scan, own->row);
  return cursor_report(own);
}
