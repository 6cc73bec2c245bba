#include "src/index/search_tree.h"

#include "src/base/machine.h"

enum { LEVEL_BITS = 3, LEVEL_WIDTH = 1 << LEVEL_BITS, PREFETCHED_LEVELS = 2 };

int64_t *fj_alloc_codes(FjContext *context, uint32_t count) {
  int64_t *codes = fj_alloc(context, (size_t)count + FJ_CODE_PADDING, sizeof *codes);
  if (codes) memset(codes + count, 0, FJ_CODE_PADDING * sizeof *codes);
  return codes;
}

bool fj_search_tree_build(FjContext *context, FjSearchTree *tree, const int64_t *codes,
                          uint32_t count) {
  *tree = (FjSearchTree){.context = context, .codes = codes};
  for (uint32_t level = 1; count > LEVEL_WIDTH && fj_tick(context, 0, count); level++) {
    count = (count + LEVEL_WIDTH - 1) / LEVEL_WIDTH;
    int64_t *samples = tree->levels[level] = fj_alloc_codes(context, count);
    if (!samples) return false;
    for (size_t i = 0; i < count; i++) samples[i] = codes[i * LEVEL_WIDTH];
    codes = samples;
  }
  return fj_ok(context);
}

void fj_search_tree_free(FjSearchTree *tree) {
  for (uint32_t level = 1; tree->levels[level]; level++) {
    fj_free(tree->context, tree->levels[level]);
  }
}

/* Answer i lies from begins[i] to ends[i], and each level brings the two closer. */
typedef struct Descent {
  const FjSearchTree *tree;
  const int64_t *targets;
  bool inclusive;
  uint32_t count, top;
  uint32_t begins[FJ_MOST_SEARCHES], ends[FJ_MOST_SEARCHES];
} Descent;

FJ_INLINE void tree_descend_level(Descent *descent, uint32_t level, bool inclusive) {
  const int64_t *codes = level ? descent->tree->levels[level] : descent->tree->codes;
  const uint32_t shift = level * LEVEL_BITS;
  const uint32_t partial = (1U << shift) - 1;
  const uint32_t count = descent->count;
  uint32_t passed[FJ_MOST_SEARCHES];
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t first = (descent->begins[i] + partial) >> shift;
    const int64_t live = ((descent->ends[i] + partial) >> shift) - first;
    const FjQuad *samples = (const FjQuad *)(codes + first);
    const int64_t target = descent->targets[i];
    const FjQuad low = inclusive ? samples[0] <= target : samples[0] < target;
    const FjQuad high = inclusive ? samples[1] <= target : samples[1] < target;
    const FjQuad sum =
        (low & ((FjQuad){0, 1, 2, 3} < live)) + (high & ((FjQuad){4, 5, 6, 7} < live));
    const FjQuad halves = sum + (FjQuad){sum[2], sum[3], sum[0], sum[1]};
    passed[i] =
        first - (uint32_t)(halves + (FjQuad){halves[1], halves[0], halves[3], halves[2]})[0];
  }
  /* The answer is after the last sample passed, and no later than the next. */
  for (uint32_t i = 0; i < count; i++) {
    assert(descent->begins[i] <= descent->ends[i]);
    const uint32_t next = passed[i] << shift;
    descent->begins[i] = FJ_MAX(descent->begins[i] + partial, next) - partial;
    descent->ends[i] = FJ_MIN(descent->ends[i], next);
  }
  /* The lowest levels are too large to stay in the cache. */
  for (uint32_t i = 0; level > 0 && level <= PREFETCHED_LEVELS && i < count; i++) {
    const int64_t *below = level > 1 ? descent->tree->levels[level - 1] : descent->tree->codes;
    __builtin_prefetch(below + (descent->begins[i] >> (shift - LEVEL_BITS)));
    __builtin_prefetch(below + (descent->begins[i] >> (shift - LEVEL_BITS)) + LEVEL_WIDTH);
  }
}

FJ_INLINE void tree_descend_body(Descent *descent) {
  for (uint32_t level = descent->top + 1; level-- > 0;) {
    if (descent->inclusive) {
      tree_descend_level(descent, level, true);
    } else {
      tree_descend_level(descent, level, false);
    }
  }
}

FJ_VECTORISED(tree_descend, tree_descend_body, Descent)

void fj_search_tree_search(const FjSearchTree *tree, const uint32_t *begins, const uint32_t *ends,
                           const int64_t *targets, bool inclusive, uint32_t count,
                           uint32_t *found) {
  assert(count <= FJ_MOST_SEARCHES);
  Descent descent;
  descent.tree = tree;
  descent.targets = targets;
  descent.inclusive = inclusive;
  descent.count = count;
  uint32_t longest = 2;
  for (uint32_t i = 0; i < count; i++) longest = FJ_MAX(longest, ends[i] - begins[i]);
  descent.top = (uint32_t)(31 - __builtin_clz(longest - 1)) / LEVEL_BITS;
  memcpy(descent.begins, begins, count * sizeof *begins);
  memcpy(descent.ends, ends, count * sizeof *ends);
  tree_descend(tree->context, &descent);
  memcpy(found, descent.begins, count * sizeof *found);
}
