/* A pass whose built side does not fit in memory.
**
** The sides are partitioned, and each part is matched in memory, in slices if it is still too
** large. Each slice writes a run: its partners, whole, noted with their probe rows' positions.
** Merging the runs restores the order. Where one partner a row is wanted, each run offers its best
** and a matcher picks among those. A result too large to write out is made in epochs, each covering
** the probe rows up to a horizon. */
#ifndef FJ_SPILL_H
#define FJ_SPILL_H

#include "src/exec/parallel_probe.h"
#include "src/storage/relation.h"

typedef struct FjSpill FjSpill;

/* `build` must be kept. Rewind `probe` before the first chunk. */
FjSpill *fj_spill_open(FjContext *context, const FjMatch *match, FjProbeSpec spec,
                       FjRelation *probe, FjRelation *build);
void fj_spill_close(FjSpill *spill);

/* As fj_parallel_probe_next, over all of the probe side's batches. */
bool fj_spill_next(FjSpill *spill, FjChunk *chunk);

#endif
