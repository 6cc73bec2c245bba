/* What text looks like to a person, when it is neither a number to SQLite nor a time to the reader
** in src/storage/iso8601.h. It serves errors and hints alone, and finds no value for a join. */
#ifndef FJ_SPELLING_H
#define FJ_SPELLING_H

#include "src/storage/column.h"

enum { FJ_SHAPE_SIZE = 40, FJ_MOST_DIGIT_GROUPS = 6 };

typedef struct FjSpelling {
  /* The text with each run of digits replaced by its width, up to 5, the name of a month or a
  ** weekday by M, AM or PM by P, any other word by w and a currency sign by $. So '5 Apr 2031' has
  ** the shape "1 M 4". Empty if the text is too long to be a value. */
  char shape[FJ_SHAPE_SIZE];
  uint32_t group_count; /* runs of digits, of which the first few follow */
  uint32_t widths[FJ_MOST_DIGIT_GROUPS];
  double groups[FJ_MOST_DIGIT_GROUPS];
} FjSpelling;

void fj_spelling_read(FjValue text, FjSpelling *spelling);

/* A kind of value in a spelling whose order as text is not the order of the values. */
typedef enum FjUnsorted {
  FJ_SORTS_AS_TEXT,
  FJ_UNSORTED_DATE,
  FJ_UNSORTED_TIME,
  FJ_UNSORTED_NUMBER,
  FJ_UNSORTED_ADDRESS
} FjUnsorted;

/* The verdict depends on the shape alone. */
FjUnsorted fj_spelling_judge(const FjSpelling *spelling);

/* Text without the blanks at either end. */
FjValue fj_trimmed(FjValue text);

/* Whether the value is a number stored as text. */
bool fj_is_numeral(FjValue value);
/* Whether numeric affinity might change the value. Some versions of SQLite stop at a NUL. */
bool fj_may_become_number(FjValue value);

#endif
