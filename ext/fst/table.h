/* The fst virtual table. It holds no file open: each cursor opens the file as it is then. */
#ifndef FJ_FST_TABLE_H
#define FJ_FST_TABLE_H

#include "ext/fst/schema.h"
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

/* The first `taken` values are the function form's arguments. */
int fj_fst_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info, int taken);

/* Before 3.46, SQLite offers a virtual table an OFFSET in two cases where skipping rows is wrong:
** in each arm of a UNION ALL, and beside a WHERE term such as `a < b` that it does not show the
** table. xBestIndex can see neither. So on those versions the table takes only an OFFSET that would
** be slow to count through, and checks the statement once it runs. `literal` is NULL unless the
** number is written in the query. */
bool fj_fst_offset_is_worth_taking(sqlite3_value *literal);
/* Fails the call if a running statement has given an fst table an OFFSET wrongly. */
bool fj_fst_offset_check(FjCall *call);

/* The rest is for the function fst(path), which is an fst table that needs no CREATE. */
extern const FjSignature fj_fst_signature;
/* The file's columns, as the outputs of a bound join that has nothing else. */
FjBoundJoin *fj_fst_function_bind(FjCall *call, const FjArguments *arguments);

int fj_fst_function_connect(FjRegistration *registration, sqlite3_vtab **vtab, char **error);
int fj_fst_function_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
/* The first part of xFilter. Returns whether the cursor has to open another file. */
bool fj_fst_function_filter(FjCall *call, FjRegistration *registration, FjHeldArguments *held,
                            int number, const char *strategy, sqlite3_value **values);

#endif
