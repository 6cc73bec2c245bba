#include "src/index/distance_tree.h"

#include "src/base/heap.h"
#include "src/base/machine.h"
#include "src/base/parallel.h"

/* An estimate is out by less than this share of itself, plus the search's own slack. */
#define ESTIMATE_ERROR 0x1p-46
/* Beyond these, squares overflow or lose digits. */
#define LARGEST_ESTIMATE 0x1p500
#define SMALLEST_SLACK 0x1p-500
/* The rounding of sines and cosines moves a point on the unit sphere by less than this. */
#define GLOBE_SLACK 0x1p-46

/* A visit orders a node among its siblings: it has the bits of the estimate, but for the last four,
** which number the sibling. A span that may meet the probe's has its best position instead. */
#define NO_VISIT INT64_MAX
#define POSITION_VISITS (INT64_C(1) << (32 + FJ_FANOUT_BITS))
enum { SIBLING = FJ_FANOUT - 1 };

typedef struct TreeLevel {
  FjDistanceTree *tree;
  const FjColumn *axes;
  uint32_t level;
} TreeLevel;

typedef struct NearestSearch {
  const FjDistanceTree *tree;
  const FjBoxes *boxes;
  uint32_t box, origin;
  FjCoordinates probe;
  double low[FJ_MOST_AXES], high[FJ_MOST_AXES];
  double slack;
  uint32_t mirror; /* xor with all ones puts later rows first */
  uint32_t wanted, found;
  FjItem *best;     /* a heap of estimates and mirrored rows, with the worst on top */
  int64_t furthest; /* no later visit can lead to a better row */
  int64_t doubtful; /* from this one on, a node may hold no more than ties with the worst row */
} NearestSearch;

/* A coordinate as a real, with an instant in nanoseconds. */
static double tree_real(FjValue value) {
  if (value.type == FJ_REAL) return value.real;
  if (value.type != FJ_TEXT) return (double)value.integer;
  const FjValue epoch = {FJ_INSTANT, .integer = 0};
  const FjValue apart = fj_instants_apart(value, epoch);
  const double unit = apart.type == FJ_INTEGER ? 1 : (double)FJ_MICROSECOND;
  return (double)apart.integer * (fj_compare(value, epoch) < 0 ? -unit : unit);
}

/* A node's least value on an axis, or its greatest. Those of its later siblings follow. */
FJ_INLINE double *tree_side(const FjDistanceTree *tree, uint32_t axes, uint32_t level,
                            uint32_t node, uint32_t axis, bool greatest) {
  const uint32_t sides = level == 0 && axes > 1 ? 1 : 2;
  const size_t row = ((size_t)(node / FJ_FANOUT) * axes + axis) * sides + greatest * (sides - 1);
  return tree->boxes[level] + row * FJ_FANOUT + node % FJ_FANOUT;
}

FJ_INLINE FjCoordinates tree_coordinates(const FjDistanceTree *tree, uint32_t row) {
  return fj_coordinates(tree->term, FJ_RIGHT, tree->index->batch, row);
}

static FjCoordinates tree_first_coordinates(const FjDistanceTree *tree, uint32_t level,
                                            uint32_t node) {
  return tree_coordinates(tree, tree->ranges->rows[node << (level * FJ_FANOUT_BITS)]);
}

static void tree_rows_task(void *job, uint32_t first, uint32_t end) {
  const TreeLevel *build = job;
  const FjDistanceTree *tree = build->tree;
  for (uint32_t i = first; i < end; i++) {
    const uint32_t row = tree->ranges->rows[i];
    for (uint32_t a = 0; tree->axes > 1 && a < tree->axes; a++) {
      *tree_side(tree, tree->axes, 0, i, a, false) = build->axes[a].cells[row].real;
    }
    for (uint32_t p = 0; tree->axes == 1 && p < 2; p++) {
      const FjColumn *column = &tree->index->batch->columns[tree->term[p].columns[FJ_RIGHT]];
      *tree_side(tree, 1, 0, i, 0, p) = tree_real(fj_column_value(column, row));
    }
  }
}

