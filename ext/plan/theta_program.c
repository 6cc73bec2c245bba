/* Compiles the theta conditions that are plain arithmetic and logic into a program for the engine.
** The rest are left to SQLite. */
#include "ext/plan/plan.h"

typedef struct Compiler {
  const FjPlan *plan;
  FjProgram *program;
} Compiler;

static bool compile_step(const Compiler *compiler, FjStep step) {
  FjProgram *program = compiler->program;
  if (program->step_count == FJ_MAX_STEPS) return false;
  program->steps[program->step_count++] = step;
  return true;
}

static bool compile_operation(const Compiler *compiler, FjOperation operation) {
  return compile_step(compiler, (FjStep){.operation = operation});
}

/* SQLite reads the literal, so that it has the same value to the last bit. */
static bool compile_literal(const Compiler *compiler, const FjNode *node) {
  sqlite3_stmt *statement = fj_node_evaluate(compiler->plan->call, node);
  const bool known = fj_ok(&compiler->plan->call->context);
  const FjValue value = known ? fj_value_of(sqlite3_column_value(statement, 0)) : fj_null();
  sqlite3_finalize(statement);
  return known && !fj_is(value, FJ_STRINGS) &&
         compile_step(compiler, (FjStep){FJ_OP_CONSTANT, .constant = value});
}

static bool compile_column(const Compiler *compiler, FjReference column) {
  const FjBoundSource *source = &compiler->plan->join->sources[column.side];
  const FjStep step = {FJ_OP_COLUMN, .side = column.side,
                       .column = fj_plan_column(compiler->plan, column)};
  return fj_bound_field(source, column.field)->affinity != FJ_AFFINITY_TEXT &&
         compile_step(compiler, step);
}

/* The application may have given abs() a meaning of its own. */
static bool abs_is_built_in(FjCall *call) {
  sqlite3_stmt *statement = fj_call_prepare_if_allowed(call, "on", "PRAGMA function_list");
  bool listed = false;
  bool replaced = false;
  while (statement && fj_call_step(call, "on", statement)) {
    const char *name = (const char *)sqlite3_column_text(statement, 0);
    if (!name) fj_fail_memory(&call->context);
    if (sqlite3_stricmp(name, "abs") != 0) continue;
    listed = true;
    replaced |= sqlite3_column_int(statement, 1) == 0;
  }
  sqlite3_finalize(statement);
  return listed && !replaced;
}

static bool compile_node(const Compiler *compiler, const FjNode *node);

static bool compile_binary(const Compiler *compiler, const FjNode *a, const FjNode *b,
                           FjOperation operation, FjComparison comparison) {
  return compile_node(compiler, a) && compile_node(compiler, b) &&
         compile_step(compiler, (FjStep){.operation = operation, .comparison = comparison});
}

