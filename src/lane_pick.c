/* Picking one or two partners for each probe row without listing the others. */
#include "src/lane.h"

typedef struct Picks {
  uint32_t counts[FJ_BLOCK];
  uint32_t rows[FJ_BLOCK][2];
} Picks;

/* How far from each probe row's value an as-of candidate may be. */
typedef struct Reach {
  const FjColumn *centres, *values;
  FjValue distances[FJ_BLOCK];
  bool strict;
} Reach;

typedef struct PickSearch {
  FjLane *lane;
  bool descending;
  uint32_t wanted;
  const Reach *reach; /* if there is such a limit */
  Picks *picks;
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

static bool reach_admits(const Reach *reach, uint32_t i, uint32_t built_row) {
  const FjValue distance =
      fj_distance(fj_column_value(reach->centres, i), fj_column_value(reach->values, built_row));
  return fj_holds(reach->strict ? FJ_LT : FJ_LE, fj_compare(distance, reach->distances[i]));
}

static bool pick_flush(PickSearch *search) {
  FjLane *lane = search->lane;
  Picks *picks = search->picks;
  const uint32_t kept =
      fj_lane_filter(lane, search->probe_rows, search->built_rows, search->pending);
  for (uint32_t k = 0; k < kept; k++) {
    const uint32_t i = search->probe_rows[k] - lane->boxes_first;
    if (search->reach && !reach_admits(search->reach, i, search->built_rows[k])) continue;
    if (picks->counts[i] < search->wanted)
      picks->rows[i][picks->counts[i]++] = search->built_rows[k];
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

static void pick_best(FjLane *lane, bool descending, uint32_t wanted, const Reach *reach,
                      Picks *picks) {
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

/* An as-of choice takes a few searches, each starting from the boxes as they were located. */
typedef struct Asof {
  FjLane *lane;
  const FjAxis *axis;
  FjColumn values; /* of the probe rows */
  FjBounds bounds;
  Picks *picks;
  Reach reach;
  bool disorderly;         /* distances may not follow the order of values, so the reach applies */
  bool backward[FJ_BLOCK]; /* the choice is at or below the probe value */
  bool last[FJ_BLOCK];     /* it is the last row with its value, as opposed to the first */
  uint32_t begin[FJ_BLOCK], end[FJ_BLOCK];
  int64_t low[FJ_BLOCK], high[FJ_BLOCK];
} Asof;

/* Gives row i its box back, or an empty one. */
static void asof_restore(Asof *asof, uint32_t i, bool searched) {
  FjBoxes *boxes = &asof->lane->boxes;
  boxes->begin[i] = asof->begin[i];
  boxes->end[i] = searched ? asof->end[i] : asof->begin[i];
  asof->bounds.low[i] = asof->low[i];
  asof->bounds.high[i] = asof->high[i];
}

static FjValue asof_distance(const Asof *asof, uint32_t i, uint32_t built_row) {
  return fj_distance(fj_column_value(&asof->values, i),
                     fj_column_value(asof->axis->column, built_row));
}

static void asof_search_side(Asof *asof, FjComparison comparison, Picks *picks) {
  for (uint32_t i = 0; i < asof->values.rows; i++) asof_restore(asof, i, true);
  fj_axis_compare(asof->axis, comparison, &asof->values, asof->bounds);
  pick_best(asof->lane, comparison == FJ_LE, 1, NULL, picks);
}

/* Searches upwards from as far below each probe value as its choice is distant, and takes what it
** finds. Returns whether it found anything. */
static bool asof_search_reach(Asof *asof, bool strict) {
  Picks *picks = asof->picks;
  bool any = false;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    const FjValue distance =
        picks->counts[i] > 0 ? asof_distance(asof, i, picks->rows[i][0]) : fj_null();
    const bool doubtful =
        asof->disorderly ? distance.type != FJ_NULL : distance.type == FJ_REAL && asof->backward[i];
    asof->reach.distances[i] = distance;
    asof_restore(asof, i, doubtful);
    if (!doubtful) continue;
    fj_axis_near(asof->axis, fj_column_value(&asof->values, i),
                 asof->disorderly ? fj_generous(distance) : distance, asof->bounds, i);
    any |= asof->disorderly || asof->bounds.low[i] < fj_axis_code(asof->axis, picks->rows[i][0]);
  }
  if (!any) return false;
  Picks found;
  asof->reach.strict = strict;
  pick_best(asof->lane, false, 1, asof->disorderly ? &asof->reach : NULL, &found);
  any = false;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    if (found.counts[i] == 0 || (found.rows[i][0] == picks->rows[i][0] && !asof->disorderly))
      continue;
    picks->rows[i][0] = found.rows[i][0];
    asof->backward[i] = fj_compare(fj_column_value(asof->axis->column, found.rows[i][0]),
                                   fj_column_value(&asof->values, i)) <= 0;
    asof->last[i] = false;
    any = true;
  }
  return any;
}

/* The nearest value is a neighbour of the probe value, but for rounding. That can put smaller
** values at the same distance, and they win. Among huge integers and reals it can even put them
** nearer. */
static void asof_nearest(Asof *asof) {
  Picks *picks = asof->picks;
  Picks above;
  asof_search_side(asof, FJ_LE, picks);
  asof_search_side(asof, FJ_GT, &above);
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    const bool forward =
        above.counts[i] > 0 &&
        (picks->counts[i] == 0 || fj_compare(asof_distance(asof, i, above.rows[i][0]),
                                             asof_distance(asof, i, picks->rows[i][0])) < 0);
    asof->backward[i] = asof->last[i] = !forward;
    if (!forward) continue;
    picks->counts[i] = 1;
    picks->rows[i][0] = above.rows[i][0];
  }
  for (uint32_t i = 0; fj_axis_is_mixed(asof->axis) && i < asof->values.rows; i++) {
    asof->disorderly |= picks->counts[i] > 0 &&
                        !fj_distances_follow_order(fj_column_value(&asof->values, i),
                                                   asof_distance(asof, i, picks->rows[i][0]));
  }
  while (asof->disorderly && asof_search_reach(asof, true)) continue;
  asof_search_reach(asof, false);
}

/* Moves each choice that should be so to the last row with its value, or to the first. */
static void asof_break_ties(Asof *asof, bool last) {
  const FjTies ties = asof->lane->index->query.ties;
  Picks *picks = asof->picks;
  bool moved[FJ_BLOCK];
  bool any = false;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    const bool wanted = ties == FJ_TIES_LAST || (ties != FJ_TIES_FIRST && asof->backward[i]);
    any |= moved[i] = picks->counts[i] > 0 && wanted == last && asof->last[i] != last;
  }
  if (!any) return;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    asof_restore(asof, i, moved[i]);
    if (!moved[i]) continue;
    asof->bounds.low[i] = asof->bounds.high[i] = fj_axis_code(asof->axis, picks->rows[i][0]);
  }
  Picks tied;
  pick_best(asof->lane, last, 1, asof->disorderly ? &asof->reach : NULL, &tied);
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    if (tied.counts[i] > 0) picks->rows[i][0] = tied.rows[i][0];
  }
}

