/* How near, nearest and closest read a value, as plain SQL. SQLite's own date functions stop at
** milliseconds, so a subquery takes the text apart. It gives NULL for a missing value, a number for
** a numeral, and for a time 22 digits that sort: 13 for the seconds since FJ_INFINITE_PAST and 9
** for the nanoseconds. Any other value is left as it is. */
#ifndef FJ_PLAIN_READING_H
#define FJ_PLAIN_READING_H

#include "ext/inspect/printer.h"

void fj_print_reading(const FjPrinter *printer, const FjNode *operand);

#endif
