#include "ext/inspect/plain_select.h"

#include "ext/bind/traits.h"
#include "ext/inspect/plain_condition.h"
#include "ext/inspect/plain_nesting.h"

enum { PLAIN_LINE_WIDTH = 72 };

const char *fj_plain_cte_name(const FjPlainWriter *writer, const char *part) {
  return fj_arena_format(writer->arena, "%s_%s", writer->name, part);
}

bool fj_plain_name_is_taken(const FjBoundSource *source, const char *name) {
  for (uint32_t i = 0; i < source->field_count; i++) {
    if (fj_same_name(source->fields[i].name, name)) return true;
  }
  return false;
}

void fj_plain_free_name(const FjBoundSource *source, const char *stem,
                        char name[FJ_PLAIN_NAME_SIZE]) {
  sqlite3_snprintf(FJ_PLAIN_NAME_SIZE, name, "%s", stem);
  for (uint32_t number = 2; fj_plain_name_is_taken(source, name); number++) {
    sqlite3_snprintf(FJ_PLAIN_NAME_SIZE, name, "%s%u", stem, number);
  }
}

void fj_plain_relation(const FjPlainWriter *writer, const FjBoundSource *source) {
  if (!source->schema || source->from[0] == '(') {
    fj_print(&writer->printer, source->from);
    return;
  }
  fj_print_name(&writer->printer, source->schema);
  fj_print(&writer->printer, ".");
  fj_print_name(&writer->printer, source->table);
}

void fj_plain_begin_cte(FjPlainWriter *writer) {
  fj_print(&writer->printer, writer->has_with ? ", " : "WITH ");
  writer->has_with = true;
}

void fj_plain_source(const FjPlainWriter *writer, const char *lead, FjSide side) {
  const FjPrinter *printer = &writer->printer;
  const FjBoundSource *source = &printer->join->sources[side];
  fj_print(printer, lead);
  if (writer->relations[side]) {
    fj_print(printer, writer->relations[side]);
  } else {
    fj_plain_relation(writer, source);
  }
  if (writer->relations[side] || source->kind != FJ_SOURCE_MOCK) {
    sqlite3_str_appendf(printer->text, " AS %s", fj_side_alias(side));
  }
}

void fj_plain_conditions(const FjPlainWriter *writer, const char *lead) {
  const FjBoundJoin *join = writer->printer.join;
  for (uint32_t i = 0; i < join->condition_count; i++) {
    if (!fj_condition_is_tested(&join->conditions[i])) continue;
    fj_print(&writer->printer, lead);
    fj_print_condition(&writer->printer, &join->conditions[i]);
    lead = "\n    AND ";
  }
}

static void plain_indicator(const FjPlainWriter *writer) {
  const FjRules *rules = writer->rules;
  sqlite3_str *text = writer->printer.text;
  if (!rules->keep_unmatched[FJ_LEFT] && !rules->keep_unmatched[FJ_RIGHT]) {
    sqlite3_str_appendf(text, "%d",
                        rules->yield == FJ_YIELD_ANTI ? 1 + (rules->order == FJ_RIGHT) : 3);
    return;
  }
  sqlite3_str_appendall(text, "CASE");
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (!rules->keep_unmatched[side]) continue;
    sqlite3_str_appendf(text, " WHEN %s IS NULL THEN %d", writer->positions[fj_other_side(side)],
                        1 + (side == FJ_RIGHT));
  }
  sqlite3_str_appendall(text, " ELSE 3 END");
}

static void plain_twin_name(const FjPlainWriter *writer, const FjBoundSource *source,
                            uint32_t field) {
  char stem[FJ_PLAIN_NAME_SIZE], name[FJ_PLAIN_NAME_SIZE];
  sqlite3_snprintf(sizeof stem, stem, "value%u_", field + 1);
  fj_plain_free_name(source, stem, name);
  fj_print(&writer->printer, name);
}

const char *fj_plain_column(const FjPlainWriter *writer, FjReference column) {
  const FjPrinter *printer = &writer->printer;
  const FjBoundSource *source = &printer->join->sources[column.side];
  if (!fj_plain_reads_twin(printer->join, column)) {
    fj_print_column(printer, column);
    return column.field == FJ_ROWID_FIELD ? NULL : source->fields[column.field].name;
  }
  sqlite3_str_appendf(printer->text, "%s.", fj_side_alias(column.side));
  plain_twin_name(writer, source, column.field);
  return NULL;
}

