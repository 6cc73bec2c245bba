#include "ext/source/batch_table.h"

#include "ext/common/eponymous.h"
#include "src/storage/value.h"

/* Each slot is offered under each affinity that makes a difference to a comparison. */
typedef enum FeedClass { FEED_UNTYPED, FEED_TEXT, FEED_NUMERIC, FEED_CLASSES } FeedClass;
static const char feed_letters[FEED_CLASSES] = {'b', 't', 'n'};
/* The slots' columns come after this one. */
enum { FEED_PAUSE_COLUMN = 0 };

typedef struct FeedCursor {
  sqlite3_vtab_cursor base;
  FjFeed *feed;
  uint32_t row;
  int64_t earlier; /* rows in the batches that `more` has replaced */
} FeedCursor;

static uint32_t feed_most_slots(const FjConnection *connection) {
  if (connection->feed_slots > 0) return connection->feed_slots;
  const int fitting = (sqlite3_limit(connection->db, SQLITE_LIMIT_COLUMN, -1) - 1) / FEED_CLASSES;
  return (uint32_t)FJ_MIN(FJ_MAX(fitting, 1), FJ_FEED_SLOTS);
}

static int feed_connect(sqlite3 *db, void *state, int count, const char *const *arguments,
                        sqlite3_vtab **vtab, char **error) {
  static const char *const types[FEED_CLASSES] = {"", " TEXT", " NUMERIC"};
  (void)count, (void)arguments, (void)error;
  FjConnection *connection = state;
  const uint32_t slots = feed_most_slots(connection);
  sqlite3_str *sql = sqlite3_str_new(NULL);
  sqlite3_str_appendall(sql, "CREATE TABLE x(pause");
  for (uint32_t c = 0; c < slots * FEED_CLASSES; c++) {
    sqlite3_str_appendf(sql, ",%c%u%s", feed_letters[c % FEED_CLASSES], c / FEED_CLASSES,
                        types[c % FEED_CLASSES]);
  }
  const int code = fj_eponymous_connect(db, connection, sql, vtab);
  if (code == SQLITE_OK) connection->feed_slots = slots;
  return code;
}

static int feed_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  (void)vtab;
  info->estimatedCost = 1;
  info->estimatedRows = 1;
  return SQLITE_OK;
}

static int feed_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **opened) {
  (void)vtab;
  return fj_eponymous_open(sizeof(FeedCursor), opened);
}

static int feed_close(sqlite3_vtab_cursor *cursor) {
  sqlite3_free(cursor);
  return SQLITE_OK;
}

/* Only the first cursor to start gets the rows, so no subquery can see them. */
static int feed_filter(sqlite3_vtab_cursor *base, int plan, const char *text, int count,
                       sqlite3_value **values) {
  (void)plan, (void)text, (void)count, (void)values;
  FeedCursor *cursor = (FeedCursor *)base;
  FjConnection *connection = ((FjEponymous *)base->pVtab)->connection;
  cursor->feed = connection->feed;
  cursor->row = 0;
  connection->feed = NULL;
  if (cursor->feed) return SQLITE_OK;
  sqlite3_free(base->pVtab->zErrMsg);
  base->pVtab->zErrMsg = sqlite3_mprintf("fjoin: fjoin_feed is only for fjoin's own use");
  return SQLITE_ERROR;
}

/* A feed that pauses has one more row after each batch, and then starts on the next. */
static int feed_next(sqlite3_vtab_cursor *base) {
  FeedCursor *cursor = (FeedCursor *)base;
  FjFeed *feed = cursor->feed;
  if (++cursor->row < feed->count) return SQLITE_OK;
  if (feed->more) {
    cursor->earlier += feed->count;
    cursor->row = 0;
    if (!feed->more(feed->state)) feed->count = 0;
  }
  return feed->call->context.status;
}

static int feed_next_or_resume(sqlite3_vtab_cursor *base) {
  FeedCursor *cursor = (FeedCursor *)base;
  FjFeed *feed = cursor->feed;
  /* Were SQLite to copy the rows before it tested them, they could come to the sink in another
  ** order, and a pause would never end. */
  const bool paused = cursor->row == UINT32_MAX;
  if (paused ? !feed->resuming : feed->sink && feed->sink->rows != cursor->row + 1) {
    fj_sink_refused(feed->call);
    return feed->call->context.status;
  }
  if (!paused) return feed_next(base);
  feed->resuming = false;
  cursor->row = 0;
  return SQLITE_OK;
}

