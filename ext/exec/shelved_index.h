/* Lends the engine indexes on a shelved side, and shelves those that have to be built first. */
#ifndef FJ_SHELVED_INDEX_H
#define FJ_SHELVED_INDEX_H

#include "ext/source/shelved_side.h"

typedef struct FjShelvedIndexes {
  FjIndexLender lender;
  FjShelvedSide *side;
  FjShelfEntry **lent;
  uint32_t count;
} FjShelvedIndexes;

/* The side as an input of the engine. `indexes` must not move. */
FjInput fj_shelved_input(FjShelvedIndexes *indexes, FjShelvedSide *side);
/* After the engine is closed and before the side is. Does nothing if they are zeroed. */
void fj_shelved_indexes_close(FjShelvedIndexes *indexes);

#endif
