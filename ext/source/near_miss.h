/* Keys as a person would compare them, which fjoin_summary uses to find near misses. */
#ifndef FJ_NEAR_MISS_H
#define FJ_NEAR_MISS_H

#include "src/storage/column.h"

/* Rewrites a string in place so that it equals others that differ only in blanks, in how an accent
** is encoded, in the order of a date's parts or in a number's separators. */
void fj_near_miss_key(FjColumn *column, uint32_t row);

/* Whether the text has an accent that is a character of its own. */
bool fj_has_combining_mark(FjValue text);

#endif
