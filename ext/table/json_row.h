/* A row of a join as one JSON object, for hosts that have room for just one column. */
#ifndef FJ_JSON_ROW_H
#define FJ_JSON_ROW_H

#include "ext/table/cursor.h"

/* Sets the result to the cursor's `count` columns from `first`. A blob is {"blob":"hex"} and
** infinity is 9e999. */
void fj_json_row(sqlite3_vtab_cursor *cursor, sqlite3_context *result, uint32_t first,
                 uint32_t count);

#endif
