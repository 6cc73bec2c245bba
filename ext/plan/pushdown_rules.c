/* Decides which rows a join may leave out without changing its result. Whether it pays to leave out
** those that the other side's keys rule out depends on the rows, and is left to exec/pushdown.c. */
#include "ext/plan/plan.h"

/* Pushdown must not be what takes a statement past a limit. Each scan filter or key set adds a
** parameter and a level to the scan's condition, and the other side's keys add one more. */
static uint32_t rules_most_scan_filters(const FjPlan *plan) {
  enum { DEPTH_OF_THE_REST = 8 };
  sqlite3 *db = plan->call->db;
  const int depth = sqlite3_limit(db, SQLITE_LIMIT_EXPR_DEPTH, -1);
  int most = sqlite3_limit(db, SQLITE_LIMIT_VARIABLE_NUMBER, -1) - (int)plan->join->value_count - 1;
  if (depth > 0) most = FJ_MIN(most, depth - DEPTH_OF_THE_REST);
  return (uint32_t)FJ_MAX(most, 0);
}

/* A pattern's matches are inside its prefix's range only if text is ordered by its UTF-8 bytes. */
static bool rules_prefix_holds(FjCall *call, const FjOuterTerm *bound) {
  return fj_collation_named(call, "BINARY", FJ_LT) == FJ_COLLATE_BINARY &&
         fj_collation_named(call, bound->collation, FJ_EQ) != FJ_COLLATE_CUSTOM;
}

static bool rules_may_filter_scan(const FjPlan *plan, FjSide side) {
  const FjRules *rules = &plan->join->rules;
  /* Dropping a row must not change which of this side's rows the other side chooses. */
  const bool chosen_from =
      rules->mult[fj_other_side(side)] != FJ_MULT_ALL || (side == FJ_RIGHT && plan->join->best);
  return !chosen_from &&
         (!plan->scan_filters_wait || (plan->engine.may_prove_unique && side == rules->order));
}

/* The field of this side that an output always shows when it is not NULL, or FJ_NO_FIELD. */
static uint32_t rules_field_shown(const FjPlan *plan, FjSide side, const FjOutput *output) {
  /* A merged key is the left value unless the row is right-only. */
  const bool merged = output->from[fj_other_side(side)] != FJ_NO_FIELD;
  if (merged && (side == FJ_RIGHT || plan->join->rules.keep_unmatched[FJ_RIGHT]))
    return FJ_NO_FIELD;
  const bool of_join = plan->join->sources[side].kind == FJ_SOURCE_JOIN;
  return of_join && output->from[side] == FJ_ROWID_FIELD ? FJ_NO_FIELD : output->from[side];
}

static void rules_add_scan_filters(FjPlan *plan, FjSide side, const FjRequest *request) {
  FjSidePlan *own = &plan->sides[side];
  own->scan_filters = fj_arena_alloc(&plan->arena, request->term_count, sizeof *own->scan_filters);
  own->key_sets = fj_arena_alloc(&plan->arena, request->term_count, sizeof *own->key_sets);
  const uint32_t most = rules_most_scan_filters(plan);
  for (uint32_t t = 0; t < request->term_count && fj_ok(&plan->call->context); t++) {
    FjOuterTerm term = request->terms[t];
    const bool opens_prefix = term.origin == FJ_ORIGIN_PREFIX && term.comparison == FJ_GE;
    if (own->scan_filter_count + own->key_set_count + opens_prefix >= most) break;
    if (term.column == FJ_NO_FIELD) continue;
    const FjOutput *output = &plan->join->outputs[request->outputs[term.column]];
    term.column = rules_field_shown(plan, side, output);
    if (term.column == FJ_NO_FIELD ||
        (!term.keys && !fj_outer_term_is_portable(&term, output->field.affinity, false)) ||
        (opens_prefix && !rules_prefix_holds(plan->call, &term))) {
      t += opens_prefix; /* the upper bound goes with it */
      continue;
    }
    term.collation = fj_arena_copy(&plan->arena, term.collation);
    if (term.keys) {
      own->key_sets[own->key_set_count++] = term;
      continue;
    }
    term.value = sqlite3_value_dup(term.value);
    if (!term.value) fj_fail_memory(&plan->call->context);
    own->scan_filters[own->scan_filter_count++] = term;
  }
}

