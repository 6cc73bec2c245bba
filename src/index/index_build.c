#include "src/index/index_build.h"

#include "src/index/ordered_groups.h"

/* For one index over the spec's terms and those of an arm. */
static uint32_t index_bytes_per_row(const FjProbeSpec *spec, const FjMatch *arm) {
  enum { FOR_KEYS = 36, FOR_LISTS = 12, FOR_SORTING = 28, FOR_A_DIMENSION = 9, FOR_AN_AXIS = 28 };
  const FjMatch *match = &spec->match;
  uint32_t keys = 0;
  for (uint32_t t = 0; t < match->term_count; t++) keys += fj_term_is_key(&match->terms[t]);
  for (uint32_t t = 0; t < arm->term_count; t++) keys += fj_term_is_key(&arm->terms[t]);
  const uint32_t ranges = FJ_MIN(match->term_count + arm->term_count - keys, FJ_MAX_DIMENSIONS);
  const uint32_t positions = spec->mode == FJ_PROBE_FIRST || spec->mode == FJ_PROBE_LAST;
  const uint32_t trees = spec->fold ? spec->fold->count : 0;
  const FjTerm *asof = fj_spec_asof(spec);
  const uint32_t axes = spec->axis_count + (asof && asof->metric == FJ_METRIC_SPAN);
  return (keys ? FOR_KEYS : FOR_LISTS) + trees * FJ_SEGMENT_TREE_BYTES_PER_ROW +
         (ranges ? FOR_SORTING + (ranges + positions) * FOR_A_DIMENSION : 0) + axes * FOR_AN_AXIS +
         (fj_spec_orders_groups(spec) ? FOR_SORTING : 0);
}

uint32_t fj_index_bytes_per_row(const FjProbeSpec *spec) {
  uint32_t bytes = index_bytes_per_row(spec, &(FjMatch){0});
  for (uint32_t a = 0; a < spec->match.arm_count; a++) {
    bytes += index_bytes_per_row(spec, &spec->match.arms[a]);
  }
  return bytes;
}

/* Under an inequality NULL may match NULL and nothing else, which is one more equality. If the
** build side has no NULL, the term is the same as an ordinary one. */
static bool index_copy_terms(FjIndex *index) {
  FjMatch *match = &index->spec.match;
  const size_t most = (size_t)match->term_count * 2;
  index->terms = fj_alloc(index->context, most, sizeof *index->terms);
  index->rechecked = fj_alloc_zeroed(index->context, most, sizeof *index->rechecked);
  if (!index->rechecked) return false;
  uint32_t count = 0;
  for (uint32_t t = 0; t < match->term_count; t++) {
    FjTerm term = match->terms[t];
    term.null_matches &= (index->batch->columns[term.columns[index->side]].seen & FJ_NULL) != 0;
    index->terms[count++] = term;
    if (term.null_matches && !fj_term_is_key(&term)) {
      term.kind = FJ_TERM_NULLNESS;
      index->terms[count++] = term;
    }
  }
  match->terms = index->terms;
  match->term_count = count;
  return true;
}

static bool index_prepare_fold(FjIndex *index) {
  FjContext *context = index->context;
  if (fj_index_is_direct(index) && !index->spec.always_folds) index->spec.fold = NULL;
  const FjFold *fold = index->spec.fold;
  if (fold) fj_count_path(context, FJ_PATH_FOLD);
  if (!fj_index_folds(index) || fold->count == 0) return true;
  fj_count_path(context, FJ_PATH_SEGMENT_TREE);
  index->trees = fj_alloc_zeroed(context, fold->count, sizeof *index->trees);
  for (uint32_t a = 0; a < fold->count && fj_ok(context); a++) {
    fj_segment_tree_build(context, &index->trees[a], fold->aggregates[a].kind,
                          &index->batch->columns[fold->aggregates[a].key], index->groups.members,
                          fj_hash_index_listed(&index->groups));
  }
  return fj_ok(context);
}

static bool index_fill(FjIndex *index, bool listed) {
  FjContext *context = index->context;
  FjProbeSpec *spec = &index->spec;
  const FjMatch *match = &spec->match;
  listed |= spec->dimension_count > 0 || spec->index->build || fj_spec_scores_pairs(spec);
  if (!index_copy_terms(index) ||
      !fj_hash_index_build(context, &index->groups, match, index->side, index->batch, listed)) {
    return false;
  }
  index->picks_several = spec->limit > 1;
  spec->limit = FJ_MIN(spec->limit, FJ_MAX(index->groups.largest, 1));
  for (uint32_t t = 0; t < match->term_count; t++) {
    const FjTerm *term = &match->terms[t];
    if (term->implied) fj_count_path(context, FJ_PATH_IMPLIED_TERMS);
    index->rechecks |= index->rechecked[t] =
        fj_term_is_place(term) && term->kind == FJ_TERM_NEAR && term->part == 0;
  }
  index->rechecks |= index->rechecks_arms =
      match->arm_count > 0 && !match->arms_are_implied && !spec->index->serves_arms;
  return (!fj_spec_orders_groups(spec) || fj_order_groups(index)) &&
         (!spec->index->build || spec->index->build(index)) && index_prepare_fold(index);
}

FjIndex *fj_index_build(FjContext *context, FjProbeSpec spec, const FjBatch *batch, bool listed) {
  assert(spec.index && batch->rows <= FJ_MOST_INDEXED_ROWS);
  FjIndex *index = fj_alloc_zeroed(context, 1, spec.index->size);
  if (!index) return NULL;
  *index = (FjIndex){context,
                     spec,
                     fj_other_side(spec.side),
                     batch,
                     .groups.context = context,
                     .has_stretches = true};
  if (index_fill(index, listed)) return index;
  fj_index_free(index);
  return NULL;
}

FjIndex *fj_index_borrow(FjContext *context, const FjProbeSpec *spec, const FjBatch *batch,
                         const FjIndex *lent) {
  assert(batch->rows == lent->batch->rows && spec->side == lent->spec.side);
  FjIndex *index = fj_alloc(context, 1, lent->spec.index->size);
  if (!index) return NULL;
  memcpy(index, lent, lent->spec.index->size);
  index->is_borrowed = true;
  index->context = context;
  index->batch = batch;
  index->spec.match.theta = spec->match.theta;
  index->spec.match.score = spec->match.score;
  index->spec.padded = spec->padded;
  index->spec.host_test = spec->host_test;
  if (index->spec.index->borrow) index->spec.index->borrow(index);
  if (fj_ok(context)) return index;
  fj_index_free(index);
  return NULL;
}

static void index_free_structures(FjIndex *index) {
  for (uint32_t a = 0; index->trees && a < index->spec.fold->count; a++) {
    fj_segment_tree_free(index->context, &index->trees[a]);
  }
  fj_free(index->context, index->trees);
  fj_hash_index_free(&index->groups);
  fj_free(index->context, index->terms);
  fj_free(index->context, index->rechecked);
}

void fj_index_free(FjIndex *index) {
  if (!index) return;
  const FjIndexMethods *kind = index->spec.index;
  if (kind->free && (!index->is_borrowed || kind->borrow)) kind->free(index);
  if (!index->is_borrowed) index_free_structures(index);
  fj_free(index->context, index);
}
