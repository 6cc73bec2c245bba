/* Builds an index in memory and probes it with batches of rows, on all threads. What it finds comes
** in the order of the probe rows. */
#ifndef FJ_PARALLEL_PROBE_H
#define FJ_PARALLEL_PROBE_H

#include "src/index/index.h"

/* Some of what a probe yields. A row is split between chunks only if the mode is ALL. */
typedef struct FjChunk {
  FjPairs pairs; /* if the probe folds, their build side is a batch of partials */
  uint32_t done; /* the probe rows before this one have no more partners */
} FjChunk;

typedef struct FjParallelProbe FjParallelProbe;

/* The spec and its terms are copied. `build` must stay as it is until the probe is closed. The
** lender may be NULL. */
FjParallelProbe *fj_parallel_probe_open(FjContext *context, const FjProbeSpec *spec,
                                        const FjBatch *build, const FjIndexLender *lender);
void fj_parallel_probe_close(FjParallelProbe *parallel);
const FjIndex *fj_parallel_probe_index(const FjParallelProbe *parallel);

/* Drops the rows that are not done, after which their batch may go. */
void fj_parallel_probe_abandon(FjParallelProbe *parallel);

/* Gives it rows, at first or when it has asked for more. */
void fj_parallel_probe_start(FjParallelProbe *parallel, const FjBatch *probe, uint32_t first,
                             uint32_t end);
/* False when those rows are done, or on failure. The chunk is valid until the next call.
**
** With `early`, false only asks for more rows, which the caller reads while other threads work on
** these. Each batch must then stay valid until the one after the next is read. */
bool fj_parallel_probe_next(FjParallelProbe *parallel, FjChunk *chunk, bool early);

#endif
