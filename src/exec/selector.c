#include "src/exec/selector.h"

#include "src/base/heap.h"
#include "src/expr/distance.h"

/* A partner, with the value, the distance or the score that it is judged by. */
typedef struct Contender {
  FjValue value;
  uint32_t row;
} Contender;

struct FjSelector {
  const FjIndexCursor *cursor;
  const FjProbeSpec *spec;
  const FjTerm *asof;
  bool descending; /* a larger value is better */
  uint32_t probe_row;
  /* The best partners of that row so far, with the worst on top. An item's key is its place among
  ** the values. */
  FjItem *heap;
  FjValue *values;
  uint32_t count;
  uint8_t **strings; /* copies, for the places whose value is a computed score */
  uint32_t *merged, *spares[FJ_SPARES];
};

FjSelector *fj_selector_open(const FjIndex *index, uint32_t block_rows) {
  FjContext *context = index->context;
  const FjProbeSpec *spec = &index->spec;
  FjSelector *selector = fj_alloc(context, 1, sizeof *selector);
  if (!selector) return NULL;
  *selector = (FjSelector){.spec = spec, .asof = fj_spec_asof(spec)};
  if (selector->asof) {
    selector->descending = selector->asof->kind == FJ_TERM_CLOSEST &&
                           fj_is_upper_bound(fj_term_comparison(selector->asof, FJ_RIGHT));
  } else if (spec->mode == FJ_PROBE_BEST) {
    selector->descending = spec->match.score->largest;
  }
  const size_t limit = spec->limit, spare = block_rows * limit;
  selector->heap = fj_alloc(context, limit, sizeof *selector->heap);
  selector->values = fj_alloc(context, limit, sizeof *selector->values);
  selector->strings = fj_alloc_zeroed(context, limit, sizeof *selector->strings);
  selector->merged = fj_alloc(context, limit + FJ_SPARES * spare, sizeof *selector->merged);
  for (size_t s = 0; selector->merged && s < FJ_SPARES; s++) {
    selector->spares[s] = selector->merged + limit + s * spare;
  }
  return selector;
}

void fj_selector_close(const FjContext *context, FjSelector *selector) {
  if (!selector) return;
  for (uint32_t i = 0; selector->strings && i < selector->spec->limit; i++) {
    fj_free(context, selector->strings[i]);
  }
  fj_free(context, selector->heap);
  fj_free(context, selector->values);
  fj_free(context, (void *)selector->strings);
  fj_free(context, selector->merged);
  fj_free(context, selector);
}

uint32_t *fj_selector_spare(const FjSelector *selector, FjSpare spare) {
  return selector->spares[spare];
}

FJ_INLINE FjValue selector_operand(const FjSelector *selector, FjSide side, uint32_t row) {
  const FjBatch *batch = side == FJ_LEFT ? selector->cursor->probe : selector->cursor->index->batch;
  return fj_column_value(&batch->columns[selector->asof->columns[side]], row);
}

FJ_INLINE Contender selector_contender(const FjSelector *selector, uint32_t row) {
  const FjTerm *asof = selector->asof;
  const FjBatch *build = selector->cursor->index->batch;
  if (selector->spec->mode != FJ_PROBE_BEST) return (Contender){fj_null(), row};
  if (!asof) {
    return (Contender){fj_column_value(&build->columns[selector->spec->match.score->column], row),
                       row};
  }
  if (asof->kind == FJ_TERM_CLOSEST)
    return (Contender){selector_operand(selector, FJ_RIGHT, row), row};
  const FjPairs pair = {{selector->cursor->probe, build}, {&selector->probe_row, &row}, .count = 1};
  return (Contender){fj_pair_distance(asof, &pair, 0), row};
}

/* Of two values at one distance the smaller wins. The exception is a negative integer too far below
** for an exact distance, which comes after the others, and after those of its kind that are nearer. */
static bool selector_overflows(FjValue centre, FjValue value) {
  int64_t gap = 0;
  return (centre.type | value.type) == FJ_INTEGER && value.integer < 0 &&
         __builtin_sub_overflow(centre.integer, value.integer, &gap);
}

static bool selector_tie_before(const FjSelector *selector, uint32_t a, uint32_t b) {
  const FjTerm *asof = selector->asof;
  bool later = selector->spec->mode == FJ_PROBE_LAST || selector->spec->ties == FJ_TIES_LAST;
  if (asof && asof->kind == FJ_TERM_NEAREST && asof->metric == FJ_METRIC_VALUE) {
    const FjValue centre = selector_operand(selector, FJ_LEFT, selector->probe_row);
    const FjValue first = selector_operand(selector, FJ_RIGHT, a);
    const FjValue second = selector_operand(selector, FJ_RIGHT, b);
    const int32_t order = fj_compare(first, second);
    const bool overflows[] = {selector_overflows(centre, first),
                              selector_overflows(centre, second)};
    if (overflows[0] != overflows[1]) return overflows[1];
    if (order != 0) return overflows[0] ? order > 0 : order < 0;
    later |= selector->spec->ties != FJ_TIES_FIRST && fj_compare(first, centre) <= 0;
  }
  return later ? a > b : a < b;
}

FJ_INLINE bool selector_before(const FjSelector *selector, Contender a, Contender b) {
  const int32_t order = selector->spec->match.score
                            ? fj_compare_scores(selector->spec, a.value, b.value)
                            : fj_compare(a.value, b.value);
  return order != 0 ? (order > 0) == selector->descending
                    : selector_tie_before(selector, a.row, b.row);
}

FJ_INLINE Contender selector_held(const FjSelector *selector, FjItem item) {
  return (Contender){selector->values[item.key], item.row};
}

FJ_INLINE bool selector_item_before(const void *state, FjItem a, FjItem b) {
  return selector_before(state, selector_held(state, a), selector_held(state, b));
}

