/* The path in a CREATE VIRTUAL TABLE statement. Results are for sqlite3_free. */
#ifndef FJ_FST_PATH_H
#define FJ_FST_PATH_H

#include "ext/common/host.h"

/* From the module's argument, which may be in any of SQL's quotes or in none. */
char *fj_fst_argument_path(FjContext *context, const char *argument, size_t size);
/* From the statement as the schema stores it. NULL if that is not for an fst table. */
char *fj_fst_statement_path(FjContext *context, const char *statement);

#endif
