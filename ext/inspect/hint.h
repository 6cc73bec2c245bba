/* The likely mistakes that fjoin_summary points out, each with a count and an example. */
#ifndef FJ_HINT_H
#define FJ_HINT_H

#include "ext/plan/plan.h"
#include "src/exec/join.h"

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

/* The hints about dates under plain SQL, which compares them as text and does arithmetic on their
** years, and about intervals that lack an end. */
typedef struct FjTimeHints FjTimeHints;

/* Lives in the arena, and adds the columns that it needs to the request. Its findings go to
** `hints`, which is indexed by FjHintKind. */
FjTimeHints *fj_time_hints_new(FjArena *arena, const FjBoundJoin *join, FjRequest *request,
                               FjHint *hints);
/* Looks at the batch's rows from `first`. */
void fj_time_hints_observe(FjTimeHints *watch, const FjPlan *plan, FjSide side,
                           const FjBatch *batch, uint32_t first);
/* Call once both sides have been read. */
void fj_time_hints_conclude(const FjTimeHints *watch);

/* Counts the join's rows and pairs, and fills in `hints`, which starts zeroed and is indexed by
** FjHintKind. If there is cause, it reads the sources again to find keys that nearly match. */
bool fj_summarise(FjCall *call, const FjBoundJoin *join, FjStatistics *statistics, FjHint *hints);

#endif
