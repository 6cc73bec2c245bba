/* The SQL that a scanner runs.
**
** The sink has effects, and SQLite may test the terms of a WHERE clause in any order, or put a
** constant from one into another. So whatever must come before a call of the sink is in the same
** CASE, or else the call is in the result, which is computed once for each row that passes. */
#include "ext/source/scanner.h"

#include "ext/common/names.h"

void fj_scanner_write_field(const FjScanner *scanner, sqlite3_str *sql, uint32_t field) {
  const FjBoundSource *source = fj_scanner_source(scanner);
  sqlite3_str_appendf(sql, "`fjoin.source`.\"%w\"",
                      field == FJ_ROWID_FIELD ? source->rowid : source->fields[field].name);
}

void fj_scanner_write_source(const FjScanner *scanner, sqlite3_str *sql) {
  sqlite3_str_appendf(sql, "%s AS `fjoin.source`", fj_scanner_source(scanner)->from);
}

static void scanner_write_column(void *state, sqlite3_str *sql, FjReference column) {
  fj_scanner_write_field(state, sql, column.field);
}

static void scanner_write_expression(FjScanner *scanner, sqlite3_str *sql, const FjNode *node) {
  if (fj_scanner_reads_table(scanner)) {
    fj_node_write(node, sql, scanner_write_column, scanner);
  } else {
    fj_batch_table_write(&scanner->derived, sql, node);
  }
}

/* The raw values that one row gives the sink. */
typedef struct ScannerRow {
  FjScanner *scanner;
  const uint32_t *raws;
  bool passes; /* the side's filters */
} ScannerRow;

/* The expressions are not computed for a row that the filters reject, since they may fail on it. */
static void scanner_write_raw(void *state, sqlite3_str *sql, uint32_t column) {
  const ScannerRow *row = state;
  FjScanner *scanner = row->scanner;
  const FjRaw *raw = &scanner->plan->sides[scanner->side].raws[row->raws[column]];
  if (raw->field != FJ_NO_FIELD) {
    fj_scanner_write_field(scanner, sql, raw->field);
  } else if (!raw->expression) {
    sqlite3_str_appendf(sql, "%d", row->passes);
  } else if (row->passes) {
    scanner_write_expression(scanner, sql, raw->expression);
  } else {
    sqlite3_str_appendall(sql, "NULL");
  }
}

/* Each filter is written once, because one such as random() < 0 differs each time that it runs. */
void fj_scanner_write_row(FjScanner *scanner, sqlite3_str *sql, const uint32_t *raws,
                          uint32_t count) {
  const FjPlan *plan = scanner->plan;
  bool filtered = false;
  for (uint32_t c = 0; c < plan->join->condition_count; c++) {
    const FjCondition *condition = &plan->join->conditions[c];
    if (condition->kind != FJ_CONDITION_FILTER || condition->side != scanner->side) continue;
    sqlite3_str_appendall(sql, filtered ? " AND " : "CASE WHEN ");
    scanner_write_expression(scanner, sql, condition->predicate);
    filtered = true;
  }
  if (filtered) sqlite3_str_appendall(sql, " THEN ");
  fj_sink_write(plan->call, sql, count, scanner_write_raw, &(ScannerRow){scanner, raws, true});
  if (!filtered) return;
  sqlite3_str_appendall(sql, " ELSE ");
  fj_sink_write(plan->call, sql, count, scanner_write_raw, &(ScannerRow){scanner, raws, false});
  sqlite3_str_appendall(sql, " END");
}

/* The newer releases of SQLite use no index for an OR that has a COLLATE, so none is written where
** the column's own will do. */
static void scanner_write_collation(const FjScanner *scanner, sqlite3_str *sql,
                                    const FjScanFilter *filter) {
  const char *own = fj_bound_field(fj_scanner_source(scanner), filter->field)->collation;
  if (fj_same_name(own, filter->collation)) return;
  sqlite3_str_appendf(sql, " COLLATE \"%w\"", filter->collation);
}

static void scanner_write_filter(const FjScanner *scanner, sqlite3_str *sql, uint32_t r) {
  const FjScanFilter *filter = &scanner->filters[r];
  fj_scanner_write_field(scanner, sql, filter->field);
  sqlite3_str_appendf(sql, " %s ?%u", fj_comparison_text(filter->comparison), r + 1);
  scanner_write_collation(scanner, sql, filter);
}

/* A number or a blob can match a pattern though it is outside the prefix's range of text. They sort
** before and after all text, so an index can still find the rows. */
static void scanner_write_prefix(const FjScanner *scanner, sqlite3_str *sql, uint32_t r) {
  static const char *const beyond_text[] = {" < ''", " >= x''"};
  const FjScanFilter *lower = &scanner->filters[r];
  assert(lower->comparison == FJ_GE && r + 1 < scanner->filter_count && lower[1].in_prefix);
  sqlite3_str_appendall(sql, "(");
  scanner_write_filter(scanner, sql, r);
  sqlite3_str_appendall(sql, " AND ");
  scanner_write_filter(scanner, sql, r + 1);
  const bool has_numbers =
      fj_bound_field(fj_scanner_source(scanner), lower->field)->affinity != FJ_AFFINITY_TEXT;
  for (size_t i = has_numbers ? 0 : 1; i < FJ_COUNT(beyond_text); i++) {
    sqlite3_str_appendall(sql, " OR ");
    fj_scanner_write_field(scanner, sql, lower->field);
    sqlite3_str_appendall(sql, beyond_text[i]);
    scanner_write_collation(scanner, sql, lower);
  }
  sqlite3_str_appendall(sql, ")");
}

