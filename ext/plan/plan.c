/* The raw values and keys of a plan, and the terms that compare the keys. */
#include "ext/plan/plan.h"

static bool plan_ok(const FjPlan *plan) {
  return fj_ok(&plan->call->context);
}

uint32_t fj_nest_size(const FjBoundJoin *join) {
  uint32_t size = 1;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (join->sources[side].kind == FJ_SOURCE_JOIN) size += fj_nest_size(join->sources[side].join);
  }
  return size;
}

static uint32_t plan_add_raw(FjPlan *plan, FjSide side, uint32_t field, const FjNode *expression) {
  FjSidePlan *own = &plan->sides[side];
  if (!fj_arena_extend(&plan->arena, &own->raws, own->raw_count, sizeof *own->raws)) return 0;
  own->raws[own->raw_count] = (FjRaw){field, expression, FJ_NO_COLUMN, field == FJ_NO_FIELD};
  return own->raw_count++;
}

static uint32_t plan_read(FjPlan *plan, FjReference column, bool examines) {
  if (!plan_ok(plan)) return 0;
  const uint32_t fields = plan->join->sources[column.side].field_count;
  uint32_t *known = &plan->sides[column.side].raws_of_fields[FJ_MIN(column.field, fields)];
  if (*known == 0) *known = plan_add_raw(plan, column.side, column.field, NULL) + 1;
  if (plan_ok(plan)) plan->sides[column.side].raws[*known - 1].is_examined |= examines;
  return *known - 1;
}

uint32_t fj_plan_read(FjPlan *plan, FjReference column) {
  return plan_read(plan, column, true);
}

uint32_t fj_plan_keep(FjPlan *plan, FjSide side, uint32_t raw) {
  if (!plan_ok(plan)) return 0;
  FjSidePlan *own = &plan->sides[side];
  if (own->raws[raw].column == FJ_NO_COLUMN) own->raws[raw].column = own->width++;
  return own->raws[raw].column;
}

uint32_t fj_plan_operand(FjPlan *plan, FjSide side, const FjNode *node) {
  const FjNode *bare = fj_node_uncollated(node);
  if (bare->kind == FJ_NODE_COLUMN) {
    return fj_plan_read(plan, (FjReference){side, bare->column.field});
  }
  for (uint32_t r = 0; r < plan->sides[side].raw_count; r++) {
    if (plan->sides[side].raws[r].expression == node) return r;
  }
  return plan_add_raw(plan, side, FJ_NO_FIELD, node);
}

static bool plan_keys_agree(const FjKey *a, const FjKey *b) {
  if (a->kind != b->kind || a->raw != b->raw || a->quantity != b->quantity) return false;
  if (a->kind != FJ_KEY_COMPARED) return a->kind != FJ_KEY_TOLERANCE && a->kind != FJ_KEY_BOUND;
  return a->conversion.affinity == b->conversion.affinity &&
         a->conversion.collation == b->conversion.collation &&
         a->conversion.collation != FJ_COLLATE_CUSTOM;
}

/* Returns the key's index, and shares an earlier key if that is the same. Ranks, tolerances and
** bounds depend on their condition, so they are never shared. */
static uint32_t plan_key(FjPlan *plan, FjSide side, FjKey key) {
  FjSidePlan *own = &plan->sides[side];
  for (uint32_t k = 0; k < own->key_count; k++) {
    FjKey *other = &own->keys[k];
    if (!plan_keys_agree(other, &key)) continue;
    /* There is only one closest, so any other use of its key needs a distance. */
    if (other->takes_strings) other->condition = key.condition;
    other->takes_strings = false;
    return k;
  }
  if (!fj_arena_extend(&plan->arena, &own->keys, own->key_count, sizeof *own->keys)) return 0;
  key.column = own->width++;
  own->keys[own->key_count] = key;
  return own->key_count++;
}

static uint32_t plan_key_column(const FjPlan *plan, FjSide side, uint32_t k) {
  return plan_ok(plan) ? plan->sides[side].keys[k].column : 0;
}

uint32_t fj_plan_key(FjPlan *plan, FjSide side, FjKey key) {
  return plan_key_column(plan, side, plan_key(plan, side, key));
}

