#include "ext/plan/differences.h"

#include "ext/bind/node_traits.h"
#include "ext/plan/node_purity.h"

/* Within these limits no step of the user's expression can overflow unnoticed. */
#define LARGEST_WEIGHT 1e12
#define LARGEST_CONSTANT 1e250

/* Multiplies out both operands of a comparison. An abs() is at least its argument, minus that, and
** 0, so one reading takes one of them with one sign, and leaves out the others. */
typedef struct SumReader {
  FjPlan *plan;
  FjInequality sum;
  uint32_t absolutes, chosen; /* how many it has met, and which one it takes */
  double sign;
} SumReader;

/* NULL unless the node is a constant number of a usable size. */
static FjValue sum_constant(FjPlan *plan, const FjNode *node) {
  if (node->uses[FJ_LEFT] || node->uses[FJ_RIGHT] || node->is_row_value ||
      !fj_node_is_harmless(plan, node)) {
    return fj_null();
  }
  sqlite3_stmt *statement = NULL;
  const FjValue value = fj_node_evaluate(plan->call, plan->join, node, &statement);
  sqlite3_finalize(statement);
  return fj_is(value, FJ_NUMBERS) && fabs(fj_as_real(value)) < LARGEST_CONSTANT ? value : fj_null();
}

static bool sum_add_leaf(SumReader *reader, const FjNode *node, double weight, bool bare) {
  FjInequality *sum = &reader->sum;
  if (!node->uses[FJ_LEFT] && !node->uses[FJ_RIGHT]) {
    const FjValue constant = sum_constant(reader->plan, node);
    sum->constant += weight * fj_as_real(constant);
    sum->constant_magnitude += fabs(weight * fj_as_real(constant));
    return constant.type != FJ_NULL;
  }
  const FjSide side = node->uses[FJ_LEFT] ? FJ_LEFT : FJ_RIGHT;
  /* A TEXT operand would turn the other one into text. */
  if (sum->counts[side] == FJ_MOST_ADDENDS || node->is_row_value ||
      !fj_node_is_harmless(reader->plan, node) ||
      (bare && fj_plain_node_affinity(reader->plan->join, node) == FJ_AFFINITY_TEXT)) {
    return false;
  }
  sum->addends[side][sum->counts[side]++] = (FjAddend){node, weight, bare};
  return true;
}

static bool sum_add(SumReader *reader, const FjNode *node, double weight, bool bare);

static bool sum_add_scaled(SumReader *reader, const FjNode *node, double weight) {
  const bool divides = node->kind == FJ_NODE_DIVIDE;
  const bool leads =
      !divides && !node->children[0]->uses[FJ_LEFT] && !node->children[0]->uses[FJ_RIGHT];
  const FjValue factor = sum_constant(reader->plan, node->children[!leads]);
  if (factor.type == FJ_NULL || fj_as_real(factor) == 0) return false;
  if (divides && factor.type == FJ_INTEGER) reader->sum.truncation += fabs(weight);
  weight = divides ? weight / fj_as_real(factor) : weight * fj_as_real(factor);
  return fabs(weight) <= LARGEST_WEIGHT && fabs(weight) >= 1 / LARGEST_WEIGHT &&
         sum_add(reader, node->children[leads], weight, false);
}

static bool sum_add_absolute(SumReader *reader, const FjNode *node, double weight) {
  if (weight < 0 || node->child_count != 1 || !fj_same_name(node->name, "abs") ||
      !fj_plan_function(reader->plan, "abs").built_in) {
    return false;
  }
  return reader->absolutes++ != reader->chosen ||
         sum_add(reader, node->children[0], weight * reader->sign, false);
}

static bool sum_add(SumReader *reader, const FjNode *node, double weight, bool bare) {
  reader->sum.roundings++;
  if (!node->uses[FJ_LEFT] || !node->uses[FJ_RIGHT])
    return sum_add_leaf(reader, node, weight, bare);
  switch (node->kind) {
  case FJ_NODE_PLUS: return sum_add(reader, node->children[0], weight, bare);
  case FJ_NODE_NEGATE: return sum_add(reader, node->children[0], -weight, false);
  case FJ_NODE_ADD:
  case FJ_NODE_SUBTRACT:
    return sum_add(reader, node->children[0], weight, false) &&
           sum_add(reader, node->children[1], node->kind == FJ_NODE_ADD ? weight : -weight, false);
  case FJ_NODE_MULTIPLY:
  case FJ_NODE_DIVIDE: return sum_add_scaled(reader, node, weight);
  case FJ_NODE_CALL: return sum_add_absolute(reader, node, weight);
  default: return false;
  }
}

