#include "src/exec/probe_pick.h"

typedef struct PickSearch {
  FjLane *lane;
  bool descending;
  uint32_t wanted;
  const FjReach *reach; /* if there is such a limit */
  FjPicks *picks;
  uint32_t pending; /* candidates not yet filtered */
  uint32_t probe_rows[FJ_VECTOR], built_rows[FJ_VECTOR];
} PickSearch;

/* Finds the best `most` candidates of box i, for pick_candidate, and returns how many there are. */
FJ_INLINE uint32_t pick_find(const PickSearch *search, uint32_t i, uint32_t most) {
  const FjLane *lane = search->lane;
  const FjRanges *ranges = &lane->index->ranges;
  most = FJ_MIN(most, lane->boxes.end[i] - lane->boxes.begin[i]);
  if (most == 0 || fj_ranges_in_order(ranges)) return most;
  return lane->best ? fj_ranges_best(ranges, &lane->boxes, i, search->descending, most, lane->best)
                    : fj_ranges_list(ranges, &lane->boxes, i, most, lane->list);
}

FJ_INLINE uint32_t pick_candidate(const PickSearch *search, uint32_t i, uint32_t k) {
  const FjLane *lane = search->lane;
  if (lane->best) return lane->best[k].row;
  if (lane->list) return lane->list[k];
  const FjBoxes *boxes = &lane->boxes;
  return lane->index->ranges.rows[search->descending ? boxes->end[i] - 1 - k : boxes->begin[i] + k];
}

static bool reach_admits(const FjReach *reach, uint32_t i, uint32_t built_row) {
  const FjValue distance =
      fj_distance(fj_column_value(reach->centres, i), fj_column_value(reach->values, built_row));
  return fj_holds(reach->strict ? FJ_LT : FJ_LE, fj_compare(distance, reach->distances[i]));
}

static bool pick_flush(PickSearch *search) {
  FjLane *lane = search->lane;
  FjPicks *picks = search->picks;
  const uint32_t kept =
      fj_lane_filter(lane, search->probe_rows, search->built_rows, search->pending);
  for (uint32_t k = 0; k < kept; k++) {
    const uint32_t i = search->probe_rows[k] - lane->boxes_first;
    if (search->reach && !reach_admits(search->reach, i, search->built_rows[k])) continue;
    if (picks->counts[i] < search->wanted) {
      picks->rows[i][picks->counts[i]++] = search->built_rows[k];
    }
  }
  search->pending = 0;
  return fj_lane_tick(lane, FJ_VECTOR);
}

/* Tries each row's best candidates in rounds that double, so that the work follows how far down
** the first partner is and not how many candidates there are. */
static void pick_filtered(PickSearch *search) {
  FjLane *lane = search->lane;
  uint32_t *counts = search->picks->counts;
  bool exhausted[FJ_BLOCK] = {false};
  bool more = true;
  for (uint32_t tried = 0, most = search->wanted; more; tried = most, most *= 2) {
    more = false;
    for (uint32_t i = 0; i < lane->boxes.count; i++) {
      if (exhausted[i] || counts[i] == search->wanted) continue;
      const uint32_t found = pick_find(search, i, most);
      exhausted[i] = found < most;
      more = true;
      for (uint32_t k = tried; k < found && counts[i] < search->wanted; k++) {
        search->probe_rows[search->pending] = lane->boxes_first + i;
        search->built_rows[search->pending++] = pick_candidate(search, i, k);
        if (search->pending == FJ_VECTOR && !pick_flush(search)) return;
      }
    }
    if (!pick_flush(search)) return;
  }
}

void fj_pick_best(FjLane *lane, bool descending, uint32_t wanted, const FjReach *reach,
                  FjPicks *picks) {
  PickSearch search;
  search.reach = reach;
  search.lane = lane;
  search.descending = descending;
  search.wanted = wanted;
  search.picks = picks;
  search.pending = 0;
  memset(picks->counts, 0, sizeof picks->counts);
  fj_ranges_narrow(&lane->index->ranges, &lane->boxes);
  if (reach || fj_index_filters(lane->index)) {
    pick_filtered(&search);
    return;
  }
  for (uint32_t i = 0; i < lane->boxes.count; i++) {
    const uint32_t found = picks->counts[i] = pick_find(&search, i, wanted);
    for (uint32_t k = 0; k < found; k++) picks->rows[i][k] = pick_candidate(&search, i, k);
  }
}

void fj_lane_pick(FjLane *lane) {
  const FjWant want = lane->index->query.want;
  FjPicks picks;
  if (lane->index->ranges.count == 0) {
    memset(picks.counts, 0, sizeof picks.counts);
  } else if (want == FJ_WANT_ASOF) {
    fj_pick_asof(lane, &picks);
  } else {
    fj_pick_best(lane, want == FJ_WANT_LAST, want == FJ_WANT_FIRST_TWO ? 2 : 1, NULL, &picks);
  }
  const uint32_t least = lane->index->query.padded;
  uint32_t count = lane->at.count;
  for (uint32_t i = 0; i < lane->boxes.count; i++) {
    for (uint32_t k = 0; k < FJ_MAX(picks.counts[i], least); k++) {
      lane->probe_rows[count] = lane->boxes_first + i;
      lane->built_rows[count++] = picks.counts[i] > 0 ? picks.rows[i][k] : FJ_NO_ROW;
    }
  }
  lane->at.count = count;
}
