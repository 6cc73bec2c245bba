#include "src/fst/codec.h"

#include <lz4.h>

#include "src/base/machine.h"

typedef enum FstTransform {
  FST_UNCHANGED,
  FST_SHUFFLE4, /* a plane for each byte of the elements, the most significant first */
  FST_SHUFFLE8,
  FST_BITS,  /* logicals in two bits */
  FST_BYTES, /* factor codes in one byte */
  FST_SHORTS
} FstTransform;

typedef struct FstAlgorithm {
  FstCompressor compressor;
  FstTransform transform;
} FstAlgorithm;

enum { CODEC_LZ4_RATIO = 255, CODEC_ZSTD_RATIO = 32768, CODEC_ZSTD_HEADER = 18 };

static FstAlgorithm codec_algorithm(uint32_t id) {
  static const FstAlgorithm algorithms[] = {
      {FST_STORED, FST_UNCHANGED}, {FST_LZ4, FST_UNCHANGED}, {FST_LZ4, FST_SHUFFLE4},
      {FST_ZSTD, FST_UNCHANGED},   {FST_ZSTD, FST_SHUFFLE4}, {FST_LZ4, FST_SHUFFLE8},
      {FST_ZSTD, FST_SHUFFLE8},    {FST_LZ4, FST_BITS},      {FST_STORED, FST_BITS},
      {FST_ZSTD, FST_BITS},        {FST_LZ4, FST_BYTES},     {FST_LZ4, FST_SHORTS},
      {FST_STORED, FST_BYTES},     {FST_STORED, FST_SHORTS}, {FST_ZSTD, FST_BYTES},
      {FST_ZSTD, FST_SHORTS}};
  return id < FJ_COUNT(algorithms) ? algorithms[id]
                                   : (FstAlgorithm){FST_UNKNOWN_COMPRESSOR, FST_UNCHANGED};
}

FstCompressor fj_fst_compressor(uint32_t algorithm) {
  return codec_algorithm(algorithm).compressor;
}

uint32_t fj_fst_packed_size(uint32_t algorithm, uint32_t count, uint32_t width) {
  const FstTransform transform = codec_algorithm(algorithm).transform;
  if (transform != FST_UNCHANGED && width != (transform == FST_SHUFFLE8 ? 8 : 4)) return 0;
  switch (transform) {
  case FST_BITS: return (count + 31) / 32 * 8;
  case FST_BYTES: return (count + 7) / 8 * 8;
  case FST_SHORTS: return (count + 3) / 4 * 8;
  default: return count * width;
  }
}

/* Each transform takes two passes, one across planes and one within groups, because compilers
** vectorise either but not the two together. Groups are written whole, for which there is room. */
FJ_INLINE void codec_reorder(int32_t *words, size_t groups) {
  for (size_t group = 0; group < groups; group++, words += 8) {
    int32_t held[8];
    for (size_t i = 0; i < 8; i++) held[i] = words[fst_shuffled_place(i)];
    for (size_t i = 0; i < 8; i++) words[i] = held[i];
  }
}

FJ_INLINE uint32_t codec_four_planes(const uint8_t *in, size_t plane) {
  return (uint32_t)in[0] << 24 | (uint32_t)in[plane] << 16 | (uint32_t)in[2 * plane] << 8 |
         in[3 * plane];
}

FJ_INLINE void codec_unshuffle4(const uint8_t *restrict in, FstElements *restrict out,
                                size_t count) {
  const size_t plane = count / 8 * 8;
  for (size_t i = 0; i < plane; i++) out->words[i] = codec_four_planes(in + i, plane);
  codec_reorder(out->integers, count / 8);
  memcpy(out->words + plane, in + 4 * plane, 4 * (count - plane));
}

FJ_INLINE void codec_unshuffle8(const uint8_t *restrict in, int64_t *restrict out, size_t count) {
  const size_t plane = count / 8 * 8;
  for (size_t i = 0; i < plane; i++) {
    out[i] = (int64_t)((uint64_t)codec_four_planes(in + i, plane) << 32 |
                       codec_four_planes(in + 4 * plane + i, plane));
  }
  for (int64_t *group = out; group < out + plane; group += 8) {
    int64_t held[8];
    for (size_t i = 0; i < 8; i++) held[i] = group[7 - i];
    for (size_t i = 0; i < 8; i++) group[i] = held[i];
  }
  memcpy(out + plane, in + 8 * plane, 8 * (count - plane));
}

FJ_INLINE void codec_unpack_bits(const uint32_t *restrict in, int32_t *restrict out, size_t count) {
  for (size_t group = 0; group < (count + 31) / 32; group++, in += 2, out += 32) {
    const uint32_t even = in[0];
    const uint32_t odd = in[1];
    for (uint32_t i = 0; i < 32; i++) {
      const uint32_t word = (i & 1) ? odd : even;
      out[i] = (int32_t)(word << (i / 2)) < 0 ? INT32_MIN : (int32_t)(word >> (i / 2) & 1);
    }
  }
}

FJ_INLINE void codec_unpack_bytes(const uint8_t *restrict in, int32_t *restrict out, size_t count) {
  const size_t groups = (count + 7) / 8;
  for (size_t i = 0; i < 8 * groups; i++) out[i] = in[i] > INT8_MAX ? INT32_MIN : in[i];
  codec_reorder(out, groups);
}

FJ_INLINE int32_t codec_short(uint32_t code) {
  return code > INT16_MAX ? INT32_MIN : (int32_t)code;
}

