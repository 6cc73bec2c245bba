#include "src/index/index.h"

static FjSearch index_search(FjProbeMode mode) {
  if (mode == FJ_PROBE_ASOF) return FJ_SEARCH_BY_VALUE;
  if (mode == FJ_PROBE_COUNT) return FJ_SEARCH_COUNT;
  return mode == FJ_PROBE_ALL || mode == FJ_PROBE_ANY ? FJ_SEARCH_LIST : FJ_SEARCH_BY_POSITION;
}

uint32_t fj_index_bytes_per_row(const FjMatch *match, FjProbeSpec spec) {
  enum { FOR_KEYS = 36, FOR_LISTS = 12, FOR_SORTING = 28, FOR_A_DIMENSION = 9 };
  uint32_t keys = 0;
  for (uint32_t t = 0; t < match->term_count; t++) keys += fj_term_is_key(&match->terms[t]);
  const uint32_t dimensions = FJ_MIN(match->term_count - keys, FJ_MAX_DIMENSIONS);
  const uint32_t positions = index_search(spec.mode) == FJ_SEARCH_BY_POSITION;
  return (keys ? FOR_KEYS : FOR_LISTS) +
         (dimensions ? FOR_SORTING + (dimensions + positions) * FOR_A_DIMENSION : 0);
}

