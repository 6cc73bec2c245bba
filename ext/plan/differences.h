/* Finds the bounds that follow from a comparison of sums, such as abs(t - ts) <= 100. Moving values
** across a comparison changes how they round, so the bounds are a little wide, and the comparison is
** still tested on each pair that they let through. */
#ifndef FJ_DIFFERENCES_H
#define FJ_DIFFERENCES_H

#include "ext/plan/plan.h"

/* A value from one side. */
typedef struct FjAddend {
  const FjNode *node;
  double weight;
  bool bare; /* it is compared as it is, so text in it is not read as a number */
} FjAddend;

/* Says that the weighted addends of both sides and the constant add up to no more than 0. */
typedef struct FjInequality {
  FjAddend addends[2][FJ_MOST_ADDENDS]; /* by FjSide */
  uint32_t counts[2];
  double constant;
  double constant_magnitude; /* of the constants that were added up to make that */
  double truncation;         /* the most that integer divisions change the sum by */
  uint32_t roundings;
} FjInequality;

enum { FJ_MOST_INEQUALITIES = 8 };

/* Sets some that follow from "first, comparison, second", and returns how many. */
uint32_t fj_find_inequalities(FjPlan *plan, const FjNode *first, FjComparison comparison,
                              const FjNode *second, FjInequality found[FJ_MOST_INEQUALITIES]);

/* Plans the keys of a term that holds wherever the inequality does. */
FjTerm fj_plan_inequality(FjPlan *plan, uint32_t condition, const FjInequality *inequality);

/* The same for one direction of a near whose tolerance varies, as seen from that tolerance's side. */
FjTerm fj_plan_reach(FjPlan *plan, uint32_t condition, bool upper);

/* The side that is the probe side of the first pass, if that can be told yet. */
static inline FjSide fj_plan_likely_probe(const FjPlan *plan) {
  return plan->join->best ? FJ_LEFT : plan->join->rules.order;
}

#endif
