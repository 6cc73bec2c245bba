/* The outline of some SQL: the tables that it names, the SELECT that each belongs to, and the
** common table expressions (CTEs) that a name can mean there. It is no parser. On SQL that SQLite
** would reject it gives some outline, and leaves the complaint to SQLite. */
#ifndef FJ_OUTLINE_H
#define FJ_OUTLINE_H

#include "ext/bind/lexer.h"

typedef struct FjCte FjCte;
typedef struct FjOutline FjOutline;

/* One WITH clause, and through `outer` those round it. */
struct FjScope {
  const FjScope *outer;
  FjNames names; /* to the index of each CTE */
  FjCte *ctes;
  uint32_t count;
  bool recursive;
  bool nested;         /* it is in parentheses, where an outer query's columns may be in reach */
  const FjCte *hidden; /* a CTE of an outer clause that a name cannot mean from here */
};

struct FjCte {
  const char *name;
  FjToken *declared, *body; /* its name, and the parenthesis that opens its query */
  const FjScope *scope;     /* the clause that has it */
  const FjCte *inside;      /* the innermost CTE whose query holds that clause */
  const FjOutline *outline;
  uint32_t first_table, end_table; /* the range of the outline's tables that its query names */
  bool reached;
};

/* One arm of a SELECT, or an UPDATE: the text in which the columns of its tables can be named. */
typedef struct FjSelect {
  const FjToken *first, *end;
  const FjToken *from; /* NULL if it has no FROM clause */
  /* The nearest enclosing one whose columns it can name, as a correlated subquery does, or NULL. */
  const struct FjSelect *outer;
  uint32_t table_count; /* with the subqueries in its FROM clause */
  bool nested;          /* it is in parentheses */
} FjSelect;

typedef enum FjTableRole {
  FJ_TABLE_FROM,    /* an item of a FROM clause */
  FJ_TABLE_GROUPED, /* the same, in parentheses that SQLite turns into a SELECT * */
  FJ_TABLE_IN,      /* the right operand of IN */
  FJ_TABLE_SCALAR,  /* a call of fjoin_sql or fjoin_explain, whose arguments name tables */
  FJ_TABLE_TARGET   /* what an INSERT, UPDATE or DELETE changes */
} FjTableRole;

typedef struct FjTableName {
  FjTableRole role;
  FjToken *first, *last;     /* [schema .] name */
  const char *schema, *name; /* unquoted; the schema may be NULL */
  FjToken *arguments;        /* the parenthesis of a table-valued function, or NULL */
  const FjToken *alias;      /* or NULL */
  const FjCte *cte;          /* the one that the name means, or NULL */
  const FjScope *scope;
  const FjCte *inside;
  const FjSelect *select; /* the innermost that holds it, or NULL */
  bool reached;           /* false in a CTE that nothing uses, which SQLite never looks into */
} FjTableName;

struct FjOutline {
  FjToken *first, *end;
  FjTableName *tables; /* in the order written */
  FjScope **scopes;
  uint32_t table_count, scope_count, select_count;
  bool is_statement;
};

/* Outlines a query or conditions that may use the CTEs of `scope`, and that define `inside` unless
** that is NULL. Returns NULL on failure, as it does if `tokens` is NULL. */
const FjOutline *fj_outline(FjBinder *binder, FjToken *tokens, const FjScope *scope,
                            const FjCte *inside);
/* Outlines a whole statement, which may be the definition of a view or a trigger. */
const FjOutline *fj_outline_statement(FjBinder *binder, const char *sql);

const FjCte *fj_scope_find(const FjScope *scope, const char *name);

/* Has other SQL written instead of the table's name, with that name as its alias if it has none. */
void fj_table_name_replace(FjBinder *binder, const FjTableName *table, const char *sql);
/* Gives the outline's own CTEs names that no table has. */
void fj_outline_rename_ctes(FjBinder *binder, const FjOutline *outline);

#endif
