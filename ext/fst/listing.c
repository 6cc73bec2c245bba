/* fst_tables and fst_columns, which list what the headers of files say, and fst_attach, which makes
** a temp table of each file in a folder. */
#include "ext/fst/fst.h"

#include <stdlib.h>

#include "ext/common/writer.h"
#include "ext/fst/schema.h"
#include "ext/vtab/list_cursor.h"

/* `name` is the file's, less its extension. */
typedef void (*FolderVisitor)(FjCall *call, void *state, const char *name, const char *path);

static const char folder_extension[] = ".fst";
enum { FOLDER_EXTENSION_SIZE = sizeof folder_extension - 1 };

static int folder_name_order(const void *a, const void *b) {
  return fj_compare(*(const FjValue *)a, *(const FjValue *)b);
}

static bool folder_entry_is_fst(FjValue entry) {
  return entry.size > FOLDER_EXTENSION_SIZE &&
         sqlite3_strnicmp((const char *)entry.bytes + entry.size - FOLDER_EXTENSION_SIZE,
                          folder_extension, FOLDER_EXTENSION_SIZE) == 0;
}

/* Visits the entries that end in .fst, in any letter case and in order of name, until the call
** fails. */
static bool folder_visit(FjCall *call, const char *folder, FolderVisitor visit, void *state) {
  FjContext *context = &call->context;
  FjColumn entries = {0};
  fj_fst_list_folder(context, folder, &entries);
  FjValue *files = fj_alloc(context, entries.rows, sizeof *files);
  size_t count = 0;
  if (files) {
    for (uint32_t i = 0; i < entries.rows; i++) {
      files[count] = fj_column_value(&entries, i);
      count += folder_entry_is_fst(files[count]);
    }
    qsort(files, count, sizeof *files, folder_name_order);
  }
  for (size_t i = 0; i < count && fj_tick(context, 0, 1000); i++) {
    const int size = (int)files[i].size;
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    FjArena arena = {.context = context};
    const char *name =
        fj_arena_format(&arena, "%.*s", size - FOLDER_EXTENSION_SIZE, files[i].bytes);
    const char *path = fj_arena_format(&arena, "%s%s%.*s", folder, separator, size, files[i].bytes);
    if (path) visit(call, state, name, path);
    fj_arena_free(arena.blocks);
  }
  fj_free(context, files);
  fj_column_free(context, &entries);
  return fj_ok(context);
}

/* The path that is a function's argument. `value` is NULL if none was given. */
static const char *folder_path_argument(FjCall *call, const char *function, const char *example,
                                        sqlite3_value *value) {
  if (value && sqlite3_value_type(value) != SQLITE_NULL) {
    const char *path = (const char *)sqlite3_value_text(value);
    const size_t size = (size_t)sqlite3_value_bytes(value);
    if (!path) fj_fail_memory(&call->context);
    if (path && size > 0 && strlen(path) == size) return path;
  }
  fj_fail(&call->context, FJ_ERROR, "%s needs a path, as in %s('%s')", function, function, example);
  return NULL;
}

/* A temp table would hide a table or view in any other database, and a table-valued function. A
** broken view fails to prepare too, but with another message. */
static bool attach_name_is_free(FjCall *call, const char *name) {
  char *sql = sqlite3_mprintf("SELECT 1 FROM \"%w\"", name);
  const int code = sql ? fj_compile(call->db, sql) : SQLITE_NOMEM;
  sqlite3_free(sql);
  if (code == SQLITE_OK) return false;
  if (code != SQLITE_ERROR) return fj_call_fail(call, code, NULL);
  return fj_same_text(fj_mistake(call, FJ_NO_SUCH_TABLE), name);
}

