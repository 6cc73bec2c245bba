/* The module named fjoin, which serves both the table form and the function form. */
#ifndef FJ_FORMS_H
#define FJ_FORMS_H

#include "ext/vtab/cursor.h"
#include "ext/vtab/function/function.h"

int fj_module_register(FjConnection *connection);

/* The table form's part of xCreate or xConnect, as `creating` says. */
void fj_table_form_connect(FjCall *call, FjArena *arena, FjVtab *table, bool creating, int argc,
                           const char *const *argv);
/* xBestIndex, for a table that is `unbound`. */
int fj_table_form_refuse(FjVtab *table);

#endif
