/* The fst files of a folder. */
#ifndef FJ_FST_FOLDER_H
#define FJ_FST_FOLDER_H

#include "ext/common/host.h"

/* `name` is the file's, less its extension. */
typedef void (*FjFstFileVisitor)(FjCall *call, void *state, const char *name, const char *path);

/* Visits the entries that end in .fst, in any letter case and in order of name, until the call
** fails. */
bool fj_fst_visit_folder(FjCall *call, const char *folder, FjFstFileVisitor visit, void *state);

/* The path that is a function's argument. `value` is NULL if none was given. */
const char *fj_fst_path_argument(FjCall *call, const char *function, const char *example,
                                 sqlite3_value *value);

#endif
