#include "ext/plan/aggregation.h"

#include "ext/plan/node_purity.h"

typedef struct Planner {
  FjPlan *plan;
  const FjAggregation *bound;
  FjAggregationPlan *own;
  FjSide probe, build;
  bool folds;
  FjAggregate *folded;
  uint32_t *key_heads;       /* of each key, as it is shown */
  bool *by_engine, *by_host; /* flag the items that the request needs */
} Planner;

static bool planner_ok(const Planner *planner) {
  return fj_ok(&planner->plan->call->context);
}

/* Who computes what */

/* Whether the call is one of SQLite's own that the engine has too. */
static bool call_is_native(FjPlan *plan, const FjAggregateCall *call,
                           FjAggregateFunction *function) {
  static const char *const names[] = {
      [FJ_FUNCTION_COUNT] = "count", [FJ_FUNCTION_SUM] = "sum", [FJ_FUNCTION_TOTAL] = "total",
      [FJ_FUNCTION_AVG] = "avg",     [FJ_FUNCTION_MIN] = "min", [FJ_FUNCTION_MAX] = "max"};
  size_t f = 0;
  while (f < FJ_COUNT(names) && sqlite3_stricmp(names[f], call->node->name) != 0) f++;
  if (f == FJ_COUNT(names) || !call->plain) return false;
  *function = (FjAggregateFunction)f;
  const bool compares = *function == FJ_FUNCTION_MIN || *function == FJ_FUNCTION_MAX;
  return fj_plan_function(plan, names[f]).built_in &&
         (!compares || fj_collation_named(plan->call, call->collation, FJ_EQ) != FJ_COLLATE_CUSTOM);
}

/* An item is not split, since a value may pass from a call to the rest of it with a subtype. */
static void planner_assign_item(Planner *planner, uint32_t index) {
  const FjAggregateItem *item = &planner->bound->items[index];
  FjAggregateFunction function = FJ_FUNCTION_COUNT;
  bool native = true;
  for (uint32_t c = item->first_call; c < item->first_call + item->call_count; c++) {
    native = native && call_is_native(planner->plan, &planner->bound->calls[c], &function);
  }
  (native ? planner->by_engine : planner->by_host)[index] = true;
}

/* Whether the expression can be computed as this side is read. */
static bool planner_may_read(Planner *planner, const FjNode *node, FjSide side) {
  const FjPlan *plan = planner->plan;
  const FjRules *rules = &plan->join->rules;
  const FjNodePurity purity = fj_node_purity(planner->plan, node);
  if (!purity.uses[side] || purity.uses[fj_other_side(side)]) return false;
  if (fj_node_uncollated(node)->kind == FJ_NODE_COLUMN) return true;
  if (plan->cautious || !purity.deterministic) return false;
  if (!planner->bound->grouped) return true;
  /* Here the rows without partners count too. The reader computes nothing for one that fails its
  ** side's filters, and padding is all NULL. */
  const bool has_lone_rows = rules->keep_unmatched[side] || rules->yield == FJ_YIELD_ANTI;
  return !(has_lone_rows && plan->sides[side].filter != FJ_NO_COLUMN) &&
         (!rules->keep_unmatched[fj_other_side(side)] ||
          (purity.built_in && fj_node_is_strict(plan, node)));
}

/* The raw value for such an expression. */
static uint32_t planner_raw(Planner *planner, const FjNode *node, FjSide side) {
  planner->own->is_eager |= fj_node_uncollated(node)->kind != FJ_NODE_COLUMN;
  return fj_plan_operand(planner->plan, side, node);
}

/* Whether one value of the expression serves for all the pairs of a row of this side. */
static bool planner_is_steady(Planner *planner, const FjNode *node, FjSide side) {
  const FjNodePurity purity = fj_node_purity(planner->plan, node);
  return !purity.uses[fj_other_side(side)] && purity.deterministic;
}

