/* Compiles expressions that are plain arithmetic and logic into programs for the engine. The rest are
** left to SQLite. */
#include "ext/bind/node_traits.h"
#include "ext/plan/stage.h"

typedef struct Compiler {
  FjPlan *plan;
  FjProgram *program;   /* NULL only to find out whether there could be one */
  const FjStage *stage; /* whose variables the columns are; NULL for the columns of pairs */
  uint32_t step_count;
} Compiler;

static bool compile_step(Compiler *compiler, FjStep step) {
  if (compiler->step_count == FJ_MAX_STEPS) return false;
  if (compiler->program) compiler->program->steps[compiler->step_count] = step;
  compiler->step_count++;
  return true;
}

static bool compile_operation(Compiler *compiler, FjOperation operation) {
  return compile_step(compiler, (FjStep){.operation = operation});
}

static bool compile_constant(Compiler *compiler, FjValue constant) {
  return compile_step(compiler, (FjStep){FJ_OP_CONSTANT, .constant = constant});
}

static bool compile_literal(Compiler *compiler, const FjNode *node) {
  const FjPlan *plan = compiler->plan;
  sqlite3_stmt *statement = NULL;
  const FjValue value = fj_node_evaluate(plan->call, plan->join, node, &statement);
  sqlite3_finalize(statement);
  return fj_ok(&plan->call->context) && !fj_is(value, FJ_STRINGS) &&
         compile_constant(compiler, value);
}

static bool compile_column(Compiler *compiler, FjReference column) {
  FjStep step = {FJ_OP_COLUMN, .side = column.side};
  if (compiler->program) {
    step.column = compiler->stage ? fj_stage_find(compiler->stage, column)
                                  : fj_plan_column(compiler->plan, column);
  }
  return fj_referenced_field(compiler->plan->join, column)->affinity != FJ_AFFINITY_TEXT &&
         compile_step(compiler, step);
}

static bool compile_node(Compiler *compiler, const FjNode *node);

static bool compile_binary(Compiler *compiler, const FjNode *a, FjNodeKind kind, const FjNode *b) {
  static const FjStep steps[] = {[FJ_NODE_ADD] = {.operation = FJ_OP_ADD},
                                 [FJ_NODE_SUBTRACT] = {.operation = FJ_OP_SUBTRACT},
                                 [FJ_NODE_MULTIPLY] = {.operation = FJ_OP_MULTIPLY},
                                 [FJ_NODE_DIVIDE] = {.operation = FJ_OP_DIVIDE},
                                 [FJ_NODE_REMAINDER] = {.operation = FJ_OP_REMAINDER},
                                 [FJ_NODE_EQ] = {FJ_OP_COMPARE, .comparison = FJ_EQ},
                                 [FJ_NODE_LT] = {FJ_OP_COMPARE, .comparison = FJ_LT},
                                 [FJ_NODE_LE] = {FJ_OP_COMPARE, .comparison = FJ_LE},
                                 [FJ_NODE_GT] = {FJ_OP_COMPARE, .comparison = FJ_GT},
                                 [FJ_NODE_GE] = {FJ_OP_COMPARE, .comparison = FJ_GE},
                                 [FJ_NODE_IS] = {FJ_OP_IS, .comparison = FJ_EQ},
                                 [FJ_NODE_AND] = {.operation = FJ_OP_AND},
                                 [FJ_NODE_OR] = {.operation = FJ_OP_OR}};
  if (kind == FJ_NODE_NE || kind == FJ_NODE_IS_NOT) {
    return compile_binary(compiler, a, kind == FJ_NODE_NE ? FJ_NODE_EQ : FJ_NODE_IS, b) &&
           compile_operation(compiler, FJ_OP_NOT);
  }
  return compile_node(compiler, a) && compile_node(compiler, b) &&
         compile_step(compiler, steps[kind]);
}

/* With one argument, min() and max() are aggregates. */
static bool compile_call(Compiler *compiler, const FjNode *node) {
  const bool is_abs = sqlite3_stricmp(node->name, "abs") == 0;
  const bool is_min = sqlite3_stricmp(node->name, "min") == 0;
  if (is_abs ? node->child_count != 1
             : node->child_count < 2 || (!is_min && sqlite3_stricmp(node->name, "max") != 0)) {
    return false;
  }
  bool compiled = !node->filter && !node->is_ordered && compile_node(compiler, node->children[0]);
  for (uint32_t c = 1; compiled && c < node->child_count; c++) {
    compiled = compile_node(compiler, node->children[c]) &&
               compile_operation(compiler, is_min ? FJ_OP_MIN : FJ_OP_MAX);
  }
  return compiled && fj_plan_function(compiler->plan, node->name).built_in &&
         (!is_abs || compile_operation(compiler, FJ_OP_ABS));
}

