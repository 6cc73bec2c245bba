/* Works out what the `left` or `right` argument names: a table, a view, a query or a file. */
#ifndef FJ_DESCRIBE_SOURCE_H
#define FJ_DESCRIBE_SOURCE_H

#include "ext/bind/binder.h"

bool fj_source_describe(FjDescriber *describer, FjSide side, const char *text);

#endif
