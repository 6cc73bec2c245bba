/* The data version tells of every commit, but it starts again when a database is attached, opened
** anew or deserialized, and nothing tells of that. So a database to which that can happen is given a
** mark that lasts just as long: a random limit on the size of its journal, too high to be reached. */
#include "ext/source/shelved_database.h"

#include "ext/common/names.h"
#include "ext/common/snapshot.h"

#define DATABASE_LEAST_MARK (INT64_C(1) << 62)

enum { NO_JOURNAL_LIMIT = -1 };

typedef struct ShelvedDatabase {
  FjShelfEntry base;
  uint32_t version;
  int64_t mark;
} ShelvedDatabase;

/* Only sqlite3_deserialize replaces the main database, and that gives it the VFS memdb. */
static bool database_needs_mark(sqlite3 *db, const char *schema) {
  const sqlite3_vfs *vfs = NULL;
  sqlite3_file_control(db, schema, SQLITE_FCNTL_VFS_POINTER, (void *)&vfs);
  return !fj_same_name(schema, sqlite3_db_name(db, 0)) || !vfs || strcmp(vfs->zName, "memdb") == 0;
}

/* Sets the limit unless `mark` is 0, and returns it, or 0 if the authorizer does not allow that. */
static int64_t database_journal_limit(FjCall *call, const char *schema, int64_t mark) {
  char *sql = sqlite3_mprintf(mark ? "PRAGMA \"%w\".journal_size_limit = %lld"
                                   : "PRAGMA \"%w\".journal_size_limit",
                              schema, (sqlite3_int64)mark);
  if (!sql) fj_fail_memory(&call->context);
  sqlite3_stmt *pragma = fj_call_prepare_if_allowed(call, NULL, sql);
  const int64_t limit =
      pragma && fj_call_step(call, NULL, pragma) ? sqlite3_column_int64(pragma, 0) : 0;
  sqlite3_finalize(pragma);
  sqlite3_free(sql);
  return limit;
}

/* A limit of the application's own is left alone, and 0 is returned. */
static int64_t database_mark(FjCall *call, const char *schema) {
  int64_t limit = database_journal_limit(call, schema, 0);
  if (limit == NO_JOURNAL_LIMIT) {
    uint64_t random = 0;
    sqlite3_randomness(sizeof random, &random);
    limit = database_journal_limit(call, schema, DATABASE_LEAST_MARK + 1 + (int64_t)(random >> 3));
  }
  /* The least mark is a round number, and so is the greatest integer, so people may choose those. */
  return limit > DATABASE_LEAST_MARK && limit < INT64_MAX ? limit : 0;
}

FjShelfEntry *fj_shelved_database(FjCall *call, const char *schema) {
  FjShelf *shelf = &call->connection->shelf;
  FjSnapshot snapshot;
  if (!fj_snapshot_take(call->db, schema, &snapshot)) return NULL;
  const bool needs_mark = database_needs_mark(call->db, schema);
  const int64_t mark = needs_mark ? database_mark(call, schema) : 0;
  const FjShelfKey key = {.label = schema};
  ShelvedDatabase *database = fj_shelf_find(shelf, key);
  const bool marked = !needs_mark || mark != 0;
  if (database && marked && database->version == snapshot.version && database->mark == mark) {
    return &database->base;
  }
  if (database) {
    fj_shelf_remove(shelf, &database->base);
    fj_shelf_entry_release(&database->base);
  }
  database = marked ? fj_shelf_entry_new(&call->context, key, sizeof *database, NULL) : NULL;
  if (!database) return NULL;
  database->version = snapshot.version;
  database->mark = mark;
  fj_shelf_put(shelf, &database->base);
  return &database->base;
}
