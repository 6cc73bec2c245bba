/* Each word is mixed in by a 128-bit multiplication, folded to 64 bits, in which both factors
** depend on the context's random seed. */
#include "src/index/key_hash.h"

#include "src/base/machine.h"

enum { STRING_LOOKAHEAD = 4096 };

#define HASH_ODD_BITS UINT64_C(0x9e3779b97f4a7c15)

FJ_INLINE uint64_t hash_fold(uint64_t a, uint64_t b) {
#if defined(__SIZEOF_INT128__)
  return a * b ^ (uint64_t)((__uint128_t)a * b >> 64);
#else
  return a * b ^ ((a >> 32) * (b >> 32) + ((a >> 32) * (uint32_t)b >> 32));
#endif
}

FJ_INLINE uint64_t hash_string(uint64_t hash, uint64_t secret, const uint8_t *bytes,
                               uint32_t size) {
  const uint8_t *end = bytes + size;
  uint64_t head = 0;
  uint64_t tail = 0;
  hash += size * secret;
  for (; end - bytes > 16; bytes += 16) {
    hash = hash_fold(hash ^ fj_load_word(bytes, 8), secret ^ fj_load_word(bytes + 8, 8));
  }
  /* Two loads that may overlap cover the rest without reading past the end. */
  if (size >= 8) {
    head = fj_load_word(FJ_MIN(bytes, end - 8), 8);
    tail = fj_load_word(end - 8, 8);
  } else if (size >= 4) {
    head = fj_load_word(bytes, 4);
    tail = fj_load_word(end - 4, 4);
  } else if (size > 0) {
    head = bytes[0] | (uint64_t)bytes[size / 2] << 8;
    tail = end[-1];
  }
  return hash_fold(hash ^ head, secret ^ tail);
}

FJ_INLINE uint64_t hash_value(uint64_t hash, uint64_t secret, FjValue value) {
  if (value.type == FJ_REAL && !fj_compare_integer_with_real(fj_as_integer(value), value.real)) {
    value = fj_integer(fj_as_integer(value));
  }
  if (value.type != FJ_INTEGER) hash += secret * value.type;
  return fj_is(value, FJ_STRINGS) ? hash_string(hash, secret, value.bytes, value.size)
                                  : hash_fold(hash ^ (uint64_t)value.integer, secret);
}

FJ_INLINE uint64_t hash_secret(const FjContext *context) {
  return hash_fold(context->seed ^ HASH_ODD_BITS, HASH_ODD_BITS) | 1;
}

/* One round leaves patterns in evenly spaced keys, in the top bits that pick a slot. */
FJ_INLINE uint64_t hash_key(uint64_t hash, uint64_t secret, FjValue value) {
  return hash_value(hash, secret, value) * HASH_ODD_BITS;
}

uint64_t fj_hash_key(const FjContext *context, FjValue key) {
  return hash_key(context->seed, hash_secret(context), key) & context->tuning.hash_mask;
}

typedef struct Hashing {
  const FjContext *context;
  FjColumn column;
  bool nullness;
  uint64_t *hashes;
} Hashing;

FJ_INLINE void hash_column_body(const Hashing *hashing) {
  const uint64_t secret = hash_secret(hashing->context);
  const FjColumn column = hashing->column;
  uint64_t *restrict hashes = hashing->hashes;
  if (hashing->nullness) {
    for (uint32_t i = 0; i < column.rows; i++) {
      hashes[i] = hash_key(hashes[i], secret, fj_integer(column.types[i] == FJ_NULL));
    }
  } else if (column.seen == FJ_INTEGER) {
    for (uint32_t i = 0; i < column.rows; i++) {
      hashes[i] = hash_key(hashes[i], secret, fj_integer(column.cells[i].integer));
    }
  } else if (column.seen == FJ_INSTANT) {
    for (uint32_t i = 0; i < column.rows; i++) {
      hashes[i] = hash_key(hashes[i], secret, fj_cell_value(FJ_INSTANT, column.cells[i], NULL));
    }
  } else if (column.seen == FJ_TEXT) {
    for (uint32_t i = 0; i < column.rows; i++) {
      const FjValue text = fj_cell_value(FJ_TEXT, column.cells[i], column.bytes);
      __builtin_prefetch(text.bytes +
                         FJ_MIN(STRING_LOOKAHEAD, column.bytes_used - column.cells[i].span.offset));
      hashes[i] = hash_key(hashes[i], secret, text);
    }
  } else {
    for (uint32_t i = 0; i < column.rows; i++) {
      hashes[i] = hash_key(hashes[i], secret, fj_column_value(&column, i));
    }
  }
}

