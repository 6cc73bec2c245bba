#include "src/index/index.h"

static FjSearch index_search(FjWant want) {
  if (want == FJ_WANT_ASOF) return FJ_SEARCH_BY_VALUE;
  if (want == FJ_WANT_COUNT) return FJ_SEARCH_COUNT;
  return want == FJ_WANT_ALL || want == FJ_WANT_ANY ? FJ_SEARCH_LIST : FJ_SEARCH_BY_POSITION;
}

uint32_t fj_index_bytes_per_row(const FjMatch *match, FjQuery query) {
  enum { FOR_KEYS = 36, FOR_LISTS = 12, FOR_SORTING = 28, FOR_AN_AXIS = 9 };
  uint32_t keys = 0;
  for (uint32_t t = 0; t < match->term_count; t++) keys += fj_term_is_key(&match->terms[t]);
  const uint32_t axes = FJ_MIN(match->term_count - keys, FJ_MAX_AXES);
  const uint32_t positions = index_search(query.want) == FJ_SEARCH_BY_POSITION;
  return (keys ? FOR_KEYS : FOR_LISTS) +
         (axes ? FOR_SORTING + (axes + positions) * FOR_AN_AXIS : 0);
}

static const FjColumn *index_column(const FjIndex *index, const FjTerm *term) {
  return &index->table->columns[term->columns[index->side]];
}

/* Under an inequality NULL may match NULL and nothing else, which is one more equality. */
static bool index_copy_terms(FjIndex *index, const FjMatch *match) {
  index->terms = fj_alloc(index->context, (size_t)match->term_count * 2, sizeof *index->terms);
  index->uses = fj_alloc_zeroed(index->context, (size_t)match->term_count * 2, sizeof *index->uses);
  if (!index->uses) return false;
  uint32_t count = 0;
  for (uint32_t t = 0; t < match->term_count; t++) {
    FjTerm term = match->terms[t];
    term.null_matches &= (index_column(index, &term)->seen & FJ_NULL) != 0;
    index->terms[count++] = term;
    if (term.null_matches && !fj_term_is_key(&term)) {
      term.kind = FJ_TERM_NULLNESS;
      index->terms[count++] = term;
    }
  }
  index->match.terms = index->terms;
  index->match.term_count = count;
  return true;
}

/* The axis on the term's column, added if there is room. */
static FjAxis *index_axis(FjIndex *index, const FjTerm *term) {
  const FjColumn *column = index_column(index, term);
  for (uint32_t a = 0; a < index->axis_count; a++) {
    if (index->axes[a].column == column) return &index->axes[a];
  }
  if (index->axis_count == FJ_MAX_AXES) return NULL;
  index->axes[index->axis_count].column = column;
  return &index->axes[index->axis_count++];
}

static bool term_bounds_an_axis(const FjTerm *term) {
  return !fj_term_is_key(term) && term->kind != FJ_TERM_NEAREST;
}

static void index_choose_axes(FjIndex *index) {
  if (index->query.want == FJ_WANT_ASOF) {
    const FjTerm *asof = fj_match_asof(&index->match);
    index_axis(index, asof)->measured = asof->kind == FJ_TERM_NEAREST;
  }
  for (uint32_t t = 0; t < index->match.term_count; t++) {
    const FjTerm *term = &index->terms[t];
    FjAxis *axis = term_bounds_an_axis(term) ? index_axis(index, term) : NULL;
    if (!axis) continue;
    const bool is_near = term->kind == FJ_TERM_NEAR;
    const FjDirection direction = fj_term_direction(term, index->query.probe);
    const FjComparison comparison = fj_term_comparison(term, index->side);
    axis->measured |= is_near;
    axis->has_low |= is_near ? direction != FJ_ABOVE : comparison >= FJ_GT;
    axis->has_high |= is_near ? direction != FJ_BELOW : comparison < FJ_GT;
  }
  fj_ranges_arrange(index->axes, index->axis_count, index_search(index->query.want));
}

static bool index_has_tolerance(const FjIndex *index, const FjTerm *term) {
  return term->kind == FJ_TERM_NEAR && !term->tolerance && term->tolerance_side == index->side;
}

static void index_plan_term(FjIndex *index, const FjTerm *term, FjTermUse *use) {
  use->axis = index_axis(index, term);
  use->recheck = !use->axis || index_has_tolerance(index, term) ||
                 (term->kind == FJ_TERM_NEAR && !fj_axis_near_is_exact(use->axis, term->tolerance));
  index->rechecks |= use->recheck;
  use->generous = fj_null();
  for (uint32_t row = 0; index_has_tolerance(index, term) && row < index->table->rows; row++) {
    const FjValue tolerance = fj_term_tolerance(term, index->table, row);
    if (fj_compare(tolerance, use->generous) > 0) use->generous = tolerance;
  }
}

