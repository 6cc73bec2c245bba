/* A host whose SQLite is too old. */
#define SQLITE_CORE /* the table of routines without the macros that go through it */
#include <dlfcn.h>
#include <sqlite3ext.h>

#include "test/support/fixture.h"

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

void add_old_host_commands(Tcl_Interp *interp) {
  Tcl_CreateObjCommand(interp, "load_into_old_host", load_into_old_host, NULL, NULL);
}
