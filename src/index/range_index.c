/* Building the inequality index. range_search.c has the searches. */
#include "src/index/range_index.h"

#include "src/base/parallel.h"

enum { TILE_SPLIT = 4, CODE_LOOKAHEAD = 16 };

typedef struct RangesBuild {
  FjRanges *ranges;
  const FjGroups *groups;
  const FjAxis *axis;
  FjItem *items;
  uint32_t level, dimension;
  uint32_t *starts; /* of the segments to sort */
  uint32_t segments, tile;
} RangesBuild;

static bool axis_is_band(const FjAxis *axis) {
  return axis->has_low && axis->has_high;
}

void fj_ranges_arrange(FjAxis *axes, uint32_t axis_count, FjSearch search) {
  if (axis_count != 2 || search == FJ_SEARCH_BY_VALUE || axis_is_band(&axes[0])) return;
  if (axes[1].has_high) {
    const FjAxis first = axes[1];
    axes[1] = axes[0];
    axes[0] = first;
  }
}

static bool ranges_should_tile(const FjRanges *ranges, const FjAxis *axes) {
  const FjDebug *debug = &ranges->context->debug;
  if (ranges->axis_count == 1 || debug->sorted) return false;
  const uint32_t unsettled = ranges->axis_count - ranges->settled;
  if (debug->tiled || unsettled > 1) return true;
  if (unsettled == 0 || ranges->search == FJ_SEARCH_COUNT) return false;
  return ranges->search == FJ_SEARCH_BY_POSITION || axis_is_band(&axes[ranges->settled]);
}

/* The code of rows[i], with the rows up to `end` loaded in good time. */
FJ_INLINE int64_t ranges_code(const FjAxis *axis, const uint32_t *rows, uint32_t i, uint32_t end) {
  fj_axis_prefetch(axis, rows[FJ_MIN(i + 2 * CODE_LOOKAHEAD, end - 1)], 0);
  fj_axis_prefetch(axis, rows[FJ_MIN(i + CODE_LOOKAHEAD, end - 1)], 1);
  return fj_axis_code(axis, rows[i]);
}

static void ranges_key_task(void *job, uint32_t first, uint32_t end) {
  const RangesBuild *build = job;
  const FjAxis axis = *build->axis;
  const uint32_t *rows = build->ranges->rows;
  for (uint32_t i = first; i < end; i++) {
    build->items[i] = (FjItem){ranges_code(&axis, rows, i, end), rows[i]};
  }
}

static void ranges_reorder_task(void *job, uint32_t first, uint32_t end) {
  const RangesBuild *build = job;
  int64_t *codes = build->ranges->least[0][0];
  for (uint32_t i = first; i < end; i++) build->ranges->rows[i] = build->items[i].row;
  for (uint32_t i = first; i < end; i++) codes[i] = build->items[i].key;
}

/* Cuts groups into segments at multiples of the tile size, and drops the empty ones. */
static void ranges_segment_task(void *job, uint32_t first, uint32_t end) {
  RangesBuild *build = job;
  const uint32_t *starts = build->groups->starts;
  for (uint32_t g = first; g < end; g++) {
    for (uint64_t at = starts[g]; at < starts[g + 1]; at += build->tile - at % build->tile) {
      build->starts[build->segments++] = (uint32_t)at;
    }
  }
}

static void ranges_sort_round(RangesBuild *build, const FjAxis *axis, uint32_t tile) {
  FjRanges *ranges = build->ranges;
  FjContext *context = ranges->context;
  build->axis = axis;
  build->tile = tile;
  build->segments = 0;
  fj_parallel_rows(context, ranges->count, 2, ranges_key_task, build);
  if (!fj_parallel_rows(context, build->groups->group_limit, FJ_IN_ORDER, ranges_segment_task,
                        build)) {
    return;
  }
  build->starts[build->segments] = ranges->count;
  fj_sort_segments(context, build->items, build->starts, build->segments);
  fj_parallel_rows(context, ranges->count, 1, ranges_reorder_task, build);
}

static void ranges_codes_task(void *job, uint32_t first, uint32_t end) {
  const RangesBuild *build = job;
  int64_t *codes = build->ranges->least[0][build->dimension];
  const uint32_t *rows = build->ranges->rows;
  for (uint32_t i = first; i < end; i++) {
    codes[i] = build->axis ? ranges_code(build->axis, rows, i, end) : rows[i];
  }
}

/* Fills in the lowest level of one axis; with no axis, the positions. */
static bool ranges_fill_codes(RangesBuild *build, uint32_t dimension, const FjAxis *axis) {
  FjRanges *ranges = build->ranges;
  build->dimension = dimension;
  build->axis = axis;
  if (!ranges->least[0][dimension]) {
    ranges->least[0][dimension] = ranges->most[0][dimension] =
        fj_alloc_keys(ranges->context, ranges->count);
  }
  return fj_parallel_rows(ranges->context, ranges->count, 2, ranges_codes_task, build);
}

/* Whether an axis rises with the first, as the ends of intervals that never nest do. */
static bool ranges_axis_rises(const RangesBuild *build, uint32_t dimension) {
  const int64_t *codes = build->ranges->least[0][dimension];
  for (uint32_t s = 0; s < build->segments; s++) {
    for (uint32_t i = build->starts[s] + 1; i < build->starts[s + 1]; i++) {
      if (codes[i] < codes[i - 1]) return false;
    }
  }
  return true;
}

