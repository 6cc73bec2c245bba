/* Building the range index. range_search.c has the searches. */
#include "src/index/range_index.h"

#include "src/base/parallel.h"

enum { TILE_SPLIT = 4, CODE_LOOKAHEAD = 16 };

static_assert((int)FJ_BLOCK <= FJ_MOST_SEARCHES, "a block of boxes is searched at once");
static_assert((int)FJ_FANOUT <= FJ_CODE_PADDING, "the last node's children are loaded whole");

typedef struct RangeBuild {
  FjRangeIndex *index;
  const FjHashIndex *groups;
  const FjDimension *dimensions, *dimension;
  uint32_t *positions; /* of each row, unless they are the rows' own numbers */
  FjItem *items;
  uint32_t level, which;
  uint32_t *starts; /* of the segments to sort */
  uint32_t segments, tile;
} RangeBuild;

static bool dimension_is_band(const FjDimension *dimension) {
  return dimension->has_low && dimension->has_high;
}

void fj_range_index_arrange(FjDimension *dimensions, uint32_t dimension_count, FjSearch search) {
  if (dimension_count != 2 || search == FJ_SEARCH_BY_VALUE || search == FJ_SEARCH_BY_DISTANCE)
    return;
  if (dimension_is_band(&dimensions[0]) || !dimensions[1].has_high) return;
  const FjDimension first = dimensions[1];
  dimensions[1] = dimensions[0];
  dimensions[0] = first;
}

/* Whether many spans, which are sorted by their starts, reach past hundreds of other starts. */
static bool range_spans_pile_up(const RangeBuild *build) {
  enum { DEPTH = 256, STEP = 61, RARE = 64 };
  const FjRangeIndex *index = build->index;
  const FjColumn *starts = build->dimensions[0].column, *ends = build->dimensions[1].column;
  uint64_t deep = 0;
  for (uint32_t s = 0; s < build->segments; s++) {
    for (uint32_t i = build->starts[s]; i + DEPTH < build->starts[s + 1]; i += STEP) {
      deep += fj_compare(fj_column_value(ends, index->rows[i]),
                         fj_column_value(starts, index->rows[i + DEPTH])) >= 0;
    }
  }
  return deep * STEP * RARE > index->count;
}

static bool range_should_tile(const RangeBuild *build) {
  const FjRangeIndex *index = build->index;
  const FjDimension *dimensions = build->dimensions;
  const FjPolicy tiling = index->context->tuning.tiling;
  if (index->dimension_count == 1 || tiling == FJ_NEVER) return false;
  const uint32_t unsorted = index->dimension_count - index->sorted;
  if (tiling == FJ_ALWAYS || unsorted > 1) return true;
  if (unsorted == 0 || index->search == FJ_SEARCH_COUNT) return false;
  if (index->search == FJ_SEARCH_BY_DISTANCE) {
    return dimensions->is_axis || index->dimension_count > 2 || range_spans_pile_up(build);
  }
  return index->search == FJ_SEARCH_BY_POSITION || index->search == FJ_SEARCH_BY_ORDER ||
         dimension_is_band(&dimensions[index->sorted]);
}

/* The code of rows[i], while the next rows up to `end` are prefetched. */
FJ_INLINE int64_t range_code(const FjDimension *dimension, const uint32_t *rows, uint32_t i,
                             uint32_t end) {
  fj_dimension_prefetch(dimension, rows[FJ_MIN(i + 2 * CODE_LOOKAHEAD, end - 1)], 0);
  fj_dimension_prefetch(dimension, rows[FJ_MIN(i + CODE_LOOKAHEAD, end - 1)], 1);
  return fj_dimension_code(dimension, rows[i]);
}

static void range_key_task(void *job, uint32_t first, uint32_t end) {
  const RangeBuild *build = job;
  const FjDimension dimension = *build->dimension;
  const uint32_t *rows = build->index->rows;
  for (uint32_t i = first; i < end; i++) {
    build->items[i] = (FjItem){range_code(&dimension, rows, i, end), rows[i]};
  }
}

static const FjDimension *range_widest_axis(const RangeBuild *build, uint32_t begin, uint32_t end) {
  const FjDimension *widest = build->dimension;
  double width = 0;
  for (uint32_t d = 0; d < build->index->dimension_count; d++) {
    if (!build->dimensions[d].is_axis) continue;
    const FjCell *cells = build->dimensions[d].column->cells;
    double least = INFINITY, most = -INFINITY;
    for (uint32_t i = begin; i < end; i++) {
      least = FJ_MIN(least, cells[build->index->rows[i]].real);
      most = FJ_MAX(most, cells[build->index->rows[i]].real);
    }
    if (most - least > width) {
      width = most - least;
      widest = &build->dimensions[d];
    }
  }
  return widest;
}

/* Each segment of places is split where it is widest, so that tiles stay round whatever the shape of
** the data. */
static void range_axis_key_task(void *job, uint32_t first, uint32_t end) {
  RangeBuild build = *(const RangeBuild *)job;
  for (uint32_t s = first; s < end; s++) {
    build.dimension = range_widest_axis(&build, build.starts[s], build.starts[s + 1]);
    range_key_task(&build, build.starts[s], build.starts[s + 1]);
  }
}

