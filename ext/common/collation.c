#include "ext/common/collation.h"

#include "ext/common/iso8601.h"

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

/* An application may have one of that name too, but hardly one that agrees on all of these. */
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
