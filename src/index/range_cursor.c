#include "src/index/range_cursor.h"

#include "src/base/machine.h"
#include "src/index/ordered_groups.h"

static FjSearch box_search(const FjIndex *index) {
  const FjProbeSpec *spec = &index->spec;
  const FjTerm *asof = fj_spec_asof(spec);
  if (asof) return asof->metric == FJ_METRIC_VALUE ? FJ_SEARCH_BY_VALUE : FJ_SEARCH_BY_DISTANCE;
  if (fj_spec_orders_groups(spec)) return FJ_SEARCH_BY_ORDER;
  if (spec->mode == FJ_PROBE_FIRST || spec->mode == FJ_PROBE_LAST) return FJ_SEARCH_BY_POSITION;
  const bool counts = spec->fold && spec->fold->count == 0 && !fj_index_filters(index);
  return counts ? FJ_SEARCH_COUNT : FJ_SEARCH_LIST;
}

/* Notes which bounds the terms put on each dimension, and so which order suits them best. */
static void box_arrange_dimensions(FjBoxIndex *index) {
  const FjProbeSpec *spec = &index->base.spec;
  for (uint32_t d = 0; d < spec->dimension_count; d++) {
    FjDimension *dimension = &index->dimensions[d];
    dimension->is_axis = dimension->has_low = dimension->has_high =
        spec->dimensions[d] == FJ_NO_COLUMN;
    dimension->column = dimension->is_axis ? &index->axes[d - spec->first_axis]
                                           : &index->base.batch->columns[spec->dimensions[d]];
  }
  for (uint32_t t = 0; t < spec->match.term_count; t++) {
    const FjTerm *term = &spec->match.terms[t];
    const uint32_t d = fj_spec_dimension(spec, term);
    if (d == spec->dimension_count || fj_term_is_place(term)) continue;
    index->dimensions[d].measured |= term->kind == FJ_TERM_NEAREST && spec->mode == FJ_PROBE_BEST;
    if (!fj_term_is_range(term)) continue;
    const bool is_near = term->kind == FJ_TERM_NEAR;
    const FjDirection direction = fj_term_direction(term, spec->side);
    const bool upper = fj_is_upper_bound(fj_term_comparison(term, index->base.side));
    index->dimensions[d].measured |= is_near;
    index->dimensions[d].has_low |= is_near ? direction != FJ_ABOVE : !upper;
    index->dimensions[d].has_high |= is_near ? direction != FJ_BELOW : upper;
  }
  fj_range_index_arrange(index->dimensions, spec->dimension_count, box_search(&index->base));
}

/* Gives a term its dimension. It is rechecked if it has none, or its bounds may be too wide. */
static void box_place_term(FjBoxIndex *index, uint32_t t) {
  FjIndex *base = &index->base;
  const FjTerm *term = &base->terms[t];
  FjRangeTerm *own = &index->terms[t];
  const FjColumn *column = &base->batch->columns[term->columns[base->side]];
  for (uint32_t d = 0; d < base->spec.dimension_count; d++) {
    if (index->dimensions[d].column != column) continue;
    own->dimension = &index->dimensions[d];
    own->place = d;
  }
  const bool varies = fj_term_varies_on(term, base->side);
  const FjValue *constant = term->tolerance_kind == FJ_TOLERANCE_CONSTANT ? &term->tolerance : NULL;
  base->rechecks |= base->rechecked[t] =
      !own->dimension || varies ||
      (term->kind == FJ_TERM_NEAR && !fj_dimension_near_is_exact(own->dimension, constant));
}

static FjValue box_widest(const FjIndex *index, const FjTerm *term) {
  FjValue widest = fj_null();
  for (uint32_t row = 0; fj_term_varies_on(term, index->side) && row < index->batch->rows; row++) {
    const FjValue tolerance = fj_term_tolerance(term, index->side, index->batch, row);
    if (fj_compare(tolerance, widest) > 0) widest = tolerance;
  }
  return widest;
}

static bool box_build(FjIndex *base) {
  FjBoxIndex *index = (FjBoxIndex *)base;
  FjContext *context = base->context;
  const FjProbeSpec *spec = &base->spec;
  index->terms = fj_alloc_zeroed(context, spec->match.term_count, sizeof *index->terms);
  if (!index->terms || (spec->axis_count > 0 && !fj_axes_build(base, index->axes))) return false;
  box_arrange_dimensions(index);
  for (uint32_t d = 0; d < spec->dimension_count; d++) {
    fj_dimension_build(context, &index->dimensions[d], base->groups.members,
                       fj_hash_index_listed(&base->groups));
  }
  for (uint32_t t = 0; t < spec->match.term_count; t++) {
    const FjTerm *term = &base->terms[t];
    if (fj_term_is_range(term)) box_place_term(index, t);
    index->terms[t].bounds_axes = fj_axes_serve(spec, term);
    index->terms[t].widest = box_widest(base, term);
    if (term->has_reach && fj_term_varies_on(term, base->side)) {
      fj_count_path(context, FJ_PATH_REACH_DIMENSIONS);
    }
  }
  if (!fj_ok(context)) return false;
  fj_range_index_build(context, &index->ranges, &base->groups, index->dimensions,
                       spec->dimension_count, box_search(&index->base));
  base->has_stretches = index->ranges.sorted == index->ranges.dimension_count;
  if (index->ranges.search != FJ_SEARCH_BY_DISTANCE || !fj_ok(context)) return fj_ok(context);
  return fj_distance_tree_build(&index->distances, base, &index->ranges, index->axes);
}