static void range_reorder_task(void *job, uint32_t first, uint32_t end) {
  const RangeBuild *build = job;
  int64_t *codes = build->index->least[0][0];
  for (uint32_t i = first; i < end; i++) build->index->rows[i] = build->items[i].row;
  for (uint32_t i = first; i < end; i++) codes[i] = build->items[i].key;
}

/* Cuts groups into segments at multiples of the tile size, and drops the empty ones. */
static void range_segment_task(void *job, uint32_t first, uint32_t end) {
  RangeBuild *build = job;
  const uint32_t *starts = build->groups->starts;
  for (uint32_t g = first; g < end; g++) {
    for (uint64_t at = starts[g]; at < starts[g + 1]; at += build->tile - at % build->tile) {
      build->starts[build->segments++] = (uint32_t)at;
    }
  }
}

/* With `any_axis`, the dimension is an axis, for which each segment may take another. */
static void range_sort_round(RangeBuild *build, const FjDimension *dimension, uint32_t tile,
                             bool any_axis) {
  FjRangeIndex *index = build->index;
  FjContext *context = index->context;
  build->dimension = dimension;
  build->tile = tile;
  build->segments = 0;
  const uint32_t groups = build->groups->group_limit;
  if (!fj_parallel_rows(context, groups, FJ_IN_ORDER, range_segment_task, build)) return;
  build->starts[build->segments] = index->count;
  if (any_axis) {
    fj_parallel_rows(context, build->segments, FJ_FANOUT * TILE_SPLIT, range_axis_key_task, build);
  } else {
    fj_parallel_rows(context, index->count, 2, range_key_task, build);
  }
  fj_sort_segments(context, build->items, build->starts, build->segments);
  fj_parallel_rows(context, index->count, 1, range_reorder_task, build);
}

static void range_codes_task(void *job, uint32_t first, uint32_t end) {
  const RangeBuild *build = job;
  int64_t *codes = build->index->least[0][build->which];
  const uint32_t *rows = build->index->rows;
  for (uint32_t i = first; i < end; i++) {
    codes[i] = build->dimension   ? range_code(build->dimension, rows, i, end)
               : build->positions ? build->positions[rows[i]]
                                  : rows[i];
  }
}

/* Fills in level 0 for one dimension, or with the rows' positions if `dimension` is NULL. */
static bool range_fill_codes(RangeBuild *build, uint32_t which, const FjDimension *dimension) {
  FjRangeIndex *index = build->index;
  build->which = which;
  build->dimension = dimension;
  if (!index->least[0][which]) {
    index->least[0][which] = index->most[0][which] = fj_alloc_codes(index->context, index->count);
  }
  return fj_parallel_rows(index->context, index->count, 2, range_codes_task, build);
}

/* Whether a dimension rises with the first, as the ends of intervals that never nest do. */
static bool range_dimension_rises(const RangeBuild *build, uint32_t which) {
  const int64_t *codes = build->index->least[0][which];
  for (uint32_t s = 0; s < build->segments; s++) {
    for (uint32_t i = build->starts[s] + 1; i < build->starts[s + 1]; i++) {
      if (codes[i] < codes[i - 1]) return false;
    }
  }
  return true;
}

static void range_order(RangeBuild *build, const FjDimension *dimensions) {
  FjRangeIndex *index = build->index;
  FjContext *context = index->context;
  const uint32_t count = index->dimension_count;
  build->items = fj_alloc(context, index->count, sizeof *build->items);
  build->starts = fj_alloc(context, (size_t)index->count + 1, sizeof *build->starts);
  index->least[0][0] = index->most[0][0] = fj_alloc_codes(context, index->count);
  range_sort_round(build, &dimensions[0], UINT32_MAX, false);
  index->sorted = 1;
  for (uint32_t d = 1; d < count && range_fill_codes(build, d, &dimensions[d]); d++) {
    if (index->sorted == d && range_dimension_rises(build, d)) index->sorted++;
  }
  if (range_should_tile(build)) {
    fj_count_path(context, FJ_PATH_TILING);
    uint32_t tile = FJ_FANOUT;
    while ((uint64_t)tile * TILE_SPLIT < build->groups->largest) tile *= TILE_SPLIT;
    if (dimensions->is_axis) range_sort_round(build, dimensions, UINT32_MAX, true);
    for (uint32_t round = 1; tile > FJ_FANOUT; round++, tile /= TILE_SPLIT) {
      range_sort_round(build, &dimensions[round % count], tile, dimensions[round % count].is_axis);
    }
    for (uint32_t d = 0; d < count; d++) range_fill_codes(build, d, &dimensions[d]);
    index->sorted = 0;
  }
  fj_free(context, build->items);
  fj_free(context, build->starts);
}

