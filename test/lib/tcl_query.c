/* Results with their exact types, which the binding blurs, and what a connection still holds. */
#include <math.h>
#include <string.h>

#include "test/lib/fixture.h"

static void append_text(Tcl_Obj *literal, const char *text, int size) {
  const bool has_nul = memchr(text, 0, (size_t)size) != NULL;
  Tcl_DString quoted;
  Tcl_DStringInit(&quoted);
  Tcl_DStringAppend(&quoted, has_nul ? "('" : "'", -1);
  for (int i = 0; i < size; i++) {
    if (text[i] == '\'') Tcl_DStringAppend(&quoted, "'", 1);
    Tcl_DStringAppend(&quoted, text[i] ? text + i : "'||char(0)||'", text[i] ? 1 : -1);
  }
  Tcl_DStringAppend(&quoted, has_nul ? "')" : "'", -1);
  Tcl_AppendToObj(literal, Tcl_DStringValue(&quoted), Tcl_DStringLength(&quoted));
  Tcl_DStringFree(&quoted);
}

/* The value as an SQL literal, or NULL if SQLite runs out of memory while converting it. */
static Tcl_Obj *literal_of(sqlite3_stmt *statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return Tcl_NewStringObj("NULL", -1);
  if (type == SQLITE_INTEGER) return Tcl_NewWideIntObj(sqlite3_column_int64(statement, column));
  if (type == SQLITE_FLOAT) {
    const double real = sqlite3_column_double(statement, column);
    if (isinf(real)) return Tcl_NewStringObj(real > 0 ? "9e999" : "-9e999", -1);
    return Tcl_NewDoubleObj(real);
  }
  const unsigned char *bytes = type == SQLITE_TEXT ? sqlite3_column_text(statement, column)
                                                   : sqlite3_column_blob(statement, column);
  const int size = sqlite3_column_bytes(statement, column);
  if (!bytes && (type == SQLITE_TEXT || size > 0)) return NULL;
  Tcl_Obj *literal = Tcl_NewObj();
  if (type == SQLITE_TEXT) {
    append_text(literal, (const char *)bytes, size);
  } else {
    Tcl_AppendToObj(literal, "x'", -1);
    for (int i = 0; i < size; i++) Tcl_AppendPrintfToObj(literal, "%02x", bytes[i]);
    Tcl_AppendToObj(literal, "'", -1);
  }
  return literal;
}

static int append_names(Tcl_Obj *table, sqlite3_stmt *statement) {
  Tcl_Obj *names = Tcl_NewObj();
  Tcl_ListObjAppendElement(NULL, table, names);
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    const char *name = sqlite3_column_name(statement, i);
    if (!name) return SQLITE_NOMEM;
    Tcl_ListObjAppendElement(NULL, names, Tcl_NewStringObj(name, -1));
  }
  return SQLITE_OK;
}

int append_row(Tcl_Obj *table, sqlite3_stmt *statement) {
  Tcl_Obj *row = Tcl_NewObj();
  Tcl_ListObjAppendElement(NULL, table, row);
  for (int i = 0; i < sqlite3_column_count(statement); i++) {
    Tcl_Obj *literal = literal_of(statement, i);
    if (!literal) return SQLITE_NOMEM;
    Tcl_ListObjAppendElement(NULL, row, literal);
  }
  return SQLITE_OK;
}

/* The names are read before the first step, as many hosts do. Only if SQLite then compiles the
** statement again, for a schema that has changed, are they read again. */
static int append_table(Tcl_Obj *table, sqlite3_stmt *statement) {
  int code = append_names(table, statement);
  int step = code == SQLITE_OK ? sqlite3_step(statement) : code;
  if (step != SQLITE_ROW && step != SQLITE_DONE) return step;
  if (sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_REPREPARE, 0) > 0) {
    Tcl_SetListObj(table, 0, NULL);
    code = append_names(table, statement);
  }
  while (code == SQLITE_OK && step == SQLITE_ROW) {
    code = append_row(table, statement);
    if (code == SQLITE_OK) step = sqlite3_step(statement);
  }
  return code != SQLITE_OK || step == SQLITE_DONE ? code : step;
}

/* exact_query DB SQL: runs each statement and returns the last one's column names, then its rows as
** lists of SQL literals. An error has the errorCode {SQLITE code}. */
COMMAND(exact_query) {
  if (!has_arguments(interp, count, words, 2, "DB SQL")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]);
  if (!db) return TCL_ERROR;
  Tcl_Obj *table = Tcl_NewObj();
  int code = SQLITE_OK;
  for (const char *sql = Tcl_GetString(words[2]); code == SQLITE_OK && *sql;) {
    sqlite3_stmt *statement = NULL;
    code = sqlite3_prepare_v2(db, sql, -1, &statement, &sql);
    if (statement) {
      Tcl_SetListObj(table, 0, NULL);
      code = append_table(table, statement);
    }
    if (code != SQLITE_OK) Tcl_SetStringObj(table, sqlite3_errmsg(db), -1);
    sqlite3_finalize(statement);
  }
  Tcl_SetObjResult(interp, table);
  if (code == SQLITE_OK) return TCL_OK;
  Tcl_SetObjErrorCode(interp, Tcl_ObjPrintf("SQLITE %d", code & 0xff));
  return TCL_ERROR;
}

/* open_statements DB: the text of each statement not yet finalized. */
COMMAND(open_statements) {
  if (!has_arguments(interp, count, words, 1, "DB")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]);
  if (!db) return TCL_ERROR;
  for (sqlite3_stmt *next = sqlite3_next_stmt(db, NULL); next; next = sqlite3_next_stmt(db, next)) {
    Tcl_AppendElement(interp, sqlite3_sql(next));
  }
  return TCL_OK;
}

/* in_transaction DB: whether any of its databases is being read or written. */
COMMAND(in_transaction) {
  if (!has_arguments(interp, count, words, 1, "DB")) return TCL_ERROR;
  sqlite3 *db = connection_of(interp, words[1]);
  if (!db) return TCL_ERROR;
  Tcl_SetObjResult(interp, Tcl_NewBooleanObj(sqlite3_txn_state(db, NULL) != SQLITE_TXN_NONE));
  return TCL_OK;
}

/* memory_used: the bytes that SQLite and fjoin hold. */
COMMAND(memory_used) {
  if (!has_arguments(interp, count, words, 0, "")) return TCL_ERROR;
  Tcl_SetObjResult(interp, Tcl_NewWideIntObj(sqlite3_memory_used()));
  return TCL_OK;
}

/* memory_peak: the most that they have held since the last call. */
COMMAND(memory_peak) {
  if (!has_arguments(interp, count, words, 0, "")) return TCL_ERROR;
  Tcl_SetObjResult(interp, Tcl_NewWideIntObj(sqlite3_memory_highwater(true)));
  return TCL_OK;
}

void add_query_commands(Tcl_Interp *interp) {
  Tcl_CreateObjCommand(interp, "exact_query", exact_query, NULL, NULL);
  Tcl_CreateObjCommand(interp, "open_statements", open_statements, NULL, NULL);
  Tcl_CreateObjCommand(interp, "in_transaction", in_transaction, NULL, NULL);
  Tcl_CreateObjCommand(interp, "memory_used", memory_used, NULL, NULL);
  Tcl_CreateObjCommand(interp, "memory_peak", memory_peak, NULL, NULL);
}
