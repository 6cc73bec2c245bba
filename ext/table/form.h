/* The two call forms, as module.c sees them. */
#ifndef FJ_FORM_H
#define FJ_FORM_H

#include "ext/table/cursor.h"

/* The start of either form's table. */
typedef struct FjFormVtab {
  FjVtab vtab;
  bool is_function;
} FjFormVtab;

int fj_module_register(FjConnection *connection);

/* Whether a failure is the moment's and not the schema's, so that trying again may work. */
static inline bool fj_failure_is_passing(int status) {
  const int code = status & 0xff;
  return code == SQLITE_NOMEM || code == SQLITE_INTERRUPT || code == SQLITE_BUSY ||
         code == SQLITE_SCHEMA || code == SQLITE_IOERR;
}

/* CREATE VIRTUAL TABLE j USING fjoin(...). Each has the duties of the method that it is named for.
** `creating` tells xCreate from xConnect. */
int fj_table_form_connect(FjConnection *connection, bool creating, int argc,
                          const char *const *argv, sqlite3_vtab **vtab, char **error);
void fj_table_form_disconnect(sqlite3_vtab *vtab);
int fj_table_form_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
int fj_table_form_filter(sqlite3_vtab_cursor *cursor, const char *plan, sqlite3_value **values);

/* SELECT * FROM fjoin(...). The state is the module's client data, and lasts while the module is
** registered or one of its tables is connected. */
typedef struct FjFunctionForm FjFunctionForm;

int fj_function_form_register(FjConnection *connection, const sqlite3_module *module);
FjConnection *fj_function_form_connection(const FjFunctionForm *form);
int fj_function_form_connect(FjFunctionForm *form, sqlite3_vtab **vtab, char **error);
void fj_function_form_disconnect(sqlite3_vtab *vtab);
int fj_function_form_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
int fj_function_form_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor);
int fj_function_form_close(sqlite3_vtab_cursor *cursor);
int fj_function_form_filter(sqlite3_vtab_cursor *cursor, int number, const char *plan,
                            sqlite3_value **values);
/* For the form's own columns only. */
int fj_function_form_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column);

#endif
