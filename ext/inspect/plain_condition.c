#include "ext/inspect/plain_condition.h"

#include "ext/common/collation.h"
#include "ext/common/names.h"
#include "ext/inspect/plain_place.h"

/* A value equals its cast only if it is a number, or text that is wholly one. Each LIMIT keeps
** SQLite from copying a step's expressions into the next. */
static const char reading_steps[] =
    "    fjoin_text AS (\n"
    "      SELECT *, t = CAST(t AS NUMERIC) AS is_number,\n"
    "        t GLOB '[0-9][0-9][0-9][0-9][-/.][0-9]*[-/.][0-9]*' AS dated,\n"
    "        substr(ltrim(substr(t, 6), '0123456789'), 2) AS after_month\n"
    "      FROM (SELECT *, iif(typeof(v) = 'text', upper(trim(v, blanks)), v) AS t\n"
    "        FROM fjoin_value) WHERE t <> '' LIMIT 1),\n"
    "    fjoin_date AS (\n"
    "      SELECT *,\n"
    "        iif(dated, printf('%.4s-%02d-%02d', t, substr(t, 6), after_month),\n"
    "          '1970-01-01') AS day,\n"
    "        iif(dated, ltrim(ltrim(after_month, '0123456789'), 'T' || blanks), t) AS rest\n"
    "      FROM fjoin_text LIMIT 1),\n"
    "    fjoin_clock AS (\n"
    "      SELECT *, substr(clock, instr(clock, ':') + 1) AS minutes,\n"
    "        replace(trim(substr(rest, length(clock) + 1), blanks), ':', '') AS zone\n"
    "      FROM (SELECT *,\n"
    "          substr(rest, 1, length(rest) - length(ltrim(rest, '0123456789:.,'))) AS clock\n"
    "        FROM fjoin_date) LIMIT 1),\n"
    "    fjoin_time AS (\n"
    "      SELECT *, CASE WHEN typeof(t) = 'text' AND date(day, '+0 days') = day\n"
    "          AND (clock || ':' GLOB '[0-9]*:[0-9][0-9]:*' OR dated AND clock = '')\n"
    "          AND clock NOT GLOB '*:*:*:*'\n"
    "          AND (zone IN ('', 'Z', 'UTC') OR zone GLOB '[-+][0-2][0-9]'\n"
    "            OR zone GLOB '[-+][0-2][0-9][0-5][0-9]')\n"
    "        THEN unixepoch(day) + CAST(clock AS INT) * 3600 + CAST(minutes AS INT) * 60\n"
    "          + CAST(substr(minutes, 4) AS INT) - iif(zone GLOB '-*', -60, 60)\n"
    "          * (CAST(substr(zone, 2, 2) AS INT) * 60 + CAST(substr(zone, 4) AS INT))\n"
    "        END AS seconds, substr(substr(minutes, 7) || '000000000', 1, 9) AS nanos\n"
    "      FROM fjoin_clock LIMIT 1)\n";

