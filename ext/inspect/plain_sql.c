/* Every row needs a position to sort by: its rowid, or else a number that a common table expression
** gives it. Most joins are then a plain JOIN or EXISTS. One that chooses among partners, or
** that reads numbers and times, first lists the pairs of positions, narrows them a step at a time,
** and joins the sources through the result. */
#include "ext/inspect/plain_sql.h"

#include <string.h>

#include "ext/describe/describer.h"
#include "ext/inspect/plain_condition.h"
#include "ext/inspect/plain_reading.h"
#include "ext/run/plan.h"

enum { PLAIN_NAME_SIZE = 32, PLAIN_LINE_WIDTH = 72 };

typedef struct PlainWriter {
  FjPrinter printer;
  const FjRules *rules;
  bool numbered[2];
  char positions[2][PLAIN_NAME_SIZE]; /* such as x.rowid */
  char rowids[2][PLAIN_NAME_SIZE];
  const char *pairs;      /* the newest list of pairs; NULL if there is none */
  uint32_t operand_count; /* that are read */
  bool has_with;
} PlainWriter;

static void plain_free_name(const FjSource *source, const char *stem, char name[PLAIN_NAME_SIZE]) {
  sqlite3_snprintf(PLAIN_NAME_SIZE, name, "%s", stem);
  for (uint32_t number = 1, i = 0; i < source->field_count;) {
    if (!fj_same_name(source->fields[i++].name, name)) continue;
    sqlite3_snprintf(PLAIN_NAME_SIZE, name, "%s%u", stem, ++number);
    i = 0;
  }
}

static void plain_relation(const PlainWriter *writer, const FjSource *source) {
  if (!source->schema || source->from[0] == '(') {
    fj_print(&writer->printer, source->from);
    return;
  }
  fj_print_name(&writer->printer, source->schema);
  fj_print(&writer->printer, ".");
  fj_print_name(&writer->printer, source->table);
}

static void plain_begin_cte(PlainWriter *writer) {
  fj_print(&writer->printer, writer->has_with ? ", " : "WITH ");
  writer->has_with = true;
}

static void plain_give_positions(PlainWriter *writer, FjSide side) {
  FjPrinter *printer = &writer->printer;
  const FjSource *source = &printer->description->sources[side];
  char position[PLAIN_NAME_SIZE];
  plain_free_name(source, "position", position);
  writer->numbered[side] = !source->rowid || source->kind == FJ_SOURCE_VIRTUAL;
  printer->rowids[side] = source->rowid;
  sqlite3_snprintf(PLAIN_NAME_SIZE, writer->positions[side], "%s.%s", fj_side_alias(side),
                   writer->numbered[side] ? position : source->rowid);
  if (!writer->numbered[side]) return;
  plain_begin_cte(writer);
  /* The columns are listed, because their names in a subquery depend on chance and on pragmas. */
  sqlite3_str_appendf(printer->text, "fjoin_%s(%s", fj_side_name(side), position);
  if (source->rowid) {
    plain_free_name(source, "row_id", writer->rowids[side]);
    printer->rowids[side] = writer->rowids[side];
    sqlite3_str_appendf(printer->text, ", %s", writer->rowids[side]);
  }
  for (uint32_t i = 0; i < source->field_count; i++) {
    fj_print(printer, ", ");
    fj_print_name(printer, source->fields[i].name);
  }
  sqlite3_str_appendf(printer->text,
                      ") AS MATERIALIZED (\n  SELECT row_number() OVER (%s), %s%s* FROM ",
                      source->order_by, source->rowid, source->rowid ? ", " : "");
  plain_relation(writer, source);
  fj_print(printer, "\n)");
}

static void plain_source(const PlainWriter *writer, const char *lead, FjSide side) {
  const FjPrinter *printer = &writer->printer;
  const FjSource *source = &printer->description->sources[side];
  fj_print(printer, lead);
  if (writer->numbered[side]) {
    sqlite3_str_appendf(printer->text, "fjoin_%s", fj_side_name(side));
  } else {
    plain_relation(writer, source);
  }
  if (source->kind != FJ_SOURCE_MOCK) {
    sqlite3_str_appendf(printer->text, " AS %s", fj_side_alias(side));
  }
}

