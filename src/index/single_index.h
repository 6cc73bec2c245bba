/* Picks among the kinds of index that are one structure, and implements the kind that needs only the
** groups. */
#ifndef FJ_SINGLE_INDEX_H
#define FJ_SINGLE_INDEX_H

#include "src/index/index.h"

/* As fj_choose_index, but any arms are left to be tested on each candidate. */
void fj_choose_single_index(FjProbeSpec *spec);

#endif
