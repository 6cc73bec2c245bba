/* The settings of a connection that no pragma reaches. */
#include "test/lib/fixture.h"

typedef int (*Setter)(sqlite3 *db, int which, int value);

static int set_with(Tcl_Interp *interp, int count, Tcl_Obj *const *words, Setter setter) {
  if (!has_arguments(interp, count, words, 3, "DB WHICH VALUE")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]);
  int which = 0;
  int value = 0;
  if (!db || Tcl_GetIntFromObj(interp, words[2], &which) != TCL_OK ||
      Tcl_GetIntFromObj(interp, words[3], &value) != TCL_OK) {
    return TCL_ERROR;
  }
  Tcl_SetObjResult(interp, Tcl_NewIntObj(setter(db, which, value)));
  return TCL_OK;
}

static int configure(sqlite3 *db, int which, int value) {
  return sqlite3_db_config(db, which, value, NULL);
}

static int control_test(sqlite3 *db, int which, int value) {
  return sqlite3_test_control(which, db, value);
}

static int control_file(sqlite3 *db, int which, int value) {
  return sqlite3_file_control(db, "main", which, &value);
}

COMMAND(db_limit) {
  return set_with(interp, count, words, sqlite3_limit);
}

COMMAND(db_config) {
  return set_with(interp, count, words, configure);
}

COMMAND(db_test_control) {
  return set_with(interp, count, words, control_test);
}

COMMAND(db_file_control) {
  return set_with(interp, count, words, control_file);
}

/* db_other_habits DB: turns on extended result codes, and gives the main database another name. */
COMMAND(db_other_habits) {
  if (!has_arguments(interp, count, words, 1, "DB")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]);
  if (!db) return TCL_ERROR;
  sqlite3_extended_result_codes(db, 1);
  return sqlite3_db_config(db, SQLITE_DBCONFIG_MAINDBNAME, "chief") == SQLITE_OK ? TCL_OK
                                                                                 : TCL_ERROR;
}

void add_setting_commands(Tcl_Interp *interp) {
  Tcl_CreateObjCommand(interp, "db_limit", db_limit, NULL, NULL);
  Tcl_CreateObjCommand(interp, "db_config", db_config, NULL, NULL);
  Tcl_CreateObjCommand(interp, "db_test_control", db_test_control, NULL, NULL);
  Tcl_CreateObjCommand(interp, "db_file_control", db_file_control, NULL, NULL);
  Tcl_CreateObjCommand(interp, "db_other_habits", db_other_habits, NULL, NULL);
}
