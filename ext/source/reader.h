/* One side as an input of the engine: its source's raw values, and the keys derived from them. */
#ifndef FJ_READER_H
#define FJ_READER_H

#include "ext/source/measure.h"
#include "src/storage/relation.h"

/* Is shown each batch as it is read: the rows from `first`. */
typedef struct FjObserver {
  void (*observe)(void *state, FjSide side, const FjBatch *batch, uint32_t first);
  void *state;
} FjObserver;

typedef struct FjReader {
  FjSource source;
  FjKeyState *shared; /* with the other side */
  FjObserver observer;
  FjBatchTable computing; /* for the raw values that the source does not give */
  FjColumn *scratch;      /* for each raw value that the engine does not keep */
  FjColumn **columns;     /* where each raw value of this batch goes, in the plan's order */
  FjBatch ahead;          /* rows read early, to be served first */
  uint32_t served;
} FjReader;

/* Start the reader zeroed but for `shared` and `observer`. Free it even if this fails. */
bool fj_reader_init(FjReader *reader, FjArena *arena, const FjPlan *plan, FjSide side);
void fj_reader_free(FjReader *reader);

/* Reads into `ahead` until it has `rows` rows. Returns true if the source has no more than it then
** holds. */
bool fj_reader_peek(FjReader *reader, uint32_t rows);
/* Drops those rows and closes the source, which the next read opens again. */
void fj_reader_close(FjReader *reader);

FjInput fj_reader_input(FjReader *reader);

#endif
