/* SQLite's own share of a join: a virtual table that reads and delivers, and joins nothing.
**
**   SELECT v, w FROM read_and_deliver('SELECT 1 FROM x WHERE receive(k, v); ...', rows)
**
** A function in the WHERE clause is the cheapest way that SQLite has of handing over values. */
#include <stdint.h>
#include <string.h>

#include "test/bench/functions.h"

enum { COLUMN_V, COLUMN_W, COLUMN_READS, COLUMN_ROWS, ARGUMENTS = 2, RING = 4096, CELL = 32 };

typedef struct Floor {
  sqlite3_vtab base;
  sqlite3 *db;
} Floor;

typedef struct FloorCursor {
  sqlite3_vtab_cursor base;
  int64_t row, rows;
} FloorCursor;

/* Values are stored, as a join would have to, but always in memory that is in the cache. */
typedef struct Ring {
  uint32_t next;
  union {
    int64_t integer;
    double real;
    uint8_t text[CELL];
  } cells[RING];
} Ring;

static void receive_function(sqlite3_context *result, int count, sqlite3_value **values) {
  Ring *ring = sqlite3_user_data(result);
  for (int i = 0; i < count; i++) {
    const uint32_t at = ring->next++ % RING;
    const int type = sqlite3_value_type(values[i]);
    if (type == SQLITE_INTEGER) {
      ring->cells[at].integer = sqlite3_value_int64(values[i]);
    } else if (type == SQLITE_FLOAT) {
      ring->cells[at].real = sqlite3_value_double(values[i]);
    } else if (type == SQLITE_TEXT) {
      const uint8_t *text = sqlite3_value_text(values[i]);
      const size_t size = (size_t)sqlite3_value_bytes(values[i]);
      memcpy(ring->cells[at].text, text, size < CELL ? size : CELL);
    }
  }
}

static int floor_connect(sqlite3 *db, void *data, int count, const char *const *arguments,
                         sqlite3_vtab **table, char **error) {
  (void)data, (void)count, (void)arguments, (void)error;
  const int code = sqlite3_declare_vtab(db, "CREATE TABLE x(v, w, reads HIDDEN, rows HIDDEN)");
  if (code != SQLITE_OK) return code;
  Floor *self = sqlite3_malloc64(sizeof *self);
  if (!self) return SQLITE_NOMEM;
  *self = (Floor){.db = db};
  *table = &self->base;
  return SQLITE_OK;
}

static int floor_disconnect(sqlite3_vtab *table) {
  sqlite3_free(table);
  return SQLITE_OK;
}

static int floor_best_index(sqlite3_vtab *table, sqlite3_index_info *info) {
  (void)table;
  int found = 0;
  for (int i = 0; i < info->nConstraint; i++) {
    const int column = info->aConstraint[i].iColumn;
    if (column < COLUMN_READS || !info->aConstraint[i].usable) continue;
    info->aConstraintUsage[i].argvIndex = column - COLUMN_READS + 1;
    info->aConstraintUsage[i].omit = 1;
    found++;
  }
  return found == ARGUMENTS ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int floor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor) {
  (void)table;
  *cursor = sqlite3_malloc64(sizeof(FloorCursor));
  return *cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int floor_close(sqlite3_vtab_cursor *cursor) {
  sqlite3_free(cursor);
  return SQLITE_OK;
}

static int floor_filter(sqlite3_vtab_cursor *cursor, int plan, const char *plan_text, int count,
                        sqlite3_value **values) {
  (void)plan, (void)plan_text, (void)count;
  FloorCursor *self = (FloorCursor *)cursor;
  self->row = 0;
  self->rows = sqlite3_value_int64(values[1]);
  return sqlite3_exec(((Floor *)cursor->pVtab)->db, (const char *)sqlite3_value_text(values[0]),
                      NULL, NULL, &cursor->pVtab->zErrMsg);
}

static int floor_next(sqlite3_vtab_cursor *cursor) {
  ((FloorCursor *)cursor)->row++;
  return SQLITE_OK;
}

static int floor_eof(sqlite3_vtab_cursor *cursor) {
  const FloorCursor *self = (FloorCursor *)cursor;
  return self->row >= self->rows;
}

static int floor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column) {
  sqlite3_result_int64(result, ((FloorCursor *)cursor)->row + column);
  return SQLITE_OK;
}

static int floor_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *rowid) {
  *rowid = ((FloorCursor *)cursor)->row;
  return SQLITE_OK;
}

int floor_register(sqlite3 *db) {
  static Ring ring;
  static const sqlite3_module module = {.xConnect = floor_connect,
                                        .xBestIndex = floor_best_index,
                                        .xDisconnect = floor_disconnect,
                                        .xOpen = floor_open,
                                        .xClose = floor_close,
                                        .xFilter = floor_filter,
                                        .xNext = floor_next,
                                        .xEof = floor_eof,
                                        .xColumn = floor_column,
                                        .xRowid = floor_rowid};
  const int code =
      sqlite3_create_function(db, "receive", -1, SQLITE_UTF8, &ring, receive_function, NULL, NULL);
  return code == SQLITE_OK ? sqlite3_create_module(db, "read_and_deliver", &module, NULL) : code;
}
