/* Probes an index in memory with a table's rows, on all threads, and yields the pairs in order. */
#ifndef FJ_PARALLEL_PROBE_H
#define FJ_PARALLEL_PROBE_H

#include "src/index/index.h"

/* Pairs in the order of their probe rows. Only FJ_PROBE_ALL splits a row between chunks. */
typedef struct FjChunk {
  FjPairs pairs;
  uint32_t done; /* the probe rows before this one have no more partners */
} FjChunk;

typedef struct FjParallelProbe FjParallelProbe;

/* `build` must stay as it is until the matcher is closed. */
FjParallelProbe *fj_parallel_probe_open(FjContext *context, const FjMatch *match, FjProbeSpec spec,
                                        const FjBatch *build);
void fj_parallel_probe_close(FjParallelProbe *parallel);

/* Whether no probe row can have two partners. */
bool fj_parallel_probe_is_unique(const FjParallelProbe *parallel);

/* Whether the matcher pads as the query asks. If not, it does not pad at all. */
bool fj_parallel_probe_pads(const FjParallelProbe *parallel);

/* Drops the rows that are not done, after which their table may go. */
void fj_parallel_probe_abandon(FjParallelProbe *parallel);

/* Gives the matcher rows, at first or when it has asked for more. */
void fj_parallel_probe_start(FjParallelProbe *parallel, const FjBatch *probe, uint32_t first,
                             uint32_t end);
/* False when those rows are done, or on failure. The chunk is valid until the next call.
**
** With `early`, false only asks for more rows, which the caller reads while other threads work on
** these. Each table must then stay valid until the one after the next is read. */
bool fj_parallel_probe_next(FjParallelProbe *parallel, FjChunk *chunk, bool early);

#endif
