/* Which of the outer terms an fst table takes on. */
#ifndef FJ_FST_BEST_INDEX_H
#define FJ_FST_BEST_INDEX_H

#include "ext/fst/table.h"
#include "ext/plan/outer_term.h"

/* The first `taken` values are the function form's arguments. */
int fj_fst_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info, int taken);
extern const FjSourceMethods fj_fst_source;

#endif
