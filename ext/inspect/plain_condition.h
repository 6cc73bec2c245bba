/* A join's conditions in SQL that needs no extension. */
#ifndef FJ_PLAIN_CONDITION_H
#define FJ_PLAIN_CONDITION_H

#include "ext/inspect/printer.h"

/* The operand's reading: its value as near, nearest and closest take it. SQLite's date functions
** stop at milliseconds, so a subquery takes the text apart. It gives NULL for a missing value, a
** number for a numeral, and for a time 22 digits that sort: 13 for the seconds since
** FJ_INFINITE_PAST and 9 for the nanoseconds. Any other value is left as it is. */
void fj_print_reading(const FjPrinter *printer, const FjNode *operand);
/* True for the pairs that pass the condition. An as-of condition has yet to choose among them. */
void fj_print_condition(const FjPrinter *printer, const FjCondition *condition);
/* NULL if either value cannot be measured. */
void fj_print_distance(const FjPrinter *printer, const FjCondition *condition);
/* The terms of an ORDER BY that puts a left row's closest partner first. `position` is the right
** row's. */
void fj_print_closeness(const FjPrinter *printer, const FjCondition *condition,
                        const char *position);

#endif