static bool planner_can_fold(Planner *planner, FjSide probe) {
  const FjAggregation *bound = planner->bound;
  const FjRules *rules = &planner->plan->join->rules;
  const FjSide build = fj_other_side(probe);
  bool can = rules->yield == FJ_YIELD_PAIRS;
  for (uint32_t k = 0; k < bound->key_count && can; k++) {
    can = planner_is_steady(planner, bound->keys[k].node, probe);
  }
  for (uint32_t i = 0; i < bound->item_count && can; i++) {
    const FjAggregateItem *item = &bound->items[i];
    can = !planner->by_host[i];
    for (uint32_t c = 0; planner->by_engine[i] && c < item->call_count && can; c++) {
      const FjNode *operand = bound->calls[item->first_call + c].operand;
      can = !operand || planner_is_steady(planner, operand, probe) ||
            planner_may_read(planner, operand, build);
    }
  }
  return can;
}

/* Stages. These functions share what they can, and give 0 once the call has failed. */

static uint32_t stage_add_variable(Planner *planner, FjStage *stage, FjVariable variable) {
  for (uint32_t v = 0; v < stage->variable_count; v++) {
    const FjVariable *other = &stage->variables[v];
    if (other->kind == variable.kind && other->from == variable.from &&
        other->name.side == variable.name.side && other->name.field == variable.name.field &&
        other->partial == variable.partial && other->function == variable.function) {
      return v;
    }
  }
  FJ_APPEND(&planner->plan->arena, stage->variables, stage->variable_count, variable);
  return planner_ok(planner) ? stage->variable_count - 1 : 0;
}

static uint32_t stage_add_column(Planner *planner, FjStage *stage, FjStageColumn column) {
  for (uint32_t c = 0; c < stage->column_count; c++) {
    const FjStageColumn *other = &stage->columns[c];
    if (other->kind == column.kind && other->from == column.from &&
        other->collation == column.collation && other->expression == column.expression) {
      return c;
    }
  }
  FJ_APPEND(&planner->plan->arena, stage->columns, stage->column_count, column);
  return planner_ok(planner) ? stage->column_count - 1 : 0;
}

static uint32_t stage_show(Planner *planner, FjStage *stage, uint32_t variable) {
  return stage_add_column(planner, stage, (FjStageColumn){FJ_COLUMN_VARIABLE, .from = variable});
}

static uint32_t stage_show_new(Planner *planner, FjStage *stage, FjVariable variable) {
  return stage_show(planner, stage, stage_add_variable(planner, stage, variable));
}

/* Returns the stage's variable for a column in an expression, and adds it if need be. */
typedef uint32_t (*ColumnNamer)(Planner *planner, FjReference name);

static void planner_name_columns(Planner *planner, const FjNode *node, ColumnNamer namer) {
  if (node->kind == FJ_NODE_COLUMN) namer(planner, node->column);
  for (uint32_t c = 0; node->kind != FJ_NODE_COLUMN && c < node->child_count; c++) {
    planner_name_columns(planner, node->children[c], namer);
  }
}

static uint32_t stage_add_expression(Planner *planner, FjStage *stage, const FjNode *node,
                                     ColumnNamer namer) {
  node = fj_node_uncollated(node);
  if (node->kind == FJ_NODE_COLUMN) return stage_show(planner, stage, namer(planner, node->column));
  planner_name_columns(planner, node, namer);
  const FjStageColumn column = {FJ_COLUMN_EXPRESSION, .expression = node,
                                .program = fj_plan_compile_stage(planner->plan, stage, node)};
  return stage_add_column(planner, stage, column);
}

/* The stage of rows */

static uint32_t rows_name(Planner *planner, FjReference name) {
  FjStage *rows = &planner->own->rows;
  const uint32_t known = fj_stage_find(rows, name);
  if (known != FJ_NO_COLUMN) return known;
  const FjOutput *derived = fj_derived_value(planner->plan->join, name);
  FjOutput field = {FJ_OUTPUT_FIELD, .from = {FJ_NO_FIELD, FJ_NO_FIELD}};
  field.from[name.side] = name.field;
  const uint32_t output = fj_plan_output(planner->plan, derived ? derived : &field);
  return stage_add_variable(planner, rows, (FjVariable){FJ_VARIABLE_OUTPUT, output, .name = name});
}

