#include "ext/bind/node_traits.h"

#include "ext/bind/traits.h"
#include "ext/bind/trial.h"

static void traits_write_typed_null(void *join, sqlite3_str *sql, FjReference column) {
  const FjAffinity affinity = fj_referenced_field(join, column)->affinity;
  if (affinity == FJ_AFFINITY_NONE) {
    sqlite3_str_appendall(sql, "(NULL)");
  } else {
    sqlite3_str_appendf(sql, "CAST(NULL AS %s)",
                        affinity == FJ_AFFINITY_BLOB ? "BLOB" : fj_type_for("", affinity));
  }
}

FjAffinity fj_plain_node_affinity(const FjBoundJoin *join, const FjNode *node) {
  node = fj_node_uncollated(node);
  assert(node->kind != FJ_NODE_SUBQUERY);
  if (node->kind == FJ_NODE_COLUMN) return fj_referenced_field(join, node->column)->affinity;
  if (node->kind != FJ_NODE_CAST) return FJ_AFFINITY_NONE;
  return *node->name ? fj_type_affinity(node->name) : FJ_AFFINITY_NUMERIC;
}

FjAffinity fj_node_affinity(FjBinder *binder, const FjNode *node) {
  node = fj_node_uncollated(node);
  if (node->kind != FJ_NODE_SUBQUERY) return fj_plain_node_affinity(binder->join, node);
  sqlite3_str *from = sqlite3_str_new(binder->call->db);
  sqlite3_str_appendall(from, "(SELECT ");
  fj_node_write(node, from, traits_write_typed_null, binder->join);
  sqlite3_str_appendall(from, " AS c)");
  FjField field = {"c", "", FJ_AFFINITY_NONE, "BINARY"};
  fj_trial_affinities(binder, fj_arena_finish(&binder->arena, from), &field, 1);
  return field.affinity;
}

const char *fj_node_collation(const FjBoundJoin *join, const FjNode *node) {
  if (node->kind == FJ_NODE_COLLATE) return node->name;
  if (node->kind == FJ_NODE_COLUMN) return fj_referenced_field(join, node->column)->collation;
  const bool transparent = node->kind == FJ_NODE_CAST || node->kind == FJ_NODE_PLUS;
  for (uint32_t i = 0; i < node->child_count && (transparent || node->has_collate); i++) {
    if (transparent || node->children[i]->has_collate) {
      return fj_node_collation(join, node->children[i]);
    }
  }
  return NULL;
}

FjAffinity fj_comparison_affinity(FjAffinity first, FjAffinity second) {
  if (fj_affinity_is_numeric(first) || fj_affinity_is_numeric(second)) return FJ_AFFINITY_NUMERIC;
  const bool text = (first == FJ_AFFINITY_TEXT && second == FJ_AFFINITY_NONE) ||
                    (first == FJ_AFFINITY_NONE && second == FJ_AFFINITY_TEXT);
  return text ? FJ_AFFINITY_TEXT : FJ_AFFINITY_NONE;
}

const char *fj_comparison_collation(const FjBoundJoin *join, const FjNode *first,
                                    const FjNode *second) {
  const char *collation =
      first->has_collate || !second->has_collate ? fj_node_collation(join, first) : NULL;
  if (!collation) collation = fj_node_collation(join, second);
  return collation ? collation : "BINARY";
}

FjField fj_node_field(FjBinder *binder, const FjNode *node) {
  const FjAffinity affinity = fj_node_affinity(binder, node);
  const char *collation = fj_node_collation(binder->join, node);
  const char *type = node->kind == FJ_NODE_COLUMN
                         ? fj_referenced_field(binder->join, node->column)->type
                         : fj_type_for("", affinity);
  return (FjField){NULL, type, affinity, collation ? collation : "BINARY"};
}

bool fj_collation_check(FjBinder *binder, const char *collation, const char *text) {
  if (fj_collation_exists(binder, collation)) return fj_binder_ok(binder);
  return fj_refuse(binder,
                   "no such collation sequence: %s, which %s needs; define it on this connection, "
                   "or add COLLATE BINARY",
                   collation, text);
}
