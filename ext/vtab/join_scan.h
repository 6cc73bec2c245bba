/* One statement's use of a join: it binds the join, matches the outputs to the table's declared
** columns, and then plans and runs it for each turn of the loop that SQLite has put it in. */
#ifndef FJ_JOIN_SCAN_H
#define FJ_JOIN_SCAN_H

#include "ext/vtab/cache.h"
#include "ext/vtab/vtab.h"

/* A second turn shows that the join is an inner loop, so its whole result is then cached. */
typedef enum FjScanState {
  FJ_SCAN_NEW,
  FJ_SCAN_RAN_ONCE,
  FJ_SCAN_CACHED,
  FJ_SCAN_TOO_LARGE /* to cache, so each turn runs the join again */
} FjScanState;

typedef struct FjJoinScan {
  FjCall call;
  FjArena arena;
  const FjVtab *vtab;
  FjArguments arguments; /* to recognise the next turn by, with the strategy */
  sqlite3_int64 changes; /* on the connection, at the start */
  FjBoundJoin *join;
  uint32_t *declared, *outputs; /* each value's column in the table and in the bound join */
  uint32_t width;
  FjStrategy strategy; /* whose terms' columns are indexes into those two */
  FjScanState state;
  const FjPlan *plan;
  FjExecution *execution;
  FjProjection projection;
  FjCache *cache;
} FjJoinScan;

/* Takes over `join`, or binds the arguments if that is NULL. Returns NULL only if memory runs out;
** any other failure is in the scan's call. */
FjJoinScan *fj_join_scan_new(const FjVtab *vtab, const FjArguments *arguments, FjBoundJoin *join,
                             const char *strategy);
void fj_join_scan_free(FjJoinScan *scan);
/* Whether the scan, which may be NULL, can serve another turn with these. */
bool fj_join_scan_is(const FjJoinScan *scan, const FjArguments *arguments, const char *strategy);

/* Starts a turn, with a value for each of the strategy's terms. */
bool fj_join_scan_start(FjJoinScan *scan, sqlite3_value **values);
/* Loads a batch into `*values` and returns its rows: 0 at the end or on failure. */
uint32_t fj_join_scan_next(FjJoinScan *scan, const FjColumn **values);
int64_t fj_join_scan_rowid(const FjJoinScan *scan, uint32_t row);

/* Fails the call because a declared column has no values. Returns false. */
bool fj_join_scan_lacks(FjJoinScan *scan, uint32_t column);

#endif