static void plain_conditions(const PlainWriter *writer, const char *lead) {
  const FjDescription *description = writer->printer.description;
  for (uint32_t i = 0; i < description->condition_count; i++) {
    fj_print(&writer->printer, i == 0 ? lead : "\n    AND ");
    fj_print_condition(&writer->printer, &description->conditions[i]);
  }
}

static bool plain_same_operand(const FjNode *a, const FjNode *b) {
  return a == b || (a->kind == FJ_NODE_COLUMN && b->kind == FJ_NODE_COLUMN &&
                    a->column.field == b->column.field);
}

/* Numbers an operand that is read, and lists its values unless an earlier condition has. */
static void plain_list_values(PlainWriter *writer, uint32_t c, FjSide side) {
  const FjPrinter *printer = &writer->printer;
  const FjCondition *conditions = printer->description->conditions;
  const FjNode *operand = conditions[c].operands[side];
  for (uint32_t earlier = 0; earlier < c; earlier++) {
    const uint32_t number = printer->operands[earlier][side];
    if (number > 0 && plain_same_operand(conditions[earlier].operands[side], operand)) {
      printer->operands[c][side] = number;
      return;
    }
  }
  if (writer->operand_count == 0) plain_begin_cte(writer);
  fj_print(printer, writer->operand_count == 0 ? "fjoin_value(operand, position, v) AS (\n  "
                                               : "\n  UNION ALL ");
  printer->operands[c][side] = ++writer->operand_count;
  /* The plus sign drops the column's affinity, which a compound could apply to the other arms. */
  sqlite3_str_appendf(printer->text, "SELECT %u, %s, +", writer->operand_count,
                      writer->positions[side]);
  fj_print_operand(printer, operand);
  plain_source(writer, " FROM ", side);
}

static void plain_read_operands(PlainWriter *writer, FjCall *call) {
  FjPrinter *printer = &writer->printer;
  const FjDescription *description = printer->description;
  for (uint32_t c = 0; c < description->condition_count; c++) {
    const FjCondition *condition = &description->conditions[c];
    const bool reads = fj_condition_reads_values(call, condition);
    printer->reads_closest |= reads && condition->kind == FJ_CONDITION_CLOSEST;
    if (!reads && condition != description->distance) continue;
    plain_list_values(writer, c, FJ_LEFT);
    plain_list_values(writer, c, FJ_RIGHT);
  }
  if (writer->operand_count == 0) return;
  fj_print(printer, "\n)");
  fj_print_reading(printer);
}

/* Joins one operand's row of fjoin_read, for the source's row at `position`. */
static void plain_join_operand(const PlainWriter *writer, const char *join,
                               const FjCondition *condition, FjSide side, const char *position) {
  const FjPrinter *printer = &writer->printer;
  fj_print(printer, join);
  fj_print_template(printer, condition,
                    side == FJ_LEFT ? "fjoin_read AS $X ON ($X.operand, $X.position)"
                                    : "fjoin_read AS $Y ON ($Y.operand, $Y.position)");
  sqlite3_str_appendf(printer->text, " = (%u, %s)", fj_printer_operand(printer, condition, side),
                      position);
}

/* A missing value has no row in fjoin_read, which drops its pairs. But a closest that does not read
** its operands leaves a blank one a partner, so its values are joined only for the distance. */
static void plain_join_operands(const PlainWriter *writer) {
  const FjPrinter *printer = &writer->printer;
  bool joined[FJ_MAX_CONDITIONS * 2 + 1] = {true};
  for (uint32_t c = 0; c < printer->description->condition_count; c++) {
    const FjCondition *condition = &printer->description->conditions[c];
    if (condition->kind == FJ_CONDITION_CLOSEST && !printer->reads_closest) continue;
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
      if (joined[printer->operands[c][side]]) continue;
      joined[printer->operands[c][side]] = true;
      plain_join_operand(writer, "\n  JOIN ", condition, side, writer->positions[side]);
    }
  }
}

