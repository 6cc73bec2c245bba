/* The module named fjoin, which serves both the table form and the function form. */
#ifndef FJ_MODULE_H
#define FJ_MODULE_H

#include "ext/common/host.h"

int fj_module_register(FjConnection *connection);

#endif
