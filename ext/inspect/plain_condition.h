/* A join's conditions in SQL that needs no extension. */
#ifndef FJ_PLAIN_CONDITION_H
#define FJ_PLAIN_CONDITION_H

#include "ext/inspect/printer.h"

/* The operand's reading: its value as near, nearest and closest take it. SQLite's date functions
** stop at milliseconds, so a subquery takes the text apart. It gives NULL for a missing value, a
** number for a numeral, and for a time 22 digits that sort: 13 for the seconds since
** FJ_INFINITE_PAST and 9 for the nanoseconds. Any other value is left as it is. A place has the
** simpler reading of fj_print_coordinate. */
void fj_print_reading(const FjPrinter *printer, const FjCondition *condition, FjSide side);

/* Whether the condition is a term of the ON clause. A score is tested later, and the first part of
** a near on places stands for the rest. */
static inline bool fj_condition_is_tested(const FjCondition *condition) {
  const bool whole = condition->kind == FJ_CONDITION_NEAR && fj_metric_is_place(condition->metric);
  return condition->kind != FJ_CONDITION_SCORE && !(whole && condition->part > 0);
}

/* True for the pairs that pass such a condition. A best condition has yet to choose among them. */
void fj_print_condition(const FjPrinter *printer, const FjCondition *condition);
/* NULL if either value cannot be measured. The condition is not a score. */
void fj_print_distance(const FjPrinter *printer, const FjCondition *condition);
/* The terms of an ORDER BY that puts a left row's best partner first. `position` is the right
** row's. For smallest and largest, a column named `score` must have the expression's value. */
void fj_print_closeness(const FjPrinter *printer, const FjCondition *condition,
                        const char *position);

#endif
