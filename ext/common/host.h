/* Starts and ends connections' state and calls, with SQLite as the engine's host: its allocator,
** its interrupts and its temporary files. */
#ifndef FJ_HOST_H
#define FJ_HOST_H

#include "ext/common/values.h"

FjConnection *fj_connection_new(sqlite3 *db);
FjConnection *fj_connection_retain(FjConnection *connection);
/* Has the shape of a destructor for sqlite3_create_module_v2 and sqlite3_create_function_v2. */
void fj_connection_release(void *connection);

/* fj_free, for a block that outlives its call. */
void fj_host_free(void *block);

void fj_call_init(FjCall *call, FjConnection *connection);
void fj_call_finish(FjCall *call);
/* Replaces the default ceiling. Only the hard limit on SQLite's heap still applies. */
void fj_call_set_memory(FjCall *call, uint64_t memory);
/* Forgets a failure, so that the call can try something else. */
void fj_call_recover(FjCall *call);

#endif
