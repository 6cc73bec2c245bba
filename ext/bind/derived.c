#include "ext/bind/derived.h"

#include "ext/bind/fields.h"

FjReference fj_derived_add(FjBinder *binder, FjOutput value) {
  FjAggregation *aggregation = binder->aggregation;
  const FjReference column = {FJ_LEFT, FJ_DERIVED_FIELD + aggregation->derived_count};
  FJ_APPEND(&binder->arena, binder->derived, aggregation->derived_count, value);
  aggregation->derived = binder->derived;
  return column;
}

bool fj_distance_measure(FjBinder *binder) {
  FjBoundJoin *join = binder->join;
  join->distance = join->best;
  for (uint32_t i = 0; i < join->condition_count && !join->distance; i++) {
    if (join->conditions[i].kind == FJ_CONDITION_NEAR) join->distance = &join->conditions[i];
  }
  return join->distance ||
         fj_refuse(binder, "distance has nothing to measure; add closest, nearest or near to on");
}

bool fj_rank_check(FjBinder *binder) {
  return binder->join->best ||
         fj_refuse(binder, "rank has nothing to count; add closest, nearest, smallest or largest "
                           "to on");
}

/* Each value of a pair is listed once, so that equal columns have equal references. */
static bool derived_resolve_to_pair(FjBinder *binder, FjNode *node, FjOutput value) {
  const FjAggregation *aggregation = binder->aggregation;
  uint32_t i = 0;
  while (i < aggregation->derived_count &&
         (aggregation->derived[i].kind != value.kind ||
          aggregation->derived[i].from[FJ_LEFT] != value.from[FJ_LEFT])) {
    i++;
  }
  node->column = i < aggregation->derived_count ? (FjReference){FJ_LEFT, FJ_DERIVED_FIELD + i}
                                                : fj_derived_add(binder, value);
  node->uses[FJ_LEFT] = node->uses[FJ_RIGHT] = true;
  return fj_binder_ok(binder);
}

static bool derived_resolve_to_field(FjNode *node, FjSide side, uint32_t field) {
  node->column = (FjReference){side, field};
  node->uses[side] = true;
  return true;
}

static bool derived_check_pairs(FjBinder *binder, const char *name) {
  return binder->join->rules.yield == FJ_YIELD_PAIRS ||
         fj_refuse(binder,
                   "%s needs pairs of rows, which a semi or anti join does not give; use inner or "
                   "left",
                   name);
}

static bool derived_resolve_own(FjBinder *binder, FjNode *node) {
  const FjBoundJoin *join = binder->join;
  if (fj_same_name(node->name, ".rank") && !fj_sources_have(binder, ".rank")) {
    return derived_check_pairs(binder, ".rank") && fj_rank_check(binder) &&
           derived_resolve_to_pair(binder, node, fj_own_output(FJ_OUTPUT_RANK, ".rank"));
  }
  if (fj_same_name(node->name, ".join")) {
    return derived_resolve_to_pair(binder, node, fj_own_output(FJ_OUTPUT_INDICATOR, ".join"));
  }
  if (fj_same_name(node->name, ".distance")) {
    return derived_check_pairs(binder, ".distance") && fj_distance_measure(binder) &&
           derived_resolve_to_pair(binder, node, fj_own_output(FJ_OUTPUT_DISTANCE, ".distance"));
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!fj_same_name(node->name, fj_rowid_output_name(side))) continue;
    return join->sources[side].rowid
               ? derived_resolve_to_field(node, side, FJ_ROWID_FIELD)
               : fj_fields_refuse(binder, "rowid", (const bool[]){!side, side});
  }
  return false;
}

static bool derived_are_equated(const FjBoundJoin *join, const uint32_t fields[2]) {
  for (uint32_t i = 0; i < join->condition_count; i++) {
    const FjCondition *condition = &join->conditions[i];
    bool equated = condition->kind == FJ_CONDITION_COMPARE && condition->comparison == FJ_EQ;
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && equated; side++) {
      const FjNode *operand = condition->operands[side];
      equated = operand->kind == FJ_NODE_COLUMN && operand->column.field == fields[side];
    }
    if (equated) return true;
  }
  return false;
}

bool fj_derived_resolve(FjBinder *binder, FjNode *node) {
  if (derived_resolve_own(binder, node)) return true;
  const FjBoundJoin *join = binder->join;
  const uint32_t fields[2] = {fj_names_find(&binder->columns[FJ_LEFT].names, node->name),
                              fj_names_find(&binder->columns[FJ_RIGHT].names, node->name)};
  if (!fj_binder_ok(binder) || fields[FJ_LEFT] == FJ_NO_NAME || fields[FJ_RIGHT] == FJ_NO_NAME) {
    return false;
  }
  if (join->rules.yield != FJ_YIELD_PAIRS) {
    return derived_resolve_to_field(node, join->rules.order, fields[join->rules.order]);
  }
  if (!derived_are_equated(join, fields)) return false;
  node->is_merged = true;
  if (!binder->aggregation->grouped || !join->rules.keep_unmatched[FJ_RIGHT]) {
    return derived_resolve_to_field(node, FJ_LEFT, fields[FJ_LEFT]);
  }
  const FjOutput merged = {FJ_OUTPUT_FIELD, binder->columns[FJ_LEFT].fields[fields[FJ_LEFT]],
                           .from = {fields[FJ_LEFT], fields[FJ_RIGHT]}};
  return derived_resolve_to_pair(binder, node, merged);
}
