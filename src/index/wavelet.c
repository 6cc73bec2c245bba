#include "src/index/wavelet.h"

#include "src/base/machine.h"
#include "src/base/parallel.h"
#include "src/base/sort.h"

enum { WORD_BITS = 32 };

typedef struct WaveletBuild {
  FjWavelet *wavelet;
  const int64_t *codes;
  FjItem *items;
  uint32_t *ranks, *ones; /* the ranks with a 0 in this level's bit, and those with a 1 */
  uint32_t level, zero_count, one_count;
} WaveletBuild;

static FjWaveletWord *wavelet_level(const FjWavelet *wavelet, uint32_t level) {
  return wavelet->words + (size_t)level * (wavelet->count / WORD_BITS + 1);
}

static void wavelet_items_task(void *job, uint32_t first, uint32_t end) {
  const WaveletBuild *build = job;
  for (uint32_t i = first; i < end; i++) build->items[i] = (FjItem){build->codes[i], i};
}

static void wavelet_rank_task(void *job, uint32_t first, uint32_t end) {
  const WaveletBuild *build = job;
  FjWavelet *wavelet = build->wavelet;
  for (uint32_t i = first; i < end; i++) {
    assert(i == 0 || build->items[i - 1].key <= build->items[i].key);
    wavelet->distinct += i == 0 || build->items[i].key != build->items[i - 1].key;
    wavelet->codes[wavelet->distinct - 1] = build->items[i].key;
    build->ranks[build->items[i].row] = wavelet->distinct - 1;
  }
}

static void wavelet_level_task(void *job, uint32_t first_word, uint32_t end_word) {
  WaveletBuild *build = job;
  FjWaveletWord *words = wavelet_level(build->wavelet, build->level);
  const uint32_t level = build->level;
  uint32_t zeros = build->zero_count;
  uint32_t ones = build->one_count;
  for (uint32_t w = first_word; w < end_word; w++) {
    FjWaveletWord word = {0, ones};
    const uint32_t count = FJ_MIN(WORD_BITS, build->wavelet->count - w * WORD_BITS);
    for (uint32_t b = 0; b < count; b++) {
      const uint32_t rank = build->ranks[w * WORD_BITS + b];
      const uint32_t bit = rank >> level & 1;
      word.bits |= bit << b;
      build->ranks[zeros] = build->ones[ones] = rank;
      zeros += 1 - bit;
      ones += bit;
    }
    words[w] = word;
  }
  build->zero_count = zeros;
  build->one_count = ones;
}

bool fj_wavelet_build(FjContext *context, FjWavelet *wavelet, const int64_t *codes,
                      uint32_t count) {
  WaveletBuild build = {.wavelet = wavelet, .codes = codes};
  fj_count_path(context, FJ_PATH_WAVELET);
  wavelet->count = count;
  build.items = fj_alloc(context, count, sizeof *build.items);
  if (fj_parallel_rows(context, count, 1, wavelet_items_task, &build)) {
    fj_sort(context, build.items, count);
  }
  wavelet->codes =
      fj_parallel_alloc_zeroed(context, (size_t)count + FJ_CODE_PADDING, sizeof *wavelet->codes);
  build.ranks = fj_alloc(context, count, sizeof *build.ranks);
  fj_parallel_rows(context, count, FJ_IN_ORDER, wavelet_rank_task, &build);
  fj_free(context, build.items);
  fj_search_tree_build(context, &wavelet->tree, wavelet->codes, wavelet->distinct);
  const uint32_t words = count / WORD_BITS + 1;
  wavelet->levels = (uint32_t)(WORD_BITS - __builtin_clz(wavelet->distinct | 1));
  wavelet->words = fj_alloc(context, (size_t)words * wavelet->levels, sizeof *wavelet->words);
  build.ones = fj_alloc(context, count, sizeof *build.ones);
  for (build.level = wavelet->levels; build.level-- > 0;) {
    build.zero_count = build.one_count = 0;
    if (!fj_parallel_rows(context, words, FJ_IN_ORDER, wavelet_level_task, &build)) break;
    memcpy(build.ranks + build.zero_count, build.ones, build.one_count * sizeof *build.ones);
  }
  fj_free(context, build.ranks);
  fj_free(context, build.ones);
  return fj_ok(context);
}

void fj_wavelet_free(const FjContext *context, FjWavelet *wavelet) {
  fj_search_tree_free(&wavelet->tree);
  fj_free(context, wavelet->codes);
  fj_free(context, wavelet->words);
}

/* Counts, in each stretch, the ranks below a limit. */
typedef struct WaveletDescent {
  const FjWavelet *wavelet;
  uint32_t count;
  uint32_t begins[FJ_MOST_SEARCHES], ends[FJ_MOST_SEARCHES];
  uint32_t limits[FJ_MOST_SEARCHES], below[FJ_MOST_SEARCHES];
} WaveletDescent;

FJ_INLINE uint32_t wavelet_ones_before(const FjWaveletWord *words, uint32_t at) {
  const FjWaveletWord word = words[at / WORD_BITS];
  return word.ones_before + (uint32_t)__builtin_popcount(word.bits & ((1U << at % WORD_BITS) - 1));
}

FJ_INLINE void wavelet_descend_body(WaveletDescent *descent) {
  const FjWavelet *wavelet = descent->wavelet;
  for (uint32_t level = wavelet->levels; level-- > 0;) {
    const FjWaveletWord *words = wavelet_level(wavelet, level);
    const uint32_t zeros = wavelet->count - wavelet_ones_before(words, wavelet->count);
    for (uint32_t i = 0; i < descent->count; i++) {
      const uint32_t begin_ones = wavelet_ones_before(words, descent->begins[i]);
      const uint32_t end_ones = wavelet_ones_before(words, descent->ends[i]);
      const uint32_t begin_zeros = descent->begins[i] - begin_ones;
      const uint32_t end_zeros = descent->ends[i] - end_ones;
      const uint32_t one = -(descent->limits[i] >> level & 1);
      descent->below[i] += one & (end_zeros - begin_zeros);
      descent->begins[i] = (one & (zeros + begin_ones)) | (~one & begin_zeros);
      descent->ends[i] = (one & (zeros + end_ones)) | (~one & end_zeros);
    }
  }
}

FJ_VECTORISED(wavelet_descend, wavelet_descend_body, WaveletDescent)

void fj_wavelet_count(const FjContext *context, const FjWavelet *wavelet, const uint32_t *begins,
                      const uint32_t *ends, const int64_t *lows, const int64_t *highs,
                      uint32_t count, uint32_t *counts) {
  assert(count <= FJ_MOST_SEARCHES);
  for (uint32_t i = 0; i < count; i++) counts[i] = ends[i] - begins[i];
  for (uint32_t upper = 0; upper < 2; upper++) {
    const int64_t *bounds = upper ? highs : lows;
    if (!fj_any_but(bounds, count, upper ? INT64_MAX : INT64_MIN)) continue;
    WaveletDescent descent = {.wavelet = wavelet, .count = count};
    for (uint32_t i = 0; i < count; i++) descent.ends[i] = wavelet->distinct;
    fj_search_tree_search(&wavelet->tree, descent.begins, descent.ends, bounds, upper, count,
                          descent.limits);
    memcpy(descent.begins, begins, count * sizeof *begins);
    memcpy(descent.ends, ends, count * sizeof *ends);
    wavelet_descend(context, &descent);
    for (uint32_t i = 0; i < count; i++) {
      counts[i] -= upper ? ends[i] - begins[i] - descent.below[i] : descent.below[i];
    }
  }
}
