#include "ext/vtab/function/usage.h"

/* The keywords that SQLite never takes for a name and that a SELECT may have among its names. */
#define RESERVED_WORDS                                                                             \
  "SELECT FROM WHERE AS ON AND OR NOT IN IS NULL JOIN USING ORDER GROUP HAVING LIMIT DISTINCT "    \
  "ALL BETWEEN CASE WHEN THEN ELSE COLLATE ESCAPE EXISTS ISNULL NOTNULL UPDATE SET"

typedef struct UsageReader {
  FjBinder *binder;
  const FjSite *site;
  FjUsage *usage;
  const FjSelect *select;
  const FjToken *results_end;
  const FjToken *sort_terms; /* where GROUP BY or ORDER BY starts */
  const FjToken *order_terms;
  FjNames aliases;
  FjUse result_use, aliased_result_use; /* of a name that is a whole result column */
} UsageReader;

bool fj_mention_is_foreign(const FjMention *mention) {
  const char *words = mention->qualified ? "rowid oid _rowid_" : "rowid oid _rowid_ true false";
  return fj_name_listed(words, mention->name) ||
         (!mention->qualified && (mention->in_argument || mention->is_alias));
}

bool fj_mention_is_foldable(const FjMention *mention) {
  return mention->use == FJ_USE_COMPARED && mention->tests > 1;
}

static bool usage_in_arguments(const FjTableName *table, const FjToken *token) {
  const FjToken *open = table->arguments;
  return open && token > open && token < open + open->span;
}

/* Whether the qualifier can be the call's. Parentheses round a join may give it another alias. */
static bool usage_qualifies(const UsageReader *reader, const FjToken *qualifier) {
  const FjTableName *table = reader->site->table;
  return table->role == FJ_TABLE_GROUPED ||
         fj_same_name(fj_token_name(reader->binder, qualifier),
                      table->alias ? fj_token_name(reader->binder, table->alias) : table->name);
}

/* For a token in the result columns and outside parentheses: whether it is such a column's
** alias. */
static bool usage_is_alias(const FjToken *token) {
  const FjToken *before = token - 1;
  if (!fj_token_can_name(token) || !fj_token_is(token + 1, ", FROM")) return false;
  return fj_token_is(before, "AS )") || fj_token_is_identifier(before) ||
         (before->kind != FJ_TOKEN_WORD && before->kind != FJ_TOKEN_SYMBOL);
}

static void usage_read_results(UsageReader *reader) {
  const FjSelect *select = reader->select;
  FjUsage *usage = reader->usage;
  for (const FjToken *token = select->first + 1; token < reader->results_end;
       token += token->span + 1) {
    usage->star |= fj_token_is(token, "*") &&
                   (fj_token_is(token - 1, "SELECT DISTINCT ALL ,") ||
                    (fj_token_is(token - 1, ".") && usage_qualifies(reader, token - 2)));
    if (usage_is_alias(token)) {
      fj_names_put(&reader->binder->arena, &reader->aliases, fj_token_name(reader->binder, token),
                   0);
    }
  }
  if (usage->star && select->nested && fj_token_is(select->first - 2, "EXISTS") &&
      fj_token_is(select->end, ")") && !fj_tokens_have(select->first, select->end, "BY DISTINCT")) {
    usage->unread_star = true;
    usage->star = false;
  }
}

/* How a column is used where its name runs from `first` to `last`. `outside` is whether that is
** outside all of the SELECT's parentheses. */
static FjUse usage_classify(const UsageReader *reader, const FjToken *first, const FjToken *last,
                            bool outside) {
  const FjToken *before = first - 1, *after = last + 1;
  if (outside && last < reader->results_end && fj_token_is(before, "SELECT DISTINCT ALL ,")) {
    if (fj_token_is(after, ", FROM")) return reader->result_use;
    if (fj_token_is(after, "AS") || usage_is_alias(after)) return reader->aliased_result_use;
  }
  const bool sort_term =
      outside && first > reader->sort_terms && fj_token_is(before, "BY ,") &&
      (after == reader->select->end || fj_token_is(after, ", ASC DESC NULLS HAVING ORDER LIMIT"));
  const bool operand =
      fj_token_is(before, "+ - * / % ||") || fj_token_is(after, "+ - * / % ||") ||
      (before->span && fj_token_is(after, ")") && fj_token_is_identifier(before - 1));
  return sort_term || operand ? FJ_USE_SORTED : FJ_USE_COMPARED;
}

