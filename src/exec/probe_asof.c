/* The range index's first dimension is the as-of column, and the index ranks a box's rows by that
** value and then by position.
**
** For `closest` the term itself bounds the box, so one search from its near end finds the choice.
** For `nearest` there is a search on each side of the probe value, and the nearer results win. If
** one row is chosen, a last search, of its value alone, moves the choice to the end of its ties that
** the option `ties` asks for. Each search starts again from the boxes that the other terms made. */
#include "src/exec/probe_asof.h"

#include "src/exec/selector.h"
#include "src/index/range_cursor.h"

typedef struct Asof {
  FjPartnerFinder *finder;
  const FjRangeIndex *ranges;
  const FjDimension *dimension;
  FjBoxes *boxes;
  FjBounds bounds; /* of the boxes' first dimension */
  FjColumn values; /* of the probe rows */
  FjPicks *picks;
  bool backward[FJ_BLOCK]; /* the choice is at or below the probe value */
  bool last[FJ_BLOCK];     /* it is the last row with its value, as opposed to the first */
  bool doubtful[FJ_BLOCK]; /* the searches cannot be trusted to have found the nearest */
  /* The boxes as the other terms made them. */
  uint32_t begin[FJ_BLOCK], end[FJ_BLOCK];
  int64_t low[FJ_BLOCK], high[FJ_BLOCK];
} Asof;

/* Gives row i its box back, or an empty one if it is to sit out the next search. */
static void asof_restore(Asof *asof, uint32_t i, bool searched) {
  asof->boxes->begin[i] = asof->begin[i];
  asof->boxes->end[i] = searched ? asof->end[i] : asof->begin[i];
  asof->bounds.low[i] = asof->low[i];
  asof->bounds.high[i] = asof->high[i];
}

static FjValue asof_distance(const Asof *asof, uint32_t i, uint32_t build_row) {
  return fj_distance(fj_column_value(&asof->values, i),
                     fj_column_value(asof->dimension->column, build_row));
}

/* Whether row i's distances may be rounded. Integers that are too far apart have a real for a
** distance too, but that makes no ties. */
static bool asof_rounds(const Asof *asof, uint32_t i) {
  return asof->values.types[i] == FJ_REAL || (asof->dimension->column->seen & FJ_REAL);
}

/* Finds each box's lowest or highest partners. The limit and the room for them must be set. */
static void asof_search(Asof *asof, bool descending, FjPicks *found) {
  fj_range_index_narrow(asof->ranges, asof->boxes);
  fj_partners_pick(asof->finder, descending, found);
}

static void asof_search_side(Asof *asof, FjComparison comparison, FjPicks *found) {
  for (uint32_t i = 0; i < asof->values.rows; i++) asof_restore(asof, i, true);
  fj_dimension_compare(asof->dimension, comparison, &asof->values, asof->bounds);
  asof_search(asof, comparison == FJ_LE, found);
}

/* Rounding can put smaller values at the same distance as the choice, and they win the tie. So
** this searches upwards from that distance below each probe value, and adopts what it finds. */
static void asof_search_reach(Asof *asof) {
  FjPicks *picks = asof->picks;
  bool any = false;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    const bool doubtful = picks->counts[i] > 0 && asof->backward[i] && asof_rounds(asof, i);
    asof_restore(asof, i, doubtful);
    if (!doubtful) continue;
    fj_dimension_near(asof->dimension, fj_column_value(&asof->values, i),
                      asof_distance(asof, i, picks->rows[i]), FJ_BOTH_WAYS, asof->bounds, i);
    any |= asof->bounds.low[i] < fj_dimension_code(asof->dimension, picks->rows[i]);
  }
  if (!any) return;
  uint32_t rows[FJ_BLOCK];
  FjPicks found = {1, .rows = rows};
  asof_search(asof, false, &found);
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    if (found.counts[i] == 0 || rows[i] == picks->rows[i]) continue;
    picks->rows[i] = rows[i];
    asof->last[i] = false;
  }
}

static void asof_nearest(Asof *asof) {
  FjPicks *picks = asof->picks;
  uint32_t rows[FJ_BLOCK];
  FjPicks above = {1, .rows = rows};
  asof_search_side(asof, FJ_LE, picks);
  asof_search_side(asof, FJ_GT, &above);
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    const bool forward =
        above.counts[i] > 0 &&
        (picks->counts[i] == 0 ||
         fj_compare(asof_distance(asof, i, rows[i]), asof_distance(asof, i, picks->rows[i])) < 0);
    asof->backward[i] = asof->last[i] = !forward;
    if (!forward) continue;
    picks->counts[i] = 1;
    picks->rows[i] = rows[i];
  }
  asof_search_reach(asof);
}

