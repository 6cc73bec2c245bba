#include "ext/inspect/inspect.h"

#include "ext/bind/binder.h"
#include "ext/inspect/join_list.h"
#include "ext/inspect/printer.h"
#include "ext/inspect/rewrites.h"
#include "ext/plan/aggregation.h"
#include "src/index/axes.h"

static void explain_kind(const FjPrinter *printer) {
  static const char *const kinds[2][2] = {{"inner", "right"}, {"left", "full"}};
  const FjRules *rules = &printer->join->rules;
  const char *side = fj_side_name(rules->order);
  if (rules->yield != FJ_YIELD_PAIRS) {
    sqlite3_str_appendf(printer->text, "%s %s", side,
                        rules->yield == FJ_YIELD_SEMI ? "semi" : "anti");
  } else {
    fj_print(printer, kinds[rules->keep_unmatched[FJ_LEFT]][rules->keep_unmatched[FJ_RIGHT]]);
  }
  sqlite3_str_appendf(printer->text, " join, in the order of the %s rows", side);
}

static void explain_source(const FjPrinter *printer, const FjJoinList *list, FjSide side) {
  static const char *const kinds[] = {[FJ_SOURCE_TABLE] = "table",
                                      [FJ_SOURCE_VIRTUAL] = "virtual table",
                                      [FJ_SOURCE_QUERY] = "query",
                                      [FJ_SOURCE_FST] = "fst file",
                                      [FJ_SOURCE_MOCK] = "mock table"};
  const FjBoundSource *source = &printer->join->sources[side];
  if (source->kind == FJ_SOURCE_JOIN) {
    /* The text of a nested call would only repeat what has been said of that join. */
    const uint32_t number = fj_join_number(list, source->join);
    sqlite3_str_appendf(printer->text, source->schema ? "\n%s: join %u, the %s" : "\n%s: join %u",
                        fj_side_alias(side), number, source->label);
    return;
  }
  const bool view = source->kind == FJ_SOURCE_QUERY && source->schema;
  sqlite3_str_appendf(printer->text, "\n%s: %s (%s)", fj_side_alias(side), source->label,
                      view ? "view" : kinds[source->kind]);
}

static void explain_epoch(const FjPrinter *printer) {
  static const char *const numbers[] = {[FJ_NO_EPOCH] = "",
                                        [FJ_EPOCH_SECONDS] = "seconds since 1970",
                                        [FJ_EPOCH_MILLISECONDS] = "milliseconds since 1970",
                                        [FJ_EPOCH_MICROSECONDS] = "microseconds since 1970",
                                        [FJ_EPOCH_NANOSECONDS] = "nanoseconds since 1970",
                                        [FJ_EPOCH_JULIAN] = "Julian days"};
  const FjEpoch epoch = printer->join->epoch;
  if (epoch == FJ_NO_EPOCH) return;
  sqlite3_str_appendf(printer->text, "\n    epoch: numbers are %s", numbers[epoch]);
}

static bool explain_has_axes(const FjProbeSpec *spec, const FjTerm *term) {
  return term == fj_spec_place(spec) || fj_axes_serve(spec, term);
}

/* Tells whether an inequality or a distance is indexed, which each pass decides for itself. Passes
** that follow a choice of partner may join on that partner alone, and are left out. */
static void explain_range(const FjPlan *plan, const FjPrinter *printer, const char *noun,
                          const FjTerm *term) {
  const FjJoinPlan *engine = &plan->engine;
  bool indexed = false, tested = false;
  for (uint32_t p = 0; p < engine->pass_count; p++) {
    const FjProbeSpec *spec = &engine->passes[p].spec;
    if (spec->match.terms != engine->match.terms && spec->match.terms != engine->tied_terms) break;
    const FjTerm *own = &spec->match.terms[term - engine->match.terms];
    const bool is_place = fj_term_is_place(own);
    const bool has_dimension =
        is_place ? explain_has_axes(spec, own)
                 : own->has_reach || fj_spec_dimension(spec, own) < spec->dimension_count;
    indexed |= has_dimension;
    tested |= !has_dimension && (is_place ? own->kind == FJ_TERM_NEAR : fj_term_is_range(own));
  }
  sqlite3_str_appendf(printer->text, "\n    %s: %s", noun,
                      tested    ? "tested on each candidate pair, since the index is full"
                      : indexed ? "a range index inside each group"
                                : "no index, since any partner will do");
}

