/* Turns the `on` argument into the description's conditions. */
#ifndef FJ_CONDITIONS_H
#define FJ_CONDITIONS_H

#include "ext/bind/options.h"

bool fj_conditions_read(FjBinder *binder, const FjOptions *options);

#endif
