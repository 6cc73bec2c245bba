/* Counts the codes within bounds in any stretch of an array, in logarithmic time: a wavelet matrix.
**
** Codes become ranks. Each level holds one bit of every rank, from the top bit down, and then moves
** the ranks with a 0 there ahead of those with a 1. Counting the 1s before each end of a stretch
** tells where its two halves lie on the next level. */
#ifndef FJ_WAVELET_H
#define FJ_WAVELET_H

#include "src/index/search_tree.h"

typedef struct FjWaveletWord {
  uint32_t bits, ones_before;
} FjWaveletWord;

typedef struct FjWavelet {
  int64_t *codes; /* distinct, sorted */
  FjSearchTree tree;
  uint32_t distinct, count, levels;
  FjWaveletWord *words;
} FjWavelet;

bool fj_wavelet_build(FjContext *context, FjWavelet *wavelet, const int64_t *codes, uint32_t count);
void fj_wavelet_free(const FjContext *context, FjWavelet *wavelet);

/* For up to FJ_MOST_SEARCHES stretches. Bounds are inclusive. Safe on any thread. */
void fj_wavelet_count(const FjContext *context, const FjWavelet *wavelet, const uint32_t *begins,
                      const uint32_t *ends, const int64_t *lows, const int64_t *highs,
                      uint32_t count, uint32_t *counts);

#endif
