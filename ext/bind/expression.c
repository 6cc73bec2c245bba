/* Parses SQL expressions with SQLite's precedence, by precedence climbing. Names are resolved as
** they are read, and each comparison decides the sides of its names when it is complete. */
#include "ext/bind/on_argument.h"

/* From the loosest to the tightest. These are ranks, and are compared as numbers. */
typedef enum Precedence {
  BINDS_OR,
  BINDS_AND,
  BINDS_NOT,
  BINDS_EQUALITY,
  BINDS_ORDER,
  BINDS_BITS,
  BINDS_SUM,
  BINDS_PRODUCT,
  BINDS_CONCATENATION,
  BINDS_COLLATE,
  BINDS_SIGN
} Precedence;

typedef struct Parser {
  FjBinder *binder;
  const FjToken *start;
  FjToken *at;
  uint32_t depth;
} Parser;

typedef struct Infix Infix;
struct Infix {
  const char *words;
  Precedence precedence;
  FjNodeKind kind;
  /* Parses what follows the operator. */
  FjNode *(*finish)(Parser *parser, const Infix *infix, FjNode *left);
};

static FjNode *parse_above(Parser *parser, Precedence least);
static const Infix *parser_infix(const FjToken *token);

static bool parser_accept(Parser *parser, const char *words) {
  if (!fj_token_is(parser->at, words)) return false;
  parser->at++;
  return true;
}

static bool parser_expected(Parser *parser, const char *wanted) {
  FjBinder *binder = parser->binder;
  const FjToken *at = parser->at;
  const char *before = fj_tokens_excerpt(binder, at - FJ_MIN(at - parser->start, 12), at);
  if (at->kind == FJ_TOKEN_END) {
    return fj_refuse(binder, "syntax error: expected %s after \"%s\"", wanted, before);
  }
  return fj_refuse(binder, "syntax error at \"%s\": expected %s%s%s%s",
                   fj_tokens_excerpt(binder, at, at + 1), wanted, *before ? " after \"" : "",
                   before, *before ? "\"" : "");
}

static bool parser_expect(Parser *parser, const char *word) {
  return parser_accept(parser, word) || parser_expected(parser, word);
}

/* Gives the node the tokens from `first` up to the next one to be parsed. */
static FjNode *parser_cover(const Parser *parser, FjNode *node, const FjToken *first) {
  if (!node || !fj_binder_ok(parser->binder)) return NULL;
  node->first = first;
  node->end = parser->at;
  return node;
}

static bool parse_child(Parser *parser, FjNode *parent, Precedence least) {
  return parent && fj_node_adopt(parser->binder, parent, parse_above(parser, least));
}

/* The items of a list whose "(" has been read. */
static FjNode *parse_items(Parser *parser, FjNode *parent) {
  if (parser_accept(parser, ")")) return parent;
  do {
    if (!parse_child(parser, parent, BINDS_OR)) return NULL;
  } while (parser_accept(parser, ","));
  return parser_expect(parser, ")") ? parent : NULL;
}

static bool parser_at_subquery(const Parser *parser) {
  return fj_token_is(parser->at, "(") && fj_token_starts_query(parser->at + 1);
}

static FjNode *parse_subquery(Parser *parser) {
  FjToken *open = parser->at;
  parser->at += open->span + 1;
  return parser_cover(parser, fj_subquery_node(parser->binder, open), open);
}

static FjNode *parse_parentheses(Parser *parser) {
  const FjToken *open = parser->at++;
  FjNode *node = parse_above(parser, BINDS_OR);
  if (!node) return NULL;
  if (!parser_accept(parser, ",")) return parser_expect(parser, ")") ? node : NULL;
  node = parse_items(parser, fj_node_over(parser->binder, FJ_NODE_OTHER, node));
  if (node) node->is_row_value = true;
  return parser_cover(parser, node, open);
}

