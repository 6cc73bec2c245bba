#include "ext/common/collation.h"

#include "ext/common/names.h"
#include "src/storage/iso8601.h"

static bool collation_passes(FjCall *call, const char *test) {
  sqlite3_stmt *statement = fj_call_prepare(call, "on", "SELECT %s", test);
  const bool passes = fj_call_step(call, "on", statement) && sqlite3_column_int(statement, 0);
  sqlite3_finalize(statement);
  return passes;
}

/* Applications replace NOCASE and RTRIM with ones that know more than ASCII, or more kinds of
** blank. No interface says so, but such a one orders some of these pairs differently. */
static bool collation_is_built_in(FjCall *call, bool nocase) {
  static const struct {
    const char *a, *b;
    int8_t rtrim, nocase; /* the sign of a - b */
  } pairs[] = {{"A", "a", -1, 0},
               {"_", "A", 1, -1},
               {"a", "a ", 0, -1},
               {" a", "a", -1, -1},
               {"a", "a\t", -1, -1},
               {"a", "a\n", -1, -1},
               {"a", "a\r", -1, -1},
               {"a", u8"a\u00a0", -1, -1},
               {"a", u8"a\u3000", -1, -1},
               {"10", "9", -1, -1},
               {"a-c", "ab", -1, -1},
               {"z", u8"\u00e9", -1, -1},
               {u8"\u00c9", u8"\u00e9", -1, -1},
               {u8"\u00c4", u8"\u00e4", -1, -1},
               {u8"\u0414", u8"\u0434", -1, -1},
               {"i", u8"\u0130", -1, -1}};
  const char *name = nocase ? "NOCASE" : "RTRIM";
  sqlite3_stmt *sign =
      fj_call_prepare(call, "on", "SELECT (?1 > ?2 COLLATE %s) - (?1 < ?2 COLLATE %s)", name, name);
  bool same = sign != NULL;
  for (size_t i = 0; same && i < FJ_COUNT(pairs); i++) {
    int code = sqlite3_bind_text(sign, 1, pairs[i].a, -1, SQLITE_STATIC);
    if (code == SQLITE_OK) code = sqlite3_bind_text(sign, 2, pairs[i].b, -1, SQLITE_STATIC);
    if (code != SQLITE_OK) fj_call_fail(call, code, "on");
    same = fj_call_step(call, "on", sign) &&
           sqlite3_column_int(sign, 0) == (nocase ? pairs[i].nocase : pairs[i].rtrim);
    sqlite3_reset(sign);
  }
  sqlite3_finalize(sign);
  return same;
}

/* An application may have its own ISO8601, but hardly one that agrees with ours on all of these. */
static bool collation_is_our_iso8601(FjCall *call) {
  return collation_passes(call,
                          "' 2031-03-04t1:00:00,0+01' = '2031-03-04' COLLATE ISO8601"
                          " AND '2031-03-04 00:00:00.000000001' > '2031-03-04' COLLATE ISO8601"
                          " AND 'infinity' = 'Inf' COLLATE ISO8601"
                          " AND 'B' < 'a' COLLATE ISO8601");
}

FjCollation fj_collation_named(FjCall *call, const char *name, FjComparison comparison) {
  if (sqlite3_stricmp(name, "BINARY") == 0) {
    if (comparison == FJ_EQ || collation_passes(call, "CAST('a' AS BLOB) = x'61'")) {
      return FJ_COLLATE_BINARY;
    }
    return collation_passes(call, "CAST('a' AS BLOB) = x'6100'") ? FJ_COLLATE_UTF16LE
                                                                 : FJ_COLLATE_UTF16BE;
  }
  if (sqlite3_stricmp(name, FJ_ISO8601) == 0) {
    return collation_is_our_iso8601(call) ? FJ_COLLATE_ISO8601 : FJ_COLLATE_CUSTOM;
  }
  const bool nocase = sqlite3_stricmp(name, "NOCASE") == 0;
  if ((!nocase && sqlite3_stricmp(name, "RTRIM") != 0) || !collation_is_built_in(call, nocase)) {
    return FJ_COLLATE_CUSTOM;
  }
  return nocase ? FJ_COLLATE_NOCASE : FJ_COLLATE_RTRIM;
}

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
