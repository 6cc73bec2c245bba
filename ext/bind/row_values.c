#include "ext/bind/row_values.h"

#include "ext/bind/catalog.h"
#include "ext/bind/outline.h"

#define INEQUALITIES "< <= > >= BETWEEN"

typedef struct RowSearch {
  FjBinder binder;
  FjNames listed;     /* the names in `views` */
  const char **views; /* the names that may mean one, in the order found */
  uint32_t view_count;
  bool found;
} RowSearch;

/* Whether this parenthesis opens a list that is the operand of such a comparison. Either bound of a
** BETWEEN can be one. Taking some other list for one costs only speed. */
static bool rows_are_compared(const FjToken *open) {
  const FjToken *close = open + open->span, *before = open - 1, *after = close + 1;
  if (fj_token_is_identifier(before) || fj_token_starts_query(open + 1) ||
      fj_tokens_find(open + 1, close, ",") == close) {
    return false;
  }
  while (fj_token_is(before, "(") && fj_token_is(after, ")")) before--, after++;
  return fj_token_is(before, "AND " INEQUALITIES) || fj_token_is(after, "IN COLLATE " INEQUALITIES);
}

/* Searches one statement, and lists the names in it that may be views. A name in a stored view or
** trigger may mean another database's, so with `stored` every name is listed. */
static void rows_search(RowSearch *search, const char *sql, bool stored) {
  FjBinder *binder = &search->binder;
  const FjOutline *outline = *sql ? fj_outline_statement(binder, sql) : NULL;
  search->found |= !outline;
  if (search->found) return;
  for (const FjToken *token = outline->first; token < outline->end; token++) {
    search->found |= token->span > 0 && rows_are_compared(token);
  }
  for (uint32_t i = 0; i < outline->table_count; i++) {
    const FjTableName *table = &outline->tables[i];
    if (table->cte || table->arguments || fj_names_have(&search->listed, table->name) ||
        (!stored && fj_catalog_has_table(binder, table->schema, table->name))) {
      continue;
    }
    fj_names_put(&binder->arena, &search->listed, table->name, 0);
    FJ_APPEND(&binder->arena, search->views, search->view_count, table->name);
  }
}

/* Searches the views of this name in every database, or all triggers if it is NULL. A row whose
** columns the authorizer turns to NULL is selected too, and so counts as a find. */
static void rows_search_schemas(RowSearch *search, const char *view) {
  FjBinder *binder = &search->binder;
  FjCall *call = binder->call;
  const char *schema = NULL;
  for (int i = 0; !search->found && (schema = sqlite3_db_name(call->db, i)); i++) {
    if (fj_same_name(schema, "temp") && !fj_temp_is_open(call->db)) continue;
    sqlite3_stmt *rows =
        fj_call_prepare(call, NULL,
                        "SELECT sql FROM \"%w\".sqlite_schema"
                        " WHERE (type = %Q AND name = coalesce(%Q, name) COLLATE NOCASE) IS NOT 0",
                        schema, view ? "view" : "trigger", view);
    while (!search->found && fj_call_step(call, NULL, rows)) {
      rows_search(search, fj_row_text(binder->call, rows, 0), true);
    }
    sqlite3_finalize(rows);
  }
}

bool fj_may_compare_rows(FjCall *call, const char *sql) {
  RowSearch search = {.binder = fj_binder_new(call, "the statement")};
  if (sql) {
    rows_search(&search, sql, false);
  } else {
    rows_search_schemas(&search, NULL);
  }
  for (uint32_t i = 0; i < search.view_count; i++) rows_search_schemas(&search, search.views[i]);
  fj_binder_end(&search.binder);
  return search.found || !fj_ok(&call->context);
}
