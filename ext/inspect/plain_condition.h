/* A join's conditions in SQL that needs no extension. */
#ifndef FJ_PLAIN_CONDITION_H
#define FJ_PLAIN_CONDITION_H

#include "ext/inspect/printer.h"

/* True for the pairs that pass the condition. An as-of condition has yet to choose among them. */
void fj_print_condition(const FjPrinter *printer, const FjCondition *condition);
/* NULL if either value cannot be measured. */
void fj_print_distance(const FjPrinter *printer, const FjCondition *condition);
/* The terms of an ORDER BY that puts a left row's closest partner first. `position` is the right
** row's. */
void fj_print_closeness(const FjPrinter *printer, const FjCondition *condition,
                        const char *position);

#endif
