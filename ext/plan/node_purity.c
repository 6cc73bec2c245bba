#include "ext/plan/node_purity.h"

#include "ext/bind/lexer.h"

static void purity_add(FjPlan *plan, FjNodePurity *purity, const FjNode *node) {
  if (node->kind == FJ_NODE_COLUMN) {
    purity->uses[node->column.side] = true;
    purity->uses[fj_other_side(node->column.side)] |= fj_field_is_derived(node->column.field);
    return;
  }
  if (node->kind == FJ_NODE_CALL) {
    const FjFunctionTraits function = fj_plan_function(plan, node->name);
    purity->deterministic &= function.deterministic;
    purity->built_in &= function.built_in;
    purity->may_fail |= sqlite3_strnicmp(node->name, "json", (int)strlen("json")) == 0 ||
                        fj_same_name(node->name, "abs");
  }
  purity->deterministic &= node->kind != FJ_NODE_SUBQUERY;
  /* SQLite has these operators, but leaves their functions to the application. */
  purity->built_in &= node->kind != FJ_NODE_OTHER || !node->first ||
                      !fj_tokens_have(node->first, node->end, "regexp match");
  purity->may_fail |= node->kind == FJ_NODE_OTHER && node->first &&
                      fj_tokens_have(node->first, node->end, "-> ->> ESCAPE");
  for (uint32_t c = 0; c < node->child_count; c++) purity_add(plan, purity, node->children[c]);
}

FjNodePurity fj_node_purity(FjPlan *plan, const FjNode *node) {
  FjNodePurity purity = {.deterministic = true, .built_in = true};
  purity_add(plan, &purity, node);
  return purity;
}

bool fj_node_is_harmless(FjPlan *plan, const FjNode *node) {
  if (node->has_subquery) return false;
  const FjNodePurity purity = fj_node_purity(plan, node);
  return purity.deterministic && purity.built_in && !purity.may_fail;
}

/* It is tried in a call of its own, since a function may refuse a NULL. */
bool fj_node_is_strict(const FjPlan *plan, const FjNode *node) {
  if (fj_node_uncollated(node)->kind == FJ_NODE_COLUMN) return true;
  FjCall trial;
  sqlite3_stmt *statement = NULL;
  fj_call_init(&trial, plan->call->connection);
  const bool null = fj_node_evaluate(&trial, plan->join, node, &statement).type == FJ_NULL;
  sqlite3_finalize(statement);
  fj_call_finish(&trial);
  const FjContext *outcome = &trial.context;
  if (!fj_ok(outcome) && outcome->status != FJ_ERROR) {
    fj_fail(&plan->call->context, outcome->status, "%s", outcome->message);
  }
  return null && fj_ok(outcome);
}