static int feed_eof(sqlite3_vtab_cursor *base) {
  FeedCursor *cursor = (FeedCursor *)base;
  if (cursor->row < cursor->feed->count) return 0;
  cursor->row = UINT32_MAX;
  return !cursor->feed->pauses;
}

static int feed_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  const FeedCursor *cursor = (FeedCursor *)base;
  const uint32_t index = (uint32_t)(column - 1) / FEED_CLASSES;
  if (column == FEED_PAUSE_COLUMN) {
    sqlite3_result_int(result, cursor->row == UINT32_MAX);
  } else if (index < cursor->feed->width && cursor->row != UINT32_MAX) {
    const FjFeedSlot *slot = &cursor->feed->slots[index];
    const uint32_t row = slot->rows ? slot->rows[cursor->row] : cursor->row;
    const FjValue value = fj_column_value(&slot->column, row);
    /* The batch outlives every use of its values, so terminated text needs no copy at all. */
    if (value.type == FJ_TEXT && fj_column_is_terminated(&slot->column, row)) {
      sqlite3_result_text(result, (const char *)value.bytes, -1, SQLITE_STATIC);
    } else {
      fj_result_value(result, value);
    }
  }
  return SQLITE_OK;
}

static int feed_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  const FeedCursor *cursor = (FeedCursor *)base;
  *rowid = cursor->earlier + cursor->row;
  return SQLITE_OK;
}

int fj_feed_register(FjConnection *connection) {
  static const sqlite3_module module = {.xConnect = feed_connect,
                                        .xBestIndex = feed_best_index,
                                        .xDisconnect = fj_eponymous_disconnect,
                                        .xOpen = feed_open,
                                        .xClose = feed_close,
                                        .xFilter = feed_filter,
                                        .xNext = feed_next_or_resume,
                                        .xEof = feed_eof,
                                        .xColumn = feed_column,
                                        .xRowid = feed_rowid};
  return fj_eponymous_register(connection, "fjoin_feed", &module);
}

void fj_feed_free(FjFeed *feed) {
  sqlite3_finalize(feed->statement);
  fj_host_free(feed->slots);
  *feed = (FjFeed){.call = feed->call};
}

static bool feed_add_slot(FjFeed *feed, FjReference reference) {
  FjContext *context = &feed->call->context;
  const uint32_t most = feed_most_slots(feed->call->connection);
  if (feed->width == most) {
    return fj_fail(context, FJ_TOOBIG,
                   "on: the expressions use more than %u columns; compute some in a source query",
                   most);
  }
  if (!fj_resize(context, &feed->slots, feed->width + 1, sizeof *feed->slots)) return false;
  feed->slots[feed->width++] = (FjFeedSlot){.reference = reference};
  return true;
}

bool fj_feed_show(FjFeed *feed, FjColumn column) {
  if (feed->width == 0 && !feed_add_slot(feed, (FjReference){0})) return false;
  feed->slots[0].column = column;
  feed->count = column.rows;
  return true;
}

static void feed_write_column(void *state, sqlite3_str *sql, FjReference column) {
  FjFeed *feed = state;
  uint32_t s = 0;
  while (s < feed->width && (feed->slots[s].reference.side != column.side ||
                             feed->slots[s].reference.field != column.field)) {
    s++;
  }
  if (s == feed->width) feed_add_slot(feed, column);
  sqlite3_str_appendf(sql, "`fjoin.%u`", s);
}

void fj_feed_write(FjFeed *feed, sqlite3_str *sql, const FjNode *expression) {
  feed->pauses |= expression->has_subquery;
  fj_node_write(expression, sql, feed_write_column, feed);
}

static const FjField *feed_field(const FjDescription *description, const FjFeedSlot *slot) {
  return fj_source_field(&description->sources[slot->reference.side], slot->reference.field);
}

static FeedClass feed_class(const FjField *field) {
  if (field->affinity >= FJ_AFFINITY_NUMERIC) return FEED_NUMERIC;
  return field->affinity == FJ_AFFINITY_TEXT ? FEED_TEXT : FEED_UNTYPED;
}

