/* Compares a row's partners directly, where no single search of an index gives them best first. */
#ifndef FJ_SELECTOR_H
#define FJ_SELECTOR_H

#include "src/exec/partners.h"

/* The scratch space of one thread, for blocks of this many rows. */
FjSelector *fj_selector_open(const FjIndex *index, uint32_t block_rows);
void fj_selector_close(const FjContext *context, FjSelector *selector);

/* Room for the rows of a second FjPicks. A search of an arm may itself need one. */
typedef enum FjSpare { FJ_SPARE_FOR_ARM, FJ_SPARE_FOR_SIDE, FJ_SPARES } FjSpare;
uint32_t *fj_selector_spare(const FjSelector *selector, FjSpare spare);

/* Lists every candidate of the cursor's block. Each row that has partners gets the best of them as
** its picks, best first, and the other rows keep theirs. */
void fj_selector_select(FjPartnerFinder *finder, FjPicks *picks);

/* Keeps in `picks` the best of both, each once. The score must not be a computed one. */
void fj_selector_merge(FjPartnerFinder *finder, FjPicks *picks, const FjPicks *others);

#endif
