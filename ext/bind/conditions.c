/* Splits the `on` argument at its commas and ANDs, expands BETWEEN and the helpers into single
** comparisons, and gives each condition its FjConditionKind, affinity and collation. */
#include "ext/bind/stages.h"

#include "ext/bind/best.h"
#include "ext/bind/node_traits.h"
#include "ext/bind/on_argument.h"
#include "ext/bind/rewrite.h"

typedef struct ConditionList {
  FjBinder *binder;
  const FjOptions *options;
  FjCondition *items;
  uint32_t count;
  const char *text; /* of the condition being read */
} ConditionList;

/* Sets the affinity and collation with which SQLite would compare these operands, in this order. */
static bool traits_of_comparison(FjBinder *binder, const FjNode *first, const FjNode *second,
                                 FjCondition *condition) {
  condition->affinity =
      fj_comparison_affinity(fj_node_affinity(binder, first), fj_node_affinity(binder, second));
  condition->has_collate = first->has_collate || second->has_collate;
  condition->collation = fj_comparison_collation(binder->join, first, second);
  return fj_collation_check(binder, condition->collation, condition->text);
}

static bool conditions_append(ConditionList *list, FjCondition condition) {
  assert(fj_condition_has_operands(&condition)
             ? condition.operands[FJ_LEFT] && condition.operands[FJ_RIGHT]
             : condition.predicate != NULL);
  if (list->count == FJ_MAX_CONDITIONS) {
    return fj_refuse(list->binder, "too many conditions; the limit is %d", FJ_MAX_CONDITIONS);
  }
  return FJ_APPEND(&list->binder->arena, list->items, list->count, condition);
}

static FjCondition conditions_new(const ConditionList *list, FjConditionKind kind) {
  return (FjCondition){.kind = kind, .text = list->text, .collation = "BINARY"};
}

static bool conditions_append_comparison(ConditionList *list, FjCondition condition,
                                         const FjNode *node) {
  condition.comparison = fj_node_comparison(node->kind);
  if (node->children[0]->uses[FJ_RIGHT]) condition.comparison = fj_mirrored(condition.comparison);
  condition.written = node;
  const bool strict = condition.comparison == FJ_LT || condition.comparison == FJ_GT;
  condition.null_matches =
      node->kind == FJ_NODE_IS ||
      (list->options->match_na && condition.kind == FJ_CONDITION_COMPARE && !strict);
  return traits_of_comparison(list->binder, node->children[0], node->children[1], &condition) &&
         conditions_append(list, condition);
}

/* Adds an expression that cannot be split further, as a comparison, a filter or a theta. */
static bool conditions_add_term(ConditionList *list, const FjNode *node) {
  if (!node || !fj_check_expression(list->binder, node, list->text)) return false;
  FjCondition condition = conditions_new(list, FJ_CONDITION_COMPARE);
  /* Two subqueries may be row values. */
  if (fj_node_operator(node->kind) &&
      (node->children[0]->kind != FJ_NODE_SUBQUERY ||
       node->children[1]->kind != FJ_NODE_SUBQUERY) &&
      fj_nodes_by_side(node->children[0], node->children[1], condition.operands)) {
    return conditions_append_comparison(list, condition, node);
  }
  const bool spans = node->uses[FJ_LEFT] && node->uses[FJ_RIGHT];
  condition.kind = spans ? FJ_CONDITION_THETA : FJ_CONDITION_FILTER;
  condition.predicate = node;
  condition.side = !spans && node->uses[FJ_RIGHT] ? FJ_RIGHT : FJ_LEFT;
  return conditions_append(list, condition);
}

static bool conditions_add_pair(ConditionList *list, FjNode *first, FjNodeKind kind,
                                FjNode *second) {
  return conditions_add_term(list, fj_node_pair(list->binder, kind, first, second));
}

static bool conditions_add_shared(ConditionList *list, const char *name) {
  FjNode *left = fj_resolve_implied(list->binder, FJ_LEFT, name);
  return conditions_add_pair(list, left, FJ_NODE_EQ,
                             fj_resolve_implied(list->binder, FJ_RIGHT, name));
}

