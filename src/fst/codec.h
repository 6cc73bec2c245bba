/* Decodes one block. Its algorithm is a transform, such as shuffling bytes, and then a compressor.
** Any thread may call these functions, each of which returns false on damage. */
#ifndef FJ_FST_CODEC_H
#define FJ_FST_CODEC_H

#include <zstd.h>

#include "src/fst/format.h"
#include "src/fst/input.h"

typedef enum FstCompressor { FST_UNKNOWN_COMPRESSOR, FST_STORED, FST_LZ4, FST_ZSTD } FstCompressor;

typedef struct FstBlock {
  uint64_t at, size; /* in the file */
  uint32_t count;
  uint32_t sizes_stored;               /* strings: the length of the first section */
  uint16_t algorithm, sizes_algorithm; /* strings: of the text and of the sizes */
} FstBlock;

typedef struct FstBuffer {
  uint8_t *bytes;
  size_t capacity;
} FstBuffer;

typedef union FstElements {
  uint8_t raw[FST_BLOCK_BYTES];
  int32_t integers[FST_BLOCK_BYTES / 4];
  uint32_t words[FST_BLOCK_BYTES / 4];
  int64_t longs[FST_BLOCK_BYTES / 8];
  double reals[FST_BLOCK_BYTES / 8];
} FstElements;

typedef struct FstDecoded {
  FstElements elements; /* strings: the words say where each ends in the text */
  uint8_t missing[FST_BLOCK_STRINGS / 8 + 1]; /* strings: a bit each */
  FstBuffer text;
} FstDecoded;

/* One thread's scratch space. */
typedef struct FstCodec {
  const FjFstInput *input;
  ZSTD_DCtx *zstd;
  FstBuffer stored_text;
  FstElements packed;
  uint8_t stored[FST_STORED_BLOCK_BYTES];
} FstCodec;

FstCompressor fj_fst_compressor(uint32_t algorithm);
/* The bytes that `count` elements take after the transform, or 0 if it does not suit them. */
uint32_t fj_fst_packed_size(uint32_t algorithm, uint32_t count, uint32_t width);

bool fj_fst_decode_elements(FstCodec *codec, const FstBlock *block, uint32_t width,
                            FstElements *elements);
/* Decodes all of a block of strings but the text, whose length is then known to be plausible. */
bool fj_fst_decode_sizes(FstCodec *codec, const FstBlock *block, FstDecoded *decoded);
/* Unless the text is stored as it is, the codec's `stored_text` must have room for the block. */
bool fj_fst_decode_text(FstCodec *codec, const FstBlock *block, uint8_t *text, uint32_t size);

#endif
