/* The choice of `closest`, and of `nearest` on single values, for a block of probe rows. */
#ifndef FJ_PROBE_ASOF_H
#define FJ_PROBE_ASOF_H

#include "src/exec/partners.h"

/* As fj_partners_pick. The cursor must be one of a range index. */
void fj_partners_pick_asof(FjPartnerFinder *finder, FjPicks *picks);

#endif
