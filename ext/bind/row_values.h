/* Searches SQL for a row value under IN or an inequality, such as (a, b) IN (SELECT ...). */
#ifndef FJ_ROW_VALUES_H
#define FJ_ROW_VALUES_H

#include "ext/common/host.h"

/* False only if the statement has none, and nor has any view that it names. A NULL `sql` stands for
** some trigger's body. It is true if the call fails. */
bool fj_may_compare_rows(FjCall *call, const char *sql);

#endif
