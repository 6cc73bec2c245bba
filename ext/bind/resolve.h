/* Decides which source's column each name in a condition means. */
#ifndef FJ_RESOLVE_H
#define FJ_RESOLVE_H

#include "ext/bind/node.h"

/* Past the dotted name that starts here. */
FjToken *fj_skip_dotted_name(FjToken *first);
/* The column, or TRUE or FALSE, that the dotted name means. A bare name that both sources have is
** left undecided. */
FjNode *fj_resolve_name(FjBinder *binder, FjToken *first);
/* A column that no text spells out. */
FjNode *fj_resolve_implied(FjBinder *binder, FjSide side, const char *name);

/* Decides the names in a comparison between its first `split` children and those up to `count`, if
** only one choice makes it span both sides, or if it can go from left to right. */
void fj_resolve_comparison(FjBinder *binder, FjNode *node, uint32_t split, uint32_t count);
/* Fails if any name is still undecided. */
bool fj_resolve_finish(FjBinder *binder, const FjNode *node);

#endif
