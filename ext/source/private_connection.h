/* A connection of fjoin's own to the file of one of the caller's databases, on which another thread
** can run a table's scan. It only reads, never waits for a lock and never checkpoints. */
#ifndef FJ_PRIVATE_CONNECTION_H
#define FJ_PRIVATE_CONNECTION_H

#include "ext/common/snapshot.h"
#include "ext/source/source.h"

/* Zeroed, it is closed. It must not move while it is open. Its failures stay in its own call. */
typedef struct FjPrivateConnection {
  FjConnection connection;
  FjCall call;
  FjSource source; /* the caller's, but with that call */
  sqlite3_stmt *scan;
  const char *sql;   /* from which that was prepared */
  uint64_t deadline; /* by fj_machine_nanoseconds. A statement that runs past it is interrupted */
} FjPrivateConnection;

/* These two run on the caller's thread, because opening runs the application's automatic extensions.
** The database has the same name as on the caller's connection, and the limits are the same. */
bool fj_private_open(FjPrivateConnection *own, const FjSource *source);
void fj_private_close(FjPrivateConnection *own);

/* Sets `scan`, with the values of the source's filters, unless it is from this `sql` already. This
** reads the schema, on any thread. `checks_cells` is the caller's PRAGMA cell_size_check. */
bool fj_private_prepare(FjPrivateConnection *own, const char *sql, bool checks_cells);

#endif
