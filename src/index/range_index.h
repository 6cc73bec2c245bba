/* The range index finds the rows of a group whose codes lie in a box: a range on each dimension.
**
** The rows stand in one array, group by group. Over it is a tree in which each node has the
** bounding box of 16 consecutive nodes below it. A search skips the nodes that miss its box, and a
** search for the best rows also skips those that cannot beat what it has. The order inside a group
** decides how tight the boxes are:
**
** - Sorted by the first dimension, a search tree finds the exact range on it and on any that rise
**   with it. It suits one more with a single bound, as a node that meets the box has a match.
** - Tiled, the group is split on each dimension in turn, as in a k-d tree.
**
** For intervals (start <= a, end >= b) the running maximum of the ends gives a second search, which
** mostly leaves so few rows that the tree is not needed. */
#ifndef FJ_RANGE_INDEX_H
#define FJ_RANGE_INDEX_H

#include "src/base/sort.h"
#include "src/index/dimension.h"
#include "src/index/hash_index.h"
#include "src/index/wavelet.h"

enum {
  FJ_MAX_DIMENSIONS = 6,
  FJ_FANOUT_BITS = 4,
  FJ_FANOUT = 1 << FJ_FANOUT_BITS,
  FJ_BOX_LEVELS = 8
};

/* What the index will be asked. */
typedef enum FjSearch {
  FJ_SEARCH_LIST,
  FJ_SEARCH_COUNT,
  FJ_SEARCH_BY_POSITION, /* the best rows, by position */
  FJ_SEARCH_BY_VALUE,    /* the best rows, by the first dimension and then by position */
  FJ_SEARCH_BY_ORDER,    /* the best rows, in the order in which the groups listed them */
  FJ_SEARCH_BY_DISTANCE  /* the best rows, through a distance tree */
} FjSearch;

static inline bool fj_search_is_ranked(FjSearch search) {
  return search != FJ_SEARCH_LIST && search != FJ_SEARCH_COUNT;
}

/* A search for each of a block of probe rows. */
typedef struct FjBoxes {
  uint32_t count;
  uint32_t begin[FJ_BLOCK], end[FJ_BLOCK]; /* in the array of rows */
  int64_t low[FJ_MAX_DIMENSIONS][FJ_BLOCK], high[FJ_MAX_DIMENSIONS][FJ_BLOCK];
} FjBoxes;

static inline FjBounds fj_boxes_bounds(FjBoxes *boxes, uint32_t dimension) {
  return (FjBounds){boxes->low[dimension], boxes->high[dimension]};
}

/* A part of the array of rows. */
typedef struct FjStretch {
  uint32_t begin, end;
} FjStretch;

FJ_INLINE FjStretch fj_boxes_stretch(const FjBoxes *boxes, uint32_t i) {
  return (FjStretch){boxes->begin[i], boxes->end[i]};
}

typedef struct FjRangeIndex {
  FjContext *context;
  FjSearch search;
  uint32_t dimension_count;
  uint32_t sorted; /* how many leading dimensions are sorted, so that narrowing deals with them */
  uint32_t *rows;  /* the groups' members, reordered */
  uint32_t count;
  uint32_t *listed; /* BY_ORDER: the members as they were, whose places here serve as positions */
  /* By level and dimension. Level 0 has the rows' codes. A ranked search adds one for positions. */
  int64_t *least[FJ_BOX_LEVELS][FJ_MAX_DIMENSIONS + 1], *most[FJ_BOX_LEVELS][FJ_MAX_DIMENSIONS + 1];
  int64_t *reach; /* the running maximum, in each group, of the first unsorted dimension */
  FjSearchTree trees[FJ_MAX_DIMENSIONS]; /* over the sorted dimensions, and then `reach` */
  FjWavelet wavelet;
} FjRangeIndex;

/* Of two dimensions, puts first the better one to sort by. An as-of search keeps its order. */
void fj_range_index_arrange(FjDimension *dimensions, uint32_t dimension_count, FjSearch search);

/* Reorders the members of the groups, which must be listed. An empty index has no dimensions. */
bool fj_range_index_build(FjContext *context, FjRangeIndex *index, const FjHashIndex *groups,
                          const FjDimension *dimensions, uint32_t dimension_count, FjSearch search);
void fj_range_index_free(FjRangeIndex *index);

/* Narrows each begin and end as far as the sorted dimensions can. The searches below need boxes
** that have been narrowed. This and they are safe on any thread. */
void fj_range_index_narrow(const FjRangeIndex *index, FjBoxes *boxes);

/* Whether narrowing leaves just the matches, in the order that the search wants. */
static inline bool fj_range_index_in_order(const FjRangeIndex *index) {
  return index->dimension_count == 0 ||
         (index->dimension_count == index->sorted && index->search == FJ_SEARCH_BY_VALUE);
}

