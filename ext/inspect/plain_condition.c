#include "ext/inspect/plain_condition.h"

#include "ext/describe/names.h"
#include "ext/iso8601.h"
#include "src/instant.h"

/* These are templates over the operands' rows in fjoin_read. Numbers have no nanoseconds. */
#define PLAIN_X "($X.whole, $X.nanos)"
#define PLAIN_Y "($Y.whole, $Y.nanos)"
#define PLAIN_NANOS_AHEAD "($X.nanos - $Y.nanos) * iif(" PLAIN_X " < " PLAIN_Y ", -1, 1)"
/* The distance, as a whole part and nanoseconds. abs() would fail on the smallest integer, equal
** infinities differ by NULL, and adding 0 turns -0.0 into 0.0. */
#define PLAIN_GAP_WHOLE                                                                            \
  "coalesce(max($X.whole - $Y.whole, $Y.whole - $X.whole) + 0, 0.0)\n      - (" PLAIN_NANOS_AHEAD  \
  " < 0)"
#define PLAIN_GAP_NANOS "(" PLAIN_NANOS_AHEAD " + 1000000000) % 1000000000"
/* Ends a subquery in which those two are called gap and nanos. */
#define PLAIN_FROM_GAP                                                                             \
  "\n    FROM (SELECT " PLAIN_GAP_WHOLE " AS gap,\n      " PLAIN_GAP_NANOS " AS nanos))"

void fj_print_distance(const FjPrinter *printer, const FjCondition *condition) {
  fj_print_template(
      printer, condition,
      "(SELECT CASE WHEN $X.timed + $Y.timed ISNULL THEN NULL WHEN NOT $X.timed THEN gap\n     ");
  sqlite3_str_appendf(
      printer->text,
      " WHEN gap >= %lld THEN 9e999\n"
      "      WHEN gap >= %lld THEN gap + nanos / 1e9 ELSE (gap * 1000000000 + nanos) / 1e9 END",
      (sqlite3_int64)FJ_INFINITE_GAP, (sqlite3_int64)FJ_LONG_SECONDS);
  fj_print_template(printer, condition, PLAIN_FROM_GAP);
}

static void plain_near(const FjPrinter *printer, const FjCondition *condition) {
  const bool one_way = condition->direction != FJ_BOTH_WAYS;
  if (one_way) {
    fj_print_template(printer, condition,
                      condition->direction == FJ_BELOW ? "(" PLAIN_X " < " PLAIN_Y
                                                       : "(" PLAIN_X " > " PLAIN_Y);
    if (condition->varying_tolerance)
      fj_print_template(printer, condition, " AND 0 + nullif($t, '') >= 0");
    fj_print(printer, "\n    OR ");
  }
  if (condition->varying_tolerance) {
    fj_print_template(
        printer, condition,
        "(SELECT iif($X.timed, gap * 1000000000 + nanos <= round(nullif($t, '') * 1e9),\n"
        "      gap <= 0 + nullif($t, ''))");
  } else {
    fj_print_template(printer, condition, "(SELECT iif($X.timed, ");
    sqlite3_str_appendf(printer->text, "(gap, nanos) <= (%lld, %d)",
                        (sqlite3_int64)condition->duration.seconds,
                        condition->duration.nanoseconds);
    fj_print_template(printer, condition, ", gap <= $t)");
  }
  fj_print_template(printer, condition, PLAIN_FROM_GAP);
  if (one_way) fj_print(printer, ")");
}

static void plain_collate(const FjPrinter *printer, const FjCondition *condition) {
  fj_print(printer, " COLLATE ");
  fj_print_name(printer, condition->collation);
}

/* The whole part of a value that closest has read. ISO8601 would leave any text there as it is. */
static void plain_whole(const FjPrinter *printer, const FjCondition *condition, const char *whole) {
  fj_print_template(printer, condition, whole);
  if (!fj_same_name(condition->collation, "BINARY") &&
      !fj_same_name(condition->collation, FJ_ISO8601)) {
    plain_collate(printer, condition);
  }
}

static void plain_closest(const FjPrinter *printer, const FjCondition *condition) {
  plain_whole(printer, condition, "($X.whole");
  fj_print_template(printer, condition, ", $X.nanos) ");
  fj_print(printer, fj_comparison_text(condition->comparison));
  fj_print_template(printer, condition, " " PLAIN_Y);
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
  case FJ_CONDITION_COMPARE: plain_comparison(printer, condition); break;
  case FJ_CONDITION_CLOSEST:
    (printer->reads_closest ? plain_closest : plain_comparison)(printer, condition);
    break;
  case FJ_CONDITION_NEAR: plain_near(printer, condition); break;
  case FJ_CONDITION_NEAREST: fj_print(printer, "true"); break;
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
                        : "iif($y = CAST($y AS NUMERIC), $y + 0, $y)";
  fj_print_template(printer, condition, converted ? "$y" : key);
  if (!converted || !field || !fj_same_name(field->collation, condition->collation)) {
    plain_collate(printer, condition);
  }
}

void fj_print_closeness(const FjPrinter *printer, const FjCondition *condition,
                        const char *position) {
  const FjTies ties = printer->description->rules.ties;
  const char *order = fj_condition_looks_back(condition) ? " DESC" : "";
  if (condition->kind == FJ_CONDITION_NEAREST) {
    /* Integers too far below to subtract can round to one distance, and the larger is closer. */
    fj_print_template(printer, condition,
                      PLAIN_GAP_WHOLE
                      ",\n      " PLAIN_GAP_NANOS ",\n"
                      "      iif(typeof($X.whole) || typeof($Y.whole) || typeof($X.whole - "
                      "$Y.whole) = 'integerintegerreal'\n"
                      "        AND $Y.whole < 0, ~$Y.whole, NULL),\n      $Y.whole, $Y.nanos");
  } else if (printer->reads_closest) {
    plain_whole(printer, condition, "$Y.whole");
    fj_print(printer, order);
    fj_print_template(printer, condition, ", $Y.nanos");
    fj_print(printer, order);
  } else {
    plain_sort_key(printer, condition);
    fj_print(printer, order);
  }
  if (ties == FJ_TIES_NATURAL) {
    fj_print_template(printer, condition, ",\n      iif(" PLAIN_Y " <= " PLAIN_X);
    sqlite3_str_appendf(printer->text, ", ~%s, %s)", position, position);
  } else if (ties != FJ_TIES_ALL) {
    sqlite3_str_appendf(printer->text, ", %s%s", position, ties == FJ_TIES_LAST ? " DESC" : "");
  }
}
