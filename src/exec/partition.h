/* Splits a build side that does not fit in memory into parts that do, and sends each probe row to
** the parts that may hold a partner.
**
** Rows go by the hash of their equality keys. A group too large for that, or the whole side if
** there are no keys, is cut by the values of one inequality, at points taken from a sample. Each
** part records the extent of its values, which rules most parts out for a given probe row. */
#ifndef FJ_PARTITION_H
#define FJ_PARTITION_H

#include "src/index/index.h"
#include "src/storage/relation.h"

/* Rows keep their order and have their positions written out. */
typedef struct FjPart {
  FjRowStore sides[2]; /* by FjSide */
} FjPart;

typedef struct FjPartition {
  FjFile file;
  FjPart *parts;
  uint32_t count;
} FjPartition;

/* Aims for `wanted` parts of a size. Both relations must be kept. `columns` flags those of the
** build side to copy. Free the partition even if this fails. */
bool fj_partition(FjContext *context, FjPartition *partition, const FjProbeSpec *spec,
                  FjRelation *probe, FjRelation *build, const bool *columns, uint32_t wanted);
void fj_partition_free(const FjContext *context, FjPartition *partition);

#endif
