/* Makes a plan. It decides the columns, and then the theta program, the passes and the pushdown. */
#include "ext/common/writer.h"
#include "ext/plan/aggregation.h"
#include "ext/plan/implied.h"
#include "ext/plan/node_purity.h"
#include "src/base/machine.h"

typedef void (*ColumnVisitor)(FjPlan *plan, FjReference column);

static void planner_visit_columns(FjPlan *plan, const FjNode *node, ColumnVisitor visit) {
  if (node->kind == FJ_NODE_COLUMN) visit(plan, node->column);
  for (uint32_t c = 0; c < node->child_count; c++) {
    planner_visit_columns(plan, node->children[c], visit);
  }
}

static void planner_read(FjPlan *plan, FjReference column) {
  fj_plan_read(plan, column);
}

static void planner_keep(FjPlan *plan, FjReference column) {
  fj_plan_keep(plan, column.side, fj_plan_read(plan, column));
}

static void planner_quote(FjPlan *plan, FjReference column) {
  FjSidePlan *own = &plan->sides[column.side];
  if (!fj_rules_check(&plan->join->rules, column.side)) return;
  if (own->quoted_count == FJ_MOST_QUOTED) return;
  const uint32_t raw = fj_plan_read(plan, column);
  for (uint32_t q = 0; q < own->quoted_count; q++) {
    if (own->quoted[q] == raw) return;
  }
  own->quoted[own->quoted_count++] = raw;
  fj_plan_keep(plan, column.side, raw);
}

/* A score that the right row alone decides is read with that row, and orders the index. */
static void planner_add_score_columns(FjPlan *plan, uint32_t c) {
  const FjCondition *condition = &plan->join->conditions[c];
  const FjCollation collation = fj_collation_named(plan->call, condition->collation, FJ_LT);
  const FjNodePurity purity = fj_node_purity(plan, condition->predicate);
  plan->score_collation = collation;
  plan->score = (FjScore){fj_condition_looks_back(condition), FJ_NO_COLUMN,
                          .host_compares = collation == FJ_COLLATE_CUSTOM};
  plan->engine.match.score = &plan->score;
  if (purity.uses[FJ_LEFT] || !purity.deterministic || plan->score.host_compares) {
    planner_visit_columns(plan, condition->predicate, planner_keep);
    return;
  }
  const uint32_t raw = plan->conditions[c].operands[FJ_RIGHT] =
      fj_plan_operand(plan, FJ_RIGHT, condition->predicate);
  plan->score.column =
      fj_plan_compared(plan, FJ_RIGHT, raw, (FjConversion){FJ_AFFINITY_NONE, collation}, c);
  if (plan->join->distance) fj_plan_keep(plan, FJ_RIGHT, raw);
}

/* Adds the columns that a condition needs besides the keys of its term. */
static void planner_add_condition_columns(FjPlan *plan, const FjRequest *request, uint32_t c) {
  const FjCondition *condition = &plan->join->conditions[c];
  if (condition->kind == FJ_CONDITION_SCORE) {
    planner_add_score_columns(plan, c);
  } else if (condition->kind == FJ_CONDITION_THETA) {
    if (!plan->conditions[c].replaced)
      planner_visit_columns(plan, condition->predicate, planner_keep);
    planner_visit_columns(plan, condition->predicate, planner_quote);
  } else if (condition->kind == FJ_CONDITION_FILTER &&
             !fj_plan_scans_table(plan, condition->side)) {
    planner_visit_columns(plan, condition->predicate, planner_read);
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && fj_condition_has_operands(condition); side++) {
    if (!request->statistics) planner_visit_columns(plan, condition->operands[side], planner_quote);
    if (request->keeps_operands && condition->kind == FJ_CONDITION_COMPARE) {
      fj_plan_keep(plan, side, plan->conditions[c].operands[side]);
    }
  }
}

