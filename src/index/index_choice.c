/* Picks between a single index and a union of them. */
#include "src/index/index_build.h"
#include "src/index/single_index.h"
#include "src/index/union_index.h"

void fj_choose_index(FjProbeSpec *spec) {
  fj_choose_single_index(spec);
  if (spec->match.arm_count > 0) spec->index = &fj_union_methods;
}

/* False if the equalities that the arms share leave so few candidates that testing them is quicker. */
static bool choice_union_pays(FjContext *context, const FjProbeSpec *spec, const FjBatch *batch) {
  FjHashIndex groups;
  fj_hash_index_build(context, &groups, &spec->match, fj_other_side(spec->side), batch, false);
  const bool pays = groups.largest > context->tuning.small_group;
  fj_hash_index_free(&groups);
  return pays;
}

FjIndex *fj_index_new(FjContext *context, const FjProbeSpec *spec, const FjBatch *batch) {
  FjProbeSpec own = *spec;
  if (own.index->serves_arms && !choice_union_pays(context, spec, batch)) {
    fj_choose_single_index(&own);
  }
  return fj_index_build(context, own, batch, false);
}