static bool compile_node(const Compiler *compiler, const FjNode *node) {
  static const struct {
    FjOperation operation;
    FjComparison comparison;
  } binary[] = {[FJ_NODE_ADD] = {FJ_OP_ADD, FJ_EQ},
                [FJ_NODE_SUBTRACT] = {FJ_OP_SUBTRACT, FJ_EQ},
                [FJ_NODE_MULTIPLY] = {FJ_OP_MULTIPLY, FJ_EQ},
                [FJ_NODE_DIVIDE] = {FJ_OP_DIVIDE, FJ_EQ},
                [FJ_NODE_REMAINDER] = {FJ_OP_REMAINDER, FJ_EQ},
                [FJ_NODE_EQ] = {FJ_OP_COMPARE, FJ_EQ},
                [FJ_NODE_NE] = {FJ_OP_COMPARE, FJ_EQ},
                [FJ_NODE_LT] = {FJ_OP_COMPARE, FJ_LT},
                [FJ_NODE_LE] = {FJ_OP_COMPARE, FJ_LE},
                [FJ_NODE_GT] = {FJ_OP_COMPARE, FJ_GT},
                [FJ_NODE_GE] = {FJ_OP_COMPARE, FJ_GE},
                [FJ_NODE_IS] = {FJ_OP_IS, FJ_EQ},
                [FJ_NODE_IS_NOT] = {FJ_OP_IS, FJ_EQ},
                [FJ_NODE_AND] = {FJ_OP_AND, FJ_EQ},
                [FJ_NODE_OR] = {FJ_OP_OR, FJ_EQ}};
  FjNode *const *children = node->children;
  switch (node->kind) {
  case FJ_NODE_COLUMN: return compile_column(compiler, node->column);
  case FJ_NODE_LITERAL: return compile_literal(compiler, node);
  case FJ_NODE_PLUS: return compile_node(compiler, children[0]);
  case FJ_NODE_NOT:
    return compile_node(compiler, children[0]) && compile_operation(compiler, FJ_OP_NOT);
  case FJ_NODE_NEGATE:
    return compile_step(compiler, (FjStep){FJ_OP_CONSTANT, .constant = fj_integer(0)}) &&
           compile_node(compiler, children[0]) && compile_operation(compiler, FJ_OP_SUBTRACT);
  case FJ_NODE_CALL:
    return node->child_count == 1 && sqlite3_stricmp(node->name, "abs") == 0 &&
           compile_node(compiler, children[0]) && compile_operation(compiler, FJ_OP_ABS);
  case FJ_NODE_BETWEEN:
    return compile_binary(compiler, children[0], children[1], FJ_OP_COMPARE, FJ_GE) &&
           compile_binary(compiler, children[0], children[2], FJ_OP_COMPARE, FJ_LE) &&
           compile_operation(compiler, FJ_OP_AND);
  case FJ_NODE_OTHER:
  case FJ_NODE_CAST:
  case FJ_NODE_COLLATE:
  case FJ_NODE_SUBQUERY: return false;
  default:
    return compile_binary(compiler, children[0], children[1], binary[node->kind].operation,
                          binary[node->kind].comparison) &&
           ((node->kind != FJ_NODE_NE && node->kind != FJ_NODE_IS_NOT) ||
            compile_operation(compiler, FJ_OP_NOT));
  }
}

/* Adds the condition to the program if it can. */
static bool compile_condition(const Compiler *compiler, const FjCondition *condition) {
  FjProgram *program = compiler->program;
  const uint32_t before = program->step_count;
  bool added = compiler->plan->tuning.native_theta != FJ_NEVER &&
               compile_node(compiler, condition->predicate) &&
               (before == 0 || compile_operation(compiler, FJ_OP_AND));
  bool uses_abs = false;
  for (uint32_t s = before; s < program->step_count; s++) {
    uses_abs |= program->steps[s].operation == FJ_OP_ABS;
  }
  added = added && (!uses_abs || abs_is_built_in(compiler->plan->call));
  if (!added) program->step_count = before;
  return added;
}

static void theta_flag_columns(const FjPlan *plan, const FjNode *node, bool *const flags[2]) {
  if (node->kind == FJ_NODE_COLUMN)
    flags[node->column.side][fj_plan_column(plan, node->column)] = true;
  for (uint32_t c = 0; c < node->child_count; c++)
    theta_flag_columns(plan, node->children[c], flags);
}

bool fj_plan_theta(FjPlan *plan) {
  FjTheta *theta = NULL;
  FjProgram *program = NULL;
  bool *flags[2] = {NULL, NULL};
  for (uint32_t c = 0; c < plan->join->condition_count; c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    if (condition->kind != FJ_CONDITION_THETA) continue;
    if (!theta) {
      plan->engine.match.theta = theta = fj_arena_alloc(&plan->arena, 1, sizeof *theta);
      program = fj_arena_alloc(&plan->arena, 1, sizeof *program);
      flags[FJ_LEFT] = fj_arena_alloc(&plan->arena, plan->sides[FJ_LEFT].width, sizeof(bool));
      flags[FJ_RIGHT] = fj_arena_alloc(&plan->arena, plan->sides[FJ_RIGHT].width, sizeof(bool));
    }
    if (!fj_ok(&plan->call->context)) return false;
    plan->theta_has_subquery |= condition->predicate->has_subquery;
    theta_flag_columns(plan, condition->predicate, flags);
    plan->conditions[c].compiled = compile_condition(&(Compiler){plan, program}, condition);
    *theta = (FjTheta){program->step_count > 0 ? program : NULL,
                       theta->needs_host || !plan->conditions[c].compiled,
                       {flags[FJ_LEFT], flags[FJ_RIGHT]}};
  }
  return fj_ok(&plan->call->context);
}
