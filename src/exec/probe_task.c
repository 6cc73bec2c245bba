/* Listing and counting each probe row's partners. */
#include "src/exec/probe_task.h"

#include "src/base/machine.h"
#include "src/exec/probe_pick.h"

static size_t lane_list_size(const FjIndex *index) {
  return (size_t)index->groups.largest + FJ_SEARCH_SLACK;
}

bool fj_lane_init(FjLane *lane, const FjIndex *index) {
  FjContext *context = index->context;
  memset(lane, 0, offsetof(FjLane, boxes));
  lane->index = index;
  if (index->match.program) lane->stack = fj_program_stack(context, index->match.program);
  if (fj_ranges_in_order(&index->ranges)) return fj_ok(context);
  const size_t most =
      index->query.want == FJ_WANT_ALL || fj_index_filters(index) ||
              (index->query.want == FJ_WANT_ASOF && fj_axis_is_mixed(&index->axes[0]))
          ? lane_list_size(index)
          : 2 + FJ_SEARCH_SLACK;
  if (index->ranges.search >= FJ_SEARCH_BY_POSITION) {
    lane->best = fj_alloc(context, most, sizeof *lane->best);
  } else {
    lane->list = fj_alloc(context, most * 2, sizeof *lane->list);
  }
  return fj_ok(context);
}

void fj_lane_free(FjLane *lane) {
  const FjContext *context = lane->index->context;
  fj_free(context, lane->probe_rows);
  fj_free(context, lane->built_rows);
  fj_free(context, lane->stack);
  fj_free(context, lane->list);
  fj_free(context, lane->best);
}

void fj_lane_aim(FjLane *lane, const FjTable *probe, FjLaneProgress at) {
  lane->probe = probe;
  lane->at = at;
  lane->needs_host = false;
  lane->listed_row = FJ_NO_ROW;
  lane->boxes.count = 0;
}

static uint32_t compact_pairs(uint32_t *a, uint32_t *b, const uint8_t *keep, uint32_t count) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    /* Long stretches with nothing to keep are common. */
    uint64_t ahead = 1;
    if (i + sizeof ahead <= count) memcpy(&ahead, keep + i, sizeof ahead);
    if (!ahead) {
      const uint8_t *next = memchr(keep + i, 1, count - i);
      if (!next) break;
      i = (uint32_t)(next - keep);
    }
    a[kept] = a[i];
    b[kept] = b[i];
    kept += keep[i];
  }
  return kept;
}

uint32_t fj_lane_filter(FjLane *lane, uint32_t *probe_rows, uint32_t *built_rows, uint32_t count) {
  const FjIndex *index = lane->index;
  const FjMatch *match = &index->match;
  FjPairs pairs =
      fj_pairs_of(index->query.probe, lane->probe, probe_rows, index->table, built_rows);
  pairs.count = count;
  uint8_t keep[FJ_VECTOR];
  memset(keep, 1, sizeof keep);
  const bool native = match->program && !lane->by_host;
  if (count == 0 || lane->needs_host) return 0;
  if (native && !fj_program_run(index->context, match->program, lane->stack, &pairs, keep)) {
    lane->needs_host = true;
    return 0;
  }
  if (index->rechecks) fj_index_recheck(index, &pairs, keep);
  if (native || index->rechecks) pairs.count = compact_pairs(probe_rows, built_rows, keep, count);
  if (pairs.count == 0 || !(match->always_test || lane->by_host)) return pairs.count;
  if (!match->test(match->test_state, &pairs, lane->by_host, keep)) return 0;
  return compact_pairs(probe_rows, built_rows, keep, pairs.count);
}

/* Gives each of a block of probe rows the entry of `found` unless that is `nothing`. */
static void lane_add_found(FjLane *lane, const uint32_t *found, uint32_t count, uint32_t nothing) {
  uint32_t *restrict probe_rows = lane->probe_rows + lane->at.count;
  uint32_t *restrict built_rows = lane->built_rows + lane->at.count;
  const uint32_t first = lane->at.row;
  size_t added = 0;
#pragma GCC unroll 4
  for (uint32_t i = 0; i < count; i++) {
    probe_rows[added] = first + i;
    built_rows[added] = found[i];
    added += found[i] != nothing;
  }
  lane->at.count += (uint32_t)added;
}

static void lane_match_direct(FjLane *lane, uint32_t count) {
  const FjIndex *index = lane->index;
  const FjLaneProgress at = lane->at;
  uint32_t *probe_rows = lane->probe_rows + at.count;
  uint32_t *built_rows = lane->built_rows + at.count;
  uint32_t found[FJ_BLOCK];
  const bool pads = fj_index_pads(index);
  fj_groups_find(&index->groups, index->query.probe, lane->probe, at.row, count,
                 pads ? built_rows : found);
  if (pads) {
    for (uint32_t i = 0; i < count; i++) probe_rows[i] = at.row + i;
    lane->at.count += count;
    return;
  }
  lane_add_found(lane, found, count, FJ_NO_ROW);
  if (fj_index_filters(index)) {
    lane->at.count =
        at.count + fj_lane_filter(lane, probe_rows, built_rows, lane->at.count - at.count);
  }
}