static FjNode *parse_case(Parser *parser) {
  FjNode *node = fj_node_new(parser->binder, FJ_NODE_OTHER);
  if (!fj_token_is(parser->at, "WHEN") && !parse_child(parser, node, BINDS_OR)) return NULL;
  do {
    if (!parser_expect(parser, "WHEN") || !parse_child(parser, node, BINDS_OR) ||
        !parser_expect(parser, "THEN") || !parse_child(parser, node, BINDS_OR)) {
      return NULL;
    }
  } while (fj_token_is(parser->at, "WHEN"));
  if (parser_accept(parser, "ELSE") && !parse_child(parser, node, BINDS_OR)) return NULL;
  return parser_expect(parser, "END") ? node : NULL;
}

static FjNode *parse_cast(Parser *parser) {
  FjToken *close = parser->at + 1 + parser->at[1].span;
  parser->at += 2;
  FjNode *node = fj_node_new(parser->binder, FJ_NODE_CAST);
  if (!parse_child(parser, node, BINDS_OR) || !parser_expect(parser, "AS")) return NULL;
  const char *type = parser->at->text;
  node->name = fj_arena_text(&parser->binder->arena, type, (size_t)(close->text - type));
  parser->at = close + 1;
  return node;
}

/* Whether the arguments start with ALL or DISTINCT, which SQLite ignores in a scalar function. A
** column of that name comes first wherever the word could be one. */
static bool parser_at_quantifier(const Parser *parser) {
  const FjToken *word = parser->at;
  if (!fj_token_is(word, "ALL DISTINCT") || fj_token_is(word + 1, ". , )")) return false;
  const FjFieldList *columns = parser->binder->columns;
  const char *name = fj_token_is(word, "ALL") ? "ALL" : "DISTINCT";
  return !parser_infix(word + 1) || (!fj_names_have(&columns[FJ_LEFT].names, name) &&
                                     !fj_names_have(&columns[FJ_RIGHT].names, name));
}

/* Whether what comes with the arguments shows that the function is an aggregate or has a window. */
static bool parser_is_aggregate(const FjToken *open) {
  const FjToken *close = open + open->span;
  for (const FjToken *token = open + 1; token < close; token += token->span + 1) {
    if (fj_token_is(token, "ORDER") && fj_token_is(token + 1, "BY")) return true;
  }
  return fj_token_is(close + 1, "OVER FILTER");
}

static bool parse_order_by(Parser *parser, FjNode *call) {
  enum { FIRST_RELEASE = 3044000 };
  if (sqlite3_libversion_number() < FIRST_RELEASE) {
    return fj_refuse(parser->binder, "ORDER BY inside an aggregate needs SQLite 3.44; an aggregate "
                                     "sees its rows in the join's order, so sort a source instead");
  }
  call->is_ordered = true;
  if (!parser_expect(parser, "BY")) return false;
  do {
    if (!parse_child(parser, call, BINDS_OR)) return false;
    parser_accept(parser, "ASC DESC");
    if (parser_accept(parser, "NULLS") && !parser_accept(parser, "FIRST LAST")) {
      return parser_expected(parser, "FIRST or LAST");
    }
  } while (parser_accept(parser, ","));
  return true;
}

/* A call in an aggregation's list, with all that an aggregate may have. */
static FjNode *parse_listed_call(Parser *parser) {
  FjBinder *binder = parser->binder;
  const FjToken *name = parser->at;
  FjNode *node = fj_node_new(binder, FJ_NODE_CALL);
  if (!node) return NULL;
  node->name = fj_token_name(binder, name);
  parser->at += 2;
  if (parser_at_quantifier(parser)) node->is_distinct = fj_token_is(parser->at++, "DISTINCT");
  if (!parser_accept(parser, "*") && !fj_token_is(parser->at, ")")) {
    do {
      if (!parse_child(parser, node, BINDS_OR)) return NULL;
    } while (parser_accept(parser, ","));
  }
  node->argument_count = node->child_count;
  /* Only the arguments can give the result a collation. */
  const bool has_collate = node->has_collate;
  if (parser_accept(parser, "ORDER") && !parse_order_by(parser, node)) return NULL;
  if (!parser_expect(parser, ")")) return NULL;
  if (parser_accept(parser, "FILTER")) {
    if (!parser_expect(parser, "(") || !parser_expect(parser, "WHERE") ||
        !parse_child(parser, node, BINDS_OR) || !parser_expect(parser, ")")) {
      return NULL;
    }
    node->filter = node->children[node->child_count - 1];
  }
  node->has_collate = has_collate;
  if (!fj_token_is(parser->at, "OVER")) return node;
  fj_refuse(binder,
            "%s is a window function; leave out OVER to aggregate the partners, or use it in a "
            "query over the join",
            fj_tokens_excerpt(binder, name, parser->at + 1));
  return NULL;
}