static void explain_comparison(const FjPlan *plan, const FjPrinter *printer,
                               const FjCondition *condition) {
  static const char *const affinities[] = {
      [FJ_AFFINITY_NONE] = "no", [FJ_AFFINITY_TEXT] = "TEXT", [FJ_AFFINITY_NUMERIC] = "NUMERIC"};
  const FjConditionPlan *planned = &plan->conditions[condition - plan->join->conditions];
  const char *collation = condition->collation;
  fj_print_term(printer, condition->written);
  if (planned->reads_values) {
    sqlite3_str_appendf(printer->text, "\n    compared as numbers, times, or text under %s",
                        collation);
    explain_epoch(printer);
  } else {
    sqlite3_str_appendf(printer->text, "\n    compared with %s affinity and collation %s",
                        affinities[condition->affinity], collation);
  }
  if (planned->conversion.collation == FJ_COLLATE_CUSTOM) {
    fj_print(printer, ", by which SQLite first ranks the text");
  }
  if (condition->null_matches) fj_print(printer, "; NULL matches NULL");
  if (fj_term_is_key(planned->term)) {
    fj_print(printer, "\n    equality: groups rows by direct array or hash table");
  } else {
    explain_range(plan, printer, "inequality", planned->term);
  }
}

/* Prints one side's span or place. */
static void explain_coordinates(const FjPrinter *printer, const FjCondition *first, FjSide side) {
  static const char *const forms[] = {
      [FJ_METRIC_SPAN] = "span(", [FJ_METRIC_POINT] = "point(", [FJ_METRIC_GEO] = "geo("};
  const bool reversed = first->metric == FJ_METRIC_SPAN && side == FJ_LEFT;
  for (uint32_t p = 0; p < first->part_count; p++) {
    fj_print(printer, p == 0 ? forms[first->metric] : ", ");
    fj_print_term(printer, first[reversed ? 1 - p : p].operands[side]);
  }
  fj_print(printer, ")");
}

static void explain_measured(const FjPrinter *printer, const FjCondition *condition) {
  if (condition->kind == FJ_CONDITION_SCORE) {
    fj_print_term(printer, condition->predicate);
  } else if (condition->metric == FJ_METRIC_VALUE) {
    fj_print_template(printer, condition, "from $x to $y");
  } else {
    fj_print(printer, "from ");
    explain_coordinates(printer, condition, FJ_LEFT);
    fj_print(printer, " to ");
    explain_coordinates(printer, condition, FJ_RIGHT);
  }
}

/* Whether the condition is explained together with its other parts. A near on spans is not, since
** each of its parts is a limit of its own. */
static bool explain_is_whole(const FjCondition *condition) {
  return fj_metric_is_place(condition->metric) ||
         (condition->metric == FJ_METRIC_SPAN && condition->kind == FJ_CONDITION_NEAREST);
}

static void explain_whole_distance(const FjPlan *plan, const FjPrinter *printer,
                                   const FjCondition *condition) {
  static const char *const measures[] = {
      [FJ_METRIC_SPAN] = "as the gap between intervals of numbers, or of dates in seconds",
      [FJ_METRIC_POINT] = "in a straight line",
      [FJ_METRIC_GEO] = "in metres along a great circle"};
  fj_print(printer, "distance ");
  explain_measured(printer, condition);
  if (condition->kind == FJ_CONDITION_NEAR) fj_print_template(printer, condition, " at most $t");
  sqlite3_str_appendf(printer->text, "\n    measured %s", measures[condition->metric]);
  if (condition->metric == FJ_METRIC_SPAN) explain_epoch(printer);
  explain_range(plan, printer, "distance",
                plan->conditions[condition - plan->join->conditions].term);
}

static void explain_score(const FjPlan *plan, const FjPrinter *printer,
                          const FjCondition *condition) {
  fj_print_term(printer, condition->predicate);
  sqlite3_str_appendf(printer->text, "\n    score: under collation %s, %s", condition->collation,
                      plan->score.column != FJ_NO_COLUMN
                          ? "read once for each right row, and the order of the index"
                      : plan->score.program
                          ? "computed for each partner, in the engine when the values are numbers"
                          : "computed for each partner, by SQLite");
}

