#include "src/index/search_tree.h"

#include <string.h>

#include "src/base/machine.h"

enum { RUNG_BITS = 3, RUNG_WIDTH = 1 << RUNG_BITS, PREFETCHED_RUNGS = 2 };

int64_t *fj_alloc_keys(FjContext *context, uint32_t count) {
  int64_t *keys = fj_alloc(context, (size_t)count + FJ_KEY_PADDING, sizeof *keys);
  if (keys) memset(keys + count, 0, FJ_KEY_PADDING * sizeof *keys);
  return keys;
}

bool fj_ladder_build(FjContext *context, FjLadder *ladder, const int64_t *keys, uint32_t count) {
  *ladder = (FjLadder){.context = context, .keys = keys};
  for (uint32_t rung = 1; count > RUNG_WIDTH && fj_tick(context, 0, count); rung++) {
    count = (count + RUNG_WIDTH - 1) / RUNG_WIDTH;
    int64_t *samples = ladder->rungs[rung] = fj_alloc_keys(context, count);
    if (!samples) return false;
    for (size_t i = 0; i < count; i++) samples[i] = keys[i * RUNG_WIDTH];
    keys = samples;
  }
  return fj_ok(context);
}

void fj_ladder_free(FjLadder *ladder) {
  for (uint32_t rung = 1; ladder->rungs[rung]; rung++) {
    fj_free(ladder->context, ladder->rungs[rung]);
  }
}

/* Each answer lies from its begin to its end. */
typedef struct Descent {
  const FjLadder *ladder;
  const int64_t *targets;
  bool inclusive;
  uint32_t count, top;
  uint32_t begins[FJ_MOST_SEARCHES], ends[FJ_MOST_SEARCHES];
} Descent;

FJ_INLINE void ladder_descend_rung(Descent *descent, uint32_t rung, bool inclusive) {
  const int64_t *keys = rung ? descent->ladder->rungs[rung] : descent->ladder->keys;
  const uint32_t shift = rung * RUNG_BITS;
  const uint32_t partial = (1U << shift) - 1;
  const uint32_t count = descent->count;
  uint32_t passed[FJ_MOST_SEARCHES];
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t first = (descent->begins[i] + partial) >> shift;
    const int64_t live = ((descent->ends[i] + partial) >> shift) - first;
    const FjQuad *samples = (const FjQuad *)(keys + first);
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
    const uint32_t next = passed[i] << shift;
    descent->begins[i] = FJ_MAX(descent->begins[i] + partial, next) - partial;
    descent->ends[i] = FJ_MIN(descent->ends[i], next);
  }
  /* The lowest rungs are too large to stay in the cache. */
  for (uint32_t i = 0; rung > 0 && rung <= PREFETCHED_RUNGS && i < count; i++) {
    const int64_t *below = rung > 1 ? descent->ladder->rungs[rung - 1] : descent->ladder->keys;
    __builtin_prefetch(below + (descent->begins[i] >> (shift - RUNG_BITS)));
    __builtin_prefetch(below + (descent->begins[i] >> (shift - RUNG_BITS)) + RUNG_WIDTH);
  }
}

FJ_INLINE void ladder_descend_body(Descent *descent) {
  for (uint32_t rung = descent->top + 1; rung-- > 0;) {
    if (descent->inclusive) {
      ladder_descend_rung(descent, rung, true);
    } else {
      ladder_descend_rung(descent, rung, false);
    }
  }
}

FJ_VECTORISED(ladder_descend, ladder_descend_body, Descent)

void fj_ladder_search(const FjLadder *ladder, const uint32_t *begins, const uint32_t *ends,
                      const int64_t *targets, bool inclusive, uint32_t count, uint32_t *found) {
  Descent descent;
  descent.ladder = ladder;
  descent.targets = targets;
  descent.inclusive = inclusive;
  descent.count = count;
  uint32_t longest = 2;
  for (uint32_t i = 0; i < count; i++) longest = FJ_MAX(longest, ends[i] - begins[i]);
  descent.top = (uint32_t)(31 - __builtin_clz(longest - 1)) / RUNG_BITS;
  memcpy(descent.begins, begins, count * sizeof *begins);
  memcpy(descent.ends, ends, count * sizeof *ends);
  ladder_descend(ladder->context, &descent);
  memcpy(found, descent.begins, count * sizeof *found);
}