/* The parts in which two rows agree. */
static uint32_t tree_agreement(const FjDistanceTree *tree, const FjCoordinates *first,
                               const FjCoordinates *second) {
  uint32_t parts = 0;
  for (uint32_t p = 0; p < tree->term->part_count; p++) {
    const FjValue a = first->parts[p], b = second->parts[p];
    parts |= (uint32_t)(a.type == b.type && fj_compare(a, b) == 0) << p;
  }
  return parts;
}

static uint32_t tree_all_parts(const FjDistanceTree *tree) {
  return (1U << tree->term->part_count) - 1;
}

/* Whether the row at this place is a duplicate of the one before it, and later. */
static bool tree_repeats(const FjDistanceTree *tree, uint32_t i) {
  const uint32_t *rows = tree->ranges->rows;
  if (*tree_side(tree, tree->axes, 0, i, 0, false) !=
      *tree_side(tree, tree->axes, 0, i - 1, 0, false)) {
    return false;
  }
  const FjCoordinates earlier = tree_coordinates(tree, rows[i - 1]),
                      own = tree_coordinates(tree, rows[i]);
  return rows[i - 1] < rows[i] && tree_agreement(tree, &earlier, &own) == tree_all_parts(tree);
}

/* If no other condition can reject a row, only the first k of its duplicates can be chosen, or the
** last k. The sorts have left most duplicates together and in order. */
static void tree_duplicates_task(void *job, uint32_t first, uint32_t end) {
  const FjDistanceTree *tree = ((const TreeLevel *)job)->tree;
  const uint32_t *starts = tree->index->groups.starts, limit = tree->index->spec.limit;
  const uint32_t behind = tree->index->spec.ties == FJ_TIES_LAST ? limit : 0;
  for (uint32_t g = first; g < end; g++) {
    for (uint32_t i = starts[g] + 1, earlier = 0; i < starts[g + 1]; i++) {
      earlier = tree_repeats(tree, i) ? earlier + 1 : 0;
      if (earlier < limit) continue;
      tree->live[0][(i - behind) / FJ_FANOUT] &= (uint16_t) ~(1U << (i - behind) % FJ_FANOUT);
    }
  }
}

static void tree_mark_live(TreeLevel *build, uint32_t nodes) {
  const FjDistanceTree *tree = build->tree;
  const FjIndex *index = tree->index;
  uint16_t *live = tree->live[build->level];
  memset(live, build->level > 0 ? 0 : UINT8_MAX, (nodes / FJ_FANOUT + 1) * sizeof *live);
  for (uint32_t node = 0; build->level > 0 && node < nodes; node++) {
    live[node / FJ_FANOUT] |=
        (uint16_t)((tree->live[build->level - 1][node] != 0) << node % FJ_FANOUT);
  }
  if (build->level > 0 || tree->bounded || fj_index_filters(index)) return;
  fj_parallel_rows(index->context, index->groups.group_limit, FJ_IN_ORDER, tree_duplicates_task,
                   build);
}

/* The parts in which the rows under some nodes all agree. */
static uint8_t tree_shared_parts(const FjDistanceTree *tree, uint32_t level, uint32_t begin,
                                 uint32_t end) {
  const FjCoordinates first = tree_first_coordinates(tree, level, begin);
  uint32_t shared = tree_all_parts(tree);
  for (uint32_t node = begin; node < end && shared; node++) {
    const FjCoordinates own = tree_first_coordinates(tree, level, node);
    if (level > 0) shared &= tree->shared[level][node];
    shared &= tree_agreement(tree, &first, &own);
  }
  return (uint8_t)shared;
}

static void tree_boxes_task(void *job, uint32_t first, uint32_t end) {
  const TreeLevel *build = job;
  const FjDistanceTree *tree = build->tree;
  const uint32_t level = build->level, children = fj_range_index_nodes(tree->ranges, level - 1);
  for (uint32_t node = first; node < end; node++) {
    const uint32_t begin = node * FJ_FANOUT, count = FJ_MIN(FJ_FANOUT, children - begin);
    for (uint32_t a = 0; a < tree->axes; a++) {
      const double *lows = tree_side(tree, tree->axes, level - 1, begin, a, false);
      const double *highs = tree_side(tree, tree->axes, level - 1, begin, a, true);
      double least = INFINITY, most = -INFINITY;
      for (uint32_t c = 0; c < count; c++) {
        least = FJ_MIN(least, lows[c]);
        most = FJ_MAX(most, highs[c]);
      }
      *tree_side(tree, tree->axes, level, node, a, false) = least;
      *tree_side(tree, tree->axes, level, node, a, true) = most;
    }
    tree->shared[level][node] = tree_shared_parts(tree, level - 1, begin, begin + count);
  }
}

