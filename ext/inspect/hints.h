/* The likely mistakes that fjoin_summary points out. */
#ifndef FJ_HINTS_H
#define FJ_HINTS_H

#include "ext/run/execution.h"

typedef enum FjHintKind {
  FJ_HINT_CASE,
  FJ_HINT_SPACES,
  FJ_HINT_TYPE,
  FJ_HINT_ACCENTS,
  FJ_HINT_SPELLING,   /* dates and numbers in a local form */
  FJ_HINT_NUMERALS,   /* equal numbers that are spelled differently */
  FJ_HINT_TEXT_ORDER, /* numbers as text under an inequality */
  FJ_HINT_EMPTY,      /* empty strings that match each other */
  FJ_HINT_NOTHING_ALIKE,
  FJ_HINT_KINDS
} FjHintKind;

typedef struct FjHint {
  uint64_t count;
  const FjCondition *condition; /* of the example */
  char examples[2][FJ_EXAMPLE_SIZE];
} FjHint;

/* Starts zeroed. */
typedef struct FjHints {
  FjHint hints[FJ_HINT_KINDS];
  const FjPlan *plan;
  struct FjKeyTraits *traits; /* of each condition on each side */
  bool text, empty[2];        /* seen among the equalities' keys */
} FjHints;

/* Has the hints watch the values that an execution reads. */
bool fj_hints_watch(FjHints *hints, FjExecution *execution);
/* Call after the census, before the execution is freed. */
void fj_hints_conclude(FjHints *hints, const FjCensus *census);
/* Reads the sources again, if what was seen gives cause, to find the keys that nearly match. */
bool fj_hints_investigate(FjHints *hints, FjCall *call, const FjDescription *description,
                          const FjCensus *census);

/* For sqlite3_free. */
char *fj_hint_text(const FjHint *hint, FjHintKind kind);

#endif
