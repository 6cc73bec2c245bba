/* The data version tells of every commit, but it starts again when a database is attached, opened
** anew or deserialized, and nothing tells of that. So a database to which that can happen is given a
** mark that lasts just as long: a random limit on the size of its journal, too high to be reached. */
#include "ext/source/shelved_database.h"

#include "ext/common/names.h"
#include "ext/common/snapshot.h"
#include "ext/common/temp_files.h"

#define DATABASE_LEAST_MARK (INT64_C(1) << 62)

enum { NO_JOURNAL_LIMIT = -1 };

typedef struct ShelvedDatabase {
  FjShelfEntry base;
  uint32_t version;
  int64_t mark;
} ShelvedDatabase;

/* Only sqlite3_deserialize replaces the main database, and that gives it the VFS memdb. */
static bool database_needs_mark(sqlite3 *db, const char *schema) {
  const sqlite3_vfs *vfs = fj_vfs_of(db, schema);
  return !fj_same_name(schema, sqlite3_db_name(db, 0)) || !vfs || fj_vfs_is_memory(vfs);
}

/* The statement at its first row, or NULL if it has none or the authorizer forbids it. */
static sqlite3_stmt *database_pragma(FjCall *call, const char *schema, const char *pragma) {
  char *sql = sqlite3_mprintf("PRAGMA \"%w\".%s", schema, pragma);
  if (!sql) fj_fail_memory(&call->context);
  sqlite3_stmt *statement = fj_call_prepare_if_allowed(call, NULL, sql);
  sqlite3_free(sql);
  if (statement && fj_call_step(call, NULL, statement)) return statement;
  sqlite3_finalize(statement);
  return NULL;
}

/* Sets the limit unless `mark` is 0, and returns it, or 0 if the authorizer does not allow that. */
static int64_t database_journal_limit(FjCall *call, const char *schema, int64_t mark) {
  char text[sizeof "journal_size_limit = 9223372036854775807"];
  sqlite3_snprintf(sizeof text, text, mark ? "journal_size_limit = %lld" : "journal_size_limit",
                   (sqlite3_int64)mark);
  sqlite3_stmt *pragma = database_pragma(call, schema, text);
  const int64_t limit = pragma ? sqlite3_column_int64(pragma, 0) : 0;
  sqlite3_finalize(pragma);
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

/* Without a journal, a rollback leaves some changes in place. A file's pages are then read again,
** which changes its data version, but those of a database with no name are not. */
static bool database_may_change_unseen(FjCall *call, const char *schema) {
  const char *path = sqlite3_db_filename(call->db, schema);
  if (path && *path) return false;
  sqlite3_stmt *pragma = database_pragma(call, schema, "journal_mode");
  const bool unseen = !pragma || fj_same_name(fj_row_text(call, pragma, 0), "off");
  sqlite3_finalize(pragma);
  return unseen;
}

FjShelfEntry *fj_shelved_database(FjCall *call, const char *schema) {
  FjShelf *shelf = &call->connection->shelf;
  FjSnapshot snapshot;
  if (!fj_snapshot_take(call->db, schema, &snapshot)) return NULL;
  const bool needs_mark = database_needs_mark(call->db, schema);
  const int64_t mark = needs_mark ? database_mark(call, schema) : 0;
  const FjShelfKey key = {.label = schema};
  ShelvedDatabase *database = fj_shelf_find(shelf, key);
  const bool watched = (!needs_mark || mark != 0) && !database_may_change_unseen(call, schema);
  if (database && watched && database->version == snapshot.version && database->mark == mark) {
    return &database->base;
  }
  if (database) {
    fj_shelf_remove(shelf, &database->base);
    fj_shelf_entry_release(&database->base);
  }
  database = watched ? fj_shelf_entry_new(&call->context, key, sizeof *database, NULL) : NULL;
  if (!database) return NULL;
  database->version = snapshot.version;
  database->mark = mark;
  fj_shelf_put(shelf, &database->base);
  return &database->base;
}