static FjMention *usage_mention(UsageReader *reader, const char *name) {
  FjArena *arena = &reader->binder->arena;
  FjUsage *usage = reader->usage;
  const uint32_t known = fj_names_find(&usage->names, name);
  if (known != FJ_NO_NAME) return &usage->mentions[known];
  const FjMention mention = {name, .is_alias = fj_names_have(&reader->aliases, name)};
  if (!FJ_APPEND(arena, usage->mentions, usage->count, mention)) return NULL;
  return fj_names_put(arena, &usage->names, name, usage->count - 1)
             ? &usage->mentions[usage->count - 1]
             : NULL;
}

static void usage_read_name(UsageReader *reader, const FjToken *token, bool outside) {
  const bool qualified = fj_token_is(token - 1, ".");
  if (!(qualified ? fj_token_can_name(token) : fj_token_is_name(token)) || token->names_table ||
      token[1].span || fj_token_is(token + 1, ".") || fj_token_is(token - 1, "AS COLLATE") ||
      fj_token_is(token, RESERVED_WORDS) || token[-1].names_table ||
      token == reader->site->table->alias || (qualified && !usage_qualifies(reader, token - 2))) {
    return;
  }
  const bool in_results = token < reader->results_end;
  if (in_results && outside && usage_is_alias(token)) return;
  const char *name = fj_token_name(reader->binder, token);
  if (!name) return;
  const FjUse use = usage_classify(reader, qualified ? token - 2 : token, token, outside);
  /* A whole term of ORDER BY means an alias before a column. */
  if (!qualified && outside && token > reader->order_terms && fj_token_is(token - 1, "BY ,") &&
      (token + 1 == reader->select->end || fj_token_is(token + 1, ", ASC DESC NULLS LIMIT")) &&
      fj_names_have(&reader->aliases, name)) {
    return;
  }
  FjMention *mention = usage_mention(reader, name);
  if (!mention) return;
  mention->use = fj_use_stricter(mention->use, use);
  /* A result column may be tested any number of times under another name. */
  mention->tests += in_results ? 2U * (use == FJ_USE_COMPARED) : 1U;
  mention->is_alias &= !in_results && !qualified;
  mention->qualified |= qualified;
  if (qualified) return;
  FJ_APPEND(&reader->binder->arena, mention->bare, mention->bare_count, token);
  mention->aggregated |= !outside && (in_results || token > reader->sort_terms);
  mention->in_argument |= usage_in_arguments(reader->site->table, token);
}

/* What a result column's traits can affect depends on where the SELECT's rows go. */
static void usage_follow_results(UsageReader *reader) {
  const FjSelect *select = reader->select;
  const FjOutline *outline = reader->site->outline;
  const bool final = !select->nested && outline->is_statement &&
                     !fj_token_is(outline->first, "CREATE") && fj_token_is(select->first, "SELECT");
  const bool sorted =
      fj_tokens_have(outline->first, outline->end, "BY DISTINCT OVER UNION EXCEPT INTERSECT");
  reader->result_use = !final ? FJ_USE_COMPARED : sorted ? FJ_USE_SORTED : FJ_USE_SHOWN;
  reader->aliased_result_use = fj_tokens_have(select->first, select->end, "WHERE ON HAVING BY")
                                   ? FJ_USE_COMPARED
                                   : reader->result_use;
}

bool fj_usage_read(FjBinder *binder, const FjSite *site, FjUsage *usage) {
  const FjTableName *table = site->table;
  const FjSelect *select = table->select;
  *usage = (FjUsage){.star = table->role != FJ_TABLE_FROM};
  if (!select || !select->from || table->role == FJ_TABLE_IN) return true;
  UsageReader reader = {binder, site, usage, select, .results_end = select->from};
  reader.sort_terms = fj_tokens_find(select->from, select->end, "GROUP ORDER");
  reader.order_terms = fj_tokens_find(select->from, select->end, "ORDER");
  usage_follow_results(&reader);
  if (fj_token_is(select->first, "SELECT")) usage_read_results(&reader);
  /* SQLite turns the tables of an UPDATE's FROM clause into a SELECT * if there are several. */
  usage->star |= table->role != FJ_TABLE_FROM ||
                 fj_tokens_have(select->from, select->end, "NATURAL") ||
                 (fj_token_is(select->first, "UPDATE") && select->table_count > 1);
  const FjToken *outside = select->first;
  for (const FjToken *token = outside; token < select->end && fj_binder_ok(binder); token++) {
    if (usage_in_arguments(table, token) && token->span && fj_token_starts_query(token + 1)) {
      token += token->span;
    }
    usage_read_name(&reader, token, token == outside);
    if (token == outside) outside += token->span + 1;
  }
  return fj_binder_ok(binder);
}
