/* Searching the range index. Narrowing leaves each box a stretch of rows, and a walk then goes
** depth first down the tree over that stretch, testing 16 sibling nodes at a time. A count takes a
** node that lies wholly in the box without entering it. A search for the best rows enters the most
** promising sibling first, and gives up on the rest once none can beat the rows that it has. */
#include "src/base/heap.h"
#include "src/base/machine.h"
#include "src/index/range_index.h"

/* A range this short is quicker to scan than to find in the tree. */
enum { SCANNED_ROWS = 4 * FJ_FANOUT };

/* A bit for each child of a node. */
typedef uint32_t Children;

typedef struct Walk {
  const FjRangeIndex *index;
  const FjBoxes *boxes;
  uint32_t box;
  uint32_t wanted, found;
  uint32_t *rows; /* where listed rows go; NULL to count them */
  FjItem *best;
  int64_t mirror; /* xor with -1 turns a search for the greatest into one for the least */
} Walk;

void fj_range_index_narrow(const FjRangeIndex *index, FjBoxes *boxes) {
  const uint32_t count = boxes->count;
  assert(count <= FJ_BLOCK);
  uint32_t *begin = boxes->begin;
  uint32_t *end = boxes->end;
  for (uint32_t d = 0; d < index->dimension_count; d++) {
    for (uint32_t i = 0; i < count; i++) {
      end[i] = boxes->low[d][i] > boxes->high[d][i] ? begin[i] : end[i];
    }
  }
  const uint32_t sorted = index->sorted;
  for (uint32_t d = 0; d < sorted; d++) {
    if (fj_any_but(boxes->low[d], count, INT64_MIN)) {
      fj_search_tree_search(&index->trees[d], begin, end, boxes->low[d], false, count, begin);
    }
    if (fj_any_but(boxes->high[d], count, INT64_MAX)) {
      fj_search_tree_search(&index->trees[d], begin, end, boxes->high[d], true, count, end);
    }
  }
  if (index->reach) {
    fj_search_tree_search(&index->trees[sorted], begin, end, boxes->low[sorted], false, count,
                          begin);
  }
  for (uint32_t i = 0; index->count > 0 && i < count; i++) {
    __builtin_prefetch(&index->rows[begin[i]]);
    __builtin_prefetch(&index->rows[FJ_MAX(end[i], 1) - 1]);
    if (sorted < index->dimension_count) __builtin_prefetch(&index->least[0][sorted][begin[i]]);
  }
}

FJ_INLINE Children walk_children(const Walk *walk, uint32_t level, uint32_t first, bool inside) {
  return fj_range_index_test(walk->index, walk->boxes, walk->box, level, first, inside) &
         fj_range_index_siblings(fj_boxes_stretch(walk->boxes, walk->box), level, first, inside);
}

FJ_INLINE void walk_take(Walk *walk, uint32_t first, Children matches) {
  if (!walk->rows) walk->found += (uint32_t)__builtin_popcount(matches);
  for (; walk->rows && matches; matches &= matches - 1) {
    walk->rows[walk->found++] = walk->index->rows[first + (uint32_t)__builtin_ctz(matches)];
  }
}

FJ_INLINE void walk_all_body(Walk *shared) {
  Walk local = *shared;
  Walk *walk = &local;
  const uint32_t begin = walk->boxes->begin[walk->box];
  const uint32_t end = walk->boxes->end[walk->box];
  if (end - begin <= SCANNED_ROWS) {
    for (uint32_t first = begin; first < end && walk->found < walk->wanted; first += FJ_FANOUT) {
      walk_take(walk, first, walk_children(walk, 0, first, false));
    }
    shared->found = walk->found;
    return;
  }
  uint32_t firsts[FJ_BOX_LEVELS];
  Children pending[FJ_BOX_LEVELS];
  uint32_t first = 0;
  const uint32_t top = fj_range_index_top(fj_boxes_stretch(walk->boxes, walk->box), &first);
  for (uint32_t level = top; walk->found < walk->wanted;) {
    firsts[level] = first;
    pending[level] = walk_children(walk, level, first, false);
    if (level == 0) {
      walk_take(walk, first, pending[0]);
      level++;
    } else if (!walk->rows) {
      const Children whole = pending[level] & walk_children(walk, level, first, true);
      walk->found += (uint32_t)__builtin_popcount(whole) << (level * FJ_FANOUT_BITS);
      pending[level] &= ~whole;
    }
    while (level <= top && !pending[level]) level++;
    if (level > top) break;
    first = (firsts[level] + (uint32_t)__builtin_ctz(pending[level])) * FJ_FANOUT;
    pending[level] &= pending[level] - 1;
    level--;
  }
  shared->found = walk->found;
}

FJ_VECTORISED(walk_all, walk_all_body, Walk)