/* Notes as doubtful the rows whose picks from below are not in the order that `nearest` wants,
** because rounding has put two values at one distance, or a smaller value that is not among them. */
static void asof_doubt_below(Asof *asof) {
  const FjPicks *below = asof->picks;
  const FjColumn *column = asof->dimension->column;
  bool any = false;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    const uint32_t *rows = below->rows + (size_t)i * below->limit, count = below->counts[i];
    const bool rounded = asof_rounds(asof, i);
    for (uint32_t k = 1; rounded && k < count; k++) {
      asof->doubtful[i] |=
          fj_compare(asof_distance(asof, i, rows[k - 1]), asof_distance(asof, i, rows[k])) == 0 &&
          fj_compare(fj_column_value(column, rows[k - 1]), fj_column_value(column, rows[k])) != 0;
    }
    const int64_t code =
        count > 0 ? fj_dimension_code(asof->dimension, rows[count - 1]) : INT64_MIN;
    const bool searched = rounded && count == below->limit && code > INT64_MIN;
    asof_restore(asof, i, searched);
    if (!searched) continue;
    fj_dimension_near(asof->dimension, fj_column_value(&asof->values, i),
                      asof_distance(asof, i, rows[count - 1]), FJ_BELOW, asof->bounds, i);
    asof->bounds.high[i] = FJ_MIN(asof->bounds.high[i], code - 1);
    any |= asof->bounds.low[i] < code;
  }
  if (!any) return;
  uint32_t rows[FJ_BLOCK];
  FjPicks smaller = {1, .rows = rows};
  asof_search(asof, true, &smaller);
  for (uint32_t i = 0; i < asof->values.rows; i++) asof->doubtful[i] |= smaller.counts[i] > 0;
}

/* Merges the k nearest on each side. */
static void asof_several_nearest(Asof *asof) {
  FjPicks *picks = asof->picks;
  FjPicks above = {picks->limit,
                   .rows = fj_selector_spare(asof->finder->selector, FJ_SPARE_FOR_SIDE)};
  asof_search_side(asof, FJ_LE, picks);
  asof_doubt_below(asof);
  asof_search_side(asof, FJ_GT, &above);
  fj_selector_merge(asof->finder, picks, &above);
}

/* For the doubtful rows, compares every partner that is as near as their picks. So it does among huge
** integers mixed with reals, where rounding can make distance disagree with order. */
static void asof_settle_doubts(Asof *asof) {
  FjPicks *picks = asof->picks;
  const bool mixed = fj_dimension_is_mixed(asof->dimension);
  if (!mixed && picks->limit == 1) return;
  bool any = false;
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    const FjValue centre = fj_column_value(&asof->values, i);
    FjValue reach = fj_null();
    for (uint32_t k = 0; (mixed || asof->doubtful[i]) && k < picks->counts[i]; k++) {
      const FjValue distance = asof_distance(asof, i, picks->rows[(size_t)i * picks->limit + k]);
      if (fj_compare(distance, reach) > 0) reach = distance;
    }
    const bool disorderly =
        mixed && reach.type != FJ_NULL && !fj_distances_follow_order(centre, reach);
    asof_restore(asof, i, asof->doubtful[i] || disorderly);
    if (!asof->doubtful[i] && !disorderly) continue;
    fj_dimension_near(asof->dimension, centre, disorderly ? fj_generous(reach) : reach,
                      FJ_BOTH_WAYS, asof->bounds, i);
    any = true;
  }
  if (!any) return;
  fj_range_index_narrow(asof->ranges, asof->boxes);
  fj_selector_select(asof->finder, picks);
}

/* Moves the choices that belong at the last row with their value, or those that belong at the
** first, unless they are there already. */
static void asof_break_ties(Asof *asof, bool last) {
  const FjTies ties = asof->finder->cursor->index->spec.ties;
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
    asof->bounds.low[i] = asof->bounds.high[i] = fj_dimension_code(asof->dimension, picks->rows[i]);
  }
  uint32_t rows[FJ_BLOCK];
  FjPicks tied = {1, .rows = rows};
  asof_search(asof, last, &tied);
  for (uint32_t i = 0; i < asof->values.rows; i++) {
    if (tied.counts[i] > 0) picks->rows[i] = rows[i];
  }
}

void fj_partners_pick_asof(FjPartnerFinder *finder, FjPicks *picks) {
  FjRangeCursor *cursor = (FjRangeCursor *)finder->cursor;
  const FjBoxIndex *index = (const FjBoxIndex *)cursor->base.index;
  const FjProbeSpec *spec = &index->base.spec;
  assert(spec->index == &fj_range_methods);
  const FjTerm *term = fj_match_asof(&spec->match);
  const uint32_t count = cursor->base.count;
  if (index->ranges.count == 0) {
    memset(picks->counts, 0, sizeof picks->counts);
    return;
  }
  /* The arrays are too large to be worth zeroing. */
  Asof asof;
  asof.finder = finder;
  asof.ranges = &index->ranges;
  asof.dimension = &index->dimensions[0];
  asof.boxes = &cursor->boxes;
  asof.bounds = fj_boxes_bounds(asof.boxes, 0);
  asof.values = fj_column_slice(&cursor->base.probe->columns[term->columns[spec->side]],
                                cursor->base.first, count);
  asof.picks = picks;
  memset(asof.doubtful, 0, sizeof asof.doubtful);
  memcpy(asof.begin, asof.boxes->begin, count * sizeof *asof.begin);
  memcpy(asof.end, asof.boxes->end, count * sizeof *asof.end);
  memcpy(asof.low, asof.bounds.low, count * sizeof *asof.low);
  memcpy(asof.high, asof.bounds.high, count * sizeof *asof.high);
  const bool several = picks->limit > 1;
  if (term->kind == FJ_TERM_NEAREST) {
    (several ? asof_several_nearest : asof_nearest)(&asof);
  } else {
    const bool backward = fj_is_upper_bound(fj_term_comparison(term, index->base.side));
    asof_search(&asof, backward, picks);
    for (uint32_t i = 0; i < count; i++) asof.backward[i] = asof.last[i] = backward;
  }
  if (!several) {
    asof_break_ties(&asof, true);
    asof_break_ties(&asof, false);
  }
  if (term->kind == FJ_TERM_NEAREST) asof_settle_doubts(&asof);
}
