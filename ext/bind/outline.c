/* The outline is made in one walk over the tokens, which recurses at each pair of parentheses. An
** OutlineGroup holds the little grammar that is needed: which SELECT and WITH clause the walk is
** in, whether it is in a FROM clause, and whether a table's name comes next. A name is recorded as
** a table after FROM, JOIN, IN, a comma in a FROM clause, or the verb of a write. A second step
** then starts from the tables outside any CTE and marks all that they reach through CTEs. */
#include "ext/bind/outline.h"

/* The state of the walk inside one pair of parentheses. */
typedef struct OutlineGroup {
  FjBinder *binder;
  FjOutline *outline;
  const FjScope *scope;
  const FjCte *inside;
  FjSelect *select;
  const FjSelect *outer; /* for a SELECT that begins inside these parentheses */
  bool nested;
  FjTableRole role;  /* of the items of its FROM clause */
  bool owns_select;  /* `select` began inside these parentheses */
  bool in_from;      /* a comma would separate tables */
  bool table_next;   /* a name here would be a table's */
  FjScope *with;     /* the clause whose queries are being walked */
  uint32_t next_cte; /* in that clause */
} OutlineGroup;

const FjCte *fj_scope_find(const FjScope *scope, const char *name) {
  for (const FjScope *clause = scope; clause; clause = clause->outer) {
    const uint32_t index = fj_names_find(&clause->names, name);
    if (index == FJ_NO_NAME) continue;
    const FjScope *hider = scope;
    while (hider != clause && hider->hidden != &clause->ctes[index]) hider = hider->outer;
    if (hider == clause) return &clause->ctes[index];
  }
  return NULL;
}

/* The parenthesis of the query in: name [(columns)] AS [NOT] [MATERIALIZED] (query). Else NULL. */
static FjToken *outline_cte_body(FjToken *token) {
  if (!fj_token_can_name(token++)) return NULL;
  if (token->span) token += token->span + 1;
  if (!fj_token_is(token, "AS")) return NULL;
  while (fj_token_is(token, "AS NOT MATERIALIZED")) token++;
  return token->span ? token : NULL;
}

/* All of a clause's names are read before its queries, each of which may use any of them. */
static void outline_with(OutlineGroup *group, FjToken *token) {
  FjArena *arena = &group->binder->arena;
  FjOutline *outline = group->outline;
  FjScope *scope = fj_arena_alloc(arena, 1, sizeof *scope);
  if (!scope) return;
  *scope = (FjScope){.outer = group->scope, .nested = group->nested};
  scope->recursive = fj_token_is(token + 1, "RECURSIVE");
  token += scope->recursive;
  do {
    FjToken *body = outline_cte_body(++token);
    const char *name = body ? fj_token_name(group->binder, token) : NULL;
    if (!name || !fj_names_put(arena, &scope->names, name, scope->count)) break;
    const FjCte cte = {name, token, body, scope, .inside = group->inside, .outline = outline};
    FJ_APPEND(arena, scope->ctes, scope->count, cte);
    token = body + body->span + 1;
  } while (fj_token_is(token, ","));
  if (scope->count == 0 || !FJ_APPEND(arena, outline->scopes, outline->scope_count, scope)) return;
  group->scope = group->with = scope;
  group->next_cte = 0;
}

static bool outline_ends_from(const FjToken *token) {
  return fj_token_is(token,
                     "WHERE GROUP HAVING ORDER LIMIT UNION INTERSECT EXCEPT RETURNING SET") ||
         (fj_token_is(token, "WINDOW") && fj_token_can_name(token + 1) &&
          fj_token_is(token + 2, "AS"));
}

/* The alias of the table or subquery that ends just before this token, or NULL. */
static const FjToken *outline_alias(const FjToken *token) {
  if (fj_token_is(token, "AS")) return token + 1;
  const bool bare = fj_token_can_name(token) && !outline_ends_from(token) &&
                    !fj_token_is(token, "JOIN NATURAL LEFT RIGHT FULL INNER OUTER CROSS ON USING");
  return bare ? token : NULL;
}

static bool outline_is_target(const FjToken *token) {
  const FjToken *before = token - 1;
  if (before->kind != FJ_TOKEN_WORD) return false;
  if (fj_token_is(before, "UPDATE")) return !fj_token_is(token, "OR SET OF ON");
  if (fj_token_is(before, "FROM")) return fj_token_is(before - 1, "DELETE");
  return fj_token_is(before, "INTO") ||
         (fj_token_is(before - 1, "OR") && fj_token_is(before - 2, "UPDATE"));
}

