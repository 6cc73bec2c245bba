/* A side whose ordinary table is on the shelf, with each raw value and each key as a whole column. */
#ifndef FJ_SHELVED_SIDE_H
#define FJ_SHELVED_SIDE_H

#include "ext/common/shelf.h"
#include "ext/source/reader.h"

/* Zeroed, it is not shelved. */
typedef struct FjShelvedSide {
  FjReader *reader;
  FjArena arena;
  uint64_t limit; /* on the bytes of the whole shelf */
  FjShelfEntry *database;
  FjShelfEntry **values; /* the raw values, and then the keys */
  /* For each column of the engine's batches. One that the input leaves empty has no entry. */
  FjColumn *columns;
  FjShelfEntry **entries;
} FjShelvedSide;

/* Finds the side's columns on the shelf, and reads and shelves any that are missing. The reader's
** source then gives its rows from there. False, with the call still ok, if the table must be read in
** the usual way: it is being written, it does not fit, or one of its rows makes an error. */
bool fj_shelved_side_open(FjShelvedSide *side, FjReader *reader, uint64_t limit);
/* The reader must be closed. Its source is the table again afterwards. */
void fj_shelved_side_close(FjShelvedSide *side);

#endif
