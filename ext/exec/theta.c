#include "ext/exec/theta.h"

#include "src/storage/value.h"

enum { NEITHER_SIDE = 2 };

/* With no plan, a compiler only finds out whether it could. */
typedef struct Compiler {
  FjCall *call;
  const FjBoundJoin *join;
  FjPlan *plan;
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
  sqlite3_stmt *statement = fj_node_evaluate(compiler->call, node);
  const bool known = fj_ok(&compiler->call->context);
  const FjValue value = known ? fj_value_of(sqlite3_column_value(statement, 0)) : fj_null();
  sqlite3_finalize(statement);
  return known && !fj_is(value, FJ_STRINGS) &&
         compile_step(compiler, (FjStep){FJ_OP_CONSTANT, .constant = value});
}

static bool compile_column(const Compiler *compiler, FjReference column) {
  const FjBoundSource *source = &compiler->join->sources[column.side];
  FjStep step = {.operation = FJ_OP_COLUMN, .side = column.side};
  if (compiler->plan) step.column = fj_plan_keep_field(compiler->plan, column.side, column.field);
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
static bool theta_add(const Compiler *compiler, const FjCondition *condition) {
  FjProgram *program = compiler->program;
  const uint32_t before = program->step_count;
  bool added = fj_tuning(compiler->join->debug).native_theta != FJ_NEVER &&
               compile_node(compiler, condition->predicate) &&
               (before == 0 || compile_operation(compiler, FJ_OP_AND));
  bool uses_abs = false;
  for (uint32_t s = before; s < program->step_count; s++) {
    uses_abs |= program->steps[s].operation == FJ_OP_ABS;
  }
  added = added && (!uses_abs || abs_is_built_in(compiler->call));
  if (!added) program->step_count = before;
  return added;
}

bool fj_theta_is_native(FjCall *call, const FjBoundJoin *join, const FjCondition *condition) {
  FjProgram program;
  program.step_count = 0;
  return theta_add(&(Compiler){call, join, NULL, &program}, condition);
}

/* Visits the columns under a node: keeps them, or flags them once they have been kept. */
static void theta_columns(FjPlan *plan, const FjNode *node, bool *const *tested) {
  if (node->kind == FJ_NODE_COLUMN) {
    const uint32_t column = fj_plan_keep_field(plan, node->column.side, node->column.field);
    if (tested) tested[node->column.side][column] = true;
  }
  for (uint32_t c = 0; c < node->child_count; c++) theta_columns(plan, node->children[c], tested);
}

void fj_theta_plan(FjTheta *theta, FjPlan *plan) {
  *theta = (FjTheta){.plan = plan};
  for (uint32_t c = 0; c < plan->join->condition_count; c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    if (condition->kind != FJ_CONDITION_THETA) continue;
    theta_columns(plan, condition->predicate, NULL);
    theta->has_subquery |= condition->predicate->has_subquery;
  }
}

static bool theta_prepare(const FjTheta *theta, FjBatchTable *table, bool everything) {
  const FjBoundJoin *join = theta->plan->join;
  sqlite3_str *sql = sqlite3_str_new(table->call->db);
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    if (condition->kind != FJ_CONDITION_THETA || (theta->compiled[c] && !everything)) continue;
    if (sqlite3_str_length(sql) > 0) sqlite3_str_appendall(sql, " AND ");
    fj_batch_table_write(table, sql, condition->predicate);
  }
  return fj_batch_table_prepare(table, join, "on", sql);
}

/* NULL on failure, or if the side cannot be bound. */
static FjBatchTable *theta_table(FjTheta *theta, const FjPairs *pairs, bool everything,
                                 uint32_t bound) {
  FjBatchTable *table = &theta->tables[everything][bound];
  table->call = theta->plan->call;
  if (bound != NEITHER_SIDE) table->binds[bound] = true;
  if (!table->statement && !theta_prepare(theta, table, everything)) return NULL;
  for (FjSlot *slot = table->slots; slot < table->slots + table->width; slot++) {
    const FjSide side = slot->reference.side;
    const uint32_t column = fj_plan_keep_field(theta->plan, side, slot->reference.field);
    slot->column = pairs->batches[side]->columns[column];
    slot->rows = pairs->rows[side];
  }
  table->count = pairs->count;
  return fj_batch_table_bind(table, theta->plan->join) ? table : NULL;
}

/* Binding starts the statement again, and with it any subquery. */
static bool theta_may_bind(const FjTheta *theta, const FjPairs *pairs, FjSide side) {
  const FjCall *call = theta->plan->call;
  const uint32_t *rows = pairs->rows[side];
  return !theta->has_subquery && pairs->count >= call->context.tuning.parameter_pairs &&
         memcmp(rows, rows + 1, (pairs->count - 1) * sizeof *rows) == 0 &&
         sqlite3_limit(call->db, SQLITE_LIMIT_VARIABLE_NUMBER, -1) >= FJ_MOST_SLOTS;
}

static bool theta_test(void *state, const FjPairs *pairs, bool everything, uint8_t *keep) {
  FjTheta *theta = state;
  FjBatchTable *table = NULL;
  for (uint32_t bound = FJ_LEFT; !table && bound <= NEITHER_SIDE; bound++) {
    if (bound == NEITHER_SIDE || theta_may_bind(theta, pairs, (FjSide)bound)) {
      table = theta_table(theta, pairs, everything, bound);
    }
  }
  memset(keep, 0, pairs->count);
  return table && fj_batch_table_test(table, "on", NULL, keep);
}

bool fj_theta_compile(FjTheta *theta) {
  FjPlan *plan = theta->plan;
  const FjBoundJoin *join = plan->join;
  FjMatch *match = &plan->match;
  FjProgram *program = NULL;
  bool *tested[2] = {NULL, NULL};
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    if (condition->kind != FJ_CONDITION_THETA) continue;
    if (!program) {
      program = fj_arena_alloc(&plan->arena, 1, sizeof *program);
      theta->compiled = fj_arena_alloc(&plan->arena, join->condition_count, sizeof(bool));
      for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
        match->tested[side] = tested[side] =
            fj_arena_alloc(&plan->arena, plan->sides[side].width, sizeof(bool));
      }
    }
    if (!fj_ok(&plan->call->context)) return false;
    theta_columns(plan, condition->predicate, tested);
    theta->compiled[c] = theta_add(&(Compiler){plan->call, join, plan, program}, condition);
    match->program = program->step_count > 0 ? program : NULL;
    match->always_test |= !theta->compiled[c];
    match->test = theta_test;
    match->test_state = theta;
  }
  return fj_ok(&plan->call->context);
}

void fj_theta_free(FjTheta *theta) {
  for (uint32_t bound = FJ_LEFT; bound <= NEITHER_SIDE; bound++) {
    fj_batch_table_free(&theta->tables[false][bound]);
    fj_batch_table_free(&theta->tables[true][bound]);
  }
}