static FjNode *parse_call(Parser *parser) {
  if (parser->binder->aggregation) return parse_listed_call(parser);
  const FjToken *name = parser->at, *end = name + 2 + name[1].span;
  if (parser_is_aggregate(name + 1)) {
    fj_refuse(parser->binder,
              "%s is an aggregate or window function; compute it in a query and join that",
              fj_tokens_excerpt(parser->binder, name, end));
    return NULL;
  }
  parser->at += 2;
  if (parser_at_quantifier(parser)) parser->at++;
  FjNode *node = parse_items(parser, fj_node_new(parser->binder, FJ_NODE_CALL));
  if (!node) return NULL;
  node->name = fj_token_name(parser->binder, name);
  return fj_check_helper_arity(parser->binder, node) ? node : NULL;
}

static FjNode *parse_sign(Parser *parser, FjNodeKind kind) {
  FjNode *operand = parse_above(parser, BINDS_SIGN);
  /* The sign becomes part of a number, or -9223372036854775808 would not be an integer. */
  if (operand && kind == FJ_NODE_NEGATE && operand->kind == FJ_NODE_LITERAL &&
      operand->first->kind == FJ_TOKEN_NUMBER) {
    return operand;
  }
  return fj_node_over(parser->binder, kind, operand);
}

static FjNode *parse_literal(Parser *parser) {
  const FjToken *token = parser->at++;
  FjNode *node = fj_node_new(parser->binder, FJ_NODE_LITERAL);
  if (!node) return NULL;
  node->has_parameter = token->kind == FJ_TOKEN_PARAMETER;
  node->unchecked =
      token->kind == FJ_TOKEN_BLOB ||
      (token->kind == FJ_TOKEN_NUMBER && strspn(token->text, "0123456789.") < token->size);
  return node;
}

/* Any operand but one in parentheses. Words that SQL reserves may name columns here. */
static FjNode *parse_plain_operand(Parser *parser) {
  FjBinder *binder = parser->binder;
  FjToken *token = parser->at;
  if (parser_accept(parser, "NOT")) {
    return fj_node_over(binder, FJ_NODE_NOT, parse_above(parser, BINDS_NOT));
  }
  if (parser_accept(parser, "-")) return parse_sign(parser, FJ_NODE_NEGATE);
  if (parser_accept(parser, "+")) return parse_sign(parser, FJ_NODE_PLUS);
  if (parser_accept(parser, "~")) return parse_sign(parser, FJ_NODE_OTHER);
  if (parser_accept(parser, "CASE")) return parse_case(parser);
  if (parser_accept(parser, "* CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP")) {
    FjNode *node = fj_node_new(binder, FJ_NODE_OTHER);
    if (node) node->is_star = token->kind == FJ_TOKEN_SYMBOL;
    return node;
  }
  if (binder->aggregation && fj_token_is(token, ".") &&
      fj_token_is(token + 1, "join distance rank left_rowid right_rowid")) {
    parser->at = fj_skip_dotted_name(token + 1);
    return fj_resolve_name(binder, token);
  }
  if (token->kind == FJ_TOKEN_END || token->kind == FJ_TOKEN_SYMBOL ||
      fj_token_is(token, "AND OR SELECT")) {
    parser_expected(parser, "a column or a value");
    return NULL;
  }
  const bool names =
      fj_token_is(token + 1, ".") ? fj_token_can_name(token) : fj_token_is_name(token);
  if (!names || fj_token_is(token, "NULL")) return parse_literal(parser);
  if (!fj_token_is(token + 1, "(")) {
    parser->at = fj_skip_dotted_name(token);
    return fj_resolve_name(binder, token);
  }
  if (fj_token_is(token, "EXISTS") && fj_token_starts_query(token + 2)) {
    parser->at++;
    return fj_node_over(binder, FJ_NODE_OTHER, parse_subquery(parser));
  }
  return fj_token_is(token, "CAST") ? parse_cast(parser) : parse_call(parser);
}

