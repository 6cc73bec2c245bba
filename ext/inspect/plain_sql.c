/* Every row needs a position to sort by: its rowid, or else a number that a common table expression
** gives it. A source whose values near, nearest or closest read gains a column for each reading.
** Most joins are then a plain JOIN or EXISTS. One that chooses among partners first lists the pairs
** of positions, narrows them a step at a time, and joins the sources through that list.
**
** The joins nested in this one come first in the same WITH clause, and each numbers its rows. */
#include "ext/inspect/inspect.h"

#include "ext/bind/binder.h"
#include "ext/inspect/plain_aggregation.h"
#include "ext/inspect/plain_condition.h"
#include "ext/inspect/plain_nesting.h"
#include "ext/inspect/plain_pairs.h"
#include "ext/plan/plan.h"

static const char *plain_join_name(const FjPlainWriter *writer, const FjBoundJoin *join) {
  const uint32_t number = fj_join_number(writer->list, join);
  return number == writer->list->count ? "fjoin"
                                       : fj_arena_format(writer->arena, "fjoin%u", number);
}

static bool plain_same_operand(const FjNode *a, const FjNode *b) {
  return a == b || (a->kind == FJ_NODE_COLUMN && b->kind == FJ_NODE_COLUMN &&
                    a->column.field == b->column.field);
}

/* The number of an operand's reading: an earlier condition's, or else the next that is free. */
static uint32_t plain_number_reading(FjPlainWriter *writer, uint32_t c, FjSide side) {
  const FjBoundJoin *join = writer->printer.join;
  const FjCondition *conditions = join->conditions;
  for (uint32_t earlier = 0; earlier < c; earlier++) {
    const uint32_t number = writer->printer.readings[earlier][side];
    const FjNode *operand = conditions[earlier].operands[side];
    const bool alike =
        fj_metric_is_place(conditions[earlier].metric) == fj_metric_is_place(conditions[c].metric);
    if (number > 0 && alike && plain_same_operand(operand, conditions[c].operands[side])) {
      return number;
    }
  }
  char name[FJ_PLAIN_NAME_SIZE];
  do {
    sqlite3_snprintf(sizeof name, name, FJ_READING_NAME, ++writer->last_readings[side]);
  } while (fj_plain_name_is_taken(&join->sources[side], name));
  return writer->last_readings[side];
}

static void plain_number_readings(FjPlainWriter *writer, FjCall *call) {
  FjPrinter *printer = &writer->printer;
  const FjBoundJoin *join = printer->join;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    if (!fj_condition_has_operands(condition)) continue;
    const bool reads =
        fj_metric_is_place(condition->metric) || fj_condition_reads_values(call, condition);
    printer->reads_closest |= reads && condition->kind == FJ_CONDITION_CLOSEST;
    if (!reads && condition != join->distance) continue;
    printer->readings[c][FJ_LEFT] = plain_number_reading(writer, c, FJ_LEFT);
    printer->readings[c][FJ_RIGHT] = plain_number_reading(writer, c, FJ_RIGHT);
  }
}

static void plain_fields(const FjPlainWriter *writer, const FjBoundSource *source) {
  for (uint32_t i = 0; i < source->field_count; i++) {
    fj_print(&writer->printer, ", ");
    fj_print_name(&writer->printer, source->fields[i].name);
  }
}

