/* The methods of the function fjoin(...), each with the duties of the one that it is named for. */
#ifndef FJ_JOIN_TABLE_H
#define FJ_JOIN_TABLE_H

#include "ext/vtab/best_index.h"
#include "ext/vtab/function/function.h"

int fj_join_function_connect(FjRegistration *registration, sqlite3_vtab **vtab, char **error);
void fj_join_function_disconnect(sqlite3_vtab *vtab);
int fj_join_function_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
int fj_join_function_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor);
int fj_join_function_close(sqlite3_vtab_cursor *cursor);
int fj_join_function_filter(sqlite3_vtab_cursor *cursor, int number, const char *strategy,
                            sqlite3_value **values);

#endif