/* A number as measure.c reads it under an epoch, where the digits of a decimal in text are exact.
** The remainder is given two seconds more, so that it is positive. */
static void reading_print_epoch(const FjPrinter *printer) {
  const FjEpoch epoch = printer->join->epoch;
  const sqlite3_int64 unit = epoch == FJ_EPOCH_JULIAN ? FJ_MILLISECOND : fj_epoch_unit(epoch);
  assert(unit > 0);
  const sqlite3_int64 per_second = FJ_SECOND / unit;
  sqlite3_str_appendf(
      printer->text,
      "(\n"
      "        SELECT printf('%%013d%%09d', CASE n WHEN -9e999 THEN 0 WHEN 9e999 THEN %lld\n"
      "          ELSE units / %lld + remainder / 1000000000 - 2 + %lld END,\n"
      "          iif(n IN (-9e999, 9e999), 0, remainder %% 1000000000))\n"
      "        FROM (SELECT *, 2000000000 + units %% %lld * %lld\n"
      "            + CAST(round(fraction * (%lld / grain)) AS INT) * grain AS remainder\n"
      "          FROM (SELECT n, CAST(iif(exact, t, n) AS INT) AS units,\n"
      "              iif(exact, substr(t, instr(t, '.')), n - CAST(n AS INT)) AS fraction,\n"
      "              iif(NOT exact AND %lld > 1000 AND abs(n * %lld.0) >= 4503599627370496,\n"
      "                1000, 1) AS grain\n"
      "            FROM (SELECT %s AS exact))))",
      (sqlite3_int64)(FJ_INFINITE_FUTURE - FJ_INFINITE_PAST), per_second,
      (sqlite3_int64)-FJ_INFINITE_PAST, per_second, unit, unit, unit, unit,
      epoch == FJ_EPOCH_JULIAN
          ? "round(t * 86400000.0) - 210866760000000 AS n, 0"
          : "t + 0 AS n, typeof(t) = 'text' AND t GLOB '*.*' AND t NOT GLOB '*[^0-9.]*'");
}

void fj_print_reading(const FjPrinter *printer, const FjCondition *condition, FjSide side) {
  const FjNode *operand = condition->operands[side];
  if (fj_metric_is_place(condition->metric)) {
    fj_print_coordinate(printer, operand);
    return;
  }
  fj_print(printer, "(\n    WITH fjoin_value(v, blanks) AS (SELECT +");
  fj_print_operand(printer, operand);
  fj_print(printer, ", " FJ_READING_BLANKS "),\n");
  fj_print(printer, reading_steps);
  fj_print(printer, "    SELECT CASE WHEN is_number THEN ");
  if (printer->join->epoch == FJ_NO_EPOCH) {
    fj_print(printer, "t + 0");
  } else {
    reading_print_epoch(printer);
  }
  sqlite3_str_appendf(
      printer->text,
      "\n      WHEN t IN ('-INF', '-INFINITY') THEN printf('%%022d', 0)\n"
      "      WHEN t IN ('INF', '+INF', 'INFINITY', '+INFINITY') THEN '%lld000000000'\n"
      "      WHEN seconds NOTNULL THEN (seconds + %lld) || nanos ELSE v END\n"
      "    FROM fjoin_time)",
      (sqlite3_int64)(FJ_INFINITE_FUTURE - FJ_INFINITE_PAST), (sqlite3_int64)-FJ_INFINITE_PAST);
}

/* Ends a subquery that has no row if a value is missing. The distance between the readings is
** `gap`, and between times also `nanos`. abs() would fail on the smallest integer, equal infinities
** differ by NULL, and adding 0 turns -0.0 into 0.0. */
static const char plain_from_gap[] =
    "\n      FROM (SELECT timed, (n + 1000000000) % 1000000000 AS nanos,\n"
    "          iif(timed, s - (n < 0), coalesce(max($X - $Y, $Y - $X) + 0, 0.0)) AS gap\n"
    "        FROM (SELECT typeof(hi) = 'text' AS timed,\n"
    "            substr(hi, 1, 13) - substr(lo, 1, 13) AS s,\n"
    "            substr(hi, 14) - substr(lo, 14) AS n\n"
    "          FROM (SELECT max($X, $Y) AS hi, min($X, $Y) AS lo) WHERE hi NOTNULL)))";

/* One of the two ways, which follow, to write the gap between a condition's readings. */
typedef void GapPrinter(const FjPrinter *printer, const FjCondition *condition);

/* As a number, which for times is in seconds and may be rounded. */
static void plain_shown_gap(const FjPrinter *printer, const FjCondition *condition) {
  sqlite3_str_appendf(
      printer->text,
      "(SELECT CASE WHEN NOT timed THEN gap WHEN gap >= %lld THEN 9e999\n"
      "        WHEN gap >= %lld THEN gap + nanos / 1e9 ELSE (gap * 1000000000 + nanos) / 1e9 END",
      (sqlite3_int64)FJ_INFINITE_GAP, (sqlite3_int64)FJ_LONG_SECONDS);
  fj_print_template(printer, condition, plain_from_gap);
}

