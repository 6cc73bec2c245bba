#include "src/index/index.h"

#include "src/expr/distance.h"

const FjTerm *fj_spec_place(const FjProbeSpec *spec) {
  const FjTerm *asof = fj_spec_asof(spec);
  if (asof && fj_term_is_place(asof)) return asof;
  for (uint32_t t = 0; t < spec->match.term_count; t++) {
    const FjTerm *term = &spec->match.terms[t];
    if (term->kind == FJ_TERM_NEAR && fj_term_is_place(term)) return term;
  }
  return NULL;
}

void fj_index_find_groups(const FjIndexCursor *cursor, uint32_t *begins, uint32_t *ends) {
  const FjIndex *index = cursor->index;
  const uint32_t *starts = index->groups.starts;
  const uint32_t count = cursor->count;
  assert(!fj_index_is_direct(index) && count <= FJ_BLOCK);
  fj_hash_index_find(&index->groups, index->spec.side, cursor->probe, cursor->first, count, begins);
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t group = begins[i];
    begins[i] = group == FJ_NO_ROW ? 0 : starts[group];
    ends[i] = group == FJ_NO_ROW ? 0 : starts[group + 1];
  }
}

void fj_index_recheck(const FjIndex *index, const FjPairs *pairs, uint8_t *keep) {
  for (uint32_t t = 0; t < index->spec.match.term_count; t++) {
    const FjTerm *term = &index->terms[t];
    const FjSide side = term->tolerance_side;
    for (uint32_t i = 0; index->rechecked[t] && i < pairs->count; i++) {
      const FjValue a = fj_pairs_value(pairs, FJ_LEFT, term->columns[FJ_LEFT], i);
      const FjValue b = fj_pairs_value(pairs, FJ_RIGHT, term->columns[FJ_RIGHT], i);
      if (term->kind == FJ_TERM_NEAR) {
        const FjValue tolerance =
            fj_term_tolerance(term, side, pairs->batches[side], pairs->rows[side][i]);
        keep[i] &= fj_term_is_place(term)
                       ? keep[i] && fj_compare(fj_pair_distance(term, pairs, i), tolerance) <= 0
                       : fj_near_towards(a, b, tolerance, term->direction);
      } else {
        keep[i] &= fj_holds(term->comparison, fj_compare(a, b));
      }
    }
  }
  if (index->rechecks_arms) fj_match_test_arms(&index->spec.match, pairs, keep);
}
