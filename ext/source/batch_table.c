#include "ext/source/batch_table.h"

#include "ext/common/collation.h"
#include "ext/common/eponymous.h"

/* Each slot is offered under each affinity that makes a difference to a comparison. */
typedef enum SlotClass { SLOT_UNTYPED, SLOT_TEXT, SLOT_NUMERIC, SLOT_CLASSES } SlotClass;
static const char slot_letters[SLOT_CLASSES] = {'b', 't', 'n'};
/* The slots' columns come after this one. It has a row's mark, or else whether the row is a pause. */
enum { MARK_COLUMN = 0 };

typedef struct BatchCursor {
  sqlite3_vtab_cursor base;
  FjBatchTable *table;
  uint32_t row;
  int64_t earlier; /* rows in the batches that `more` has replaced */
} BatchCursor;

static uint32_t batch_table_most_slots(const FjConnection *connection) {
  if (connection->slot_count > 0) return connection->slot_count;
  const int fitting = (sqlite3_limit(connection->db, SQLITE_LIMIT_COLUMN, -1) - 1) / SLOT_CLASSES;
  return (uint32_t)FJ_MIN(FJ_MAX(fitting, 1), FJ_MOST_SLOTS);
}

static int batch_table_connect(sqlite3 *db, void *state, int count, const char *const *arguments,
                               sqlite3_vtab **vtab, char **error) {
  static const char *const types[SLOT_CLASSES] = {"", " TEXT", " NUMERIC"};
  (void)count, (void)arguments, (void)error;
  FjConnection *connection = state;
  const uint32_t slots = batch_table_most_slots(connection);
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendall(sql, "CREATE TABLE x(mark");
  for (uint32_t c = 0; c < slots * SLOT_CLASSES; c++) {
    sqlite3_str_appendf(sql, ",%c%u%s", slot_letters[c % SLOT_CLASSES], c / SLOT_CLASSES,
                        types[c % SLOT_CLASSES]);
  }
  const int code = fj_eponymous_connect(db, connection, sql, vtab);
  if (code == SQLITE_OK) connection->slot_count = slots;
  return code;
}

static int batch_table_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  (void)vtab;
  info->orderByConsumed =
      info->nOrderBy == 1 && info->aOrderBy[0].iColumn == MARK_COLUMN && !info->aOrderBy[0].desc;
  info->estimatedCost = 1;
  info->estimatedRows = 1;
  return SQLITE_OK;
}

static int batch_table_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened) {
  (void)vtab;
  return fj_eponymous_open(sizeof(BatchCursor), opened);
}

static int batch_table_close(sqlite3_vtab_cursor *cursor) {
  sqlite3_free(cursor);
  return SQLITE_OK;
}

/* Only the first cursor to start gets the rows, so no subquery can see them. */
static int batch_table_filter(sqlite3_vtab_cursor *base, int strategy, const char *text, int count,
                              sqlite3_value **values) {
  (void)strategy, (void)text, (void)count, (void)values;
  BatchCursor *cursor = (BatchCursor *)base;
  FjConnection *connection = ((FjEponymous *)base->pVtab)->connection;
  cursor->table = connection->table;
  cursor->row = 0;
  connection->table = NULL;
  if (cursor->table) return SQLITE_OK;
  sqlite3_free(base->pVtab->zErrMsg);
  base->pVtab->zErrMsg = sqlite3_mprintf("fjoin: fjoin_feed is only for fjoin's own use");
  return SQLITE_ERROR;
}

/* A table that pauses has an extra row after each batch, at which the statement returns. */
static int batch_table_next(sqlite3_vtab_cursor *base) {
  BatchCursor *cursor = (BatchCursor *)base;
  FjBatchTable *table = cursor->table;
  /* Were SQLite to copy the rows before it tested them, they could come to the sink in another
  ** order, and a pause would never end. */
  const bool paused = cursor->row == UINT32_MAX;
  if (paused ? !table->resuming : table->sink && table->sink->rows != cursor->row + 1) {
    fj_sink_refused(table->call);
  } else if (paused) {
    table->resuming = false;
    cursor->row = 0;
    return SQLITE_OK;
  } else if (++cursor->row < table->count) {
    return SQLITE_OK;
  } else if (table->more) {
    cursor->earlier += table->count;
    cursor->row = 0;
    if (!table->more(table->state)) table->count = 0;
  }
  return table->call->context.status;
}

static int batch_table_eof(sqlite3_vtab_cursor *base) {
  BatchCursor *cursor = (BatchCursor *)base;
  if (cursor->row < cursor->table->count) return 0;
  cursor->row = UINT32_MAX;
  return !cursor->table->pauses;
}

