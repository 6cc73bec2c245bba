/* The file's first bytes are read through SQLite's own VFS, as if it were a database. While any
** connection has a lock on the file, that VFS keeps the descriptor instead of closing it, and uses
** it again the next time. */
#include "ext/fst/screen.h"

#include "ext/common/host.h"

typedef enum ScreenVerdict { SCREEN_UNSEEN, SCREEN_FST, SCREEN_OTHER } ScreenVerdict;

static bool screen_succeeded(FjContext *context, int code) {
  if (code == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM) fj_fail_memory(context);
  return code == SQLITE_OK || code == SQLITE_OK_SYMLINK;
}

/* The VFS keeps no descriptor for the locks on a WAL database's index, so that file must be known
** by its name alone. */
static bool screen_is_wal_index(char *full_path) {
  if (sqlite3_strlike("%-shm", full_path, 0) != 0) return false;
  char *dash = strrchr(full_path, '-');
  *dash = '\0';
  const bool has_database = fj_fst_is_ordinary_file(full_path);
  *dash = '-';
  return has_database;
}

static ScreenVerdict screen_read_start(FjContext *context, sqlite3_vfs *vfs,
                                       const char *full_path) {
  ScreenVerdict verdict = SCREEN_UNSEEN;
  const char *name = sqlite3_create_filename(full_path, "", "", 0, NULL);
  if (!name) fj_fail_memory(context);
  sqlite3_file *file = fj_alloc_zeroed(context, 1, (size_t)vfs->szOsFile);
  int flags = SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_READONLY;
  if (file && screen_succeeded(context, vfs->xOpen(vfs, name, file, flags, &flags))) {
    uint8_t start[FJ_FST_START_BYTES];
    const int code = file->pMethods->xRead(file, start, sizeof start, 0);
    verdict = screen_succeeded(context, code) && fj_fst_is_start(start) ? SCREEN_FST : SCREEN_OTHER;
  }
  if (file && file->pMethods) file->pMethods->xClose(file);
  fj_free(context, file);
  sqlite3_free_filename(name);
  return verdict;
}

static ScreenVerdict screen_look(FjContext *context, const char *path) {
  /* The application's default VFS may not be the one that knows of the locks. */
  sqlite3_vfs *vfs = sqlite3_vfs_find("unix");
  if (!vfs) vfs = sqlite3_vfs_find(NULL);
  /* A VFS would wait for the writer of a named pipe. */
  if (!vfs || !fj_fst_is_ordinary_file(path)) return SCREEN_UNSEEN;
  ScreenVerdict verdict = SCREEN_UNSEEN;
  const int size = vfs->mxPathname + 1;
  char *full_path = fj_alloc(context, (size_t)size, 1);
  if (full_path && screen_succeeded(context, vfs->xFullPathname(vfs, path, size, full_path))) {
    verdict =
        screen_is_wal_index(full_path) ? SCREEN_OTHER : screen_read_start(context, vfs, full_path);
  }
  fj_free(context, full_path);
  return verdict;
}

bool fj_fst_recognise(FjContext *context, const char *path) {
  return screen_look(context, path) == SCREEN_FST;
}

bool fj_fst_screen(FjContext *context, const char *path) {
  return screen_look(context, path) == SCREEN_OTHER ? fj_fst_refuse_start(context, path)
                                                    : fj_ok(context);
}

FjFstFile *fj_fst_open_screened(FjContext *context, const char *path) {
  return fj_fst_screen(context, path) ? fj_fst_open(context, path) : NULL;
}
