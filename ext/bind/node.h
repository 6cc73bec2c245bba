/* Makes the nodes of expressions. Given a NULL node, as after a failure, these return NULL or
** false. */
#ifndef FJ_NODE_H
#define FJ_NODE_H

#include "ext/bind/lexer.h"

FjNode *fj_node_new(FjBinder *binder, FjNodeKind kind);
/* Adds a child, whose properties the parent takes on. */
bool fj_node_adopt(FjBinder *binder, FjNode *parent, FjNode *child);
/* A new node over one child, or over two. */
FjNode *fj_node_over(FjBinder *binder, FjNodeKind kind, FjNode *child);
FjNode *fj_node_pair(FjBinder *binder, FjNodeKind kind, FjNode *left, FjNode *right);

static inline bool fj_node_is_inequality(const FjNode *node) {
  return node->kind == FJ_NODE_LT || node->kind == FJ_NODE_LE || node->kind == FJ_NODE_GT ||
         node->kind == FJ_NODE_GE;
}

/* What a comparison asks of its first child. = and IS both give FJ_EQ. */
static inline FjComparison fj_node_comparison(FjNodeKind kind) {
  switch (kind) {
  case FJ_NODE_LT: return FJ_LT;
  case FJ_NODE_LE: return FJ_LE;
  case FJ_NODE_GT: return FJ_GT;
  case FJ_NODE_GE: return FJ_GE;
  default: return FJ_EQ;
  }
}

/* If each of the two is a value from one source, and they differ in which, sets them by FjSide. */
bool fj_nodes_by_side(const FjNode *first, const FjNode *second, const FjNode *operands[2]);

/* Whether two expressions that were written out are the same, but for spaces and parentheses. */
bool fj_nodes_agree(const FjNode *a, const FjNode *b);

/* Whether it has a parameter whose value is not yet known. */
bool fj_node_is_unknown(const FjBinder *binder, const FjNode *node);
/* The text of a string, or of a parameter whose value is known to be text. Otherwise NULL. */
const char *fj_node_string(FjBinder *binder, const FjNode *node);

/* "=", "<" and so on for a comparison that conditions are made of; NULL for other kinds. */
const char *fj_node_operator(FjNodeKind kind);
/* Like fj_node_write, without the parentheses. */
void fj_node_write_bare(const FjNode *node, sqlite3_str *sql, FjColumnWriter writer, void *state);
/* Likewise for fj_aggregate_item_write. */
void fj_aggregate_item_write_bare(const FjAggregation *aggregation, const FjAggregateItem *item,
                                  const char *condition, sqlite3_str *sql, FjColumnWriter writer,
                                  void *state);
/* Appends tokens as SQL, with `writer` in charge of the columns among them. */
void fj_tokens_write(const FjToken *first, const FjToken *end, sqlite3_str *sql,
                     FjColumnWriter writer, void *state);

/* An FjColumnWriter. */
void fj_column_as_null(void *state, sqlite3_str *sql, FjReference column);

#endif
