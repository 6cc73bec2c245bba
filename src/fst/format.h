/* The numbers that the fst format fixes. Nothing in a file is aligned. */
#ifndef FJ_FST_FORMAT_H
#define FJ_FST_FORMAT_H

#include "src/base/context.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "build with FST=0 on this processor");

enum {
  FST_VERSION = 1,
  FST_HASH_SEED = 912824571,
  FST_BLOCK_BYTES = 16384,        /* the most that a block of elements decodes to */
  FST_STORED_BLOCK_BYTES = 17040, /* and the most that it takes in the file */
  FST_BLOCK_STRINGS = 2047
};

typedef enum FstStorage {
  FST_CHARACTER = 6,
  FST_FACTOR,
  FST_INTEGER,
  FST_DOUBLE,
  FST_LOGICAL,
  FST_INTEGER64,
  FST_RAW
} FstStorage;

/* Whether a stored number is a date or a date-time, which are read as text. */
typedef enum FstMeaning { FST_PLAIN, FST_DAYS, FST_SECONDS } FstMeaning;

/* Where an element goes within its group of eight, among shuffled integers or one-byte codes. */
FJ_INLINE size_t fst_shuffled_place(size_t element) {
  static const uint8_t places[8] = {3, 7, 2, 6, 1, 5, 0, 4};
  return places[element];
}

FJ_INLINE uint16_t fst_u16(const uint8_t *bytes) {
  return (uint16_t)fj_load_word(bytes, sizeof(uint16_t));
}

FJ_INLINE uint32_t fst_u32(const uint8_t *bytes) {
  return (uint32_t)fj_load_word(bytes, sizeof(uint32_t));
}

FJ_INLINE uint64_t fst_u64(const uint8_t *bytes) {
  return fj_load_word(bytes, sizeof(uint64_t));
}

#endif
