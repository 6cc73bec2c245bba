/* One pass of a join: each row of one side, in order, with the partners wanted from the other. */
#ifndef FJ_PASS_H
#define FJ_PASS_H

#include "src/exec/parallel_probe.h"
#include "src/storage/relation.h"

typedef struct FjPass FjPass;

/* Reads and indexes the built side, out of memory if need be. */
FjPass *fj_pass_open(FjContext *context, const FjMatch *match, FjProbeSpec spec,
                     FjRelation sides[2]);
void fj_pass_close(FjPass *pass);

/* Whether it is known that no probe row has two partners. */
bool fj_pass_is_unique(const FjPass *pass);

/* The next pairs, one at least, valid until the next call. NULL at the end or on failure. */
const FjPairs *fj_pass_next(FjPass *pass);

#endif