/* The engine compares numbers in a numeric column, and text under BINARY in any other. */
static void rules_add_pair_filter(FjPlan *plan, const FjRequest *request, const FjOuterTerm *term) {
  const FjAffinity affinity = plan->join->outputs[request->outputs[term->column]].field.affinity;
  if (!fj_outer_term_is_portable(term, affinity, false)) return;
  FjPairFilter filter = {term->column, term->comparison, fj_value_of(term->value),
                         fj_affinity_is_numeric(affinity) ? FJ_NUMBERS : FJ_TEXT};
  if (fj_is(filter.value, FJ_STRINGS) && !filter.value.bytes) fj_fail_memory(&plan->call->context);
  if (!fj_is(filter.value, filter.compared)) return;
  if (filter.value.type == FJ_TEXT) {
    const FjCollation collation = fj_collation_named(plan->call, term->collation, term->comparison);
    if (collation != FJ_COLLATE_BINARY) return;
    filter.value.bytes = (const uint8_t *)fj_arena_text(
        &plan->arena, (const char *)filter.value.bytes, filter.value.size);
  }
  FJ_APPEND(&plan->arena, plan->pair_filters, plan->pair_filter_count, filter);
}

static FjDroppable rules_droppable(const FjPlan *plan, FjSide side) {
  const FjRules *rules = &plan->join->rules;
  const bool anti = rules->yield == FJ_YIELD_ANTI && rules->order == side;
  const bool returns_unmatched =
      rules->yield == FJ_YIELD_PAIRS ? rules->keep_unmatched[side] : anti;
  if (!returns_unmatched && !rules->at_least_one[side]) return FJ_DROP_UNMATCHED;
  /* A key's presence on the other side proves a match only if there is no other condition. */
  return anti && plan->join->condition_count == 1 && !plan->scan_filters_wait &&
                 rules->mult[fj_other_side(side)] == FJ_MULT_ALL
             ? FJ_DROP_MATCHED
             : FJ_DROP_NONE;
}

bool fj_plan_pushdown(FjPlan *plan, const FjRequest *request) {
  const FjRules *rules = &plan->join->rules;
  if (request->statistics || plan->tuning.pushdown == FJ_NEVER) return fj_ok(&plan->call->context);
  plan->scan_filters_wait = fj_rules_check(rules, FJ_LEFT) || fj_rules_check(rules, FJ_RIGHT);
  const bool has_parameter = sqlite3_limit(plan->call->db, SQLITE_LIMIT_VARIABLE_NUMBER, -1) >
                             (int)plan->join->value_count;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && has_parameter; side++) {
    const FjSourceKind kind = plan->join->sources[side].kind;
    if (kind != FJ_SOURCE_TABLE && kind != FJ_SOURCE_JOIN) continue;
    plan->sides[side].droppable = rules_droppable(plan, side);
    if (request->term_count > 0 && rules_may_filter_scan(plan, side)) {
      rules_add_scan_filters(plan, side, request);
    }
  }
  for (uint32_t t = 0; t < request->term_count; t++) {
    const FjOuterTerm *term = &request->terms[t];
    if (term->column != FJ_NO_FIELD && !term->keys) rules_add_pair_filter(plan, request, term);
  }
  return fj_ok(&plan->call->context);
}

uint32_t fj_plan_key_field(const FjPlan *plan, uint32_t condition, FjSide side) {
  const FjConditionPlan *planned = &plan->conditions[condition];
  const FjCollation collation = planned->conversion.collation;
  const uint32_t raw = planned->operands[side];
  /* Under these collations a key is still text that SQLite can compare with the stored values. */
  const bool comparable = collation == FJ_COLLATE_BINARY || collation == FJ_COLLATE_NOCASE ||
                          collation == FJ_COLLATE_RTRIM;
  const bool plain = planned->term && fj_term_is_key(planned->term) &&
                     !planned->term->null_matches && comparable &&
                     fj_plan_has_affinity(plan, side, raw, planned->conversion.affinity);
  return plain ? plan->sides[side].raws[raw].field : FJ_NO_FIELD;
}
