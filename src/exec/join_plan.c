#include "src/exec/join_plan.h"

#include "src/index/partner_lists.h"

typedef struct PassPlanner {
  FjJoinPlan *plan;
  FjMatch match; /* what the join has come to, after the choices so far */
  bool has_tie_guard;
} PassPlanner;

static void passes_add(PassPlanner *planner, FjPassRole role, FjProbeSpec spec) {
  FjJoinPlan *plan = planner->plan;
  assert(plan->pass_count < FJ_MOST_PASSES);
  spec.match = planner->match;
  fj_choose_index(&spec);
  plan->passes[plan->pass_count++] = (FjPassPlan){role, spec, planner->has_tie_guard};
}

/* The choices that thin out the pairs, in the order in which they apply. */
static uint32_t passes_list_choices(const FjJoinPlan *plan, FjProbeSpec choices[FJ_MOST_CHOICES]) {
  const FjRules *rules = &plan->rules;
  uint32_t count = 0;
  if (fj_match_asof(&plan->match) || plan->match.score) {
    choices[count++] = (FjProbeSpec){.side = FJ_LEFT,
                                     .mode = FJ_PROBE_BEST,
                                     .limit = FJ_MAX(rules->best_count, 1),
                                     .ties = rules->ties};
  }
  FjSide side = fj_rules_driver(rules);
  for (uint32_t turn = 0; turn < 2; turn++, side = fj_other_side(side)) {
    if (rules->mult[side] == FJ_MULT_ALL) continue;
    const FjProbeMode mode = rules->mult[side] == FJ_MULT_FIRST ? FJ_PROBE_FIRST : FJ_PROBE_LAST;
    choices[count++] = (FjProbeSpec){.side = side, .mode = mode, .limit = 1};
  }
  return count;
}

/* After a choice that keeps ties, the note is the best value, distance or score. The other conditions
** stay, and the best one becomes a test against the note. `equality` has its left column. */
static bool passes_keep_ties(FjContext *context, PassPlanner *planner, FjTerm equality) {
  FjMatch *match = &planner->match;
  const FjTerm *asof = fj_match_asof(match);
  const uint32_t note = equality.columns[FJ_LEFT];
  FjTerm *terms = fj_alloc(context, match->term_count + 1, sizeof *terms);
  if (!terms) return false;
  memcpy(terms, match->terms, match->term_count * sizeof *terms);
  FjTerm *tied = asof ? &terms[asof - match->terms] : &terms[match->term_count];
  match->terms = planner->plan->tied_terms = terms;
  if (fj_match_computes_score(match)) {
    match->score_is_noted = true;
  } else if (!asof) {
    equality.columns[FJ_RIGHT] = match->score->column;
    *tied = equality;
    match->term_count++;
  } else if (asof->metric == FJ_METRIC_VALUE) {
    equality.columns[FJ_RIGHT] = asof->columns[FJ_RIGHT];
    *tied = equality;
    terms[match->term_count] = (FjTerm){FJ_TERM_NEAR,
                                        {asof->columns[FJ_LEFT], asof->columns[FJ_RIGHT]},
                                        .tolerance_kind = FJ_TOLERANCE_RIVAL,
                                        .tolerance_column = note};
    planner->has_tie_guard = asof->kind == FJ_TERM_NEAREST;
  } else {
    for (uint32_t p = 0; p < asof->part_count; p++) {
      tied[p].kind = FJ_TERM_NEAR;
      tied[p].tolerance_kind = FJ_TOLERANCE_COLUMN;
      tied[p].tolerance_side = FJ_LEFT;
      tied[p].tolerance_column = note;
    }
  }
  return true;
}

/* A row's note is its partner's position, which then replaces every condition. */
static bool passes_add_choice(FjContext *context, PassPlanner *planner, FjProbeSpec choice) {
  FjJoinPlan *plan = planner->plan;
  const FjSide other = fj_other_side(choice.side);
  const FjBatch own = {.width = plan->widths[choice.side] + FJ_ENGINE_COLUMNS};
  const FjBatch partners = {.width = plan->widths[other] + FJ_ENGINE_COLUMNS};
  FjTerm *equality = &plan->equalities[plan->pass_count];
  *equality = (FjTerm){.kind = FJ_TERM_COMPARE, .comparison = FJ_EQ};
  equality->columns[choice.side] = fj_note_column(&own);
  equality->columns[other] = fj_position_column(&partners);
  choice.padded = true;
  passes_add(planner, FJ_PASS_CHOOSE, choice);
  planner->has_tie_guard = false;
  if (fj_choice_keeps_ties(&choice)) return passes_keep_ties(context, planner, *equality);
  if (fj_choice_lists(&choice)) {
    equality->kind = FJ_TERM_LISTED;
    equality->columns[FJ_LEFT] = plan->list_column;
  }
  planner->match = fj_match_of(equality, 1);
  return true;
}

