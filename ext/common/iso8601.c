#include "ext/common/iso8601.h"

#include "ext/common/names.h"
#include "src/storage/iso8601.h"

static FjValue iso8601_text(const void *bytes, int size) {
  return (FjValue){FJ_TEXT, (uint32_t)size, .bytes = size > 0 ? bytes : (const void *)""};
}

/* SQLite's sorter may call this on threads of its own. */
static int iso8601_collate(void *state, int a_size, const void *a, int b_size, const void *b) {
  (void)state;
  return fj_iso8601_compare(iso8601_text(a, a_size), iso8601_text(b, b_size));
}

/* Replacing an application's collation would corrupt the indexes that use it. The list also has
** names that a schema merely mentions, and a comparison alone would invite the application to
** define one, so it takes both to tell. */
static bool iso8601_is_taken(FjCall *call) {
  sqlite3_stmt *list = fj_call_prepare_if_allowed(call, NULL, "PRAGMA collation_list");
  bool listed = false;
  while (list && !listed && fj_call_step(call, NULL, list)) {
    listed = fj_same_name(fj_row_text(call, list, 1), FJ_ISO8601);
  }
  sqlite3_finalize(list);
  if (!listed) return false;
  sqlite3_finalize(fj_call_prepare(call, NULL, "SELECT '' < '' COLLATE " FJ_ISO8601));
  const bool defined = fj_ok(&call->context);
  if ((call->context.status & 0xff) == SQLITE_ERROR) fj_call_recover(call);
  return defined;
}

int fj_iso8601_register(FjConnection *connection) {
  FjCall call;
  fj_call_init(&call, connection);
  const bool taken = iso8601_is_taken(&call);
  fj_call_finish(&call);
  int code = call.context.status;
  if (code != SQLITE_OK || taken) return code;
  code = sqlite3_create_collation(call.db, FJ_ISO8601_ALIAS, SQLITE_UTF8, NULL, iso8601_collate);
  return code != SQLITE_OK
             ? code
             : sqlite3_create_collation(call.db, FJ_ISO8601, SQLITE_UTF8, NULL, iso8601_collate);
}
