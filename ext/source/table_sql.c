/* The sink has effects, and SQLite may test the terms of a WHERE clause in any order, or put a
** constant from one into another. So whatever must come before a call of the sink is in the same
** CASE, or else the call is in the result, which is computed once for each row that passes. */
#include "ext/source/table_sql.h"

#include "ext/common/names.h"

void fj_table_write_field(const FjSource *source, sqlite3_str *sql, uint32_t field) {
  sqlite3_str_appendf(sql, "`fjoin.source`.\"%w\"",
                      field == FJ_ROWID_FIELD ? source->bound->rowid
                                              : source->bound->fields[field].name);
}

/* The left table of a CROSS JOIN is the outer loop, and so sets the order of the rows. */
void fj_table_write_from(const FjSource *source, sqlite3_str *sql, bool listed) {
  sqlite3_str_appendf(sql, " FROM %s%s AS `fjoin.source`",
                      listed ? FJ_BATCH_TABLE " AS `fjoin.list` CROSS JOIN " : "",
                      source->bound->from);
}

/* The raw values that one row gives the sink. */
typedef struct SinkRow {
  const FjSource *source;
  FjBatchTable *fields;
  const uint32_t *raws;
  bool passes; /* the side's filters */
} SinkRow;

static void scan_write_column(void *row, sqlite3_str *sql, FjReference column) {
  fj_table_write_field(((const SinkRow *)row)->source, sql, column.field);
}

static void scan_write_expression(SinkRow *row, sqlite3_str *sql, const FjNode *node) {
  if (row->fields) {
    fj_batch_table_write(row->fields, sql, node);
  } else {
    fj_node_write(node, sql, scan_write_column, row);
  }
}

/* The expressions are not computed for a row that the filters reject, since they may fail on it. */
static void scan_write_raw(void *state, sqlite3_str *sql, uint32_t column) {
  SinkRow *row = state;
  const FjRaw *raw = &row->source->own->raws[row->raws[column]];
  if (raw->field != FJ_NO_FIELD) {
    fj_table_write_field(row->source, sql, raw->field);
  } else if (!raw->expression) {
    sqlite3_str_appendf(sql, "%d", row->passes);
  } else if (row->passes) {
    scan_write_expression(row, sql, raw->expression);
  } else {
    sqlite3_str_appendall(sql, "NULL");
  }
}

/* Appends the side's filters, after CASE WHEN and up to THEN, and returns whether it has any. */
static bool scan_write_case(SinkRow *row, sqlite3_str *sql) {
  const FjBoundJoin *join = row->source->plan->join;
  bool filtered = false;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    if (condition->kind != FJ_CONDITION_FILTER || condition->side != row->source->side) continue;
    sqlite3_str_appendall(sql, filtered ? " AND " : "CASE WHEN ");
    scan_write_expression(row, sql, condition->predicate);
    filtered = true;
  }
  if (filtered) sqlite3_str_appendall(sql, " THEN ");
  return filtered;
}

/* Each filter is written once, because one such as random() < 0 differs each time that it runs. */
void fj_table_write_row(const FjSource *source, sqlite3_str *sql, FjBatchTable *fields) {
  const uint32_t first = fields ? source->own->direct : 0;
  const uint32_t count = source->own->raw_count - first;
  SinkRow row = {source, fields, source->own->order + first, .passes = true};
  const bool filtered = scan_write_case(&row, sql);
  fj_sink_write(source->call, sql, count, scan_write_raw, &row);
  if (!filtered) return;
  row.passes = false;
  sqlite3_str_appendall(sql, " ELSE ");
  fj_sink_write(source->call, sql, count, scan_write_raw, &row);
  sqlite3_str_appendall(sql, " END");
}

void fj_table_write_raw_query(const FjSource *source, sqlite3_str *sql, uint32_t raw) {
  SinkRow row = {source, NULL, &raw, .passes = true};
  sqlite3_str_appendall(sql, "SELECT ");
  const bool filtered = source->own->raws[raw].field == FJ_NO_FIELD && scan_write_case(&row, sql);
  scan_write_raw(&row, sql, 0);
  if (filtered) {
    row.passes = false;
    sqlite3_str_appendall(sql, " ELSE ");
    scan_write_raw(&row, sql, 0);
    sqlite3_str_appendall(sql, " END");
  }
  fj_table_write_from(source, sql, false);
  sqlite3_str_appendf(sql, " %s", source->bound->indexed_by);
}

/* The newer releases of SQLite use no index for an OR that has a COLLATE, so none is written where
** the column's own will do. */
void fj_table_write_collation(const FjSource *source, sqlite3_str *sql, uint32_t field,
                              const char *collation) {
  const char *own = fj_bound_field(source->bound, field)->collation;
  if (own && !fj_same_name(own, collation)) {
    sqlite3_str_appendf(sql, " COLLATE \"%w\"", collation);
  }
}