static void attach_file(FjCall *call, void *count, const char *name, const char *path) {
  if (!attach_name_is_free(call, name)) return;
  char *sql = sqlite3_mprintf("CREATE VIRTUAL TABLE temp.\"%w\" USING fst(%Q)", name, path);
  const int code = sql ? sqlite3_exec(call->db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  /* A bad file, or a name that SQLite reserves, must not hide the rest of the folder. */
  if (code == SQLITE_OK) {
    ++*(int64_t *)count;
  } else if (code != SQLITE_ERROR && code != SQLITE_CANTOPEN) {
    fj_call_fail(call, code, path);
  }
}

static void attach_function(sqlite3_context *result, int argument_count, sqlite3_value **values) {
  (void)argument_count;
  FjCall call;
  fj_call_init(&call, sqlite3_user_data(result));
  int64_t count = 0;
  const char *folder = folder_path_argument(&call, "fst_attach", "data", values[0]);
  if (folder) folder_visit(&call, folder, attach_file, &count);
  fj_call_finish(&call);
  if (fj_call_report_result(&call, "fst", result) == SQLITE_OK) sqlite3_result_int64(result, count);
}

/* fst_tables and fst_columns each have five visible columns, and then two hidden ones, of which the
** first is the argument. */
enum { LISTING_ARGUMENT = 5, LISTING_WIDTH = 6 /* the values in a row, less the argument */ };

typedef struct ListingKind {
  const char *function, *example, *declaration;
  void (*add_rows)(FjListCursor *cursor, const char *path);
} ListingKind;

/* The names of the columns that the file is sorted by, or NULL if there are none. */
static const char *listing_keys(FjArena *arena, const FjFstFile *file) {
  if (!file || fj_fst_key_count(file) == 0) return NULL;
  const FjFieldList schema = fj_fst_schema_read(arena, file);
  sqlite3_str *keys = sqlite3_str_new(NULL);
  for (uint32_t i = 0; schema.count > 0 && i < fj_fst_key_count(file); i++) {
    sqlite3_str_appendf(keys, "%s%s", i > 0 ? ", " : "", schema.fields[fj_fst_key(file, i)].name);
  }
  return fj_arena_finish(arena, keys);
}

/* A file is read in a call of its own, so that its failure ends up in its row. */
static void listing_add_file(FjCall *call, void *cursor, const char *name, const char *path) {
  FjCall attempt;
  fj_call_init(&attempt, call->connection);
  FjFstFile *file = fj_fst_open_screened(&attempt.context, path);
  if (!file && !fj_fst_file_at_fault(&attempt.context)) {
    fj_fail(&call->context, attempt.context.status, "%s", attempt.context.message);
  }
  FjArena arena = {.context = &call->context};
  const FjValue row[LISTING_WIDTH] = {fj_text(name),
                                      fj_text(path),
                                      file ? fj_integer((int64_t)fj_fst_rows(file)) : fj_null(),
                                      file ? fj_integer(fj_fst_column_count(file)) : fj_null(),
                                      fj_text(listing_keys(&arena, file)),
                                      fj_text(file ? NULL : attempt.context.message)};
  fj_list_add_row(cursor, row, LISTING_WIDTH);
  fj_arena_free(arena.blocks);
  fj_fst_close(file);
  fj_call_finish(&attempt);
}

static void listing_tables(FjListCursor *cursor, const char *folder) {
  folder_visit(&cursor->call, folder, listing_add_file, cursor);
}

static void listing_columns(FjListCursor *cursor, const char *path) {
  FjContext *context = &cursor->call.context;
  FjFstFile *file = fj_fst_open_screened(context, path);
  if (!file) return;
  FjArena arena = {.context = context};
  const FjFieldList schema = fj_fst_schema_read(&arena, file);
  for (uint32_t i = 0; i < schema.count && fj_tick(context, 0, 100); i++) {
    const FjFstField stored = fj_fst_field(file, i);
    const FjValue row[LISTING_WIDTH] = {
        fj_integer(i),           fj_text(schema.fields[i].name), fj_text(schema.fields[i].type),
        fj_text(stored.r_class), fj_fst_timezone(file, i),       fj_text(stored.unit)};
    fj_list_add_row(cursor, row, LISTING_WIDTH);
  }
  fj_arena_free(arena.blocks);
  fj_fst_close(file);
}

static const ListingKind listing_kinds[] = {
    {"fst_tables", "data",
     "CREATE TABLE x(name TEXT, path TEXT, rows INTEGER, columns INTEGER, keys TEXT, "
     "folder HIDDEN, error TEXT HIDDEN",
     listing_tables},
    {"fst_columns", "data/flights.fst",
     "CREATE TABLE x(cid INTEGER, name TEXT, type TEXT, r_class TEXT, timezone TEXT, "
     "file HIDDEN, unit TEXT HIDDEN",
     listing_columns}};

static int listing_connect(sqlite3 *db, void *connection, int count, const char *const *arguments,
                           sqlite3_vtab **vtab, char **error) {
  (void)count, (void)error;
  const ListingKind *kind = listing_kinds;
  while (sqlite3_stricmp(kind->function, arguments[0]) != 0) kind++;
  sqlite3_str *schema = sqlite3_str_new(NULL);
  sqlite3_str_appendall(schema, kind->declaration);
  const int code = fj_eponymous_connect(db, connection, schema, vtab);
  if (code == SQLITE_OK) ((FjEponymous *)*vtab)->kind = kind;
  return code;
}

/* A missing argument is no error yet: SQLite also asks about each arm of an OR without it. */
static int listing_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  (void)vtab;
  int code = SQLITE_OK;
  info->estimatedCost = 1e30;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (constraint->iColumn != LISTING_ARGUMENT || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ) {
      continue;
    }
    code = SQLITE_CONSTRAINT;
    if (!constraint->usable) continue;
    info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){.argvIndex = 1, .omit = 1};
    info->estimatedCost = 1000;
    return SQLITE_OK;
  }
  return code;
}

