#include "ext/plan/implied.h"

#include "ext/plan/clauses.h"

static FjTerm implied_term(FjPlan *plan, const FjAtom *atom) {
  if (atom->kind == FJ_ATOM_INEQUALITY) {
    return fj_plan_inequality(plan, atom->condition, atom->inequality);
  }
  assert(atom->kind == FJ_ATOM_COMPARISON);
  FjTerm term = {
      .comparison = atom->comparison, .null_matches = atom->null_matches, .implied = true};
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t raw = fj_plan_operand(plan, side, atom->nodes[side]);
    term.columns[side] = fj_plan_compared(plan, side, raw, atom->conversion, atom->condition);
  }
  return term;
}

static bool implied_has_room(const FjPlan *plan, uint32_t terms) {
  return plan->engine.match.term_count + terms <=
         plan->join->condition_count + FJ_MOST_IMPLIED_TERMS;
}

static void implied_add_terms(FjPlan *plan, uint32_t c, FjClauses clauses) {
  FjConditionPlan *planned = &plan->conditions[c];
  const FjClause *clause = clauses.items;
  if (!implied_has_room(plan, clause->count)) return;
  for (uint32_t a = 0; a < clause->count; a++) {
    if (clause->atoms[a]->kind == FJ_ATOM_FILTER) continue;
    plan->terms[plan->engine.match.term_count++] = implied_term(plan, clause->atoms[a]);
    planned->implied_count++;
  }
  planned->replaced = clauses.exact && planned->implied_count == clause->count;
}

/* A side's expressions are NULL in the rows that its own filters reject, so the arm's filter includes
** those. Arms that have the same one share its column. */
static uint32_t implied_filter(FjPlan *plan, const FjClause *clause, FjSide side) {
  const FjNode *filter = NULL;
  for (uint32_t a = 0; a < clause->count; a++) {
    const FjAtom *atom = clause->atoms[a];
    if (atom->kind != FJ_ATOM_FILTER || !atom->nodes[side]) continue;
    filter = fj_implied_node(plan, FJ_NODE_WHEN, atom->nodes[side], filter);
  }
  if (!filter) return FJ_NO_COLUMN;
  const FjSidePlan *own = &plan->sides[side];
  for (uint32_t r = 0; filter->child_count == 1 && r < own->raw_count; r++) {
    const FjNode *other = own->raws[r].expression;
    if (other && other->kind == FJ_NODE_WHEN && other->child_count == 1 &&
        other->children[0] == filter->children[0]) {
      return own->raws[r].column;
    }
  }
  return fj_plan_keep(plan, side, fj_plan_operand(plan, side, filter));
}

static void implied_add_arms(FjPlan *plan, FjClauses clauses) {
  FjMatch *arms = fj_arena_alloc(&plan->arena, clauses.count, sizeof *arms);
  for (uint32_t i = 0; i < clauses.count; i++) {
    const FjClause *clause = &clauses.items[i];
    FjTerm *terms = fj_arena_alloc(&plan->arena, clause->count, sizeof *terms);
    if (!terms) return;
    arms[i] = fj_match_of(terms, 0);
    for (uint32_t a = 0; a < clause->count; a++) {
      if (clause->atoms[a]->kind == FJ_ATOM_FILTER) continue;
      terms[arms[i].term_count++] = implied_term(plan, clause->atoms[a]);
    }
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
      arms[i].filters[side] = implied_filter(plan, clause, side);
    }
  }
  plan->engine.match.arms = arms;
  plan->engine.match.arm_count = clauses.count;
}

/* If rows with tolerances of their own are indexed by value, the widest tolerance must serve for all
** of them. Indexed by the ranges that they reach, one huge tolerance costs only its own pairs. */
static void implied_add_reach(FjPlan *plan, uint32_t c) {
  FjTerm *term = &plan->terms[plan->conditions[c].term - plan->terms];
  const FjRules *rules = &plan->join->rules;
  const FjSide side = term->tolerance_side, other = fj_other_side(side);
  const bool indexed = other == fj_plan_likely_probe(plan) || other == rules->order ||
                       rules->mult[other] != FJ_MULT_ALL || rules->keep_unmatched[other] ||
                       fj_rules_check(rules, other) || plan->engine.statistics;
  if (!indexed || fj_term_is_place(term) || !implied_has_room(plan, 2)) return;
  term->has_reach = true;
  for (FjDirection direction = FJ_BELOW; direction <= FJ_ABOVE; direction++) {
    if (fj_term_direction(term, side) == fj_reversed(direction)) continue;
    plan->terms[plan->engine.match.term_count++] = fj_plan_reach(plan, c, direction == FJ_ABOVE);
  }
}

void fj_plan_implied(FjPlan *plan) {
  const FjContext *context = &plan->call->context;
  FjMatch *match = &plan->engine.match;
  FjClauses arms = {0};
  match->arms_are_implied = true;
  for (uint32_t c = 0; c < plan->join->condition_count && fj_ok(context); c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    if (condition->kind == FJ_CONDITION_NEAR && condition->varying_tolerance)
      implied_add_reach(plan, c);
    if (condition->kind != FJ_CONDITION_THETA) continue;
    const FjClauses clauses = fj_clauses_of(plan, c);
    if (clauses.count == 1) implied_add_terms(plan, c, clauses);
    const FjClauses product = clauses.count > 1 ? fj_clauses_and(plan, arms, clauses) : arms;
    if (product.count <= arms.count) continue;
    arms = product;
    plan->conditions[c].has_arms = true;
    plan->conditions[c].replaced = clauses.exact;
    match->arms_are_implied &= !clauses.exact;
  }
  if (arms.count > 0 && fj_ok(context)) implied_add_arms(plan, arms);
}
