#include "ext/describe/confine.h"

#include "ext/describe/resolve.h"
#include "ext/describe/trust.h"

/* The common table expressions in reach. Each gets a new name, so that if this file ever took a
** table for one, SQLite would find no table at all rather than one in another database. */
typedef struct CteScope {
  const struct CteScope *outer;
  FjNames names;
} CteScope;

bool fj_confine_table(FjDescriber *describer, const char **schema, const char *name) {
  const FjArguments *arguments = describer->arguments;
  if (!arguments->home) return true;
  if (*schema && !fj_same_name(*schema, arguments->home) && !arguments->reopened) {
    return fj_refuse(describer,
                     "a join stored in %s cannot read %s.%s in another database; create it in temp "
                     "instead",
                     arguments->home, *schema, name);
  }
  *schema = arguments->home;
  return fj_describer_ok(describer) && fj_trust_table(describer, name);
}

static bool confine_is_cte(const CteScope *scope, const char *name) {
  while (scope && !fj_names_have(&scope->names, name)) scope = scope->outer;
  return scope != NULL;
}

static void confine_rename_cte(FjDescriber *describer, FjToken *token, const char *name,
                               bool alias) {
  token->rewritten = fj_arena_format(
      &describer->arena, alias ? "\"fjoin with %w\" AS \"%w\"" : "\"fjoin with %w\"", name, name);
}

/* Reads the names in a WITH clause: name [(columns)] AS [NOT] [MATERIALIZED] (query), ... */
static void confine_declare_ctes(FjDescriber *describer, CteScope *scope, FjToken *token) {
  if (fj_token_is(token + 1, "RECURSIVE")) token++;
  do {
    FjToken *declared = ++token;
    if (!fj_token_can_name(declared)) return;
    token++;
    if (token->span) token += token->span + 1;
    if (!fj_token_is(token, "AS")) return;
    while (fj_token_is(token, "AS NOT MATERIALIZED")) token++;
    const char *name = fj_token_name(describer, declared);
    if (!token->span || !fj_names_put(&describer->arena, &scope->names, name, 0)) return;
    confine_rename_cte(describer, declared, name, false);
    token += token->span + 1;
  } while (fj_token_is(token, ","));
}

static bool confine_ends_from(const FjToken *token) {
  return fj_token_is(token, "WHERE GROUP HAVING ORDER LIMIT UNION INTERSECT EXCEPT") ||
         (fj_token_is(token, "WINDOW") && fj_token_can_name(token + 1) &&
          fj_token_is(token + 2, "AS"));
}

static bool confine_is_alias(const FjToken *token) {
  return fj_token_can_name(token) && !confine_ends_from(token) &&
         !fj_token_is(token, "JOIN NATURAL LEFT RIGHT FULL INNER OUTER CROSS ON USING");
}

/* Confines the table named here, and returns the last token of its name. */
static FjToken *confine_table_at(FjDescriber *describer, const CteScope *scope, FjToken *first) {
  const bool qualified = fj_token_is(first + 1, ".") && fj_token_can_name(first + 2);
  FjToken *last = qualified ? first + 2 : first;
  const char *schema = qualified ? fj_token_name(describer, first) : NULL;
  const char *name = fj_token_name(describer, last);
  if (!name) return last;
  if (!qualified && confine_is_cte(scope, name)) {
    confine_rename_cte(describer, first, name,
                       !fj_token_is(first - 1, "IN") && !confine_is_alias(first + 1));
  } else if (fj_confine_table(describer, &schema, name)) {
    first->rewritten =
        fj_arena_format(&describer->arena, qualified ? "\"%w\"" : "\"%w\".\"%w\"", schema, name);
  }
  return last;
}

static uint32_t confine_count_arguments(const FjToken *open) {
  uint32_t count = open->span > 1 && !fj_token_is(open + 1, "*");
  for (const FjToken *token = open + 1; token < open + open->span; token += token->span + 1) {
    if (fj_token_is(token, "ORDER")) break;
    count += fj_token_is(token, ",");
  }
  return count;
}

/* Checks the function that this token may call. Some operators and keywords are functions too. */
static void confine_function_at(FjDescriber *describer, const FjToken *token) {
  const FjToken *before = token - 1;
  const bool after_operand =
      before->kind != FJ_TOKEN_END && (before->kind != FJ_TOKEN_SYMBOL || fj_token_is(before, ")"));
  if (after_operand && fj_token_is(token, "LIKE GLOB REGEXP MATCH -> ->>")) {
    const char *name = fj_token_name(describer, token);
    fj_trust_function(describer, name, 2);
    fj_trust_function(describer, name, 3);
  }
  if (fj_token_is(token, "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP")) {
    fj_trust_function(describer, fj_token_name(describer, token), 0);
  }
  if (fj_token_is_name(token) && token[1].span && !token->rewritten) {
    fj_trust_function(describer, fj_token_name(describer, token),
                      confine_count_arguments(token + 1));
  }
}

/* Walks up to the end or a closing parenthesis. `in_from` is for a join in parentheses. */
static void confine_group(FjDescriber *describer, const CteScope *outer, FjToken *token,
                          bool in_from) {
  CteScope scope = {.outer = outer};
  if (fj_token_is(token, "WITH")) confine_declare_ctes(describer, &scope, token);
  in_from = in_from && !fj_token_starts_query(token);
  bool table_next = in_from;
  for (; token->kind != FJ_TOKEN_END && !fj_token_is(token, ")") && fj_describer_ok(describer);
       token++) {
    if (token->span) {
      confine_group(describer, &scope, token + 1, table_next);
      token += token->span;
    } else if (fj_token_can_name(token) && (table_next || fj_token_is(token - 1, "IN"))) {
      token = confine_table_at(describer, &scope, token);
    } else if (fj_token_is(token, "FROM")) {
      table_next = !fj_token_is(token - 1, "DISTINCT") || !fj_token_is(token - 2, "IS NOT");
      in_from |= table_next;
      continue;
    } else if (confine_ends_from(token)) {
      in_from = false;
    } else if (describer->arguments->reopened && fj_token_can_name(token) &&
               !fj_token_is(token - 1, ".") && fj_skip_dotted_name(token) == token + 5) {
      token->rewritten = fj_arena_format(&describer->arena, "\"%w\"", describer->arguments->home);
    } else {
      confine_function_at(describer, token);
    }
    table_next = fj_token_is(token, "JOIN") || (in_from && fj_token_is(token, ","));
  }
}

bool fj_confine(FjDescriber *describer, FjToken *tokens) {
  if (describer->arguments->home) confine_group(describer, NULL, tokens, false);
  return fj_describer_ok(describer);
}
