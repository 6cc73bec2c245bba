/* The fst virtual table. It holds no file open: each cursor opens the file as it is then. */
#ifndef FJ_FST_TABLE_H
#define FJ_FST_TABLE_H

#include "ext/fst/schema.h"
#include "ext/fst/screen.h"
#include "ext/vtab/function/function.h"
#include "src/fst/zones.h"

typedef struct FjFstTable {
  sqlite3_vtab base;
  FjConnection *connection;
  /* NULL except in the function form, whose cursors each have a path. */
  FjRegistration *registration;
  char *path;
  FjFstSchema schema; /* as declared; empty if the file could not be read */
  uint64_t rows;      /* of the file when the table was connected, for estimates */
  uint32_t key;       /* the first column that the file is sorted by, or FJ_NO_FIELD */
  FjFstZones zones;   /* which one cursor leaves for the next */
} FjFstTable;

/* For CREATE VIRTUAL TABLE. `creating` tells xCreate from xConnect. */
int fj_fst_connect(FjConnection *connection, bool creating, int count, const char *const *arguments,
                   sqlite3_vtab **vtab, char **error);
int fj_fst_disconnect(sqlite3_vtab *vtab);
/* Sets `rows` and `key`, for a table that has the file's columns from its column `first` on. */
void fj_fst_note_estimates(FjFstTable *table, const FjFstFile *file, uint32_t first);

int fj_fst_cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **result);
int fj_fst_cursor_close(sqlite3_vtab_cursor *base);
int fj_fst_cursor_filter(sqlite3_vtab_cursor *base, int number, const char *strategy, int count,
                         sqlite3_value **values);
int fj_fst_cursor_next(sqlite3_vtab_cursor *base);
int fj_fst_cursor_eof(sqlite3_vtab_cursor *base);
int fj_fst_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column);
int fj_fst_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid);

#endif