static uint32_t rows_show_name(Planner *planner, FjReference name) {
  return stage_show(planner, &planner->own->rows, rows_name(planner, name));
}

/* Shows a column of one side's batches. */
static uint32_t rows_show_read(Planner *planner, FjSide side, uint32_t column) {
  FjPlan *plan = planner->plan;
  FjOutputPlan output = {FJ_OUTPUT_FIELD, {FJ_NO_COLUMN, FJ_NO_COLUMN}};
  output.from[side] = column;
  const FjVariable variable = {FJ_VARIABLE_OUTPUT, plan->output_count, .name = FJ_NAMELESS};
  FJ_APPEND(&plan->arena, plan->outputs, plan->output_count, output);
  return stage_show_new(planner, &planner->own->rows, variable);
}

/* The column of a side's batches that has a raw value, converted as a stage would convert it. */
static uint32_t planner_converted_column(Planner *planner, FjSide side, uint32_t raw,
                                         FjStageColumn how) {
  if (how.kind == FJ_COLUMN_VARIABLE) return fj_plan_keep(planner->plan, side, raw);
  const FjKeyKind kind = how.kind == FJ_COLUMN_SUMMAND ? FJ_KEY_SUMMAND : FJ_KEY_COMPARED;
  return fj_plan_key(planner->plan, side,
                     (FjKey){kind, {FJ_AFFINITY_NONE, how.collation}, .raw = raw});
}

/* The columns of a value as it is and as it is converted, which may be the same. */
typedef struct Converted {
  uint32_t plain, converted;
} Converted;

/* Whether a reader had better compute the value than the stage. It has SQLite do that for less, but
** the engine's own arithmetic is cheaper still. */
static bool rows_prefer_reader(Planner *planner, const FjNode *node, FjSide side,
                               FjStageColumn how) {
  const FjAggregation *bound = planner->bound;
  /* Only a failure before the first row is given can be taken back. */
  const bool read_first = side == planner->build || (bound->grouped && bound->key_count > 0);
  /* The build side's values are then converted once, for all of their pairs. */
  const bool converts_once = side == planner->build && how.kind == FJ_COLUMN_COLLATED;
  return read_first && fj_node_purity(planner->plan, node).built_in &&
         (converts_once || !(fj_node_uncollated(node)->kind == FJ_NODE_COLUMN ||
                             fj_plan_can_compile(planner->plan, node))) &&
         planner_may_read(planner, node, side);
}

static Converted rows_add_value(Planner *planner, const FjNode *node, FjStageColumn how) {
  FjStage *rows = &planner->own->rows;
  const bool converts = how.kind != FJ_COLUMN_VARIABLE;
  const FjSide side = fj_node_purity(planner->plan, node).uses[FJ_LEFT] ? FJ_LEFT : FJ_RIGHT;
  Converted value = {0};
  if (rows_prefer_reader(planner, node, side, how)) {
    const uint32_t raw = planner_raw(planner, node, side);
    value.plain = rows_show_read(planner, side, fj_plan_keep(planner->plan, side, raw));
    if (converts && side == planner->build) {
      value.converted =
          rows_show_read(planner, side, planner_converted_column(planner, side, raw, how));
      return value;
    }
  } else {
    value.plain = stage_add_expression(planner, rows, node, rows_name);
  }
  how.from = value.plain;
  value.converted = converts ? stage_add_column(planner, rows, how) : value.plain;
  return value;
}

static FjStageColumn conversion_for(FjCollation collation) {
  const bool converts = collation != FJ_COLLATE_BINARY && collation != FJ_COLLATE_CUSTOM;
  return converts ? (FjStageColumn){FJ_COLUMN_COLLATED, .collation = collation}
                  : (FjStageColumn){.kind = FJ_COLUMN_VARIABLE};
}

/* Aggregates */

static bool aggregates_agree(FjAggregate a, FjAggregate b) {
  return a.kind == b.kind && a.column == b.column && a.key == b.key;
}