static FjNode *parse_operand(Parser *parser) {
  const FjToken *first = parser->at;
  if (parser_at_subquery(parser)) return parse_subquery(parser);
  if (fj_token_is(first, "(")) return parse_parentheses(parser);
  return parser_cover(parser, parse_plain_operand(parser), first);
}

static FjNode *parse_binary(Parser *parser, const Infix *infix, FjNode *left) {
  FjNode *right = parse_above(parser, (Precedence)(infix->precedence + 1));
  return fj_node_pair(parser->binder, infix->kind, left, right);
}

static bool parser_is_duration(Parser *parser, const FjNode *node) {
  const char *text = fj_node_string(parser->binder, node);
  return text && fj_is_duration(parser->binder, text);
}

/* SQL would take t - '5 minutes' for t - 5, and a date for its year. As in parse_relation, a join
** that is already stored is let through. */
static FjNode *parse_arithmetic(Parser *parser, const Infix *infix, FjNode *left) {
  FjNode *node = parse_binary(parser, infix, left);
  for (uint32_t i = 0; node && !parser->binder->arguments->reopened && i < 2; i++) {
    const FjNode *operand = node->children[i];
    if (!parser_is_duration(parser, operand)) continue;
    fj_refuse(parser->binder,
              "arithmetic would read %s as a plain number; write near(a, b, '5 minutes'), or "
              "near(a, b, '5 minutes', 0) for the five minutes up to a, or move a date with "
              "datetime(a, '-5 minutes')",
              fj_tokens_excerpt(parser->binder, operand->first, operand->end));
  }
  return fj_binder_ok(parser->binder) ? node : NULL;
}

static FjNode *parse_comparison(Parser *parser, const Infix *infix, FjNode *left) {
  FjNode *node = parse_binary(parser, infix, left);
  fj_resolve_comparison(parser->binder, node, 1, 2);
  return node;
}

static bool parser_is_parenthesised(const FjNode *node) {
  return node->first[-1].span && node->first - 1 + node->first[-1].span == node->end;
}

/* Whether the operand is itself an inequality, as in lo <= t <= hi, or as in a == b & c > d, where
** & or | was meant for AND or OR. */
static bool parser_is_chained(const FjNode *node, const FjNode *operand) {
  return fj_node_is_inequality(operand) && !parser_is_parenthesised(operand) &&
         (fj_node_is_inequality(node) ||
          fj_tokens_find(operand->first, operand->end, "& |") < operand->end);
}

/* =, <, <=, > and >=. SQL would read each of the mistakes here as something that nobody means. A
** join that is already stored must go on opening, so it is let through. */
static FjNode *parse_relation(Parser *parser, const Infix *infix, FjNode *left) {
  FjNode *node = parse_comparison(parser, infix, left);
  if (!node || parser->binder->arguments->reopened) return node;
  const FjNode *right = node->children[1];
  if (parser_is_chained(node, left) || parser_is_chained(node, right)) {
    fj_refuse(
        parser->binder,
        "%s compares the result of a comparison; join conditions with AND or a comma, as in "
        "lo <= t AND t <= hi, or put that comparison in parentheses",
        fj_tokens_excerpt(parser->binder, left->first ? left->first : right->first, parser->at));
  } else if (left->kind == FJ_NODE_LITERAL && right->kind == FJ_NODE_LITERAL &&
             left->first->kind == FJ_TOKEN_STRING && right->first->kind == FJ_TOKEN_STRING) {
    fj_refuse(
        parser->binder,
        "%s compares two strings, not two columns; write a column's name bare or in double quotes",
        fj_tokens_excerpt(parser->binder, left->first, right->end));
  }
  return fj_binder_ok(parser->binder) ? node : NULL;
}

static FjNode *parse_is(Parser *parser, const Infix *infix, FjNode *left) {
  bool negated = parser_accept(parser, "NOT");
  if (parser_accept(parser, "DISTINCT")) {
    if (!parser_expect(parser, "FROM")) return NULL;
    negated = !negated;
  }
  FjNode *node = parse_comparison(parser, infix, left);
  if (!node) return NULL;
  const FjNode *right = fj_node_uncollated(node->children[1]);
  if (negated) node->kind = FJ_NODE_IS_NOT;
  if (right->kind == FJ_NODE_LITERAL && fj_token_is(right->first, "TRUE FALSE")) {
    node->kind = FJ_NODE_OTHER;
  }
  return node;
}