FJ_INLINE void codec_unpack_shorts(const uint32_t *restrict in, int32_t *restrict out,
                                   size_t count) {
  for (size_t group = 0; group < (count + 3) / 4; group++, in += 2, out += 4) {
    out[0] = codec_short(in[0] >> 16);
    out[1] = codec_short(in[1] >> 16);
    out[2] = codec_short(in[0] & UINT16_MAX);
    out[3] = codec_short(in[1] & UINT16_MAX);
  }
}

typedef struct CodecJob {
  FstTransform transform;
  const FstElements *in;
  FstElements *out;
  size_t count;
} CodecJob;

FJ_INLINE void codec_untransform_body(const CodecJob *job) {
  switch (job->transform) {
  case FST_SHUFFLE4: codec_unshuffle4(job->in->raw, job->out, job->count); break;
  case FST_SHUFFLE8: codec_unshuffle8(job->in->raw, job->out->longs, job->count); break;
  case FST_BITS: codec_unpack_bits(job->in->words, job->out->integers, job->count); break;
  case FST_BYTES: codec_unpack_bytes(job->in->raw, job->out->integers, job->count); break;
  case FST_SHORTS: codec_unpack_shorts(job->in->words, job->out->integers, job->count); break;
  case FST_UNCHANGED: break;
  }
}

FJ_VECTORISED(codec_untransform, codec_untransform_body, const CodecJob)

/* Reads a section of the file, which must decompress to exactly `size` bytes. */
static bool codec_inflate(FstCodec *codec, const FstBlock *section, FstBuffer stored, uint8_t *out,
                          uint32_t size) {
  const FstCompressor compressor = fj_fst_compressor(section->algorithm);
  if (compressor == FST_STORED) {
    return section->size == size && fj_fst_input_try(codec->input, out, size, section->at);
  }
  if (section->size > stored.capacity ||
      !fj_fst_input_try(codec->input, stored.bytes, (size_t)section->size, section->at)) {
    return false;
  }
  if (compressor == FST_LZ4) {
    return LZ4_decompress_safe((const char *)stored.bytes, (char *)out, (int)section->size,
                               (int)size) == (int)size;
  }
  return compressor == FST_ZSTD &&
         ZSTD_decompressDCtx(codec->zstd, out, size, stored.bytes, (size_t)section->size) == size;
}

bool fj_fst_decode_elements(FstCodec *codec, const FstBlock *block, uint32_t width,
                            FstElements *elements) {
  assert((uint64_t)block->count * width <= FST_BLOCK_BYTES); /* opening the vector checks this */
  const FstTransform transform = codec_algorithm(block->algorithm).transform;
  const uint32_t size = fj_fst_packed_size(block->algorithm, block->count, width);
  FstElements *packed = transform == FST_UNCHANGED ? elements : &codec->packed;
  const FstBuffer stored = {codec->stored, sizeof codec->stored};
  if (size == 0 || !codec_inflate(codec, block, stored, packed->raw, size)) return false;
  codec_untransform(codec->input->context, &(CodecJob){transform, packed, elements, block->count});
  return true;
}

/* The sizes and the NA bits come before the text. */
static uint64_t codec_text_offset(const FstBlock *block) {
  return block->sizes_stored + (uint64_t)(block->count / 32 + 1) * 4;
}

static FstBlock codec_text_section(const FstBlock *block) {
  const uint64_t offset = codec_text_offset(block);
  return (FstBlock){block->at + offset, block->size - offset, .algorithm = block->algorithm};
}

/* Memory is set aside for the text before it is decoded, so a damaged length must not pass. */
static bool codec_text_plausible(FstCodec *codec, const FstBlock *text, uint32_t size) {
  const FstAlgorithm algorithm = codec_algorithm(text->algorithm);
  if (algorithm.transform != FST_UNCHANGED || text->size > INT32_MAX) return false;
  if (algorithm.compressor == FST_STORED) return size == text->size;
  if (algorithm.compressor == FST_LZ4) return size <= text->size * CODEC_LZ4_RATIO;
  const size_t header = (size_t)FJ_MIN(text->size, CODEC_ZSTD_HEADER);
  return size <= text->size * CODEC_ZSTD_RATIO &&
         fj_fst_input_try(codec->input, codec->stored, header, text->at) &&
         ZSTD_getFrameContentSize(codec->stored, header) == size;
}

bool fj_fst_decode_sizes(FstCodec *codec, const FstBlock *block, FstDecoded *decoded) {
  const FstBlock sizes = {block->at, block->sizes_stored, block->count,
                          .algorithm = block->sizes_algorithm};
  if (codec_text_offset(block) > block->size ||
      !fj_fst_decode_elements(codec, &sizes, sizeof(uint32_t), &decoded->elements) ||
      !fj_fst_input_try(codec->input, decoded->missing, (block->count + 7) / 8,
                        sizes.at + sizes.size)) {
    return false;
  }
  const uint32_t *ends = decoded->elements.words;
  uint32_t descents = 0;
  for (size_t i = 1; i < block->count; i++) descents += ends[i] < ends[i - 1];
  const FstBlock text = codec_text_section(block);
  return descents == 0 && codec_text_plausible(codec, &text, ends[block->count - 1]);
}

bool fj_fst_decode_text(FstCodec *codec, const FstBlock *block, uint8_t *text, uint32_t size) {
  const FstBlock section = codec_text_section(block);
  return size == 0 || codec_inflate(codec, &section, codec->stored_text, text, size);
}