uint32_t fj_plan_output(FjPlan *plan, const FjOutput *output) {
  const FjBoundJoin *join = plan->join;
  FjOutputPlan planned = {output->kind, {FJ_NO_COLUMN, FJ_NO_COLUMN}};
  if (!plan_ok(plan)) return 0;
  const bool unread =
      output->kind == FJ_OUTPUT_INDICATOR || output->kind == FJ_OUTPUT_RANK ||
      (output->kind == FJ_OUTPUT_DISTANCE && join->distance->kind == FJ_CONDITION_SCORE);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && !unread; side++) {
    /* A merged key needs its right value only for right-only rows. */
    const bool spare = side == FJ_RIGHT && output->from[FJ_LEFT] != FJ_NO_FIELD &&
                       !join->rules.keep_unmatched[FJ_RIGHT];
    if (output->kind == FJ_OUTPUT_DISTANCE) {
      const FjConditionPlan *measured = &plan->conditions[join->distance - join->conditions];
      planned.from[side] = plan->sides[side].keys[measured->measured[side]].column;
    } else if (output->from[side] != FJ_NO_FIELD && !spare) {
      const bool merged = output->from[fj_other_side(side)] != FJ_NO_FIELD;
      const uint32_t raw = plan_read(plan, (FjReference){side, output->from[side]}, merged);
      planned.from[side] = fj_plan_keep(plan, side, raw);
    }
  }
  return FJ_APPEND(&plan->arena, plan->outputs, plan->output_count, planned)
             ? plan->output_count - 1
             : 0;
}

/* A join's values are those of its own sources. */
static bool plan_field_has_affinity(const FjBoundSource *source, uint32_t field,
                                    FjAffinity affinity) {
  if (fj_affinity_class(fj_bound_field(source, field)->affinity) != affinity) return false;
  if (source->kind != FJ_SOURCE_JOIN || field == FJ_ROWID_FIELD) {
    return source->kind == FJ_SOURCE_TABLE || source->kind == FJ_SOURCE_FST;
  }
  const FjOutput *output = &source->join->outputs[field];
  bool has = output->kind == FJ_OUTPUT_FIELD;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && has; side++) {
    has = output->from[side] == FJ_NO_FIELD ||
          plan_field_has_affinity(&source->join->sources[side], output->from[side], affinity);
  }
  return has;
}

bool fj_plan_has_affinity(const FjPlan *plan, FjSide side, uint32_t raw, FjAffinity affinity) {
  const uint32_t field = plan->sides[side].raws[raw].field;
  return affinity == FJ_AFFINITY_NONE ||
         (field != FJ_NO_FIELD &&
          plan_field_has_affinity(&plan->join->sources[side], field, affinity));
}

uint32_t fj_plan_compared(FjPlan *plan, FjSide side, uint32_t raw, FjConversion conversion,
                          uint32_t condition) {
  if (plan_ok(plan) && conversion.collation == FJ_COLLATE_BINARY &&
      fj_plan_has_affinity(plan, side, raw, conversion.affinity)) {
    return fj_plan_keep(plan, side, raw);
  }
  return fj_plan_key(plan, side, (FjKey){FJ_KEY_COMPARED, conversion, raw, .condition = condition});
}

static FjQuantity plan_quantity(const FjCondition *condition) {
  if (condition->metric == FJ_METRIC_GEO)
    return condition->part == 0 ? FJ_LATITUDES : FJ_LONGITUDES;
  return condition->metric == FJ_METRIC_POINT ? FJ_COORDINATES : FJ_NUMBERS_OR_TIMES;
}

static bool plan_reads_values(const FjCondition *condition, FjCollation collation) {
  if (condition->kind != FJ_CONDITION_CLOSEST) {
    return condition->kind == FJ_CONDITION_NEAR || condition->kind == FJ_CONDITION_NEAREST;
  }
  return !condition->has_collate && collation != FJ_COLLATE_CUSTOM;
}

bool fj_condition_reads_values(FjCall *call, const FjCondition *condition) {
  return plan_reads_values(condition, condition->kind == FJ_CONDITION_CLOSEST
                                          ? fj_collation_named(call, condition->collation, FJ_EQ)
                                          : FJ_COLLATE_BINARY);
}