static void box_free(FjIndex *base) {
  FjBoxIndex *index = (FjBoxIndex *)base;
  if (index->ranges.context) fj_range_index_free(&index->ranges);
  for (uint32_t d = 0; d < base->spec.dimension_count; d++) {
    fj_dimension_free(base->context, &index->dimensions[d]);
    fj_column_free(base->context, &index->axes[d]);
  }
  fj_distance_tree_free(base->context, &index->distances);
  fj_free(base->context, index->terms);
}

/* Where rounding is in doubt, a choice of the nearest values lists the rows around them. */
static bool box_may_list_nearest(const FjBoxIndex *index) {
  const FjTerm *asof = fj_spec_asof(&index->base.spec);
  return asof && asof->kind == FJ_TERM_NEAREST && asof->metric == FJ_METRIC_VALUE &&
         (index->base.picks_several || fj_dimension_is_mixed(index->dimensions));
}

/* Room for any one search's rows, with some spare. The scratch space has a list of that many rows,
** and then either a second list to sort them into or as many items to rank them in. */
static size_t box_list_size(const FjBoxIndex *index) {
  const FjProbeSpec *spec = &index->base.spec;
  const bool whole_groups = fj_index_filters(&index->base) || fj_spec_scores_pairs(spec) ||
                            box_may_list_nearest(index) ||
                            (spec->mode == FJ_PROBE_ALL && !fj_index_folds(&index->base));
  return (size_t)(whole_groups ? index->base.groups.largest : spec->limit) + FJ_BLOCK;
}

static size_t box_cursor_size(const FjIndex *base) {
  const FjBoxIndex *index = (const FjBoxIndex *)base;
  const bool in_place = fj_range_index_in_order(&index->ranges) && !box_may_list_nearest(index);
  const size_t rows = in_place ? 0 : box_list_size(index);
  const size_t second =
      fj_search_is_ranked(index->ranges.search) ? sizeof(FjItem) : sizeof(uint32_t);
  return sizeof(FjRangeCursor) + rows * (sizeof(uint32_t) + second);
}

static void box_apply_term(FjRangeCursor *cursor, const FjBoxIndex *index, uint32_t t) {
  const FjTerm *term = &index->base.terms[t];
  const FjRangeTerm *own = &index->terms[t];
  const FjSide side = index->base.spec.side;
  const FjBatch *probe = cursor->base.probe;
  const uint32_t first = cursor->base.first;
  FjBoxes *boxes = &cursor->boxes;
  const FjBounds bounds = fj_boxes_bounds(boxes, own->place);
  const FjColumn values =
      fj_column_slice(&probe->columns[term->columns[side]], first, boxes->count);
  if (term->kind != FJ_TERM_NEAR) {
    fj_dimension_compare(own->dimension, fj_term_comparison(term, index->base.side), &values,
                         bounds);
    return;
  }
  for (uint32_t i = 0; i < boxes->count; i++) {
    if (boxes->begin[i] == boxes->end[i]) continue;
    const FjValue tolerance = fj_term_varies_on(term, index->base.side)
                                  ? own->widest
                                  : fj_term_tolerance(term, side, probe, first + i);
    const bool exact =
        !index->base.rechecked[t] || fj_dimension_near_is_exact(own->dimension, &tolerance);
    fj_dimension_near(own->dimension, fj_column_value(&values, i),
                      exact ? tolerance : fj_generous(tolerance), fj_term_direction(term, side),
                      bounds, i);
  }
}

static void box_seek(FjIndexCursor *base) {
  FjRangeCursor *cursor = (FjRangeCursor *)base;
  const FjBoxIndex *index = (const FjBoxIndex *)base->index;
  const FjProbeSpec *spec = &index->base.spec;
  FjBoxes *boxes = &cursor->boxes;
  const uint32_t count = boxes->count = base->count;
  cursor->listed_row = FJ_NO_ROW;
  fj_index_find_groups(base, boxes->begin, boxes->end);
  for (uint32_t d = 0; d < spec->dimension_count; d++) {
    for (uint32_t i = 0; i < count; i++) boxes->low[d][i] = INT64_MIN;
    for (uint32_t i = 0; i < count; i++) boxes->high[d][i] = INT64_MAX;
  }
  for (uint32_t t = 0; t < spec->match.term_count && index->ranges.count > 0; t++) {
    if (index->terms[t].dimension) box_apply_term(cursor, index, t);
    if (!index->terms[t].bounds_axes) continue;
    fj_axes_bound(base, &index->base.terms[t], index->terms[t].widest, index->dimensions, boxes);
  }
  if (index->ranges.search != FJ_SEARCH_BY_VALUE) fj_range_index_narrow(&index->ranges, boxes);
  if (index->ranges.search == FJ_SEARCH_BY_DISTANCE) {
    fj_distance_tree_seek(&index->distances, base, index->dimensions, boxes, cursor->origins);
  }
}

