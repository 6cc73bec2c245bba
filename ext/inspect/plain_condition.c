#include "ext/inspect/plain_condition.h"

#include "ext/describe/names.h"

/* A value equals its cast only if it is a number, or text that is wholly one. */
#define PLAIN_IS_NUMBER(v) v " = CAST(" v " AS NUMERIC)"
#define PLAIN_MEASURE(v) "iif(" PLAIN_IS_NUMBER(v) ", " v " + 0, julianday(trim(" v ")))"

void fj_print_distance(const FjPrinter *printer, const FjCondition *condition) {
  /* abs() would fail on the smallest integer, equal infinities differ by NULL, and adding 0 turns
  ** -0.0 into 0.0. */
  fj_print_template(
      printer, condition,
      "iif(" PLAIN_IS_NUMBER("$x") " AND " PLAIN_IS_NUMBER(
          "$y") ",\n"
                "      coalesce(max($x - $y, $y - $x) + 0, 0.0),\n"
                "      round(abs(julianday(trim($x)) - julianday(trim($y))) * 86400000) / 1000)");
}

static void plain_comparison(const FjPrinter *printer, const FjCondition *condition) {
  const FjNode *node = condition->written;
  const bool equality = condition->comparison == FJ_EQ;
  /* In SQLite 3.40 an index lookup loses equal strings of different lengths, so none is offered. */
  const bool unindexed = equality && !fj_same_name(condition->collation, "BINARY") &&
                         !fj_same_name(condition->collation, "NOCASE");
  const bool or_nulls = condition->null_matches && !equality;
  if (unindexed || or_nulls) fj_print(printer, "(");
  if (condition->null_matches && node->kind == FJ_NODE_EQ) {
    fj_print_template(printer, condition,
                      node->children[0] == condition->operands[FJ_LEFT] ? "$x IS $y" : "$y IS $x");
  } else {
    fj_print_term(printer, node);
  }
  if (unindexed) fj_print(printer, ") IS 1");
  if (or_nulls) fj_print_template(printer, condition, " OR $x IS NULL AND $y IS NULL)");
}

void fj_print_condition(const FjPrinter *printer, const FjCondition *condition) {
  switch (condition->kind) {
  case FJ_CONDITION_COMPARE:
  case FJ_CONDITION_CLOSEST: plain_comparison(printer, condition); break;
  case FJ_CONDITION_NEAR:
    fj_print_distance(printer, condition);
    fj_print(printer, condition->varying_tolerance ? " <= 0 + nullif(" : " <= ");
    fj_print_tolerance(printer, condition);
    if (condition->varying_tolerance) fj_print(printer, ", '')");
    break;
  case FJ_CONDITION_NEAREST:
    fj_print_distance(printer, condition);
    fj_print(printer, " IS NOT NULL");
    break;
  case FJ_CONDITION_FILTER:
  case FJ_CONDITION_THETA: fj_print_term(printer, condition->predicate); break;
  }
}

/* Sorting applies no affinity, and takes its collation from the right operand alone. */
static void plain_sort_key(const FjPrinter *printer, const FjCondition *condition) {
  const FjSource *source = &printer->description->sources[FJ_RIGHT];
  const FjNode *node = condition->operands[FJ_RIGHT];
  const bool stored = source->kind != FJ_SOURCE_QUERY && source->kind != FJ_SOURCE_VIRTUAL &&
                      node->kind == FJ_NODE_COLUMN && node->column.field != FJ_ROWID_FIELD;
  const FjField *field = stored ? &source->fields[node->column.field] : NULL;
  const bool converted =
      condition->affinity == FJ_AFFINITY_NONE ||
      (field && FJ_MIN(field->affinity, FJ_AFFINITY_NUMERIC) == condition->affinity);
  const char *key = condition->affinity == FJ_AFFINITY_TEXT
                        ? "iif(typeof($y) = 'blob', $y, CAST($y AS TEXT))"
                        : "iif(" PLAIN_IS_NUMBER("$y") ", $y + 0, $y)";
  fj_print_template(printer, condition, converted ? "$y" : key);
  if (converted && field && fj_same_name(field->collation, condition->collation)) return;
  fj_print(printer, " COLLATE ");
  fj_print_name(printer, condition->collation);
}

void fj_print_closeness(const FjPrinter *printer, const FjCondition *condition,
                        const char *position) {
  const FjTies ties = printer->description->rules.ties;
  if (condition->kind == FJ_CONDITION_CLOSEST) {
    plain_sort_key(printer, condition);
    if (fj_condition_looks_back(condition)) fj_print(printer, " DESC");
  } else {
    fj_print_distance(printer, condition);
    /* Integers too far below to subtract can round to one distance, and the larger is closer. */
    fj_print_template(
        printer, condition,
        ",\n      iif(typeof($x + 0) || typeof($y + 0) || typeof($x - $y) = 'integerintegerreal'"
        " AND $y + 0 < 0, ~$y, NULL),\n      " PLAIN_MEASURE("$y"));
  }
  if (ties == FJ_TIES_NATURAL) {
    fj_print_template(printer, condition,
                      ",\n      iif(" PLAIN_MEASURE("$y") " <= " PLAIN_MEASURE("$x"));
    sqlite3_str_appendf(printer->text, ", ~%s, %s)", position, position);
  } else if (ties != FJ_TIES_ALL) {
    sqlite3_str_appendf(printer->text, ", %s%s", position, ties == FJ_TIES_LAST ? " DESC" : "");
  }
}
