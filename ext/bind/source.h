/* Works out what the `left` or `right` argument names: a table, a view, a query or a file. */
#ifndef FJ_BIND_SOURCE_H
#define FJ_BIND_SOURCE_H

#include "ext/bind/binder.h"

bool fj_bind_source(FjBinder *binder, FjSide side, const char *text);

#endif
