/* The two kinds of source that SQLite reads. A table is scanned with fjoin_sink() in the WHERE
** clause, which computes the side's expressions too. A query runs exactly as written, since asking
** for fewer columns could change its order. */
#include "ext/source/parallel_read.h"
#include "ext/source/table_sql.h"
#include "src/storage/relation.h"

static bool sql_begin_batch(const FjSource *source, FjSink *sink, FjColumn **columns,
                            uint32_t rows) {
  *sink = (FjSink){.call = source->call, .columns = columns, .width = source->own->direct};
  return fj_sink_begin(sink, rows, (int64_t)fj_most_batch_bytes(&source->call->context));
}

static void table_source_show_list(const FjSource *source, FjBatchTable *table) {
  const FjKeyList *list = &source->pushdown.list;
  if (list->width == 0) return;
  table->slots = fj_alloc_zeroed(&source->call->context, list->width, sizeof *table->slots);
  if (!table->slots) return;
  table->width = list->width;
  table->count = list->columns[0].rows;
  for (uint32_t i = 0; i < list->width; i++) table->slots[i].column = list->columns[i];
}

/* The caller's connection reads the lead, which is a table's first rows, and then offers the rest to
** a parallel read. A filtered scan may never pause, so its lead is a range of rowids. */
typedef struct TableCursor {
  FjBatchTable table; /* has the statement, and shows it the rowids or the key list */
  enum { TABLE_LEAD_ROWS, TABLE_LEAD_RANGE, TABLE_REST } state;
  int64_t lead_end; /* the last rowid of that range */
  FjParallelRead *parallel;
} TableCursor;

static sqlite3_stmt *table_prepare(const FjSource *source, bool ranged) {
  sqlite3_str *sql = sqlite3_str_new(source->call->db);
  fj_table_write_scan(source, sql, ranged ? FJ_ROWIDS_BETWEEN : FJ_ALL_ROWIDS);
  sqlite3_stmt *statement = fj_call_prepare_built(source->call, source->bound->label, sql);
  fj_table_bind_filters(source, statement);
  return statement;
}

static void table_begin_lead_range(const FjSource *source, TableCursor *cursor) {
  const FjBoundSource *table = source->bound;
  sqlite3_stmt *least = fj_call_prepare(source->call, table->label, "SELECT min(%s) FROM %s",
                                        table->rowid, table->from);
  if (fj_call_step(source->call, table->label, least) &&
      sqlite3_column_type(least, 0) == SQLITE_INTEGER &&
      !__builtin_add_overflow(sqlite3_column_int64(least, 0), fj_parallel_read_lead(source),
                              &cursor->lead_end)) {
    cursor->lead_end--;
    cursor->state = TABLE_LEAD_RANGE;
  }
  sqlite3_finalize(least);
}

static void *table_source_open(FjSource *source) {
  TableCursor *cursor = fj_alloc(&source->call->context, 1, sizeof *cursor);
  if (!cursor) return NULL;
  const bool filtered = fj_source_is_filtered(source);
  *cursor =
      (TableCursor){.table.call = source->call, .state = filtered ? TABLE_REST : TABLE_LEAD_ROWS};
  FjBatchTable *table = &cursor->table;
  if (filtered && fj_parallel_read_is_promising(source)) table_begin_lead_range(source, cursor);
  const bool ranged = cursor->state == TABLE_LEAD_RANGE;
  table->statement = table_prepare(source, ranged);
  if (ranged && table->statement)
    fj_table_bind_range(source, table->statement, INT64_MIN, cursor->lead_end);
  if (source->pushdown.has_rowids) fj_batch_table_show(table, source->pushdown.rowids);
  table_source_show_list(source, table);
  return cursor;
}

