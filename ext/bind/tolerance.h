/* A tolerance of near(). */
#ifndef FJ_TOLERANCE_H
#define FJ_TOLERANCE_H

#include "ext/bind/node.h"

/* Sets the condition's constant or varying tolerance. */
bool fj_tolerance_read(FjBinder *binder, const FjNode *node, FjCondition *condition);

#endif
