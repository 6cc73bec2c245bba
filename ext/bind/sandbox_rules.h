/* SQLite's rules on which functions and virtual tables a stored view may use, for stored joins. */
#ifndef FJ_SANDBOX_RULES_H
#define FJ_SANDBOX_RULES_H

#include "ext/bind/binder.h"

/* Fails if the function is DIRECTONLY, or is not innocuous while trusted_schema is off. */
bool fj_sandbox_check_function(FjBinder *binder, const char *name, uint32_t argument_count);
/* Fails if the name, in the home database, is a virtual table that is not known to be innocuous.
** Nothing tells whether a module is DIRECTONLY, so any other has to be read through a view. */
bool fj_sandbox_check_table(FjBinder *binder, const char *name);

#endif