static void planner_order_raws(FjPlan *plan, FjSide side) {
  FjSidePlan *own = &plan->sides[side];
  const bool table = fj_plan_scans_table(plan, side);
  for (uint32_t r = 0; !table && r < own->raw_count; r++) {
    if (own->raws[r].expression) planner_visit_columns(plan, own->raws[r].expression, planner_read);
  }
  own->order = fj_arena_alloc(&plan->arena, own->raw_count, sizeof *own->order);
  own->fields = fj_arena_alloc(&plan->arena, own->raw_count, sizeof *own->fields);
  if (!own->fields) return;
  /* With the last field first, SQLite parses each record's header in one go. */
  const uint32_t fields = plan->join->sources[side].field_count;
  uint32_t count = 0;
  for (uint32_t field = fields; field-- > 0;) {
    if (own->raws_of_fields[field] > 0) own->order[count++] = own->raws_of_fields[field] - 1;
  }
  if (own->raws_of_fields[fields] > 0) own->order[count++] = own->raws_of_fields[fields] - 1;
  own->direct = table ? own->raw_count : count;
  for (uint32_t r = 0; r < own->raw_count; r++) {
    if (own->raws[r].field == FJ_NO_FIELD) own->order[count++] = r;
  }
  assert(count == own->raw_count);
  for (uint32_t i = 0; i < count; i++) own->fields[i] = own->raws[own->order[i]].field;
}

/* The host takes locks for each value that it is handed, and Python takes several. On wide rows,
** making those slower costs more than threads save, unless the engine has much to do. */
static bool planner_prefers_one_thread(const FjPlan *plan) {
  enum { WIDE_RESULT = 4, FEW_SEARCHES = 2 };
  const FjMatch *match = &plan->engine.match;
  const FjBoundSource *sources = plan->join->sources;
  uint32_t searches = 0;
  for (uint32_t t = 0; t < match->term_count; t++) searches += !fj_term_is_key(&match->terms[t]);
  for (uint32_t t = 0; t < match->term_count; t++) {
    if (match->terms[t].metric != FJ_METRIC_VALUE) return false;
  }
  return plan->output_count >= WIDE_RESULT && searches <= FEW_SEARCHES && !match->theta &&
         !match->score && match->arm_count == 0 && plan->tuning.threads != FJ_ALWAYS &&
         sources[FJ_LEFT].kind != FJ_SOURCE_FST && sources[FJ_RIGHT].kind != FJ_SOURCE_FST &&
         fj_machine_threads_slow_locks();
}

/* Decides what each side reads. Nothing adds a raw value or a key afterwards. `whole` is the caller's
** request if the join's own rows are for an aggregation, and otherwise NULL. */
static bool planner_add_columns(FjPlan *plan, const FjRequest *request, const FjRequest *whole) {
  const FjBoundJoin *join = plan->join;
  const FjContext *context = &plan->call->context;
  fj_plan_conditions(plan);
  if (fj_ok(context)) fj_plan_implied(plan);
  if (!fj_ok(context)) return false;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    planner_add_condition_columns(plan, request, c);
  }
  for (uint32_t c = 0; c < request->column_count; c++) planner_keep(plan, request->columns[c]);
  for (uint32_t o = 0; o < request->output_count; o++) {
    fj_plan_output(plan, &join->outputs[request->outputs[o]]);
  }
  if (whole && !fj_plan_aggregation(plan, whole)) return false;
  plan->engine.list_column =
      join->rules.best_count > 1 ? plan->sides[FJ_LEFT].width++ : FJ_NO_COLUMN;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    planner_order_raws(plan, side);
    plan->engine.widths[side] = plan->sides[side].width;
  }
  return fj_ok(context);
}

static void planner_flag_theta_column(FjPlan *plan, FjReference column) {
  plan->sides[column.side].theta_columns[fj_plan_column(plan, column)] = true;
}

static bool planner_begin_theta(FjPlan *plan) {
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    plan->theta.columns[side] = plan->sides[side].theta_columns =
        fj_arena_alloc(&plan->arena, plan->sides[side].width, sizeof(bool));
  }
  plan->engine.match.theta = &plan->theta;
  plan->program = fj_arena_alloc(&plan->arena, 1, sizeof *plan->program);
  return plan->program != NULL;
}