static void explain_distance(const FjPlan *plan, const FjPrinter *printer,
                             const FjCondition *condition) {
  static const char *const limits[] = {[FJ_BOTH_WAYS] = "distance from $x to $y at most $t",
                                       [FJ_BELOW] = "distance from $x down to $y at most $t",
                                       [FJ_ABOVE] = "distance from $x up to $y at most $t"};
  const bool is_near = condition->kind == FJ_CONDITION_NEAR;
  fj_print_template(printer, condition,
                    is_near ? limits[condition->direction] : "distance from $x to $y");
  fj_print(printer, is_near && !condition->varying_tolerance && condition->tolerance.type == FJ_NULL
                        ? " seconds\n    measured between dates"
                        : "\n    measured between numbers, or dates in seconds");
  explain_epoch(printer);
  explain_range(plan, printer, "distance",
                plan->conditions[condition - plan->join->conditions].term);
}

static void explain_theta(const FjPlan *plan, const FjPrinter *printer,
                          const FjCondition *condition) {
  const FjConditionPlan *planned = &plan->conditions[condition - plan->join->conditions];
  fj_print_term(printer, condition->predicate);
  if (planned->has_arms) {
    fj_print(printer, "\n    alternatives: an index for each arm, unless the groups are small");
  } else if (planned->implied_count > 0) {
    fj_print(printer, planned->replaced ? "\n    rewritten: indexed as the comparison that it means"
                                        : "\n    bounds: an index on what it implies");
  }
  if (planned->replaced) return;
  sqlite3_str_appendf(printer->text, "\n    theta: tested on each candidate pair, %s",
                      planned->compiled ? "in the engine when the values are numbers"
                                        : "by SQLite");
}

/* Warns if no condition narrows the candidates, so that the time grows with the product of the sizes. */
static void explain_every_pair(const FjPlan *plan, const FjPrinter *printer) {
  const FjMatch *match = &plan->engine.match;
  const bool scores = fj_match_computes_score(match);
  bool narrowed = match->arm_count > 0;
  for (uint32_t t = 0; t < match->term_count; t++)
    narrowed |= match->terms[t].kind != FJ_TERM_NEAREST;
  if (narrowed || !(match->theta || scores)) return;
  const bool stops = !scores && plan->engine.passes->spec.mode != FJ_PROBE_ALL;
  sqlite3_str_appendf(printer->text,
                      "\nslow: no index serves these conditions, so every pair is tested%s",
                      stops ? " until a row has its partners" : "");
  for (uint32_t c = 0; c < plan->join->condition_count; c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    const bool tested =
        condition->kind == FJ_CONDITION_THETA || condition->kind == FJ_CONDITION_SCORE;
    const char *advice = tested ? fj_suggest_rewrite(condition) : NULL;
    if (!advice) continue;
    fj_print(printer, "\n  ");
    fj_print_term(printer, condition->predicate);
    sqlite3_str_appendf(printer->text, "\n    rewrite: %s", advice);
  }
}

static void explain_best(const FjPrinter *printer, const FjCondition *condition) {
  static const char *const kept[] = {"the last at or below the left value, else the first",
                                     "the first", "the last", "all"};
  const FjRules *rules = &printer->join->rules;
  const bool is_score = condition->kind == FJ_CONDITION_SCORE;
  const bool as_of = !is_score && condition->metric == FJ_METRIC_VALUE;
  const char *choice = condition->kind == FJ_CONDITION_NEAREST ? "nearest"
                       : fj_condition_looks_back(condition)    ? "largest"
                                                               : "smallest";
  sqlite3_str_appendf(printer->text, "\n    %s: each left row keeps the ",
                      as_of ? "as-of" : "best");
  if (rules->best_count > 1) sqlite3_str_appendf(printer->text, "%u ", rules->best_count);
  sqlite3_str_appendf(printer->text, "%s %s%s\n    ties: %s", choice,
                      is_score ? "score"
                      : as_of  ? "right value"
                               : "right row",
                      rules->best_count > 1 ? "s" : "", kept[rules->ties]);
}

