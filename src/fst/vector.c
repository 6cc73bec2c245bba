#include "src/fst/vector.h"

enum {
  VECTOR_HEADER = 8,
  VECTOR_ENTRY = 8,
  VECTOR_COMPRESSED_ENTRY = 16,
  VECTOR_OFFSET_BYTES = 6,
  VECTOR_LATIN1 = 1
};

static uint64_t vector_blocks(const FstVector *vector) {
  return (vector->count + vector->per_block - 1) / vector->per_block;
}

static bool vector_fit_index(FstVector *vector, uint64_t entries) {
  if (entries > vector->input->stamp.size / vector->entry_size) return false;
  vector->data_at = vector->base + VECTOR_HEADER + entries * vector->entry_size;
  return vector->data_at <= vector->input->stamp.size;
}

bool fj_fst_annotation(const FjFstInput *input, uint64_t stream_at, uint64_t *at, uint32_t *size) {
  uint8_t word[4];
  if (!fj_fst_input_try(input, word, sizeof word, stream_at)) return false;
  *at = stream_at + sizeof word;
  *size = fst_u32(word) & INT32_MAX;
  return fj_fst_input_holds(input, *at, *size);
}

bool fj_fst_open_stream(FstVector *vector, const FjFstInput *input, uint64_t at, uint64_t count,
                        uint32_t width) {
  uint32_t annotation = 0;
  uint8_t header[VECTOR_HEADER];
  if (!fj_fst_annotation(input, at, &at, &annotation) ||
      !fj_fst_input_try(input, header, sizeof header, at + annotation)) {
    return false;
  }
  const uint32_t largest_block = fst_u32(header);
  const uint32_t form = fst_u32(header + 4);
  *vector = (FstVector){input, count, .width = width, .base = at + annotation};
  if (largest_block == 0) {
    vector->per_block = FST_BLOCK_BYTES / width;
    vector->algorithm = (uint16_t)form;
    vector->data_at = vector->base + VECTOR_HEADER;
    return fj_fst_compressor(form) == FST_STORED;
  }
  vector->per_block = form;
  vector->entry_size = VECTOR_ENTRY;
  return form >= 1 && form <= FST_BLOCK_BYTES / width &&
         vector_fit_index(vector, vector_blocks(vector) + 1);
}

bool fj_fst_open_strings(FstVector *vector, const FjFstInput *input, uint64_t at, uint64_t count) {
  uint8_t header[VECTOR_HEADER];
  if (!fj_fst_input_try(input, header, sizeof header, at)) return false;
  const uint32_t flags = fst_u32(header);
  *vector = (FstVector){input,
                        count,
                        .per_block = fst_u32(header + 4),
                        .entry_size = (flags & 1) ? VECTOR_COMPRESSED_ENTRY : VECTOR_ENTRY,
                        .latin1 = (flags >> 1 & 7) == VECTOR_LATIN1,
                        .base = at};
  return vector->per_block >= 1 && vector->per_block <= FST_BLOCK_STRINGS &&
         vector_fit_index(vector, vector_blocks(vector));
}

static const uint8_t *vector_entry(FstVector *vector, uint64_t number) {
  const uint64_t at = vector->base + VECTOR_HEADER + number * vector->entry_size;
  if (at < vector->window_at || at >= vector->window_end) {
    const size_t size = (size_t)FJ_MIN(vector->data_at - at, sizeof vector->window);
    vector->window_at = vector->window_end = at;
    if (!fj_fst_input_try(vector->input, vector->window, size, at)) return NULL;
    vector->window_end += size;
  }
  return vector->window + (at - vector->window_at);
}

static bool vector_span(const FstVector *vector, uint64_t start, uint64_t end, FstBlock *block) {
  block->at = vector->base + start;
  block->size = end - start;
  return start <= end && fj_fst_input_holds(vector->input, vector->base, end) &&
         block->at >= vector->data_at;
}

static bool vector_locate_elements(FstVector *vector, uint64_t number, FstBlock *block) {
  const uint8_t *entry = vector_entry(vector, number);
  if (!entry) return false;
  const uint64_t start = fj_load_word(entry, VECTOR_OFFSET_BYTES);
  block->algorithm = fst_u16(entry + VECTOR_OFFSET_BYTES);
  entry = vector_entry(vector, number + 1);
  return entry && vector_span(vector, start, fj_load_word(entry, VECTOR_OFFSET_BYTES), block);
}

static bool vector_locate_strings(FstVector *vector, uint64_t number, FstBlock *block) {
  uint64_t start = vector->data_at - vector->base;
  if (number > 0) {
    const uint8_t *previous = vector_entry(vector, number - 1);
    if (!previous) return false;
    start = fst_u64(previous);
  }
  const uint8_t *entry = vector_entry(vector, number);
  if (!entry) return false;
  block->sizes_stored = block->count * (uint32_t)sizeof(uint32_t);
  if (vector->entry_size == VECTOR_COMPRESSED_ENTRY) {
    block->sizes_algorithm = fst_u16(entry + 8);
    block->algorithm = fst_u16(entry + 10);
    block->sizes_stored = fst_u32(entry + 12);
  }
  return vector_span(vector, start, fst_u64(entry), block);
}

bool fj_fst_locate(FstVector *vector, uint64_t number, FstBlock *block) {
  assert(number < vector_blocks(vector));
  const uint64_t left = vector->count - number * vector->per_block;
  *block = (FstBlock){.count = (uint32_t)FJ_MIN(left, vector->per_block)};
  if (vector->width == 0) return vector_locate_strings(vector, number, block);
  if (vector->entry_size > 0) return vector_locate_elements(vector, number, block);
  const uint64_t stride = fj_fst_packed_size(vector->algorithm, vector->per_block, vector->width);
  const uint64_t start = VECTOR_HEADER + number * stride;
  block->algorithm = vector->algorithm;
  return vector_span(vector, start,
                     start + fj_fst_packed_size(vector->algorithm, block->count, vector->width),
                     block);
}
