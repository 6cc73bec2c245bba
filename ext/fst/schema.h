/* A file's columns as SQL sees them. */
#ifndef FJ_FST_SCHEMA_H
#define FJ_FST_SCHEMA_H

#include "ext/bind/binder.h"
#include "ext/fst/screen.h"

/* A column without a name is called V and its number, as in R. One whose name is taken, in any
** letter case, has an underscore and its number added. The list lives in the arena and does not
** refer to the file. It is empty on failure. */
FjFieldList fj_fst_schema_read(FjArena *arena, const FjFstFile *file);
/* The same, where a file without columns is an error. */
FjFieldList fj_fst_schema_require(FjArena *arena, const FjFstFile *file, const char *path);

#endif