static void tree_reach_task(void *job, uint32_t first, uint32_t end) {
  const FjDistanceTree *tree = job;
  const uint32_t *starts = tree->index->groups.starts;
  for (uint32_t g = first; g < end; g++) {
    double most = -INFINITY;
    for (uint32_t i = starts[g]; i < starts[g + 1]; i++) {
      if (i % FJ_FANOUT == 0) tree->reach[i / FJ_FANOUT] = most;
      most = FJ_MAX(most, *tree_side(tree, 1, 0, i, 0, true));
    }
  }
}

bool fj_distance_tree_build(FjDistanceTree *tree, const FjIndex *index, const FjRangeIndex *ranges,
                            const FjColumn *axes) {
  FjContext *context = index->context;
  const FjMatch *match = &index->spec.match;
  const FjTerm *term = fj_match_asof(match);
  assert(index->side == FJ_RIGHT && ranges->search == FJ_SEARCH_BY_DISTANCE);
  *tree =
      (FjDistanceTree){index, ranges, term, .axes = fj_term_is_place(term) ? fj_axes_of(term) : 1};
  for (uint32_t t = 0; t < match->term_count; t++) {
    tree->bounded |= !fj_term_is_key(&match->terms[t]) && match->terms[t].kind != FJ_TERM_NEAREST;
  }
  fj_count_path(context, FJ_PATH_DISTANCE_TREE);
  TreeLevel build = {tree, axes, 0};
  for (uint32_t nodes = ranges->count; nodes > 0 && fj_ok(context); build.level++) {
    const uint32_t level = build.level;
    const size_t sides = (size_t)tree->axes * (level == 0 && tree->axes > 1 ? 1 : 2);
    tree->boxes[level] = fj_parallel_alloc_zeroed(context, (nodes / FJ_FANOUT + 1) * sides,
                                                  FJ_FANOUT * sizeof(double));
    if (level > 0) tree->shared[level] = fj_alloc(context, nodes, 1);
    tree->live[level] = fj_alloc(context, nodes / FJ_FANOUT + 1, sizeof(uint16_t));
    if (fj_parallel_rows(context, nodes, level > 0 ? 4 * FJ_FANOUT : 4,
                         level > 0 ? tree_boxes_task : tree_rows_task, &build)) {
      tree_mark_live(&build, nodes);
    }
    nodes = nodes > FJ_FANOUT ? fj_range_index_nodes(ranges, level + 1) : 0;
  }
  if (tree->axes > 1 || ranges->sorted == 0) return fj_ok(context);
  fj_count_path(context, FJ_PATH_SORTED_SPANS);
  tree->reach = fj_alloc(context, fj_range_index_nodes(ranges, 1), sizeof *tree->reach);
  return fj_parallel_rows(context, index->groups.group_limit, 1, tree_reach_task, tree);
}

void fj_distance_tree_free(const FjContext *context, FjDistanceTree *tree) {
  for (uint32_t level = 0; level < FJ_BOX_LEVELS; level++) {
    fj_free(context, tree->boxes[level]);
    fj_free(context, tree->shared[level]);
    fj_free(context, tree->live[level]);
  }
  fj_free(context, tree->reach);
}

static FjValue search_distance(const NearestSearch *search, uint32_t mirrored_row) {
  const FjCoordinates own = tree_coordinates(search->tree, mirrored_row ^ search->mirror);
  return fj_coordinates_distance(search->tree->term, &search->probe, &own);
}

/* A row whose estimate is above this is certainly further than one with that estimate. */
FJ_INLINE double search_margin(const NearestSearch *search, double estimate) {
  return estimate * (1 + ESTIMATE_ERROR) + search->slack;
}