static FjNode *parse_null_test(Parser *parser, const Infix *infix, FjNode *left) {
  FjNode *null = fj_node_new(parser->binder, FJ_NODE_LITERAL);
  return fj_node_pair(parser->binder, infix->kind, left, null);
}

static FjNode *parse_between(Parser *parser, const Infix *infix, FjNode *left) {
  const bool negated = fj_token_is(parser->at - 2, "NOT");
  FjNode *node = fj_node_over(parser->binder, infix->kind, left);
  if (!parse_child(parser, node, BINDS_NOT) || !parser_expect(parser, "AND") ||
      !parse_child(parser, node, BINDS_ORDER)) {
    return NULL;
  }
  fj_resolve_comparison(parser->binder, node, 1, 3);
  return negated ? fj_node_over(parser->binder, FJ_NODE_NOT, node) : node;
}

static FjNode *parse_like(Parser *parser, const Infix *infix, FjNode *left) {
  FjNode *node = parse_comparison(parser, infix, left);
  return !parser_accept(parser, "ESCAPE") || parse_child(parser, node, BINDS_ORDER) ? node : NULL;
}

static FjNode *parse_in(Parser *parser, const Infix *infix, FjNode *left) {
  if (parser_at_subquery(parser)) {
    return fj_node_pair(parser->binder, infix->kind, left, parse_subquery(parser));
  }
  FjNode *node = fj_node_over(parser->binder, infix->kind, left);
  if (node) node->is_in_list = fj_token_is(parser->at, "(") && !fj_token_is(parser->at - 2, "NOT");
  if (node && fj_token_can_name(parser->at)) {
    parser->at = fj_skip_dotted_name(parser->at);
    node->is_in_table = node->has_subquery = true;
    if (!fj_token_is(parser->at, "(")) return node;
  }
  if (!node || !parser_expect(parser, "(") || !parse_items(parser, node)) return NULL;
  fj_resolve_comparison(parser->binder, node, 1, node->child_count);
  return node;
}

static FjNode *parse_collate(Parser *parser, const Infix *infix, FjNode *left) {
  if (!fj_token_can_name(parser->at)) parser_expected(parser, "the name of a collation");
  FjNode *node = fj_node_over(parser->binder, infix->kind, left);
  if (node) node->name = fj_token_name(parser->binder, parser->at++);
  return node;
}

static const Infix *parser_infix(const FjToken *token) {
  static const Infix infixes[] = {
      {"= ==", BINDS_EQUALITY, FJ_NODE_EQ, parse_relation},
      {"!= <>", BINDS_EQUALITY, FJ_NODE_NE, parse_comparison},
      {"<", BINDS_ORDER, FJ_NODE_LT, parse_relation},
      {"<=", BINDS_ORDER, FJ_NODE_LE, parse_relation},
      {">", BINDS_ORDER, FJ_NODE_GT, parse_relation},
      {">=", BINDS_ORDER, FJ_NODE_GE, parse_relation},
      {"+", BINDS_SUM, FJ_NODE_ADD, parse_arithmetic},
      {"-", BINDS_SUM, FJ_NODE_SUBTRACT, parse_arithmetic},
      {"*", BINDS_PRODUCT, FJ_NODE_MULTIPLY, parse_arithmetic},
      {"/", BINDS_PRODUCT, FJ_NODE_DIVIDE, parse_arithmetic},
      {"%", BINDS_PRODUCT, FJ_NODE_REMAINDER, parse_arithmetic},
      {"& | << >>", BINDS_BITS, FJ_NODE_OTHER, parse_binary},
      {"|| -> ->>", BINDS_CONCATENATION, FJ_NODE_OTHER, parse_binary},
      {"IS", BINDS_EQUALITY, FJ_NODE_IS, parse_is},
      {"ISNULL", BINDS_EQUALITY, FJ_NODE_IS, parse_null_test},
      {"NOTNULL NULL", BINDS_EQUALITY, FJ_NODE_IS_NOT, parse_null_test},
      {"BETWEEN", BINDS_EQUALITY, FJ_NODE_BETWEEN, parse_between},
      {"LIKE GLOB REGEXP MATCH", BINDS_EQUALITY, FJ_NODE_OTHER, parse_like},
      {"IN", BINDS_EQUALITY, FJ_NODE_OTHER, parse_in},
      {"COLLATE", BINDS_COLLATE, FJ_NODE_COLLATE, parse_collate}};
  if (fj_token_is(token, "NULL , )")) return NULL;
  if (fj_token_is(token, "NOT") &&
      fj_token_is(token + 1, "NULL BETWEEN LIKE GLOB REGEXP MATCH IN")) {
    token++;
  }
  for (size_t i = 0; i < FJ_COUNT(infixes); i++) {
    if (fj_token_is(token, infixes[i].words)) return &infixes[i];
  }
  return NULL;
}

