#include "ext/inspect/inspect.h"

#include "ext/bind/sites.h"
#include "ext/common/eponymous.h"
#include "ext/common/writer.h"
#include "ext/inspect/hint.h"
#include "ext/vtab/arguments.h"

enum { SUMMARY_ARGUMENTS = 2 }; /* their first column, after the item and the value */

typedef struct SummaryCursor {
  sqlite3_vtab_cursor base;
  FjHeldArguments arguments;
  FjColumn values; /* each row's item and then its value */
  uint32_t row;
  FjCall call;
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
  info->estimatedRows = 10;
  return code;
}

static int summary_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **cursor) {
  const int code = fj_eponymous_open(sizeof(SummaryCursor), cursor);
  if (code == SQLITE_OK)
    fj_call_init(&((SummaryCursor *)*cursor)->call, ((FjEponymous *)vtab)->connection);
  return code;
}

static int summary_close(sqlite3_vtab_cursor *base) {
  SummaryCursor *cursor = (SummaryCursor *)base;
  fj_column_free(&cursor->call.context, &cursor->values);
  fj_arguments_release(&cursor->arguments);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static void summary_add(SummaryCursor *cursor, const char *item, FjValue value) {
  fj_column_append(&cursor->call.context, &cursor->values, fj_text(item));
  fj_column_append(&cursor->call.context, &cursor->values, value);
}

static void summary_compute(SummaryCursor *cursor, const FjBoundJoin *join) {
  static const char *const items[] = {
      "left_rows",  "right_rows",     "left_matched",    "right_matched", "left_only",
      "right_only", "left_null_keys", "right_null_keys", "pairs",         "result_rows"};
  static const char *const relationships[2][2] = {{"1:1", "1:m"}, {"m:1", "m:m"}};
  FjHint hints[FJ_HINT_KINDS] = {0};
  FjStatistics found;
  if (!fj_summarise(&cursor->call, join, &found, hints)) return;
  const FjRules *rules = &join->rules;
  const uint64_t *rows = found.rows, *matched = found.matched, *nulls = found.null_keys;
  const uint64_t only[2] = {rows[FJ_LEFT] - matched[FJ_LEFT], rows[FJ_RIGHT] - matched[FJ_RIGHT]};
  uint64_t result = rules->yield == FJ_YIELD_SEMI ? matched[rules->order] : only[rules->order];
  if (rules->yield == FJ_YIELD_PAIRS) {
    result = found.pairs + (rules->keep_unmatched[FJ_LEFT] ? only[FJ_LEFT] : 0) +
             (rules->keep_unmatched[FJ_RIGHT] ? only[FJ_RIGHT] : 0);
  }
  const uint64_t counts[] = {rows[FJ_LEFT], rows[FJ_RIGHT], matched[FJ_LEFT], matched[FJ_RIGHT],
                             only[FJ_LEFT], only[FJ_RIGHT], nulls[FJ_LEFT],   nulls[FJ_RIGHT],
                             found.pairs,   result};
  for (size_t i = 0; i < FJ_COUNT(items); i++)
    summary_add(cursor, items[i], fj_integer((int64_t)counts[i]));
  summary_add(cursor, "relationship",
              fj_text(relationships[found.many[FJ_RIGHT]][found.many[FJ_LEFT]]));
  for (FjHintKind kind = 0; kind < FJ_HINT_KINDS; kind++) {
    if (hints[kind].count == 0) continue;
    char *text = fj_hint_text(&hints[kind], kind);
    if (!text) fj_fail_memory(&cursor->call.context);
    summary_add(cursor, "hint", fj_text(text));
    sqlite3_free(text);
  }
}

static int summary_filter(sqlite3_vtab_cursor *base, int strategy, const char *text, int count,
                          sqlite3_value **values) {
  (void)text, (void)count;
  SummaryCursor *cursor = (SummaryCursor *)base;
  FjCall *call = &cursor->call;
  cursor->row = 0;
  if (fj_ok(&call->context) && fj_arguments_same(&cursor->arguments, strategy, values))
    return SQLITE_OK;
  fj_column_clear(&cursor->values);
  fj_call_recover(call); /* forgets the last arguments' options */
  if (fj_arguments_hold(call, &fj_join_signature, &cursor->arguments, strategy, values)) {
    FjBoundJoin *join = fj_bind_for_caller(call, "fjoin_summary", cursor->arguments.text);
    if (join) summary_compute(cursor, join);
    fj_bound_join_free(join);
  }
  fj_call_finish(call);
  return fj_call_report_running(call, "fjoin", base->pVtab);
}

static int summary_next(sqlite3_vtab_cursor *base) {
  ((SummaryCursor *)base)->row++;
  return SQLITE_OK;
}

static int summary_eof(sqlite3_vtab_cursor *base) {
  return ((SummaryCursor *)base)->row >= ((SummaryCursor *)base)->values.rows / 2;
}

static int summary_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const SummaryCursor *cursor = (SummaryCursor *)base;
  if (column >= SUMMARY_ARGUMENTS) {
    fj_arguments_echo(&cursor->arguments, result, column - SUMMARY_ARGUMENTS);
  } else {
    fj_result_value(result, fj_column_value(&cursor->values, cursor->row * 2 + (uint32_t)column));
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