/* As a value that is only for sorting, and for times is exact. */
static void plain_sortable_gap(const FjPrinter *printer, const FjCondition *condition) {
  fj_print(printer, "(SELECT iif(timed, printf('%013d%09d', gap, nanos), gap)");
  fj_print_template(printer, condition, plain_from_gap);
}

/* max() gives the first of two equal values, so the first part decides the type of a zero. */
static void plain_span_gap(const FjPrinter *printer, const FjCondition *parts, GapPrinter *gap) {
  fj_print_template(
      printer, &parts[0],
      "max(iif($Y <= $X, iif(typeof($X) || typeof($Y) = 'integerinteger', 0, 0.0),\n      ");
  gap(printer, &parts[0]);
  fj_print_template(printer, &parts[1], "),\n    iif($X <= $Y, 0,\n      ");
  gap(printer, &parts[1]);
  fj_print(printer, "))");
}

static void plain_measure(const FjPrinter *printer, const FjCondition *condition, GapPrinter *gap) {
  switch (condition->metric) {
  case FJ_METRIC_VALUE: gap(printer, condition); break;
  case FJ_METRIC_SPAN: plain_span_gap(printer, condition, gap); break;
  case FJ_METRIC_POINT:
  case FJ_METRIC_GEO: fj_print_place_distance(printer, condition); break;
  }
}

void fj_print_distance(const FjPrinter *printer, const FjCondition *condition) {
  plain_measure(printer, condition, plain_shown_gap);
}

static void plain_near_place(const FjPrinter *printer, const FjCondition *parts) {
  fj_print_place_distance(printer, parts);
  fj_print_template(printer, parts, parts->varying_tolerance ? " <= 0 + nullif($t, '')" : " <= $t");
}

/* For a single value, or for one part of a span. */
static void plain_near(const FjPrinter *printer, const FjCondition *condition) {
  const bool one_way = condition->direction != FJ_BOTH_WAYS;
  if (one_way) {
    fj_print_template(printer, condition,
                      condition->direction == FJ_BELOW ? "($X < $Y" : "($X > $Y");
    if (condition->varying_tolerance)
      fj_print_template(printer, condition, " AND 0 + nullif($t, '') >= 0");
    fj_print(printer, " OR ");
  }
  if (condition->varying_tolerance) {
    fj_print(printer, "(SELECT iif(timed, gap * 1000000000 + nanos, gap)");
    fj_print_template(printer, condition, plain_from_gap);
    /* A finite tolerance stops short of the distance to an infinite instant. */
    fj_print_template(printer, condition,
                      "\n      <= iif(typeof($X) = 'text', round(min(0 + nullif($t, ''), "
                      "iif(0 + $t = 9e999, 9e999, ");
    sqlite3_str_appendf(printer->text, "%lld)) * 1e9), ", (sqlite3_int64)FJ_LONGEST_TIME);
    fj_print_template(printer, condition, "0 + nullif($t, ''))");
  } else {
    sqlite3_str_appendf(printer->text, "(SELECT iif(timed, (gap, nanos) <= (%lld, %d), ",
                        (sqlite3_int64)condition->duration.seconds,
                        condition->duration.nanoseconds);
    fj_print_template(printer, condition, "gap <= $t)");
    fj_print_template(printer, condition, plain_from_gap);
  }
  if (one_way) fj_print(printer, ")");
}

static void plain_collate(const FjPrinter *printer, const FjCondition *condition) {
  fj_print(printer, " COLLATE ");
  fj_print_name(printer, condition->collation);
}

/* The right operand's reading. It needs no ISO8601 collation, since its times are digits. */
static void plain_read_key(const FjPrinter *printer, const FjCondition *condition) {
  fj_print_template(printer, condition, "$Y");
  if (!fj_same_name(condition->collation, "BINARY") &&
      !fj_same_name(condition->collation, FJ_ISO8601)) {
    plain_collate(printer, condition);
  }
}

