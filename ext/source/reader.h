/* One source as an input of the engine: its raw values, and the keys derived from them. */
#ifndef FJ_READER_H
#define FJ_READER_H

#include "ext/source/convert.h"
#include "ext/source/scanner.h"
#include "src/storage/relation.h"

typedef struct FjReader {
  FjScanner scanner;
  FjScanner *scanners[2]; /* its own and the other side's, by FjSide */
  FjConverter *converter; /* shared by both sides */
  FjColumn *scratch;      /* for each raw value that the engine does not keep */
  FjColumn **columns;
  FjBatch ahead; /* rows read early, to be served first */
  uint32_t served;
} FjReader;

/* Sets up one of a pair of readers. */
bool fj_reader_init(FjReader readers[2], FjPlan *plan, FjSide side, FjConverter *converter);
void fj_reader_free(FjReader *reader);

/* Reads into `ahead` until it has `rows` rows. Returns true if the source has no more than it then
** holds. */
bool fj_reader_peek(FjReader *reader, uint32_t rows);
/* Drops those rows and starts again, for when the scanner has been narrowed. */
void fj_reader_restart(FjReader *reader);

FjInput fj_reader_input(FjReader *reader);

#endif
