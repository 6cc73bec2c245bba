/* fjoin_summary(left, right, on, options): a table of counts and hints about a join. */
#ifndef FJ_SUMMARY_H
#define FJ_SUMMARY_H

#include "ext/common/host.h"

int fj_summary_register(FjConnection *connection);

#endif