/* Records the table named here, and returns the last token of its name. */
static FjToken *outline_table(OutlineGroup *group, FjToken *first, FjTableRole role) {
  FjBinder *binder = group->binder;
  FjOutline *outline = group->outline;
  const bool qualified = fj_token_is(first + 1, ".") && fj_token_can_name(first + 2);
  FjToken *last = qualified ? first + 2 : first;
  FjTableName table = {
      role, first, last, .scope = group->scope, .inside = group->inside, .select = group->select};
  table.schema = qualified ? fj_token_name(binder, first) : NULL;
  table.name = fj_token_name(binder, last);
  if (!fj_binder_ok(binder)) return last;
  first->names_table = last->names_table = true;
  if (role != FJ_TABLE_TARGET) {
    if (last[1].span) table.arguments = last + 1;
    if (!qualified) table.cte = fj_scope_find(group->scope, table.name);
  }
  if (role == FJ_TABLE_FROM || role == FJ_TABLE_GROUPED) {
    table.alias = outline_alias(last + 1 + (table.arguments ? last[1].span + 1 : 0));
  }
  FJ_APPEND(&binder->arena, outline->tables, outline->table_count, table);
  return last;
}

static void outline_end_select(OutlineGroup *group, const FjToken *end) {
  if (!group->owns_select) return;
  group->select->end = end;
  group->select = NULL;
  group->owns_select = false;
}

static void outline_begin_select(OutlineGroup *group, const FjToken *first) {
  outline_end_select(group, first);
  FjSelect *select = fj_arena_alloc(&group->binder->arena, 1, sizeof *select);
  if (!select) return;
  *select = (FjSelect){first, .outer = group->outer, .nested = group->nested};
  group->select = select;
  group->owns_select = true;
  group->outline->select_count++;
}

/* Follows the clauses through a token that is neither a table's name nor a parenthesis. */
static void outline_clause(OutlineGroup *group, FjToken *token) {
  if (fj_token_is(token, "SELECT") ||
      (fj_token_is(token, "UPDATE") && !fj_token_is(token - 1, "DO"))) {
    outline_begin_select(group, token);
  } else if (fj_token_is(token, "UNION INTERSECT EXCEPT RETURNING ;") ||
             (fj_token_is(token, "ON") && fj_token_is(token + 1, "CONFLICT") &&
              fj_token_is(token + 2, "( DO"))) {
    outline_end_select(group, token);
  } else if (fj_token_is(token, "WITH")) {
    outline_with(group, token);
  }
  const bool from = fj_token_is(token, "FROM") &&
                    !(fj_token_is(token - 1, "DISTINCT") && fj_token_is(token - 2, "IS NOT"));
  if (from && group->owns_select) group->select->from = token;
  group->in_from = from || (group->in_from && !outline_ends_from(token) && token->text[0] != ';');
  group->table_next =
      from || fj_token_is(token, "JOIN") || (group->in_from && fj_token_is(token, ","));
}

static void outline_walk(OutlineGroup *group, FjToken *token);

static void outline_parentheses(OutlineGroup *group, FjToken *open) {
  OutlineGroup inner = {group->binder, group->outline, group->scope,
                        group->inside, group->select,  .nested = true};
  /* A subquery in a FROM clause cannot name the columns of its neighbours there. */
  inner.outer = group->select && !group->table_next ? group->select : group->outer;
  if (group->table_next && !fj_token_starts_query(open + 1)) {
    /* SQLite ignores the parentheses round a join that comes first and has no alias. */
    const bool ignored = fj_token_is(open - 1, "FROM") && !outline_alias(open + open->span + 1);
    inner.role = ignored ? group->role : FJ_TABLE_GROUPED;
    inner.in_from = inner.table_next = true;
  }
  FjScope *with = group->with;
  FjCte *cte = with && group->next_cte < with->count && with->ctes[group->next_cte].body == open
                   ? &with->ctes[group->next_cte++]
                   : NULL;
  if (cte) {
    inner.inside = cte;
    cte->first_table = group->outline->table_count;
  }
  outline_walk(&inner, open + 1);
  if (cte) cte->end_table = group->outline->table_count;
}