static bool search_truly_before(const NearestSearch *search, uint32_t a, uint32_t b) {
  const int32_t order = fj_compare(search_distance(search, a), search_distance(search, b));
  return order != 0 ? order < 0 : a < b;
}

FJ_INLINE bool search_before(const void *state, FjItem a, FjItem b) {
  const NearestSearch *search = state;
  const double first = (FjCell){a.key}.real, second = (FjCell){b.key}.real;
  if (search_margin(search, first) < second) return true;
  return search_margin(search, second) >= first && search_truly_before(search, a.row, b.row);
}

/* The best positions under these siblings, each of which is to be mirrored. */
FJ_INLINE const int64_t *search_positions(const NearestSearch *search, uint32_t level,
                                          uint32_t node) {
  const FjRangeIndex *ranges = search->tree->ranges;
  return (search->mirror ? ranges->most : ranges->least)[level][ranges->dimension_count] + node;
}

/* No row under the node has a smaller true distance than this. */
static FjValue search_true_bound(const NearestSearch *search, uint32_t level, uint32_t node) {
  const FjDistanceTree *tree = search->tree;
  if (tree->term->metric == FJ_METRIC_POINT) {
    double gaps[FJ_MOST_AXES] = {0};
    for (uint32_t a = 0; a < tree->axes; a++) {
      const double least = *tree_side(tree, tree->axes, level, node, a, false);
      const double most = *tree_side(tree, tree->axes, level, node, a, true);
      const double at = search->low[a];
      gaps[a] = at < least ? least - at : at > most ? at - most : 0;
    }
    return fj_real(fj_length(gaps));
  }
  const uint32_t shared = tree->shared[level][node];
  if (shared == 0) return fj_integer(0);
  const FjCoordinates first = tree_first_coordinates(tree, level, node);
  if (shared == tree_all_parts(tree)) {
    return fj_coordinates_distance(tree->term, &search->probe, &first);
  }
  const uint32_t part = shared >> 1;
  return tree->axes > 1 ? fj_integer(0)
                        : fj_span_gap(part, search->probe.parts[part], first.parts[part]);
}

/* Whether the node is sure to have no row that beats the worst, which spares a search from looking
** at every one of many duplicates. */
static bool search_cannot_improve(const NearestSearch *search, uint32_t level, uint32_t node) {
  const uint32_t worst = search->best->row;
  const int32_t order =
      fj_compare(search_true_bound(search, level, node), search_distance(search, worst));
  return order != 0 ? order > 0
                    : ((uint32_t)*search_positions(search, level, node) ^ search->mirror) > worst;
}

/* Places are estimated by the squares of their distances. */
FJ_INLINE int64_t search_visit_at(uint32_t axes, double estimate) {
  return (FjCell){.real = axes > 1 ? estimate * estimate : estimate}.integer;
}

/* Whether the span at this place overlaps the probe's by more than any rounding. */
FJ_INLINE bool search_surely_meets(const NearestSearch *search, uint32_t node) {
  const double start = *tree_side(search->tree, 1, 0, node, 0, false);
  const double end = *tree_side(search->tree, 1, 0, node, 0, true);
  return start < search->high[0] - search->slack && search->low[0] + search->slack < end;
}

FJ_INLINE void search_offer(NearestSearch *search, uint32_t axes, int64_t visit, uint32_t node) {
  const uint32_t row = search->tree->ranges->rows[node];
  const double bound = visit < POSITION_VISITS ? 0 : (FjCell){visit & ~SIBLING}.real;
  const double estimate = axes > 1 ? sqrt(bound) : bound;
  const FjItem item = {(FjCell){.real = FJ_MIN(estimate, LARGEST_ESTIMATE)}.integer,
                       row ^ search->mirror};
  if (search->found < search->wanted) {
    fj_heap_push(search->best, search->found++, item, search_before, search);
    if (search->found < search->wanted) return;
  } else if (search_before(search, item, search->best[0])) {
    fj_heap_replace(search->best, search->found, 0, item, search_before, search);
  } else {
    return;
  }
  const double worst = (FjCell){search->best->key}.real;
  const double margin = search_margin(search, worst), surely_nearer = worst - (margin - worst);
  search->furthest = search_visit_at(axes, margin < LARGEST_ESTIMATE ? margin : INFINITY) | SIBLING;
  search->doubtful = surely_nearer > 0 ? search_visit_at(axes, surely_nearer) : 0;
  if (axes == 1 && worst == 0 &&
      ((search->best->row == item.row && search_surely_meets(search, node)) ||
       fj_compare(search_distance(search, search->best->row), fj_integer(0)) == 0)) {
    search->furthest = (int64_t)search->best->row << FJ_FANOUT_BITS;
  }
}