bool fj_index_build(FjContext *context, FjIndex *index, const FjMatch *match, FjQuery query,
                    const FjTable *table) {
  *index = (FjIndex){.context = context, .query = query, .table = table, .match = *match};
  index->side = fj_other_side(query.probe);
  index->groups.context = index->ranges.context = context;
  if (!index_copy_terms(index, match)) return false;
  index_choose_axes(index);
  FjGroups *groups = &index->groups;
  const bool listed = index->axis_count > 0;
  if (!fj_groups_build(context, groups, &index->match, index->side, table, listed)) return false;
  for (uint32_t a = 0; a < index->axis_count; a++) {
    fj_axis_build(context, &index->axes[a], groups->members, fj_groups_listed(groups));
  }
  for (uint32_t t = 0; t < index->match.term_count; t++) {
    const FjTerm *term = &index->terms[t];
    if (term_bounds_an_axis(term)) index_plan_term(index, term, &index->uses[t]);
  }
  return fj_ok(context) && fj_ranges_build(context, &index->ranges, groups, index->axes,
                                           index->axis_count, index_search(query.want));
}

void fj_index_free(FjIndex *index) {
  fj_ranges_free(&index->ranges);
  for (uint32_t a = 0; a < index->axis_count; a++) fj_axis_free(index->context, &index->axes[a]);
  fj_groups_free(&index->groups);
  fj_free(index->context, index->terms);
  fj_free(index->context, index->uses);
}

static void index_bound(const FjIndex *index, uint32_t t, const FjTable *probe, uint32_t first,
                        FjBoxes *boxes) {
  const FjTerm *term = &index->terms[t];
  const FjTermUse *use = &index->uses[t];
  const FjBounds bounds = fj_boxes_bounds(boxes, (uint32_t)(use->axis - index->axes));
  const FjColumn values =
      fj_column_slice(&probe->columns[term->columns[index->query.probe]], first, boxes->count);
  if (term->kind != FJ_TERM_NEAR) {
    fj_axis_compare(use->axis, fj_term_comparison(term, index->side), &values, bounds);
    return;
  }
  for (uint32_t i = 0; i < boxes->count; i++) {
    if (boxes->begin[i] == boxes->end[i]) continue;
    const FjValue tolerance = index_has_tolerance(index, term)
                                  ? use->generous
                                  : fj_term_tolerance(term, probe, first + i);
    const bool exact = !use->recheck || fj_axis_near_is_exact(use->axis, &tolerance);
    fj_axis_near(use->axis, fj_column_value(&values, i), exact ? tolerance : fj_generous(tolerance),
                 fj_term_direction(term, index->query.probe), bounds, i);
  }
}

void fj_index_locate(const FjIndex *index, const FjTable *probe, uint32_t first, uint32_t count,
                     FjBoxes *boxes) {
  const uint32_t *starts = index->groups.starts;
  boxes->count = count;
  fj_groups_find(&index->groups, index->query.probe, probe, first, count, boxes->begin);
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t group = boxes->begin[i];
    const bool found = group != FJ_NO_ROW;
    boxes->begin[i] = !found ? 0 : starts ? starts[group] : group;
    boxes->end[i] = !found ? 0 : starts ? starts[group + 1] : group + 1;
  }
  for (uint32_t a = 0; a < index->axis_count; a++) {
    for (uint32_t i = 0; i < count; i++) boxes->low[a][i] = INT64_MIN;
    for (uint32_t i = 0; i < count; i++) boxes->high[a][i] = INT64_MAX;
  }
  for (uint32_t t = 0; t < index->match.term_count && index->ranges.count > 0; t++) {
    if (index->uses[t].axis) index_bound(index, t, probe, first, boxes);
  }
}

void fj_index_recheck(const FjIndex *index, const FjPairs *pairs, uint8_t *keep) {
  for (uint32_t t = 0; t < index->match.term_count; t++) {
    const FjTerm *term = &index->terms[t];
    const FjSide side = term->tolerance_side;
    for (uint32_t i = 0; index->uses[t].recheck && i < pairs->count; i++) {
      const FjValue a = fj_pairs_value(pairs, FJ_LEFT, term->columns[FJ_LEFT], i);
      const FjValue b = fj_pairs_value(pairs, FJ_RIGHT, term->columns[FJ_RIGHT], i);
      keep[i] &= term->kind == FJ_TERM_NEAR
                     ? fj_near_towards(
                           a, b, fj_term_tolerance(term, pairs->tables[side], pairs->rows[side][i]),
                           term->direction)
                     : fj_holds(term->comparison, fj_compare(a, b));
    }
  }
}
