/* A table is scanned with fjoin_sink() in the WHERE clause, which computes expressions too. A query
** runs exactly as written, since asking for fewer columns could change its order, and its
** expressions are computed afterwards through a feed, like those of an fst file.
**
** The sink has effects, and SQLite may test the terms of a WHERE clause in any order, or put a
** constant from one into another. So whatever must come before a call of the sink is in the same
** CASE, or else the call is in the result, which is computed once for each row that passes. */
#include "ext/run/scanner.h"

#include "src/relation.h"
#ifdef FJOIN_FST
#include "ext/fst/screen.h"
#endif

static const FjSource *scanner_source(const FjScanner *scanner) {
  return &scanner->plan->description->sources[scanner->side];
}

static bool scanner_reads_table(const FjScanner *scanner) {
  const FjSourceKind kind = scanner_source(scanner)->kind;
  return kind == FJ_SOURCE_TABLE || kind == FJ_SOURCE_VIRTUAL;
}

void fj_scanner_write_field(const FjScanner *scanner, sqlite3_str *sql, uint32_t field) {
  const FjSource *source = scanner_source(scanner);
  sqlite3_str_appendf(sql, "`fjoin.source`.\"%w\"",
                      field == FJ_ROWID_FIELD ? source->rowid : source->fields[field].name);
}

void fj_scanner_write_source(const FjScanner *scanner, sqlite3_str *sql) {
  sqlite3_str_appendf(sql, "%s AS `fjoin.source`", scanner_source(scanner)->from);
}

static void scanner_write_column(void *state, sqlite3_str *sql, FjReference column) {
  fj_scanner_write_field(state, sql, column.field);
}

