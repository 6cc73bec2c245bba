/* A call from SQLite at the start of its next prepare, before the parser holds any table.
**
** The sentinel is a small virtual table. Connecting it and then registering its module again puts
** its xDisconnect on a queue, which SQLite runs at the start of every prepare, nested ones
** included. It also runs the queue in a rollback and when the connection closes. */
#ifndef FJ_SENTINEL_H
#define FJ_SENTINEL_H

#include "ext/common/host.h"

typedef struct FjSentinel {
  /* Is called once for each queuing. It returns false if an allocation failed, and then the prepare
  ** fails and it is called again at the next. */
  bool (*fire)(FjConnection *connection);
  bool queued;

  /* The rest is for sentinel.c alone. */
  bool connected, spare_connected, failing;
  int sql_length_limit; /* the application's, while `failing` */
} FjSentinel;

/* Runs the queue and then queues the sentinel, whose state is the first member of the connection's
** registry. Returns SQLite's code. */
int fj_sentinel_queue(FjConnection *connection);

/* Runs the queue, and returns whether a module may be registered. With a failed allocation pending,
** SQLite would both keep the module and call its destructor. */
bool fj_sentinel_flush(sqlite3 *db);

#endif
