/* One statement's use of a join: its description, matched to a table's declared columns, and the
** rows being read. It lasts across the turns of a loop, and from the second turn serves them from a
** cache. */
#ifndef FJ_JOIN_SCAN_H
#define FJ_JOIN_SCAN_H

#include "ext/vtab/best_index.h"
#include "ext/vtab/cache.h"

typedef struct FjJoinScan {
  FjCall call;
  FjArena arena;
  const FjVtab *vtab;
  const char *texts[5];  /* the arguments and the plan, to recognise the next turn */
  sqlite3_int64 changes; /* on the connection, at the start */
  FjBoundJoin *join;
  uint32_t *declared, *outputs; /* each value's column in the table and in the description */
  uint32_t width;
  FjOuterTerm constraints[FJ_MOST_OUTER_TERMS];
  uint32_t constraint_places[FJ_MOST_OUTER_TERMS];
  uint32_t constraint_count;
  uint32_t turns;
  FjProjection projection;
  FjCache *cache;
} FjJoinScan;

/* Takes over `bound_join`, which may be NULL. Returns NULL only if memory runs out; any other
** failure is in the query's call. */
FjJoinScan *fj_join_scan_new(const FjVtab *vtab, const FjArguments *arguments,
                             FjBoundJoin *bound_join, const char *strategy);
void fj_join_scan_free(FjJoinScan *scan);
bool fj_join_scan_is(const FjJoinScan *scan, const FjArguments *arguments, const char *strategy);

/* Starts a turn, with a value for each constraint. Load the first batch while they are valid. */
bool fj_join_scan_start(FjJoinScan *scan, sqlite3_value **values);
/* Loads a batch into `*values` and returns its rows: 0 at the end or on failure. */
uint32_t fj_join_scan_next(FjJoinScan *scan, const FjColumn **values);
int64_t fj_join_scan_rowid(const FjJoinScan *scan, uint32_t row);

/* Fails the call because a declared column has no values. Returns false. */
bool fj_join_scan_lacks(FjJoinScan *scan, uint32_t column);

#endif
