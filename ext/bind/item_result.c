/* A node is written out from its tokens, so the result is a copy of both the item's tree and its
** tokens, in which each call and each key has become one column. */
#include "ext/bind/item_result.h"

#include "ext/bind/node_traits.h"

/* A column, and the text before and after it. */
enum { MOST_TOKENS_FOR_ONE = 3 };

typedef struct ResultCopier {
  FjBinder *binder;
  const FjAggregateItem *item;
  FjStandIns stand_ins;
  bool guards_collations; /* see result_stand_in */
  const FjToken *from;    /* the next token to copy */
  FjToken *to;
  uint32_t calls; /* replaced so far */
  bool has_collated_column, has_uncollated_value;
} ResultCopier;

/* The derived value that replaces the node, or NULL. A constant needs none. */
static const FjReference *result_find_stand_in(ResultCopier *copier, const FjNode *node) {
  const FjAggregation *aggregation = copier->binder->aggregation;
  if (copier->calls < copier->item->call_count &&
      aggregation->calls[copier->item->first_call + copier->calls].node == node) {
    return &copier->stand_ins.calls[copier->calls++];
  }
  if (!node->first || node->is_row_value || (!node->uses[FJ_LEFT] && !node->uses[FJ_RIGHT])) {
    return NULL;
  }
  for (uint32_t k = 0; k < aggregation->key_count; k++) {
    if (fj_nodes_agree(node, aggregation->keys[k].node)) return &copier->stand_ins.keys[k];
  }
  return NULL;
}

static void result_copy_tokens(ResultCopier *copier, const FjToken *end) {
  assert(copier->from && copier->from <= end);
  while (copier->from < end) *copier->to++ = *copier->from++;
}

static void result_add_text(ResultCopier *copier, const char *text) {
  *copier->to++ = (FjToken){.text = "", .rewritten = text, .kind = FJ_TOKEN_WORD};
}

static FjNode *result_add_column(ResultCopier *copier, FjReference column) {
  FjNode *node = fj_node_new(copier->binder, FJ_NODE_COLUMN);
  if (!node) return NULL;
  const char *collation = fj_referenced_field(copier->binder->join, column)->collation;
  copier->has_collated_column |= collation && !fj_same_name(collation, "BINARY");
  node->column = column;
  node->uses[column.side] = !fj_field_is_derived(column.field);
  node->first = copier->to;
  *copier->to++ = (FjToken){.text = "", .column = node, .kind = FJ_TOKEN_WORD};
  node->end = copier->to;
  return node;
}

/* In a comparison, a column's collation counts for less than a COLLATE and for more than none. So
** what stands in for an expression with a COLLATE gets one too. For one with no collation, a
** subquery hides the column's, so that the other operand's can apply. */
static FjNode *result_stand_in(ResultCopier *copier, const FjNode *node, FjReference column) {
  FjBinder *binder = copier->binder;
  const char *collation = fj_node_collation(binder->join, node);
  const bool inner = node != copier->item->written;
  copier->has_uncollated_value |= inner && !collation;
  const bool hidden = inner && !collation && copier->guards_collations;
  if (!hidden && !(inner && node->has_collate)) return result_add_column(copier, column);
  const FjToken *first = copier->to;
  if (hidden) result_add_text(copier, "(SELECT");
  FjNode *outer = fj_node_over(binder, hidden ? FJ_NODE_SUBQUERY : FJ_NODE_COLLATE,
                               result_add_column(copier, column));
  if (!outer) return NULL;
  result_add_text(copier,
                  hidden ? ")" : fj_arena_format(&binder->arena, "COLLATE \"%w\"", collation));
  outer->name = collation;
  outer->first = first;
  outer->end = copier->to;
  return outer;
}

static FjNode *result_keep_column(ResultCopier *copier, const FjNode *node) {
  FjBinder *binder = copier->binder;
  const bool grouped = binder->aggregation->grouped;
  const FjSide leading = binder->join->rules.order;
  FjReference column = node->column;
  if (!grouped && column.side == leading && !fj_field_is_derived(column.field)) {
    return result_add_column(copier, column);
  }
  const char *name = fj_tokens_excerpt(binder, node->first, node->end);
  if (grouped) {
    fj_refuse(binder,
              "%s is neither grouped nor inside an aggregate; add it to group, or write an "
              "aggregate such as max(%s)",
              name, name);
  } else {
    fj_refuse(binder,
              "%s is neither a column of the %s source, which leads, nor inside an aggregate; "
              "write an aggregate such as max(%s), or group by it with group=(%s)",
              name, fj_side_name(leading), name, name);
  }
  return NULL;
}

static FjNode *result_copy(ResultCopier *copier, const FjNode *node) {
  if (node->first) result_copy_tokens(copier, node->first);
  const FjReference *stand_in = result_find_stand_in(copier, node);
  if (stand_in || node->kind == FJ_NODE_COLUMN) {
    copier->from = node->end;
    return stand_in ? result_stand_in(copier, node, *stand_in) : result_keep_column(copier, node);
  }
  FjNode *copy = fj_node_new(copier->binder, node->kind);
  if (!copy) return NULL;
  *copy = *node;
  copy->child_count = copy->height = 0;
  copy->children = NULL;
  copy->uses[FJ_LEFT] = copy->uses[FJ_RIGHT] = false;
  copy->has_subquery = node->kind == FJ_NODE_SUBQUERY || node->is_in_table;
  copy->first = node->first ? copier->to : NULL;
  for (uint32_t i = 0; i < node->child_count; i++) {
    if (!fj_node_adopt(copier->binder, copy, result_copy(copier, node->children[i]))) return NULL;
  }
  if (!node->first) return copy;
  result_copy_tokens(copier, node->end);
  copy->end = copier->to;
  return copy;
}

FjNode *fj_item_result(FjBinder *binder, const FjAggregateItem *item, FjStandIns stand_ins) {
  const FjNode *written = item->written;
  const size_t room = (size_t)(written->end - written->first) * MOST_TOKENS_FOR_ONE;
  /* As in any array of tokens, there is an end before the first and after the last. */
  FjToken *tokens = fj_arena_alloc(&binder->arena, room + 2, sizeof *tokens);
  if (!tokens) return NULL;
  const ResultCopier start = {binder, item, stand_ins, .from = written->first, .to = tokens + 1};
  ResultCopier copier = start;
  FjNode *result = result_copy(&copier, written);
  if (!result || !copier.has_collated_column || !copier.has_uncollated_value) return result;
  copier = start;
  copier.guards_collations = true;
  return result_copy(&copier, written);
}