static void explain_condition(const FjPlan *plan, const FjPrinter *printer,
                              const FjCondition *condition) {
  if (explain_is_whole(condition) && condition->part > 0) return;
  fj_print(printer, "\n  ");
  switch (condition->kind) {
  case FJ_CONDITION_COMPARE:
  case FJ_CONDITION_CLOSEST: explain_comparison(plan, printer, condition); break;
  case FJ_CONDITION_NEAR:
  case FJ_CONDITION_NEAREST:
    (explain_is_whole(condition) ? explain_whole_distance : explain_distance)(plan, printer,
                                                                              condition);
    break;
  case FJ_CONDITION_SCORE: explain_score(plan, printer, condition); break;
  case FJ_CONDITION_FILTER:
    fj_print_term(printer, condition->predicate);
    sqlite3_str_appendf(printer->text, "\n    filter: tested on each %s row before the index",
                        fj_side_name(condition->side));
    break;
  case FJ_CONDITION_THETA: explain_theta(plan, printer, condition); break;
  }
  if (condition == printer->join->best) explain_best(printer, condition);
}

static void explain_rules(const FjPrinter *printer) {
  const FjRules *rules = &printer->join->rules;
  const FjSide driver = fj_rules_driver(rules);
  const FjSide sides[] = {driver, fj_other_side(driver)};
  for (size_t i = 0; i < FJ_COUNT(sides); i++) {
    const FjMult mult = rules->mult[sides[i]];
    if (mult == FJ_MULT_ALL) continue;
    sqlite3_str_appendf(printer->text, "\nmult: each %s row keeps its %s partner",
                        fj_side_name(sides[i]), mult == FJ_MULT_FIRST ? "first" : "last");
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const char *name = fj_side_name(side);
    if (rules->at_most_one[side]) {
      sqlite3_str_appendf(printer->text, "\nvalidate: no %s row has two partners", name);
    }
    if (rules->at_least_one[side]) {
      sqlite3_str_appendf(printer->text, "\nrequire: every %s row has a partner", name);
    }
  }
}

static void explain_pass(const FjPrinter *printer, const FjPassPlan *pass, uint32_t number) {
  static const char *const roles[] = {[FJ_PASS_CHOOSE] = "note",
                                      [FJ_PASS_CHECK] = "check",
                                      [FJ_PASS_MARK] = "note",
                                      [FJ_PASS_YIELD] = "return"};
  static const char *const modes[] = {[FJ_PROBE_ALL] = "all its partners",
                                      [FJ_PROBE_ANY] = "whether it has a partner",
                                      [FJ_PROBE_FIRST] = "its first partner",
                                      [FJ_PROBE_LAST] = "its last partner",
                                      [FJ_PROBE_BEST] = "its as-of choice"};
  const FjProbeSpec *spec = &pass->spec;
  assert(pass->role != FJ_PASS_COUNT);
  sqlite3_str_appendf(printer->text,
                      "\n  %u. build a %s on %s\n     probe with each %s row, and %s %s", number,
                      spec->index->name, fj_side_alias(fj_other_side(spec->side)),
                      fj_side_alias(spec->side), roles[pass->role],
                      spec->fold ? "the aggregates of its partners"
                      : spec->mode == FJ_PROBE_BEST &&
                              (spec->limit > 1 || spec->match.score || spec->axis_count > 0)
                          ? "its best partners"
                      : spec->limit > 1 ? "how many partners it has"
                                        : modes[spec->mode]);
}

static void explain_passes(const FjPrinter *printer, const FjJoinPlan *plan) {
  fj_print(printer, "\npasses:");
  for (uint32_t p = 0; p < plan->pass_count; p++) {
    explain_pass(printer, &plan->passes[p], p + 1);
    if (p == 0 && plan->may_prove_unique)
      fj_print(printer, "\n     skipped if those keys are unique");
  }
}

static void explain_output(const FjPrinter *printer, const FjOutput *output) {
  fj_print(printer, "\n  ");
  fj_print_name(printer, output->field.name);
  if (*output->field.type) sqlite3_str_appendf(printer->text, " %s", output->field.type);
  if (!fj_same_name(output->field.collation, "BINARY")) {
    sqlite3_str_appendf(printer->text, " COLLATE %s", output->field.collation);
  }
  fj_print(printer, ": ");
  if (output->kind == FJ_OUTPUT_INDICATOR) {
    fj_print(printer, "1 left only, 2 right only, 3 both");
  } else if (fj_output_is_listed(output)) {
    fj_print_term(printer, fj_output_expression(printer->join, output));
  } else if (output->kind == FJ_OUTPUT_DISTANCE) {
    explain_measured(printer, printer->join->distance);
  } else if (output->kind == FJ_OUTPUT_RANK) {
    fj_print(printer, "1 for the best partner, 2 for the next, and so on");
  } else {
    const FjSide side = output->from[FJ_LEFT] != FJ_NO_FIELD ? FJ_LEFT : FJ_RIGHT;
    fj_print_column(printer, (FjReference){side, output->from[side]});
    if (side == FJ_RIGHT || output->from[FJ_RIGHT] == FJ_NO_FIELD) return;
    fj_print(printer, " merged with ");
    fj_print_column(printer, (FjReference){FJ_RIGHT, output->from[FJ_RIGHT]});
  }
}

