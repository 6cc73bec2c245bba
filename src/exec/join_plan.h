/* Turns a join's rules into passes, before any row is read. Each pass probes an index on one side
** with the rows of the other, in their order.
**
** Most joins are one pass, whose probe side is the one that gives the result its order. Before that
** pass there may be others:
**
**   - A choice, for a best condition or `mult`, notes beside each row the partner that it keeps.
**     For later passes the join is then an equality on that note. If a row keeps several, it gets a
**     partner list instead.
**   - A check, for `validate` or `require`, looks for a row with two partners or with none.
**   - Marking finds which of the build side's rows have partners, if the last pass folds them. */
#ifndef FJ_JOIN_PLAN_H
#define FJ_JOIN_PLAN_H

#include "src/index/index.h"

typedef enum FjPassRole {
  FJ_PASS_CHOOSE,
  FJ_PASS_CHECK,
  FJ_PASS_MARK,
  FJ_PASS_YIELD,
  FJ_PASS_COUNT
} FjPassRole;

typedef struct FjPassPlan {
  FjPassRole role;
  FjProbeSpec spec;
  /* Far enough from a value, an integer and the real that equals it are at different distances. So
  ** after `nearest` has kept its ties by value, one more term follows the spec's last. It applies
  ** only if the choice met both integers and reals. */
  bool has_tie_guard;
} FjPassPlan;

enum { FJ_MOST_CHOICES = 3, FJ_MOST_PASSES = FJ_MOST_CHOICES + 4 };

typedef struct FjJoinPlan {
  /* The caller sets these. What the match points to must outlive the plan. */
  FjMatch match;
  FjRules rules;
  uint32_t widths[2];   /* of the inputs */
  uint32_t list_column; /* if a left row may choose several: a column that its input leaves empty */
  bool read_ahead;      /* read both inputs to the end before the first row */
  bool statistics;      /* count instead of yielding rows, and check nothing */
  /* Offered to the last pass, which takes it if a row may have many partners. */
  const FjFold *fold;

  FjPassPlan passes[FJ_MOST_PASSES];
  uint32_t pass_count;
  FjShare side_share; /* of memory, for each side that is kept */
  /* The only other pass is `validate` of the probe side, which is skipped if the last pass's index
  ** turns out to have unique keys. */
  bool may_prove_unique;
  FjTerm equalities[FJ_MOST_CHOICES];
  FjTerm *tied_terms; /* free this with fj_free */
} FjJoinPlan;

/* Fills in the rest of the plan, which must not move afterwards. */
bool fj_plan_passes(FjContext *context, FjJoinPlan *plan);

/* Whether `validate` or `require` applies to the rows of this side. */
static inline bool fj_rules_check(const FjRules *rules, FjSide side) {
  return rules->at_most_one[side] || rules->at_least_one[side];
}

/* Whether a choice keeps every partner with the chosen value, as opposed to one row. */
static inline bool fj_choice_keeps_ties(const FjProbeSpec *choice) {
  return choice->mode == FJ_PROBE_BEST && choice->ties == FJ_TIES_ALL;
}

/* Whether it gives each row a partner list. */
static inline bool fj_choice_lists(const FjProbeSpec *choice) {
  return choice->mode == FJ_PROBE_BEST && choice->limit > 1;
}

/* The rank of pair i, which has both rows, among the partners that a best condition has kept. */
uint32_t fj_pair_rank(const FjJoinPlan *plan, const FjPairs *pairs, uint32_t i);

#endif
