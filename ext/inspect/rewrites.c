#include "ext/inspect/rewrites.h"

#include "ext/bind/node.h"

typedef bool (*RewriteTest)(const FjNode *node);

static bool rewrite_spans_sides(const FjNode *node) {
  return node->uses[FJ_LEFT] && node->uses[FJ_RIGHT];
}

/* Whether the test holds for some part of the expression that uses both sides. */
static bool rewrite_finds(const FjNode *node, RewriteTest test) {
  if (!rewrite_spans_sides(node)) return false;
  bool found = test(node);
  for (uint32_t c = 0; !found && c < node->child_count; c++) {
    found = rewrite_finds(node->children[c], test);
  }
  return found;
}

static bool rewrite_calls(const FjNode *node, const char *functions) {
  return node->kind == FJ_NODE_CALL && fj_name_listed(functions, node->name);
}

static bool rewrite_is_on_globe(const FjNode *node) {
  return rewrite_calls(node, "acos asin atan2 haversine");
}

static bool rewrite_is_square(const FjNode *node) {
  return rewrite_calls(node, "pow power hypot") ||
         (node->kind == FJ_NODE_MULTIPLY && node->children[0]->kind == FJ_NODE_SUBTRACT &&
          node->children[0]->first && node->children[1]->first &&
          fj_nodes_agree(node->children[0], node->children[1]));
}

static bool rewrite_is_difference(const FjNode *node) {
  const FjNode *operands[2];
  return node->kind == FJ_NODE_SUBTRACT &&
         fj_nodes_by_side(node->children[0], node->children[1], operands);
}

static bool rewrite_is_pattern(const FjNode *node) {
  return rewrite_calls(node, "instr like glob substr") ||
         (node->kind == FJ_NODE_OTHER && node->first &&
          fj_tokens_find(node->first, node->end, "LIKE GLOB") != node->end);
}

static bool rewrite_is_ratio(const FjNode *node) {
  return node->kind == FJ_NODE_DIVIDE && !rewrite_spans_sides(node->children[0]) &&
         !rewrite_spans_sides(node->children[1]);
}

static bool rewrite_is_overlap(const FjNode *node) {
  return rewrite_calls(node, "min max");
}

static bool rewrite_is_choice(const FjNode *node) {
  return rewrite_calls(node, "coalesce ifnull iif") ||
         (node->kind == FJ_NODE_OTHER && node->first && fj_token_is(node->first, "CASE"));
}

static bool rewrite_is_negation(const FjNode *node) {
  return node->kind == FJ_NODE_NOT;
}

static bool rewrite_is_alternative(const FjNode *node) {
  return node->kind == FJ_NODE_OR || node->is_in_list;
}

const char *fj_suggest_rewrite(const FjCondition *condition) {
  static const struct {
    RewriteTest test;
    const char *for_theta, *for_score;
  } rewrites[] = {
      {rewrite_is_on_globe, "near(geo(x.lat, x.lon), geo(y.lat, y.lon), '5 km')",
       "nearest(geo(x.lat, x.lon), geo(y.lat, y.lon))"},
      {rewrite_is_square, "near(point(x.a, x.b), point(y.a, y.b), 5)",
       "nearest(point(x.a, x.b), point(y.a, y.b))"},
      {rewrite_is_pattern, "for a prefix, x.a >= y.p, x.a < y.p || char(1114111)", NULL},
      {rewrite_is_overlap, "for intervals that meet, add overlaps(x.s, x.e, y.s, y.e)",
       "add overlaps(x.s, x.e, y.s, y.e), or use nearest(span(x.s, x.e), span(y.s, y.e))"},
      {rewrite_is_ratio, "give each source an operand of its own, as in x.a < 1.1 * y.b", NULL},
      {rewrite_is_choice, "spell out the cases with OR, as in x.t < y.hi OR y.hi IS NULL", NULL},
      {rewrite_is_negation, "say it without NOT, as in x.t < y.lo OR x.t > y.hi", NULL},
      {rewrite_is_alternative,
       "make each arm of the OR a comparison of columns, which a query as the source can compute",
       NULL},
      {rewrite_is_difference, "give each source an operand of its own, as in near(x.a, y.b, 5)",
       "nearest(x.a, y.b), or closest(x.a >= y.b)"}};
  for (size_t r = 0; r < FJ_COUNT(rewrites); r++) {
    const char *advice =
        condition->kind == FJ_CONDITION_SCORE ? rewrites[r].for_score : rewrites[r].for_theta;
    if (advice && rewrite_finds(condition->predicate, rewrites[r].test)) return advice;
  }
  return NULL;
}
