#include "ext/exec/violation.h"

#include "ext/source/positions.h"

enum { MOST_QUOTED = 6 };

/* The raw values that the conditions across the sides use on one of them. */
typedef struct Quoted {
  uint32_t raws[MOST_QUOTED];
  uint32_t count;
} Quoted;

static void quoted_add(Quoted *quoted, uint32_t raw) {
  for (uint32_t q = 0; q < quoted->count; q++) {
    if (quoted->raws[q] == raw) return;
  }
  if (quoted->count < MOST_QUOTED) quoted->raws[quoted->count++] = raw;
}

static void quoted_add_columns(Quoted *quoted, FjPlan *plan, FjSide side, const FjNode *node) {
  if (node->kind == FJ_NODE_COLUMN && node->column.side == side) {
    quoted_add(quoted, fj_plan_raw_field(plan, side, node->column.field));
  }
  for (uint32_t c = 0; c < node->child_count; c++) {
    quoted_add_columns(quoted, plan, side, node->children[c]);
  }
}

static Quoted violation_quoted(FjPlan *plan, FjSide side) {
  Quoted quoted = {0};
  for (uint32_t c = 0; c < plan->join->condition_count; c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    if (condition->kind == FJ_CONDITION_FILTER) continue;
    const bool theta = condition->kind == FJ_CONDITION_THETA;
    quoted_add_columns(&quoted, plan, side,
                       theta ? condition->predicate : condition->operands[side]);
  }
  return quoted;
}

void fj_violation_plan(FjPlan *plan) {
  const FjRules *rules = &plan->join->rules;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!rules->at_most_one[side] && !rules->at_least_one[side]) continue;
    const Quoted quoted = violation_quoted(plan, side);
    for (uint32_t q = 0; q < quoted.count; q++) fj_plan_keep(plan, side, quoted.raws[q]);
  }
}

static void violation_write_keys(sqlite3_str *text, FjPlan *plan, const FjViolation *violation) {
  const FjSide side = violation->side;
  const Quoted quoted = violation_quoted(plan, side);
  for (uint32_t q = 0; q < quoted.count && fj_ok(&plan->call->context); q++) {
    const FjRaw *raw = &plan->sides[side].raws[quoted.raws[q]];
    char value[FJ_EXAMPLE_SIZE];
    fj_format_value(fj_column_value(&violation->batch->columns[raw->column], violation->row),
                    value);
    sqlite3_str_appendf(text, "%s%.64s = %s%s", q == 0 ? " (" : ", ",
                        fj_bound_field(&plan->join->sources[side], raw->field)->name, value,
                        q + 1 == quoted.count ? ")" : "");
  }
}

void fj_violation_report(FjReader readers[2], const FjViolation *violation) {
  const FjSide side = violation->side;
  FjScanner *own = &readers[side].scanner;
  FjScanner *other = &readers[fj_other_side(side)].scanner;
  FjPlan *plan = own->plan;
  const FjBoundSource *sources = plan->join->sources;
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendall(text, violation->partner_count > 0 ? "validate: " : "require: ");
  fj_write_row(text, own, fj_batch_position(violation->batch, violation->row));
  sqlite3_str_appendf(text, " of the %s", sources[side].label);
  violation_write_keys(text, plan, violation);
  if (violation->partner_count > 0) {
    sqlite3_str_appendf(text, " has more than one partner in the %s: ", sources[other->side].label);
    fj_write_row(text, other, violation->partners[0]);
    sqlite3_str_appendall(text, " and ");
    fj_write_row(text, other, violation->partners[1]);
    sqlite3_str_appendf(text, "; remove the duplicates, add a key, or keep one with mult.%c=first",
                        side == FJ_LEFT ? 'x' : 'y');
  } else {
    sqlite3_str_appendf(text, " has no partner in the %s; the option %s_anti lists all such rows",
                        sources[other->side].label, side == FJ_LEFT ? "left" : "right");
  }
  fj_call_fail_built(plan->call, text);
}