static void scanner_write_expression(FjScanner *scanner, sqlite3_str *sql, const FjNode *node) {
  if (scanner_reads_table(scanner)) {
    fj_node_write(node, sql, scanner_write_column, scanner);
  } else {
    fj_feed_write(&scanner->derived, sql, node);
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
static void scanner_write_row(FjScanner *scanner, sqlite3_str *sql, const uint32_t *raws,
                              uint32_t count) {
  const FjPlan *plan = scanner->plan;
  bool filtered = false;
  for (uint32_t c = 0; c < plan->description->condition_count; c++) {
    const FjCondition *condition = &plan->description->conditions[c];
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

/* Prepares the feed, and adds the fields that it needs to the plan. */
static void scanner_plan_derived(FjScanner *scanner) {
  FjPlan *plan = scanner->plan;
  const FjSidePlan *own = &plan->sides[scanner->side];
  scanner->computed = fj_arena_alloc(&plan->arena, own->raw_count, sizeof *scanner->computed);
  for (uint32_t r = 0; scanner->computed && r < own->raw_count; r++) {
    if (own->raws[r].field == FJ_NO_FIELD) scanner->computed[scanner->computed_count++] = r;
  }
  if (scanner->computed_count == 0) return;
  sqlite3_str *sql = sqlite3_str_new(plan->call->db);
  scanner_write_row(scanner, sql, scanner->computed, scanner->computed_count);
  fj_feed_prepare(&scanner->derived, plan->description, "on", sql);
  for (uint32_t s = 0; s < scanner->derived.width; s++) {
    fj_plan_raw_field(plan, scanner->side, scanner->derived.slots[s].reference.field);
  }
}

bool fj_scanner_init(FjScanner *scanner, FjPlan *plan, FjSide side) {
  *scanner = (FjScanner){.plan = plan, .side = side};
  scanner->derived.call = scanner->listed.call = plan->call;
  const bool table = scanner_reads_table(scanner);
  if (!table) scanner_plan_derived(scanner);
  const FjSidePlan *own = &plan->sides[side];
  scanner->order = fj_arena_alloc(&plan->arena, own->raw_count, sizeof *scanner->order);
  scanner->fields = fj_arena_alloc(&plan->arena, own->raw_count, sizeof *scanner->fields);
  scanner->columns = fj_arena_alloc(&plan->arena, own->raw_count, sizeof(FjColumn *));
  if (!fj_ok(&plan->call->context)) return false;
  /* With the last field first, SQLite parses each record's header in one go. */
  for (uint32_t field = scanner_source(scanner)->field_count; field-- > 0;) {
    if (own->raws_of_fields[field] > 0) {
      scanner->order[scanner->direct++] = own->raws_of_fields[field] - 1;
    }
  }
  for (uint32_t r = 0; table && r < own->raw_count; r++) {
    if (own->raws[r].field >= FJ_ROWID_FIELD) scanner->order[scanner->direct++] = r;
  }
  for (uint32_t i = 0; i < scanner->direct; i++) {
    scanner->fields[i] = own->raws[scanner->order[i]].field;
  }
  return true;
}

void fj_scanner_restart(FjScanner *scanner) {
  sqlite3_finalize(scanner->statement);
  scanner->statement = NULL;
  scanner->started = scanner->finished = false;
}

void fj_scanner_free(FjScanner *scanner) {
  fj_scanner_restart(scanner);
  fj_sieve_free(scanner->sieve);
  fj_column_free(&scanner->plan->call->context, &scanner->positions);
  fj_feed_free(&scanner->listed);
  fj_feed_free(&scanner->derived);
#ifdef FJOIN_FST
  fj_fst_close(scanner->file);
#endif
}

static void scanner_write_restriction(const FjScanner *scanner, sqlite3_str *sql, uint32_t r) {
  const FjRestriction *restriction = &scanner->restrictions[r];
  fj_scanner_write_field(scanner, sql, restriction->field);
  sqlite3_str_appendf(sql, " %s ?%u COLLATE \"%w\"", fj_comparison_text(restriction->comparison),
                      r + 1, restriction->collation);
}

/* A number or a blob can match a pattern though it is outside the prefix's range of text. They sort
** before and after all text, so an index can still find the rows. */
static void scanner_write_prefix(const FjScanner *scanner, sqlite3_str *sql, uint32_t r) {
  static const char *const beyond_text[] = {"< ''", ">= x''"};
  const FjRestriction *lower = &scanner->restrictions[r];
  assert(lower->comparison == FJ_GE && r + 1 < scanner->restriction_count && lower[1].in_prefix);
  sqlite3_str_appendall(sql, "(");
  scanner_write_restriction(scanner, sql, r);
  sqlite3_str_appendall(sql, " AND ");
  scanner_write_restriction(scanner, sql, r + 1);
  const bool has_numbers =
      fj_source_field(scanner_source(scanner), lower->field)->affinity != FJ_AFFINITY_TEXT;
  for (size_t i = has_numbers ? 0 : 1; i < FJ_COUNT(beyond_text); i++) {
    sqlite3_str_appendall(sql, " OR ");
    fj_scanner_write_field(scanner, sql, lower->field);
    sqlite3_str_appendf(sql, " %s COLLATE \"%w\"", beyond_text[i], lower->collation);
  }
  sqlite3_str_appendall(sql, ")");
}

void fj_scanner_write_restrictions(const FjScanner *scanner, sqlite3_str *sql) {
  for (uint32_t r = 0; r < scanner->restriction_count; r++) {
    sqlite3_str_appendall(sql, " AND ");
    if (scanner->restrictions[r].in_prefix) {
      scanner_write_prefix(scanner, sql, r++);
    } else {
      scanner_write_restriction(scanner, sql, r);
    }
  }
  if (!scanner->sieve) return;
  sqlite3_str_appendf(sql, " AND " FJ_SIEVE_FUNCTION "(?%u, ", scanner->restriction_count + 1);
  fj_scanner_write_field(scanner, sql, scanner->sieve->field);
  sqlite3_str_appendall(sql, ") ISNULL");
}

bool fj_scanner_bind_restrictions(const FjScanner *scanner, sqlite3_stmt *statement) {
  FjCall *call = scanner->plan->call;
  for (uint32_t r = 0; r < scanner->restriction_count && fj_ok(&call->context); r++) {
    const int code = sqlite3_bind_value(statement, (int)r + 1, scanner->restrictions[r].value);
    if (code != SQLITE_OK) fj_call_fail(call, code, NULL);
  }
  if (scanner->sieve && fj_ok(&call->context)) {
    fj_sieve_bind(scanner->sieve, statement, (int)scanner->restriction_count + 1);
  }
  return fj_ok(&call->context);
}

/* A table's size is taken from its first and last rowids. */
uint32_t fj_scanner_source_size(FjScanner *scanner) {
  FjCall *call = scanner->plan->call;
  const FjSource *source = scanner_source(scanner);
  if (scanner->estimated || source->kind != FJ_SOURCE_TABLE || !source->rowid) {
    return scanner->estimate;
  }
  sqlite3_stmt *statement = fj_call_prepare(
      call, source->label, "SELECT (SELECT max(%s) FROM %s) - (SELECT min(%s) FROM %s) + 1",
      source->rowid, source->from, source->rowid, source->from);
  const double span =
      fj_call_step(call, source->label, statement) ? sqlite3_column_double(statement, 0) : 0;
  sqlite3_finalize(statement);
  scanner->estimated = true;
  return scanner->estimate = span > 0 ? (uint32_t)FJ_MIN(span, FJ_MAX_ROWS) : 0;
}

uint32_t fj_scanner_estimate(FjScanner *scanner) {
  return fj_scanner_is_narrowed(scanner) ? 0 : fj_scanner_source_size(scanner);
}

/* Whether the table's own order can take SQLite straight to the rows that a restriction allows. */
static bool scanner_can_seek(const FjScanner *scanner, const FjRestriction *restriction) {
  return restriction->field == FJ_ROWID_FIELD ||
         restriction->field == scanner_source(scanner)->leading_field;
}

static bool scanner_seeks_rows(const FjScanner *scanner) {
  bool seeks = scanner->rowids != NULL;
  for (uint32_t r = 0; r < scanner->restriction_count; r++) {
    const FjRestriction *restriction = &scanner->restrictions[r];
    seeks |= restriction->comparison == FJ_EQ && scanner_can_seek(scanner, restriction);
  }
  return seeks;
}

/* For a few rows, each of which takes a step. The left table of a CROSS JOIN sets their order. */
static void scanner_write_seek(FjScanner *scanner, sqlite3_str *sql) {
  const FjSource *source = scanner_source(scanner);
  sqlite3_str_appendall(sql, "SELECT ");
  scanner_write_row(scanner, sql, scanner->order, scanner->direct);
  sqlite3_str_appendall(sql, " FROM ");
  if (scanner->rowids) sqlite3_str_appendall(sql, FJ_FEED_TABLE " AS `fjoin.list` CROSS JOIN ");
  fj_scanner_write_source(scanner, sql);
  sqlite3_str_appendf(sql, " %s WHERE 1", source->indexed_by);
  fj_scanner_write_restrictions(scanner, sql);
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
  const FjSource *source = scanner_source(scanner);
  sqlite3_str_appendall(sql, "SELECT 1 FROM ");
  fj_scanner_write_source(scanner, sql);
  sqlite3_str_appendf(sql, " %s WHERE ", source->indexed_by);
  for (uint32_t r = 0; r < scanner->restriction_count; r++) {
    const FjRestriction *restriction = &scanner->restrictions[r];
    if (restriction->in_prefix || !scanner_can_seek(scanner, restriction)) continue;
    assert(restriction->comparison != FJ_EQ);
    scanner_write_restriction(scanner, sql, r);
    sqlite3_str_appendall(sql, " AND ");
  }
  if (fj_scanner_is_narrowed(scanner)) {
    sqlite3_str_appendall(sql, "CASE WHEN 1");
    fj_scanner_write_restrictions(scanner, sql);
    sqlite3_str_appendall(sql, " THEN ");
  }
  scanner_write_row(scanner, sql, scanner->order, scanner->direct);
  /* NOTNULL is quicker to test than truth. */
  sqlite3_str_appendf(sql, "%s NOTNULL %s", fj_scanner_is_narrowed(scanner) ? " END" : "",
                      source->order_by);
}

static void scanner_start_table(FjScanner *scanner) {
  FjCall *call = scanner->plan->call;
  sqlite3_str *sql = sqlite3_str_new(call->db);
  (scanner_seeks_rows(scanner) ? scanner_write_seek : scanner_write_scan)(scanner, sql);
  scanner->statement = fj_call_prepare_built(call, scanner_source(scanner)->label, sql);
  fj_scanner_bind_restrictions(scanner, scanner->statement);
  if (scanner->rowids) fj_feed_show(&scanner->listed, *scanner->rowids);
}

/* An authorizer can turn the sink into NULL, which would make every table look empty. */
static void scanner_verify_sink(const FjScanner *scanner) {
  FjSink sink = {.call = scanner->plan->call, .most_rows = 1};
  sqlite3_stmt *statement = fj_call_prepare(sink.call, NULL, "SELECT fjoin_sink()");
  fj_sink_step(&sink, NULL, statement);
  sqlite3_finalize(statement);
  if (sink.rows == 0) fj_sink_refused(sink.call);
}

static uint32_t scanner_fetch_sql(FjScanner *scanner, uint32_t rows) {
  FjCall *call = scanner->plan->call;
  const FjSource *source = scanner_source(scanner);
  if (!scanner->started && scanner_reads_table(scanner)) {
    scanner_start_table(scanner);
  } else if (!scanner->started) {
    scanner->statement = fj_call_prepare(call, source->label, "%s", source->query);
  }
  FjSink sink = {.call = call, .columns = scanner->columns, .width = scanner->direct};
  if (!fj_sink_begin(&sink, rows, (int64_t)fj_batch_bytes(&call->context))) return 0;
  FjFeed *const outer = call->connection->feed;
  call->connection->feed = scanner->rowids && !scanner->started ? &scanner->listed : NULL;
  const bool sunk = scanner_reads_table(scanner);
  do {
    scanner->finished =
        !(sunk ? fj_sink_step(&sink, source->label, scanner->statement)
               : fj_sink_drain(&sink, source->label, scanner->statement, scanner->fields));
  } while (!scanner->finished && !fj_sink_is_full(&sink));
  call->connection->feed = outer;
  if (sunk && !scanner->started && sink.rows == 0) scanner_verify_sink(scanner);
  return sink.rows;
}

#ifdef FJOIN_FST
static uint32_t scanner_fetch_file(FjScanner *scanner, FjColumn *const *columns, uint32_t rows) {
  FjContext *context = &scanner->plan->call->context;
  const FjSource *source = scanner_source(scanner);
  if (!scanner->file) scanner->file = fj_fst_open_screened(context, source->path);
  if (!scanner->file) return 0;
  if (fj_fst_column_count(scanner->file) != source->field_count) {
    return fj_fail(context, FJ_ERROR, "%s: the file has just been replaced; try again",
                   source->label);
  }
  const uint64_t first = scanner->file_row;
  scanner->estimate = (uint32_t)FJ_MIN(fj_fst_rows(scanner->file), FJ_MAX_ROWS);
  rows = (uint32_t)FJ_MIN(rows, fj_fst_rows(scanner->file) - first);
  fj_fst_read(scanner->file, first, rows, scanner->direct, scanner->fields, scanner->columns);
  const uint32_t rowid = scanner->plan->sides[scanner->side].raws_of_fields[source->field_count];
  for (uint32_t i = 1; rowid > 0 && i <= rows; i++) {
    fj_column_append(context, columns[rowid - 1],
                     (FjValue){FJ_INTEGER, .integer = (int64_t)(first + i)});
  }
  scanner->file_row += rows;
  scanner->finished = scanner->file_row == fj_fst_rows(scanner->file);
  return rows;
}
#endif

static void scanner_derive(FjScanner *scanner, FjColumn *const *columns, uint32_t rows) {
  FjFeed *feed = &scanner->derived;
  FjSink sink = {.call = feed->call, .columns = scanner->columns + scanner->direct};
  for (; sink.width < scanner->computed_count; sink.width++) {
    sink.columns[sink.width] = columns[scanner->computed[sink.width]];
  }
  for (uint32_t s = 0; s < feed->width; s++) {
    const uint32_t raw =
        fj_plan_raw_field(scanner->plan, scanner->side, feed->slots[s].reference.field);
    feed->slots[s].column = fj_column_slice(columns[raw], columns[raw]->rows - rows, rows);
  }
  feed->count = rows;
  if (fj_sink_begin(&sink, rows, INT64_MAX)) fj_feed_test(feed, "on", &sink, NULL);
}

uint32_t fj_scanner_next(FjScanner *scanner, FjColumn *const *columns, uint32_t rows) {
  const FjContext *context = &scanner->plan->call->context;
  if (scanner->finished || !fj_ok(context)) return 0;
  for (uint32_t i = 0; i < scanner->direct; i++) scanner->columns[i] = columns[scanner->order[i]];
#ifdef FJOIN_FST
  rows = scanner_source(scanner)->kind == FJ_SOURCE_FST ? scanner_fetch_file(scanner, columns, rows)
                                                        : scanner_fetch_sql(scanner, rows);
#else
  rows = scanner_fetch_sql(scanner, rows);
#endif
  scanner->started = true;
  if (rows > 0 && scanner->derived.statement && fj_ok(context)) {
    scanner_derive(scanner, columns, rows);
  }
  return fj_ok(context) ? rows : 0;
}
