/* Points and places on the globe in plain SQL, which needs SQLite's math functions for them. */
#ifndef FJ_PLAIN_PLACE_H
#define FJ_PLAIN_PLACE_H

#include "ext/inspect/printer.h"

/* The reading of a coordinate: a real, or NULL if it is missing. */
void fj_print_coordinate(const FjPrinter *printer, const FjNode *operand);
/* `parts` is the first part of a near or a nearest. NULL if a coordinate is missing. */
void fj_print_place_distance(const FjPrinter *printer, const FjCondition *parts);

#endif
