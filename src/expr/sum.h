/* A sum of numbers that does not depend on their order, so that threads, trees and spilled parts
** may add them up in any grouping and still agree to the last bit.
**
** The binary places are cut into fixed bins of 64. A term's digits in each bin are added exactly, and
** nothing carries between bins until the end. Only the three bins from the largest term's down are
** kept, so what is lost lies at least 116 places below that term's first digit. */
#ifndef FJ_SUM_H
#define FJ_SUM_H

#include "src/storage/column.h"

enum {
  FJ_SUM_BINS = 3,
  FJ_UNIT_BIN = 17 /* the one whose lowest place is 1 */
};

/* A signed integer of 128 bits. */
typedef struct FjWide {
  uint64_t low, high;
} FjWide;

typedef enum FjSumFlag {
  FJ_SUM_REAL = 1,
  FJ_SUM_INFINITE = 2,
  FJ_SUM_MINUS_INFINITE = 4
} FjSumFlag;

/* Zeroed, it has no terms. */
typedef struct FjSum {
  FjWide bins[FJ_SUM_BINS]; /* the last is number `top` */
  int64_t count;
  int32_t top;
  uint32_t flags; /* an FjSumFlag for each kind of term that it has had */
} FjSum;

FJ_INLINE void fj_wide_add(FjWide *to, FjWide term) {
  to->low += term.low;
  to->high += term.high + (to->low < term.low);
}

/* `sign` is 0, or all ones to negate. */
FJ_INLINE FjWide fj_wide_of(uint64_t digit, uint64_t sign) {
  return (FjWide){(digit ^ sign) - sign, digit ? sign : 0};
}

/* Makes a higher bin the top one. */
void fj_sum_raise(FjSum *sum, int32_t top);

FJ_INLINE void fj_sum_add_integer(FjSum *sum, int64_t integer) {
  sum->count++;
  if (sum->top < FJ_UNIT_BIN) {
    if (integer == 0) return; /* it has no digits, and must not push out those of tiny terms */
    fj_sum_raise(sum, FJ_UNIT_BIN);
  }
  const int32_t bin = FJ_UNIT_BIN - sum->top + FJ_SUM_BINS - 1;
  if (bin >= 0) fj_wide_add(&sum->bins[bin], (FjWide){(uint64_t)integer, -(uint64_t)(integer < 0)});
}

/* A real as its digits in two neighbouring bins. */
typedef struct FjDigits {
  uint64_t high, low;
  uint64_t sign; /* 0, or all ones */
  int64_t top;   /* the bin of `high`; negative if the real is infinite */
} FjDigits;

/* It has no branch, so that a loop of these can use vector instructions. */
FJ_INLINE FjDigits fj_digits_of(FjCell real) {
  enum { FRACTION_BITS = 52, NOT_FINITE = 2047, BIAS = 1075 };
  const uint64_t bits = (uint64_t)real.integer, unit = UINT64_C(1) << FRACTION_BITS;
  const uint64_t exponent = bits >> FRACTION_BITS & NOT_FINITE;
  const uint64_t digits = (bits & (unit - 1)) | (exponent > 0 ? unit : 0);
  const uint64_t place = exponent + (exponent == 0) + FJ_UNIT_BIN * 64 - BIAS, shift = place & 63;
  return (FjDigits){digits >> 1 >> (63 - shift), digits << shift, -(bits >> 63),
                    exponent == NOT_FINITE ? -1 : (int64_t)(place >> 6) + 1};
}

FJ_INLINE void fj_sum_add_real(FjSum *sum, double real) {
  const FjDigits digits = fj_digits_of((FjCell){.real = real});
  const int32_t top = (int32_t)digits.top;
  sum->count++;
  sum->flags |= FJ_SUM_REAL;
  if (top < 0) {
    sum->flags |= digits.sign ? FJ_SUM_MINUS_INFINITE : FJ_SUM_INFINITE;
    return;
  }
  if (sum->top < top) fj_sum_raise(sum, top);
  const int32_t bin = top - sum->top + FJ_SUM_BINS - 1;
  if (bin >= 0) fj_wide_add(&sum->bins[bin], fj_wide_of(digits.high, digits.sign));
  if (bin >= 1) fj_wide_add(&sum->bins[bin - 1], fj_wide_of(digits.low, digits.sign));
}

/* Adds each of a column's reals to the sum with its number. */
void fj_sums_add_reals(const FjContext *context, FjSum *sums, const uint32_t *numbers,
                       const FjColumn *reals);

/* Adds a number, or nothing for a NULL. */
FJ_INLINE void fj_sum_add(FjSum *sum, uint8_t type, FjCell cell) {
  assert(type & (FJ_NUMBERS | FJ_NULL));
  if (type == FJ_REAL) fj_sum_add_real(sum, cell.real);
  if (type == FJ_INTEGER) fj_sum_add_integer(sum, cell.integer);
}

FJ_INLINE void fj_sum_merge(FjSum *sum, const FjSum *other) {
  if (sum->top < other->top) fj_sum_raise(sum, other->top);
  const int32_t lost = sum->top - other->top;
  for (int32_t b = 0; b < FJ_SUM_BINS; b++) {
    if (b >= lost) fj_wide_add(&sum->bins[b - lost], other->bins[b]);
  }
  sum->count += other->count;
  sum->flags |= other->flags;
}

/* Makes it the sum of each of its terms, so many times. */
void fj_sum_repeat(FjSum *sum, uint32_t times);

/* The nearest real, or NaN if it has both infinities. */
double fj_sum_real(const FjSum *sum);
/* For a sum of integers alone. False if it does not fit. */
bool fj_sum_integer(const FjSum *sum, int64_t *integer);

#endif
