/* Where the blocks of a vector lie. A vector is a stream of fixed-width elements or a list of
** strings. A stream that is stored without blocks is treated as if it had them, so that the decoder
** knows only one form. These functions return false on damage and leave the message to the
** caller, who knows what the vector is for. */
#ifndef FJ_FST_VECTOR_H
#define FJ_FST_VECTOR_H

#include "src/fst/codec.h"

enum { FST_INDEX_WINDOW = 2048 };

typedef struct FstVector {
  const FjFstInput *input;
  uint64_t count;
  uint32_t per_block;
  uint32_t width;      /* of an element; 0 for strings */
  uint32_t entry_size; /* in the index; 0 if there is none */
  uint16_t algorithm;  /* of every block, if there is no index */
  bool latin1;
  uint64_t base;    /* what the index's offsets count from */
  uint64_t data_at; /* the end of the index */
  uint64_t window_at, window_end;
  uint8_t window[FST_INDEX_WINDOW]; /* the part of the index read last */
} FstVector;

/* Finds the annotation that starts a stream. For date-times it is the name of the zone. */
bool fj_fst_annotation(const FjFstInput *input, uint64_t stream_at, uint64_t *at, uint32_t *size);
bool fj_fst_open_stream(FstVector *vector, const FjFstInput *input, uint64_t at, uint64_t count,
                        uint32_t width);
bool fj_fst_open_strings(FstVector *vector, const FjFstInput *input, uint64_t at, uint64_t count);
/* Finds block `number`, and checks that it lies inside the file. */
bool fj_fst_locate(FstVector *vector, uint64_t number, FstBlock *block);

#endif
