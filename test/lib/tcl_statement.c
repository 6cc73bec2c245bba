/* Prepared statements as handles, for tests of what happens between the calls that a host makes. */
#include <stdint.h>

#include "test/lib/fixture.h"

static int fail_with(Tcl_Interp *interp, sqlite3 *db, int code) {
  Tcl_SetObjResult(interp, Tcl_NewStringObj(sqlite3_errmsg(db), -1));
  Tcl_SetObjErrorCode(interp, Tcl_ObjPrintf("SQLITE %d", code & 0xff));
  return TCL_ERROR;
}

/* Whether the command has `wanted` arguments, of which the first is a handle. */
static sqlite3_stmt *statement_of(Tcl_Interp *interp, int count, Tcl_Obj *const *words, int wanted,
                                  const char *usage) {
  Tcl_WideInt handle = 0;
  if (has_arguments(interp, count, words, wanted, usage)) {
    Tcl_GetWideIntFromObj(interp, words[1], &handle);
  }
  return (sqlite3_stmt *)(intptr_t)handle; /* NOLINT(performance-no-int-to-ptr) */
}

/* prepare DB SQL: returns a handle for the first statement. */
COMMAND(prepare) {
  if (!has_arguments(interp, count, words, 2, "DB SQL")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]);
  if (!db) return TCL_ERROR;
  sqlite3_stmt *statement = NULL;
  const int code = sqlite3_prepare_v2(db, Tcl_GetString(words[2]), -1, &statement, NULL);
  if (code != SQLITE_OK) return fail_with(interp, db, code);
  Tcl_SetObjResult(interp, Tcl_NewWideIntObj((intptr_t)statement));
  return TCL_OK;
}

/* columns_of HANDLE: the name and the declared type of each. */
COMMAND(columns_of) {
  sqlite3_stmt *statement = statement_of(interp, count, words, 1, "HANDLE");
  for (int i = 0; statement && i < sqlite3_column_count(statement); i++) {
    const char *type = sqlite3_column_decltype(statement, i);
    Tcl_AppendElement(interp, sqlite3_column_name(statement, i));
    Tcl_AppendElement(interp, type ? type : "");
  }
  return statement ? TCL_OK : TCL_ERROR;
}

/* bind_texts HANDLE LIST: resets the statement, and binds its parameters in order. */
COMMAND(bind_texts) {
  sqlite3_stmt *statement = statement_of(interp, count, words, 2, "HANDLE LIST");
  int size = 0;
  Tcl_Obj **texts = NULL;
  if (!statement || Tcl_ListObjGetElements(interp, words[2], &size, &texts) != TCL_OK) {
    return TCL_ERROR;
  }
  sqlite3_reset(statement);
  for (int i = 0; i < size; i++) {
    sqlite3_bind_text(statement, i + 1, Tcl_GetString(texts[i]), -1, SQLITE_TRANSIENT);
  }
  return TCL_OK;
}

/* fetch HANDLE MOST: the next rows, as exact_query gives them. A negative MOST is no limit. */
COMMAND(fetch) {
  sqlite3_stmt *statement = statement_of(interp, count, words, 2, "HANDLE MOST");
  int most = 0;
  if (!statement || Tcl_GetIntFromObj(interp, words[2], &most) != TCL_OK) return TCL_ERROR;
  Tcl_Obj *rows = Tcl_NewObj();
  int code = SQLITE_OK;
  while (code == SQLITE_OK && most-- != 0) {
    code = sqlite3_step(statement);
    if (code == SQLITE_ROW) code = append_row(rows, statement);
  }
  Tcl_SetObjResult(interp, rows); /* only now, since a callback in Tcl would replace it */
  if (code == SQLITE_OK || code == SQLITE_DONE) return TCL_OK;
  return fail_with(interp, sqlite3_db_handle(statement), code);
}

/* recompilations HANDLE: how often SQLite has compiled the statement again. */
COMMAND(recompilations) {
  sqlite3_stmt *statement = statement_of(interp, count, words, 1, "HANDLE");
  if (!statement) return TCL_ERROR;
  const int times = sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_REPREPARE, 0);
  Tcl_SetObjResult(interp, Tcl_NewIntObj(times));
  return TCL_OK;
}

COMMAND(finalize) {
  sqlite3_stmt *statement = statement_of(interp, count, words, 1, "HANDLE");
  sqlite3_finalize(statement);
  return statement ? TCL_OK : TCL_ERROR;
}

/* close_in_vain HANDLE: calls sqlite3_close, which the statement makes fail. Returns the code. */
COMMAND(close_in_vain) {
  sqlite3_stmt *statement = statement_of(interp, count, words, 1, "HANDLE");
  if (!statement) return TCL_ERROR;
  Tcl_SetObjResult(interp, Tcl_NewIntObj(sqlite3_close(sqlite3_db_handle(statement))));
  return TCL_OK;
}

/* outlive_connection LIBRARY SETUP SQL STEPS: on a connection of its own, steps the statement so
** many times, calls sqlite3_close_v2 and only then finalizes it. Returns the first failure's
** code. */
COMMAND(outlive_connection) {
  int steps = 0;
  if (!has_arguments(interp, count, words, 4, "LIBRARY SETUP SQL STEPS") ||
      Tcl_GetIntFromObj(interp, words[4], &steps) != TCL_OK) {
    return TCL_ERROR;
  }
  sqlite3 *db = NULL;
  sqlite3_stmt *statement = NULL;
  int code = sqlite3_open(":memory:", &db);
  if (code == SQLITE_OK) code = sqlite3_enable_load_extension(db, 1);
  if (code == SQLITE_OK) code = sqlite3_load_extension(db, Tcl_GetString(words[1]), NULL, NULL);
  if (code == SQLITE_OK) code = sqlite3_exec(db, Tcl_GetString(words[2]), NULL, NULL, NULL);
  if (code == SQLITE_OK) {
    code = sqlite3_prepare_v2(db, Tcl_GetString(words[3]), -1, &statement, NULL);
  }
  while (code == SQLITE_OK && steps-- > 0) {
    code = sqlite3_step(statement) == SQLITE_ROW ? SQLITE_OK : SQLITE_ERROR;
  }
  sqlite3_close_v2(db);
  sqlite3_finalize(statement);
  Tcl_SetObjResult(interp, Tcl_NewIntObj(code));
  return TCL_OK;
}

/* drop_modules DB: removes every virtual table module. */
COMMAND(drop_modules) {
  if (!has_arguments(interp, count, words, 1, "DB")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]);
  return db && sqlite3_drop_modules(db, NULL) == SQLITE_OK ? TCL_OK : TCL_ERROR;
}

void add_statement_commands(Tcl_Interp *interp) {
  Tcl_CreateObjCommand(interp, "prepare", prepare, NULL, NULL);
  Tcl_CreateObjCommand(interp, "columns_of", columns_of, NULL, NULL);
  Tcl_CreateObjCommand(interp, "bind_texts", bind_texts, NULL, NULL);
  Tcl_CreateObjCommand(interp, "fetch", fetch, NULL, NULL);
  Tcl_CreateObjCommand(interp, "recompilations", recompilations, NULL, NULL);
  Tcl_CreateObjCommand(interp, "finalize", finalize, NULL, NULL);
  Tcl_CreateObjCommand(interp, "close_in_vain", close_in_vain, NULL, NULL);
  Tcl_CreateObjCommand(interp, "outlive_connection", outlive_connection, NULL, NULL);
  Tcl_CreateObjCommand(interp, "drop_modules", drop_modules, NULL, NULL);
}