/* A row's candidates are found and sorted once, though listing them may take several requests. */
FJ_INLINE void box_list_many(FjListing *listing, const FjBoxIndex *index, uint32_t i) {
  FjRangeCursor *cursor = (FjRangeCursor *)listing->cursor;
  uint32_t *sorted = cursor->scratch + box_list_size(index);
  if (cursor->listed_row != listing->row) {
    cursor->listed_row = listing->row;
    cursor->listed_count =
        fj_range_index_list(&index->ranges, &cursor->boxes, i, UINT32_MAX, cursor->scratch);
    fj_sort_rows(cursor->scratch, cursor->listed_count, sorted);
  }
  fj_listing_take(listing, sorted, cursor->listed_count);
}

FJ_INLINE void box_list_body(FjListing *shared) {
  FjListing listing = *shared;
  const FjBoxes *boxes = &((const FjRangeCursor *)listing.cursor)->boxes;
  const FjBoxIndex *index = (const FjBoxIndex *)listing.cursor->index;
  const FjRangeIndex *ranges = &index->ranges;
  if (ranges->count == 0) listing.row = listing.cursor->first + boxes->count;
  while (fj_listing_wants_more(&listing)) {
    const uint32_t i = listing.row - listing.cursor->first;
    const uint32_t span = boxes->end[i] - boxes->begin[i];
    if (span > FJ_FANOUT || listing.offset > 0 || listing.room - listing.count <= FJ_FANOUT) {
      box_list_many(&listing, index, i);
      continue;
    }
    uint32_t *restrict probe_rows = listing.probe_rows + listing.count;
    uint32_t *restrict build_rows = listing.build_rows + listing.count;
    listing.count += span <= FJ_FANOUT / 2
                         ? fj_range_index_list_few(ranges, boxes, i, 1, build_rows)
                         : fj_range_index_list_few(ranges, boxes, i, 2, build_rows);
    for (size_t k = 0; k < FJ_FANOUT; k++) probe_rows[k] = listing.row;
    listing.row++;
  }
  *shared = listing;
}

FJ_VECTORISED(box_list, box_list_body, FjListing)

static void box_stretch(const FjIndexCursor *base, uint32_t *begins, uint32_t *ends) {
  const FjBoxes *boxes = &((const FjRangeCursor *)base)->boxes;
  memcpy(begins, boxes->begin, base->count * sizeof *begins);
  memcpy(ends, boxes->end, base->count * sizeof *ends);
}

static void box_count(const FjIndexCursor *base, uint32_t *counts) {
  fj_range_index_count(&((const FjBoxIndex *)base->index)->ranges,
                       &((const FjRangeCursor *)base)->boxes, counts);
}

static uint32_t box_rank(FjIndexCursor *base, uint32_t from, uint32_t to, bool descending,
                         uint32_t most, FjCandidates *found) {
  FjRangeCursor *cursor = (FjRangeCursor *)base;
  const FjBoxIndex *index = (const FjBoxIndex *)base->index;
  const FjRangeIndex *ranges = &index->ranges;
  const FjBoxes *boxes = &cursor->boxes;
  if (fj_range_index_in_order(ranges)) {
    for (uint32_t i = from; i < to; i++) {
      found[i] =
          fj_candidates_between(ranges->rows, boxes->begin[i], boxes->end[i], descending, most);
    }
    return to;
  }
  const size_t size = box_list_size(index);
  FjItem *best = (void *)(cursor->scratch + size);
  uint32_t i = from;
  for (size_t used = 0; i < to; used += found[i++].count) {
    uint32_t *rows = cursor->scratch + used;
    uint32_t count = FJ_MIN(most, boxes->end[i] - boxes->begin[i]);
    if (used + count + FJ_SEARCH_SLACK > size) break;
    if (count > 0 && fj_search_is_ranked(ranges->search)) {
      count = ranges->search == FJ_SEARCH_BY_DISTANCE
                  ? fj_distance_tree_nearest(&index->distances, base, boxes, i, cursor->origins[i],
                                             descending, count, best)
                  : fj_range_index_best(ranges, boxes, i, descending, count, best);
      for (uint32_t k = 0; k < count; k++) rows[k] = best[k].row;
    } else if (count > 0) {
      count = fj_range_index_list(ranges, boxes, i, count, rows);
    }
    found[i] = (FjCandidates){rows, 1, count};
  }
  assert(i > from);
  return i;
}

const FjIndexMethods fj_range_methods = {
    "range index", sizeof(FjBoxIndex), box_build,   box_free,  box_cursor_size,
    box_seek,      box_list,           box_stretch, box_count, .rank = box_rank};