static void plain_closest(const FjPrinter *printer, const FjCondition *condition) {
  fj_print_template(printer, condition, "$X");
  sqlite3_str_appendf(printer->text, " %s ", fj_comparison_text(condition->comparison));
  plain_read_key(printer, condition);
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
  case FJ_CONDITION_NEAR:
    (fj_metric_is_place(condition->metric) ? plain_near_place : plain_near)(printer, condition);
    break;
  case FJ_CONDITION_NEAREST:
    fj_print_template(printer, condition, "$X NOTNULL AND $Y NOTNULL");
    break;
  case FJ_CONDITION_FILTER:
  case FJ_CONDITION_THETA: fj_print_term(printer, condition->predicate); break;
  case FJ_CONDITION_SCORE: assert(false); break;
  }
}

/* Sorting applies no affinity, and takes its collation from the right operand alone. */
static void plain_sort_key(const FjPrinter *printer, const FjCondition *condition) {
  const FjBoundSource *source = &printer->join->sources[FJ_RIGHT];
  const FjNode *node = condition->operands[FJ_RIGHT];
  const bool stored = source->kind != FJ_SOURCE_QUERY && source->kind != FJ_SOURCE_VIRTUAL &&
                      source->kind != FJ_SOURCE_JOIN && node->kind == FJ_NODE_COLUMN &&
                      node->column.field != FJ_ROWID_FIELD;
  const FjField *field = stored ? &source->fields[node->column.field] : NULL;
  const bool converted = condition->affinity == FJ_AFFINITY_NONE ||
                         (field && fj_affinity_class(field->affinity) == condition->affinity);
  const char *key = condition->affinity == FJ_AFFINITY_TEXT
                        ? "iif(typeof($y) = 'blob', $y, CAST($y AS TEXT))"
                        : "iif($y = CAST($y AS NUMERIC), $y + 0, $y)";
  fj_print_template(printer, condition, converted ? "$y" : key);
  if (!converted || !field || !fj_same_name(field->collation, condition->collation)) {
    plain_collate(printer, condition);
  }
}

static void plain_nearest_keys(const FjPrinter *printer, const FjCondition *condition) {
  plain_measure(printer, condition, plain_sortable_gap);
  if (condition->metric != FJ_METRIC_VALUE) return;
  /* Integers too far below to subtract can round to one distance, and the larger is closer. */
  fj_print_template(printer, condition,
                    ",\n      iif(typeof($X) || typeof($Y) || typeof($X - $Y) = "
                    "'integerintegerreal' AND $Y < 0, ~$Y, NULL), $Y");
}

static void plain_score_key(const FjPrinter *printer, const FjCondition *condition) {
  fj_print(printer, "score");
  if (!fj_same_name(condition->collation, "BINARY")) plain_collate(printer, condition);
}

void fj_print_closeness(const FjPrinter *printer, const FjCondition *condition,
                        const char *position) {
  const FjTies ties = printer->join->rules.ties;
  if (condition->kind == FJ_CONDITION_NEAREST) {
    plain_nearest_keys(printer, condition);
  } else {
    if (condition->kind == FJ_CONDITION_SCORE) {
      plain_score_key(printer, condition);
    } else {
      (printer->reads_closest ? plain_read_key : plain_sort_key)(printer, condition);
    }
    if (fj_condition_looks_back(condition)) fj_print(printer, " DESC");
  }
  if (ties == FJ_TIES_NATURAL) {
    fj_print_template(printer, condition, ",\n      iif($Y <= $X");
    sqlite3_str_appendf(printer->text, ", ~%s, %s)", position, position);
  } else if (ties != FJ_TIES_ALL) {
    sqlite3_str_appendf(printer->text, ", %s%s", position, ties == FJ_TIES_LAST ? " DESC" : "");
  }
}
