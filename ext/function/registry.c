#include "ext/function/registry.h"

#include "ext/describe/schema.h"
#include "ext/eponymous.h"
#include "ext/function/compiler.h"
#include "ext/function/expiry.h"

struct FjRegistry {
  FjRegistration *registrations; /* the current ones */
  uint32_t private_count;
  uint32_t connecting; /* calls under way that will queue the sentinel when they end */
  bool connected;      /* the sentinel has a table that is not queued */
  bool queued;
  bool forgets, refreshes; /* what the sentinel is to do */
  bool rehearsing;
};

static void registry_unlink(FjRegistration *registration) {
  FjRegistration **link = &registration->connection->registry->registrations;
  while (registration->current && *link != registration) link = &(*link)->next;
  if (registration->current) *link = registration->next;
  registration->current = false;
}

void fj_registration_release(void *state) {
  FjRegistration *registration = state;
  if (--registration->references > 0) return;
  registry_unlink(registration);
  fj_shape_free(registration->shape);
  fj_connection_release(registration->connection);
  sqlite3_free(registration);
}

/* Runs SQLite's queue, and returns whether modules may be registered. With a failed allocation
** pending, SQLite would both keep a module and call its destructor. */
static bool registry_flush(sqlite3 *db) {
  sqlite3_stmt *nothing = NULL;
  const int code = sqlite3_prepare_v2(db, "", 0, &nothing, NULL);
  return code != SQLITE_NOMEM && code != SQLITE_MISUSE;
}

static FjRegistration *registry_add(FjConnection *connection, const FjFunction *function,
                                    uint32_t number) {
  FjRegistration *added = sqlite3_malloc64(sizeof *added);
  if (!added) return NULL;
  *added = (FjRegistration){.connection = fj_connection_retain(connection),
                            .function = function,
                            .references = 1,
                            .number = number};
  if (sqlite3_create_module_v2(connection->db, fj_registration_name(added).text, function->module,
                               added, fj_registration_release) != SQLITE_OK) {
    return NULL;
  }
  added->next = connection->registry->registrations;
  added->current = true;
  return connection->registry->registrations = added;
}

int fj_registry_add(FjConnection *connection, const FjFunction *function) {
  return registry_add(connection, function, 0) ? SQLITE_OK : SQLITE_NOMEM;
}

FjModuleName fj_registration_name(const FjRegistration *registration) {
  FjModuleName name;
  sqlite3_snprintf(sizeof name.text, name.text, registration->number ? "%s call %u" : "%s",
                   registration->function->signature->name, registration->number);
  return name;
}

const FjFunction *fj_registry_function(const FjConnection *connection, const char *name) {
  const FjRegistration *at = connection->registry->registrations;
  while (at && (at->number || !fj_same_name(at->function->signature->name, name))) at = at->next;
  return at ? at->function : NULL;
}

FjRegistration *fj_registry_private(FjCall *call, const FjFunction *function, FjShape *shape) {
  FjRegistry *registry = call->connection->registry;
  FjRegistration *at = registry->registrations;
  while (at && (!at->number || at->site || at->function != function ||
                !fj_shape_equals(at->shape, shape))) {
    at = at->next;
  }
  if (!at && (sqlite3_errcode(call->db) != SQLITE_NOMEM || registry_flush(call->db))) {
    at = registry_add(call->connection, function, ++registry->private_count);
  }
  if (!at) fj_fail_memory(&call->context);
  if (at && !at->shape) {
    at->shape = shape;
  } else {
    fj_shape_free(shape);
  }
  return at;
}

/* Forgets the tables that no parser can hold, and returns whether any others are left. An `unplanned`
** one may go even so: SQLite has written no code for it, and xBestIndex will refuse it. */
static bool registry_forget(FjConnection *connection, bool unplanned) {
  const uint32_t depth = fj_compiling_depth(connection->db);
  bool left = false;
  if (!registry_flush(connection->db)) return true;
  for (FjRegistration *at = connection->registry->registrations, *next = NULL; at; at = next) {
    next = at->next;
    if (!at->shape || (at->number && (at->site || depth > 0))) continue;
    at->references++;
    const bool may_go = depth < at->depth || (unplanned && !at->planned);
    const bool gone = at->number
                          ? sqlite3_create_module(connection->db, fj_registration_name(at).text,
                                                  NULL, NULL) == SQLITE_OK
                          : may_go && registry_add(connection, at->function, 0);
    if (gone) registry_unlink(at);
    at->fresh &= !may_go;
    left |= !gone;
    fj_registration_release(at);
  }
  /* The tables that have just been queued must not expire statements at some later time. */
  if (fj_disconnecting_expires()) registry_flush(connection->db);
  return left;
}

