/* Each word is mixed in by a 128-bit multiplication, folded to 64 bits, in which both factors
** depend on the context's random seed. */
#include "src/hash.h"

#include "src/value.h"

#define HASH_ODD_BITS UINT64_C(0x9e3779b97f4a7c15)
#define HASH_MOST_OF_TAG UINT64_C(0x7fffffff)

FJ_INLINE uint64_t hash_fold(uint64_t a, uint64_t b) {
#if defined(__SIZEOF_INT128__)
  const __uint128_t product = (__uint128_t)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
  return a * b ^ ((a >> 32) * (b >> 32) + ((a >> 32) * (uint32_t)b >> 32));
#endif
}

FJ_INLINE uint64_t hash_load(const uint8_t *bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, size);
  return word;
}

FJ_INLINE uint64_t hash_string(uint64_t hash, uint64_t secret, const uint8_t *bytes,
                               uint32_t size) {
  const uint8_t *end = bytes + size;
  uint64_t head = 0;
  uint64_t tail = 0;
  hash += size * secret;
  for (; end - bytes > 16; bytes += 16) {
    hash = hash_fold(hash ^ hash_load(bytes, 8), secret ^ hash_load(bytes + 8, 8));
  }
  /* Two loads that may overlap cover the rest without reading past the end. */
  if (size >= 8) {
    head = hash_load(FJ_MIN(bytes, end - 8), 8);
    tail = hash_load(end - 8, 8);
  } else if (size >= 4) {
    head = hash_load(bytes, 4);
    tail = hash_load(end - 4, 4);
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

/* One round leaves patterns in evenly spaced keys. Under debug=hash, fewer bits make tags collide,
** as they otherwise almost never do. */
FJ_INLINE uint64_t hash_finish(uint64_t hash, bool colliding) {
  return hash_fold(hash, HASH_ODD_BITS) & (colliding ? ~HASH_MOST_OF_TAG : UINT64_MAX);
}

uint64_t fj_hash_key(const FjContext *context, FjValue key) {
  return hash_finish(hash_value(context->seed, hash_secret(context), key), context->debug.hash);
}

void fj_hash_keys(const FjContext *context, const FjMatch *match, FjSide side, const FjTable *table,
                  uint32_t first, uint32_t count, uint64_t *restrict hashes) {
  const uint64_t secret = hash_secret(context);
  for (uint32_t i = 0; i < count; i++) hashes[i] = context->seed;
  for (uint32_t t = 0; t < match->term_count; t++) {
    const FjTerm *term = &match->terms[t];
    if (!fj_term_is_key(term)) continue;
    const FjColumn column = fj_column_slice(&table->columns[term->columns[side]], first, count);
    if (term->kind == FJ_TERM_NULLNESS) {
      for (uint32_t i = 0; i < count; i++) {
        hashes[i] = hash_value(hashes[i], secret, fj_integer(column.types[i] == FJ_NULL));
      }
    } else if (column.seen == FJ_INTEGER) {
      for (uint32_t i = 0; i < count; i++) {
        hashes[i] = hash_value(hashes[i], secret, fj_integer(column.cells[i].integer));
      }
    } else {
      for (uint32_t i = 0; i < count; i++) {
        hashes[i] = hash_value(hashes[i], secret, fj_column_value(&column, i));
      }
    }
  }
  const bool colliding = context->debug.hash;
  for (uint32_t i = 0; i < count; i++) hashes[i] = hash_finish(hashes[i], colliding);
}