/* Adds an aggregate of the build side to the fold, and returns it with the columns of the stage. */
static FjAggregate planner_fold(Planner *planner, FjAggregateKind kind, const FjNode *operand,
                                FjStageColumn how) {
  FjPlan *plan = planner->plan;
  FjFold *fold = &planner->own->fold;
  const uint32_t raw = planner_raw(planner, operand, planner->build);
  /* A row's own value must serve as its partial, because the probe does not always fold. */
  const uint32_t key = kind == FJ_AGGREGATE_COUNT
                           ? fj_plan_key(plan, planner->build, (FjKey){FJ_KEY_COUNTED, .raw = raw})
                           : planner_converted_column(planner, planner->build, raw, how);
  const FjAggregate of = {kind, fj_is_extreme(kind) ? fj_plan_keep(plan, planner->build, raw) : key,
                          key};
  uint32_t a = 0;
  while (a < fold->count && !aggregates_agree(planner->folded[a], of)) a++;
  if (a == fold->count && !FJ_APPEND(&plan->arena, planner->folded, fold->count, of)) return of;
  fold->aggregates = planner->folded;
  const FjAggregate partial = fj_fold_partial(fold, a);
  const FjVariable values = {FJ_VARIABLE_FOLDED, of.column, FJ_NAMELESS, .partial = partial.column};
  const FjVariable keys = {FJ_VARIABLE_FOLDED, of.key, FJ_NAMELESS, .partial = partial.key};
  const uint32_t column = stage_show_new(planner, &planner->own->rows, values);
  return (FjAggregate){kind, column, stage_show_new(planner, &planner->own->rows, keys)};
}

static uint32_t planner_add_aggregate(Planner *planner, const FjAggregateCall *call,
                                      FjAggregateFunction function) {
  static const FjAggregateKind kinds[] = {
      [FJ_FUNCTION_COUNT] = FJ_AGGREGATE_COUNT, [FJ_FUNCTION_SUM] = FJ_AGGREGATE_SUM,
      [FJ_FUNCTION_TOTAL] = FJ_AGGREGATE_SUM,   [FJ_FUNCTION_AVG] = FJ_AGGREGATE_SUM,
      [FJ_FUNCTION_MIN] = FJ_AGGREGATE_MIN,     [FJ_FUNCTION_MAX] = FJ_AGGREGATE_MAX};
  FjAggregationPlan *own = planner->own;
  const FjAggregateKind kind = kinds[function];
  FjStageColumn how = {.kind = kind == FJ_AGGREGATE_SUM ? FJ_COLUMN_SUMMAND : FJ_COLUMN_VARIABLE};
  if (fj_is_extreme(kind)) {
    how = conversion_for(fj_collation_named(planner->plan->call, call->collation, FJ_LT));
  }
  FjStreamAggregate aggregate = {.of = {kind, FJ_NO_COLUMN, FJ_NO_COLUMN}};
  aggregate.partial =
      planner->folds && call->operand && !planner_is_steady(planner, call->operand, planner->probe);
  if (aggregate.partial) {
    aggregate.of = planner_fold(planner, kind, call->operand, how);
  } else if (call->operand) {
    const Converted value = rows_add_value(planner, call->operand, how);
    aggregate.of.column = fj_is_extreme(kind) ? value.plain : value.converted;
    aggregate.of.key = value.converted;
  }
  uint32_t a = 0;
  while (a < own->aggregate_count && !aggregates_agree(own->aggregates[a].of, aggregate.of)) a++;
  if (a == own->aggregate_count) {
    FJ_APPEND(&planner->plan->arena, own->aggregates, own->aggregate_count, aggregate);
  }
  return a;
}

/* The stage of groups */

static uint32_t planner_add_head(Planner *planner, uint32_t column) {
  FjAggregationPlan *own = planner->own;
  FJ_APPEND(&planner->plan->arena, own->heads, own->head_count, column);
  return own->head_count - 1;
}