static void registry_stand_down(FjRegistry *registry) {
  registry->forgets = false;
  for (FjRegistration *at = registry->registrations; at; at = at->next) at->fresh = false;
}

static int sentinel_register(FjConnection *connection);

static bool sentinel_queue(FjCall *call) {
  FjRegistry *registry = call->connection->registry;
  sqlite3_stmt *statement = NULL;
  registry->connecting++;
  int code =
      sqlite3_prepare_v2(call->db, "SELECT 1 FROM temp.fjoin_sentinel", -1, &statement, NULL);
  registry->connecting--;
  /* Being connected is enough, whatever an authorizer says of reading it. */
  if (!registry->connected || code == SQLITE_NOMEM) {
    sqlite3_finalize(statement);
    return fj_call_fail(call, code == SQLITE_OK ? SQLITE_ERROR : code, NULL);
  }
  sqlite3_finalize(statement);
  code = sentinel_register(call->connection);
  if (code != SQLITE_OK) return fj_call_fail(call, code, NULL);
  registry->connected = false;
  registry->queued = registry->forgets = true;
  return true;
}

/* On an older SQLite, queuing twice expires the idle statements now. Each will then run the queue
** by being compiled again, before it starts. A failure fails the call unless it has failed already. */
static void registry_arm(FjCall *call) {
  FjCall arming;
  fj_call_init(&arming, call->connection);
  if (!sentinel_queue(&arming) || (fj_disconnecting_expires() && !sentinel_queue(&arming))) {
    registry_stand_down(call->connection->registry);
    fj_fail(&call->context, arming.context.status, "%s", arming.context.message);
  }
  fj_call_finish(&arming);
}

static void sentinel_fire(FjConnection *connection) {
  FjRegistry *registry = connection->registry;
  const bool left = registry_forget(connection, false);
  if (registry->connecting > 0) return;
  const bool nested = fj_compiling_depth(connection->db) > 0;
  FjCall call;
  fj_call_init(&call, connection);
  if (nested && (left || registry->refreshes) && sentinel_queue(&call)) return;
  if (nested && left) registry_forget(connection, true);
  registry_stand_down(registry);
  const bool refreshes = registry->refreshes;
  registry->refreshes = false;
  /* The queue also runs in a rollback and when the connection closes. */
  if (refreshes && !nested && fj_compiler_is_active(connection->db)) fj_schema_refresh(connection);
}

static int sentinel_connect(sqlite3 *db, void *connection, int count, const char *const *arguments,
                            sqlite3_vtab **vtab, char **error) {
  (void)count, (void)arguments, (void)error;
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendall(sql, "CREATE TABLE x(unused");
  const int code = fj_eponymous_connect(db, connection, sql, vtab);
  if (code == SQLITE_OK) fj_connection_retain(connection)->registry->connected = true;
  return code;
}

static int sentinel_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  (void)vtab, (void)info;
  return SQLITE_OK;
}

static int sentinel_disconnect(sqlite3_vtab *vtab) {
  FjConnection *connection = ((FjEponymous *)vtab)->connection;
  FjRegistry *registry = connection->registry;
  const bool fires = registry->queued && registry->forgets;
  registry->queued = registry->connected = false;
  if (fires) sentinel_fire(connection);
  fj_connection_release(connection);
  return fj_eponymous_disconnect(vtab);
}

static int sentinel_register(FjConnection *connection) {
  static const sqlite3_module module = {.xConnect = sentinel_connect,
                                        .xBestIndex = sentinel_best_index,
                                        .xDisconnect = sentinel_disconnect,
                                        .xOpen = fj_eponymous_refuse_open};
  return fj_eponymous_register(connection, "fjoin_sentinel", &module);
}