static const char *plain_value(const FjPlainWriter *writer, const FjOutput *output, FjSide side) {
  return fj_plain_column(writer, (FjReference){side, output->from[side]});
}

/* This returns as fj_plain_output does. */
static const char *plain_field(const FjPlainWriter *writer, const FjOutput *output) {
  const FjPrinter *printer = &writer->printer;
  const FjSide side = output->from[FJ_LEFT] != FJ_NO_FIELD ? FJ_LEFT : FJ_RIGHT;
  if (side == FJ_RIGHT || output->from[FJ_RIGHT] == FJ_NO_FIELD ||
      !writer->rules->keep_unmatched[FJ_RIGHT]) {
    return plain_value(writer, output, side);
  }
  sqlite3_str_appendf(printer->text, "iif(%s IS NULL, ", writer->positions[FJ_LEFT]);
  plain_value(writer, output, FJ_RIGHT);
  fj_print(printer, ", ");
  plain_value(writer, output, FJ_LEFT);
  fj_print(printer, ")");
  return NULL;
}

const char *fj_plain_output(const FjPlainWriter *writer, const FjOutput *output) {
  if (output->kind == FJ_OUTPUT_FIELD) return plain_field(writer, output);
  if (output->kind == FJ_OUTPUT_INDICATOR) {
    plain_indicator(writer);
  } else if (output->kind == FJ_OUTPUT_RANK) {
    fj_print(&writer->printer, "pair.place");
  } else if (fj_plain_shows_score(writer->printer.join)) {
    fj_print(&writer->printer, "pair.score");
  } else {
    fj_print_distance(&writer->printer, writer->printer.join->distance);
  }
  return NULL;
}

void fj_plain_collate(const FjPlainWriter *writer, const FjField *field) {
  if (fj_same_name(field->collation, "BINARY")) return;
  fj_print(&writer->printer, " COLLATE ");
  fj_print_name(&writer->printer, field->collation);
}

/* A CAST would give the affinity too, but would change the values that are of another type. */
void fj_plain_end_traits(const FjPlainWriter *writer, const FjField *field) {
  const char *type = fj_type_for("", field->affinity);
  sqlite3_str_appendf(writer->printer.text, " UNION ALL SELECT CAST(NULL AS %s))",
                      *type ? type : "BLOB");
  fj_plain_collate(writer, field);
}

void fj_plain_comma(FjPlainWriter *writer) {
  const int length = sqlite3_str_length(writer->printer.text);
  const bool full = length - writer->line_start > PLAIN_LINE_WIDTH;
  if (full) writer->line_start = length;
  fj_print(&writer->printer, full ? ",\n  " : ", ");
}

void fj_plain_begin_select(FjPlainWriter *writer) {
  writer->line_start = sqlite3_str_length(writer->printer.text);
  fj_print(&writer->printer, writer->has_with ? "\nSELECT " : "SELECT ");
}

void fj_plain_order_by(const FjPlainWriter *writer) {
  const FjRules *rules = writer->rules;
  const FjSide other = fj_other_side(rules->order);
  sqlite3_str_appendf(writer->printer.text, "ORDER BY %s", writer->positions[rules->order]);
  if (rules->yield != FJ_YIELD_PAIRS) return;
  sqlite3_str_appendf(writer->printer.text, "%s, %s",
                      rules->keep_unmatched[other] ? " NULLS LAST" : "", writer->positions[other]);
}

static void plain_select_list(FjPlainWriter *writer) {
  const FjPrinter *printer = &writer->printer;
  const FjBoundJoin *join = printer->join;
  fj_plain_begin_select(writer);
  if (writer->nested) {
    fj_print(printer, "row_number() OVER (");
    fj_plain_order_by(writer);
    fj_print(printer, ")");
  }
  for (uint32_t i = 0; i < join->output_count && !join->outputs[i].hidden; i++) {
    const FjOutput *output = &join->outputs[i];
    if (i > 0 || writer->nested) fj_plain_comma(writer);
    const bool twin = writer->nested && fj_plain_has_twin(join, i);
    if (twin || (writer->nested && fj_plain_loses_traits(join, output))) {
      fj_print(printer, FJ_BEGIN_TRAITS);
      fj_plain_output(writer, output);
      fj_plain_end_traits(writer, &output->field);
      if (!twin) continue;
      fj_print(printer, ", +");
    }
    const char *natural = fj_plain_output(writer, output);
    if (writer->nested || fj_same_text(natural, output->field.name)) continue;
    fj_print(printer, " AS ");
    fj_print_name(printer, output->field.name);
  }
}