void fj_scanner_write_filters(const FjScanner *scanner, sqlite3_str *sql) {
  for (uint32_t r = 0; r < scanner->filter_count; r++) {
    sqlite3_str_appendall(sql, " AND ");
    if (scanner->filters[r].in_prefix) {
      scanner_write_prefix(scanner, sql, r++);
    } else {
      scanner_write_filter(scanner, sql, r);
    }
  }
  if (!scanner->semijoin) return;
  sqlite3_str_appendf(sql, " AND " FJ_SEMIJOIN_FUNCTION "(?%u, ", scanner->filter_count + 1);
  fj_scanner_write_field(scanner, sql, scanner->semijoin->field);
  sqlite3_str_appendall(sql, ") ISNULL");
}

bool fj_scanner_bind_filters(const FjScanner *scanner, sqlite3_stmt *statement) {
  FjCall *call = scanner->plan->call;
  for (uint32_t r = 0; r < scanner->filter_count && fj_ok(&call->context); r++) {
    const int code = sqlite3_bind_value(statement, (int)r + 1, scanner->filters[r].value);
    if (code != SQLITE_OK) fj_call_fail(call, code, NULL);
  }
  if (scanner->semijoin && fj_ok(&call->context)) {
    fj_semijoin_bind(scanner->semijoin, statement, (int)scanner->filter_count + 1);
  }
  return fj_ok(&call->context);
}

/* Whether the table's own order can take SQLite straight to the rows that a restriction allows. */
static bool scanner_can_seek(const FjScanner *scanner, const FjScanFilter *filter) {
  return filter->field == FJ_ROWID_FIELD ||
         filter->field == fj_scanner_source(scanner)->leading_field;
}

static bool scanner_seeks_rows(const FjScanner *scanner) {
  bool seeks = scanner->rowids != NULL;
  for (uint32_t r = 0; r < scanner->filter_count; r++) {
    const FjScanFilter *filter = &scanner->filters[r];
    seeks |= filter->comparison == FJ_EQ && scanner_can_seek(scanner, filter);
  }
  return seeks;
}

/* For a few rows, each of which takes a step. The left table of a CROSS JOIN sets their order. */
static void scanner_write_seek(FjScanner *scanner, sqlite3_str *sql) {
  const FjBoundSource *source = fj_scanner_source(scanner);
  sqlite3_str_appendall(sql, "SELECT ");
  fj_scanner_write_row(scanner, sql, scanner->order, scanner->direct);
  sqlite3_str_appendall(sql, " FROM ");
  if (scanner->rowids) sqlite3_str_appendall(sql, FJ_BATCH_TABLE " AS `fjoin.list` CROSS JOIN ");
  fj_scanner_write_source(scanner, sql);
  sqlite3_str_appendf(sql, " %s WHERE 1", source->indexed_by);
  fj_scanner_write_filters(scanner, sql);
  if (scanner->rowids) {
    sqlite3_str_appendall(sql, " AND `fjoin.list`.b0 = ");
    fj_scanner_write_field(scanner, sql, FJ_ROWID_FIELD);
  } else {
    sqlite3_str_appendf(sql, " %s", source->order_by);
  }
}

/* Bounds that can shorten the scan are repeated as terms of their own. None is an equality, so none
** gives SQLite a constant, and the CASE is right whether they are tested before it or after. */
static void scanner_write_scan(FjScanner *scanner, sqlite3_str *sql) {
  const FjBoundSource *source = fj_scanner_source(scanner);
  sqlite3_str_appendall(sql, "SELECT 1 FROM ");
  fj_scanner_write_source(scanner, sql);
  sqlite3_str_appendf(sql, " %s WHERE ", source->indexed_by);
  for (uint32_t r = 0; r < scanner->filter_count; r++) {
    const FjScanFilter *filter = &scanner->filters[r];
    if (filter->in_prefix || !scanner_can_seek(scanner, filter)) continue;
    assert(filter->comparison != FJ_EQ);
    scanner_write_filter(scanner, sql, r);
    sqlite3_str_appendall(sql, " AND ");
  }
  if (fj_scanner_is_narrowed(scanner)) {
    sqlite3_str_appendall(sql, "CASE WHEN 1");
    fj_scanner_write_filters(scanner, sql);
    sqlite3_str_appendall(sql, " THEN ");
  }
  fj_scanner_write_row(scanner, sql, scanner->order, scanner->direct);
  /* NOTNULL is quicker to test than truth. */
  sqlite3_str_appendf(sql, "%s NOTNULL %s", fj_scanner_is_narrowed(scanner) ? " END" : "",
                      source->order_by);
}

void fj_scanner_write_table(FjScanner *scanner, sqlite3_str *sql) {
  (scanner_seeks_rows(scanner) ? scanner_write_seek : scanner_write_scan)(scanner, sql);
}
