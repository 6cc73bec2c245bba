/* An aggregation is a GROUP BY on its keys, or else on the leading side's position, with a FILTER
** that hides a padded row from each call. Where it can, it goes straight on the join's FROM clause.
** If the order of the rows could show, or an expression needs a column that neither source has, the
** rows are first listed in order by a common table expression, with the columns that are used. */
#include "ext/inspect/plain_aggregation.h"

#include "ext/bind/node.h"
#include "ext/common/names.h"
#include "ext/inspect/plain_nesting.h"

typedef enum ColumnUse {
  COLUMN_UNUSED,
  COLUMN_SHOWN,  /* only as a whole key or a column of the result, so its affinity cannot matter */
  COLUMN_OPERAND /* in an expression */
} ColumnUse;

typedef struct Grouping {
  FjPlainWriter *writer;
  const FjBoundJoin *join;
  /* A slot for each left field and the left rowid, likewise for the right, and one for each derived
  ** value. */
  ColumnUse *uses;
  uint32_t slot_count;
  bool listed; /* the rows are listed first */
} Grouping;

static uint32_t grouping_first_slot(const FjBoundJoin *join, uint32_t sides_before) {
  uint32_t slot = 0;
  for (uint32_t side = 0; side < sides_before; side++) slot += join->sources[side].field_count + 1;
  return slot;
}

static uint32_t grouping_slot(const FjBoundJoin *join, FjReference column) {
  if (fj_field_is_derived(column.field)) {
    return grouping_first_slot(join, 2) + (column.field - FJ_DERIVED_FIELD);
  }
  return grouping_first_slot(join, column.side) +
         FJ_MIN(column.field, join->sources[column.side].field_count);
}

static FjReference grouping_column(const FjBoundJoin *join, uint32_t slot) {
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t count = join->sources[side].field_count;
    if (slot <= count) return (FjReference){side, slot < count ? slot : FJ_ROWID_FIELD};
    slot -= count + 1;
  }
  return (FjReference){FJ_LEFT, FJ_DERIVED_FIELD + slot};
}

/* Whether plain SQL has only an expression for the column. */
static bool grouping_is_computed(const FjBoundJoin *join, FjReference column) {
  return fj_field_is_derived(column.field) || fj_plain_reads_twin(join, column);
}

static void grouping_note_column(Grouping *grouping, FjReference column, ColumnUse use) {
  ColumnUse *noted = &grouping->uses[grouping_slot(grouping->join, column)];
  if (*noted == COLUMN_UNUSED) grouping->listed |= grouping_is_computed(grouping->join, column);
  *noted = FJ_MAX(*noted, use);
}

static void grouping_note_columns(Grouping *grouping, const FjNode *node, ColumnUse use) {
  if (node->kind == FJ_NODE_COLUMN) grouping_note_column(grouping, node->column, use);
  for (uint32_t i = 0; i < node->child_count; i++) {
    grouping_note_columns(grouping, node->children[i], COLUMN_OPERAND);
  }
}

/* min and max give the first of values that are equal, such as 1 and 1.0, or 'a' and 'A' under
** NOCASE. A typed column under BINARY has no such pairs. */
static bool grouping_order_shows(const FjBoundJoin *join, const FjAggregateCall *call) {
  const char *name = call->node->name;
  if (fj_same_name(name, "count")) return false;
  if (!call->plain || !call->has_argument) return true;
  if (!fj_name_listed("min max", name)) return !fj_name_listed("sum total avg", name);
  const FjNode *argument = call->node->children[0];
  return argument->kind != FJ_NODE_COLUMN || !fj_same_name(call->collation, "BINARY") ||
         fj_affinity_class(fj_referenced_field(join, argument->column)->affinity) ==
             FJ_AFFINITY_BLOB;
}

static FjReference grouping_leading_column(const FjBoundJoin *join, const FjOutput *output) {
  return (FjReference){join->rules.order, output->from[join->rules.order]};
}

static void grouping_survey(Grouping *grouping) {
  const FjBoundJoin *join = grouping->join;
  for (uint32_t o = 0; o < join->output_count && !join->outputs[o].hidden; o++) {
    const FjOutput *output = &join->outputs[o];
    if (output->kind == FJ_OUTPUT_FIELD) {
      grouping_note_column(grouping, grouping_leading_column(join, output), COLUMN_SHOWN);
    } else {
      grouping_note_columns(grouping, fj_output_expression(join, output), COLUMN_SHOWN);
    }
  }
  for (uint32_t c = 0; c < join->aggregation->call_count; c++) {
    grouping->listed |= grouping_order_shows(join, &join->aggregation->calls[c]);
  }
}