static int listing_filter(sqlite3_vtab_cursor *base, int number, const char *strategy, int count,
                          sqlite3_value **values) {
  (void)number, (void)strategy;
  FjListCursor *cursor = (FjListCursor *)base;
  const ListingKind *kind = ((const FjEponymous *)base->pVtab)->kind;
  sqlite3_value *argument = count > 0 ? values[0] : NULL;
  cursor->row = 0;
  fj_column_clear(&cursor->values);
  fj_arguments_release(&cursor->arguments);
  cursor->arguments.values[0] = sqlite3_value_dup(argument);
  if (argument && !cursor->arguments.values[0]) return SQLITE_NOMEM;
  const char *path = folder_path_argument(&cursor->call, kind->function, kind->example, argument);
  if (path) kind->add_rows(cursor, path);
  return fj_call_report_running(&cursor->call, "fst", base->pVtab);
}

static int listing_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const FjListCursor *cursor = (const FjListCursor *)base;
  if (column == LISTING_ARGUMENT) {
    fj_arguments_echo(&cursor->arguments, result, 0);
  } else {
    fj_list_result(cursor, result, column - (column > LISTING_ARGUMENT));
  }
  return SQLITE_OK;
}

int fj_fst_listings_register(FjConnection *connection) {
  static const sqlite3_module module = {.xConnect = listing_connect,
                                        .xBestIndex = listing_best_index,
                                        .xDisconnect = fj_eponymous_disconnect,
                                        .xOpen = fj_list_open,
                                        .xClose = fj_list_close,
                                        .xFilter = listing_filter,
                                        .xNext = fj_list_next,
                                        .xEof = fj_list_eof,
                                        .xColumn = listing_column,
                                        .xRowid = fj_list_rowid};
  int code = SQLITE_OK;
  for (size_t i = 0; i < FJ_COUNT(listing_kinds) && code == SQLITE_OK; i++) {
    code = fj_eponymous_register(connection, listing_kinds[i].function, &module);
  }
  if (code != SQLITE_OK) return code;
  return sqlite3_create_function_v2(
      connection->db, "fst_attach", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
      fj_connection_retain(connection), attach_function, NULL, NULL, fj_connection_release);
}