static void plain_list_pairs(PlainWriter *writer, const FjCondition *as_of) {
  const FjPrinter *printer = &writer->printer;
  plain_begin_cte(writer);
  writer->pairs = "fjoin_pairs";
  sqlite3_str_appendf(printer->text, "fjoin_pairs AS (\n  SELECT %s AS x_row, %s AS y_row",
                      writer->positions[FJ_LEFT], writer->positions[FJ_RIGHT]);
  if (as_of) {
    sqlite3_str_appendf(printer->text, ",\n    rank() OVER (PARTITION BY %s ORDER BY ",
                        writer->positions[FJ_LEFT]);
    fj_print_closeness(printer, as_of, writer->positions[FJ_RIGHT]);
    fj_print(printer, ") AS place");
  }
  plain_source(writer, "\n  FROM ", FJ_LEFT);
  plain_source(writer, "\n  JOIN ", FJ_RIGHT);
  plain_join_operands(writer);
  plain_conditions(writer, writer->operand_count > 0 ? "\n  WHERE " : " ON ");
  fj_print(printer, "\n)");
  if (!as_of) return;
  writer->pairs = "fjoin_closest";
  fj_print(printer,
           ", fjoin_closest AS (\n  SELECT x_row, y_row FROM fjoin_pairs WHERE place = 1\n)");
}

static void plain_apply_mult(PlainWriter *writer, FjSide side) {
  const FjMult mult = writer->rules->mult[side];
  if (mult == FJ_MULT_ALL) return;
  const char *name = side == FJ_LEFT ? "fjoin_mult_x" : "fjoin_mult_y";
  const char *own = fj_side_alias(side), *other = fj_side_alias(fj_other_side(side));
  sqlite3_str_appendf(writer->printer.text,
                      ", %s AS (\n  SELECT %s_row, %s(%s_row) AS %s_row FROM %s GROUP BY %s_row\n)",
                      name, own, mult == FJ_MULT_FIRST ? "min" : "max", other, other, writer->pairs,
                      own);
  writer->pairs = name;
}

static void plain_choose_pairs(PlainWriter *writer) {
  const FjRules *rules = writer->rules;
  const FjCondition *as_of = writer->printer.description->as_of;
  const bool chooses =
      as_of || rules->mult[FJ_LEFT] != FJ_MULT_ALL || rules->mult[FJ_RIGHT] != FJ_MULT_ALL;
  if (!chooses && writer->operand_count == 0) return;
  const FjSide driver = fj_rules_driver(rules);
  plain_list_pairs(writer, as_of);
  plain_apply_mult(writer, driver);
  plain_apply_mult(writer, fj_other_side(driver));
}

static void plain_indicator(const PlainWriter *writer) {
  const FjRules *rules = writer->rules;
  sqlite3_str *text = writer->printer.text;
  if (!rules->keep_unmatched[FJ_LEFT] && !rules->keep_unmatched[FJ_RIGHT]) {
    sqlite3_str_appendf(text, "%d", rules->yield == FJ_YIELD_ANTI ? 1 + (int)rules->order : 3);
    return;
  }
  sqlite3_str_appendall(text, "CASE");
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!rules->keep_unmatched[side]) continue;
    sqlite3_str_appendf(text, " WHEN %s IS NULL THEN %d", writer->positions[fj_other_side(side)],
                        1 + (int)side);
  }
  sqlite3_str_appendall(text, " ELSE 3 END");
}

/* Returns the name that SQLite would give the column, if that is certain. */
static const char *plain_field(const PlainWriter *writer, const FjOutput *output) {
  const FjPrinter *printer = &writer->printer;
  const FjSide side = output->from[FJ_LEFT] != FJ_NO_FIELD ? FJ_LEFT : FJ_RIGHT;
  const FjReference column = {side, output->from[side]};
  if (side == FJ_RIGHT || output->from[FJ_RIGHT] == FJ_NO_FIELD ||
      !writer->rules->keep_unmatched[FJ_RIGHT]) {
    fj_print_column(printer, column);
    return printer->description->sources[side].fields[column.field].name;
  }
  sqlite3_str_appendf(printer->text, "iif(%s IS NULL, ", writer->positions[FJ_LEFT]);
  fj_print_column(printer, (FjReference){FJ_RIGHT, output->from[FJ_RIGHT]});
  fj_print(printer, ", ");
  fj_print_column(printer, column);
  fj_print(printer, ")");
  return NULL;
}