int fj_registry_register(FjConnection *connection) {
  connection->registry = sqlite3_malloc64(sizeof *connection->registry);
  if (!connection->registry) return SQLITE_NOMEM;
  *connection->registry = (FjRegistry){0};
  return sentinel_register(connection);
}

static bool registry_may_arm(FjConnection *connection) {
  return !fj_disconnecting_expires() || fj_expiry_spares_running(connection, false);
}

void fj_registry_begin_connect(FjRegistration *registration) {
  registration->connection->registry->connecting++;
}

bool fj_registry_end_connect(FjCall *call, FjRegistration *registration, FjShape *shape,
                             bool refresh) {
  FjRegistry *registry = call->connection->registry;
  assert(!registration->shape && registry->connecting > 0);
  /* Even after a failure, the other function's table may be waiting for the sentinel. */
  const bool arms = (shape || refresh || registry->forgets) && registry_may_arm(call->connection);
  if (arms) registry_arm(call);
  if (!arms) registry_stand_down(registry);
  registry->refreshes |= refresh && registry->queued;
  registry->connecting--;
  if (!fj_ok(&call->context)) {
    fj_shape_free(shape);
    return false;
  }
  registration->shape = shape;
  registration->depth = FJ_MAX(fj_compiling_depth(call->db), 1);
  registration->fresh = arms;
  return true;
}

/* Creating a temp table expires every statement in any case. */
bool fj_registry_refresh_soon(FjCall *call) {
  if (!fj_compiler_is_readable(call)) {
    return fj_fail(&call->context, FJ_ERROR, "the schema has changed; run the statement again");
  }
  registry_arm(call);
  return call->connection->registry->refreshes = fj_ok(&call->context);
}

bool fj_registry_is_rehearsing(const FjConnection *connection) {
  return connection->registry->rehearsing;
}

/* Takes the sentinel off the queue before a statement that it could harm. That statement is first
** compiled on trial, since one with a mistake has no cursor whose closing would forget the table. */
static void registry_disarm(FjCall *call, const char *sql) {
  FjRegistry *registry = call->connection->registry;
  sqlite3_stmt *trial = NULL;
  registry_stand_down(registry);
  registry->rehearsing = true;
  const int code = sqlite3_prepare_v2(call->db, sql ? sql : "", -1, &trial, NULL);
  if (code != SQLITE_OK) fj_call_fail(call, code, NULL);
  sqlite3_finalize(trial);
  registry->rehearsing = false;
  registry_stand_down(registry);
  registry_flush(call->db);
}

void fj_registry_planned(FjCall *call, FjRegistration *registration, const char *sql) {
  FjRegistry *registry = call->connection->registry;
  const bool settled = registration->fresh && registration->planned;
  registration->planned = true;
  registration->in_trigger |= !sql;
  if (settled && sql && fj_ok(&call->context)) return;
  /* A statement that has failed will not run, and one whose schema is stale will be compiled again. */
  const bool harmless = !fj_disconnecting_expires() || !fj_ok(&call->context) ||
                        registry->refreshes || fj_expiry_spares(call->connection, sql);
  if (!harmless && registry->queued) registry_disarm(call, sql);
  if ((harmless || !fj_ok(&call->context)) && !registry->queued &&
      registry_may_arm(call->connection)) {
    registry_arm(call);
  }
}

void fj_registry_cursor_closed(FjRegistration *registration, uintptr_t cursor) {
  FjConnection *connection = registration->connection;
  /* Each run of a correlated subquery opens its next cursor just before it closes the last. */
  const bool reopened = registration->opened && registration->opened != cursor;
  registration->opened = 0;
  if (reopened || !registration->current || registration->number || connection->registry->queued) {
    return;
  }
  bool ending = true;
  if (registration->in_trigger)
    ending = sqlite3_txn_state(connection->db, NULL) != SQLITE_TXN_WRITE;
  if (!fj_disconnecting_expires() || fj_expiry_spares_running(connection, ending)) {
    registry_forget(connection, false);
  }
}
