#include "ext/inspect/plain_reading.h"

#define READING_BLANKS "char(32, 9, 10, 11, 12, 13, 160, 65279)"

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

void fj_print_reading(const FjPrinter *printer, const FjNode *operand) {
  fj_print(printer, "(\n    WITH fjoin_value(v, blanks) AS (SELECT +");
  fj_print_operand(printer, operand);
  fj_print(printer, ", " READING_BLANKS "),\n");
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
