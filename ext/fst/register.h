/* The fst module and the functions around it. */
#ifndef FJ_FST_REGISTER_H
#define FJ_FST_REGISTER_H

#include "ext/common/host.h"

int fj_fst_register(FjConnection *connection);

#endif