static void range_boxes_task(void *job, uint32_t first, uint32_t end) {
  const RangeBuild *build = job;
  const FjRangeIndex *index = build->index;
  const uint32_t children = fj_range_index_nodes(index, build->level - 1);
  const int64_t *child_least = index->least[build->level - 1][build->which];
  const int64_t *child_most = index->most[build->level - 1][build->which];
  for (uint32_t node = first; node < end; node++) {
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (uint32_t c = node * FJ_FANOUT; c < FJ_MIN(children, (node + 1) * FJ_FANOUT); c++) {
      least = FJ_MIN(least, child_least[c]);
      most = FJ_MAX(most, child_most[c]);
    }
    index->least[build->level][build->which][node] = least;
    index->most[build->level][build->which][node] = most;
  }
}

static void range_build_boxes(RangeBuild *build, uint32_t which) {
  FjRangeIndex *index = build->index;
  FjContext *context = index->context;
  build->which = which;
  for (build->level = 1; fj_range_index_nodes(index, build->level - 1) > FJ_FANOUT;
       build->level++) {
    const uint32_t nodes = fj_range_index_nodes(index, build->level);
    index->least[build->level][which] = fj_alloc_codes(context, nodes);
    index->most[build->level][which] = fj_alloc_codes(context, nodes);
    fj_parallel_rows(context, nodes, FJ_FANOUT, range_boxes_task, build);
  }
}

static void range_reach_task(void *job, uint32_t first, uint32_t end) {
  const RangeBuild *build = job;
  const uint32_t *starts = build->groups->starts;
  const int64_t *codes = build->index->least[0][build->index->sorted];
  for (uint32_t g = first; g < end; g++) {
    int64_t most = INT64_MIN;
    for (uint32_t i = starts[g]; i < starts[g + 1]; i++) {
      build->index->reach[i] = most = FJ_MAX(most, codes[i]);
    }
  }
}

/* Fills in the positions, after the last dimension. */
static void range_fill_positions(RangeBuild *build) {
  const FjRangeIndex *index = build->index;
  if (index->listed) {
    build->positions = fj_alloc(index->context, build->groups->keys.batch->rows, sizeof(uint32_t));
    for (uint32_t i = 0; build->positions && i < index->count; i++) {
      build->positions[index->listed[i]] = i;
    }
  }
  range_fill_codes(build, index->dimension_count, NULL);
  fj_free(index->context, build->positions);
}

bool fj_range_index_build(FjContext *context, FjRangeIndex *index, const FjHashIndex *groups,
                          const FjDimension *dimensions, uint32_t dimension_count,
                          FjSearch search) {
  *index = (FjRangeIndex){.context = context, .search = search, .rows = groups->members};
  index->count = fj_hash_index_listed(groups);
  if (index->count == 0) return fj_ok(context);
  fj_count_path(context, FJ_PATH_RANGE_INDEX);
  assert(dimension_count > 0 && dimension_count <= FJ_MAX_DIMENSIONS);
  index->dimension_count = dimension_count;
  RangeBuild build = {.index = index, .groups = groups, .dimensions = dimensions};
  if (search == FJ_SEARCH_BY_ORDER) {
    index->listed = fj_alloc(context, index->count, sizeof *index->listed);
    if (!index->listed) return false;
    memcpy(index->listed, index->rows, index->count * sizeof *index->listed);
  }
  range_order(&build, dimensions);
  const uint32_t sorted = index->sorted;
  for (uint32_t d = 0; d < sorted; d++) {
    fj_search_tree_build(context, &index->trees[d], index->least[0][d], index->count);
  }
  if (fj_range_index_in_order(index)) return fj_ok(context);
  if (fj_search_is_ranked(search)) range_fill_positions(&build);
  for (uint32_t d = 0; d <= dimension_count && index->least[0][d]; d++) {
    if (d >= sorted || (d == 0 && search == FJ_SEARCH_BY_VALUE)) range_build_boxes(&build, d);
  }
  if (sorted == 0 || sorted == dimension_count || !fj_ok(context)) return fj_ok(context);
  if (search == FJ_SEARCH_COUNT && dimension_count == sorted + 1) {
    fj_wavelet_build(context, &index->wavelet, index->least[0][sorted], index->count);
  } else if (dimensions[0].has_high && dimensions[sorted].has_low) {
    index->reach = fj_alloc_codes(context, index->count);
    fj_parallel_rows(context, groups->group_limit, 1, range_reach_task, &build);
    fj_search_tree_build(context, &index->trees[sorted], index->reach, index->count);
  }
  return fj_ok(context);
}

void fj_range_index_free(FjRangeIndex *index) {
  for (uint32_t level = 0; level < FJ_BOX_LEVELS; level++) {
    for (uint32_t d = 0; d <= index->dimension_count; d++) {
      fj_free(index->context, index->least[level][d]);
      if (level > 0) fj_free(index->context, index->most[level][d]);
    }
  }
  for (uint32_t d = 0; d < index->dimension_count; d++) fj_search_tree_free(&index->trees[d]);
  fj_free(index->context, index->listed);
  fj_free(index->context, index->reach);
  fj_wavelet_free(index->context, &index->wavelet);
}
