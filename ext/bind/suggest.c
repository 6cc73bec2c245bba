#include "ext/bind/suggest.h"

typedef struct Advice {
  const char *words; /* to which it applies */
  const char *text;
} Advice;

static const char advice_keep[] = "a select list names the columns to keep, as in select=(a, b), "
                                  "and cannot name one to leave out";

static const char *advice_find(const Advice *table, size_t count, const char *word) {
  for (size_t i = 0; i < count; i++) {
    if (fj_name_listed(table[i].words, word)) return table[i].text;
  }
  return NULL;
}

const char *fj_advice_on_option(const char *name) {
  static const Advice table[] = {
      {"on using key keys join.by", "keys go in the third argument, as in 'id' or 'id, a = b'"},
      {"by", "keys go in the third argument, as in 'id' or 'id, a = b', and the columns to group "
             "by in group=(a, b)"},
      {"group.by groupby groups grouping keyby partition.by", "write group=(a, b)"},
      {"agg aggs aggr aggregates aggregation aggregations summarize summarise summary count sum "
       "total avg mean min max",
       "list the aggregates, as in aggregate=(n = count(*), avg(price))"},
      {"having", "test the aggregates in the WHERE of the query over the join"},
      {"left.on right.on by.x by.y left.by right.by by.left by.right",
       "pair the keys in the third argument, as in 'a = b'"},
      {"left.index right.index", "join on row numbers with 'rowid' in the third argument"},
      {"natural natural.join", "join on all shared names with '*' as the third argument"},
      {"asof as.of asof.join merge.asof join.asof left.asof asof.left aj rolling closest backward",
       "an as-of join is a condition in the third argument, as in 'id, closest(x.t >= y.t)'"},
      {"direction strategy roll rollends forward nearest",
       "in the third argument, closest(x.t >= y.t) looks backward, closest(x.t <= y.t) forward and "
       "nearest(x.t, y.t) both ways, and near(x.t, y.t, 5) limits how far"},
      {"k top limit n.neighbors neighbors neighbours",
       "give the number of partners in the third argument, as in nearest(x.t, y.t, 3) or "
       "smallest(price, 3)"},
      {"allow.exact.matches",
       "in the third argument, closest(x.t >= y.t) allows equal values and closest(x.t > y.t) "
       "does not"},
      {"tolerance tol near maxgap max.dist",
       "add near(x.t, y.t, 5) or near(x.t, y.t, '5 minutes') to the third argument"},
      {"nomatch", "inner drops the rows without a partner, and left keeps them"},
      {"all all.x all.y", "write left for all.x, right for all.y and full for all"},
      {"coalesce", "write both to keep the two columns of a key apart, or mult.x=first or "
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

const char *fj_advice_on_aggregate(const char *name) {
  static const Advice table[] = {
      {"mean average", "write avg"},
      {"n len size count_star", "write count(*)"},
      {"n_distinct n_unique nunique uniqueN count_distinct", "write count(DISTINCT a)"},
      {"list collect array_agg", "write json_group_array"},
      {"first last", "write mult.x=first or mult.x=last to keep one partner, or take it from a "
                     "list, as in json_group_array(a) ->> 0"}};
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

enum { LONGEST_COMPARED = 63, MOST_LISTED = 12 };

static bool same_letter(const char *a, const char *b) {
  return sqlite3_strnicmp(a, b, 1) == 0;
}

/* Insertions, deletions, changes and swaps of neighbours that turn one name into the other. */
static uint32_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  uint32_t edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
  for (uint32_t i = 0; i <= a_size; i++) {
    for (uint32_t j = 0; j <= b_size; j++) {
      uint32_t least = i + j;
      if (i > 0 && j > 0) {
        least = FJ_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
        const uint32_t changed = edits[i - 1][j - 1] + !same_letter(a + i - 1, b + j - 1);
        least = FJ_MIN(least, changed);
      }
      if (i > 1 && j > 1 && same_letter(a + i - 1, b + j - 2) &&
          same_letter(a + i - 2, b + j - 1)) {
        least = FJ_MIN(least, edits[i - 2][j - 2] + 1);
      }
      edits[i][j] = least;
    }
  }
  return edits[a_size][b_size];
}

void fj_suggestion_offer(FjSuggestion *suggestion, const char *name) {
  FjBinder *binder = suggestion->binder;
  if (!fj_binder_ok(binder)) return;
  const size_t size = strlen(name), wrong_size = strlen(suggestion->wrong);
  if (suggestion->offered <= MOST_LISTED) {
    const char *shown = suggestion->offered < MOST_LISTED ? fj_excerpt(binder, name, size) : "...";
    suggestion->listed = fj_arena_format(&binder->arena, "%s%s%s", suggestion->listed,
                                         suggestion->listed ? ", " : "", shown);
  }
  suggestion->offered++;
  if (size > LONGEST_COMPARED || wrong_size > LONGEST_COMPARED) return;
  const size_t shorter = FJ_MIN(size, wrong_size);
  const uint32_t distance = edit_distance(suggestion->wrong, wrong_size, name, size);
  const bool abbreviates =
      shorter >= 3 && sqlite3_strnicmp(name, suggestion->wrong, (int)shorter) == 0;
  const bool close = abbreviates || distance <= (FJ_MAX(size, wrong_size) + 1) / 3;
  if (close && (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = fj_arena_text(&binder->arena, name, size);
    suggestion->distance = distance;
  }
}

void fj_suggestion_offer_rows(FjSuggestion *suggestion, const char *sql, int column) {
  FjBinder *binder = suggestion->binder;
  if (!fj_binder_ok(binder)) return;
  sqlite3_stmt *names = NULL;
  int code = sqlite3_prepare_v2(binder->call->db, sql, -1, &names, NULL);
  while (names && (code = sqlite3_step(names)) == SQLITE_ROW) {
    fj_suggestion_offer(suggestion, fj_row_text(binder->call, names, column));
  }
  if (code == SQLITE_NOMEM || code == SQLITE_INTERRUPT) fj_call_fail(binder->call, code, NULL);
  sqlite3_finalize(names);
}

const char *fj_suggestion_text(const FjSuggestion *suggestion, const char *lead) {
  FjArena *arena = &suggestion->binder->arena;
  const char *text = NULL;
  if (suggestion->best) {
    /* A name that came from a file's header may owe its spaces or separators to the import. */
    const char *best = suggestion->best;
    const char *format =
        strpbrk(best, ";\t")
            ? "; did you mean \"%w\", or was a file imported with the wrong separator?"
        : *best == ' ' || (*best && best[strlen(best) - 1] == ' ')
            ? "; did you mean \"%w\", with its spaces?"
            : "; did you mean %s?";
    text = fj_arena_format(arena, format, best);
  } else if (lead && suggestion->listed) {
    text = fj_arena_format(arena, "; %s %s", lead, suggestion->listed);
  }
  return text ? text : "";
}