/* Sets the visits of the 16 siblings from `first`. A gap between equal infinities is NaN, which the
** comparisons turn into 0. */
FJ_INLINE void search_estimate(const NearestSearch *search, uint32_t axes, FjStretch stretch,
                               uint32_t level, uint32_t first, int64_t *restrict visits) {
  const FjDistanceTree *tree = search->tree;
  const uint64_t open =
      fj_range_index_siblings(stretch, level, first, false) & tree->live[level][first / FJ_FANOUT] &
      (tree->bounded
           ? fj_range_index_test(tree->ranges, search->boxes, search->box, level, first, false)
           : UINT32_MAX);
  const double *lows = tree_side(tree, axes, level, first, 0, false);
  const double *highs = tree_side(tree, axes, level, first, 0, true);
  const size_t stride = (size_t)(tree_side(tree, axes, level, first, 1, false) - lows);
  const int64_t *positions = search_positions(search, level, first);
  const int64_t mirror = search->mirror;
#pragma GCC unroll 1
  for (size_t c = 0; c < FJ_FANOUT; c++) {
    double bound = 0;
    for (uint32_t a = 0; a < axes; a++) {
      const double above = lows[a * stride + c] - search->high[a];
      const double below = search->low[a] - highs[a * stride + c];
      const double some = above > 0 ? above : 0, gap = below > some ? below : some;
      bound += axes > 1 ? gap * gap : gap;
    }
    int64_t visit = 0;
    memcpy(&visit, &bound, sizeof visit);
    if (axes == 1) visit |= ((positions[c] ^ mirror) << FJ_FANOUT_BITS) & -(int64_t)(visit == 0);
    visit = (visit & ~SIBLING) | (((int64_t)c ^ mirror) & SIBLING);
    visits[c] = visit | (int64_t)(((open >> c & 1) - 1) >> 1);
  }
}

/* The least visit from `from` on. If there is none, the result is above `furthest`. */
FJ_INLINE uint64_t search_next_visit(const int64_t *visits, uint64_t from) {
  uint64_t least = (uint64_t)NO_VISIT - from;
#pragma GCC unroll 1
  for (size_t c = 0; c < FJ_FANOUT; c++) least = FJ_MIN(least, (uint64_t)visits[c] - from);
  return least + from;
}

FJ_INLINE void search_walk(NearestSearch *search, uint32_t axes, FjStretch stretch) {
  int64_t visits[FJ_BOX_LEVELS][FJ_FANOUT];
  uint64_t next[FJ_BOX_LEVELS];
  uint32_t firsts[FJ_BOX_LEVELS];
  uint32_t first = 0;
  const uint32_t top = fj_range_index_top(stretch, &first);
  for (uint32_t level = top; level <= top; level--) {
    search_estimate(search, axes, stretch, level, firsts[level] = first, visits[level]);
    next[level] = 0;
    while (true) {
      const int64_t visit = (int64_t)search_next_visit(visits[level], next[level]);
      if (visit > search->furthest) {
        if (++level > top) return;
        continue;
      }
      next[level] = (uint64_t)visit + 1;
      const uint32_t node = firsts[level] + (((uint32_t)visit ^ search->mirror) & SIBLING);
      if (level == 0) {
        search_offer(search, axes, visit, node);
      } else if (visit < search->doubtful || !search_cannot_improve(search, level, node)) {
        first = node * FJ_FANOUT;
        break;
      }
    }
  }
}