/* The left side's counts give the number of pairs. On the right it is enough to tell none, one and
** many apart, which saves much where each candidate must be tested. */
static void passes_add_counts(PassPlanner *planner) {
  static const FjFold count = {0};
  const FjProbeSpec two = {.side = FJ_RIGHT, .mode = FJ_PROBE_FIRST, .limit = 2};
  passes_add(planner, FJ_PASS_COUNT, (FjProbeSpec){.side = FJ_LEFT, .fold = &count});
  const FjMatch *match = &planner->match;
  passes_add(planner, FJ_PASS_COUNT,
             match->theta || match->score || match->arm_count > 0
                 ? two
                 : (FjProbeSpec){.side = FJ_RIGHT, .fold = &count});
}

static void passes_add_checks(PassPlanner *planner, const FjRules *rules) {
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!fj_rules_check(rules, side)) continue;
    const bool validates = rules->at_most_one[side];
    passes_add(planner, FJ_PASS_CHECK,
               (FjProbeSpec){.side = side,
                             .mode = validates ? FJ_PROBE_FIRST : FJ_PROBE_ANY,
                             .limit = validates ? 2 : 1,
                             .padded = rules->at_least_one[side]});
  }
}

bool fj_plan_passes(FjContext *context, FjJoinPlan *plan) {
  PassPlanner planner = {plan, .match = plan->match};
  FjRules rules = plan->rules;
  const FjSide probe = rules.order, build = fj_other_side(probe);
  const bool pairs = rules.yield == FJ_YIELD_PAIRS;
  FjProbeSpec choices[FJ_MOST_CHOICES];
  uint32_t count = passes_list_choices(plan, choices);
  /* A side that chooses one partner needs no `validate`. */
  for (uint32_t c = 0; c < count; c++) {
    if (!fj_choice_keeps_ties(&choices[c]) && choices[c].limit == 1)
      rules.at_most_one[choices[c].side] = false;
  }
  /* The last pass can make the last choice itself, unless a check needs to see the outcome. */
  FjProbeSpec last = {.side = probe};
  if (count > 0 && choices[count - 1].side == probe && !plan->statistics &&
      !fj_rules_check(&rules, build) && !rules.at_most_one[probe] &&
      !(fj_choice_keeps_ties(&choices[count - 1]) && pairs)) {
    last = choices[--count];
  }
  if (!pairs) last = (FjProbeSpec){.side = probe, .mode = FJ_PROBE_ANY, .limit = 1};
  if (last.mode == FJ_PROBE_ALL) last.fold = plan->fold;
  last.padded = pairs ? rules.keep_unmatched[probe] : rules.yield == FJ_YIELD_ANTI;
  const bool marks = last.fold && rules.keep_unmatched[build];
  const bool streams = count == 0 && !marks && !plan->statistics &&
                       !fj_rules_check(&rules, build) && !rules.at_least_one[probe];
  plan->side_share = streams && !plan->read_ahead ? FJ_SHARE_ONLY_SIDE : FJ_SHARE_EACH_SIDE;
  plan->may_prove_unique = streams && rules.at_most_one[probe];
  for (uint32_t c = 0; c < count; c++) {
    if (!passes_add_choice(context, &planner, choices[c])) return false;
  }
  if (plan->statistics) {
    passes_add_counts(&planner);
  } else {
    passes_add_checks(&planner, &rules);
    if (marks)
      passes_add(&planner, FJ_PASS_MARK,
                 (FjProbeSpec){.side = build, .mode = FJ_PROBE_ANY, .limit = 1});
    passes_add(&planner, FJ_PASS_YIELD, last);
  }
  return true;
}

uint32_t fj_pair_rank(const FjJoinPlan *plan, const FjPairs *pairs, uint32_t i) {
  if (pairs->ranks) return pairs->ranks[i];
  if (plan->passes->role != FJ_PASS_CHOOSE || !fj_choice_lists(&plan->passes->spec)) return 1;
  return fj_partner_list_rank(
      fj_pairs_value(pairs, FJ_LEFT, plan->list_column, i),
      fj_batch_position(pairs->batches[FJ_RIGHT], pairs->rows[FJ_RIGHT][i]));
}