static void plan_term(FjPlan *plan, uint32_t c, FjTerm *term) {
  static const FjTermKind kinds[] = {[FJ_CONDITION_COMPARE] = FJ_TERM_COMPARE,
                                     [FJ_CONDITION_CLOSEST] = FJ_TERM_CLOSEST,
                                     [FJ_CONDITION_NEAR] = FJ_TERM_NEAR,
                                     [FJ_CONDITION_NEAREST] = FJ_TERM_NEAREST};
  const FjCondition *condition = &plan->join->conditions[c];
  FjConditionPlan *planned = &plan->conditions[c];
  const bool compares =
      condition->kind == FJ_CONDITION_COMPARE || condition->kind == FJ_CONDITION_CLOSEST;
  planned->term = term;
  *term = (FjTerm){.kind = kinds[condition->kind], .comparison = condition->comparison};
  term->null_matches = condition->null_matches;
  term->metric = condition->metric;
  term->part = condition->part;
  term->part_count = condition->part_count;
  term->direction = condition->direction;
  if (condition->near_miss) {
    planned->conversion = (FjConversion){FJ_AFFINITY_NUMERIC, FJ_COLLATE_NEAR_MISS};
  } else if (compares) {
    planned->conversion.affinity = condition->affinity;
    planned->conversion.collation =
        fj_collation_named(plan->call, condition->collation, condition->comparison);
  }
  const bool reads = planned->reads_values =
      plan_reads_values(condition, planned->conversion.collation);
  const bool distant = !compares || condition == plan->join->distance;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t raw = planned->operands[side] =
        fj_plan_operand(plan, side, condition->operands[side]);
    if (reads || distant) {
      planned->measured[side] =
          plan_key(plan, side,
                   (FjKey){FJ_KEY_MEASURED, planned->conversion, raw, .condition = c,
                           .takes_strings = !distant, .quantity = plan_quantity(condition)});
    }
    term->columns[side] = reads ? plan_key_column(plan, side, planned->measured[side])
                                : fj_plan_compared(plan, side, raw, planned->conversion, c);
  }
  if (condition->kind != FJ_CONDITION_NEAR) return;
  if (!condition->varying_tolerance) {
    term->tolerance = condition->tolerance;
    term->duration = fj_duration(condition->duration);
    return;
  }
  term->tolerance_kind = FJ_TOLERANCE_COLUMN;
  const FjSide side = term->tolerance_side = condition->side;
  if (fj_term_is_place(term) && term->part > 0) {
    term->tolerance_column = term[-1].tolerance_column;
    return;
  }
  const uint32_t raw = fj_plan_operand(plan, side, condition->varying_tolerance);
  const FjKey key = {.kind = FJ_KEY_TOLERANCE, .raw = raw, .condition = c};
  term->tolerance_column = fj_plan_key(plan, side, key);
}

void fj_plan_conditions(FjPlan *plan) {
  const FjBoundJoin *join = plan->join;
  FjMatch *match = &plan->engine.match;
  FjTerm *terms =
      fj_arena_alloc(&plan->arena, join->condition_count + FJ_MOST_IMPLIED_TERMS, sizeof *terms);
  plan->conditions = fj_arena_alloc(&plan->arena, join->condition_count, sizeof *plan->conditions);
  *match = fj_match_of(plan->terms = terms, 0);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    plan->sides[side].filter = FJ_NO_COLUMN;
    plan->sides[side].raws_of_fields =
        fj_arena_alloc(&plan->arena, join->sources[side].field_count + 1, sizeof(uint32_t));
  }
  for (uint32_t c = 0; c < join->condition_count && plan_ok(plan); c++) {
    const FjCondition *condition = &join->conditions[c];
    const FjSide side = condition->side;
    plan->conditions[c].measured[FJ_LEFT] = plan->conditions[c].measured[FJ_RIGHT] = FJ_NO_COLUMN;
    if (fj_condition_has_operands(condition)) {
      plan_term(plan, c, &terms[match->term_count++]);
    } else if (condition->kind == FJ_CONDITION_FILTER && plan->sides[side].filter == FJ_NO_COLUMN) {
      plan->sides[side].filter = plan_add_raw(plan, side, FJ_NO_FIELD, NULL);
      match->filters[side] = fj_plan_keep(plan, side, plan->sides[side].filter);
    }
  }
}
