/* A file's columns as SQL sees them. */
#ifndef FJ_FST_SCHEMA_H
#define FJ_FST_SCHEMA_H

#include "ext/bind/bound_join.h"
#include "ext/common/names.h"
#include "ext/fst/screen.h"

/* Zeroed, it is empty. It does not refer to the file. */
typedef struct FjFstSchema {
  uint32_t count;
  FjField *fields;
  FjNames names;        /* to the index of each field */
  FjArenaBlock *blocks; /* that hold that map */
} FjFstSchema;

/* A column without a name is called V and its number, as in R. One whose name is taken, in any
** letter case, has an underscore and its number added. Free the schema even if this fails. */
bool fj_fst_schema_read(FjContext *context, const FjFstFile *file, FjFstSchema *schema);
/* The same, where a file without columns is an error. */
bool fj_fst_schema_require(FjContext *context, const FjFstFile *file, const char *path,
                           FjFstSchema *schema);
void fj_fst_schema_free(FjFstSchema *schema);
/* The field of that name, or FJ_NO_FIELD. */
uint32_t fj_fst_schema_find(const FjFstSchema *schema, const char *name);

#endif