static void explain_aggregation(const FjPrinter *printer, const FjPlan *plan) {
  const FjAggregationPlan *own = plan->aggregation;
  const FjAggregation *bound = plan->join->aggregation;
  const FjProbeSpec *last = &plan->engine.passes[plan->engine.pass_count - 1].spec;
  fj_print(printer, "\naggregation:\n  ");
  if (!bound->grouped) {
    sqlite3_str_appendf(printer->text, "a group for each %s row", fj_side_name(last->side));
  } else if (bound->key_count == 0) {
    fj_print(printer, "one group");
  } else {
    fj_print(printer, own->host_item_count > 0
                          ? "the rows are sorted into groups"
                          : "the groups are found by hashing, and then sorted");
  }
  if (own->may_turn) fj_print(printer, "\n  the sides change places if that is less work");
  if (!last->fold && last->mode == FJ_PROBE_ALL) fj_print(printer, "\n  every pair is visited");
  for (uint32_t i = 0; i < own->host_item_count; i++) {
    fj_print(printer, "\n  computed by SQLite: ");
    fj_print_term(printer, own->host_items[i]->written);
  }
}

/* How an aggregation runs depends on which of its columns are wanted, so this asks for them all. */
static const FjPlan *explain_plan(FjCall *call, const FjBoundJoin *join) {
  uint32_t *outputs = fj_alloc(&call->context, join->output_count, sizeof *outputs);
  FjRequest request = {.outputs = outputs};
  for (uint32_t o = 0; outputs && o < join->output_count; o++) {
    if (fj_output_is_listed(&join->outputs[o])) outputs[request.output_count++] = o;
  }
  const FjPlan *plan = fj_plan_join(call, join, &request);
  fj_free(&call->context, outputs);
  return plan;
}

static void explain_join(FjCall *call, const FjJoinList *list, const FjBoundJoin *join,
                         sqlite3_str *text) {
  const FjPlan *plan = explain_plan(call, join);
  if (!plan) return;
  const FjBoundSource *sources = join->sources;
  const FjPrinter printer = {join, text,
                             .rowids = {sources[FJ_LEFT].rowid, sources[FJ_RIGHT].rowid}};
  explain_kind(&printer);
  explain_source(&printer, list, FJ_LEFT);
  explain_source(&printer, list, FJ_RIGHT);
  if (join->keep) fj_print(&printer, "\nkeep: ordinary tables and their indexes stay in memory");
  fj_print(&printer,
           join->condition_count ? "\nconditions:" : "\nconditions: none, so every pair matches");
  for (uint32_t i = 0; i < join->condition_count; i++) {
    explain_condition(plan, &printer, &join->conditions[i]);
  }
  explain_every_pair(plan, &printer);
  explain_rules(&printer);
  explain_passes(&printer, &plan->engine);
  if (plan->aggregation) explain_aggregation(&printer, plan);
  fj_plan_free(plan);
  fj_print(&printer, "\ncolumns:");
  for (uint32_t i = 0; i < join->output_count && !join->outputs[i].hidden; i++) {
    explain_output(&printer, &join->outputs[i]);
  }
}

static bool explain_is_nested(const FjBoundJoin *outer, FjSide side) {
  return outer->sources[side].kind == FJ_SOURCE_JOIN;
}

/* Nested joins get a paragraph each, from the innermost outward. */
void fj_write_explanation(FjCall *call, const FjBoundJoin *join, sqlite3_str *text) {
  FjArena arena = {.context = &call->context};
  const FjJoinList list = fj_join_list(&arena, join, explain_is_nested);
  for (uint32_t i = 0; i < list.count && fj_ok(&call->context); i++) {
    if (list.count > 1) sqlite3_str_appendf(text, "%sjoin %u: ", i > 0 ? "\n\n" : "", i + 1);
    explain_join(call, &list, list.joins[i], text);
  }
  fj_arena_free(arena.blocks);
}
