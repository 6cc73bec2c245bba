#include "ext/common/host.h"

#include "ext/common/shelf.h"
#include "ext/common/temp_files.h"
#include "src/base/machine.h"
#include "src/base/parallel.h"

/* The default ceiling is this fraction of what the process may use. */
enum { MEMORY_SHARE = 4 };

FjConnection *fj_connection_new(sqlite3 *db) {
  FjConnection *connection = sqlite3_malloc64(sizeof *connection);
  if (connection) {
    *connection =
        (FjConnection){.db = db, .references = 1, .memory = fj_machine_memory() / MEMORY_SHARE};
  }
  return connection;
}

FjConnection *fj_connection_retain(FjConnection *connection) {
  connection->references++;
  return connection;
}

void fj_connection_release(void *connection) {
  FjConnection *own = connection;
  assert(own->references > 0);
  if (--own->references > 0) return;
  fj_shelf_clear(&own->shelf);
  sqlite3_free(own->registry);
  sqlite3_free(own);
}

static void *host_resize(void *block, uint64_t size) {
  return sqlite3_realloc64(block, size);
}

static void host_release(void *block) {
  sqlite3_free(block);
}

/* Running any statement notices an interrupt and feeds the progress handler, on every version. A
** failed allocation may be pending, and SQLite 3.40 then asserts on a VALUES of several rows. */
static void host_poll(FjContext *context) {
  FjCall *call = (FjCall *)context;
  if (!call->poll) call->poll = fj_call_prepare(call, NULL, "SELECT 1 + 2, 3 + 4, 5 + 6, 7 + 8");
  while (fj_call_step(call, NULL, call->poll)) continue;
  sqlite3_reset(call->poll);
}

static const FjHost sqlite_host = {host_resize,           host_release,      host_poll,
                                   fj_temp_files_allowed, fj_temp_file_open, fj_temp_file_write,
                                   fj_temp_file_read,     fj_temp_file_close};

void fj_host_free(void *block) {
  fj_release(&sqlite_host, block);
}

/* Half of a limit on the heap is left to SQLite. */
static uint64_t host_within_heap(uint64_t memory, sqlite3_int64 limit) {
  return limit > 0 ? FJ_MIN(memory, (uint64_t)limit / 2) : memory;
}

void fj_call_set_memory(FjCall *call, uint64_t memory) {
  call->context.memory = host_within_heap(memory, sqlite3_hard_heap_limit64(-1));
}

void fj_call_init(FjCall *call, FjConnection *connection) {
  fj_context_init(&call->context, &sqlite_host);
  call->context.memory = host_within_heap(connection->memory, sqlite3_soft_heap_limit64(-1));
  /* SQLite's default is 0, so only a higher limit can be the application's wish. */
  const int helpers = sqlite3_limit(connection->db, SQLITE_LIMIT_WORKER_THREADS, -1);
  call->context.thread_limit = helpers > 0 ? (uint32_t)helpers + 1 : 0;
  sqlite3_randomness(sizeof call->context.seed, &call->context.seed);
  call->context.counters = connection->counters;
  call->connection = connection;
  call->db = connection->db;
  call->poll = NULL;
}

void fj_call_finish(FjCall *call) {
  fj_parallel_stop(&call->context);
  sqlite3_finalize(call->poll);
  call->poll = NULL;
}

void fj_call_recover(FjCall *call) {
  fj_call_finish(call);
  fj_call_init(call, call->connection);
}