static bool conditions_add_star(ConditionList *list) {
  FjBinder *binder = list->binder;
  const FjBoundSource *sources = binder->join->sources;
  const uint32_t before = list->count;
  for (uint32_t i = 0; i < sources[FJ_LEFT].field_count; i++) {
    const char *name = sources[FJ_LEFT].fields[i].name;
    if (!fj_names_have(&binder->columns[FJ_RIGHT].names, name)) continue;
    list->text = fj_shown(binder, name);
    if (!conditions_add_shared(list, name)) return false;
  }
  return list->count > before ||
         fj_refuse(binder,
                   "* joins on shared names, but the %s and the %s have none in common; "
                   "name the columns, as in a = b",
                   sources[FJ_LEFT].label, sources[FJ_RIGHT].label);
}

static bool conditions_add_overlaps(ConditionList *list, FjNode *call) {
  FjNode **arguments = call->children;
  bool strict = false;
  if (call->child_count == 5 && !fj_node_is_unknown(list->binder, arguments[4])) {
    const char *bounds = fj_node_string(list->binder, arguments[4]);
    if (!bounds || !fj_name_listed("[] [) (] ()", bounds)) {
      return fj_refuse(list->binder, "the fifth argument of %s must be '[]', '[)', '(]' or '()'",
                       list->text);
    }
    strict = strcmp(bounds, "[]") != 0;
  }
  fj_resolve_comparison(list->binder, call, 2, 4);
  return conditions_add_pair(list, arguments[0], strict ? FJ_NODE_LT : FJ_NODE_LE, arguments[3]) &&
         conditions_add_pair(list, arguments[1], strict ? FJ_NODE_GT : FJ_NODE_GE, arguments[2]);
}

static bool conditions_add_distance(ConditionList *list, FjNode *call, FjConditionKind kind) {
  FjCondition parts[FJ_MOST_AXES];
  const uint32_t count = fj_distance_read(list->binder, call, conditions_new(list, kind), parts);
  for (uint32_t p = 0; p < count; p++) conditions_append(list, parts[p]);
  return fj_binder_ok(list->binder);
}

static bool conditions_add_score(ConditionList *list, FjNode *call, FjComparison comparison) {
  FjBinder *binder = list->binder;
  FjCondition condition = conditions_new(list, FJ_CONDITION_SCORE);
  const FjNode *node = condition.predicate = call->children[0];
  if (node->is_star || node->is_row_value) {
    return fj_refuse(binder,
                     "%s needs one value to order the partners by, as in smallest(price, 3)",
                     list->text);
  }
  if (!fj_check_expression(binder, node, list->text)) return false;
  const char *collation = fj_node_collation(binder->join, node);
  if (collation) condition.collation = collation;
  condition.comparison = comparison;
  return fj_collation_check(binder, condition.collation, list->text) &&
         conditions_append(list, condition);
}

static bool conditions_add_closest(ConditionList *list, FjNode *call) {
  const FjNode *node = call->children[0];
  FjCondition condition = conditions_new(list, FJ_CONDITION_CLOSEST);
  const bool inequality = fj_node_is_inequality(node);
  if (inequality && !fj_check_expression(list->binder, node, list->text)) return false;
  if (inequality && fj_nodes_by_side(node->children[0], node->children[1], condition.operands)) {
    return conditions_append_comparison(list, condition, node);
  }
  return fj_refuse(list->binder,
                   "%s needs >=, >, <= or < between one source and the other, as in "
                   "closest(x.t >= y.t); nearest(x.t, y.t) looks both ways",
                   list->text);
}

/* Reads a best condition's k, if it has an argument at this place. */
static bool conditions_read_count(const ConditionList *list, const FjNode *call, uint32_t place) {
  return call->child_count <= place ||
         fj_best_read_count(list->binder, list->options, call->children[place], list->text);
}

static bool conditions_add_call(ConditionList *list, FjNode *call) {
  switch (fj_helper_called(list->binder, call)) {
  case FJ_HELPER_OVERLAPS: return conditions_add_overlaps(list, call);
  case FJ_HELPER_WITHIN:
    fj_resolve_comparison(list->binder, call, 2, 4);
    return conditions_add_pair(list, call->children[0], FJ_NODE_GE, call->children[2]) &&
           conditions_add_pair(list, call->children[1], FJ_NODE_LE, call->children[3]);
  case FJ_HELPER_NEAR: return conditions_add_distance(list, call, FJ_CONDITION_NEAR);
  case FJ_HELPER_NEAREST:
    return conditions_add_distance(list, call, FJ_CONDITION_NEAREST) &&
           conditions_read_count(list, call, 2);
  case FJ_HELPER_CLOSEST:
    return conditions_add_closest(list, call) && conditions_read_count(list, call, 1);
  case FJ_HELPER_SMALLEST:
    return conditions_add_score(list, call, FJ_LT) && conditions_read_count(list, call, 1);
  case FJ_HELPER_LARGEST:
    return conditions_add_score(list, call, FJ_GT) && conditions_read_count(list, call, 1);
  case FJ_HELPER_SPAN:
  case FJ_HELPER_POINT:
  case FJ_HELPER_GEO:
  case FJ_NO_HELPER: break;
  }
  return conditions_add_term(list, call);
}