/* Walks the 16 rows round the origin, and then those before and after them that may be as near. */
FJ_INLINE void search_walk_spans(NearestSearch *search, FjStretch all) {
  const FjDistanceTree *tree = search->tree;
  FjStretch stretches[3] = {all, {0, 0}, {0, 0}};
  double gaps[3] = {0};
  if (tree->reach) {
    const uint32_t first = search->origin & ~(uint32_t)(FJ_FANOUT - 1), next = first + FJ_FANOUT;
    stretches[0] = (FjStretch){FJ_MAX(all.begin, first), FJ_MIN(all.end, next)};
    stretches[1] = (FjStretch){all.begin, first};
    stretches[2] = (FjStretch){next, all.end};
    gaps[1] = search->low[0] - tree->reach[first / FJ_FANOUT];
    if (next < all.end) gaps[2] = *tree_side(tree, 1, 0, next, 0, false) - search->high[0];
  }
#pragma GCC unroll 1
  for (uint32_t s = 0; s < 3; s++) {
    const int64_t visit = gaps[s] > 0 ? search_visit_at(1, gaps[s]) & ~SIBLING : 0;
    if (stretches[s].begin < stretches[s].end && visit <= search->furthest) {
      search_walk(search, 1, stretches[s]);
    }
  }
}

FJ_INLINE void search_nearest_body(NearestSearch *search) {
  const FjStretch all = fj_boxes_stretch(search->boxes, search->box);
  switch (search->tree->axes) {
  case 1: search_walk_spans(search, all); break;
  case 2: search_walk(search, 2, all); break;
  default: search_walk(search, FJ_MOST_AXES, all);
  }
}

FJ_VECTORISED(search_nearest, search_nearest_body, NearestSearch)

static void search_locate(NearestSearch *search) {
  const FjTerm *term = search->tree->term;
  search->slack = term->metric == FJ_METRIC_GEO ? GLOBE_SLACK : SMALLEST_SLACK;
  if (fj_term_is_place(term)) {
    fj_axes_locate(term, &search->probe, search->low);
    memcpy(search->high, search->low, sizeof search->high);
    return;
  }
  for (uint32_t p = 0; p < 2; p++) {
    const double end = *(p == 0 ? search->high : search->low) = tree_real(search->probe.parts[p]);
    /* Large integers are rounded on their way to reals. */
    if (isfinite(end)) search->slack += fabs(end) * 0x1p-50;
  }
}

void fj_distance_tree_seek(const FjDistanceTree *tree, const FjIndexCursor *cursor,
                           const FjDimension *starts, const FjBoxes *boxes, uint32_t *origins) {
  const uint32_t count = boxes->count;
  if (!tree->reach) {
    memcpy(origins, boxes->begin, count * sizeof *origins);
    return;
  }
  int64_t low[FJ_BLOCK] = {0}, high[FJ_BLOCK];
  for (uint32_t i = 0; i < FJ_BLOCK; i++) high[i] = INT64_MAX;
  const FjColumn ends =
      fj_column_slice(&cursor->probe->columns[tree->term->columns[FJ_LEFT]], cursor->first, count);
  fj_dimension_compare(starts, FJ_LE, &ends, (FjBounds){low, high});
  fj_search_tree_search(tree->ranges->trees, boxes->begin, boxes->end, high, true, count, origins);
  for (uint32_t i = 0; i < count; i++) origins[i] -= origins[i] > boxes->begin[i];
}

uint32_t fj_distance_tree_nearest(const FjDistanceTree *tree, const FjIndexCursor *cursor,
                                  const FjBoxes *boxes, uint32_t i, uint32_t origin,
                                  bool descending, uint32_t wanted, FjItem *best) {
  assert(boxes->begin[i] <= origin && origin < boxes->end[i] && wanted > 0);
  NearestSearch search = {tree,
                          boxes,
                          i,
                          origin,
                          fj_coordinates(tree->term, FJ_LEFT, cursor->probe, cursor->first + i),
                          .mirror = descending ? UINT32_MAX : 0,
                          .wanted = wanted,
                          .best = best,
                          .furthest = NO_VISIT - 1,
                          .doubtful = NO_VISIT};
  search_locate(&search);
  search_nearest(tree->index->context, &search);
  for (uint32_t left = search.found; left > 1; left--) {
    fj_heap_pop(best, left, search_before, &search);
  }
  for (uint32_t k = 0; k < search.found; k++) best[k].row ^= search.mirror;
  return search.found;
}
