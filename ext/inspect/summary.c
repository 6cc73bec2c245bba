#include "ext/inspect/summary.h"

#include <string.h>

#include "ext/bind/sites.h"
#include "ext/common/eponymous.h"
#include "ext/common/writer.h"
#include "ext/inspect/hints.h"
#include "ext/vtab/arguments.h"

enum { SUMMARY_ITEM, SUMMARY_VALUE, SUMMARY_ARGUMENTS };

static const char *const summary_counted[] = {
    "left_rows",  "right_rows",     "left_matched",    "right_matched", "left_only",
    "right_only", "left_null_keys", "right_null_keys", "pairs",         "result_rows"};
enum { SUMMARY_COUNTS = FJ_COUNT(summary_counted) };

/* The rows are the counts, then the relationship, then the hints. */
typedef struct SummaryCursor {
  sqlite3_vtab_cursor base;
  FjHeldArguments arguments;
  uint64_t counts[SUMMARY_COUNTS];
  char relationship[sizeof "m:m"];
  char *hints[FJ_HINT_KINDS];
  uint32_t row, rows;
} SummaryCursor;

static int summary_connect(sqlite3 *db, void *connection, int count, const char *const *arguments,
                           sqlite3_vtab **vtab, char **error) {
  (void)count, (void)arguments, (void)error;
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendall(sql, "CREATE TABLE x(item TEXT, value");
  for (int a = 0; a < FJ_ARGUMENT_COLUMNS; a++) {
    sqlite3_str_appendf(sql, ", \"%w\" \"BLOB hidden\"", fj_join_signature.columns[a]);
  }
  return fj_eponymous_connect(db, connection, sql, vtab);
}

static int summary_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  const int code = fj_arguments_best_index(&fj_join_signature, vtab, info, SUMMARY_ARGUMENTS);
  /* Dear enough never to be chosen as an inner loop. */
  info->estimatedCost =
      fj_arguments_complete(&fj_join_signature, info->idxNum) ? 1e6 : FJ_PROHIBITIVE_COST;
  info->estimatedRows = SUMMARY_COUNTS;
  return code;
}

static int summary_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  (void)vtab;
  return fj_eponymous_open(sizeof(SummaryCursor), cursor);
}

static void summary_clear(SummaryCursor *cursor) {
  for (FjHintKind kind = 0; kind < FJ_HINT_KINDS; kind++) sqlite3_free(cursor->hints[kind]);
  memset(cursor->hints, 0, sizeof cursor->hints);
  cursor->rows = 0;
}

