/* What the text of a statement, view or trigger asks of one call of the function form. SQLite does
** not tell a virtual table enough: a NATURAL JOIN, a `*` in a subquery and a "name" that became a
** string all leave no trace in xBestIndex. Wherever the text is unclear, this assumes the worst. */
#ifndef FJ_USAGE_H
#define FJ_USAGE_H

#include "ext/describe/description.h"
#include "ext/describe/names.h"

typedef struct FjUsage {
  uint32_t calls; /* of fjoin, with any arguments */
  FjNames names;  /* every word and quoted name in the text */
  bool alone;     /* one plain SELECT that reads no other table */
  /* It matters that the columns are separate values: NATURAL, DISTINCT, UNION, ORDER BY 1. */
  bool positional;

  /* Of the calls whose literal arguments do not tell them from the one in question: */
  uint32_t matches;
  bool wildcard; /* one is under `*`, NATURAL or IN, which take whichever columns are visible */
  bool buried;   /* one is inside parentheses */
  bool late;     /* one may first be reached after a row has been produced */
  bool varying;  /* one has an argument that is neither a literal nor a parameter */
} FjUsage;

/* `sql` is text that SQLite has accepted. */
bool fj_usage_read(FjArena *arena, FjUsage *usage, const char *sql, const FjArguments *arguments);

#endif
