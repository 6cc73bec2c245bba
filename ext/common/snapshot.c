/* The proof that a snapshot is shared. In rollback mode the reader's shared lock keeps every writer
** from changing the file. In WAL mode a commit adds to the log, and no checkpoint can move it into
** the file or truncate the log while an older reader lasts. So a log that is empty now shows that
** nothing has been committed since that reader began. */
#include "ext/common/snapshot.h"

#include "ext/common/names.h"
#include "ext/common/temp_files.h"

/* A cache's memory is divided among the connections that share it. */
static bool snapshot_cache_is_shared(sqlite3 *db) {
  int whole = 0, own = 0, unused = 0;
  sqlite3_db_status(db, SQLITE_DBSTATUS_CACHE_USED, &whole, &unused, 0);
  sqlite3_db_status(db, SQLITE_DBSTATUS_CACHE_USED_SHARED, &own, &unused, 0);
  return own != whole;
}

bool fj_snapshot_take(sqlite3 *db, const char *schema, FjSnapshot *snapshot) {
  unsigned int version = 0;
  const bool taken =
      sqlite3_txn_state(db, schema) == SQLITE_TXN_READ && !snapshot_cache_is_shared(db) &&
      sqlite3_file_control(db, schema, SQLITE_FCNTL_DATA_VERSION, &version) == SQLITE_OK;
  *snapshot = (FjSnapshot){db, schema, version};
  return taken;
}

bool fj_snapshot_has_plain_file(FjCall *call, const FjSnapshot *snapshot) {
  static const char *const unlocked[] = {"immutable", "nolock", "readonly_shm"};
  const char *path = sqlite3_db_filename(snapshot->db, snapshot->schema);
  const sqlite3_vfs *vfs = fj_vfs_of(snapshot->db, snapshot->schema);
  if (!path || !*path || !vfs || !fj_name_listed("unix win32 win32-longpath", vfs->zName) ||
      sqlite3_vfs_find(vfs->zName) != vfs) {
    return false;
  }
  for (size_t i = 0; i < FJ_COUNT(unlocked); i++) {
    if (sqlite3_uri_boolean(path, unlocked[i], false)) return false;
  }
  return !fj_may_be_encrypted(call, snapshot->schema) && fj_ok(&call->context);
}

static sqlite3_file *snapshot_log(const FjSnapshot *snapshot) {
  sqlite3_file *log = NULL;
  sqlite3_file_control(snapshot->db, snapshot->schema, SQLITE_FCNTL_JOURNAL_POINTER, &log);
  return log && log->pMethods ? log : NULL;
}

bool fj_snapshot_has_log(const FjSnapshot *snapshot) {
  return snapshot_log(snapshot) != NULL;
}

bool fj_snapshot_is_shared(const FjSnapshot *snapshot) {
  FjSnapshot now;
  if (!fj_snapshot_take(snapshot->db, snapshot->schema, &now) || now.version != snapshot->version ||
      fj_file_has_moved(snapshot->db, snapshot->schema)) {
    return false;
  }
  sqlite3_file *log = snapshot_log(snapshot);
  sqlite3_int64 size = 0;
  return !log || (log->pMethods->xFileSize(log, &size) == SQLITE_OK && size == 0);
}

/* Windows has no such control, because it lets nobody move a file that is open. */
bool fj_file_has_moved(sqlite3 *db, const char *schema) {
  int moved = 0;
  const int code = sqlite3_file_control(db, schema, SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved || (code != SQLITE_OK && code != SQLITE_NOTFOUND);
}
