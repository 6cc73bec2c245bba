#include "ext/inspect/plain_pairs.h"

#include "ext/bind/node.h"
#include "ext/inspect/plain_condition.h"

static bool pairs_rank_is_used(const FjBoundJoin *join) {
  bool used = false;
  for (uint32_t o = 0; o < join->output_count && !join->outputs[o].hidden; o++) {
    used |= join->outputs[o].kind == FJ_OUTPUT_RANK;
  }
  for (uint32_t d = 0; join->aggregation && d < join->aggregation->derived_count; d++) {
    used |= join->aggregation->derived[d].kind == FJ_OUTPUT_RANK;
  }
  return used;
}

/* Begins a list that narrows the newest one, whose name it returns, up to the end of SELECT. */
static const char *pairs_begin_step(FjPlainWriter *writer, const char *part) {
  const char *previous = writer->pairs;
  writer->pairs = fj_plain_cte_name(writer, part);
  sqlite3_str_appendf(writer->printer.text, ", %s AS (\n  SELECT ", writer->pairs);
  return previous;
}

/* The columns that a step hands on besides the positions. */
static void pairs_carry_columns(const FjPlainWriter *writer) {
  const FjBoundJoin *join = writer->printer.join;
  if (pairs_rank_is_used(join)) fj_print(&writer->printer, ", place");
  if (fj_plain_shows_score(join)) fj_print(&writer->printer, ", score");
}

static void pairs_write_place(const FjPlainWriter *writer, const char *left, const char *right) {
  const FjPrinter *printer = &writer->printer;
  sqlite3_str_appendf(printer->text, ",\n    rank() OVER (PARTITION BY %s ORDER BY ", left);
  fj_print_closeness(printer, printer->join->best, right);
  fj_print(printer, ") AS place");
}

/* Like .distance, the column has no affinity and no collation but BINARY. */
static void pairs_write_score(const FjPlainWriter *writer, const FjCondition *best) {
  const FjPrinter *printer = &writer->printer;
  const FjNode *node = fj_node_uncollated(best->predicate);
  fj_print(printer, ", +");
  if (node->kind == FJ_NODE_COLUMN) {
    fj_plain_column(writer, node->column);
  } else {
    fj_print_operand(printer, node);
  }
  fj_print(printer, " COLLATE BINARY AS score");
}

/* A score is materialized so that SQLite computes it once for a pair, and only for a pair that has
** passed the other conditions. It might be random(), or fail on the rest. */
static void pairs_list_all(FjPlainWriter *writer) {
  const FjPrinter *printer = &writer->printer;
  const FjCondition *best = printer->join->best;
  const bool scored = best && best->kind == FJ_CONDITION_SCORE;
  const char *left = writer->positions[FJ_LEFT], *right = writer->positions[FJ_RIGHT];
  fj_plain_begin_cte(writer);
  writer->pairs = fj_plain_cte_name(writer, "pairs");
  sqlite3_str_appendf(printer->text, "%s AS %s(\n  SELECT %s AS x_row, %s AS y_row", writer->pairs,
                      scored ? "MATERIALIZED " : "", left, right);
  if (scored) {
    pairs_write_score(writer, best);
  } else if (best) {
    pairs_write_place(writer, left, right);
  }
  fj_plain_source(writer, "\n  FROM ", FJ_LEFT);
  fj_plain_source(writer, "\n  JOIN ", FJ_RIGHT);
  fj_plain_conditions(writer, " ON ");
  fj_print(printer, "\n)");
}

static void pairs_rank_scores(FjPlainWriter *writer) {
  const char *all = pairs_begin_step(writer, "ranked");
  fj_print(&writer->printer, "*");
  pairs_write_place(writer, "x_row", "y_row");
  sqlite3_str_appendf(writer->printer.text, "\n  FROM %s WHERE score NOTNULL\n)", all);
}

static void pairs_keep_best(FjPlainWriter *writer) {
  const uint32_t count = FJ_MAX(writer->rules->best_count, 1);
  const char *ranked = pairs_begin_step(writer, "best");
  fj_print(&writer->printer, "x_row, y_row");
  pairs_carry_columns(writer);
  sqlite3_str_appendf(writer->printer.text, " FROM %s WHERE place %s %u\n)", ranked,
                      count > 1 ? "<=" : "=", count);
}

/* SQLite takes the carried columns from the row in which it finds the min or the max. */
static void pairs_apply_mult(FjPlainWriter *writer, FjSide side) {
  sqlite3_str *text = writer->printer.text;
  const FjMult mult = writer->rules->mult[side];
  if (mult == FJ_MULT_ALL) return;
  const char *previous = pairs_begin_step(writer, side == FJ_LEFT ? "mult_x" : "mult_y");
  const char *own = fj_side_alias(side), *other = fj_side_alias(fj_other_side(side));
  sqlite3_str_appendf(text, "%s_row, %s(%s_row) AS %s_row", own,
                      mult == FJ_MULT_FIRST ? "min" : "max", other, other);
  pairs_carry_columns(writer);
  sqlite3_str_appendf(text, " FROM %s GROUP BY %s_row\n)", previous, own);
}

void fj_plain_choose_pairs(FjPlainWriter *writer) {
  const FjRules *rules = writer->rules;
  const FjCondition *best = writer->printer.join->best;
  if (!best && rules->mult[FJ_LEFT] == FJ_MULT_ALL && rules->mult[FJ_RIGHT] == FJ_MULT_ALL) return;
  const FjSide driver = fj_rules_driver(rules);
  pairs_list_all(writer);
  if (best && best->kind == FJ_CONDITION_SCORE) pairs_rank_scores(writer);
  if (best) pairs_keep_best(writer);
  pairs_apply_mult(writer, driver);
  pairs_apply_mult(writer, fj_other_side(driver));
}
