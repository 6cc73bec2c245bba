/* The VFS "faulty": the default one, with faults and a count of temporary files. */
#include "test/lib/fixture.h"

/* Follows the default VFS's own state for each file. */
typedef struct Shim {
  sqlite3_io_methods methods; /* first, so that a file's pMethods leads here */
  const sqlite3_io_methods *real;
  bool temporary;
} Shim;

static sqlite3_vfs *real_vfs;
static int open_temp_files;

static const Shim *shim_of(const sqlite3_file *file) {
  return (const Shim *)file->pMethods;
}

static int faulty_read(sqlite3_file *file, void *data, int size, sqlite3_int64 at) {
  const Shim *shim = shim_of(file);
  if (fault_strikes(shim->temporary ? FAULT_TEMP_READ : FAULT_READ)) return SQLITE_IOERR_READ;
  return shim->real->xRead(file, data, size, at);
}

static int faulty_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 at) {
  const Shim *shim = shim_of(file);
  if (shim->temporary && fault_strikes(FAULT_TEMP_WRITE)) return SQLITE_FULL;
  return shim->real->xWrite(file, data, size, at);
}

static int faulty_close(sqlite3_file *file) {
  const Shim *shim = shim_of(file);
  open_temp_files -= shim->temporary;
  return shim->real->xClose(file);
}

static int faulty_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                       int *granted) {
  file->pMethods = NULL;
  if (!name && fault_strikes(FAULT_TEMP_OPEN)) return SQLITE_CANTOPEN;
  const int code = real_vfs->xOpen(real_vfs, name, file, flags, granted);
  if (!file->pMethods) return code;
  Shim *shim = (Shim *)((char *)file + vfs->szOsFile) - 1;
  *shim = (Shim){*file->pMethods, file->pMethods, .temporary = !name};
  shim->methods.xRead = faulty_read;
  shim->methods.xWrite = faulty_write;
  shim->methods.xClose = faulty_close;
  file->pMethods = &shim->methods;
  open_temp_files += shim->temporary;
  return code;
}

/* temp_files: how many are open. */
COMMAND(temp_files) {
  if (!has_arguments(interp, count, words, 0, "")) return TCL_ERROR;
  Tcl_SetObjResult(interp, Tcl_NewIntObj(open_temp_files));
  return TCL_OK;
}

void add_vfs_commands(Tcl_Interp *interp) {
  static sqlite3_vfs faulty, disguised;
  real_vfs = sqlite3_vfs_find(NULL);
  faulty = *real_vfs;
  faulty.zName = "faulty";
  faulty.szOsFile += (int)sizeof(Shim);
  faulty.xOpen = faulty_open;
  sqlite3_vfs_register(&faulty, false);
  /* fjoin opens private connections only through a VFS that has the name of one of SQLite's own. */
  disguised = faulty;
  disguised.zName = "win32";
  sqlite3_vfs_register(&disguised, false);
  Tcl_CreateObjCommand(interp, "temp_files", temp_files, NULL, NULL);
}
