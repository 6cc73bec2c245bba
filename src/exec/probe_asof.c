/* An as-of choice takes a few searches, each starting from the boxes as they were located. */
#include "src/exec/probe_pick.h"

typedef struct Asof {
  FjProbeTask *task;
  const FjDimension *dimension;
  FjColumn values; /* of the probe rows */
  FjBounds bounds;
  FjPicks *picks;
  FjReach reach;
  bool disorderly;         /* distances may not follow the order of values, so the reach applies */
  bool backward[FJ_BLOCK]; /* the choice is at or below the probe value */
  bool last[FJ_BLOCK];     /* it is the last row with its value, as opposed to the first */
  uint32_t begin[FJ_BLOCK], end[FJ_BLOCK];
  int64_t low[FJ_BLOCK], high[FJ_BLOCK];
} Asof;

/* Gives row i its box back, or an empty one. */
static void asof_restore(Asof *asof, uint32_t i, bool searched) {
  FjBoxes *boxes = &asof->task->boxes;
  boxes->begin[i] = asof->begin[i];
  boxes->end[i] = searched ? asof->end[i] : asof->begin[i];
  asof->bounds.low[i] = asof->low[i];
  asof->bounds.high[i] = asof->high[i];
}

static FjValue asof_distance(const Asof *asof, uint32_t i, uint32_t build_row) {
  return fj_distance(fj_column_value(&asof->values, i),
                     fj_column_value(asof->dimension->column, build_row));
}

static void asof_search_side(Asof *asof, FjComparison comparison, FjPicks *picks) {
  for (uint32_t i = 0; i < asof->values.rows; i++) asof_restore(asof, i, true);
  fj_dimension_compare(asof->dimension, comparison, &asof->values, asof->bounds);
  fj_pick_best(asof->task, comparison == FJ_LE, 1, NULL, picks);
}

/* Searches upwards from as far below each probe value as its choice is distant, and takes what it
** finds. Returns whether it found anything. */
static bool asof_search_reach(Asof *asof, bool strict) {
  FjPicks *picks = asof->picks;
  bool any = false;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    const FjValue distance =
        picks->counts[i] > 0 ? asof_distance(asof, i, picks->rows[i][0]) : fj_null();
    /* Integers that are too far apart have a real for a distance, but still no ties. */
    const bool rounded = distance.type == FJ_REAL && (asof->values.types[i] == FJ_REAL ||
                                                      (asof->dimension->column->seen & FJ_REAL));
    const bool doubtful =
        asof->disorderly ? distance.type != FJ_NULL : rounded && asof->backward[i];
    asof->reach.distances[i] = distance;
    asof_restore(asof, i, doubtful);
    if (!doubtful) continue;
    fj_dimension_near(asof->dimension, fj_column_value(&asof->values, i),
                      asof->disorderly ? fj_generous(distance) : distance, FJ_BOTH_WAYS,
                      asof->bounds, i);
    any |= asof->disorderly ||
           asof->bounds.low[i] < fj_dimension_code(asof->dimension, picks->rows[i][0]);
  }
  if (!any) return false;
  FjPicks found;
  asof->reach.strict = strict;
  fj_pick_best(asof->task, false, 1, asof->disorderly ? &asof->reach : NULL, &found);
  any = false;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    if (found.counts[i] == 0 || (found.rows[i][0] == picks->rows[i][0] && !asof->disorderly)) {
      continue;
    }
    picks->rows[i][0] = found.rows[i][0];
    asof->backward[i] = fj_compare(fj_column_value(asof->dimension->column, found.rows[i][0]),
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
  FjPicks *picks = asof->picks;
  FjPicks above;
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
  for (uint32_t i = 0; fj_dimension_is_mixed(asof->dimension) && i < asof->values.rows; i++) {
    asof->disorderly |= picks->counts[i] > 0 &&
                        !fj_distances_follow_order(fj_column_value(&asof->values, i),
                                                   asof_distance(asof, i, picks->rows[i][0]));
  }
  while (asof->disorderly && asof_search_reach(asof, true)) continue;
  asof_search_reach(asof, false);
}

/* Moves each choice that should be so to the last row with its value, or to the first. */
static void asof_break_ties(Asof *asof, bool last) {
  const FjTies ties = asof->task->index->spec.ties;
  FjPicks *picks = asof->picks;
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
    asof->bounds.low[i] = asof->bounds.high[i] =
        fj_dimension_code(asof->dimension, picks->rows[i][0]);
  }
  FjPicks tied;
  fj_pick_best(asof->task, last, 1, asof->disorderly ? &asof->reach : NULL, &tied);
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    if (tied.counts[i] > 0) picks->rows[i][0] = tied.rows[i][0];
  }
}

void fj_pick_asof(FjProbeTask *task, FjPicks *picks) {
  const FjIndex *index = task->index;
  const FjTerm *term = fj_match_asof(&index->match);
  FjBoxes *boxes = &task->boxes;
  const uint32_t count = boxes->count;
  Asof asof;
  asof.task = task;
  asof.dimension = &index->dimensions[0];
  asof.values = fj_column_slice(&task->probe->columns[term->columns[index->spec.probe]],
                                task->boxes_first, count);
  asof.bounds = fj_boxes_bounds(boxes, 0);
  asof.picks = picks;
  asof.reach.centres = &asof.values;
  asof.reach.values = asof.dimension->column;
  asof.disorderly = false;
  memcpy(asof.begin, boxes->begin, count * sizeof *asof.begin);
  memcpy(asof.end, boxes->end, count * sizeof *asof.end);
  memcpy(asof.low, asof.bounds.low, count * sizeof *asof.low);
  memcpy(asof.high, asof.bounds.high, count * sizeof *asof.high);
  if (term->kind == FJ_TERM_NEAREST) {
    asof_nearest(&asof);
  } else {
    const bool backward = fj_term_comparison(term, index->side) < FJ_GT;
    fj_pick_best(task, backward, 1, NULL, picks);
    for (uint32_t i = 0; i < count; i++) asof.backward[i] = asof.last[i] = backward;
  }
  asof_break_ties(&asof, true);
  asof_break_ties(&asof, false);
}
