/* Decides which columns a join returns, and in what order. */
#ifndef FJ_LAYOUT_H
#define FJ_LAYOUT_H

#include "ext/bind/options.h"

bool fj_layout(FjBinder *binder, const FjOptions *options);

#endif