static bool conditions_is_row_equality(const FjNode *node) {
  return (node->kind == FJ_NODE_EQ || node->kind == FJ_NODE_IS) &&
         node->children[0]->is_row_value && node->children[1]->is_row_value &&
         node->children[0]->child_count == node->children[1]->child_count;
}

static bool conditions_add(ConditionList *list, FjNode *node) {
  FjBinder *binder = list->binder;
  FjNode **children = node->children;
  if (node->kind == FJ_NODE_AND || node->is_row_value) {
    for (uint32_t i = 0; i < node->child_count && conditions_add(list, children[i]);) i++;
    return fj_binder_ok(binder);
  }
  list->text = fj_tokens_excerpt(binder, node->first, node->end);
  if (node->is_star) return conditions_add_star(list);
  if (node->kind == FJ_NODE_CALL) return conditions_add_call(list, node);
  if (node->kind == FJ_NODE_COLUMN && (node->undecided || node->end == node->first + 1)) {
    return conditions_add_shared(list, node->name);
  }
  if (node->kind == FJ_NODE_LITERAL && fj_token_is(node->first, "TRUE")) return true;
  if (node->kind == FJ_NODE_LITERAL && node->first->kind == FJ_TOKEN_STRING) {
    return fj_refuse(binder,
                     "%s is a string, not a condition; write a column's name bare or in "
                     "double quotes",
                     list->text);
  }
  if (node->kind == FJ_NODE_BETWEEN) {
    return conditions_add_pair(list, children[0], FJ_NODE_GE, children[1]) &&
           conditions_add_pair(list, children[0], FJ_NODE_LE, children[2]);
  }
  if (!conditions_is_row_equality(node)) return conditions_add_term(list, node);
  for (uint32_t i = 0; i < children[0]->child_count && fj_binder_ok(binder); i++) {
    conditions_add_pair(list, children[0]->children[i], node->kind, children[1]->children[i]);
  }
  return fj_binder_ok(binder);
}

/* Alone, a.id reads like a key, but it would only test that column's truth and keep every pair. */
static bool conditions_check_lone_key(const ConditionList *list) {
  const bool lone = list->count == 1 && list->items->kind == FJ_CONDITION_FILTER;
  const FjNode *node = lone ? list->items->predicate : NULL;
  FjBinder *binder = list->binder;
  if (!node || node->kind != FJ_NODE_COLUMN || binder->arguments->reopened) return true;
  const char *name = fj_referenced_field(binder->join, node->column)->name;
  return !fj_names_have(&binder->columns[fj_other_side(node->column.side)].names, name) ||
         fj_refuse(binder,
                   "%s tests one side's column and joins on nothing; write just %s to join on it, "
                   "or add IS TRUE",
                   list->items->text, name);
}

bool fj_conditions_read(FjBinder *binder, const FjOptions *options) {
  binder->subject = "on";
  FjToken *at = fj_tokenize(binder, binder->arguments->on ? binder->arguments->on : "");
  if (!at || !fj_expand(binder, at)) return false;
  if (at->kind == FJ_TOKEN_END && !options->cross) {
    return fj_refuse(binder, "there is no condition; give one such as 'id' or 'a = b', or the "
                             "option 'cross' for every pair");
  }
  if (fj_token_is(at, "ON USING") && (fj_token_is_name(at + 1) || fj_token_is(at + 1, "("))) at++;
  ConditionList list = {.binder = binder, .options = options};
  while (at->kind != FJ_TOKEN_END) {
    FjNode *node = fj_parse_expression(binder, &at);
    if (!node || !conditions_add(&list, node)) return false;
    if (at->kind != FJ_TOKEN_END) at++;
  }
  if (options->cross && list.count > 0) {
    return fj_refuse(binder, "a cross join takes no condition, but has %s; pass '' or use 'inner'",
                     list.items->text);
  }
  binder->join->conditions = list.items;
  binder->join->condition_count = list.count;
  return conditions_check_lone_key(&list) && fj_best_finish(binder, options);
}