/* The scan filters' parameters follow the user's own, and then come the semi-join filters'. */
static uint32_t scan_parameter(const FjSource *source, uint32_t r) {
  return source->plan->join->value_count + r + 1;
}

static void scan_write_filter(const FjSource *source, sqlite3_str *sql, uint32_t r) {
  const FjOuterTerm *filter = &source->own->scan_filters[r];
  fj_table_write_field(source, sql, filter->column);
  sqlite3_str_appendf(sql, " %s ?%u", fj_comparison_text(filter->comparison),
                      scan_parameter(source, r));
  fj_table_write_collation(source, sql, filter->column, filter->collation);
}

/* A number or a blob can match a pattern though it is outside the prefix's range of text. They sort
** before and after all text, so an index can still find the rows. */
static void scan_write_prefix(const FjSource *source, sqlite3_str *sql, uint32_t r) {
  static const char *const beyond_text[] = {" < ''", " >= x''"};
  const FjOuterTerm *lower = &source->own->scan_filters[r];
  assert(lower->comparison == FJ_GE && r + 1 < source->pushdown.filter_count &&
         lower[1].origin == FJ_ORIGIN_PREFIX);
  sqlite3_str_appendall(sql, "(");
  scan_write_filter(source, sql, r);
  sqlite3_str_appendall(sql, " AND ");
  scan_write_filter(source, sql, r + 1);
  const bool has_numbers =
      fj_bound_field(source->bound, lower->column)->affinity != FJ_AFFINITY_TEXT;
  for (size_t i = has_numbers ? 0 : 1; i < FJ_COUNT(beyond_text); i++) {
    sqlite3_str_appendall(sql, " OR ");
    fj_table_write_field(source, sql, lower->column);
    sqlite3_str_appendall(sql, beyond_text[i]);
    fj_table_write_collation(source, sql, lower->column, lower->collation);
  }
  sqlite3_str_appendall(sql, ")");
}

void fj_table_write_filters(const FjSource *source, sqlite3_str *sql) {
  for (uint32_t r = 0; r < source->pushdown.filter_count; r++) {
    sqlite3_str_appendall(sql, " AND ");
    if (source->own->scan_filters[r].origin == FJ_ORIGIN_PREFIX) {
      scan_write_prefix(source, sql, r++);
    } else {
      scan_write_filter(source, sql, r);
    }
  }
  uint32_t r = source->pushdown.filter_count;
  for (const FjSemijoinFilter *each = source->pushdown.semijoins; each; each = each->next) {
    sqlite3_str_appendf(sql, " AND " FJ_SEMIJOIN_FUNCTION "(?%u, ", scan_parameter(source, r++));
    fj_table_write_field(source, sql, each->field);
    sqlite3_str_appendall(sql, ") ISNULL");
  }
}

bool fj_table_bind_filters(const FjSource *source, sqlite3_stmt *statement) {
  FjCall *call = source->call;
  fj_bind_values(call, source->plan->join, statement);
  for (uint32_t r = 0; r < source->pushdown.filter_count && fj_ok(&call->context); r++) {
    const int code = sqlite3_bind_value(statement, (int)scan_parameter(source, r),
                                        source->own->scan_filters[r].value);
    if (code != SQLITE_OK) fj_call_fail(call, code, NULL);
  }
  uint32_t r = source->pushdown.filter_count;
  for (FjSemijoinFilter *each = source->pushdown.semijoins; each && fj_ok(&call->context);
       each = each->next) {
    sqlite3_bind_pointer(statement, (int)scan_parameter(source, r++), each, FJ_SEMIJOIN_FUNCTION,
                         NULL);
  }
  return fj_ok(&call->context);
}

/* Whether the table's own order can take SQLite straight to the rows that a scan filter allows. */
static bool scan_can_seek(const FjSource *source, const FjOuterTerm *filter) {
  return filter->column == FJ_ROWID_FIELD || filter->column == source->bound->leading_field;
}

static uint32_t scan_first_range_parameter(const FjSource *source) {
  uint32_t r = source->pushdown.filter_count;
  for (const FjSemijoinFilter *each = source->pushdown.semijoins; each; each = each->next) r++;
  return scan_parameter(source, r);
}

/* A range adds two parameters and a level to the condition, which must not be what passes a limit. */
bool fj_table_can_range(const FjSource *source) {
  enum { AMPLE_DEPTH = 2 * FJ_MAX_EXPRESSION_DEPTH };
  sqlite3 *db = source->call->db;
  const int depth = sqlite3_limit(db, SQLITE_LIMIT_EXPR_DEPTH, -1);
  bool can =
      source->bound->kind == FJ_SOURCE_TABLE && source->bound->rowid && *source->bound->order_by &&
      !fj_source_is_listed(source) &&
      (depth == 0 || depth >= AMPLE_DEPTH + (int)source->pushdown.filter_count) &&
      (int)scan_first_range_parameter(source) < sqlite3_limit(db, SQLITE_LIMIT_VARIABLE_NUMBER, -1);
  for (uint32_t r = 0; can && r < source->pushdown.filter_count; r++) {
    can = !scan_can_seek(source, &source->own->scan_filters[r]);
  }
  return can;
}

