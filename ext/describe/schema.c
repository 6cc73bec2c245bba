#include "ext/describe/schema.h"

#include "ext/describe/probe.h"

/* SQLite puts off freeing a schema for as long as any xBestIndex is running. It does not promise
** this, so test/other_connections.test shows it, on a SQLite built under AddressSanitizer too. */
bool fj_schema_pin(FjCall *call, void (*work)(void *state), void *state) {
  return fj_probe_while_planning(call, work, state);
}

/* Any statement on a database compares the version of its schema with the copy's. */
static bool schema_check_fails(FjConnection *connection, const char *only) {
  FjCall call;
  fj_call_init(&call, connection);
  const char *schema = NULL;
  for (int i = 0; (schema = sqlite3_db_name(call.db, i)); i++) {
    if (fj_same_name(schema, "temp") || (only && !fj_same_name(only, schema))) continue;
    sqlite3_stmt *check =
        fj_call_prepare(&call, NULL, "SELECT 1 FROM \"%w\".sqlite_schema LIMIT 0", schema);
    fj_call_step(&call, NULL, check);
    sqlite3_finalize(check);
    /* A database that is locked or forbidden must not hide the state of the others. */
    if (call.context.status == SQLITE_SCHEMA) break;
    if (!fj_ok(&call.context)) fj_call_recover(&call);
  }
  fj_call_finish(&call);
  return !fj_ok(&call.context);
}

bool fj_schema_is_stale(FjConnection *connection, const char *schema) {
  return schema_check_fails(connection, schema);
}

void fj_schema_refresh(FjConnection *connection) {
  schema_check_fails(connection, NULL);
}