/* The column in which a theta condition finds this part of itself, if the index has needed it too. */
static bool compile_find_operand(const Compiler *compiler, const FjNode *node, FjStep *step) {
  const FjSide side = node->uses[FJ_LEFT] ? FJ_LEFT : FJ_RIGHT;
  const FjSidePlan *own = &compiler->plan->sides[side];
  if (!compiler->program || compiler->program != compiler->plan->program || node->has_subquery)
    return false;
  for (const FjRaw *raw = own->raws; raw < own->raws + own->raw_count; raw++) {
    if (raw->expression != node || raw->column == FJ_NO_COLUMN) continue;
    own->theta_columns[raw->column] = true;
    *step = (FjStep){FJ_OP_COLUMN, .side = side, .column = raw->column};
    return fj_plain_node_affinity(compiler->plan->join, node) != FJ_AFFINITY_TEXT;
  }
  return false;
}

static bool compile_node(Compiler *compiler, const FjNode *node) {
  FjNode *const *children = node->children;
  FjStep step;
  if (compile_find_operand(compiler, node, &step)) return compile_step(compiler, step);
  switch (node->kind) {
  case FJ_NODE_COLUMN: return compile_column(compiler, node->column);
  case FJ_NODE_LITERAL: return compile_literal(compiler, node);
  case FJ_NODE_PLUS: return compile_node(compiler, children[0]);
  case FJ_NODE_NOT:
    return compile_node(compiler, children[0]) && compile_operation(compiler, FJ_OP_NOT);
  case FJ_NODE_NEGATE:
    return compile_constant(compiler, fj_integer(0)) && compile_node(compiler, children[0]) &&
           compile_operation(compiler, FJ_OP_SUBTRACT);
  case FJ_NODE_CALL: return compile_call(compiler, node);
  case FJ_NODE_BETWEEN:
    return compile_binary(compiler, children[0], FJ_NODE_GE, children[1]) &&
           compile_binary(compiler, children[0], FJ_NODE_LE, children[2]) &&
           compile_operation(compiler, FJ_OP_AND);
  case FJ_NODE_WHEN:
    return compile_node(compiler, children[0]) &&
           (node->child_count > 1 ? compile_node(compiler, children[1])
                                  : compile_constant(compiler, fj_integer(1))) &&
           compile_operation(compiler, FJ_OP_WHEN);
  case FJ_NODE_OTHER:
  case FJ_NODE_CAST:
  case FJ_NODE_COLLATE:
  case FJ_NODE_SUBQUERY: return false;
  default: return compile_binary(compiler, children[0], node->kind, children[1]);
  }
}

static bool compile_expression(Compiler *compiler, const FjNode *node) {
  return compiler->plan->tuning.native_theta != FJ_NEVER && compile_node(compiler, node);
}

bool fj_plan_compile(FjPlan *plan, const FjNode *predicate) {
  const uint32_t before = plan->program->step_count;
  Compiler compiler = {plan, plan->program, .step_count = before};
  const bool added = compile_expression(&compiler, predicate) &&
                     (before == 0 || compile_operation(&compiler, FJ_OP_AND));
  if (added) plan->program->step_count = compiler.step_count;
  return added;
}

bool fj_plan_can_compile(FjPlan *plan, const FjNode *node) {
  return compile_expression(&(Compiler){.plan = plan}, node);
}

const FjProgram *fj_plan_compile_stage(FjPlan *plan, const FjStage *stage, const FjNode *node) {
  if (!fj_plan_can_compile(plan, node)) return NULL;
  Compiler compiler = {plan, fj_arena_alloc(&plan->arena, 1, sizeof(FjProgram)), .stage = stage};
  if (!compiler.program || !compile_node(&compiler, node)) return NULL;
  compiler.program->step_count = compiler.step_count;
  return compiler.program;
}

const FjProgram *fj_plan_compile_pairs(FjPlan *plan, const FjNode *node) {
  return fj_plan_compile_stage(plan, NULL, node);
}