static void pick_asof(FjLane *lane, Picks *picks) {
  const FjIndex *index = lane->index;
  const FjTerm *term = fj_match_asof(&index->match);
  FjBoxes *boxes = &lane->boxes;
  const uint32_t count = boxes->count;
  Asof asof;
  asof.lane = lane;
  asof.axis = &index->axes[0];
  asof.values = fj_column_slice(&lane->probe->columns[term->columns[index->query.probe]],
                                lane->boxes_first, count);
  asof.bounds = fj_boxes_bounds(boxes, 0);
  asof.picks = picks;
  asof.reach.centres = &asof.values;
  asof.reach.values = asof.axis->column;
  asof.disorderly = false;
  memcpy(asof.begin, boxes->begin, count * sizeof *asof.begin);
  memcpy(asof.end, boxes->end, count * sizeof *asof.end);
  memcpy(asof.low, asof.bounds.low, count * sizeof *asof.low);
  memcpy(asof.high, asof.bounds.high, count * sizeof *asof.high);
  if (term->kind == FJ_TERM_NEAREST) {
    asof_nearest(&asof);
  } else {
    const bool backward = fj_term_comparison(term, index->side) < FJ_GT;
    pick_best(lane, backward, 1, NULL, picks);
    for (uint32_t i = 0; i < count; i++) asof.backward[i] = asof.last[i] = backward;
  }
  asof_break_ties(&asof, true);
  asof_break_ties(&asof, false);
}

void fj_lane_pick(FjLane *lane) {
  const FjWant want = lane->index->query.want;
  if (lane->index->ranges.count == 0) return;
  Picks picks;
  if (want == FJ_WANT_ASOF) {
    pick_asof(lane, &picks);
  } else {
    pick_best(lane, want == FJ_WANT_LAST, want == FJ_WANT_FIRST_TWO ? 2 : 1, NULL, &picks);
  }
  uint32_t count = lane->at.count;
  for (uint32_t i = 0; i < lane->boxes.count; i++) {
    for (uint32_t k = 0; k < picks.counts[i]; k++) {
      lane->probe_rows[count] = lane->boxes_first + i;
      lane->built_rows[count++] = picks.rows[i][k];
    }
  }
  lane->at.count = count;
}
