/* What the outer query's terms really mean. SQLite offers xBestIndex some as plain comparisons that
** are not:
**
**   - An IN looks like an equality.
**   - So does each part of (a, b) IN (SELECT ...), and nothing marks it as an IN. It has the first
**     part's collation, and if a table takes it, SQLite tests it again without the affinity and the
**     collation of the subquery's column.
**   - (a, b) < (c, d) looks like a <= c, perhaps under another collation.
**   - a LIKE 'ab%' brings a >= 'ab' and a < 'ac', which only a match that is text must satisfy. */
#ifndef FJ_TERM_OFFER_H
#define FJ_TERM_OFFER_H

#include "ext/common/host.h"

/* For one call of xBestIndex. Set the first two and zero the rest. */
typedef struct FjTermOffer {
  FjConnection *connection;
  sqlite3_index_info *info;
  int code; /* for xBestIndex to return */
  bool searched, may_compare_rows;
} FjTermOffer;

/* The term's value if that is written in the statement, or else NULL. */
sqlite3_value *fj_outer_term_literal(FjTermOffer *terms, int at);
/* Whether the term is certain to be neither an IN nor a part of a comparison of row values. */
bool fj_outer_term_is_plain(FjTermOffer *terms, int at);
/* The other bound, if the term may be one of the two that come from a pattern. Otherwise -1. */
int fj_outer_term_prefix_partner(FjTermOffer *terms, int at);

#endif
