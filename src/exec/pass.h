/* One pass of a join: each row of one side, in order, with the partners wanted from the other. */
#ifndef FJ_PASS_H
#define FJ_PASS_H

#include "src/exec/parallel_probe.h"
#include "src/storage/relation.h"

typedef struct FjPass FjPass;

/* Reads the build side, and indexes it or, if it does not fit in memory, partitions both sides. */
FjPass *fj_pass_open(FjContext *context, const FjProbeSpec *spec, FjRelation sides[2]);
void fj_pass_close(FjPass *pass);

/* Whether it is known that no probe row has two partners. */
bool fj_pass_is_unique(const FjPass *pass);

/* Whether the build side fits in memory, so that each chunk has all of it. */
bool fj_pass_is_in_memory(const FjPass *pass);

/* Whether its chunks have partials. It may leave a fold undone where there is nothing to gain. */
bool fj_pass_folds(const FjPass *pass);

/* The next chunk, which is never empty and is valid until the next call. NULL at the end or on
** failure. */
const FjChunk *fj_pass_next(FjPass *pass);

#endif
