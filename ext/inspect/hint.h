/* One kind of likely mistake that fjoin_summary points out: its count, an example and its words. */
#ifndef FJ_HINT_H
#define FJ_HINT_H

#include "ext/bind/bound_join.h"

typedef enum FjHintKind {
  FJ_HINT_CASE,
  FJ_HINT_SPACES,
  FJ_HINT_TYPE,
  FJ_HINT_ACCENTS,
  FJ_HINT_SPELLING,   /* dates and numbers in a local form */
  FJ_HINT_NUMERALS,   /* equal numbers that are spelled differently */
  FJ_HINT_TEXT_ORDER, /* numbers as text under an inequality */
  FJ_HINT_EMPTY,      /* empty strings that match each other */
  FJ_HINT_DATE_SPELLINGS,
  FJ_HINT_DATE_AND_NUMBER,
  FJ_HINT_DATE_ARITHMETIC,
  FJ_HINT_OPEN_END,
  FJ_HINT_NOTHING_ALIKE,
  FJ_HINT_KINDS
} FjHintKind;

typedef struct FjHint {
  uint64_t count;
  const FjCondition *condition; /* of the example */
  char examples[2][FJ_EXAMPLE_SIZE];
} FjHint;

/* These add to the count, and keep the first pair of examples. */
void fj_hint_count(FjHint *hint, uint64_t count, const FjCondition *condition, const char *first,
                   const char *second);
void fj_hint_count_values(FjHint *hint, const FjCondition *condition, FjValue first,
                          FjValue second);

/* For sqlite3_free. */
char *fj_hint_text(const FjHint *hint, FjHintKind kind);

#endif