static void ranges_order(RangesBuild *build, const FjAxis *axes) {
  FjRanges *ranges = build->ranges;
  FjContext *context = ranges->context;
  build->items = fj_alloc(context, ranges->count, sizeof *build->items);
  build->starts = fj_alloc(context, (size_t)ranges->count + 1, sizeof *build->starts);
  ranges->least[0][0] = ranges->most[0][0] = fj_alloc_keys(context, ranges->count);
  ranges_sort_round(build, &axes[0], UINT32_MAX);
  ranges->settled = 1;
  for (uint32_t a = 1; a < ranges->axis_count && ranges_fill_codes(build, a, &axes[a]); a++) {
    if (ranges->settled == a && ranges_axis_rises(build, a)) ranges->settled++;
  }
  if (ranges_should_tile(ranges, axes)) {
    uint32_t tile = FJ_FANOUT;
    while ((uint64_t)tile * TILE_SPLIT < build->groups->largest) tile *= TILE_SPLIT;
    for (uint32_t round = 1; tile > FJ_FANOUT; round++, tile /= TILE_SPLIT) {
      ranges_sort_round(build, &axes[round % ranges->axis_count], tile);
    }
    for (uint32_t a = 0; a < ranges->axis_count; a++) ranges_fill_codes(build, a, &axes[a]);
    ranges->settled = 0;
  }
  fj_free(context, build->items);
  fj_free(context, build->starts);
}

static uint32_t ranges_nodes(const FjRanges *ranges, uint32_t level) {
  return (uint32_t)(((uint64_t)(ranges->count - 1) >> (level * FJ_FANOUT_BITS)) + 1);
}

static void ranges_boxes_task(void *job, uint32_t first, uint32_t end) {
  const RangesBuild *build = job;
  const FjRanges *ranges = build->ranges;
  const uint32_t children = ranges_nodes(ranges, build->level - 1);
  const int64_t *child_least = ranges->least[build->level - 1][build->dimension];
  const int64_t *child_most = ranges->most[build->level - 1][build->dimension];
  for (uint32_t node = first; node < end; node++) {
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (uint32_t c = node * FJ_FANOUT; c < FJ_MIN(children, (node + 1) * FJ_FANOUT); c++) {
      least = FJ_MIN(least, child_least[c]);
      most = FJ_MAX(most, child_most[c]);
    }
    ranges->least[build->level][build->dimension][node] = least;
    ranges->most[build->level][build->dimension][node] = most;
  }
}

static void ranges_build_boxes(RangesBuild *build, uint32_t dimension) {
  FjRanges *ranges = build->ranges;
  FjContext *context = ranges->context;
  build->dimension = dimension;
  for (build->level = 1; ranges_nodes(ranges, build->level - 1) > FJ_FANOUT; build->level++) {
    const uint32_t nodes = ranges_nodes(ranges, build->level);
    ranges->least[build->level][dimension] = fj_alloc_keys(context, nodes);
    ranges->most[build->level][dimension] = fj_alloc_keys(context, nodes);
    fj_parallel_rows(context, nodes, FJ_FANOUT, ranges_boxes_task, build);
  }
}

static void ranges_reach_task(void *job, uint32_t first, uint32_t end) {
  const RangesBuild *build = job;
  const uint32_t *starts = build->groups->starts;
  const int64_t *codes = build->ranges->least[0][build->ranges->settled];
  for (uint32_t g = first; g < end; g++) {
    int64_t most = INT64_MIN;
    for (uint32_t i = starts[g]; i < starts[g + 1]; i++) {
      build->ranges->reach[i] = most = FJ_MAX(most, codes[i]);
    }
  }
}

bool fj_ranges_build(FjContext *context, FjRanges *ranges, const FjGroups *groups,
                     const FjAxis *axes, uint32_t axis_count, FjSearch search) {
  *ranges = (FjRanges){.context = context, .search = search, .rows = groups->members};
  ranges->count = fj_groups_listed(groups);
  if (axis_count == 0 || ranges->count == 0) return fj_ok(context);
  ranges->axis_count = axis_count;
  RangesBuild build = {.ranges = ranges, .groups = groups};
  ranges_order(&build, axes);
  const uint32_t settled = ranges->settled;
  for (uint32_t a = 0; a < settled; a++) {
    fj_ladder_build(context, &ranges->ladders[a], ranges->least[0][a], ranges->count);
  }
  if (fj_ranges_in_order(ranges)) return fj_ok(context);
  if (search >= FJ_SEARCH_BY_POSITION) ranges_fill_codes(&build, axis_count, NULL);
  for (uint32_t d = 0; d <= axis_count && ranges->least[0][d]; d++) {
    if (d >= settled || (d == 0 && search == FJ_SEARCH_BY_VALUE)) ranges_build_boxes(&build, d);
  }
  if (settled == 0 || settled == axis_count || !fj_ok(context)) return fj_ok(context);
  if (search == FJ_SEARCH_COUNT && axis_count == settled + 1) {
    fj_wavelet_build(context, &ranges->wavelet, ranges->least[0][settled], ranges->count);
  } else if (axes[0].has_high && axes[settled].has_low) {
    ranges->reach = fj_alloc_keys(context, ranges->count);
    fj_parallel_rows(context, groups->group_limit, 1, ranges_reach_task, &build);
    fj_ladder_build(context, &ranges->ladders[settled], ranges->reach, ranges->count);
  }
  return fj_ok(context);
}

void fj_ranges_free(FjRanges *ranges) {
  for (uint32_t level = 0; level < FJ_TREE_LEVELS; level++) {
    for (uint32_t d = 0; d <= ranges->axis_count; d++) {
      fj_free(ranges->context, ranges->least[level][d]);
      if (level > 0) fj_free(ranges->context, ranges->most[level][d]);
    }
  }
  for (uint32_t a = 0; a < ranges->axis_count; a++) fj_ladder_free(&ranges->ladders[a]);
  fj_free(ranges->context, ranges->reach);
  fj_wavelet_free(ranges->context, &ranges->wavelet);
}
