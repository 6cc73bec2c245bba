/* Advice for a condition that no index serves. */
#ifndef FJ_REWRITES_H
#define FJ_REWRITES_H

#include "ext/bind/bound_join.h"

/* How a theta condition or a score of this form could be written so that one does, or NULL. */
const char *fj_suggest_rewrite(const FjCondition *condition);

#endif