uint32_t fj_range_index_list(const FjRangeIndex *index, const FjBoxes *boxes, uint32_t i,
                             uint32_t enough, uint32_t *found) {
  if (index->sorted == index->dimension_count) {
    const uint32_t count = FJ_MIN(enough, boxes->end[i] - boxes->begin[i]);
    for (uint32_t k = 0; k < count; k++) found[k] = index->rows[boxes->begin[i] + k];
    return count;
  }
  Walk walk = {.index = index, .boxes = boxes, .box = i, .wanted = enough, .rows = found};
  walk_all(index->context, &walk);
  return FJ_MIN(walk.found, enough);
}

void fj_range_index_count(const FjRangeIndex *index, const FjBoxes *boxes, uint32_t *counts) {
  if (index->wavelet.codes) {
    fj_wavelet_count(index->context, &index->wavelet, boxes->begin, boxes->end,
                     boxes->low[index->sorted], boxes->high[index->sorted], boxes->count, counts);
    return;
  }
  for (uint32_t i = 0; i < boxes->count; i++) {
    counts[i] = boxes->end[i] - boxes->begin[i];
    if (index->sorted == index->dimension_count) continue;
    Walk walk = {.index = index, .boxes = boxes, .box = i, .wanted = UINT32_MAX};
    walk_all(index->context, &walk);
    counts[i] = walk.found;
  }
}

FJ_INLINE bool item_before(const void *state, FjItem a, FjItem b) {
  (void)state;
  return (a.key < b.key) | ((a.key == b.key) & (a.row < b.row));
}

/* No row under the node comes before this, in the mirrored order. */
FJ_INLINE FjItem walk_bound(const Walk *walk, uint32_t level, uint32_t node) {
  const FjRangeIndex *index = walk->index;
  int64_t *const *bounds = walk->mirror ? index->most[level] : index->least[level];
  const int64_t key = index->search == FJ_SEARCH_BY_VALUE ? bounds[0][node] : 0;
  return (FjItem){key ^ walk->mirror,
                  (uint32_t)(bounds[index->dimension_count][node] ^ walk->mirror)};
}

/* The best rows so far are a heap with the worst on top, which a better row replaces. */
FJ_INLINE void walk_offer(Walk *walk, FjItem item) {
  if (walk->found == walk->wanted) {
    fj_heap_replace(walk->best, walk->found, 0, item, item_before, NULL);
  } else {
    fj_heap_push(walk->best, walk->found++, item, item_before, NULL);
  }
}

FJ_INLINE void walk_best_body(Walk *walk) {
  uint32_t firsts[FJ_BOX_LEVELS];
  Children pending[FJ_BOX_LEVELS];
  uint32_t first = 0;
  const uint32_t top = fj_range_index_top(fj_boxes_stretch(walk->boxes, walk->box), &first);
  firsts[top] = first;
  pending[top] = walk_children(walk, top, first, false);
  for (uint32_t level = top; level <= top;) {
    FjItem bound = {INT64_MAX, UINT32_MAX};
    uint32_t chosen = 0;
    for (Children rest = pending[level]; rest; rest &= rest - 1) {
      const uint32_t child = (uint32_t)__builtin_ctz(rest);
      const FjItem item = walk_bound(walk, level, firsts[level] + child);
      const bool better = !item_before(NULL, bound, item);
      chosen = better ? child : chosen;
      bound.key = better ? item.key : bound.key;
      bound.row = better ? item.row : bound.row;
    }
    if (!pending[level] ||
        (walk->found == walk->wanted && !item_before(NULL, bound, walk->best[0]))) {
      level++;
      continue;
    }
    pending[level] &= ~(1U << chosen);
    if (level == 0) {
      walk_offer(walk, bound);
    } else {
      first = (firsts[level] + chosen) * FJ_FANOUT;
      firsts[--level] = first;
      pending[level] = walk_children(walk, level, first, false);
    }
  }
}

FJ_VECTORISED(walk_best, walk_best_body, Walk)

uint32_t fj_range_index_best(const FjRangeIndex *index, const FjBoxes *boxes, uint32_t i,
                             bool descending, uint32_t wanted, FjItem *best) {
  if (boxes->begin[i] == boxes->end[i]) return 0;
  assert(fj_search_is_ranked(index->search) && !fj_range_index_in_order(index) && wanted > 0);
  Walk walk = {index, boxes, i, wanted, .best = best, .mirror = descending ? -1 : 0};
  walk_best(index->context, &walk);
  for (uint32_t left = walk.found; left > 0; left--) {
    fj_heap_pop(best, left, item_before, NULL);
    const uint32_t position = best[left - 1].row ^ (uint32_t)walk.mirror;
    best[left - 1].row = index->listed ? index->listed[position] : position;
  }
  return walk.found;
}