/* Walks up to the end or a closing parenthesis. */
static void outline_walk(OutlineGroup *group, FjToken *token) {
  const FjScope *const outer_scope = group->scope;
  for (; token->kind != FJ_TOKEN_END && token->text[0] != ')' && fj_binder_ok(group->binder);
       token++) {
    const bool named = fj_token_can_name(token);
    const bool item = group->table_next && (!token->span || fj_token_starts_query(token + 1));
    if (item && group->select) group->select->table_count++;
    if (token->span) {
      outline_parentheses(group, token);
      token += token->span;
    } else if (named && group->outline->is_statement && outline_is_target(token)) {
      token = outline_table(group, token, FJ_TABLE_TARGET);
    } else if (named && (group->table_next || fj_token_is(token - 1, "IN"))) {
      token = outline_table(group, token, group->table_next ? group->role : FJ_TABLE_IN);
    } else if (token[1].span && group->outline->is_statement &&
               fj_token_is(token, "fjoin_sql fjoin_explain")) {
      token = outline_table(group, token, FJ_TABLE_SCALAR);
    } else {
      if (token->text[0] == ';') group->scope = outer_scope;
      outline_clause(group, token);
      continue;
    }
    group->table_next = false;
  }
  outline_end_select(group, token);
}

/* Marks the tables named directly inside a CTE, and then those of the CTEs among them. */
static void outline_reach(FjOutline *outline, const FjCte *inside, uint32_t first, uint32_t end) {
  for (uint32_t i = first; i < end; i++) {
    FjTableName *table = &outline->tables[i];
    if (table->inside != inside) continue;
    table->reached = true;
    if (!table->cte || table->cte->outline != outline || table->cte->reached) continue;
    FjCte *cte = &table->cte->scope->ctes[table->cte - table->cte->scope->ctes];
    cte->reached = true;
    outline_reach(outline, cte, cte->first_table, cte->end_table);
  }
}

static const FjOutline *outline_new(FjBinder *binder, FjToken *tokens, const FjScope *scope,
                                    const FjCte *inside, bool is_statement) {
  FjOutline *outline = tokens ? fj_arena_alloc(&binder->arena, 1, sizeof *outline) : NULL;
  if (!outline) return NULL;
  *outline = (FjOutline){tokens, tokens, .is_statement = is_statement};
  while (outline->end->kind != FJ_TOKEN_END) outline->end++;
  outline_walk(&(OutlineGroup){binder, outline, scope, .inside = inside}, tokens);
  if (!fj_binder_ok(binder)) return NULL;
  outline_reach(outline, inside, 0, outline->table_count);
  return outline;
}

const FjOutline *fj_outline(FjBinder *binder, FjToken *tokens, const FjScope *scope,
                            const FjCte *inside) {
  return outline_new(binder, tokens, scope, inside, false);
}

const FjOutline *fj_outline_statement(FjBinder *binder, const char *sql) {
  return outline_new(binder, fj_tokenize_statement(binder, sql), NULL, NULL, true);
}

void fj_table_name_replace(FjBinder *binder, const FjTableName *table, const char *sql) {
  for (FjToken *token = table->first; token < table->last; token++) token->rewritten = "";
  table->last->rewritten = sql;
  if (table->alias || table->role == FJ_TABLE_IN) return;
  FjToken *last = table->arguments ? table->arguments + table->arguments->span : table->last;
  last->rewritten =
      fj_arena_format(&binder->arena, "%s AS \"%w\"", table->arguments ? ")" : sql, table->name);
}

static const char *outline_new_name(FjBinder *binder, const FjCte *cte) {
  return fj_arena_format(&binder->arena, "\"fjoin with %w\"", cte->name);
}

void fj_outline_rename_ctes(FjBinder *binder, const FjOutline *outline) {
  for (uint32_t s = 0; s < outline->scope_count; s++) {
    const FjScope *scope = outline->scopes[s];
    for (const FjCte *cte = scope->ctes; cte < scope->ctes + scope->count; cte++) {
      cte->declared->rewritten = outline_new_name(binder, cte);
    }
  }
  for (uint32_t i = 0; i < outline->table_count; i++) {
    const FjTableName *table = &outline->tables[i];
    if (table->cte && table->cte->outline == outline) {
      fj_table_name_replace(binder, table, outline_new_name(binder, table->cte));
    }
  }
}
