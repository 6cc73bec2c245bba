/* A table is scanned with fjoin_sink() in the WHERE clause, which computes expressions too. A query
** runs exactly as written, since asking for fewer columns could change its order, and its
** expressions are computed afterwards through a feed, like those of an fst file. */
#include "ext/source/scanner.h"

#include "src/storage/relation.h"
#ifdef FJOIN_FST
#include "ext/fst/screen.h"
#endif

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
  fj_scanner_write_row(scanner, sql, scanner->computed, scanner->computed_count);
  fj_batch_table_prepare(&scanner->derived, plan->join, "on", sql);
  for (uint32_t s = 0; s < scanner->derived.width; s++) {
    fj_plan_raw_field(plan, scanner->side, scanner->derived.slots[s].reference.field);
  }
}

bool fj_scanner_init(FjScanner *scanner, FjPlan *plan, FjSide side) {
  *scanner = (FjScanner){.plan = plan, .side = side};
  scanner->derived.call = scanner->listed.call = plan->call;
  const bool table = fj_scanner_reads_table(scanner);
  if (!table) scanner_plan_derived(scanner);
  const FjSidePlan *own = &plan->sides[side];
  scanner->order = fj_arena_alloc(&plan->arena, own->raw_count, sizeof *scanner->order);
  scanner->fields = fj_arena_alloc(&plan->arena, own->raw_count, sizeof *scanner->fields);
  scanner->columns = fj_arena_alloc(&plan->arena, own->raw_count, sizeof(FjColumn *));
  if (!fj_ok(&plan->call->context)) return false;
  /* With the last field first, SQLite parses each record's header in one go. */
  for (uint32_t field = fj_scanner_source(scanner)->field_count; field-- > 0;) {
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
  scanner->rows_given = 0;
}

void fj_scanner_free(FjScanner *scanner) {
  fj_scanner_restart(scanner);
  fj_semijoin_free(scanner->semijoin);
  fj_column_free(&scanner->plan->call->context, &scanner->positions);
  fj_batch_table_free(&scanner->listed);
  fj_batch_table_free(&scanner->derived);
#ifdef FJOIN_FST
  fj_fst_close(scanner->file);
#endif
}

/* A table's size is taken from its first and last rowids. */
uint32_t fj_scanner_source_size(FjScanner *scanner) {
  FjCall *call = scanner->plan->call;
  const FjBoundSource *source = fj_scanner_source(scanner);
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

static void scanner_start_table(FjScanner *scanner) {
  FjCall *call = scanner->plan->call;
  sqlite3_str *sql = sqlite3_str_new(call->db);
  fj_scanner_write_table(scanner, sql);
  scanner->statement = fj_call_prepare_built(call, fj_scanner_source(scanner)->label, sql);
  fj_scanner_bind_filters(scanner, scanner->statement);
  if (scanner->rowids) fj_batch_table_show(&scanner->listed, *scanner->rowids);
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
  const FjBoundSource *source = fj_scanner_source(scanner);
  if (!scanner->started && fj_scanner_reads_table(scanner)) {
    scanner_start_table(scanner);
  } else if (!scanner->started) {
    scanner->statement = fj_call_prepare(call, source->label, "%s", source->query);
  }
  FjSink sink = {.call = call, .columns = scanner->columns, .width = scanner->direct};
  if (!fj_sink_begin(&sink, rows, (int64_t)fj_most_batch_bytes(&call->context))) return 0;
  FjBatchTable *const outer = call->connection->table;
  call->connection->table = scanner->rowids && !scanner->started ? &scanner->listed : NULL;
  const bool sunk = fj_scanner_reads_table(scanner);
  do {
    scanner->finished =
        !(sunk ? fj_sink_step(&sink, source->label, scanner->statement)
               : fj_sink_drain(&sink, source->label, scanner->statement, scanner->fields));
  } while (!scanner->finished && !fj_sink_is_full(&sink));
  call->connection->table = outer;
  if (sunk && !scanner->started && sink.rows == 0) scanner_verify_sink(scanner);
  return sink.rows;
}

#ifdef FJOIN_FST
static uint32_t scanner_fetch_file(FjScanner *scanner, FjColumn *const *columns, uint32_t rows) {
  FjContext *context = &scanner->plan->call->context;
  const FjBoundSource *source = fj_scanner_source(scanner);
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
  FjBatchTable *table = &scanner->derived;
  FjSink sink = {.call = table->call, .columns = scanner->columns + scanner->direct};
  for (; sink.width < scanner->computed_count; sink.width++) {
    sink.columns[sink.width] = columns[scanner->computed[sink.width]];
  }
  for (uint32_t s = 0; s < table->width; s++) {
    const uint32_t raw =
        fj_plan_raw_field(scanner->plan, scanner->side, table->slots[s].reference.field);
    table->slots[s].column = fj_column_slice(columns[raw], columns[raw]->rows - rows, rows);
  }
  table->count = rows;
  if (fj_sink_begin(&sink, rows, INT64_MAX)) fj_batch_table_test(table, "on", &sink, NULL);
}

uint32_t fj_scanner_next(FjScanner *scanner, FjColumn *const *columns, uint32_t rows) {
  const FjContext *context = &scanner->plan->call->context;
  if (scanner->finished || !fj_ok(context)) return 0;
  for (uint32_t i = 0; i < scanner->direct; i++) scanner->columns[i] = columns[scanner->order[i]];
#ifdef FJOIN_FST
  rows = fj_scanner_source(scanner)->kind == FJ_SOURCE_FST
             ? scanner_fetch_file(scanner, columns, rows)
             : scanner_fetch_sql(scanner, rows);
#else
  rows = scanner_fetch_sql(scanner, rows);
#endif
  scanner->started = true;
  scanner->rows_given += rows;
  if (rows > 0 && scanner->derived.statement && fj_ok(context)) {
    scanner_derive(scanner, columns, rows);
  }
  return fj_ok(context) ? rows : 0;
}
