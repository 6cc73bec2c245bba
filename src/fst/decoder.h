/* Decodes rows of several vectors at once.
**
** A request is cut into pieces, one for each block that it touches, and the pieces run in waves. In
** a wave, threads first decode blocks and fill in cells. Then the caller's thread, which alone may
** allocate, makes room for the text that they found, and threads write that. */
#ifndef FJ_FST_DECODER_H
#define FJ_FST_DECODER_H

#include "src/fst/vector.h"

enum { FST_LABEL_SIZE = 128 };

/* A column, a factor's levels or the columns' names, ready to be decoded. */
typedef struct FstReader {
  char label[FST_LABEL_SIZE]; /* for messages */
  FstStorage storage;
  FstMeaning meaning;
  FstVector vector;
  FjColumn levels;
  /* The block decoded last. While a wave reads it, the next one goes to the other slot. */
  FstDecoded slots[2];
  uint64_t kept_block; /* plus 1; 0 for none */
  uint8_t kept_slot;
  bool replacing; /* a piece of this wave has claimed the other slot */
} FstReader;

void fj_fst_reader_free(const FjContext *context, FstReader *reader);

typedef struct FstRows {
  uint64_t first;
  const uint32_t *offsets; /* from `first`, never descending; NULL for consecutive rows */
  uint32_t count;
} FstRows;

typedef struct FstDecoder FstDecoder;

FstDecoder *fj_fst_decoder_new(const FjFstInput *input);
void fj_fst_decoder_free(FstDecoder *decoder);
/* Asks for the rows, which must exist, to be appended to the column. They are there once
** fj_fst_decoder_finish succeeds, and until then the column must be left alone. */
bool fj_fst_decoder_add(FstDecoder *decoder, FstReader *reader, FstRows rows, FjColumn *column);
bool fj_fst_decoder_finish(FstDecoder *decoder);

#endif
