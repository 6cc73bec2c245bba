/* The module named fjoin, which serves both the table form and the function form. */
#ifndef FJ_FORMS_H
#define FJ_FORMS_H

#include "ext/vtab/cursor.h"
#include "ext/vtab/function/function.h"

int fj_module_register(FjConnection *connection);

/* The table form's xCreate or xConnect, as `creating` says, and its other methods. */
int fj_table_form_connect(FjConnection *connection, bool creating, int argc,
                          const char *const *argv, sqlite3_vtab **vtab, char **error);
int fj_table_form_disconnect(sqlite3_vtab *vtab);
int fj_table_form_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
int fj_table_form_filter(sqlite3_vtab_cursor *cursor, const char *strategy, sqlite3_value **values);

#endif