static void lane_locate(FjLane *lane, uint32_t count) {
  lane->boxes_first = lane->at.row;
  fj_index_locate(lane->index, lane->probe, lane->at.row, count, &lane->boxes);
}

static void lane_count(FjLane *lane) {
  uint32_t counts[FJ_BLOCK];
  fj_ranges_narrow(&lane->index->ranges, &lane->boxes);
  fj_ranges_count(&lane->index->ranges, &lane->boxes, counts);
  lane_add_found(lane, counts, lane->boxes.count, 0);
}

/* The current row's candidates, in order. */
FJ_INLINE const uint32_t *lane_candidates(FjLane *lane, uint32_t row, uint32_t *count) {
  const FjRanges *ranges = &lane->index->ranges;
  const uint32_t i = row - lane->boxes_first;
  *count = lane->boxes.end[i] - lane->boxes.begin[i];
  if (*count == 0) return lane->built_rows;
  if (!ranges->rows) return &lane->boxes.begin[i];
  if (ranges->axis_count == 0) return ranges->rows + lane->boxes.begin[i];
  uint32_t *sorted = lane->list + lane_list_size(lane->index);
  if (lane->listed_row != row) {
    lane->listed_row = row;
    lane->list_count = fj_ranges_list(ranges, &lane->boxes, i, UINT32_MAX, lane->list);
    fj_sort_rows(lane->list, lane->list_count, sorted);
  }
  *count = lane->list_count;
  return sorted;
}

FJ_INLINE void lane_list_body(FjLane *lane) {
  const bool filters = fj_index_filters(lane->index);
  const FjRanges *ranges = &lane->index->ranges;
  FjLaneProgress at = lane->at;
  const uint32_t end = lane->boxes_first + lane->boxes.count;
  uint32_t passed = at.count; /* the pairs after these are only candidates */
  while (at.row < end && (filters ? passed : at.count) < lane->capacity) {
    const uint32_t room = (filters ? passed + FJ_VECTOR : lane->capacity) - at.count;
    const uint32_t i = at.row - lane->boxes_first;
    const uint32_t span = lane->boxes.end[i] - lane->boxes.begin[i];
    uint32_t *restrict probe_rows = lane->probe_rows + at.count;
    uint32_t *restrict built_rows = lane->built_rows + at.count;
    uint32_t count = 0;
    uint32_t taken = 0;
    if (ranges->axis_count > 0 && span <= FJ_FANOUT && room > FJ_FANOUT && at.offset == 0) {
      taken = count = span <= FJ_FANOUT / 2
                          ? fj_ranges_list_few(ranges, &lane->boxes, i, 1, built_rows)
                          : fj_ranges_list_few(ranges, &lane->boxes, i, 2, built_rows);
      for (size_t k = 0; k < FJ_FANOUT; k++) probe_rows[k] = at.row;
    } else {
      const uint32_t *candidates = lane_candidates(lane, at.row, &count);
      taken = FJ_MIN(count - at.offset, room);
      for (size_t k = 0; k < taken; k++) {
        probe_rows[k] = at.row;
        built_rows[k] = candidates[at.offset + k];
      }
    }
    at.count += taken;
    at.offset += taken;
    if (at.offset == count) {
      at.row++;
      at.offset = 0;
    }
    /* A long row's candidates are filtered apart from the next's, since one row is quicker to load. */
    if (filters && (taken == room || at.row == end || count >= FJ_VECTOR / 4)) {
      at.count = passed += fj_lane_filter(lane, lane->probe_rows + passed,
                                          lane->built_rows + passed, at.count - passed);
      if (!fj_lane_tick(lane, FJ_VECTOR)) break;
    }
  }
  lane->at = at;
}

FJ_VECTORISED(lane_list, lane_list_body, FjLane)

void fj_lane_run(FjLane *lane) {
  const FjIndex *index = lane->index;
  FjLaneProgress *at = &lane->at;
  while (at->row < at->end && at->count < lane->capacity && fj_lane_tick(lane, FJ_BLOCK)) {
    const uint32_t count = FJ_MIN(FJ_BLOCK, at->end - at->row);
    if (fj_index_is_direct(index)) {
      lane_match_direct(lane, count);
    } else if (fj_index_lists(index)) {
      if (lane->boxes.count == 0 || at->row == lane->boxes_first + lane->boxes.count) {
        lane_locate(lane, count);
        fj_ranges_narrow(&index->ranges, &lane->boxes);
      }
      lane_list(index->context, lane);
      continue;
    } else {
      lane_locate(lane, count);
      (index->query.want == FJ_WANT_COUNT ? lane_count : fj_lane_pick)(lane);
    }
    at->row += count;
  }
}
