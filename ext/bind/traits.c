#include "ext/bind/traits.h"

static bool type_contains(const char *type, const char *part) {
  const int size = (int)strlen(part);
  for (; *type; type++) {
    if ((*type | 0x20) == *part && sqlite3_strnicmp(type, part, size) == 0) return true;
  }
  return false;
}

FjAffinity fj_type_affinity(const char *type) {
  if (type_contains(type, "int")) return FJ_AFFINITY_INTEGER;
  if (type_contains(type, "char") || type_contains(type, "clob") || type_contains(type, "text")) {
    return FJ_AFFINITY_TEXT;
  }
  if (!*type || type_contains(type, "blob")) return FJ_AFFINITY_BLOB;
  if (type_contains(type, "real") || type_contains(type, "floa") || type_contains(type, "doub")) {
    return FJ_AFFINITY_REAL;
  }
  return FJ_AFFINITY_NUMERIC;
}

const char *fj_type_for(const char *declared, FjAffinity affinity) {
  static const char *const plain[] = {[FJ_AFFINITY_TEXT] = "TEXT",
                                      [FJ_AFFINITY_NUMERIC] = "NUMERIC",
                                      [FJ_AFFINITY_INTEGER] = "INTEGER",
                                      [FJ_AFFINITY_REAL] = "REAL"};
  /* In a virtual table, that word in its type hides a column. */
  const bool usable = fj_type_affinity(declared) == affinity && !type_contains(declared, "hidden");
  return usable ? declared : plain[affinity] ? plain[affinity] : "";
}

bool fj_collation_exists(FjBinder *binder, const char *name) {
  return fj_name_listed("BINARY NOCASE RTRIM", name) ||
         fj_compiles(binder,
                     fj_arena_format(&binder->arena, "SELECT '' < '' COLLATE \"%w\"", name));
}

static int traits_compare_bytes(void *state, int a_size, const void *a, int b_size, const void *b) {
  (void)state;
  const int order = a_size > 0 && b_size > 0 ? memcmp(a, b, (size_t)FJ_MIN(a_size, b_size)) : 0;
  return order ? order : a_size - b_size;
}

/* BINARY compares the bytes of whichever encoding the database has. */
bool fj_opaque_collation_define(FjCall *call) {
  static const int encodings[] = {SQLITE_UTF8, SQLITE_UTF16LE, SQLITE_UTF16BE};
  uint32_t *defined = &call->connection->opaque_encodings;
  for (; *defined < FJ_COUNT(encodings); ++*defined) {
    const int code = sqlite3_create_collation(call->db, FJ_OPAQUE_COLLATION, encodings[*defined],
                                              NULL, traits_compare_bytes);
    if (code != SQLITE_OK) return fj_call_fail(call, code, NULL);
  }
  return true;
}

const char *fj_collation_plain(const char *collation) {
  if (fj_same_name(collation, FJ_ISO8601_ALIAS)) return FJ_ISO8601;
  return fj_same_name(collation, FJ_OPAQUE_COLLATION) ? "BINARY" : collation;
}
