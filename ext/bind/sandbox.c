#include "ext/bind/sandbox.h"

#include "ext/bind/resolve.h"
#include "ext/bind/sandbox_rules.h"

bool fj_sandbox_table(FjBinder *binder, const char **schema, const char *name) {
  const FjArguments *arguments = binder->arguments;
  if (!arguments->home) return true;
  if (*schema && !fj_same_name(*schema, arguments->home) && !arguments->reopened) {
    return fj_refuse(binder,
                     "a join stored in %s cannot read %s.%s in another database; create it in temp "
                     "instead",
                     arguments->home, *schema, name);
  }
  *schema = arguments->home;
  return fj_binder_ok(binder) && fj_sandbox_check_table(binder, name);
}

/* Each common table expression gets a new name, so that if the outline ever took a table for one,
** SQLite would find no table at all rather than one in another database. */
static void sandbox_tables(FjBinder *binder, const FjOutline *outline) {
  fj_outline_rename_ctes(binder, outline);
  for (uint32_t i = 0; i < outline->table_count; i++) {
    const FjTableName *table = &outline->tables[i];
    const char *schema = table->schema;
    if (table->cte || !fj_sandbox_table(binder, &schema, table->name)) continue;
    table->first->rewritten = fj_arena_format(
        &binder->arena, table->schema ? "\"%w\"" : "\"%w\".\"%w\"", schema, table->name);
  }
}

static uint32_t sandbox_count_arguments(const FjToken *open) {
  const FjToken *first = open + 1 + fj_token_is(open + 1, "ALL DISTINCT");
  const FjToken *end = fj_tokens_find(first, open + open->span, "ORDER");
  uint32_t count = first < end && !fj_token_is(first, "*");
  for (const FjToken *token = first; token < end; token += token->span + 1) {
    count += fj_token_is(token, ",");
  }
  return count;
}

/* Checks the function that this token may call. Some operators and keywords are functions too. */
static void sandbox_function_at(FjBinder *binder, const FjToken *token) {
  const FjToken *before = token - 1;
  const bool after_operand =
      before->kind != FJ_TOKEN_END && (before->kind != FJ_TOKEN_SYMBOL || fj_token_is(before, ")"));
  if (after_operand && fj_token_is(token, "LIKE GLOB REGEXP MATCH -> ->>")) {
    const char *name = fj_token_name(binder, token);
    fj_sandbox_check_function(binder, name, 2);
    fj_sandbox_check_function(binder, name, 3);
  }
  if (fj_token_is(token, "CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP")) {
    fj_sandbox_check_function(binder, fj_token_name(binder, token), 0);
  }
  if (fj_token_is_name(token) && token[1].span && !token->rewritten) {
    fj_sandbox_check_function(binder, fj_token_name(binder, token),
                              sandbox_count_arguments(token + 1));
  }
}

bool fj_sandbox(FjBinder *binder, const FjOutline *outline) {
  const FjArguments *arguments = binder->arguments;
  sandbox_tables(binder, outline);
  for (FjToken *token = outline->first; token < outline->end && fj_binder_ok(binder); token++) {
    if (token->names_table) continue;
    if (arguments->reopened && fj_token_can_name(token) && !fj_token_is(token - 1, ".") &&
        fj_skip_dotted_name(token) == token + 5) {
      token->rewritten = fj_arena_format(&binder->arena, "\"%w\"", arguments->home);
    } else {
      sandbox_function_at(binder, token);
    }
  }
  return fj_binder_ok(binder);
}
