#include "ext/bind/best.h"

#include "ext/bind/derived.h"
#include "ext/bind/on_argument.h"
#include "ext/common/spelling.h"

/* The whole number that the value is or spells, or 0. R and JavaScript bind 3 as a real. */
static double best_count_of(FjValue value) {
  if (value.type == FJ_TEXT) {
    const FjValue digits = fj_trimmed(value);
    return (double)fj_small_integer((const char *)digits.bytes, digits.size);
  }
  const double number = fj_is(value, FJ_NUMBERS) ? fj_as_real(value) : 0;
  return isfinite(number) && number == floor(number) ? number : 0;
}

bool fj_best_read_count(FjBinder *binder, const FjOptions *options, const FjNode *count,
                        const char *text) {
  if (options->has_left_mult) {
    return fj_refuse(binder, "%s says how many partners to keep, and so does mult.x; remove one",
                     text);
  }
  if (count->uses[FJ_LEFT] || count->uses[FJ_RIGHT] || count->undecided || count->has_subquery) {
    return fj_refuse(binder,
                     "the number of partners in %s must be a constant; to vary it, give the "
                     "largest and test \".rank\" in the query over the join",
                     text);
  }
  if (!fj_check_expression(binder, count, text)) return false;
  if (fj_node_is_unknown(binder, count)) return true;
  sqlite3_stmt *statement = NULL;
  const double number =
      best_count_of(fj_node_evaluate(binder->call, binder->join, count, &statement));
  sqlite3_finalize(statement);
  if (number < 1) {
    return fj_refuse(binder,
                     "the number of partners in %s must be a whole number from 1 up; to limit the "
                     "distance, add a condition such as near(a, b, 5)",
                     text);
  }
  binder->join->rules.best_count = (uint32_t)FJ_MIN(number, UINT32_MAX);
  return fj_binder_ok(binder);
}

static bool best_find(FjBinder *binder) {
  FjBoundJoin *join = binder->join;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    const bool chooses = condition->kind == FJ_CONDITION_CLOSEST ||
                         condition->kind == FJ_CONDITION_NEAREST ||
                         condition->kind == FJ_CONDITION_SCORE;
    if (!chooses || condition->part > 0) continue;
    if (join->best) {
      return fj_refuse(binder,
                       "a join takes one closest, nearest, smallest or largest, not both %s and "
                       "%s; make one a plain comparison or a near",
                       join->best->text, condition->text);
    }
    join->best = condition;
  }
  return true;
}

/* Only nearest on single values keeps FJ_TIES_NATURAL, which depends on the side of the left value
** that the ties are on. */
static FjTies best_ties(const FjBoundJoin *join, const FjOptions *options) {
  static const FjTies given[] = {
      [FJ_MULT_ALL] = FJ_TIES_ALL, [FJ_MULT_FIRST] = FJ_TIES_FIRST, [FJ_MULT_LAST] = FJ_TIES_LAST};
  const FjCondition *best = join->best;
  if (options->has_left_mult) return given[join->rules.mult[FJ_LEFT]];
  if (best->kind == FJ_CONDITION_NEAREST && best->metric == FJ_METRIC_VALUE) return FJ_TIES_NATURAL;
  return best->kind == FJ_CONDITION_CLOSEST && fj_condition_looks_back(best) ? FJ_TIES_LAST
                                                                             : FJ_TIES_FIRST;
}

static bool best_reads_times(const FjBoundJoin *join) {
  bool reads = false;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    reads |= condition->kind == FJ_CONDITION_CLOSEST
                 ? !condition->has_collate
                 : condition->part_count > 0 && !fj_metric_is_place(condition->metric);
  }
  return reads;
}

bool fj_best_finish(FjBinder *binder, const FjOptions *options) {
  FjBoundJoin *join = binder->join;
  if (!best_find(binder)) return false;
  if (join->best) {
    join->rules.ties = best_ties(join, options);
    join->rules.mult[FJ_LEFT] = FJ_MULT_ALL;
  }
  binder->subject = "options";
  if (join->epoch != FJ_NO_EPOCH && !best_reads_times(join)) {
    return fj_refuse(binder, "epoch applies only to near, nearest and a closest without COLLATE, "
                             "on values or spans; elsewhere convert the number, as with "
                             "datetime(n, 'unixepoch')");
  }
  return (!options->rank || fj_rank_check(binder)) &&
         (!options->distance || fj_distance_measure(binder));
}
