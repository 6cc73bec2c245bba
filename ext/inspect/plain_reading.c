#include "ext/inspect/plain_reading.h"

#define READING_BLANKS "char(32, 9, 10, 11, 12, 13, 160, 65279)"
#define READING_DIGITS "'0123456789'"

/* A value equals its cast only if it is a number, or text that is wholly one. */
static const char reading_text_steps[] =
    ", fjoin_text AS MATERIALIZED (\n"
    "  SELECT *, t = CAST(t AS NUMERIC) AS is_number,\n"
    "    t GLOB '[0-9][0-9][0-9][0-9][-/.][0-9]*[-/.][0-9]*' AS dated,\n"
    "    substr(ltrim(substr(t, 6), " READING_DIGITS "), 2) AS after_month\n"
    "  FROM (SELECT *, iif(typeof(v) = 'text', upper(trim(v, " READING_BLANKS ")), v) AS t\n"
    "    FROM fjoin_value)\n"
    "  WHERE t <> ''\n"
    "), fjoin_date AS MATERIALIZED (\n"
    "  SELECT *, iif(dated, printf('%.4s-%02d-%02d', t, substr(t, 6), after_month), '1970-01-01') "
    "AS day,\n"
    "    iif(dated, ltrim(ltrim(after_month, " READING_DIGITS "), 'T' || " READING_BLANKS
    "), t) AS rest\n"
    "  FROM fjoin_text\n"
    "), fjoin_clock AS MATERIALIZED (\n"
    "  SELECT *, substr(clock, instr(clock, ':') + 1) AS minutes,\n"
    "    replace(trim(substr(rest, length(clock) + 1), " READING_BLANKS "), ':', '') AS zone\n"
    "  FROM (SELECT *, substr(rest, 1, length(rest) - length(ltrim(rest, '0123456789:.,'))) AS "
    "clock\n"
    "    FROM fjoin_date)\n"
    "), fjoin_time AS MATERIALIZED (\n"
    "  SELECT *, t IN ('INF', '+INF', 'INFINITY', '+INFINITY') AS future, t IN ('-INF', "
    "'-INFINITY') AS past,\n"
    "    CASE WHEN typeof(t) = 'text' AND date(day, '+0 days') = day AND clock NOT GLOB '*:*:*:*'\n"
    "      AND (clock || ':' GLOB '[0-9]*:[0-9][0-9]:*' OR dated AND clock = '')\n"
    "      AND (zone IN ('', 'Z', 'UTC') OR zone || '00' GLOB '[-+][0-2][0-9][0-5][0-9]*' AND "
    "length(zone) IN (3, 5))\n"
    "    THEN unixepoch(day) + CAST(clock AS INTEGER) * 3600 + CAST(minutes AS INTEGER) * 60\n"
    "      + CAST(substr(minutes, 4) AS INTEGER) - iif(zone GLOB '-*', -60, 60)\n"
    "      * (CAST(substr(zone, 2, 2) AS INTEGER) * 60 + CAST(substr(zone, 4) AS INTEGER)) END AS "
    "seconds,\n"
    "    CAST(substr(substr(minutes, 7) || '000000000', 1, 9) AS INTEGER) AS fraction\n"
    "  FROM fjoin_clock\n"
    ")";

/* As fj_time_of_number. The remainder is given two seconds more, so that it is positive. */
static void reading_print_epoch(const FjPrinter *printer) {
  const FjEpoch epoch = printer->description->epoch;
  const sqlite3_int64 unit = epoch == FJ_EPOCH_JULIAN ? FJ_MILLISECOND : fj_epoch_unit(epoch);
  const sqlite3_int64 per_second = FJ_SECOND / unit;
  sqlite3_str_appendf(
      printer->text,
      ", fjoin_epoch AS MATERIALIZED (\n"
      "  SELECT operand, position, v, 0 AS is_number, future OR n IS 9e999 AS future, past OR n IS "
      "-9e999 AS past,\n"
      "    coalesce(units / %lld + remainder / 1000000000 - 2, seconds) AS seconds,\n"
      "    coalesce(remainder %% 1000000000, fraction) AS fraction\n"
      "  FROM (SELECT *, 2000000000 + units %% %lld * %lld\n"
      "      + CAST(round((n - units) * (%lld / grain)) AS INTEGER) * grain AS remainder\n"
      "    FROM (SELECT *, CAST(n AS INTEGER) AS units,\n"
      "        iif(%lld > 1000 AND abs(n * %lld.0) >= 4503599627370496, 1000, 1) AS grain\n"
      "      FROM (SELECT *, iif(is_number, %s, NULL) AS n FROM fjoin_time)))\n"
      ")",
      per_second, per_second, unit, unit, unit, unit,
      epoch == FJ_EPOCH_JULIAN ? "round(t * 86400000.0) - 210866760000000" : "t + 0");
}

void fj_print_reading(const FjPrinter *printer) {
  const bool has_epoch = printer->description->epoch != FJ_NO_EPOCH;
  fj_print(printer, reading_text_steps);
  if (has_epoch) reading_print_epoch(printer);
  sqlite3_str_appendf(printer->text,
                      ", fjoin_read AS MATERIALIZED (\n"
                      "  SELECT operand, position, future OR past OR seconds NOTNULL AS timed,\n"
                      "    CASE WHEN future THEN %lld WHEN past THEN %lld%s ELSE coalesce(seconds, "
                      "v) END AS whole,\n"
                      "    iif(future OR past OR seconds ISNULL, 0, fraction) AS nanos\n"
                      "  FROM %s\n"
                      ")",
                      (sqlite3_int64)FJ_INFINITE_FUTURE, (sqlite3_int64)FJ_INFINITE_PAST,
                      has_epoch ? "" : " WHEN is_number THEN t + 0",
                      has_epoch ? "fjoin_epoch" : "fjoin_time");
}