static void plain_give_positions(FjPlainWriter *writer, FjSide side) {
  FjPrinter *printer = &writer->printer;
  const FjBoundSource *source = &printer->join->sources[side];
  char position[FJ_PLAIN_NAME_SIZE];
  fj_plain_free_name(source, "position", position);
  const bool numbered = !source->rowid || source->kind == FJ_SOURCE_VIRTUAL ||
                        source->kind == FJ_SOURCE_JOIN || writer->last_readings[side] > 0;
  printer->rowids[side] = source->rowid;
  sqlite3_snprintf(FJ_PLAIN_NAME_SIZE, writer->positions[side], "%s.%s", fj_side_alias(side),
                   numbered ? position : source->rowid);
  if (!numbered) return;
  if (fj_plain_replaces(printer->join, side)) {
    writer->relations[side] = plain_join_name(writer, source->join);
    return;
  }
  fj_plain_begin_cte(writer);
  writer->relations[side] = fj_plain_cte_name(writer, fj_side_name(side));
  /* The columns are listed, because their names in a subquery depend on chance and on pragmas. */
  sqlite3_str_appendf(printer->text, "%s(%s", writer->relations[side], position);
  if (source->rowid) {
    fj_plain_free_name(source, "row_id", writer->rowids[side]);
    printer->rowids[side] = writer->rowids[side];
    sqlite3_str_appendf(printer->text, ", %s", writer->rowids[side]);
  }
  plain_fields(writer, source);
  sqlite3_str_appendf(printer->text, ") AS MATERIALIZED (\n  SELECT row_number() OVER (%s)%s%s",
                      source->order_by, source->rowid ? ", " : "", source->rowid);
  /* A table that stands in for a mock may have more columns than the join mentions. */
  if (source->kind == FJ_SOURCE_MOCK) {
    plain_fields(writer, source);
  } else {
    fj_print(printer, ", *");
  }
  fj_print(printer, " FROM ");
  fj_plain_relation(writer, source);
  fj_print(printer, "\n)");
}

static void plain_give_readings(FjPlainWriter *writer, FjSide side) {
  const FjPrinter *printer = &writer->printer;
  if (writer->last_readings[side] == 0) return;
  const char *relation = fj_plain_cte_name(writer, side == FJ_LEFT ? "left_read" : "right_read");
  sqlite3_str_appendf(printer->text, ", %s AS MATERIALIZED (\n  SELECT *", relation);
  for (uint32_t c = 0, written = 0; c < printer->join->condition_count; c++) {
    if (printer->readings[c][side] <= written) continue;
    written = printer->readings[c][side];
    fj_print(printer, ", ");
    fj_print_reading(printer, &printer->join->conditions[c], side);
    sqlite3_str_appendf(printer->text, " AS " FJ_READING_NAME, written);
  }
  fj_plain_source(writer, "\n  FROM ", side);
  fj_print(printer, "\n)");
  writer->relations[side] = relation;
}

static void plain_join(FjCall *call, FjPlainWriter *writer) {
  plain_number_readings(writer, call);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    plain_give_positions(writer, side);
    plain_give_readings(writer, side);
  }
  fj_plain_choose_pairs(writer);
  (writer->printer.join->aggregation ? fj_plain_aggregation : fj_plain_select)(writer);
}

static bool plain_check(FjCall *call, const FjBoundJoin *join) {
  if (join->hides_alias) {
    return fj_fail(
        &call->context, FJ_ERROR,
        "%s: plain SQL calls the sources x and y, and a subquery has that name too; give its "
        "table another alias",
        join->aggregation ? "on or options" : "on");
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const FjBoundSource *source = &join->sources[side];
    if (source->from || fj_plain_replaces(join, side)) continue;
    return fj_fail(&call->context, FJ_ERROR,
                   "%s: plain SQL cannot %s; copy it into a table and name that", source->label,
                   source->join ? "stand in for that join" : "read a file");
  }
  return true;
}

void fj_write_plain_sql(FjCall *call, const FjBoundJoin *join, sqlite3_str *text) {
  if (!plain_check(call, join)) return;
  FjArena arena = {.context = &call->context};
  const FjJoinList list = fj_join_list(&arena, join, fj_plain_replaces);
  for (uint32_t i = 0; i < list.count && fj_ok(&call->context); i++) {
    uint32_t readings[FJ_MAX_CONDITIONS][2] = {{0}};
    const FjBoundJoin *each = list.joins[i];
    FjPlainWriter writer = {
        .printer = {each, sqlite3_str_new(call->db), .readings = readings, .call = call},
        .arena = &arena,
        .list = &list,
        .nested = each != join,
        .rules = &each->rules,
        .has_with = i > 0};
    writer.name = plain_join_name(&writer, each);
    plain_join(call, &writer);
    const char *sql = fj_arena_finish(&arena, writer.printer.text);
    if (sql) fj_plain_write_values(call, each, sql, text);
  }
  fj_arena_free(arena.blocks);
}
