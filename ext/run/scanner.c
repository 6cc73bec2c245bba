/* A table is scanned with fjoin_sink() in the WHERE clause, which computes expressions too. A query
** runs exactly as written, since asking for fewer columns could change its order, and its
** expressions are computed afterwards through a feed, like those of an fst file. */
#include "ext/run/scanner.h"

#include "src/relation.h"
#ifdef FJOIN_FST
#include "src/fst/file.h"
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

/* A filter also guards the expressions, which may fail on the rows that it rejects. */
static void scanner_write_raw(FjScanner *scanner, sqlite3_str *sql, const FjRaw *raw) {
  const FjDescription *description = scanner->plan->description;
  if (raw->field != FJ_NO_FIELD) {
    fj_scanner_write_field(scanner, sql, raw->field);
    return;
  }
  const char *lead = "CASE WHEN ";
  for (uint32_t c = 0; c < description->condition_count; c++) {
    const FjCondition *condition = &description->conditions[c];
    if (condition->kind != FJ_CONDITION_FILTER || condition->side != scanner->side) continue;
    sqlite3_str_appendall(sql, lead);
    scanner_write_expression(scanner, sql, condition->predicate);
    lead = " AND ";
  }
  const bool guarded = scanner->plan->sides[scanner->side].filter != FJ_NO_COLUMN;
  if (guarded) sqlite3_str_appendall(sql, raw->expression ? " THEN " : " THEN 1 ELSE 0");
  if (raw->expression) scanner_write_expression(scanner, sql, raw->expression);
  if (guarded) sqlite3_str_appendall(sql, " END");
}

static void scanner_write_raws(FjScanner *scanner, sqlite3_str *sql) {
  for (uint32_t i = 0; i < scanner->direct; i++) {
    if (i > 0) sqlite3_str_appendall(sql, ", ");
    scanner_write_raw(scanner, sql, &scanner->plan->sides[scanner->side].raws[scanner->order[i]]);
  }
}

/* Prepares the feed, and adds the fields that it needs to the plan. */
static void scanner_plan_derived(FjScanner *scanner) {
  FjPlan *plan = scanner->plan;
  const FjSidePlan *own = &plan->sides[scanner->side];
  sqlite3_str *sql = NULL;
  for (uint32_t r = 0; r < own->raw_count; r++) {
    if (own->raws[r].field != FJ_NO_FIELD) continue;
    const char *lead = sql ? ", " : "fjoin_sink(";
    if (!sql) sql = sqlite3_str_new(plan->call->db);
    sqlite3_str_appendall(sql, lead);
    scanner_write_raw(scanner, sql, &own->raws[r]);
  }
  if (!sql) return;
  sqlite3_str_appendall(sql, ")");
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
    scanner->fields[i] = table ? i : own->raws[scanner->order[i]].field;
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

void fj_scanner_write_restrictions(const FjScanner *scanner, sqlite3_str *sql) {
  for (uint32_t r = 0; r < scanner->restriction_count; r++) {
    const FjRestriction *restriction = &scanner->restrictions[r];
    sqlite3_str_appendall(sql, " AND ");
    fj_scanner_write_field(scanner, sql, restriction->field);
    sqlite3_str_appendf(sql, " %s ?%u COLLATE \"%w\"", fj_comparison_text(restriction->comparison),
                        r + 1, restriction->collation);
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
  return scanner->estimate = (uint32_t)FJ_MIN(span, FJ_MAX_ROWS);
}

uint32_t fj_scanner_estimate(FjScanner *scanner) {
  return fj_scanner_is_narrowed(scanner) ? 0 : fj_scanner_source_size(scanner);
}

static bool scanner_uses_sink(const FjScanner *scanner) {
  const int most = sqlite3_limit(scanner->plan->call->db, SQLITE_LIMIT_FUNCTION_ARG, -1);
  return scanner_reads_table(scanner) && scanner->direct <= (uint32_t)most;
}

static void scanner_start_table(FjScanner *scanner) {
  FjCall *call = scanner->plan->call;
  const FjSource *source = scanner_source(scanner);
  const bool sink = scanner_uses_sink(scanner);
  sqlite3_str *sql = sqlite3_str_new(call->db);
  sqlite3_str_appendall(sql, sink ? "SELECT 1" : "SELECT ");
  if (!sink) scanner_write_raws(scanner, sql);
  sqlite3_str_appendall(sql, " FROM ");
  if (scanner->rowids) sqlite3_str_appendall(sql, FJ_FEED_TABLE " AS `fjoin.list` CROSS JOIN ");
  fj_scanner_write_source(scanner, sql);
  sqlite3_str_appendf(sql, " %s WHERE 1", source->in_order);
  if (scanner->rowids) {
    sqlite3_str_appendall(sql, " AND `fjoin.list`.b0 = ");
    fj_scanner_write_field(scanner, sql, FJ_ROWID_FIELD);
  }
  /* SQLite tests the terms in the order written. Were it not to, the outer query would still drop
  ** the extra rows. */
  fj_scanner_write_restrictions(scanner, sql);
  if (sink) {
    sqlite3_str_appendall(sql, " AND fjoin_sink(");
    scanner_write_raws(scanner, sql);
    sqlite3_str_appendall(sql, ") NOTNULL"); /* which is quicker to test than truth */
  }
  scanner->statement = fj_call_prepare_built(call, source->label, sql);
  fj_scanner_bind_restrictions(scanner, scanner->statement);
  if (scanner->rowids) fj_feed_show(&scanner->listed, *scanner->rowids);
}

/* An authorizer can turn the sink into NULL, which would make every table look empty. */
static void scanner_verify_sink(const FjScanner *scanner) {
  FjSink sink = {.call = scanner->plan->call, .most_rows = 1};
  sqlite3_stmt *statement = fj_call_prepare(sink.call, NULL, "SELECT fjoin_sink()");
  fj_sink_step(&sink, NULL, statement);
  sqlite3_finalize(statement);
  if (sink.rows == 0) fj_sink_refused(&sink);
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
  const bool sunk = scanner_uses_sink(scanner);
  scanner->finished =
      !(sunk ? fj_sink_step(&sink, source->label, scanner->statement)
             : fj_sink_drain(&sink, source->label, scanner->statement, scanner->fields));
  call->connection->feed = outer;
  if (sunk && !scanner->started && sink.rows == 0) scanner_verify_sink(scanner);
  return sink.rows;
}

#ifdef FJOIN_FST
static uint32_t scanner_fetch_file(FjScanner *scanner, FjColumn *const *columns, uint32_t rows) {
  FjContext *context = &scanner->plan->call->context;
  const FjSource *source = scanner_source(scanner);
  if (!scanner->file) scanner->file = fj_fst_open(context, source->path);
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
  const FjSidePlan *own = &scanner->plan->sides[scanner->side];
  for (uint32_t r = 0; r < own->raw_count; r++) {
    if (own->raws[r].field == FJ_NO_FIELD) sink.columns[sink.width++] = columns[r];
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
