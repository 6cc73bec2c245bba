/* `closest` compares text as text. This watches its operands for spellings under which that would
** pick the wrong row: dates written in different ways, and numbers of different widths. */
#ifndef FJ_SPELLING_H
#define FJ_SPELLING_H

#include "ext/run/plan.h"

enum { FJ_ZONE_SIZE = 8, FJ_DATE_LENGTHS = 32 };

typedef struct FjExample {
  char text[FJ_EXAMPLE_SIZE]; /* empty if there is none */
} FjExample;

/* Starts zeroed. Arrays of two are indexed by FjSide. */
typedef struct FjSpelling {
  FjExample date, timed, local_date; /* the first ISO date, with a time, and otherwise spelled */
  uint8_t separator;
  char zone[FJ_ZONE_SIZE];
  uint32_t timed_length;
  /* A bit for each length of date seen, and for each at which a longer one has only zeros left. */
  uint32_t lengths[2], padded[2];
  FjExample plain_example[2], padded_example[2];

  bool numbers[2], words;
  uint32_t width; /* of the first number's whole part */
  FjExample number, misfit;
} FjSpelling;

/* Looks at more of one side's values, but not those where `passed`, if given, is 0. */
bool fj_spelling_check(const FjPlan *plan, FjSpelling *spelling, uint32_t condition, FjSide side,
                       FjColumn values, const FjCell *passed);

/* Whether the value is a number stored as text. */
bool fj_is_numeral(FjValue value);

#endif
