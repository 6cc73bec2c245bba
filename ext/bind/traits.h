/* Affinity and collation: what decides how SQLite compares two values. */
#ifndef FJ_TRAITS_H
#define FJ_TRAITS_H

#include "ext/bind/binder.h"

/* The affinity that a declared type gives a column. */
FjAffinity fj_type_affinity(const char *type);
/* The declared type if it has this affinity and is safe to declare again, else one that is. */
const char *fj_type_for(const char *declared, FjAffinity affinity);
/* A table may name a collation that this connection lacks. */
bool fj_collation_exists(FjBinder *binder, const char *name);

/* Defines FJ_OPAQUE_COLLATION on the connection, unless that has been done. */
bool fj_opaque_collation_define(FjCall *call);
/* The collation's name, with BINARY for the opaque one and ISO8601 for its alias. */
const char *fj_collation_plain(const char *collation);

#endif