static int batch_table_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const BatchCursor *cursor = (BatchCursor *)base;
  const uint32_t index = (uint32_t)(column - 1) / SLOT_CLASSES;
  const FjBatchTable *table = cursor->table;
  if (column == MARK_COLUMN) {
    sqlite3_result_int64(result, table->marks ? table->marks[cursor->row].integer
                                              : cursor->row == UINT32_MAX);
  } else if (index < table->width && cursor->row != UINT32_MAX) {
    const FjSlot *slot = &table->slots[index];
    const uint32_t row = slot->rows ? slot->rows[cursor->row] : cursor->row;
    if (row == FJ_NO_ROW || slot->column.rows == 0) return SQLITE_OK;
    const FjValue value = fj_column_value(&slot->column, row);
    /* Terminated text needs no copy at all, unless an aggregate may keep it beyond its batch. */
    if (value.type == FJ_TEXT && !table->marks && fj_column_is_terminated(&slot->column, row)) {
      sqlite3_result_text(result, (const char *)value.bytes, -1, SQLITE_STATIC);
    } else {
      fj_result_row(result, &slot->column, row);
    }
  }
  return SQLITE_OK;
}

static int batch_table_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  const BatchCursor *cursor = (BatchCursor *)base;
  *rowid = cursor->earlier + cursor->row;
  return SQLITE_OK;
}

int fj_batch_table_register(FjConnection *connection) {
  static const sqlite3_module module = {.xConnect = batch_table_connect,
                                        .xBestIndex = batch_table_best_index,
                                        .xDisconnect = fj_eponymous_disconnect,
                                        .xOpen = batch_table_open,
                                        .xClose = batch_table_close,
                                        .xFilter = batch_table_filter,
                                        .xNext = batch_table_next,
                                        .xEof = batch_table_eof,
                                        .xColumn = batch_table_column,
                                        .xRowid = batch_table_rowid};
  return fj_eponymous_register(connection, "fjoin_feed", &module);
}

void fj_batch_table_free(FjBatchTable *table) {
  sqlite3_finalize(table->statement);
  fj_host_free(table->slots);
  *table = (FjBatchTable){.call = table->call};
}

static bool batch_table_add_slot(FjBatchTable *table, FjReference reference) {
  FjContext *context = &table->call->context;
  const uint32_t most = batch_table_most_slots(table->call->connection);
  if (table->width == most) {
    return fj_fail(context, FJ_TOOBIG,
                   "the expressions use more than %u columns; compute some in a source query",
                   most);
  }
  if (!fj_resize(context, &table->slots, table->width + 1, sizeof *table->slots)) return false;
  table->slots[table->width++] = (FjSlot){.reference = reference};
  return true;
}

bool fj_batch_table_show(FjBatchTable *table, FjColumn column) {
  if (table->width == 0 && !batch_table_add_slot(table, (FjReference){0})) return false;
  table->slots[0].column = column;
  table->count = column.rows;
  return true;
}

void fj_batch_table_write_column(void *state, sqlite3_str *sql, FjReference column) {
  FjBatchTable *table = state;
  uint32_t s = 0;
  while (s < table->width && (table->slots[s].reference.side != column.side ||
                              table->slots[s].reference.field != column.field)) {
    s++;
  }
  if (s == table->width) batch_table_add_slot(table, column);
  sqlite3_str_appendf(sql, "`fjoin.%u`", s);
}

void fj_batch_table_write(FjBatchTable *table, sqlite3_str *sql, const FjNode *expression) {
  table->pauses |= expression->has_subquery;
  fj_node_write(expression, sql, fj_batch_table_write_column, table);
}

static const FjField *slot_field(const FjBoundJoin *join, const FjSlot *slot) {
  return fj_referenced_field(join, slot->reference);
}

static SlotClass slot_class(const FjField *field) {
  if (fj_affinity_is_numeric(field->affinity)) return SLOT_NUMERIC;
  return field->affinity == FJ_AFFINITY_TEXT ? SLOT_TEXT : SLOT_UNTYPED;
}

static int slot_parameter(const FjBoundJoin *join, uint32_t slot) {
  return (int)(join->value_count + slot + 1);
}

