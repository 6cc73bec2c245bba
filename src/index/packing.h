/* Packing turns strings of a regular shape, such as ISO dates, into integers in the same order. The
** string is read as a number in mixed bases: each place in it is a digit, whose base is the count
** of different bytes that the column has there. It works if the bases' product fits in 63 bits. */
#ifndef FJ_PACKING_H
#define FJ_PACKING_H

#include "src/storage/column.h"

/* The end of a string counts as a symbol below every byte. */
enum { FJ_PACKED_PLACES = 40, FJ_SYMBOLS = 257 };

typedef struct FjPacking {
  FjType type;
  uint32_t places;
  int64_t weights[FJ_PACKED_PLACES];
  int64_t limit; /* above every code */
  /* Twice the number of smaller symbols found at a place, plus 1 if this one is found too. */
  uint16_t digits[FJ_PACKED_PLACES][FJ_SYMBOLS];
} FjPacking;

/* Free it with fj_free. NULL, with the context still ok, if the column's values do not fit. */
FjPacking *fj_packing_new(FjContext *context, const FjColumn *column);

/* Sets the least code that is not below the value, and returns whether it stands for the value. */
FJ_INLINE bool fj_pack(const FjPacking *packing, FjValue value, int64_t *code) {
  *code = value.type > packing->type ? packing->limit : 0;
  if (value.type != packing->type) return false;
  int64_t sum = 0;
  uint32_t digit = 1;
  for (uint32_t place = 0; place < packing->places && (digit & 1); place++) {
    digit = packing->digits[place][place < value.size ? value.bytes[place] + 1 : 0];
    sum += (digit >> 1) * packing->weights[place];
  }
  *code = sum;
  return digit & 1;
}

#endif
