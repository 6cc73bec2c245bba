#include "ext/plan/clauses.h"

#include "ext/bind/node.h"
#include "ext/bind/node_traits.h"
#include "ext/plan/node_purity.h"
#include "src/index/union_index.h"

typedef struct ClauseReader {
  FjPlan *plan;
  uint32_t condition;
} ClauseReader;

static const FjClauses no_clauses = {0};

const FjNode *fj_implied_node(FjPlan *plan, FjNodeKind kind, const FjNode *first,
                              const FjNode *second) {
  FjNode *node = fj_arena_alloc(&plan->arena, 1, sizeof *node);
  const FjNode **children = (const FjNode **)fj_arena_alloc(&plan->arena, 2, sizeof(FjNode *));
  if (!children) return NULL;
  *node = (FjNode){kind, .children = (FjNode **)children};
  for (const FjNode *child = first; child; child = node->child_count == 1 ? second : NULL) {
    children[node->child_count++] = child;
    node->uses[FJ_LEFT] |= child->uses[FJ_LEFT];
    node->uses[FJ_RIGHT] |= child->uses[FJ_RIGHT];
    node->has_subquery |= child->has_subquery;
  }
  return node;
}

FjClauses fj_clauses_and(FjPlan *plan, FjClauses first, FjClauses second) {
  const FjClauses kept = first.count > 0 ? first : second, loose = {kept.items, kept.count, false};
  const uint32_t count = first.count * second.count;
  if (count == 0 || count > FJ_MOST_ARMS) return loose;
  FjClause *items = fj_arena_alloc(&plan->arena, count, sizeof *items);
  if (!items) return no_clauses;
  for (uint32_t i = 0; i < count; i++) {
    const FjClause *more = &second.items[i % second.count];
    items[i] = first.items[i / second.count];
    if (items[i].count + more->count > FJ_MOST_ATOMS) return loose;
    for (uint32_t a = 0; a < more->count; a++) items[i].atoms[items[i].count++] = more->atoms[a];
  }
  return (FjClauses){items, count, first.exact && second.exact};
}

static FjClauses clauses_or(FjPlan *plan, FjClauses first, FjClauses second) {
  const uint32_t count = first.count + second.count;
  if (first.count == 0 || second.count == 0 || count > FJ_MOST_ARMS) return no_clauses;
  FjClause *items = fj_arena_alloc(&plan->arena, count, sizeof *items);
  if (!items) return no_clauses;
  memcpy(items, first.items, first.count * sizeof *items);
  memcpy(items + first.count, second.items, second.count * sizeof *items);
  return (FjClauses){items, count, first.exact && second.exact};
}

/* One clause of these atoms, which it copies. */
static FjClauses clauses_of_atoms(const ClauseReader *reader, const FjAtom *atoms, uint32_t count) {
  if (count == 0) return no_clauses;
  FjAtom *kept = fj_arena_alloc(&reader->plan->arena, count, sizeof *kept);
  FjClause *clause = fj_arena_alloc(&reader->plan->arena, 1, sizeof *clause);
  if (!clause) return no_clauses;
  for (uint32_t a = 0; a < count; a++) {
    kept[a] = atoms[a];
    kept[a].condition = reader->condition;
    clause->atoms[clause->count++] = &kept[a];
  }
  return (FjClauses){clause, 1, atoms->kind != FJ_ATOM_INEQUALITY};
}

static FjClauses clauses_of_filter(const ClauseReader *reader, const FjNode *node) {
  if (!node || !fj_node_is_harmless(reader->plan, node)) return no_clauses;
  FjAtom atom = {.kind = FJ_ATOM_FILTER};
  atom.nodes[node->uses[FJ_RIGHT] ? FJ_RIGHT : FJ_LEFT] = node;
  return clauses_of_atoms(reader, &atom, 1);
}

static FjClauses clauses_of_sums(const ClauseReader *reader, const FjNode *first,
                                 FjComparison comparison, const FjNode *second) {
  FjInequality found[FJ_MOST_INEQUALITIES];
  FjAtom atoms[FJ_MOST_INEQUALITIES];
  const uint32_t count = fj_find_inequalities(reader->plan, first, comparison, second, found);
  for (uint32_t i = 0; i < count; i++) {
    FjInequality *kept = fj_arena_alloc(&reader->plan->arena, 1, sizeof *kept);
    if (!kept) return no_clauses;
    *kept = found[i];
    atoms[i] = (FjAtom){FJ_ATOM_INEQUALITY, .inequality = kept};
  }
  return clauses_of_atoms(reader, atoms, count);
}