/* How many nodes a level has. The index must not be empty. */
static inline uint32_t fj_range_index_nodes(const FjRangeIndex *index, uint32_t level) {
  return (uint32_t)(((uint64_t)(index->count - 1) >> (level * FJ_FANOUT_BITS)) + 1);
}

/* The lowest level at which 16 sibling nodes, from `*first`, cover a stretch that has rows. */
FJ_INLINE uint32_t fj_range_index_top(FjStretch stretch, uint32_t *first) {
  const uint32_t differing = stretch.begin ^ (stretch.end - 1);
  const uint32_t level = (uint32_t)(31 - __builtin_clz(differing | 1)) / FJ_FANOUT_BITS;
  *first = stretch.begin >> (level * FJ_FANOUT_BITS) & ~(uint32_t)(FJ_FANOUT - 1);
  return level;
}

/* A bit for each of the 16 nodes from `first` that has rows in the stretch, or with `inside` has no
** others. */
FJ_INLINE uint32_t fj_range_index_siblings(FjStretch stretch, uint32_t level, uint32_t first,
                                           bool inside) {
  const uint32_t shift = level * FJ_FANOUT_BITS;
  const uint32_t partial = (1U << shift) - 1;
  const uint32_t begin = (stretch.begin + (inside ? partial : 0)) >> shift;
  const uint32_t end = (stretch.end + (inside ? 0 : partial)) >> shift;
  const uint32_t skipped = FJ_MIN(FJ_MAX(begin, first) - first, FJ_FANOUT);
  const uint32_t taken = FJ_MIN(FJ_MAX(end, first) - first, FJ_FANOUT);
  return ((1U << taken) - 1) & ~((1U << skipped) - 1);
}

/* A bit for each of the 16 nodes from `first` that meets box i, or with `inside` lies within it. */
FJ_INLINE uint32_t fj_range_index_test(const FjRangeIndex *index, const FjBoxes *boxes, uint32_t i,
                                       uint32_t level, uint32_t first, bool inside) {
  enum { QUAD = 4 };
  FjQuad missed = {0};
  for (uint32_t d = index->sorted; d < index->dimension_count; d++) {
    const FjQuad *lower = (const FjQuad *)((inside ? index->least : index->most)[level][d] + first);
    const FjQuad *upper = (const FjQuad *)((inside ? index->most : index->least)[level][d] + first);
    for (uint32_t q = 0; q < FJ_FANOUT / QUAD; q++) {
      missed |= ((lower[q] < boxes->low[d][i]) | (upper[q] > boxes->high[d][i])) &
                ((FjQuad){1, 2, 4, 8} << (q * QUAD));
    }
  }
  return ~(uint32_t)(missed[0] | missed[1] | missed[2] | missed[3]);
}

/* Writes the matches of a box narrowed to at most `octets` times 8 rows, in order and without a
** branch, to room for that many. Returns how many. */
FJ_INLINE uint32_t fj_range_index_list_few(const FjRangeIndex *index, const FjBoxes *boxes,
                                           uint32_t i, uint32_t octets, uint32_t *sorted) {
  const uint32_t begin = boxes->begin[i];
  assert(octets * 8 <= FJ_FANOUT && boxes->end[i] - begin <= octets * 8);
  const uint32_t matches =
      fj_range_index_test(index, boxes, i, 0, begin, false) & ((1U << (boxes->end[i] - begin)) - 1);
  FjOctet rows[FJ_FANOUT / 8];
  FjOctet smaller[FJ_FANOUT / 8] = {{0}};
  for (uint32_t o = 0; o < octets; o++) {
    const FjOctet bits = (FjOctet){1, 2, 4, 8, 16, 32, 64, 128} << (o * 8);
    rows[o] = ((const FjOctet *)(index->rows + begin))[o] | (FjOctet)((bits & matches) == 0);
  }
  for (uint32_t k = 0; k < octets * 8; k++) {
    for (uint32_t o = 0; o < octets; o++) smaller[o] -= (FjOctet)(rows[k / 8][k % 8] < rows[o]);
  }
  for (uint32_t k = 0; k < octets * 8; k++) sorted[smaller[k / 8][k % 8]] = rows[k / 8][k % 8];
  return (uint32_t)__builtin_popcount(matches);
}

/* Writes the matches of box i in no special order, and may stop at `enough`. Returns how many.
** `found` has room for the group and FJ_SEARCH_SLACK more. */
enum { FJ_SEARCH_SLACK = 16 };
uint32_t fj_range_index_list(const FjRangeIndex *index, const FjBoxes *boxes, uint32_t i,
                             uint32_t enough, uint32_t *found);
/* Writes the rows of the best `wanted` matches of box i to `best`, best first. */
uint32_t fj_range_index_best(const FjRangeIndex *index, const FjBoxes *boxes, uint32_t i,
                             bool descending, uint32_t wanted, FjItem *best);
void fj_range_index_count(const FjRangeIndex *index, const FjBoxes *boxes, uint32_t *counts);

#endif