static uint32_t groups_show_head(Planner *planner, uint32_t head) {
  return stage_show_new(planner, &planner->own->groups,
                        (FjVariable){FJ_VARIABLE_HEAD, head, .name = FJ_NAMELESS});
}

/* The first heads are the keys as they are compared. Returns the head of each key as it is shown. */
static uint32_t *planner_add_keys(Planner *planner) {
  FjAggregationPlan *own = planner->own;
  FjArena *arena = &planner->plan->arena;
  const uint32_t count = own->key_count = planner->bound->key_count;
  uint32_t *shown = fj_arena_alloc(arena, count, sizeof *shown);
  own->collations = fj_arena_alloc(arena, count, sizeof *own->collations);
  for (uint32_t k = 0; k < count && planner_ok(planner); k++) {
    const FjGroupKey *key = &planner->bound->keys[k];
    const FjCollation collation = fj_collation_named(planner->plan->call, key->collation, FJ_LT);
    const Converted value = rows_add_value(planner, key->node, conversion_for(collation));
    own->collations[k] = collation == FJ_COLLATE_CUSTOM ? key->collation : NULL;
    shown[k] = value.plain;
    planner_add_head(planner, value.converted);
  }
  for (uint32_t k = 0; k < count && planner_ok(planner); k++) {
    shown[k] =
        shown[k] == own->heads[k] && !own->collations[k] ? k : planner_add_head(planner, shown[k]);
  }
  return shown;
}

static uint32_t groups_name(Planner *planner, FjReference name) {
  FjStage *groups = &planner->own->groups;
  const uint32_t known = fj_stage_find(groups, name);
  if (known != FJ_NO_COLUMN || !planner_ok(planner)) return planner_ok(planner) ? known : 0;
  const FjOutput *derived = fj_derived_value(planner->plan->join, name);
  FjVariable variable = {FJ_VARIABLE_HEAD, .name = name};
  if (derived && derived->kind == FJ_OUTPUT_CALL) {
    const FjAggregateCall *call = &planner->bound->calls[derived->index];
    variable.kind = FJ_VARIABLE_RESULT;
    call_is_native(planner->plan, call, &variable.function);
    variable.from = planner_add_aggregate(planner, call, variable.function);
  } else if (derived) {
    assert(derived->kind == FJ_OUTPUT_GROUP);
    variable.from = planner->key_heads[derived->index];
  } else {
    assert(!planner->bound->grouped && name.side == planner->probe);
    variable.from = planner_add_head(planner, rows_show_name(planner, name));
  }
  return stage_add_variable(planner, groups, variable);
}

static uint32_t groups_add_item(Planner *planner, uint32_t index) {
  FjAggregationPlan *own = planner->own;
  const FjAggregateItem *item = &planner->bound->items[index];
  if (planner->by_engine[index]) {
    return stage_add_expression(planner, &own->groups, item->result, groups_name);
  }
  const FjVariable variable = {FJ_VARIABLE_HOST, own->host_item_count, .name = FJ_NAMELESS};
  planner_name_columns(planner, item->written, rows_show_name);
  fj_arena_append(&planner->plan->arena, &own->host_items, &own->host_item_count, &item,
                  sizeof(const FjAggregateItem *));
  return stage_show_new(planner, &own->groups, variable);
}

static void planner_add_outputs(Planner *planner, const FjRequest *request) {
  FjAggregationPlan *own = planner->own;
  own->outputs = fj_arena_alloc(&planner->plan->arena, request->output_count, sizeof *own->outputs);
  uint32_t leading = 0;
  for (; own->output_count < request->output_count && planner_ok(planner); own->output_count++) {
    const FjOutput *output = &planner->plan->join->outputs[request->outputs[own->output_count]];
    uint32_t *column = &own->outputs[own->output_count];
    if (!fj_output_is_listed(output)) {
      const FjVariable variable = {FJ_VARIABLE_OUTPUT, leading++, .name = FJ_NAMELESS};
      const uint32_t shown = stage_show_new(planner, &own->rows, variable);
      *column = groups_show_head(planner, planner_add_head(planner, shown));
    } else if (output->kind == FJ_OUTPUT_GROUP) {
      *column = groups_show_head(planner, planner->key_heads[output->index]);
    } else {
      *column = groups_add_item(planner, output->index);
    }
  }
}

