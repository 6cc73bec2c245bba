/* The columns that a function form's table is declared with, and the proof that a statement means the
** same over them as it would over the table form.
**
** All the calls in a statement share one table. If they describe one join, the table has just that
** join's columns. Otherwise it has those of the join that is under a `*`, and those that the
** statement names. A call whose arguments are not yet known gets every name that could be its. */
#ifndef FJ_SHAPE_H
#define FJ_SHAPE_H

#include "ext/function/binding.h"
#include "ext/table/order.h"

typedef struct FjShape {
  FjOutput *columns; /* the hidden arguments come first */
  uint32_t count, own;
  FjNames names;              /* to the index of each column */
  FjOrder order;              /* of the rows, if every call has the same literal arguments */
  const char *first_argument; /* likewise, and otherwise NULL */
  const char *sql; /* the statement that it was made for; NULL for a trigger or a private table */
  bool uses_ctes;  /* a call there has a CTE for a source, or may have */
  FjArena arena;
} FjShape;

/* The shape for these calls, which still has to be checked against them. NULL on failure. With
** `blind`, the database is not asked for the types of columns. */
FjShape *fj_shape_new(FjBinding *binding, const char *sql, bool blind);
void fj_shape_free(FjShape *shape);
bool fj_shape_equals(const FjShape *a, const FjShape *b);

/* At prepare. With `exact`, even a difference that cannot change a value fails the call. */
bool fj_shape_check(const FjShape *shape, FjBinding *binding, bool exact);
/* When a cursor starts, for a call that has been lent the join that it is about to run. `used` has a
** bit for each column that SQLite will read. */
bool fj_shape_check_run(const FjShape *shape, FjBinding *binding, const FjBoundCall *bound,
                        uint64_t used);
/* The same where the call is not known, but was found to fit exactly. */
bool fj_shape_check_used(const FjShape *shape, FjBinding *binding, FjDescription *description,
                         uint64_t used);

#endif
