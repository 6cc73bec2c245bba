/* An fst file as a join's source. src/fst/file.h reads its rows. */
#ifndef FJ_FST_SOURCE_H
#define FJ_FST_SOURCE_H

#include "ext/bind/bound_join.h"
#include "ext/fst/screen.h"

/* The field's strings are borrowed. Returning false stops the visit. */
typedef bool (*FjFieldVisitor)(void *state, const FjField *field);

/* Visits the file's columns in order, as an fst table declares them: with unique names that are not
** empty. A file without columns is an error. */
bool fj_fst_visit_columns(FjCall *call, const char *path, FjFieldVisitor visit, void *state);

/* The path of an fst table's file, for sqlite3_free. NULL for any other table, or on failure. */
char *fj_fst_table_path(FjCall *call, const char *schema, const char *table);

#endif
