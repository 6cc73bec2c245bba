/* One statement's use of a join: its description, matched to a table's declared columns, and the
** rows being read. It lasts across the turns of a loop, and from the second turn serves them from a
** cache. */
#ifndef FJ_JOIN_SCAN_H
#define FJ_JOIN_SCAN_H

#include "ext/vtab/best_index.h"
#include "ext/vtab/cache.h"

typedef struct FjTableQuery {
  FjCall call;
  FjArena arena;
  const FjVtab *vtab;
  const char *texts[5];  /* the arguments and the plan, to recognise the next turn */
  sqlite3_int64 changes; /* on the connection, at the start */
  FjDescription *description;
  uint32_t *declared, *outputs; /* each value's column in the table and in the description */
  uint32_t width;
  FjConstraint constraints[FJ_MOST_CONSTRAINTS];
  uint32_t constraint_places[FJ_MOST_CONSTRAINTS];
  uint32_t constraint_count;
  uint32_t turns;
  FjResult result;
  FjCache *cache;
} FjTableQuery;

/* Takes over `described`, which may be NULL. Returns NULL only if memory runs out; any other
** failure is in the query's call. */
FjTableQuery *fj_query_new(const FjVtab *vtab, const FjArguments *arguments,
                           FjDescription *described, const char *plan);
void fj_query_free(FjTableQuery *query);
bool fj_query_is(const FjTableQuery *query, const FjArguments *arguments, const char *plan);

/* Starts a turn, with a value for each constraint. Load the first batch while they are valid. */
bool fj_query_start(FjTableQuery *query, sqlite3_value **values);
/* Loads a batch into `*values` and returns its rows: 0 at the end or on failure. */
uint32_t fj_query_next(FjTableQuery *query, const FjColumn **values);
int64_t fj_query_rowid(const FjTableQuery *query, uint32_t row);

/* Fails the call because a declared column has no values. Returns false. */
bool fj_query_lacks(FjTableQuery *query, uint32_t column);

#endif
