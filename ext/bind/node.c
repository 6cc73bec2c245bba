#include "ext/bind/node.h"

#include "ext/bind/parameters.h"

FjNode *fj_node_new(FjBinder *binder, FjNodeKind kind) {
  FjNode *node = fj_arena_alloc(&binder->arena, 1, sizeof *node);
  if (!node) return NULL;
  node->kind = kind;
  node->has_collate = kind == FJ_NODE_COLLATE;
  node->has_subquery = kind == FJ_NODE_SUBQUERY;
  node->unchecked = kind == FJ_NODE_OTHER || kind == FJ_NODE_CALL || kind == FJ_NODE_CAST ||
                    node->has_collate || node->has_subquery;
  return node;
}

bool fj_node_adopt(FjBinder *binder, FjNode *parent, FjNode *child) {
  if (!parent || !child) return false;
  if (!FJ_APPEND(&binder->arena, parent->children, parent->child_count, child)) return false;
  parent->height = FJ_MAX(parent->height, child->height + 1);
  parent->undecided += child->undecided;
  parent->uses[FJ_LEFT] |= child->uses[FJ_LEFT];
  parent->uses[FJ_RIGHT] |= child->uses[FJ_RIGHT];
  parent->has_collate |= child->has_collate;
  parent->has_subquery |= child->has_subquery;
  parent->has_parameter |= child->has_parameter;
  parent->unchecked |= child->unchecked;
  return parent->height <= FJ_MAX_EXPRESSION_DEPTH ||
         fj_refuse(binder, "an expression is nested too deeply; the limit is %d",
                   FJ_MAX_EXPRESSION_DEPTH);
}

FjNode *fj_node_over(FjBinder *binder, FjNodeKind kind, FjNode *child) {
  FjNode *node = fj_node_new(binder, kind);
  return fj_node_adopt(binder, node, child) ? node : NULL;
}

FjNode *fj_node_pair(FjBinder *binder, FjNodeKind kind, FjNode *left, FjNode *right) {
  FjNode *node = fj_node_over(binder, kind, left);
  return fj_node_adopt(binder, node, right) ? node : NULL;
}

bool fj_nodes_by_side(const FjNode *first, const FjNode *second, const FjNode *operands[2]) {
  const FjSide side = first->uses[FJ_LEFT] ? FJ_LEFT : FJ_RIGHT, other = fj_other_side(side);
  if (!first->uses[side] || first->uses[other] || !second->uses[other] || second->uses[side] ||
      first->is_row_value || second->is_row_value) {
    return false;
  }
  operands[side] = first;
  operands[other] = second;
  return true;
}

static bool node_same_column(FjReference a, FjReference b) {
  return a.side == b.side && a.field == b.field;
}

static bool node_same_shape(const FjNode *a, const FjNode *b) {
  bool same = a->kind == b->kind && a->height == b->height && a->child_count == b->child_count;
  for (uint32_t i = 0; same && i < a->child_count; i++) {
    same = node_same_shape(a->children[i], b->children[i]);
  }
  return same;
}

static bool node_same_token(const FjToken *a, const FjToken *b) {
  if (a->column || b->column) {
    return a->column && b->column && node_same_column(a->column->column, b->column->column);
  }
  if (a->size != b->size) return false;
  return a->kind == FJ_TOKEN_STRING ? memcmp(a->text, b->text, a->size) == 0
                                    : sqlite3_strnicmp(a->text, b->text, (int)a->size) == 0;
}

/* Parentheses show in the tree, and so can be passed over, except for those inside a subquery. */
bool fj_nodes_agree(const FjNode *a, const FjNode *b) {
  if (!node_same_shape(a, b)) return false;
  const char *passed = a->has_subquery ? "" : "( )";
  for (const FjToken *x = a->first, *y = b->first;;) {
    while (x < a->end && fj_token_is(x, passed)) x++;
    while (y < b->end && fj_token_is(y, passed)) y++;
    if (x == a->end || y == b->end) return x == a->end && y == b->end;
    if (!node_same_token(x, y)) return false;
    x = x->column ? x->column->end : x + 1;
    y = y->column ? y->column->end : y + 1;
  }
}

bool fj_node_is_unknown(const FjBinder *binder, const FjNode *node) {
  return node->has_parameter && !binder->join->values;
}

const char *fj_node_string(FjBinder *binder, const FjNode *node) {
  if (node->kind != FJ_NODE_LITERAL) return NULL;
  if (node->first->kind == FJ_TOKEN_STRING) return fj_token_name(binder, node->first);
  const FjValue *value =
      node->has_parameter ? fj_parameter_value(binder->join, node->first->text) : NULL;
  /* The join's copy of a value is terminated. */
  return value && value->type == FJ_TEXT ? (const char *)value->bytes : NULL;
}

const char *fj_node_operator(FjNodeKind kind) {
  switch (kind) {
  case FJ_NODE_EQ: return "=";
  case FJ_NODE_IS: return "IS";
  case FJ_NODE_LT: return "<";
  case FJ_NODE_LE: return "<=";
  case FJ_NODE_GT: return ">";
  case FJ_NODE_GE: return ">=";
  default: return NULL;
  }
}