/* The column's name among the listed rows. */
static void grouping_write_name(const Grouping *grouping, FjReference column) {
  const FjPrinter *printer = &grouping->writer->printer;
  const FjOutput *derived = fj_derived_value(grouping->join, column);
  const char *side = !derived                           ? fj_side_alias(column.side)
                     : derived->kind == FJ_OUTPUT_FIELD ? "xy"
                                                        : "";
  const char *name = column.field == FJ_ROWID_FIELD
                         ? printer->rowids[column.side]
                         : fj_referenced_field(grouping->join, column)->name;
  sqlite3_str_appendf(printer->text, "\"%s%s%w\"", side, *side ? "." : "", name);
}

static void grouping_write_column(void *state, sqlite3_str *sql, FjReference column) {
  const Grouping *grouping = state;
  if (!grouping->listed) {
    fj_print_column(&grouping->writer->printer, column);
    return;
  }
  sqlite3_str_appendall(sql, "joined.");
  grouping_write_name(grouping, column);
}

static void grouping_list_column(const Grouping *grouping, FjReference column, ColumnUse use) {
  const FjPlainWriter *writer = grouping->writer;
  const FjField *field = fj_referenced_field(grouping->join, column);
  const FjOutput *derived = fj_derived_value(grouping->join, column);
  const bool computed = grouping_is_computed(grouping->join, column);
  const bool typed = computed && use == COLUMN_OPERAND && field->affinity != FJ_AFFINITY_NONE;
  if (typed) fj_print(&writer->printer, FJ_BEGIN_TRAITS);
  if (derived) {
    fj_plain_output(writer, derived);
  } else {
    fj_plain_column(writer, column);
  }
  if (computed) (typed ? fj_plain_end_traits : fj_plain_collate)(writer, field);
  fj_print(&writer->printer, " AS ");
  grouping_write_name(grouping, column);
}

/* Without a LIMIT, SQLite may ignore the ORDER BY of a subquery. */
static void grouping_list_rows(const Grouping *grouping) {
  FjPlainWriter *writer = grouping->writer;
  sqlite3_str *text = writer->printer.text;
  const FjSide leading = writer->rules->order;
  fj_plain_begin_cte(writer);
  sqlite3_str_appendf(text, "%s AS (", fj_plain_cte_name(writer, "rows"));
  fj_plain_begin_select(writer);
  sqlite3_str_appendf(text, "%s AS position", writer->positions[leading]);
  if (!grouping->join->aggregation->grouped && writer->rules->keep_unmatched[leading]) {
    sqlite3_str_appendf(text, ", %s AS partner", writer->positions[fj_other_side(leading)]);
  }
  for (uint32_t slot = 0; slot < grouping->slot_count; slot++) {
    if (grouping->uses[slot] == COLUMN_UNUSED) continue;
    fj_plain_comma(writer);
    grouping_list_column(grouping, grouping_column(grouping->join, slot), grouping->uses[slot]);
  }
  fj_plain_from(writer);
  sqlite3_str_appendall(text, "\n");
  fj_plain_order_by(writer);
  sqlite3_str_appendall(text, " LIMIT -1\n)");
}

/* What is true of a row that is not padded, or NULL if the calls are to see every row. */
static const char *grouping_partner_test(const Grouping *grouping) {
  const FjPlainWriter *writer = grouping->writer;
  const FjSide leading = writer->rules->order;
  if (grouping->join->aggregation->grouped || !writer->rules->keep_unmatched[leading]) return NULL;
  if (grouping->listed) return "joined.partner IS NOT NULL";
  return fj_arena_format(writer->arena, "%s IS NOT NULL",
                         writer->positions[fj_other_side(leading)]);
}

static void grouping_write_output(Grouping *grouping, const FjOutput *output, const char *test) {
  const FjBoundJoin *join = grouping->join;
  const FjPrinter *printer = &grouping->writer->printer;
  const FjNode *node = output->kind == FJ_OUTPUT_FIELD ? NULL : fj_output_expression(join, output);
  const char *natural = NULL;
  if (!node || node->kind == FJ_NODE_COLUMN) {
    const FjReference column = node ? node->column : grouping_leading_column(join, output);
    grouping_write_column(grouping, printer->text, column);
    if (!grouping->listed && column.field != FJ_ROWID_FIELD) {
      natural = fj_referenced_field(join, column)->name;
    }
  } else if (output->kind == FJ_OUTPUT_GROUP) {
    fj_node_write_bare(node, printer->text, grouping_write_column, grouping);
  } else {
    fj_aggregate_item_write_bare(join->aggregation, &join->aggregation->items[output->index], test,
                                 printer->text, grouping_write_column, grouping);
  }
  if (grouping->writer->nested || fj_same_text(natural, output->field.name)) return;
  fj_print(printer, " AS ");
  fj_print_name(printer, output->field.name);
}