static void plain_select_list(const PlainWriter *writer) {
  const FjPrinter *printer = &writer->printer;
  const FjDescription *description = printer->description;
  int line_start = sqlite3_str_length(printer->text);
  fj_print(printer, writer->has_with ? "\nSELECT " : "SELECT ");
  for (uint32_t i = 0; i < description->output_count && !description->outputs[i].hidden; i++) {
    const FjOutput *output = &description->outputs[i];
    const bool full = sqlite3_str_length(printer->text) - line_start > PLAIN_LINE_WIDTH;
    if (full) line_start = sqlite3_str_length(printer->text);
    if (i > 0) fj_print(printer, full ? ",\n  " : ", ");
    const char *natural = NULL;
    if (output->kind == FJ_OUTPUT_FIELD) {
      natural = plain_field(writer, output);
    } else if (output->kind == FJ_OUTPUT_INDICATOR) {
      plain_indicator(writer);
    } else {
      fj_print_distance(printer, description->distance);
    }
    if (natural && strcmp(natural, output->field.name) == 0) continue;
    fj_print(printer, " AS ");
    fj_print_name(printer, output->field.name);
  }
}

static void plain_pairs_clauses(const PlainWriter *writer) {
  static const char *const joins[2][2] = {{"\nJOIN ", "\nRIGHT JOIN "},
                                          {"\nLEFT JOIN ", "\nFULL JOIN "}};
  sqlite3_str *text = writer->printer.text;
  const bool *keep = writer->rules->keep_unmatched;
  const FjSide driver = writer->rules->order, other = fj_other_side(driver);
  plain_source(writer, "\nFROM ", FJ_LEFT);
  if (writer->pairs) {
    sqlite3_str_appendf(text, "%s%s AS pair ON pair.x_row = %s", joins[keep[FJ_LEFT]][false],
                        writer->pairs, writer->positions[FJ_LEFT]);
  }
  plain_source(writer, joins[keep[FJ_LEFT]][keep[FJ_RIGHT]], FJ_RIGHT);
  if (writer->pairs) {
    sqlite3_str_appendf(text, " ON pair.y_row = %s", writer->positions[FJ_RIGHT]);
  } else {
    plain_conditions(writer, " ON ");
  }
  const FjCondition *distance = writer->printer.description->distance;
  if (distance) {
    plain_join_operand(writer, "\nLEFT JOIN ", distance, FJ_LEFT, "pair.x_row");
    plain_join_operand(writer, "\nLEFT JOIN ", distance, FJ_RIGHT, "pair.y_row");
  }
  sqlite3_str_appendf(text, "\nORDER BY %s%s, %s", writer->positions[driver],
                      keep[other] ? " NULLS LAST" : "", writer->positions[other]);
}

static void plain_semi_clauses(const PlainWriter *writer) {
  sqlite3_str *text = writer->printer.text;
  const FjSide side = writer->rules->order;
  const char *negation = writer->rules->yield == FJ_YIELD_ANTI ? "NOT " : "";
  plain_source(writer, "\nFROM ", side);
  if (writer->pairs) {
    sqlite3_str_appendf(text, "\nWHERE %s %sIN (SELECT %s_row FROM %s", writer->positions[side],
                        negation, fj_side_alias(side), writer->pairs);
  } else {
    sqlite3_str_appendf(text, "\nWHERE %sEXISTS (", negation);
    plain_source(writer, "SELECT 1 FROM ", fj_other_side(side));
    plain_conditions(writer, " WHERE ");
  }
  sqlite3_str_appendf(text, ")\nORDER BY %s", writer->positions[side]);
}

void fj_write_plain_sql(FjCall *call, const FjDescription *description, sqlite3_str *text) {
  uint32_t operands[FJ_MAX_CONDITIONS][2] = {{0}};
  PlainWriter writer = {.printer = {description, text, .operands = operands},
                        .rules = &description->rules};
  if (description->hides_alias) {
    fj_fail(&call->context, FJ_ERROR,
            "on: plain SQL calls the sources x and y, and a subquery has that name too; give its "
            "table another alias");
    return;
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!description->sources[side].from) {
      fj_fail(&call->context, FJ_ERROR,
              "%s: plain SQL cannot read a file; copy it into a table and name that",
              description->sources[side].label);
      return;
    }
    plain_give_positions(&writer, side);
  }
  plain_read_operands(&writer, call);
  plain_choose_pairs(&writer);
  plain_select_list(&writer);
  (description->rules.yield == FJ_YIELD_PAIRS ? plain_pairs_clauses : plain_semi_clauses)(&writer);
}