/* Adds to the `count` that have been found those that follow from "smaller <= larger". */
static uint32_t sum_find(FjPlan *plan, const FjNode *smaller, const FjNode *larger,
                         FjInequality *found, uint32_t count) {
  for (uint32_t reading = 0, readings = 1; reading < readings && count < FJ_MOST_INEQUALITIES;
       reading++) {
    SumReader reader = {plan, .chosen = reading / 2, .sign = reading % 2 ? -1 : 1};
    if (sum_add(&reader, smaller, 1, true) && sum_add(&reader, larger, -1, true) &&
        reader.sum.counts[FJ_LEFT] > 0 && reader.sum.counts[FJ_RIGHT] > 0) {
      found[count++] = reader.sum;
    }
    readings = FJ_MIN(FJ_MAX(readings, 2 * reader.absolutes), FJ_MOST_INEQUALITIES);
  }
  return count;
}

uint32_t fj_find_inequalities(FjPlan *plan, const FjNode *first, FjComparison comparison,
                              const FjNode *second, FjInequality found[FJ_MOST_INEQUALITIES]) {
  const bool at_most = comparison == FJ_EQ || fj_is_upper_bound(comparison);
  const uint32_t count = at_most ? sum_find(plan, first, second, found, 0) : 0;
  return fj_is_upper_bound(comparison) ? count : sum_find(plan, second, first, found, count);
}

/* The raw value is kept too, so that the engine's program can use it in place of the expression. */
static uint32_t sum_addend_column(FjPlan *plan, FjSide side, const FjAddend *addend,
                                  uint32_t condition) {
  const uint32_t raw = fj_plan_operand(plan, side, addend->node);
  const uint32_t kept = fj_plan_keep(plan, side, raw);
  const FjKey key = {.kind = FJ_KEY_SUMMAND, .raw = raw, .condition = condition};
  return addend->bare ? kept : fj_plan_key(plan, side, key);
}

static uint32_t sum_bound_column(FjPlan *plan, FjSide side, FjBound bound, uint32_t condition) {
  FjBound *kept = fj_arena_alloc(&plan->arena, 1, sizeof *kept);
  if (kept) *kept = bound;
  return fj_plan_key(plan, side, (FjKey){FJ_KEY_BOUND, .condition = condition, .bound = kept});
}

/* A bound on one side's addends, times `scale`. With `whole` it has the constant as well. */
static uint32_t sum_side_column(FjPlan *plan, uint32_t condition, const FjInequality *sum,
                                FjSide side, double scale, bool whole) {
  /* Each step rounds by half a unit in the last place. There is room for three times that, since the
  ** other side's one addend is as large as all of these together and may have no bound of its own. */
  const double relative = 3 * (sum->roundings + 4) * 0x1p-53;
  FjBound bound = {.upper = scale < 0, .count = sum->counts[side], .relative_error = relative};
  for (uint32_t a = 0; a < bound.count; a++) {
    bound.columns[a] = sum_addend_column(plan, side, &sum->addends[side][a], condition);
    bound.weights[a] = scale * sum->addends[side][a].weight;
  }
  if (whole) {
    bound.constant = scale * sum->constant;
    bound.error =
        fabs(scale) * (sum->truncation * (1 + relative) + sum->constant_magnitude * relative) +
        0x1p-900; /* for products that underflow */
  }
  return sum_bound_column(plan, side, bound, condition);
}

/* A side with one addend is compared as it is. Both bounds of a window then fall on one column, which
** is the quickest to index. */
FjTerm fj_plan_inequality(FjPlan *plan, uint32_t condition, const FjInequality *inequality) {
  FjSide plain = fj_other_side(fj_plan_likely_probe(plan));
  if (inequality->counts[plain] > 1 || inequality->addends[plain]->bare)
    plain = fj_other_side(plain);
  const FjSide other = fj_other_side(plain);
  const FjAddend *addend = inequality->addends[plain];
  const bool alone = inequality->counts[plain] == 1 && !addend->bare;
  const double weight = alone ? addend->weight : 1;
  const FjComparison comparison = weight > 0 ? FJ_LE : FJ_GE;
  FjTerm term = {.comparison = plain == FJ_LEFT ? comparison : fj_mirrored(comparison),
                 .implied = true};
  term.columns[plain] = alone ? sum_addend_column(plan, plain, addend, condition)
                              : sum_side_column(plan, condition, inequality, plain, 1, false);
  term.columns[other] = sum_side_column(plan, condition, inequality, other, -1 / weight, true);
  return term;
}

FjTerm fj_plan_reach(FjPlan *plan, uint32_t condition, bool upper) {
  const FjTerm *given = plan->conditions[condition].term;
  const FjSide side = given->tolerance_side, other = fj_other_side(side);
  const FjBound bound = {upper,
                         2,
                         {given->columns[side], given->tolerance_column},
                         {1, upper ? 1 : -1},
                         .relative_error = 0x1p-50,
                         .reaches = true};
  FjTerm term = {.comparison = upper == (side == FJ_LEFT) ? FJ_GE : FJ_LE, .implied = true};
  term.columns[side] = sum_bound_column(plan, side, bound, condition);
  term.columns[other] = given->columns[other];
  return term;
}
