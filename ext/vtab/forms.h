/* The module named fjoin, which serves both the table form and the function form. */
#ifndef FJ_FORMS_H
#define FJ_FORMS_H

#include "ext/vtab/best_index.h"
#include "ext/vtab/function/function.h"

int fj_module_register(FjConnection *connection);

/* CREATE VIRTUAL TABLE j USING fjoin(...). Each of these has the duties of the method that it is
** named for. */

/* `creating` tells xCreate from xConnect. */
int fj_table_form_connect(FjConnection *connection, bool creating, int argc,
                          const char *const *argv, sqlite3_vtab **vtab, char **error);
void fj_table_form_disconnect(sqlite3_vtab *vtab);
int fj_table_form_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
int fj_table_form_filter(sqlite3_vtab_cursor *cursor, const char *strategy, sqlite3_value **values);

/* The methods of the function fjoin(...), each with the duties of the one that it is named for. */

int fj_join_function_connect(FjRegistration *registration, sqlite3_vtab **vtab, char **error);
void fj_join_function_disconnect(sqlite3_vtab *vtab);
int fj_join_function_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
int fj_join_function_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor);
int fj_join_function_close(sqlite3_vtab_cursor *cursor);
int fj_join_function_filter(sqlite3_vtab_cursor *cursor, int number, const char *strategy,
                            sqlite3_value **values);

#endif