static int summary_close(sqlite3_vtab_cursor *base) {
  SummaryCursor *cursor = (SummaryCursor *)base;
  summary_clear(cursor);
  fj_arguments_release(&cursor->arguments);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static void summary_set_counts(SummaryCursor *cursor, const FjRules *rules,
                               const FjStatistics *statistics) {
  const uint64_t *rows = statistics->rows;
  const uint64_t *matched = statistics->matched;
  const uint64_t only[2] = {rows[FJ_LEFT] - matched[FJ_LEFT], rows[FJ_RIGHT] - matched[FJ_RIGHT]};
  uint64_t result = rules->yield == FJ_YIELD_SEMI ? matched[rules->order] : only[rules->order];
  if (rules->yield == FJ_YIELD_PAIRS) {
    result = statistics->pairs + (rules->keep_unmatched[FJ_LEFT] ? only[FJ_LEFT] : 0) +
             (rules->keep_unmatched[FJ_RIGHT] ? only[FJ_RIGHT] : 0);
  }
  const uint64_t counts[SUMMARY_COUNTS] = {rows[FJ_LEFT],
                                           rows[FJ_RIGHT],
                                           matched[FJ_LEFT],
                                           matched[FJ_RIGHT],
                                           only[FJ_LEFT],
                                           only[FJ_RIGHT],
                                           statistics->null_keys[FJ_LEFT],
                                           statistics->null_keys[FJ_RIGHT],
                                           statistics->pairs,
                                           result};
  memcpy(cursor->counts, counts, sizeof counts);
  sqlite3_snprintf(sizeof cursor->relationship, cursor->relationship, "%c:%c",
                   statistics->many[FJ_RIGHT] ? 'm' : '1', statistics->many[FJ_LEFT] ? 'm' : '1');
}

static void summary_compute(SummaryCursor *cursor, FjCall *call, const FjBoundJoin *join) {
  FjHint hints[FJ_HINT_KINDS] = {0};
  FjStatistics statistics;
  if (!fj_summarise(call, join, &statistics, hints)) return;
  summary_set_counts(cursor, &join->rules, &statistics);
  uint32_t given = 0;
  for (FjHintKind kind = 0; kind < FJ_HINT_KINDS; kind++) {
    if (hints[kind].count == 0) continue;
    cursor->hints[given] = fj_hint_text(&hints[kind], kind);
    if (!cursor->hints[given++]) fj_fail_memory(&call->context);
  }
  cursor->rows = fj_ok(&call->context) ? SUMMARY_COUNTS + 1 + given : 0;
}

static int summary_filter(sqlite3_vtab_cursor *base, int strategy, const char *text, int count,
                          sqlite3_value **values) {
  (void)text, (void)count;
  SummaryCursor *cursor = (SummaryCursor *)base;
  cursor->row = 0;
  if (cursor->rows > 0 && fj_arguments_same(&cursor->arguments, strategy, values)) return SQLITE_OK;
  summary_clear(cursor);
  FjCall call;
  fj_call_init(&call, ((FjEponymous *)base->pVtab)->connection);
  if (fj_arguments_hold(&call, &fj_join_signature, &cursor->arguments, strategy, values)) {
    FjBoundJoin *join = fj_bind_for_caller(&call, "fjoin_summary", cursor->arguments.text);
    if (join) summary_compute(cursor, &call, join);
    fj_bound_join_free(join);
  }
  const int code = fj_call_report_running(&call, "fjoin", base->pVtab);
  fj_call_finish(&call);
  return code;
}

static int summary_next(sqlite3_vtab_cursor *base) {
  ((SummaryCursor *)base)->row++;
  return SQLITE_OK;
}

static int summary_eof(sqlite3_vtab_cursor *base) {
  return ((SummaryCursor *)base)->row >= ((SummaryCursor *)base)->rows;
}

static int summary_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const SummaryCursor *cursor = (SummaryCursor *)base;
  const uint32_t row = cursor->row;
  if (column >= SUMMARY_ARGUMENTS) {
    fj_arguments_echo(&cursor->arguments, result, column - SUMMARY_ARGUMENTS);
  } else if (column == SUMMARY_ITEM) {
    const char *other = row == SUMMARY_COUNTS ? "relationship" : "hint";
    sqlite3_result_text(result, row < SUMMARY_COUNTS ? summary_counted[row] : other, -1,
                        SQLITE_STATIC);
  } else if (row < SUMMARY_COUNTS) {
    sqlite3_result_int64(result, (sqlite3_int64)cursor->counts[row]);
  } else {
    sqlite3_result_text(result,
                        row == SUMMARY_COUNTS ? cursor->relationship
                                              : cursor->hints[row - SUMMARY_COUNTS - 1],
                        -1, SQLITE_TRANSIENT);
  }
  return SQLITE_OK;
}

static int summary_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  *rowid = ((SummaryCursor *)base)->row + 1;
  return SQLITE_OK;
}

int fj_summary_register(FjConnection *connection) {
  static const sqlite3_module module = {.xConnect = summary_connect,
                                        .xBestIndex = summary_best_index,
                                        .xDisconnect = fj_eponymous_disconnect,
                                        .xOpen = summary_open,
                                        .xClose = summary_close,
                                        .xFilter = summary_filter,
                                        .xNext = summary_next,
                                        .xEof = summary_eof,
                                        .xColumn = summary_column,
                                        .xRowid = summary_rowid};
  return fj_eponymous_register(connection, "fjoin_summary", &module);
}
