/* An fst file as a join's source. src/fst/file.h reads its rows. */
#ifndef FJ_FST_SOURCE_H
#define FJ_FST_SOURCE_H

#include "ext/bind/bound_join.h"
#include "ext/fst/screen.h"

/* The path of an fst table's file, for sqlite3_free. NULL for any other table, or on failure. */
const char *fj_fst_table_path(FjBinder *binder, const char *schema, const char *table);

#endif
