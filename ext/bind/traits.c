#include "ext/bind/traits.h"

#include <string.h>

#include "ext/bind/trial.h"
#include "ext/common/iso8601.h"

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
  if (fj_word_listed("BINARY NOCASE RTRIM", name, strlen(name))) return true;
  sqlite3_stmt *statement = fj_try_prepare(
      binder, fj_arena_format(&binder->arena, "SELECT '' < '' COLLATE \"%w\"", name));
  sqlite3_finalize(statement);
  return statement != NULL;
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

static const FjField *traits_field(const FjBoundJoin *join, FjReference column) {
  return fj_bound_field(&join->sources[column.side], column.field);
}

static void traits_write_typed_null(void *join, sqlite3_str *sql, FjReference column) {
  const FjAffinity affinity = traits_field(join, column)->affinity;
  if (affinity == FJ_AFFINITY_NONE) {
    sqlite3_str_appendall(sql, "(NULL)");
  } else {
    sqlite3_str_appendf(sql, "CAST(NULL AS %s)",
                        affinity == FJ_AFFINITY_BLOB ? "BLOB" : fj_type_for("", affinity));
  }
}

static FjAffinity traits_affinity(FjBinder *binder, const FjNode *node) {
  node = fj_node_uncollated(node);
  if (node->kind == FJ_NODE_COLUMN) {
    return traits_field(binder->join, node->column)->affinity;
  }
  if (node->kind == FJ_NODE_CAST) {
    return *node->name ? fj_type_affinity(node->name) : FJ_AFFINITY_NUMERIC;
  }
  if (node->kind != FJ_NODE_SUBQUERY) return FJ_AFFINITY_NONE;
  sqlite3_str *from = sqlite3_str_new(binder->call->db);
  sqlite3_str_appendall(from, "(SELECT ");
  fj_node_write(node, from, traits_write_typed_null, binder->join);
  sqlite3_str_appendall(from, " AS c)");
  FjField field = {"c", "", FJ_AFFINITY_NONE, "BINARY"};
  fj_trial_affinities(binder, fj_arena_finish(&binder->arena, from), &field, 1);
  return field.affinity;
}

/* NULL if the expression has none. */
static const char *traits_collation(const FjBoundJoin *join, const FjNode *node) {
  if (node->kind == FJ_NODE_COLLATE) return node->name;
  if (node->kind == FJ_NODE_COLUMN) return traits_field(join, node->column)->collation;
  const bool transparent = node->kind == FJ_NODE_CAST || node->kind == FJ_NODE_PLUS;
  for (uint32_t i = 0; i < node->child_count; i++) {
    if (transparent || node->children[i]->has_collate) {
      return traits_collation(join, node->children[i]);
    }
  }
  return NULL;
}

bool fj_traits_of_comparison(FjBinder *binder, const FjNode *first, const FjNode *second,
                             FjCondition *condition) {
  const FjAffinity a = traits_affinity(binder, first), b = traits_affinity(binder, second);
  if (fj_affinity_is_numeric(a) || fj_affinity_is_numeric(b)) {
    condition->affinity = FJ_AFFINITY_NUMERIC;
  } else if ((a == FJ_AFFINITY_TEXT && b == FJ_AFFINITY_NONE) ||
             (a == FJ_AFFINITY_NONE && b == FJ_AFFINITY_TEXT)) {
    condition->affinity = FJ_AFFINITY_TEXT;
  } else {
    condition->affinity = FJ_AFFINITY_NONE;
  }
  condition->has_collate = first->has_collate || second->has_collate;
  const char *collation = NULL;
  if (first->has_collate || !second->has_collate) {
    collation = traits_collation(binder->join, first);
  }
  if (!collation) collation = traits_collation(binder->join, second);
  condition->collation = collation ? collation : "BINARY";
  if (fj_collation_exists(binder, condition->collation)) return fj_binder_ok(binder);
  return fj_refuse(binder,
                   "no such collation sequence: %s, which %s needs; define it on this connection, "
                   "or add COLLATE BINARY",
                   condition->collation, condition->text);
}
