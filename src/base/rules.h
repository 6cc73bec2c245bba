/* The words in which a join is stated, shared by the binder and the engine. */
#ifndef FJ_RULES_H
#define FJ_RULES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum FjSide { FJ_LEFT, FJ_RIGHT } FjSide;

static inline FjSide fj_other_side(FjSide side) {
  return side == FJ_LEFT ? FJ_RIGHT : FJ_LEFT;
}

typedef enum FjComparison { FJ_EQ, FJ_LT, FJ_LE, FJ_GT, FJ_GE } FjComparison;

/* Whether "a, comparison, b" puts an upper bound on a. */
static inline bool fj_is_upper_bound(FjComparison comparison) {
  return comparison == FJ_LT || comparison == FJ_LE;
}

/* The comparison that means the same with its operands exchanged. */
static inline FjComparison fj_mirrored(FjComparison comparison) {
  static const FjComparison mirrors[] = {FJ_EQ, FJ_GT, FJ_GE, FJ_LT, FJ_LE};
  return mirrors[comparison];
}

static inline const char *fj_comparison_text(FjComparison comparison) {
  static const char *const texts[] = {"=", "<", "<=", ">", ">="};
  return texts[comparison];
}

/* Where a tolerance applies: on both sides of a value, or only below it or above it. */
typedef enum FjDirection { FJ_BOTH_WAYS, FJ_BELOW, FJ_ABOVE } FjDirection;

static inline FjDirection fj_reversed(FjDirection direction) {
  return direction == FJ_BOTH_WAYS ? direction : direction == FJ_BELOW ? FJ_ABOVE : FJ_BELOW;
}

/* What a distance is between. A value has one coordinate, and the others have two or three. */
typedef enum FjMetric { FJ_METRIC_VALUE, FJ_METRIC_SPAN, FJ_METRIC_POINT, FJ_METRIC_GEO } FjMetric;

enum { FJ_MOST_AXES = 3 };

/* Whether it is a place, whose coordinates mean nothing apart from each other. */
static inline bool fj_metric_is_place(FjMetric metric) {
  return metric == FJ_METRIC_POINT || metric == FJ_METRIC_GEO;
}

typedef enum FjMult { FJ_MULT_ALL, FJ_MULT_FIRST, FJ_MULT_LAST } FjMult;

/* Which right rows a best condition keeps among those that are equally good. */
typedef enum FjTies { FJ_TIES_NATURAL, FJ_TIES_FIRST, FJ_TIES_LAST, FJ_TIES_ALL } FjTies;

typedef enum FjYield { FJ_YIELD_PAIRS, FJ_YIELD_SEMI, FJ_YIELD_ANTI } FjYield;

/* Which rows a join gives, and in what order. The arrays are indexed by FjSide. */
typedef struct FjRules {
  FjYield yield;
  FjSide order;           /* whose order the result keeps; for semi and anti, the side returned */
  bool keep_unmatched[2]; /* an outer join's padded rows */
  FjMult mult[2];         /* beside a best condition mult.x is `ties`, and mult[FJ_LEFT] is ALL */
  FjTies ties;
  uint32_t best_count;  /* how many partners a best condition keeps; 0 counts as 1 */
  bool at_most_one[2];  /* validate: no row of this side has two partners */
  bool at_least_one[2]; /* require: every row of this side has a partner */
} FjRules;

/* The side whose `mult` applies first. */
static inline FjSide fj_rules_driver(const FjRules *rules) {
  return rules->yield == FJ_YIELD_PAIRS ? rules->order : fj_other_side(rules->order);
}

#endif
