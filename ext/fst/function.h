/* The function fst(path), which is an fst table that needs no CREATE. Each of these has the duties
** of the method that it is named for. */
#ifndef FJ_FST_FUNCTION_H
#define FJ_FST_FUNCTION_H

#include "ext/fst/table.h"

extern const FjSignature fj_fst_signature;
/* The file's columns, as the outputs of a description that has nothing else. */
FjBoundJoin *fj_fst_function_bind(FjCall *call, const FjArguments *arguments);

int fj_fst_function_connect(FjRegistration *registration, sqlite3_vtab **vtab, char **error);
int fj_fst_function_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info);
/* The first part of xFilter. Returns whether the cursor has to open another file. */
bool fj_fst_function_filter(FjCall *call, FjRegistration *registration, FjHeldArguments *held,
                            int number, const char *strategy, sqlite3_value **values);

#endif
