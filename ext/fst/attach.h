/* fst_attach, which makes a temp table of each file in a folder. */
#ifndef FJ_FST_ATTACH_H
#define FJ_FST_ATTACH_H

#include "ext/common/host.h"

int fj_fst_attach_register(FjConnection *connection);

#endif
