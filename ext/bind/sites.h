/* Finds the call sites of the function forms, where SQL uses fjoin(...) or fst(...) as a table.
** They may be in a statement itself, or in the temp views and temp triggers that it reaches. SQLite
** keeps these functions out of all other views and triggers. */
#ifndef FJ_SITES_H
#define FJ_SITES_H

#include "ext/bind/outline.h"

/* The names of the function forms that this build has, with spaces between them. */
static inline const char *fj_function_forms(const FjBinder *binder) {
  return binder->call->connection->file_format ? "fjoin fst" : "fjoin";
}

struct FjSite {
  const FjTableName *table;
  const FjOutline *outline; /* of the SQL that makes the call */
  const FjScope *scope;     /* the CTEs that its arguments can name */
  const char *view;         /* the temp view that makes the call, or NULL */
};

typedef struct FjSites {
  FjSite *items;
  uint32_t count;
  /* The statement's own outline, or NULL. */
  const FjOutline *statement;
} FjSites;

/* The sites of the functions in this list, which has single spaces between them. A NULL `sql`
** stands for some trigger's body, and an empty one for any view or trigger. */
FjSites fj_sites_find(FjBinder *binder, const char *functions, const char *sql);

/* The site at this table of the outline, or NULL if it calls none of the functions. */
const FjSite *fj_site_at(FjBinder *binder, const char *functions, const FjOutline *outline,
                         const FjTableName *table);

/* The CREATE statement of the temp view of this name, if that reaches a site. Otherwise NULL. */
const FjOutline *fj_view_with_sites(FjBinder *binder, const char *schema, const char *name);

/* Whether the names in the arguments mean the same CTEs, if any, in both scopes. */
bool fj_scopes_agree(const FjScope *a, const FjScope *b, const FjArguments *arguments);

#endif
