/* Hosts whose SQLite is too old, or differs from every release in something that fjoin relies
** on. */
#define SQLITE_CORE /* the table of routines without the macros that go through it */
#include <dlfcn.h>
#include <sqlite3ext.h>
#include <string.h>

#include "test/lib/fixture.h"

static int old_version_number(void) {
  return 3039004;
}

static const char *old_version(void) {
  return "3.39.4";
}

/* load_into_old_host LIBRARY: returns the entry point's code and message. Any routine but three
** crashes, as one past the end of a short table would. The library keeps the table until it is next
** loaded, so no connection may be using it. */
COMMAND(load_into_old_host) {
  static const sqlite3_api_routines routines = {.libversion_number = old_version_number,
                                                .libversion = old_version,
                                                .mprintf = sqlite3_mprintf};
  if (!has_arguments(interp, count, words, 1, "LIBRARY")) return TCL_ERROR;
  void *library = dlopen(Tcl_GetString(words[1]), RTLD_NOW);
  const sqlite3_loadext_entry entry = library ? dlsym(library, "sqlite3_fjoin_init") : NULL;
  if (!entry) {
    Tcl_AppendResult(interp, dlerror(), NULL);
    return TCL_ERROR;
  }
  char *message = NULL;
  const int code = entry(NULL, &message, &routines);
  Tcl_SetObjResult(interp, Tcl_ObjPrintf("%d {%s}", code, message ? message : ""));
  sqlite3_free(message);
  dlclose(library);
  return TCL_OK;
}

static sqlite3_api_routines odd_routines;

static sqlite3_uint64 opaque_size(void *block) {
  (void)block;
  return 0;
}

static const unsigned char *reworded_text(sqlite3_stmt *statement, int column) {
  const bool is_plan = sqlite3_stmt_isexplain(statement) == 2;
  return is_plan ? (const unsigned char *)"SCAN t" : sqlite3_column_text(statement, column);
}

static const char *unqualified_name(sqlite3_stmt *statement, int column) {
  const char *name = sqlite3_column_name(statement, column);
  return name && strcmp(name, "t.\"name\"") == 0 ? "name" : name;
}

static const unsigned char *renamed_opcode(sqlite3_stmt *statement, int column) {
  const bool is_program = sqlite3_stmt_isexplain(statement) == 1;
  return is_program ? (const unsigned char *)"Step" : sqlite3_column_text(statement, column);
}

static sqlite3_mutex *no_mutex(sqlite3 *db) {
  (void)db;
  return NULL;
}

static int copy_routines(sqlite3 *db, char **error, const sqlite3_api_routines *routines) {
  (void)db, (void)error;
  odd_routines = *routines;
  return SQLITE_OK;
}

/* load_into_odd_host DB LIBRARY ODDITY: loads a library that no connection has yet, and returns the
** entry point's code. With `opaque`, SQLite's connections seem to have no size. With `reworded`,
** its query plans mark no virtual table. With `secretive`, it does not tell its compile options.
** With `unmarked`, a column `name` that an authorizer ignores keeps its heading. With `unlisted`,
** its programs show no opcodes. With `lockless`, its connections have no mutex. */
COMMAND(load_into_odd_host) {
  if (!has_arguments(interp, count, words, 3, "DB LIBRARY ODDITY")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]), *lender = NULL;
  void *library = dlopen(Tcl_GetString(words[2]), RTLD_NOW);
  const sqlite3_loadext_entry entry = library ? dlsym(library, "sqlite3_fjoin_init") : NULL;
  if (!db || !entry) return TCL_ERROR;
  sqlite3_auto_extension((void (*)(void))copy_routines);
  sqlite3_open(":memory:", &lender);
  sqlite3_close(lender);
  sqlite3_reset_auto_extension();
  const char *oddity = Tcl_GetString(words[3]);
  if (strcmp(oddity, "opaque") == 0) odd_routines.msize = opaque_size;
  if (strcmp(oddity, "reworded") == 0) odd_routines.column_text = reworded_text;
  if (strcmp(oddity, "unmarked") == 0) odd_routines.column_name = unqualified_name;
  if (strcmp(oddity, "unlisted") == 0) odd_routines.column_text = renamed_opcode;
  if (strcmp(oddity, "lockless") == 0) odd_routines.db_mutex = no_mutex;
  if (strcmp(oddity, "secretive") == 0) odd_routines.compileoption_used = NULL;
  Tcl_SetObjResult(interp, Tcl_NewIntObj(entry(db, NULL, &odd_routines)));
  return TCL_OK;
}

void add_old_host_commands(Tcl_Interp *interp) {
  Tcl_CreateObjCommand(interp, "load_into_odd_host", load_into_odd_host, NULL, NULL);
  Tcl_CreateObjCommand(interp, "load_into_old_host", load_into_old_host, NULL, NULL);
}
