/* Decides which source's column each name in a condition means. */
#ifndef FJ_RESOLVE_H
#define FJ_RESOLVE_H

#include "ext/bind/node.h"

/* Past the dotted name that starts here. */
FjToken *fj_skip_dotted_name(FjToken *first);
/* The column, or TRUE or FALSE, that the dotted name means. A bare name that both sources have is
** left undecided. */
FjNode *fj_resolve_name(FjDescriber *describer, FjToken *first);
/* A column that no text spells out. */
FjNode *fj_resolve_implied(FjDescriber *describer, FjSide side, const char *name);

/* Decides the names in a comparison between its first `split` children and those up to `count`, if
** only one choice makes it span both sides, or if it can go from left to right. */
void fj_resolve_comparison(FjDescriber *describer, FjNode *node, uint32_t split, uint32_t count);
/* Fails if any name is still undecided. */
bool fj_resolve_finish(FjDescriber *describer, const FjNode *node);

#endif
