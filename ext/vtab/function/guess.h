/* The likely type and collation of a column whose join is not known until the statement runs. A
** wrong guess is an error then, if it could change the answer. */
#ifndef FJ_GUESS_H
#define FJ_GUESS_H

#include "ext/vtab/function/binding.h"

/* Describes the call's sources, as far as they are constant. NULL if neither is, or on failure. */
FjBoundJoin *fj_guess_sources(FjBinding *binding, const FjBoundCall *bound);
/* Takes the column from `sources`, or else from any table or view that has one of its name. */
FjField fj_guess_field(FjBinding *binding, const FjBoundJoin *sources, const FjMention *mention);

#endif