FJ_VECTORISED(hash_column, hash_column_body, Hashing)

void fj_hash_column(const FjContext *context, FjColumn column, uint64_t *hashes) {
  for (uint32_t i = 0; i < column.rows; i++) hashes[i] = context->seed;
  hash_column(context, &(Hashing){context, column, false, hashes});
}

void fj_hash_keys(const FjContext *context, const FjMatch *match, FjSide side, const FjBatch *batch,
                  uint32_t first, uint32_t count, uint64_t *restrict hashes) {
  for (uint32_t i = 0; i < count; i++) hashes[i] = context->seed;
  for (const FjTerm *term = match->terms; term < match->terms + match->term_count; term++) {
    if (!fj_term_is_key(term)) continue;
    const FjColumn column = fj_column_slice(&batch->columns[term->columns[side]], first, count);
    hash_column(context, &(Hashing){context, column, term->kind == FJ_TERM_NULLNESS, hashes});
  }
  const uint64_t mask = context->tuning.hash_mask;
  for (uint32_t i = 0; mask != UINT64_MAX && i < count; i++) hashes[i] &= mask;
}

/* Whole words are loaded and then masked, since a branch on each size would be unpredictable. */
FJ_INLINE FjShortKey short_key_of(const FjColumn *column, uint32_t row) {
  enum { WORD = 8, BOTH = 2 * WORD, SIZE_OF_NULL = BOTH, SIZE_OF_OTHERS };
  static const uint8_t masks[2 * BOTH] = {255, 255, 255, 255, 255, 255, 255, 255,
                                          255, 255, 255, 255, 255, 255, 255, 255};
  static const uint8_t last_byte[WORD] = {[WORD - 1] = 1};
  const uint64_t unit = fj_load_word(last_byte, WORD);
  const uint8_t type = column->types[row];
  const uint32_t offset = column->cells[row].span.offset, size = column->cells[row].span.size;
  if (type != FJ_TEXT || size > FJ_SHORT_KEY_BYTES) {
    return (FjShortKey){0, unit * (type == FJ_NULL ? SIZE_OF_NULL : SIZE_OF_OTHERS)};
  }
  const uint8_t *bytes = column->bytes + offset, *mask = masks + BOTH - size;
  uint8_t copy[BOTH];
  if (__builtin_expect(offset + BOTH > column->bytes_used, false)) {
    bytes = memcpy(memset(copy, 0, BOTH), bytes, size);
  }
  return (FjShortKey){fj_load_word(bytes, WORD) & fj_load_word(mask, WORD),
                      (fj_load_word(bytes + WORD, WORD) & fj_load_word(mask + WORD, WORD)) |
                          unit * size};
}

void fj_hash_short_keys(const FjContext *context, FjColumn column, FjShortKey *restrict keys,
                        uint64_t *restrict hashes) {
  const uint64_t seed = context->seed, secret = hash_secret(context),
                 mask = context->tuning.hash_mask;
  for (uint32_t i = 0; i < column.rows; i++) {
    const FjShortKey key = keys[i] = short_key_of(&column, i);
    hashes[i] = hash_fold(seed ^ key.head, secret ^ key.tail) * HASH_ODD_BITS & mask;
  }
}