void fj_table_bind_range(const FjSource *source, sqlite3_stmt *statement, int64_t first,
                         int64_t last) {
  const int at = (int)scan_first_range_parameter(source);
  sqlite3_bind_int64(statement, at, first);
  if (at < sqlite3_bind_parameter_count(statement)) sqlite3_bind_int64(statement, at + 1, last);
}

/* SQLite counts the rows of a full scan, and for a scan of a range only the instructions that it
** has run. */
uint32_t fj_table_skipped(const FjSource *source, sqlite3_stmt *statement, uint32_t given) {
  enum { STEPS_PER_ROW = 16, STEPS_PER_VALUE = 2 };
  if (!fj_source_is_filtered(source)) return 0;
  const uint32_t rows =
      (uint32_t)sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_FULLSCAN_STEP, 1);
  const uint32_t steps = (uint32_t)sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 1);
  const uint32_t passed =
      rows > 0 ? rows : steps / (STEPS_PER_ROW + STEPS_PER_VALUE * source->own->direct);
  return passed - FJ_MIN(passed, given);
}

/* For a few rows, each of which takes a step. */
static void scan_write_seek(const FjSource *source, sqlite3_str *sql) {
  sqlite3_str_appendall(sql, "SELECT ");
  fj_table_write_row(source, sql, NULL);
  fj_table_write_from(source, sql, source->pushdown.has_rowids);
  sqlite3_str_appendf(sql, " %s WHERE 1", source->bound->indexed_by);
  fj_table_write_filters(source, sql);
  if (source->pushdown.has_rowids) {
    sqlite3_str_appendall(sql, " AND `fjoin.list`.b0 = ");
    fj_table_write_field(source, sql, FJ_ROWID_FIELD);
  } else {
    sqlite3_str_appendf(sql, " %s", source->bound->order_by);
  }
}

/* Bounds that can shorten the scan are repeated as terms of their own. None is an equality, so none
** gives SQLite a constant, and the CASE is right whether they are tested before it or after. */
static void scan_write_all_rows(const FjSource *source, sqlite3_str *sql, FjRowidRange range) {
  sqlite3_str_appendall(sql, "SELECT ");
  if (fj_table_can_range(source)) {
    fj_table_write_field(source, sql, FJ_ROWID_FIELD);
  } else {
    sqlite3_str_appendall(sql, "1");
  }
  fj_table_write_from(source, sql, false);
  sqlite3_str_appendf(sql, " %s WHERE ", source->bound->indexed_by);
  if (range != FJ_ALL_ROWIDS) {
    const uint32_t first = scan_first_range_parameter(source);
    fj_table_write_field(source, sql, FJ_ROWID_FIELD);
    sqlite3_str_appendf(sql,
                        range == FJ_ROWIDS_BETWEEN ? " BETWEEN ?%u AND ?%u AND " : " >= ?%u AND ",
                        first, first + 1);
  }
  for (uint32_t r = 0; r < source->pushdown.filter_count; r++) {
    const FjOuterTerm *filter = &source->own->scan_filters[r];
    if (filter->origin == FJ_ORIGIN_PREFIX || !scan_can_seek(source, filter)) continue;
    assert(filter->comparison != FJ_EQ);
    scan_write_filter(source, sql, r);
    sqlite3_str_appendall(sql, " AND ");
  }
  if (fj_source_is_filtered(source)) {
    sqlite3_str_appendall(sql, "CASE WHEN 1");
    fj_table_write_filters(source, sql);
    sqlite3_str_appendall(sql, " THEN ");
  }
  fj_table_write_row(source, sql, NULL);
  /* NOTNULL is quicker to test than truth. */
  sqlite3_str_appendf(sql, "%s NOTNULL %s", fj_source_is_filtered(source) ? " END" : "",
                      source->bound->order_by);
}

/* A result column cannot depend on another, so no expression could wait for the filters' verdict. */
bool fj_table_can_list(const FjSource *source, uint32_t width) {
  enum { COLUMNS_PER_SLOT = 4 };
  const FjSidePlan *own = source->own;
  const FjCall *call = source->call;
  for (uint32_t r = 0; own->filter != FJ_NO_COLUMN && r < own->raw_count; r++) {
    if (own->raws[r].expression) return false;
  }
  const uint32_t columns = (uint32_t)sqlite3_limit(call->db, SQLITE_LIMIT_COLUMN, -1);
  const uint32_t slots = call->connection->slot_count;
  return *source->bound->order_by && own->raw_count <= columns &&
         width <= (slots > 0 ? slots : columns / COLUMNS_PER_SLOT) &&
         width <= (uint32_t)sqlite3_limit(call->db, SQLITE_LIMIT_VARIABLE_NUMBER, -1);
}

