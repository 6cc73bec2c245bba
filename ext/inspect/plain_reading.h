/* How near, nearest and closest read values, as plain SQL. SQLite's own date functions stop at
** milliseconds, so common table expressions take the text apart. The last of them, fjoin_read, has
** a row for each value that is not missing, with these columns:
**
**   operand, position   whose value it is
**   timed               1 for an instant or a time of day
**   whole, nanos        its seconds and nanoseconds, or for any other value itself and 0 */
#ifndef FJ_PLAIN_READING_H
#define FJ_PLAIN_READING_H

#include "ext/inspect/printer.h"

/* Appends the expressions that follow fjoin_value(operand, position, v). */
void fj_print_reading(const FjPrinter *printer);

#endif
