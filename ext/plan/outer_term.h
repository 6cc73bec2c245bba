/* The outer query's WHERE terms, and a test of pairs against them that spares SQLite the rows that
** it would drop. That serves where the terms cannot go into a source. */
#ifndef FJ_OUTER_TERM_H
#define FJ_OUTER_TERM_H

#include "ext/bind/bound_join.h"
#include "src/storage/batch.h"

/* Where the value of a term comes from. */
typedef enum FjOrigin {
  FJ_ORIGIN_COMPUTED, /* a column or an expression, whose affinity SQLite does not tell */
  FJ_ORIGIN_LITERAL,
  /* A literal that may bound the prefix of a LIKE or GLOB pattern, so that the term holds only for
  ** text. The lower bound is always followed by the upper one. */
  FJ_ORIGIN_PREFIX
} FjOrigin;

/* A term of the outer query on one of the join's outputs. */
typedef struct FjOuterTerm {
  uint32_t output;
  FjComparison comparison;
  const char *collation;
  FjOrigin origin;
  sqlite3_value *value;
} FjOuterTerm;

/* Whether the value alone, without the affinity of wherever it came from, says what the term means
** for a column with this affinity. */
bool fj_constraint_is_portable(const FjOuterTerm *constraint, FjAffinity affinity);

typedef struct FjPairTest {
  FjComparison comparison;
  FjColumn value;     /* one row */
  FjTypeSet compared; /* values of other types, but for NULL, are left to SQLite */
} FjPairTest;

/* False, with the call still ok, if the constraint must be left to SQLite. Else free `value`. */
bool fj_pair_test_init(FjCall *call, FjPairTest *test, const FjOuterTerm *constraint,
                       FjAffinity affinity);
/* Copies to `kept`, which may be the pairs' own rows, the pairs that may pass in this column.
** Returns how many. */
uint32_t fj_pair_test_apply(const FjPairTest *test, const FjPairs *pairs, FjSide side,
                            uint32_t column, uint32_t *const kept[2]);

#endif