/* The scan has paused on the last row that it gave, and goes on unless the offer is taken. */
static void table_end_lead_rows(FjSource *source, TableCursor *cursor) {
  sqlite3_stmt *lead = cursor->table.statement;
  cursor->state = TABLE_REST;
  if (!fj_parallel_read_is_promising(source) || sqlite3_column_type(lead, 0) != SQLITE_INTEGER ||
      sqlite3_column_int64(lead, 0) == INT64_MAX) {
    return;
  }
  sqlite3_stmt *ranged = table_prepare(source, true);
  if (fj_ok(&source->call->context)) {
    cursor->parallel =
        fj_parallel_read_open(source, sqlite3_sql(ranged), sqlite3_column_int64(lead, 0) + 1);
  }
  if (cursor->parallel) cursor->table.statement = ranged;
  sqlite3_finalize(cursor->parallel ? lead : ranged);
}

static void table_end_lead_range(FjSource *source, TableCursor *cursor) {
  sqlite3_stmt *ranged = cursor->table.statement;
  cursor->state = TABLE_REST;
  source->finished = false;
  cursor->parallel = fj_parallel_read_open(source, sqlite3_sql(ranged), cursor->lead_end + 1);
  sqlite3_reset(ranged);
  fj_table_bind_range(source, ranged, cursor->lead_end + 1, INT64_MAX);
}

/* An authorizer can turn the sink into NULL, which would make every table look empty. */
static void table_source_verify_sink(FjCall *call) {
  FjSink sink = {.call = call, .most_rows = 1};
  sqlite3_stmt *statement = fj_call_prepare(call, NULL, "SELECT fjoin_sink()");
  fj_sink_step(&sink, NULL, statement);
  sqlite3_finalize(statement);
  if (sink.rows == 0) fj_sink_refused(call);
}

static uint32_t table_read_on_caller(FjSource *source, FjColumn **columns, uint32_t rows) {
  FjBatchTable *table = &((TableCursor *)source->cursor)->table;
  FjConnection *connection = source->call->connection;
  const bool first = source->rows_given == 0;
  FjSink sink;
  if (!sql_begin_batch(source, &sink, columns, rows)) return 0;
  FjBatchTable *const outer = connection->table;
  connection->table = fj_source_is_listed(source) && first ? table : NULL;
  const bool calls_sink = source->pushdown.list.width == 0;
  do {
    source->finished = calls_sink
                           ? !fj_sink_step(&sink, source->bound->label, table->statement)
                           : !fj_sink_drain(&sink, source->bound->label, table->statement, NULL);
  } while (!source->finished && !fj_sink_is_full(&sink));
  connection->table = outer;
  source->visited += fj_table_skipped(source, table->statement, sink.rows);
  if (first && calls_sink && sink.rows == 0) table_source_verify_sink(source->call);
  return sink.rows;
}

static uint32_t table_source_read(FjSource *source, FjColumn **columns, uint32_t rows) {
  TableCursor *cursor = source->cursor;
  const FjContext *context = &source->call->context;
  const uint32_t lead = fj_parallel_read_lead(source);
  if (cursor->state == TABLE_LEAD_RANGE) {
    const uint32_t given = table_read_on_caller(source, columns, rows);
    if (source->finished && fj_ok(context)) table_end_lead_range(source, cursor);
    if (given > 0) return given;
  } else if (cursor->state == TABLE_LEAD_ROWS) {
    if (source->rows_given < lead) {
      return table_read_on_caller(source, columns, FJ_MIN(rows, lead - source->rows_given));
    }
    table_end_lead_rows(source, cursor);
  }
  if (!cursor->parallel) return table_read_on_caller(source, columns, rows);
  int64_t next = 0;
  uint32_t given = fj_parallel_read(cursor->parallel, columns, rows, &next);
  if (given > 0) return given;
  if (!source->finished && fj_ok(context)) {
    fj_table_bind_range(source, cursor->table.statement, next, INT64_MAX);
    given = table_read_on_caller(source, columns, rows);
  }
  fj_parallel_read_close(cursor->parallel);
  cursor->parallel = NULL;
  return given;
}

