#include "ext/bind/schema.h"

#include "ext/common/names.h"

/* Any statement on a database compares the version of its schema with the copy's. */
static int schema_check(FjConnection *connection, const char *only) {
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
    if (call.context.status == SQLITE_SCHEMA || call.context.status == FJ_NOMEM) break;
    if (!fj_ok(&call.context)) fj_call_recover(&call);
  }
  fj_call_finish(&call);
  return call.context.status;
}

bool fj_schema_is_stale(FjConnection *connection, const char *schema) {
  return schema_check(connection, schema) == SQLITE_SCHEMA;
}

int fj_schema_refresh(FjConnection *connection) {
  return schema_check(connection, NULL);
}

/* Merely preparing a DROP makes SQLite forget the columns of all that database's views. */
int fj_schema_forget_views(FjConnection *connection) {
  if (!fj_temp_is_open(connection->db)) return SQLITE_OK;
  FjCall call;
  fj_call_init(&call, connection);
  sqlite3_stmt *view = fj_call_prepare(&call, NULL,
                                       "SELECT name FROM temp.sqlite_schema WHERE type = 'view' AND"
                                       " (instr(lower(sql), 'fjoin') OR instr(lower(sql), 'fst'))");
  if (fj_call_step(&call, NULL, view)) {
    const char *name = fj_row_text(&call, view, 0);
    sqlite3_finalize(fj_call_prepare(&call, NULL, "DROP VIEW temp.\"%w\"", name));
  }
  sqlite3_finalize(view);
  fj_call_finish(&call);
  return call.context.status;
}
