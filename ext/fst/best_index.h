/* Which of a query's constraints an fst table takes on, and what they come to when it runs. */
#ifndef FJ_FST_BEST_INDEX_H
#define FJ_FST_BEST_INDEX_H

#include "ext/fst/table.h"

enum { FST_ROWID_COLUMN = -1, FST_OFFSET_COLUMN = -2 };

/* One step of a plan, which has one value. */
typedef struct FjFstConstraint {
  int32_t column;
  uint8_t op;   /* SQLITE_INDEX_CONSTRAINT_EQ and so on */
  bool literal; /* the value is written in the query */
  bool iso8601; /* text is compared under that collation, and not BINARY */
} FjFstConstraint;

/* The first `taken` values are the function form's arguments. */
int fj_fst_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info, int taken);
/* Reads the next constraint from idxStr. */
FjFstConstraint fj_fst_plan_next(const char **strategy);

#endif
