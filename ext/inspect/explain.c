#include "ext/inspect/explain.h"

#include "ext/bind/binder.h"
#include "ext/exec/theta.h"
#include "ext/inspect/printer.h"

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

static void explain_source(const FjPrinter *printer, FjSide side) {
  static const char *const kinds[] = {"table", "virtual table", "query", "fst file", "mock table"};
  const FjBoundSource *source = &printer->join->sources[side];
  const bool view = source->kind == FJ_SOURCE_QUERY && source->schema;
  sqlite3_str_appendf(printer->text, "\n%s: %s (%s), %s", fj_side_alias(side), source->label,
                      view ? "view" : kinds[source->kind],
                      side == printer->join->rules.order ? "streamed" : "built");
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

static void explain_comparison(FjCall *call, const FjPrinter *printer,
                               const FjCondition *condition) {
  static const char *const affinities[] = {
      [FJ_AFFINITY_NONE] = "no", [FJ_AFFINITY_TEXT] = "TEXT", [FJ_AFFINITY_NUMERIC] = "NUMERIC"};
  const char *collation = condition->collation;
  fj_print_term(printer, condition->written);
  if (fj_condition_reads_values(call, condition)) {
    sqlite3_str_appendf(printer->text, "\n    compared as numbers, times, or text under %s",
                        collation);
    explain_epoch(printer);
  } else {
    sqlite3_str_appendf(printer->text, "\n    compared with %s affinity and collation %s",
                        affinities[condition->affinity], collation);
  }
  if (fj_collation_named(call, collation, FJ_EQ) == FJ_COLLATE_CUSTOM) {
    fj_print(printer, ", by which SQLite first ranks the text");
  }
  if (condition->null_matches) fj_print(printer, "; NULL matches NULL");
  fj_print(printer, condition->comparison == FJ_EQ
                        ? "\n    equality: groups rows by direct array or hash table"
                        : "\n    inequality: a range index inside each group");
}

static void explain_distance(const FjPrinter *printer, const FjCondition *condition) {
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
  fj_print(printer, "\n    distance: a range index inside each group");
}

static void explain_as_of(const FjPrinter *printer, const FjCondition *condition) {
  static const char *const kept[] = {"the last at or below the left value, else the first",
                                     "the first", "the last", "all"};
  const char *choice = condition->kind == FJ_CONDITION_NEAREST ? "nearest"
                       : fj_condition_looks_back(condition)    ? "largest"
                                                               : "smallest";
  sqlite3_str_appendf(printer->text,
                      "\n    as-of: each left row keeps the %s right value\n    ties: %s", choice,
                      kept[printer->join->rules.ties]);
}

static void explain_condition(FjCall *call, const FjPrinter *printer,
                              const FjCondition *condition) {
  fj_print(printer, "\n  ");
  switch (condition->kind) {
  case FJ_CONDITION_COMPARE:
  case FJ_CONDITION_CLOSEST: explain_comparison(call, printer, condition); break;
  case FJ_CONDITION_NEAR:
  case FJ_CONDITION_NEAREST: explain_distance(printer, condition); break;
  case FJ_CONDITION_FILTER:
    fj_print_term(printer, condition->predicate);
    sqlite3_str_appendf(printer->text, "\n    filter: tested on each %s row before the index",
                        fj_side_name(condition->side));
    break;
  case FJ_CONDITION_THETA:
    fj_print_term(printer, condition->predicate);
    sqlite3_str_appendf(printer->text, "\n    theta: tested on each candidate pair, %s",
                        fj_theta_is_native(call, printer->join, condition)
                            ? "in the engine when the values are numbers"
                            : "by SQLite");
    break;
  }
  if (condition == printer->join->as_of) explain_as_of(printer, condition);
}

static void explain_rule(const FjPrinter *printer, bool applies, const char *format, FjSide side) {
  if (applies) sqlite3_str_appendf(printer->text, format, fj_side_name(side));
}

static void explain_rules(const FjPrinter *printer) {
  const FjRules *rules = &printer->join->rules;
  const FjSide driver = fj_rules_driver(rules);
  const FjSide sides[] = {driver, fj_other_side(driver)};
  for (size_t i = 0; i < FJ_COUNT(sides); i++) {
    const FjMult mult = rules->mult[sides[i]];
    explain_rule(printer, mult == FJ_MULT_FIRST, "\nmult: each %s row keeps its first partner",
                 sides[i]);
    explain_rule(printer, mult == FJ_MULT_LAST, "\nmult: each %s row keeps its last partner",
                 sides[i]);
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    explain_rule(printer, rules->at_most_one[side], "\nvalidate: no %s row has two partners", side);
    explain_rule(printer, rules->at_least_one[side], "\nrequire: every %s row has a partner", side);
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
  } else if (output->kind == FJ_OUTPUT_DISTANCE) {
    fj_print_template(printer, printer->join->distance, "from $x to $y");
  } else {
    const FjSide side = output->from[FJ_LEFT] != FJ_NO_FIELD ? FJ_LEFT : FJ_RIGHT;
    fj_print_column(printer, (FjReference){side, output->from[side]});
    if (side == FJ_RIGHT || output->from[FJ_RIGHT] == FJ_NO_FIELD) return;
    fj_print(printer, " merged with ");
    fj_print_column(printer, (FjReference){FJ_RIGHT, output->from[FJ_RIGHT]});
  }
}

void fj_write_explanation(FjCall *call, const FjBoundJoin *join, sqlite3_str *text) {
  const FjBoundSource *sources = join->sources;
  const FjPrinter printer = {join, text,
                             .rowids = {sources[FJ_LEFT].rowid, sources[FJ_RIGHT].rowid}};
  explain_kind(&printer);
  explain_source(&printer, FJ_LEFT);
  explain_source(&printer, FJ_RIGHT);
  fj_print(&printer,
           join->condition_count ? "\nconditions:" : "\nconditions: none, so every pair matches");
  for (uint32_t i = 0; i < join->condition_count; i++) {
    explain_condition(call, &printer, &join->conditions[i]);
  }
  explain_rules(&printer);
  fj_print(&printer, "\ncolumns:");
  for (uint32_t i = 0; i < join->output_count && !join->outputs[i].hidden; i++) {
    explain_output(&printer, &join->outputs[i]);
  }
}
