/* No interface tells the affinity or collation of a query's column, so a trial finds out by
** watching what SQLite does with it. It reads no rows. `from` is a table or a query in parentheses,
** and `fields` are all of its columns. */
#ifndef FJ_TRIAL_H
#define FJ_TRIAL_H

#include "ext/bind/binder.h"

/* Sets each field's affinity, and replaces a declared type that disagrees with it. */
bool fj_trial_affinities(FjBinder *binder, const char *from, FjField *fields, uint32_t count);
bool fj_trial_collations(FjBinder *binder, const char *from, FjField *fields, uint32_t count);

/* Registers the virtual table that fj_trial_collations and fj_schema_pin use. */
int fj_trial_register(FjConnection *connection);

#endif
