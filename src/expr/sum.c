#include "src/expr/sum.h"

#include "src/base/machine.h"

enum { BIN_BITS = 64, HALF_BITS = 32, WORDS = FJ_SUM_BINS + 1, RUN_TERMS = 128 };

typedef struct Scattering {
  FjSum *sums;
  const uint32_t *numbers;
  const FjCell *terms;
  uint32_t count;
} Scattering;

/* A run of terms is first cut into digits together. Most then belong in their sum's top two bins. */
FJ_INLINE void sums_scatter_body(const Scattering *shared) {
  const Scattering run = *shared;
  uint64_t highs[2][RUN_TERMS], lows[2][RUN_TERMS];
  int64_t tops[RUN_TERMS];
  for (uint32_t i = 0; i < run.count; i++) {
    const FjDigits digits = fj_digits_of(run.terms[i]);
    const FjWide high = fj_wide_of(digits.high, digits.sign),
                 low = fj_wide_of(digits.low, digits.sign);
    highs[0][i] = high.low, highs[1][i] = high.high;
    lows[0][i] = low.low, lows[1][i] = low.high;
    tops[i] = digits.top;
  }
  for (uint32_t i = 0; i < run.count; i++) {
    FjSum *sum = &run.sums[run.numbers[i]];
    if (__builtin_expect(sum->top != tops[i] || !(sum->flags & FJ_SUM_REAL), false)) {
      fj_sum_add_real(sum, run.terms[i].real);
      continue;
    }
    fj_wide_add(&sum->bins[FJ_SUM_BINS - 1], (FjWide){highs[0][i], highs[1][i]});
    fj_wide_add(&sum->bins[FJ_SUM_BINS - 2], (FjWide){lows[0][i], lows[1][i]});
    sum->count++;
  }
}

FJ_VECTORISED(sums_scatter, sums_scatter_body, Scattering)

void fj_sums_add_reals(const FjContext *context, FjSum *sums, const uint32_t *numbers,
                       const FjColumn *reals) {
  assert(reals->seen == FJ_REAL);
  for (uint32_t first = 0; first < reals->rows; first += RUN_TERMS) {
    sums_scatter(context, &(Scattering){sums, numbers + first, reals->cells + first,
                                        FJ_MIN(RUN_TERMS, reals->rows - first)});
  }
}

void fj_sum_raise(FjSum *sum, int32_t top) {
  const int32_t lost = top - sum->top;
  assert(lost > 0);
  for (int32_t b = 0; b < FJ_SUM_BINS; b++) {
    sum->bins[b] = b + lost < FJ_SUM_BINS ? sum->bins[b + lost] : (FjWide){0};
  }
  sum->top = top;
}

void fj_sum_repeat(FjSum *sum, uint32_t times) {
  assert(times > 0);
  for (FjWide *bin = sum->bins; bin < sum->bins + FJ_SUM_BINS; bin++) {
    const uint64_t lowest = (bin->low & UINT32_MAX) * times;
    const uint64_t carried = ((bin->low >> HALF_BITS) * times + (lowest >> HALF_BITS)) >> HALF_BITS;
    *bin = (FjWide){bin->low * times, bin->high * times + carried};
  }
  sum->count *= times;
}

static uint64_t word_sign(uint64_t word) {
  return -(word >> (BIN_BITS - 1));
}

/* Carries between the bins, and writes the magnitude with its lowest word first. Returns whether the
** sum is negative. */
static bool sum_magnitude(const FjSum *sum, uint64_t words[WORDS]) {
  uint64_t carried = 0;
  for (int32_t b = 0; b < FJ_SUM_BINS; b++) {
    FjWide bin = sum->bins[b];
    fj_wide_add(&bin, (FjWide){carried, word_sign(carried)});
    words[b] = bin.low;
    carried = bin.high;
  }
  words[FJ_SUM_BINS] = carried;
  const uint64_t sign = word_sign(carried);
  bool adds_one = sign != 0;
  for (int32_t w = 0; w < WORDS; w++) {
    words[w] = (words[w] ^ sign) + adds_one;
    adds_one &= words[w] == 0;
  }
  return sign != 0;
}

double fj_sum_real(const FjSum *sum) {
  const bool above = sum->flags & FJ_SUM_INFINITE, below = sum->flags & FJ_SUM_MINUS_INFINITE;
  if (above || below) return above && below ? NAN : above ? INFINITY : -INFINITY;
  uint64_t words[WORDS];
  const bool negative = sum_magnitude(sum, words);
  int32_t first = WORDS - 1;
  while (first >= 0 && words[first] == 0) first--;
  if (first < 0) return 0;
  const int32_t shift = __builtin_clzll(words[first]);
  const uint64_t second = first > 0 ? words[first - 1] : 0;
  uint64_t rest = second << shift;
  for (int32_t w = 0; w + 1 < first; w++) rest |= words[w];
  /* The last bit stands for all those after it, which is enough for the conversion to round rightly. */
  const uint64_t digits = words[first] << shift | second >> 1 >> (BIN_BITS - 1 - shift) | !!rest;
  const int32_t bin = sum->top - (FJ_SUM_BINS - 1) + first;
  const double magnitude = ldexp((double)digits, (bin - FJ_UNIT_BIN) * BIN_BITS - shift);
  return negative ? -magnitude : magnitude;
}

bool fj_sum_integer(const FjSum *sum, int64_t *integer) {
  assert(sum->flags == 0 && (sum->top == 0 || sum->top == FJ_UNIT_BIN));
  const FjWide total = sum->bins[FJ_SUM_BINS - 1];
  *integer = (int64_t)total.low;
  return total.high == word_sign(total.low);
}
