#include "ext/common/temp_files.h"

/* SQLite's own VFSes expect no single read or write to be larger than a page can be. */
enum { FILE_PIECE = 65536 };

typedef enum TempStore { TEMP_UNKNOWN, TEMP_FILE, TEMP_MEMORY } TempStore;

sqlite3_vfs *fj_vfs_of(sqlite3 *db, const char *schema) {
  sqlite3_vfs *vfs = NULL;
  sqlite3_file_control(db, schema, SQLITE_FCNTL_VFS_POINTER, &vfs);
  return vfs;
}

bool fj_vfs_is_memory(const sqlite3_vfs *vfs) {
  return strcmp(vfs->zName, "memdb") == 0;
}

/* The one that the connection was opened with. sqlite3_deserialize gives the main database another,
** but never the temp database. */
static sqlite3_vfs *temp_vfs(sqlite3 *db) {
  return fj_vfs_of(db, fj_temp_is_open(db) ? "temp" : "main");
}

/* SQLITE_TEMP_STORE, or -1 in a build that does not tell its options. */
static int temp_build_setting(void) {
#if defined(SQLITE_OMIT_COMPILEOPTION_DIAGS)
  return -1;
#else
#if defined(sqlite3_compileoption_used) /* a macro, when it is reached through the host's table */
  if (!sqlite3_compileoption_used) return -1;
#endif
  if (sqlite3_compileoption_used("TEMP_STORE=0")) return 0;
  if (sqlite3_compileoption_used("TEMP_STORE=2")) return 2;
  return sqlite3_compileoption_used("TEMP_STORE=3") ? 3 : 1;
#endif
}

/* Where SQLite keeps its own temporary data, by the table in the manual of PRAGMA temp_store. */
static TempStore temp_store(FjCall *call) {
  static const TempStore stores[4][3] = {{TEMP_FILE, TEMP_FILE, TEMP_FILE},
                                         {TEMP_FILE, TEMP_FILE, TEMP_MEMORY},
                                         {TEMP_MEMORY, TEMP_FILE, TEMP_MEMORY},
                                         {TEMP_MEMORY, TEMP_MEMORY, TEMP_MEMORY}};
  /* Naming the temp database opens it, which temp_vfs needs only in this case. */
  const char *sql =
      fj_vfs_is_memory(temp_vfs(call->db)) ? "PRAGMA temp.temp_store" : "PRAGMA temp_store";
  const int pragma = fj_call_pragma(call, sql), build = temp_build_setting();
  if (pragma < 0 || (size_t)pragma >= FJ_COUNT(stores[0]) || build < 0) return TEMP_UNKNOWN;
  return fj_vfs_is_memory(temp_vfs(call->db)) ? TEMP_MEMORY : stores[build][pragma];
}

/* No interface says that a database is encrypted, so this looks for what the codecs have in common:
** room in each page for a nonce, a header that cannot be read, or a VFS of their own. */
bool fj_may_be_encrypted(FjCall *call, const char *schema) {
  enum { CHECKSUM_VFS_BYTES = 8 };
  static const char plain[] = "SQLite format 3", unwritten[sizeof plain] = {0};
  const sqlite3_vfs *vfs = fj_vfs_of(call->db, schema);
  if (!vfs) return false;
  int reserved = -1;
  sqlite3_file_control(call->db, schema, SQLITE_FCNTL_RESERVE_BYTES, &reserved);
  if (reserved != 0 && reserved != CHECKSUM_VFS_BYTES) return true;
  if (vfs != temp_vfs(call->db) && !fj_vfs_is_memory(vfs)) return true;
  sqlite3_file *file = NULL;
  sqlite3_file_control(call->db, schema, SQLITE_FCNTL_FILE_POINTER, &file);
  if (!file || !file->pMethods) return false;
  char header[sizeof plain] = {0};
  const int code = file->pMethods->xRead(file, header, sizeof header, 0);
  if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ) fj_call_fail(call, code, NULL);
  return memcmp(header, plain, sizeof header) != 0 && memcmp(header, unwritten, sizeof header) != 0;
}

/* A source may be a view on any of the databases. */
static bool temp_has_secrets(FjCall *call) {
  const char *schema = NULL;
  for (int i = 0; (schema = sqlite3_db_name(call->db, i)); i++) {
    if (fj_may_be_encrypted(call, schema)) return true;
  }
  return false;
}

bool fj_temp_files_allowed(FjContext *context) {
  FjCall *call = (FjCall *)context;
  return temp_store(call) == TEMP_FILE && !temp_has_secrets(call);
}

bool fj_sorter_may_leak(FjCall *call) {
  return temp_store(call) != TEMP_MEMORY && temp_has_secrets(call);
}

static bool temp_check(FjContext *context, int code, const char *action) {
  if (code == SQLITE_OK) return true;
  if (code == SQLITE_IOERR_NOMEM) return fj_fail_memory(context);
  return fj_fail(context, code,
                 "cannot %s a temporary file: %s; raise memory= or point SQLITE_TMPDIR at a "
                 "folder with room",
                 action, sqlite3_errstr(code));
}

void fj_temp_file_close(const FjContext *context, void *handle) {
  sqlite3_file *file = handle;
  if (file->pMethods) file->pMethods->xClose(file);
  fj_free(context, file);
}

void *fj_temp_file_open(FjContext *context) {
  sqlite3_vfs *vfs = temp_vfs(((FjCall *)context)->db);
  sqlite3_file *file = fj_alloc_zeroed(context, 1, (size_t)vfs->szOsFile);
  if (!file) return NULL;
  int flags = SQLITE_OPEN_TEMP_JOURNAL | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE |
              SQLITE_OPEN_EXCLUSIVE | SQLITE_OPEN_DELETEONCLOSE;
  if (temp_check(context, vfs->xOpen(vfs, NULL, file, flags, &flags), "open")) return file;
  fj_temp_file_close(context, file);
  return NULL;
}

bool fj_temp_file_write(FjContext *context, void *handle, const void *data, size_t size,
                        uint64_t at) {
  sqlite3_file *file = handle;
  for (size_t done = 0; done < size && fj_tick(context, 0, FILE_PIECE / 8); done += FILE_PIECE) {
    const int code =
        file->pMethods->xWrite(file, (const uint8_t *)data + done,
                               (int)FJ_MIN(size - done, FILE_PIECE), (sqlite3_int64)(at + done));
    temp_check(context, code, "write");
  }
  return fj_ok(context);
}

bool fj_temp_file_read(FjContext *context, void *handle, void *data, size_t size, uint64_t at) {
  sqlite3_file *file = handle;
  for (size_t done = 0; done < size && fj_tick(context, 0, FILE_PIECE / 8); done += FILE_PIECE) {
    const int code =
        file->pMethods->xRead(file, (uint8_t *)data + done, (int)FJ_MIN(size - done, FILE_PIECE),
                              (sqlite3_int64)(at + done));
    temp_check(context, code, "read");
  }
  return fj_ok(context);
}
