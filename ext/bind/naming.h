/* Gives each of a join's columns a name that no other has. */
#ifndef FJ_NAMING_H
#define FJ_NAMING_H

#include "ext/bind/options.h"

/* Names the outputs that have a NULL name. Any other field has been renamed by the user. */
bool fj_name_outputs(FjBinder *binder, const FjOptions *options, FjOutput *outputs, uint32_t count);

#endif
