/* Builds an index of the kind that its spec names: first the groups, and then the kind's own part. */
#ifndef FJ_INDEX_BUILD_H
#define FJ_INDEX_BUILD_H

#include "src/index/index.h"

/* A `listed` index is used through a cursor even if its keys are unique. */
FjIndex *fj_index_build(FjContext *context, FjProbeSpec spec, const FjBatch *batch, bool listed);

#endif