typedef struct ChainLink {
  FjNode *node;
  const FjToken *first, *end; /* with any parentheses */
} ChainLink;

/* AND and OR are associative, and a balanced tree keeps long chains of them shallow. */
static FjNode *parser_balance(Parser *parser, FjNodeKind kind, const ChainLink *links,
                              uint32_t count) {
  if (count == 1) return links->node;
  const uint32_t half = (count + 1) / 2;
  FjNode *left = parser_balance(parser, kind, links, half);
  FjNode *node = fj_node_pair(parser->binder, kind, left,
                              parser_balance(parser, kind, links + half, count - half));
  if (!node) return NULL;
  node->first = links->first;
  node->end = links[count - 1].end;
  return node;
}

static FjNode *parse_chain(Parser *parser, Precedence precedence, FjNode *left,
                           const FjToken *first) {
  const char *word = precedence == BINDS_AND ? "AND" : "OR";
  if (!left || !fj_token_is(parser->at, word)) return left;
  ChainLink *links = NULL;
  uint32_t count = 0;
  for (FjNode *node = left; node; node = parse_above(parser, (Precedence)(precedence + 1))) {
    const ChainLink link = {node, first, parser->at};
    if (!FJ_APPEND(&parser->binder->arena, links, count, link)) break;
    if (!parser_accept(parser, word)) {
      return parser_balance(parser, precedence == BINDS_AND ? FJ_NODE_AND : FJ_NODE_OR, links,
                            count);
    }
    first = parser->at;
  }
  return NULL;
}

/* An expression whose operators all bind at least as tightly as `least`. */
static FjNode *parse_above(Parser *parser, Precedence least) {
  if (parser->depth > FJ_MAX_EXPRESSION_DEPTH) {
    fj_refuse(parser->binder, "an expression is nested too deeply; the limit is %d",
              FJ_MAX_EXPRESSION_DEPTH);
    return NULL;
  }
  parser->depth++;
  const FjToken *first = parser->at;
  FjNode *node = parse_operand(parser);
  while (node) {
    const Infix *infix = parser_infix(parser->at);
    if (!infix || infix->precedence < least) break;
    parser_accept(parser, "NOT");
    parser->at++;
    node = parser_cover(parser, infix->finish(parser, infix, node), first);
  }
  if (least <= BINDS_AND) node = parse_chain(parser, BINDS_AND, node, first);
  if (least <= BINDS_OR) node = parse_chain(parser, BINDS_OR, node, first);
  parser->depth--;
  return node;
}

FjNode *fj_parse_expression(FjBinder *binder, FjToken **at) {
  Parser parser = {binder, *at, *at, 0};
  FjNode *node = parse_above(&parser, BINDS_OR);
  *at = parser.at;
  if (!node || parser.at->kind == FJ_TOKEN_END || fj_token_is(parser.at, ",")) return node;
  parser_expected(&parser, "an operator or a comma");
  return NULL;
}

FjNode *fj_parse_list_item(FjBinder *binder, FjToken **at) {
  Parser parser = {binder, *at, *at, 0};
  FjNode *node = parse_above(&parser, BINDS_OR);
  *at = parser.at;
  return node;
}
