/* The SQL functions fjoin_sql and fjoin_explain, which give text about a join without running
** it, and fjoin_counters. */
#ifndef FJ_INSPECT_FUNCTIONS_H
#define FJ_INSPECT_FUNCTIONS_H

#include "ext/common/host.h"

int fj_inspect_register(FjConnection *connection);

#endif
