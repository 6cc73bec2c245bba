/* Picks the kind of index for a probe, from its conditions alone. */
#ifndef FJ_INDEX_CHOICE_H
#define FJ_INDEX_CHOICE_H

#include "src/index/index.h"

/* Sets the spec's `index` and its dimensions. */
void fj_choose_index(FjProbeSpec *spec);

#endif