bool fj_feed_prepare(FjFeed *feed, const FjDescription *description, const char *what,
                     sqlite3_str *condition) {
  /* A bare parameter under LIKE would have the statement prepared again for each value. */
  static const char *const parameters[FEED_CLASSES] = {", +?%u", ", CAST(?%u AS TEXT)",
                                                       ", CAST(?%u AS NUMERIC)"};
  sqlite3_str *sql = sqlite3_str_new(feed->call->db);
  sqlite3_str_appendall(sql, "SELECT `fjoin.row` FROM (SELECT rowid AS `fjoin.row`");
  for (uint32_t s = 0; s < feed->width; s++) {
    const FjField *field = feed_field(description, &feed->slots[s]);
    const FeedClass class = feed_class(field);
    if (feed->binds[feed->slots[s].reference.side]) {
      sqlite3_str_appendf(sql, parameters[class], s + 1);
    } else {
      sqlite3_str_appendf(sql, ", %s%c%u", field->affinity == FJ_AFFINITY_NONE ? "+" : "",
                          feed_letters[class], s);
    }
    /* Seen from outside the subquery the collation is the column's own, not an explicit one. */
    sqlite3_str_appendf(sql, " COLLATE \"%w\" AS `fjoin.%u`",
                        field->collation ? field->collation : "BINARY", s);
  }
  sqlite3_str_appendf(sql,
                      feed->pauses ? ", pause AS `fjoin.pause` FROM %s) WHERE CASE WHEN "
                                     "`fjoin.pause` THEN 1 WHEN %s THEN 1 END"
                                   : " FROM %s) WHERE %s",
                      FJ_FEED_TABLE, sqlite3_str_value(condition));
  const int code = sqlite3_str_errcode(condition);
  if (code != SQLITE_OK) fj_call_fail(feed->call, code, what);
  sqlite3_free(sqlite3_str_finish(condition));
  feed->statement = fj_call_prepare_built(feed->call, what, sql);
  return feed->statement != NULL;
}

/* A parameter gets its affinity from a CAST, which must leave the value as it is. An untyped column
** differs from no affinity only in that a comparison with it turns no number into text: neither its
** own, nor one that a view or a virtual table has in a TEXT column. */
bool fj_feed_bind(FjFeed *feed, const FjDescription *description) {
  static const FjTypeSet unchanged[FEED_CLASSES] = {FJ_STRINGS, FJ_TEXT, FJ_NUMBERS};
  for (uint32_t s = 0; s < feed->width; s++) {
    const FjFeedSlot *slot = &feed->slots[s];
    const FjField *field = feed_field(description, slot);
    const bool text_with_numbers =
        field->affinity == FJ_AFFINITY_TEXT && (slot->column.seen & FJ_NUMBERS);
    if (text_with_numbers && (feed->binds[FJ_LEFT] || feed->binds[FJ_RIGHT])) return false;
    if (!feed->binds[slot->reference.side]) continue;
    const FjValue value = fj_column_value(&slot->column, slot->rows[0]);
    if (field->affinity != FJ_AFFINITY_NONE &&
        !fj_is(value, unchanged[feed_class(field)] | FJ_NULL)) {
      return false;
    }
    const int code = fj_bind_value(feed->statement, (int)s + 1, value);
    if (code != SQLITE_OK) return fj_call_fail(feed->call, code, "on");
  }
  return true;
}

bool fj_feed_step(FjFeed *feed, const char *what, FjSink *sink) {
  FjConnection *connection = feed->call->connection;
  FjFeed *const outer = connection->feed;
  feed->resuming = sqlite3_stmt_busy(feed->statement);
  feed->sink = sink;
  connection->feed = feed->resuming ? NULL : feed;
  const bool row = sink ? fj_sink_step(sink, what, feed->statement)
                        : fj_call_step(feed->call, what, feed->statement);
  connection->feed = outer;
  feed->sink = NULL;
  return row;
}

bool fj_feed_test(FjFeed *feed, const char *what, FjSink *sink, uint8_t *keep) {
  while (fj_feed_step(feed, what, sink)) {
    const uint64_t row = (uint64_t)sqlite3_column_int64(feed->statement, 0);
    if (row >= feed->count) return true;
    if (keep) keep[row] = 1;
  }
  sqlite3_reset(feed->statement);
  FjContext *context = &feed->call->context;
  if (sink && sink->rows != feed->count) return fj_sink_refused(feed->call);
  return fj_ok(context);
}