void fj_batch_table_write_from(const FjBatchTable *table, const FjBoundJoin *join,
                               sqlite3_str *sql) {
  /* A bare parameter under LIKE would have the statement prepared again for each value. */
  static const char *const parameters[SLOT_CLASSES] = {", +?%d", ", CAST(?%d AS TEXT)",
                                                       ", CAST(?%d AS NUMERIC)"};
  sqlite3_str_appendall(sql, " FROM (SELECT rowid AS `fjoin.row`");
  for (uint32_t s = 0; s < table->width; s++) {
    const FjField *field = slot_field(join, &table->slots[s]);
    const SlotClass class = slot_class(field);
    if (table->binds[table->slots[s].reference.side]) {
      sqlite3_str_appendf(sql, parameters[class], slot_parameter(join, s));
    } else {
      sqlite3_str_appendf(sql, ", %s%c%u", field->affinity == FJ_AFFINITY_NONE ? "+" : "",
                          slot_letters[class], s);
    }
    /* Seen from outside the subquery the collation is the column's own, not an explicit one. */
    sqlite3_str_appendf(sql, " COLLATE \"%w\" AS `fjoin.%u`",
                        field->collation ? field->collation : "BINARY", s);
  }
  if (table->pauses || table->marks) sqlite3_str_appendall(sql, ", mark AS `fjoin.mark`");
  sqlite3_str_appendall(sql, " FROM " FJ_BATCH_TABLE ")");
}

bool fj_batch_table_prepare(FjBatchTable *table, const FjBoundJoin *join, const char *what,
                            sqlite3_str *condition) {
  sqlite3_str *sql = sqlite3_str_new(table->call->db);
  sqlite3_str_appendall(sql, "SELECT `fjoin.row`");
  fj_batch_table_write_from(table, join, sql);
  sqlite3_str_appendf(
      sql, table->pauses ? " WHERE CASE WHEN `fjoin.mark` THEN 1 WHEN %s THEN 1 END" : " WHERE %s",
      sqlite3_str_value(condition));
  const int code = sqlite3_str_errcode(condition);
  if (code != SQLITE_OK) fj_call_fail(table->call, code, what);
  sqlite3_free(sqlite3_str_finish(condition));
  table->statement = fj_call_prepare_built(table->call, what, sql);
  return fj_bind_values(table->call, join, table->statement);
}

/* A parameter gets its affinity from a CAST, which must leave the value as it is. An untyped column
** differs from no affinity only in that a comparison with it turns no number into text: neither its
** own, nor one that a view or a virtual table has in a TEXT column. */
/* Where a blob is read as text or a number, a column's is taken to be in the database's encoding, and
** a parameter's in UTF-8. */
static bool batch_table_binds_blobs(FjBatchTable *table) {
  if (!table->knows_encoding) {
    table->is_utf8 = fj_collation_named(table->call, "BINARY", FJ_LT) == FJ_COLLATE_BINARY;
  }
  table->knows_encoding = true;
  return table->is_utf8;
}

bool fj_batch_table_bind(FjBatchTable *table, const FjBoundJoin *join) {
  static const FjTypeSet unchanged[SLOT_CLASSES] = {FJ_STRINGS, FJ_TEXT, FJ_NUMBERS};
  for (uint32_t s = 0; s < table->width; s++) {
    const FjSlot *slot = &table->slots[s];
    const FjField *field = slot_field(join, slot);
    const bool text_with_numbers =
        field->affinity == FJ_AFFINITY_TEXT && (slot->column.seen & FJ_NUMBERS);
    if (text_with_numbers && (table->binds[FJ_LEFT] || table->binds[FJ_RIGHT])) return false;
    if (!table->binds[slot->reference.side]) continue;
    const FjValue value = fj_column_value(&slot->column, slot->rows[0]);
    if (field->affinity != FJ_AFFINITY_NONE &&
        !fj_is(value, unchanged[slot_class(field)] | FJ_NULL)) {
      return false;
    }
    if (value.type == FJ_BLOB && !batch_table_binds_blobs(table)) return false;
    const int code = fj_bind_parameter(table->statement, slot_parameter(join, s), value);
    if (code != SQLITE_OK) return fj_call_fail(table->call, code, "on");
  }
  return true;
}

bool fj_batch_table_step(FjBatchTable *table, const char *what, FjSink *sink) {
  FjConnection *connection = table->call->connection;
  FjBatchTable *const outer = connection->table;
  table->resuming = sqlite3_stmt_busy(table->statement);
  table->sink = sink;
  connection->table = table->resuming ? NULL : table;
  const bool row = sink ? fj_sink_step(sink, what, table->statement)
                        : fj_call_step(table->call, what, table->statement);
  connection->table = outer;
  table->sink = NULL;
  return row;
}

bool fj_batch_table_test(FjBatchTable *table, const char *what, FjSink *sink, uint8_t *keep) {
  while (fj_batch_table_step(table, what, sink)) {
    const uint64_t row = (uint64_t)sqlite3_column_int64(table->statement, 0);
    if (row >= table->count) return true;
    if (keep) keep[row] = 1;
  }
  sqlite3_reset(table->statement);
  if (sink && sink->rows != table->count) return fj_sink_refused(table->call);
  return fj_ok(&table->call->context);
}