static const char *grouping_position(const Grouping *grouping) {
  const FjPlainWriter *writer = grouping->writer;
  return grouping->listed ? "joined.position" : writer->positions[writer->rules->order];
}

/* A clause that lists the keys, each as the prefix and its number, or else has the position. */
static void grouping_write_keys(const Grouping *grouping, const char *clause, const char *prefix,
                                const char *position) {
  const FjAggregation *aggregation = grouping->join->aggregation;
  sqlite3_str *text = grouping->writer->printer.text;
  if (!aggregation->grouped) sqlite3_str_appendf(text, "%s%s", clause, position);
  for (uint32_t k = 0; k < aggregation->key_count; k++) {
    sqlite3_str_appendf(text, "%s%s%u", k == 0 ? clause : ", ", prefix, k + 1);
  }
}

/* The groups, in no order. A nested join without keys has the position as one more column. */
static void grouping_select(Grouping *grouping) {
  FjPlainWriter *writer = grouping->writer;
  const FjBoundJoin *join = grouping->join;
  const char *test = grouping_partner_test(grouping);
  fj_plain_begin_select(writer);
  for (uint32_t o = 0; o < join->output_count && !join->outputs[o].hidden; o++) {
    if (o > 0) fj_plain_comma(writer);
    grouping_write_output(grouping, &join->outputs[o], test);
  }
  if (writer->nested && !join->aggregation->grouped) {
    sqlite3_str_appendf(writer->printer.text, ", %s", grouping_position(grouping));
  }
  if (grouping->listed) {
    sqlite3_str_appendf(writer->printer.text, "\nFROM %s AS joined",
                        fj_plain_cte_name(writer, "rows"));
  } else {
    fj_plain_from(writer);
  }
  grouping_write_keys(grouping, "\nGROUP BY ", "", grouping_position(grouping));
}

/* A further query numbers the groups, and gives their columns the traits of the table form's. */
static void grouping_select_nested(Grouping *grouping) {
  FjPlainWriter *writer = grouping->writer;
  const FjBoundJoin *join = grouping->join;
  sqlite3_str *text = writer->printer.text;
  const char *groups = fj_plain_cte_name(writer, "groups");
  uint32_t count = 0;
  fj_plain_begin_cte(writer);
  sqlite3_str_appendf(text, "%s(", groups);
  for (; count < join->output_count && !join->outputs[count].hidden; count++) {
    sqlite3_str_appendf(text, "%sc%u", count > 0 ? ", " : "", count + 1);
  }
  sqlite3_str_appendall(text, join->aggregation->grouped ? ") AS (" : ", position) AS (");
  grouping_select(grouping);
  sqlite3_str_appendall(text, "\n)");
  fj_plain_begin_nested(writer);
  fj_plain_begin_select(writer);
  sqlite3_str_appendall(text, "row_number() OVER (");
  grouping_write_keys(grouping, "ORDER BY ", "c", "position");
  sqlite3_str_appendall(text, ")");
  for (uint32_t o = 0; o < count; o++) {
    fj_plain_comma(writer);
    sqlite3_str_appendf(text, FJ_BEGIN_TRAITS "c%u", o + 1);
    fj_plain_end_traits(writer, &join->outputs[o].field);
    if (fj_plain_has_twin(join, o)) sqlite3_str_appendf(text, ", +c%u", o + 1);
  }
  sqlite3_str_appendf(text, "\nFROM %s\n)", groups);
}

void fj_plain_aggregation(FjPlainWriter *writer) {
  const FjBoundJoin *join = writer->printer.join;
  Grouping grouping = {
      writer, join, .slot_count = grouping_first_slot(join, 2) + join->aggregation->derived_count};
  grouping.uses = fj_arena_alloc(writer->arena, grouping.slot_count, sizeof *grouping.uses);
  if (!grouping.uses) return;
  grouping_survey(&grouping);
  if (grouping.listed) grouping_list_rows(&grouping);
  if (writer->nested) {
    grouping_select_nested(&grouping);
    return;
  }
  grouping_select(&grouping);
  grouping_write_keys(&grouping, "\nORDER BY ", "", grouping_position(&grouping));
}