static bool planner_add_theta(FjPlan *plan) {
  for (uint32_t c = 0; c < plan->join->condition_count; c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    if (condition->kind != FJ_CONDITION_THETA || plan->conditions[c].replaced) continue;
    if (!plan->program && !planner_begin_theta(plan)) return false;
    planner_visit_columns(plan, condition->predicate, planner_flag_theta_column);
    plan->conditions[c].compiled = fj_plan_compile(plan, condition->predicate);
    if (plan->conditions[c].compiled) plan->theta.program = plan->program;
    plan->theta.needs_host |= !plan->conditions[c].compiled;
    plan->theta_has_subquery |= condition->predicate->has_subquery;
  }
  return fj_ok(&plan->call->context);
}

static void planner_flag_score_column(FjPlan *plan, FjReference column) {
  plan->sides[column.side].score_columns[fj_plan_column(plan, column)] = true;
}

static bool planner_add_score(FjPlan *plan) {
  if (!fj_match_computes_score(&plan->engine.match)) return true;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    plan->score.columns[side] = plan->sides[side].score_columns =
        fj_arena_alloc(&plan->arena, plan->sides[side].width, sizeof(bool));
  }
  if (!fj_ok(&plan->call->context)) return false;
  const FjNode *expression = plan->join->best->predicate;
  planner_visit_columns(plan, expression, planner_flag_score_column);
  plan->score.program = fj_plan_compile_pairs(plan, expression);
  return fj_ok(&plan->call->context);
}

static void planner_turn(FjPlan *plan) {
  FjBoundJoin *turned = fj_arena_alloc(&plan->arena, 1, sizeof *turned);
  if (!turned) return;
  *turned = *plan->join;
  turned->rules.order = fj_other_side(turned->rules.order);
  plan->join = turned;
}

const FjPlan *fj_plan_join(FjCall *call, const FjBoundJoin *join, const FjRequest *request) {
  FjArena arena = {.context = &call->context};
  FjPlan *plan = fj_arena_alloc(&arena, 1, sizeof *plan);
  if (!plan) return NULL;
  plan->call = call;
  plan->join = join;
  plan->arena = arena;
  plan->tuning = fj_tuning(join->debug);
  if (request->no_pushdown) plan->tuning.pushdown = FJ_NEVER;
  plan->nested = request->nested;
  plan->cautious = request->cautious;
  plan->shelf_limit = request->shelf_limit;
  plan->shelves = (join->keep || request->shelf_limit > 0) && !request->keeps_operands;
  if (request->turned) planner_turn(plan);
  plan->engine.rules = plan->join->rules;
  plan->engine.statistics = request->statistics;
  plan->engine.read_ahead = fj_statement_may_write_source(call->db);
  const bool aggregates = join->aggregation && !request->statistics && !request->keeps_operands;
  const FjRequest own = aggregates ? fj_aggregation_request(plan, request) : *request;
  if (planner_add_columns(plan, &own, aggregates ? request : NULL) && planner_add_theta(plan) &&
      planner_add_score(plan) && fj_plan_passes(&call->context, &plan->engine) &&
      fj_plan_pushdown(plan, &own)) {
    const bool to_host = !request->nested && !request->sorted && !aggregates;
    plan->threads =
        join->threads == 0 && to_host && planner_prefers_one_thread(plan) ? 1 : join->threads;
    return plan;
  }
  fj_plan_free(plan);
  return NULL;
}

void fj_plan_free(const FjPlan *plan) {
  if (!plan) return;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const FjSidePlan *own = &plan->sides[side];
    for (uint32_t f = 0; f < own->scan_filter_count; f++) {
      sqlite3_value_free(own->scan_filters[f].value);
    }
  }
  fj_free(&plan->call->context, plan->engine.tied_terms);
  fj_arena_free(plan->arena.blocks);
}