static const FjColumn *index_column(const FjIndex *index, const FjTerm *term) {
  return &index->batch->columns[term->columns[index->side]];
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
static FjDimension *index_dimension(FjIndex *index, const FjTerm *term) {
  const FjColumn *column = index_column(index, term);
  for (uint32_t a = 0; a < index->dimension_count; a++) {
    if (index->dimensions[a].column == column) return &index->dimensions[a];
  }
  if (index->dimension_count == FJ_MAX_DIMENSIONS) return NULL;
  index->dimensions[index->dimension_count].column = column;
  return &index->dimensions[index->dimension_count++];
}

static bool term_bounds_a_dimension(const FjTerm *term) {
  return !fj_term_is_key(term) && term->kind != FJ_TERM_NEAREST;
}

static void index_choose_dimensions(FjIndex *index) {
  if (index->spec.mode == FJ_PROBE_ASOF) {
    const FjTerm *asof = fj_match_asof(&index->match);
    index_dimension(index, asof)->measured = asof->kind == FJ_TERM_NEAREST;
  }
  for (uint32_t t = 0; t < index->match.term_count; t++) {
    const FjTerm *term = &index->terms[t];
    FjDimension *dimension = term_bounds_a_dimension(term) ? index_dimension(index, term) : NULL;
    if (!dimension) continue;
    const bool is_near = term->kind == FJ_TERM_NEAR;
    const FjDirection direction = fj_term_direction(term, index->spec.probe);
    const FjComparison comparison = fj_term_comparison(term, index->side);
    dimension->measured |= is_near;
    dimension->has_low |= is_near ? direction != FJ_ABOVE : comparison >= FJ_GT;
    dimension->has_high |= is_near ? direction != FJ_BELOW : comparison < FJ_GT;
  }
  fj_range_index_arrange(index->dimensions, index->dimension_count, index_search(index->spec.mode));
}

static bool index_has_tolerance(const FjIndex *index, const FjTerm *term) {
  return term->kind == FJ_TERM_NEAR && !term->tolerance && term->tolerance_side == index->side;
}

static void index_plan_term(FjIndex *index, const FjTerm *term, FjTermUse *use) {
  use->dimension = index_dimension(index, term);
  use->recheck =
      !use->dimension || index_has_tolerance(index, term) ||
      (term->kind == FJ_TERM_NEAR && !fj_dimension_near_is_exact(use->dimension, term->tolerance));
  index->rechecks |= use->recheck;
  use->generous = fj_null();
  for (uint32_t row = 0; index_has_tolerance(index, term) && row < index->batch->rows; row++) {
    const FjValue tolerance = fj_term_tolerance(term, index->batch, row);
    if (fj_compare(tolerance, use->generous) > 0) use->generous = tolerance;
  }
}

bool fj_index_build(FjContext *context, FjIndex *index, const FjMatch *match, FjProbeSpec spec,
                    const FjBatch *batch) {
  *index = (FjIndex){.context = context, .spec = spec, .batch = batch, .match = *match};
  index->side = fj_other_side(spec.probe);
  index->groups.context = index->ranges.context = context;
  if (!index_copy_terms(index, match)) return false;
  index_choose_dimensions(index);
  FjHashIndex *groups = &index->groups;
  const bool listed = index->dimension_count > 0;
  if (!fj_hash_index_build(context, groups, &index->match, index->side, batch, listed))
    return false;
  for (uint32_t a = 0; a < index->dimension_count; a++) {
    fj_dimension_build(context, &index->dimensions[a], groups->members,
                       fj_hash_index_listed(groups));
  }
  for (uint32_t t = 0; t < index->match.term_count; t++) {
    const FjTerm *term = &index->terms[t];
    if (term_bounds_a_dimension(term)) index_plan_term(index, term, &index->uses[t]);
  }
  return fj_ok(context) && fj_range_index_build(context, &index->ranges, groups, index->dimensions,
                                                index->dimension_count, index_search(spec.mode));
}

void fj_index_free(FjIndex *index) {
  fj_range_index_free(&index->ranges);
  for (uint32_t a = 0; a < index->dimension_count; a++)
    fj_dimension_free(index->context, &index->dimensions[a]);
  fj_hash_index_free(&index->groups);
  fj_free(index->context, index->terms);
  fj_free(index->context, index->uses);
}

static void index_bound(const FjIndex *index, uint32_t t, const FjBatch *probe, uint32_t first,
                        FjBoxes *boxes) {
  const FjTerm *term = &index->terms[t];
  const FjTermUse *use = &index->uses[t];
  const FjBounds bounds = fj_boxes_bounds(boxes, (uint32_t)(use->dimension - index->dimensions));
  const FjColumn values =
      fj_column_slice(&probe->columns[term->columns[index->spec.probe]], first, boxes->count);
  if (term->kind != FJ_TERM_NEAR) {
    fj_dimension_compare(use->dimension, fj_term_comparison(term, index->side), &values, bounds);
    return;
  }
  for (uint32_t i = 0; i < boxes->count; i++) {
    if (boxes->begin[i] == boxes->end[i]) continue;
    const FjValue tolerance = index_has_tolerance(index, term)
                                  ? use->generous
                                  : fj_term_tolerance(term, probe, first + i);
    const bool exact = !use->recheck || fj_dimension_near_is_exact(use->dimension, &tolerance);
    fj_dimension_near(use->dimension, fj_column_value(&values, i),
                      exact ? tolerance : fj_generous(tolerance),
                      fj_term_direction(term, index->spec.probe), bounds, i);
  }
}

void fj_index_locate(const FjIndex *index, const FjBatch *probe, uint32_t first, uint32_t count,
                     FjBoxes *boxes) {
  const uint32_t *starts = index->groups.starts;
  boxes->count = count;
  fj_hash_index_find(&index->groups, index->spec.probe, probe, first, count, boxes->begin);
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t group = boxes->begin[i];
    const bool found = group != FJ_NO_ROW;
    boxes->begin[i] = !found ? 0 : starts ? starts[group] : group;
    boxes->end[i] = !found ? 0 : starts ? starts[group + 1] : group + 1;
  }
  for (uint32_t a = 0; a < index->dimension_count; a++) {
    for (uint32_t i = 0; i < count; i++) boxes->low[a][i] = INT64_MIN;
    for (uint32_t i = 0; i < count; i++) boxes->high[a][i] = INT64_MAX;
  }
  for (uint32_t t = 0; t < index->match.term_count && index->ranges.count > 0; t++) {
    if (index->uses[t].dimension) index_bound(index, t, probe, first, boxes);
  }
}

void fj_index_recheck(const FjIndex *index, const FjPairs *pairs, uint8_t *keep) {
  for (uint32_t t = 0; t < index->match.term_count; t++) {
    const FjTerm *term = &index->terms[t];
    const FjSide side = term->tolerance_side;
    for (uint32_t i = 0; index->uses[t].recheck && i < pairs->count; i++) {
      const FjValue a = fj_pairs_value(pairs, FJ_LEFT, term->columns[FJ_LEFT], i);
      const FjValue b = fj_pairs_value(pairs, FJ_RIGHT, term->columns[FJ_RIGHT], i);
      keep[i] &=
          term->kind == FJ_TERM_NEAR
              ? fj_near_towards(a, b,
                                fj_term_tolerance(term, pairs->batches[side], pairs->rows[side][i]),
                                term->direction)
              : fj_holds(term->comparison, fj_compare(a, b));
    }
  }
}