static void plain_pairs_clauses(const FjPlainWriter *writer) {
  static const char *const joins[2][2] = {{"\nJOIN ", "\nRIGHT JOIN "},
                                          {"\nLEFT JOIN ", "\nFULL JOIN "}};
  sqlite3_str *text = writer->printer.text;
  const bool *keep = writer->rules->keep_unmatched;
  fj_plain_source(writer, "\nFROM ", FJ_LEFT);
  if (writer->pairs) {
    sqlite3_str_appendf(text, "%s%s AS pair ON pair.x_row = %s", joins[keep[FJ_LEFT]][false],
                        writer->pairs, writer->positions[FJ_LEFT]);
  }
  fj_plain_source(writer, joins[keep[FJ_LEFT]][keep[FJ_RIGHT]], FJ_RIGHT);
  if (writer->pairs) {
    sqlite3_str_appendf(text, " ON pair.y_row = %s", writer->positions[FJ_RIGHT]);
  } else {
    fj_plain_conditions(writer, " ON ");
  }
}

static void plain_semi_clauses(const FjPlainWriter *writer) {
  sqlite3_str *text = writer->printer.text;
  const FjSide side = writer->rules->order;
  const char *negation = writer->rules->yield == FJ_YIELD_ANTI ? "NOT " : "";
  fj_plain_source(writer, "\nFROM ", side);
  if (writer->pairs) {
    sqlite3_str_appendf(text, "\nWHERE %s %sIN (SELECT %s_row FROM %s", writer->positions[side],
                        negation, fj_side_alias(side), writer->pairs);
  } else {
    sqlite3_str_appendf(text, "\nWHERE %sEXISTS (", negation);
    fj_plain_source(writer, "SELECT 1 FROM ", fj_other_side(side));
    fj_plain_conditions(writer, " WHERE ");
  }
  sqlite3_str_appendall(text, ")");
}

void fj_plain_from(const FjPlainWriter *writer) {
  (writer->rules->yield == FJ_YIELD_PAIRS ? plain_pairs_clauses : plain_semi_clauses)(writer);
}

/* A source that has the join, and so has its columns as fields. */
static const FjBoundSource *plain_as_source(const FjPlainWriter *writer) {
  for (uint32_t i = 0;; i++) {
    assert(i < writer->list->count);
    const FjBoundSource *sources = writer->list->joins[i]->sources;
    if (sources[FJ_LEFT].join == writer->printer.join) return &sources[FJ_LEFT];
    if (sources[FJ_RIGHT].join == writer->printer.join) return &sources[FJ_RIGHT];
  }
}

void fj_plain_begin_nested(FjPlainWriter *writer) {
  const FjBoundSource *source = plain_as_source(writer);
  char position[FJ_PLAIN_NAME_SIZE];
  fj_plain_free_name(source, "position", position);
  fj_plain_begin_cte(writer);
  sqlite3_str_appendf(writer->printer.text, "%s(%s", writer->name, position);
  for (uint32_t f = 0; f < source->field_count; f++) {
    fj_print(&writer->printer, ", ");
    fj_print_name(&writer->printer, source->fields[f].name);
    if (!fj_plain_has_twin(source->join, f)) continue;
    fj_print(&writer->printer, ", ");
    plain_twin_name(writer, source, f);
  }
  fj_print(&writer->printer, ") AS MATERIALIZED (");
}

void fj_plain_select(FjPlainWriter *writer) {
  const FjPrinter *printer = &writer->printer;
  if (writer->nested) fj_plain_begin_nested(writer);
  plain_select_list(writer);
  fj_plain_from(writer);
  fj_print(printer, writer->nested ? "\n)" : "\n");
  if (!writer->nested) fj_plain_order_by(writer);
}