uint32_t fj_table_size(FjCall *call, const FjBoundSource *table) {
  if (table->kind != FJ_SOURCE_TABLE || !table->rowid) return 0;
  sqlite3_stmt *statement = fj_call_prepare(
      call, table->label, "SELECT (SELECT max(%s) FROM %s) - (SELECT min(%s) FROM %s) + 1",
      table->rowid, table->from, table->rowid, table->from);
  const double span =
      fj_call_step(call, table->label, statement) ? sqlite3_column_double(statement, 0) : 0;
  sqlite3_finalize(statement);
  return span > 0 ? (uint32_t)FJ_MIN(span, FJ_MAX_ROWS) : 0;
}

uint64_t fj_table_count(FjCall *call, const FjBoundSource *table) {
  sqlite3_stmt *statement =
      fj_call_prepare(call, table->label, "SELECT count(*) FROM %s", table->from);
  const int64_t count =
      fj_call_step(call, table->label, statement) ? sqlite3_column_int64(statement, 0) : 0;
  sqlite3_finalize(statement);
  return (uint64_t)count;
}

bool fj_table_has_rows(FjCall *call, const FjBoundSource *table, uint32_t count) {
  sqlite3_stmt *statement =
      fj_call_prepare(call, table->label, "SELECT 1 FROM %s LIMIT %u, 1", table->from, count - 1);
  const bool has = fj_call_step(call, table->label, statement);
  sqlite3_finalize(statement);
  return has;
}

static uint32_t sql_source_estimate(FjSource *source) {
  if (!source->sized) source->size = fj_table_size(source->call, source->bound);
  source->sized = true;
  return source->size;
}

static void table_source_close(void *state) {
  TableCursor *cursor = state;
  fj_parallel_read_close(cursor->parallel);
  fj_batch_table_free(&cursor->table);
  fj_host_free(cursor);
}

static void table_source_locate(FjSource *source, uint32_t count) {
  enum { PASSES_COLUMN, LISTED_COLUMN };
  FjCall *call = source->call;
  const FjColumn *rowids = source->pushdown.has_rowids ? &source->pushdown.rowids : NULL;
  sqlite3_str *sql = sqlite3_str_new(call->db);
  fj_table_write_verdicts(source, sql);
  FjBatchTable table = {call, .statement = fj_call_prepare_built(call, source->bound->label, sql)};
  fj_table_bind_filters(source, table.statement);
  table_source_show_list(source, &table);
  for (uint32_t position = 0, next = 0;
       source->positions.rows < count && (!rowids || next < rowids->rows) &&
       fj_batch_table_step(&table, source->bound->label, NULL);
       position++) {
    const int64_t listed = sqlite3_column_int64(table.statement, LISTED_COLUMN);
    if (rowids ? listed < rowids->cells[next].integer : !listed) continue;
    next++;
    if (sqlite3_column_int(table.statement, PASSES_COLUMN)) {
      fj_column_append(&call->context, &source->positions, fj_integer(position));
    }
  }
  fj_batch_table_free(&table);
}

const FjSourceMethods fj_table_source = {table_source_open, table_source_read, sql_source_estimate,
                                         table_source_close, table_source_locate};

static void *query_source_open(FjSource *source) {
  sqlite3_stmt *statement =
      fj_call_prepare(source->call, source->bound->label, "%s", source->bound->query);
  fj_bind_values(source->call, source->plan->join, statement);
  return statement;
}

static uint32_t query_source_read(FjSource *source, FjColumn **columns, uint32_t rows) {
  FjSink sink;
  if (!sql_begin_batch(source, &sink, columns, rows)) return 0;
  source->finished =
      !fj_sink_drain(&sink, source->bound->label, source->cursor, source->own->fields);
  return sink.rows;
}

static void query_source_close(void *statement) {
  sqlite3_finalize(statement);
}

const FjSourceMethods fj_query_source = {query_source_open, query_source_read, sql_source_estimate,
                                         query_source_close, NULL};
