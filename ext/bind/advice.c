#include "ext/bind/advice.h"

#include <string.h>

#include "ext/common/names.h"

typedef struct Advice {
  const char *words; /* to which it applies */
  const char *text;
} Advice;

static const char advice_keep[] = "a select list names the columns to keep, as in select=(a, b), "
                                  "and cannot name one to leave out";

static const char *advice_find(const Advice *table, size_t count, const char *word) {
  for (size_t i = 0; i < count; i++) {
    if (fj_word_listed(table[i].words, word, strlen(word))) return table[i].text;
  }
  return NULL;
}

const char *fj_advice_on_option(const char *name) {
  static const Advice table[] = {
      {"by on using key keys join.by", "keys go in the third argument, as in 'id' or 'id, a = b'"},
      {"left.on right.on by.x by.y left.by right.by by.left by.right",
       "pair the keys in the third argument, as in 'a = b'"},
      {"left.index right.index", "join on row numbers with 'rowid' in the third argument"},
      {"natural natural.join", "join on all shared names with '*' as the third argument"},
      {"asof as.of asof.join merge.asof join.asof left.asof asof.left aj rolling closest backward",
       "an as-of join is a condition in the third argument, as in 'id, closest(x.t >= y.t)'"},
      {"direction strategy roll rollends forward nearest",
       "in the third argument, closest(x.t >= y.t) looks backward, closest(x.t <= y.t) forward and "
       "nearest(x.t, y.t) both ways, and near(x.t, y.t, 5) limits how far"},
      {"allow.exact.matches",
       "in the third argument, closest(x.t >= y.t) allows equal values and closest(x.t > y.t) "
       "does not"},
      {"tolerance tol near maxgap max.dist",
       "add near(x.t, y.t, 5) or near(x.t, y.t, '5 minutes') to the third argument"},
      {"nomatch", "inner drops the rows without a partner, and left keeps them"},
      {"all all.x all.y", "write left for all.x, right for all.y and full for all"},
      {"keep coalesce", "write both to keep the two columns of a key apart, or mult.x=first or "
                        "mult.x=last to keep one partner"},
      {"multiple", "write mult.x=first, mult.x=last or mult.x=all"},
      {"relationship", "write validate=m:1, validate=1:m or validate=1:1"},
      {"unmatched", "write require=left, require=right or require=both"},
      {"na.matches nulls.equal join.nulls", "write match.na to let NULL match NULL"},
      {"suffix lsuffix rsuffix", "write suffixes=(_x, _y), one of which may be ''"},
      {"sort maintain.order",
       "rows keep the left source's order, or the right's with order=right; sort with ORDER BY"},
      {"allow.cartesian", "leave it out, since a row may always have many partners"},
      {"n.processes n.jobs nthread", "write threads=4"},
      {"drop exclude except", advice_keep}};
  return advice_find(table, FJ_COUNT(table), name);
}

const char *fj_advice_on_item(const char *item) {
  return *item && strchr("-!~", *item) ? advice_keep : NULL;
}

const char *fj_advice_on_file(const char *path) {
  static const Advice table[] = {
      {"csv txt", "import the file first, as the sqlite3 shell does with .import --csv FILE TABLE"},
      {"tsv tab", "import the file first, as the sqlite3 shell does with .mode tabs and then "
                  ".import FILE TABLE"},
      {"json", "import the file first, as the sqlite3 shell does with CREATE TABLE t AS SELECT "
               "value ->> 'id' AS id FROM json_each(CAST(readfile('FILE') AS TEXT))"},
      {"db db3 sqlite sqlite3",
       "attach the file first, with ATTACH 'FILE' AS other, and name a table in it as other.t"},
      {"parquet pq feather arrow orc avro xlsx xls ods jsonl ndjson rds rdata rda dta sav sas7bdat "
       "pkl h5 duckdb gz bz2 xz zst zip",
       "import the file into a table first, as with to_sql in pandas or dbWriteTable in R"}};
  const char *dot = strrchr(path, '.');
  const char *advice = dot ? advice_find(table, FJ_COUNT(table), dot + 1) : NULL;
  if (advice || !strpbrk(path, "/\\")) return advice;
  return "a path must lead to an fst file, so import any other file into a table first";
}