/* With `listed` the second is an item of an IN, and so has no say in the affinity or the collation. */
static FjClauses clauses_of_comparison(const ClauseReader *reader, const FjNode *first,
                                       FjNodeKind kind, const FjNode *second, bool listed) {
  FjPlan *plan = reader->plan;
  FjAtom atom = {FJ_ATOM_COMPARISON, .comparison = fj_node_comparison(kind),
                 .null_matches = kind == FJ_NODE_IS};
  if (!(first->uses[FJ_LEFT] || second->uses[FJ_LEFT]) ||
      !(first->uses[FJ_RIGHT] || second->uses[FJ_RIGHT])) {
    return listed && second->kind != FJ_NODE_LITERAL
               ? no_clauses
               : clauses_of_filter(reader, fj_implied_node(plan, kind, first, second));
  }
  if (!fj_nodes_by_side(first, second, atom.nodes)) {
    return atom.null_matches ? no_clauses : clauses_of_sums(reader, first, atom.comparison, second);
  }
  if (!fj_node_is_harmless(plan, first) || !fj_node_is_harmless(plan, second)) return no_clauses;
  if (atom.nodes[FJ_LEFT] != first) atom.comparison = fj_mirrored(atom.comparison);
  const char *collation = fj_comparison_collation(plan->join, first, listed ? first : second);
  atom.conversion.collation = fj_collation_named(plan->call, collation, atom.comparison);
  atom.conversion.affinity = fj_comparison_affinity(
      fj_plain_node_affinity(plan->join, first),
      listed ? FJ_AFFINITY_NONE : fj_plain_node_affinity(plan->join, second));
  return atom.conversion.collation == FJ_COLLATE_CUSTOM ? no_clauses
                                                        : clauses_of_atoms(reader, &atom, 1);
}

static FjClauses clauses_of_operator(const ClauseReader *reader, const FjNode *node) {
  const FjNode *first = node->children[0], *second = node->children[1];
  if (!first->is_row_value && !second->is_row_value) {
    return clauses_of_comparison(reader, first, node->kind, second, false);
  }
  if (fj_node_is_inequality(node) || first->is_row_value != second->is_row_value) return no_clauses;
  FjClauses all = no_clauses;
  for (uint32_t i = 0; i < first->child_count; i++) {
    const FjClauses own =
        clauses_of_comparison(reader, first->children[i], node->kind, second->children[i], false);
    all = i == 0 ? own : fj_clauses_and(reader->plan, all, own);
  }
  return all;
}

static FjClauses clauses_of_list(const ClauseReader *reader, const FjNode *node) {
  FjClauses any = no_clauses;
  for (uint32_t i = 1; i < node->child_count && (i == 1 || any.count > 0); i++) {
    const FjClauses own =
        clauses_of_comparison(reader, node->children[0], FJ_NODE_EQ, node->children[i], true);
    any = i == 1 ? own : clauses_or(reader->plan, any, own);
  }
  return any;
}

static bool clauses_test_for_null(const FjNode *test, const FjNode *operand) {
  if (test->kind != FJ_NODE_IS) return false;
  const FjNode *null = test->children[1];
  return null->kind == FJ_NODE_LITERAL && (!null->first || fj_token_is(null->first, "NULL")) &&
         test->children[0]->first && operand->first && fj_nodes_agree(test->children[0], operand);
}

/* Whether the two are a = b and (a IS NULL AND b IS NULL), which together are a IS b. */
static bool clauses_spell_is(const FjNode *equality, const FjNode *nulls) {
  if (equality->kind != FJ_NODE_EQ || nulls->kind != FJ_NODE_AND) return false;
  const FjNode *a = equality->children[0], *b = equality->children[1], *operands[2];
  const bool in_order = clauses_test_for_null(nulls->children[0], a);
  return fj_nodes_by_side(a, b, operands) && clauses_test_for_null(nulls->children[!in_order], a) &&
         clauses_test_for_null(nulls->children[in_order], b);
}

static FjClauses clauses_of_node(const ClauseReader *reader, const FjNode *node) {
  FjPlan *plan = reader->plan;
  FjNode *const *children = node->children;
  if (!node->uses[FJ_LEFT] || !node->uses[FJ_RIGHT]) return clauses_of_filter(reader, node);
  if (node->is_in_list) return clauses_of_list(reader, node);
  if (fj_node_operator(node->kind)) return clauses_of_operator(reader, node);
  if (node->kind == FJ_NODE_BETWEEN && !children[0]->is_row_value) {
    const FjClauses low =
        clauses_of_comparison(reader, children[0], FJ_NODE_GE, children[1], false);
    return fj_clauses_and(
        plan, low, clauses_of_comparison(reader, children[0], FJ_NODE_LE, children[2], false));
  }
  if (node->kind != FJ_NODE_AND && node->kind != FJ_NODE_OR) return no_clauses;
  assert(node->child_count == 2);
  for (uint32_t c = 0; node->kind == FJ_NODE_OR && c < 2; c++) {
    if (!clauses_spell_is(children[c], children[!c])) continue;
    return clauses_of_comparison(reader, children[c]->children[0], FJ_NODE_IS,
                                 children[c]->children[1], false);
  }
  const FjClauses first = clauses_of_node(reader, children[0]);
  return (node->kind == FJ_NODE_OR ? clauses_or : fj_clauses_and)(
      plan, first, clauses_of_node(reader, children[1]));
}

FjClauses fj_clauses_of(FjPlan *plan, uint32_t condition) {
  return clauses_of_node(&(ClauseReader){plan, condition},
                         plan->join->conditions[condition].predicate);
}
