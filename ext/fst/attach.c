#include "ext/fst/attach.h"

#include <string.h>

#include "ext/fst/folder.h"

/* A temp table would hide a table or view in any other database, and a table-valued function. A
** broken view fails to prepare too, but with another message. */
static bool attach_name_is_free(FjCall *call, const char *name) {
  static const char missing[] = "no such table: ";
  char *sql = sqlite3_mprintf("SELECT 1 FROM \"%w\"", name);
  sqlite3_stmt *probe = NULL;
  const int code = sql ? sqlite3_prepare_v2(call->db, sql, -1, &probe, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  sqlite3_finalize(probe);
  if (code == SQLITE_OK) return false;
  if (code != SQLITE_ERROR) return fj_call_fail(call, code, NULL);
  const char *message = sqlite3_errmsg(call->db);
  return strncmp(message, missing, sizeof missing - 1) == 0 &&
         strcmp(message + sizeof missing - 1, name) == 0;
}

static void attach_file(FjCall *call, void *count, const char *name, const char *path) {
  if (!attach_name_is_free(call, name)) return;
  char *sql = sqlite3_mprintf("CREATE VIRTUAL TABLE temp.\"%w\" USING fst(%Q)", name, path);
  const int code = sql ? sqlite3_exec(call->db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
  sqlite3_free(sql);
  /* A bad file, or a name that SQLite reserves, must not hide the rest of the folder. */
  if (code == SQLITE_OK) {
    ++*(int64_t *)count;
  } else if (code != SQLITE_ERROR && code != SQLITE_CANTOPEN) {
    fj_call_fail(call, code, path);
  }
}

static void attach_function(sqlite3_context *result, int argument_count, sqlite3_value **values) {
  (void)argument_count;
  FjCall call;
  fj_call_init(&call, sqlite3_user_data(result));
  int64_t count = 0;
  const char *folder = fj_fst_path_argument(&call, "fst_attach", "data", values[0]);
  if (folder) fj_fst_visit_folder(&call, folder, attach_file, &count);
  fj_call_finish(&call);
  if (fj_call_report_result(&call, "fst", result) == SQLITE_OK) sqlite3_result_int64(result, count);
}

int fj_fst_attach_register(FjConnection *connection) {
  return sqlite3_create_function_v2(
      connection->db, "fst_attach", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
      fj_connection_retain(connection), attach_function, NULL, NULL, fj_connection_release);
}