FjRequest fj_aggregation_request(FjPlan *plan, const FjRequest *request) {
  uint32_t *outputs = fj_arena_alloc(&plan->arena, request->output_count, 2 * sizeof *outputs);
  FjOuterTerm *terms = fj_arena_alloc(&plan->arena, request->term_count, sizeof *terms);
  FjRequest narrow = *request;
  narrow.output_count = narrow.term_count = 0;
  if (!fj_ok(&plan->call->context)) return narrow;
  uint32_t *places = outputs + request->output_count;
  for (uint32_t o = 0; o < request->output_count; o++) {
    const bool leading = !fj_output_is_listed(&plan->join->outputs[request->outputs[o]]);
    places[o] = leading ? narrow.output_count : FJ_NO_FIELD;
    if (leading) outputs[narrow.output_count++] = request->outputs[o];
  }
  for (; narrow.term_count < request->term_count; narrow.term_count++) {
    FjOuterTerm *term = &terms[narrow.term_count];
    *term = request->terms[narrow.term_count];
    if (term->column != FJ_NO_FIELD) term->column = places[term->column];
  }
  narrow.outputs = outputs;
  narrow.terms = terms;
  return narrow;
}

/* The engine's aggregates do not depend on the order of the rows, but a choice of partners may. */
static bool planner_may_turn(const Planner *planner) {
  const FjBoundJoin *join = planner->plan->join;
  return planner->bound->grouped && planner->own->host_item_count == 0 && !join->best &&
         join->rules.yield == FJ_YIELD_PAIRS && join->rules.mult[FJ_LEFT] == FJ_MULT_ALL &&
         join->rules.mult[FJ_RIGHT] == FJ_MULT_ALL;
}

bool fj_plan_aggregation(FjPlan *plan, const FjRequest *request) {
  const FjAggregation *bound = plan->join->aggregation;
  const FjRules *rules = &plan->join->rules;
  FjAggregationPlan *own = fj_arena_alloc(&plan->arena, 1, sizeof *own);
  Planner planner = {plan, bound, own, rules->order, .build = fj_other_side(rules->order)};
  planner.by_engine = fj_arena_alloc(&plan->arena, bound->item_count, sizeof(bool));
  planner.by_host = fj_arena_alloc(&plan->arena, bound->item_count, sizeof(bool));
  if (!planner_ok(&planner)) return false;
  for (uint32_t o = 0; o < request->output_count; o++) {
    const FjOutput *output = &plan->join->outputs[request->outputs[o]];
    if (output->kind == FJ_OUTPUT_AGGREGATE) planner_assign_item(&planner, output->index);
  }
  own->could_fold[planner.probe] = planner_can_fold(&planner, planner.probe);
  planner.folds =
      own->could_fold[planner.probe] && (request->insists || !rules->keep_unmatched[planner.build]);
  if (bound->grouped) {
    planner.key_heads = planner_add_keys(&planner);
  } else {
    const FjVariable id = {FJ_VARIABLE_ID, .name = FJ_NAMELESS};
    own->key_count = planner_add_head(&planner, stage_show_new(&planner, &own->rows, id)) + 1;
  }
  own->weights = FJ_NO_COLUMN;
  if (planner.folds || (!bound->grouped && rules->keep_unmatched[planner.probe])) {
    const FjVariable weight = {FJ_VARIABLE_WEIGHT, .name = FJ_NAMELESS};
    own->weights = stage_show_new(&planner, &own->rows, weight);
  }
  planner_add_outputs(&planner, request);
  own->may_turn = planner_may_turn(&planner);
  own->could_fold[planner.build] = own->may_turn && planner_can_fold(&planner, planner.build);
  plan->engine.fold = planner.folds ? &own->fold : NULL;
  plan->aggregation = own;
  return planner_ok(&planner);
}