/* Only the host computes strings, so this is on the context's own thread. */
static void selector_copy_string(FjSelector *selector, int64_t place) {
  FjValue *value = &selector->values[place];
  if (!fj_resize(selector->cursor->index->context, (void *)&selector->strings[place],
                 (size_t)value->size + 1, 1)) {
    *value = fj_null();
    return;
  }
  value->bytes = memcpy(selector->strings[place], value->bytes, value->size);
}

FJ_INLINE void selector_offer(FjSelector *selector, uint32_t limit, Contender contender,
                              bool computed) {
  const bool full = selector->count == limit;
  if (full && !selector_before(selector, contender, selector_held(selector, selector->heap[0]))) {
    return;
  }
  const FjItem item = {full ? selector->heap[0].key : selector->count, contender.row};
  selector->values[item.key] = contender.value;
  if (computed && fj_is(contender.value, FJ_STRINGS)) selector_copy_string(selector, item.key);
  if (full) {
    fj_heap_replace(selector->heap, limit, 0, item, selector_item_before, selector);
  } else {
    fj_heap_push(selector->heap, selector->count++, item, selector_item_before, selector);
  }
}

static void selector_finish_row(FjSelector *selector, FjPicks *picks) {
  if (selector->count == 0) return;
  const size_t i = selector->probe_row - selector->cursor->first;
  picks->counts[i] = selector->count;
  for (; selector->count > 0; selector->count--) {
    picks->rows[i * picks->limit + selector->count - 1] = selector->heap[0].row;
    fj_heap_pop(selector->heap, selector->count, selector_item_before, selector);
  }
}

static void selector_take(FjPartnerFinder *finder, const FjPairs *pairs, FjPicks *picks) {
  FjSelector *selector = finder->selector;
  const bool computed = fj_spec_scores_pairs(selector->spec);
  const FjColumn *scores = computed ? fj_partners_score(finder, pairs) : NULL;
  if (computed && !scores) return;
  const uint32_t *probe_rows = pairs->rows[FJ_LEFT], *build_rows = pairs->rows[FJ_RIGHT];
  for (uint32_t p = 0; p < pairs->count; p++) {
    if (probe_rows[p] != selector->probe_row) {
      selector_finish_row(selector, picks);
      selector->probe_row = probe_rows[p];
    }
    if (!computed) {
      selector_offer(selector, picks->limit, selector_contender(selector, build_rows[p]), false);
    } else if (scores->types[p] != FJ_NULL) {
      selector_offer(selector, picks->limit, (Contender){fj_column_value(scores, p), build_rows[p]},
                     true);
    }
  }
}

void fj_selector_select(FjPartnerFinder *finder, FjPicks *picks) {
  FjSelector *selector = finder->selector;
  FjIndexCursor *cursor = finder->cursor;
  const FjIndex *index = cursor->index;
  assert(index->spec.side == FJ_LEFT && picks->limit == selector->spec->limit);
  uint32_t probe_rows[FJ_VECTOR], build_rows[FJ_VECTOR];
  FjListing listing = {cursor, probe_rows, build_rows, .row = cursor->first,
                       .separates_long_rows = true};
  FjPairs pairs = fj_pairs_of(FJ_LEFT, cursor->probe, probe_rows, index->batch, build_rows);
  selector->cursor = cursor;
  selector->probe_row = FJ_NO_ROW;
  while (listing.row < cursor->first + cursor->count && fj_partners_tick(finder, FJ_VECTOR)) {
    listing.count = 0;
    listing.room = FJ_VECTOR;
    index->spec.index->list(index->context, &listing);
    pairs.count = fj_partners_filter(finder, probe_rows, build_rows, listing.count);
    if (pairs.count > 0) selector_take(finder, &pairs, picks);
  }
  selector_finish_row(selector, picks);
}

/* Merges two lists, neither of which is empty, into the selector's own. Returns its length. */
static uint32_t selector_merge_row(FjSelector *selector, uint32_t limit, FjCandidates first,
                                   FjCandidates second) {
  Contender a = selector_contender(selector, first.rows[0]);
  Contender b = selector_contender(selector, second.rows[0]);
  uint32_t count = 0;
  for (uint32_t i = 0, j = 0; count < limit && (i < first.count || j < second.count);) {
    const bool takes_first =
        j == second.count ||
        (i < first.count && (a.row == b.row || selector_before(selector, a, b)));
    const uint32_t row = selector->merged[count++] = takes_first ? a.row : b.row;
    if (count == limit) break;
    if (takes_first && ++i < first.count) a = selector_contender(selector, first.rows[i]);
    if (j < second.count && b.row == row && ++j < second.count) {
      b = selector_contender(selector, second.rows[j]);
    }
  }
  return count;
}

void fj_selector_merge(FjPartnerFinder *finder, FjPicks *picks, const FjPicks *others) {
  FjSelector *selector = finder->selector;
  const size_t limit = picks->limit;
  assert(others->limit == limit && !fj_spec_scores_pairs(selector->spec));
  selector->cursor = finder->cursor;
  for (uint32_t i = 0; i < finder->cursor->count; i++) {
    uint32_t *rows = picks->rows + i * limit;
    FjCandidates merged = {others->rows + i * limit, 1, others->counts[i]};
    if (merged.count == 0) continue;
    if (picks->counts[i] > 0) {
      selector->probe_row = finder->cursor->first + i;
      merged.count = selector_merge_row(selector, picks->limit,
                                        (FjCandidates){rows, 1, picks->counts[i]}, merged);
      merged.rows = selector->merged;
    }
    memcpy(rows, merged.rows, merged.count * sizeof *rows);
    picks->counts[i] = merged.count;
  }
}
