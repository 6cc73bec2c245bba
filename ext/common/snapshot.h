/* What a connection's read transaction shows of one database, and when another connection to the
** same file is sure to be shown the same. Nothing here runs SQL. */
#ifndef FJ_SNAPSHOT_H
#define FJ_SNAPSHOT_H

#include "ext/common/call.h"

typedef struct FjSnapshot {
  sqlite3 *db;
  const char *schema;
  uint32_t version; /* changes with every commit that the connection has seen, its own included */
} FjSnapshot;

/* False unless the connection is reading the database and nobody can have written to its pages. */
bool fj_snapshot_take(sqlite3 *db, const char *schema, FjSnapshot *snapshot);

/* Whether the database is a plain file, which other connections of this process may open. */
bool fj_snapshot_has_plain_file(FjCall *call, const FjSnapshot *snapshot);
/* For such a file: whether every read of it, by any connection, since the snapshot was taken has
** seen just that snapshot. The connection must have kept its read transaction all the while. */
bool fj_snapshot_is_shared(const FjSnapshot *snapshot);
/* Whether the connection has a write-ahead log or a journal open. */
bool fj_snapshot_has_log(const FjSnapshot *snapshot);

/* Whether the file that a connection has open is no longer the one at its path. */
bool fj_file_has_moved(sqlite3 *db, const char *schema);

#endif