static void scan_write_in_list(const FjSource *source, sqlite3_str *sql) {
  const FjKeyList *list = &source->pushdown.list;
  for (uint32_t i = 0; i < list->width; i++) {
    sqlite3_str_appendall(sql, i == 0 ? "(" : ", ");
    fj_table_write_field(source, sql, list->fields[i]);
    fj_table_write_collation(source, sql, list->fields[i], list->collations[i]);
  }
  for (uint32_t i = 0; i < list->width; i++) {
    sqlite3_str_appendf(sql, "%s+b%u", i == 0 ? ") IN (SELECT " : ", ", i);
  }
  sqlite3_str_appendall(sql, " FROM " FJ_BATCH_TABLE ")");
}

/* An IN on several fields may use only a part of an index, and may read its subquery twice, which
** the batch table does not allow. Such a list has values that are stored in those fields, so no
** affinity makes two of its distinct rows find the same row. */
static void scan_write_join_with_list(const FjSource *source, sqlite3_str *sql) {
  const FjKeyList *list = &source->pushdown.list;
  for (uint32_t i = 0; i < list->width; i++) {
    sqlite3_str_appendf(sql, "%s+b%u COLLATE \"%w\" AS `fjoin.%u`",
                        i == 0 ? " FROM (SELECT DISTINCT " : ", ", i, list->collations[i], i);
  }
  sqlite3_str_appendf(sql, " FROM " FJ_BATCH_TABLE ") CROSS JOIN %s AS `fjoin.source`",
                      source->bound->from);
  for (uint32_t i = 0; i < list->width; i++) {
    sqlite3_str_appendall(sql, i == 0 ? " WHERE " : " AND ");
    fj_table_write_field(source, sql, list->fields[i]);
    fj_table_write_collation(source, sql, list->fields[i], list->collations[i]);
    sqlite3_str_appendf(sql, " = `fjoin.%u`", i);
  }
}

/* SQLite may find these rows by any index and sort them afterwards, so they cannot go to the sink,
** and are the statement's result instead. */
static void scan_write_listed(const FjSource *source, sqlite3_str *sql) {
  SinkRow row = {source, NULL, source->own->order, .passes = true};
  for (uint32_t c = 0; c < source->own->raw_count; c++) {
    sqlite3_str_appendall(sql, c == 0 ? "SELECT " : ", ");
    if (row.raws[c] == source->own->filter && scan_write_case(&row, sql)) {
      sqlite3_str_appendall(sql, "1 ELSE 0 END");
    } else {
      scan_write_raw(&row, sql, c);
    }
  }
  if (source->pushdown.list.width > 1) {
    scan_write_join_with_list(source, sql);
  } else {
    fj_table_write_from(source, sql, false);
    sqlite3_str_appendall(sql, " WHERE ");
    scan_write_in_list(source, sql);
  }
  fj_table_write_filters(source, sql);
  sqlite3_str_appendf(sql, " %s", source->bound->order_by);
}

void fj_table_write_verdicts(const FjSource *source, sqlite3_str *sql) {
  sqlite3_str_appendall(sql, "SELECT 1");
  fj_table_write_filters(source, sql);
  sqlite3_str_appendall(sql, ", ");
  if (source->pushdown.has_rowids) {
    fj_table_write_field(source, sql, FJ_ROWID_FIELD);
  } else if (source->pushdown.list.width > 0) {
    scan_write_in_list(source, sql);
  } else {
    sqlite3_str_appendall(sql, "1");
  }
  fj_table_write_from(source, sql, false);
  sqlite3_str_appendf(sql, " %s %s", source->bound->indexed_by, source->bound->order_by);
}

void fj_table_write_scan(const FjSource *source, sqlite3_str *sql, FjRowidRange range) {
  assert(range == FJ_ALL_ROWIDS || fj_table_can_range(source));
  if (source->pushdown.list.width > 0) {
    scan_write_listed(source, sql);
    return;
  }
  bool seeks = source->pushdown.has_rowids;
  for (uint32_t r = 0; r < source->pushdown.filter_count; r++) {
    const FjOuterTerm *filter = &source->own->scan_filters[r];
    seeks |= filter->comparison == FJ_EQ && scan_can_seek(source, filter);
  }
  if (seeks) {
    scan_write_seek(source, sql);
  } else {
    scan_write_all_rows(source, sql, range);
  }
}