void fj_tokens_write(const FjToken *first, const FjToken *end, sqlite3_str *sql,
                     FjColumnWriter writer, void *state) {
  for (const FjToken *token = first; token < end; token++) {
    /* What replaces a token need not end where a quote did, so it is kept apart from words. */
    if (token > first && (token[-1].text + token[-1].size != token->text ||
                          (token[-1].kind != FJ_TOKEN_SYMBOL && token->kind != FJ_TOKEN_SYMBOL))) {
      sqlite3_str_appendchar(sql, 1, ' ');
    }
    if (token->column) {
      writer(state, sql, token->column->column);
      token = token->column->end - 1;
    } else if (token->rewritten) {
      sqlite3_str_appendall(sql, token->rewritten);
    } else {
      sqlite3_str_append(sql, token->text, (int)token->size);
    }
  }
}

void fj_node_write(const FjNode *node, sqlite3_str *sql, FjColumnWriter writer, void *state) {
  if (node->kind == FJ_NODE_COLUMN) {
    writer(state, sql, node->column);
    return;
  }
  sqlite3_str_appendchar(sql, 1, '(');
  fj_node_write_bare(node, sql, writer, state);
  sqlite3_str_appendchar(sql, 1, ')');
}

void fj_column_as_null(void *state, sqlite3_str *sql, FjReference column) {
  (void)state, (void)column;
  sqlite3_str_appendall(sql, "(NULL)");
}

/* SQLite reads all but the plainest literal, so that it has the same value to the last bit. */
FjValue fj_node_evaluate(FjCall *call, const FjBoundJoin *join, const FjNode *node,
                         sqlite3_stmt **statement) {
  assert(!*statement && (join->values || !node->has_parameter));
  if (node->kind == FJ_NODE_LITERAL && node->first && node->end == node->first + 1) {
    if (node->has_parameter) return *fj_parameter_value(join, node->first->text);
    const int64_t integer = fj_small_integer(node->first->text, node->first->size);
    if (integer >= 0) return fj_integer(integer);
  }
  sqlite3_str *sql = sqlite3_str_new(call->db);
  sqlite3_str_appendall(sql, "SELECT ");
  fj_node_write(node, sql, fj_column_as_null, NULL);
  *statement = fj_call_prepare_built(call, "on", sql);
  if (!fj_bind_values(call, join, *statement) || !fj_call_step(call, "on", *statement)) {
    return fj_null();
  }
  const FjValue value = fj_value_of(sqlite3_column_value(*statement, 0));
  if (!fj_is(value, FJ_STRINGS) || value.bytes) return value;
  fj_fail_memory(&call->context);
  return fj_null();
}

void fj_node_write_bare(const FjNode *node, sqlite3_str *sql, FjColumnWriter writer, void *state) {
  assert(node->undecided == 0);
  if (node->kind == FJ_NODE_COLUMN) {
    writer(state, sql, node->column);
  } else if (node->first) {
    fj_tokens_write(node->first, node->end, sql, writer, state);
  } else if (node->kind == FJ_NODE_WHEN) {
    sqlite3_str_appendall(sql, "CASE WHEN ");
    fj_node_write(node->children[0], sql, writer, state);
    sqlite3_str_appendall(sql, node->child_count > 1 ? " THEN " : " THEN 1");
    if (node->child_count > 1) fj_node_write(node->children[1], sql, writer, state);
    sqlite3_str_appendall(sql, " END");
  } else if (node->kind == FJ_NODE_LITERAL) {
    sqlite3_str_appendall(sql, "NULL"); /* of ISNULL or NOTNULL */
  } else {
    /* The BETWEEN under a NOT, or a comparison that a helper implies. */
    const bool between = node->kind == FJ_NODE_BETWEEN;
    for (uint32_t i = 0; i < node->child_count; i++) {
      if (i == 1) {
        sqlite3_str_appendf(sql, " %s ", between ? "BETWEEN" : fj_node_operator(node->kind));
      }
      if (i == 2) sqlite3_str_appendall(sql, " AND ");
      fj_node_write(node->children[i], sql, writer, state);
    }
  }
}

void fj_aggregate_item_write_bare(const FjAggregation *aggregation, const FjAggregateItem *item,
                                  const char *condition, sqlite3_str *sql, FjColumnWriter writer,
                                  void *state) {
  const FjToken *at = item->written->first;
  for (uint32_t c = 0; condition && c < item->call_count; c++) {
    const FjNode *call = aggregation->calls[item->first_call + c].node;
    const FjToken *open = call->first + 1;
    fj_tokens_write(at, open + open->span + 1, sql, writer, state);
    sqlite3_str_appendf(sql, call->filter ? " FILTER (WHERE (%s) AND " : " FILTER (WHERE %s",
                        condition);
    if (call->filter) fj_node_write(call->filter, sql, writer, state);
    at = call->end;
    sqlite3_str_appendall(sql, at < item->written->end ? ") " : ")");
  }
  fj_tokens_write(at, item->written->end, sql, writer, state);
}

void fj_aggregate_item_write(const FjAggregation *aggregation, const FjAggregateItem *item,
                             const char *condition, sqlite3_str *sql, FjColumnWriter writer,
                             void *state) {
  sqlite3_str_appendchar(sql, 1, '(');
  fj_aggregate_item_write_bare(aggregation, item, condition, sql, writer, state);
  sqlite3_str_appendchar(sql, 1, ')');
}
