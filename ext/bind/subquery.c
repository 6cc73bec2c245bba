#include "ext/bind/subquery.h"

#include <string.h>

#include "ext/bind/resolve.h"

/* Writes the subquery with NULL for the columns found so far, and notes where each token starts. */
static void subquery_write(const FjToken *open, sqlite3_str *sql, int *offsets) {
  sqlite3_str_appendall(sql, "SELECT EXISTS");
  for (const FjToken *token = open; token <= open + open->span;) {
    const FjToken *end = token->column ? token->column->end : token + 1;
    sqlite3_str_appendchar(sql, 1, ' ');
    offsets[token - open] = sqlite3_str_length(sql);
    fj_tokens_write(token, end, sql, fj_column_as_null, NULL);
    token = end;
  }
}

static bool subquery_spells(FjBinder *binder, FjToken *first, const char *name) {
  const FjToken *end = fj_skip_dotted_name(first);
  for (const FjToken *token = first; token < end; token++) {
    const bool bare = token->kind == FJ_TOKEN_WORD || token->kind == FJ_TOKEN_SYMBOL;
    const char *part = bare ? token->text : fj_token_name(binder, token);
    const size_t size = bare || !part ? token->size : strlen(part);
    if (!part || strncmp(name, part, size) != 0) return false;
    name += size;
  }
  return *name == '\0';
}

/* Replacing a keyword could change the shape of a query that has already been confined. */
static bool subquery_may_be_column(const FjToken *first, const FjToken *last) {
  return fj_token_is_name(first) && !sqlite3_keyword_check(first->text, (int)first->size) &&
         !fj_token_is(first - 1, "AS FROM JOIN") && !fj_token_is(last + 1, "(");
}

/* The name that SQLite could not find. In the ON clause of a join it gives no offset. */
static FjToken *subquery_unknown_name(FjBinder *binder, FjToken *open, const int *offsets) {
  const int offset = sqlite3_error_offset(binder->call->db);
  const char *name = fj_message_after(binder, "no such column: ");
  FjToken *spelled = NULL;
  bool joined = false;
  for (FjToken *token = open + 1; name && token < open + open->span; token++) {
    joined |= fj_token_is(token, "ON");
    if (!fj_token_can_name(token)) continue;
    FjToken *last = fj_skip_dotted_name(token) - 1;
    if (!token->column) {
      if (offset >= offsets[token - open] && offset <= offsets[last - open]) return token;
      if (offset < 0 && !spelled && joined && subquery_may_be_column(token, last) &&
          subquery_spells(binder, token, name)) {
        spelled = token;
      }
    }
    token = last;
  }
  return spelled;
}

/* Whether x.a or y.a in place of the column could be taken for the subquery's own. A bare name
** could not, or it would have been already. */
static bool subquery_hides_alias(FjBinder *binder, const FjToken *open, const FjNode *column) {
  const char *alias = fj_side_alias(column->column.side);
  if (column->end == column->first + 1 ||
      fj_same_name(fj_token_name(binder, column->first), alias)) {
    return false;
  }
  for (const FjToken *token = open; token < open + open->span; token++) {
    if (!token->column && fj_token_can_name(token) &&
        fj_same_name(fj_token_name(binder, token), alias)) {
      return true;
    }
  }
  return false;
}

FjNode *fj_subquery_node(FjBinder *binder, FjToken *open) {
  for (FjToken *token = open; token < open + open->span; token++) {
    fj_token_requote(binder, token);
  }
  FjNode *node = fj_node_new(binder, FJ_NODE_SUBQUERY);
  int *offsets = fj_arena_alloc(&binder->arena, open->span + 1, sizeof *offsets);
  FjContext *context = &binder->call->context;
  for (uint32_t found = 0; offsets && fj_tick(context, 0, open->span); found++) {
    sqlite3_str *sql = sqlite3_str_new(binder->call->db);
    subquery_write(open, sql, offsets);
    if (sqlite3_str_errcode(sql)) {
      fj_call_fail(binder->call, sqlite3_str_errcode(sql), binder->subject);
    }
    sqlite3_stmt *statement = fj_try_prepare(binder, sqlite3_str_value(sql));
    sqlite3_free(sqlite3_str_finish(sql));
    FjToken *unknown = statement ? NULL : subquery_unknown_name(binder, open, offsets);
    sqlite3_finalize(statement);
    if (!unknown) break; /* any other mistake is reported when the whole condition is checked */
    if (found == FJ_MAX_OUTER_REFERENCES) {
      fj_refuse(binder, "a subquery mentions the sources too often; the limit is %d times",
                FJ_MAX_OUTER_REFERENCES);
    } else {
      fj_resolve_name(binder, unknown);
    }
  }
  for (const FjToken *token = open; token < open + open->span; token++) {
    if (!token->column) continue;
    fj_node_adopt(binder, node, token->column);
    binder->join->hides_alias |= subquery_hides_alias(binder, open, token->column);
  }
  return node && fj_resolve_finish(binder, node) ? node : NULL;
}
