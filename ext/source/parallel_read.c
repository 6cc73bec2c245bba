/* The table is read in rounds. A round cuts the next rowids into ranges of one width, the stride,
** and the threads read each range into a piece. The pieces are then given out one after another.
**
** Between rounds no private connection has a lock, and during a round the application is not called.
** So it never meets one of their locks. A round's pieces are used only once the snapshot has been
** shown to be shared after they were read. */
#include "ext/source/parallel_read.h"

#include "ext/common/habits.h"
#include "ext/source/intrinsic.h"
#include "ext/source/private_connection.h"
#include "ext/source/table_sql.h"
#include "src/base/machine.h"
#include "src/base/parallel.h"
#include "src/storage/row_store.h"

enum {
  LEAD_ROWS = 4096,
  ROWS_PER_WORKER = 24576,  /* fewer do not repay a connection and a thread */
  SCHEMA_BYTES_PER_ROW = 2, /* parsing this much of the schema costs about as much as a row */
  CONNECTION_BYTES = 256 << 10,
  PIECES_PER_WORKER = 4, /* so that the threads finish close together */
  LEAST_PIECE_ROWS = 1024,
  FIRST_STRIDE = 2048,
  STRIDE_GROWTH = 4,
  STRIDE_CUT = 16, /* after a round has missed its deadline */
  /* A filtered scan may pass over every row of its range without filling its piece. */
  MOST_FILTERED_STRIDE = 1 << 18,
  DEADLINE_NANOSECONDS = 50000000,
  LONG_ROUND_NANOSECONDS = 10000000, /* an interrupt has to wait for the end of a round */
  SHORT_ROUND_NANOSECONDS = 100000,  /* such a round is mostly overhead */
  PATIENCE = 32,                     /* for rounds that are short or overflow, beyond the others */
  MOST_LATE_ROUNDS = 8,              /* in a row */
  /* A progress handler counts the instructions of the caller's connection, so that runs some. */
  ROWS_PER_POLL = 1024,
  WORK_OF_A_POLL = 1 << 20,
  SPARE_COLUMNS = 3 /* so that no two threads count their rows in one cache line */
};

#define MOST_STRIDE (UINT64_C(1) << 56)

typedef struct Piece {
  int64_t first, last; /* rowids */
  int64_t reached;     /* before `last` if the piece overflowed, or after it if it overshot */
  FjStatus status;     /* FJ_INTERRUPT if it was late, or never begun */
  FjColumn *columns, **targets;
  uint32_t rows, given, skipped;
  uint64_t bytes; /* of its strings */
} Piece;

struct FjParallelRead {
  FjSource *source;
  FjArena arena;
  const char *sql;
  /* While the rowids have no gaps, a count of rows ends each piece, which spares testing each rowid.
  ** This is the scan for that, and NULL afterwards. */
  const char *dense_sql;
  FjSnapshot snapshot;
  /* On the caller's connection. The first holds its read transaction, and the second finds a rowid. */
  sqlite3_stmt *anchor, *seek;
  uint32_t workers;
  FjPrivateConnection *connections;
  Piece *pieces;
  uint32_t piece_rows, piece_bytes; /* the most in each */
  uint32_t count, turn;             /* this round's usable pieces, and the one being given */
  int64_t next;                     /* the first rowid after those */
  bool at_end;                      /* there is none */
  uint64_t stride, deadline;
  bool checks_cells;
  int32_t patience; /* 0 once the read has stopped */
};

static bool read_is_forced(const FjSource *source) {
  return source->plan->tuning.threads == FJ_ALWAYS;
}

uint32_t fj_parallel_read_lead(const FjSource *source) {
  return read_is_forced(source) ? 1 : LEAD_ROWS;
}

/* Planning */

static bool read_has_snapshot(const FjSource *source, FjSnapshot *snapshot) {
  return fj_snapshot_take(source->call->db, source->bound->schema, snapshot) &&
         fj_snapshot_has_plain_file(source->call, snapshot) && fj_snapshot_is_shared(snapshot);
}

static uint32_t read_workers(FjSource *source, uint64_t rows_per_worker) {
  const uint64_t wanted = source->methods->estimate(source) / rows_per_worker;
  if (wanted < 2 && !read_is_forced(source)) return 1;
  const uint32_t allowed = fj_parallel_workers(&source->call->context, UINT64_MAX);
  return read_is_forced(source) ? allowed : (uint32_t)FJ_MIN(wanted, allowed);
}

bool fj_parallel_read_is_promising(FjSource *source) {
  const char *path = sqlite3_db_filename(source->call->db, source->bound->schema);
  FjSnapshot snapshot;
  return path && *path && source->call->context.threads != 1 && fj_table_can_range(source) &&
         read_workers(source, ROWS_PER_WORKER) > 1 && read_has_snapshot(source, &snapshot);
}

/* Each connection parses the schema, and in WAL mode does so for every round. Half of the share of
** memory is for the connections, and half for the pieces. */
static bool read_plan(FjParallelRead *read) {
  FjSource *source = read->source;
  const FjContext *context = &source->call->context;
  int schema = 0, unused = 0;
  sqlite3_db_status(source->call->db, SQLITE_DBSTATUS_SCHEMA_USED, &schema, &unused, 0);
  const uint64_t parsing = (uint64_t)schema / SCHEMA_BYTES_PER_ROW;
  const uint64_t memory = fj_budget(context, FJ_SHARE_PIECES) / 2;
  const uint64_t affordable = memory / (CONNECTION_BYTES + (uint64_t)schema);
  read->workers = read_workers(source, ROWS_PER_WORKER + parsing);
  if (!read_is_forced(source)) read->workers = (uint32_t)FJ_MIN(read->workers, affordable);
  if (read->workers < 2) return false;
  const uint64_t bytes = memory / 2 / read->workers / PIECES_PER_WORKER;
  const uint32_t width = source->own->direct;
  read->piece_bytes = (uint32_t)FJ_MIN(bytes, fj_most_batch_bytes(context));
  read->piece_rows =
      (uint32_t)FJ_MIN(fj_most_batch_rows(context, source->own->width + FJ_ENGINE_COLUMNS),
                       bytes / ((uint64_t)FJ_MAX(width, 1) * FJ_BYTES_PER_VALUE) + 1);
  read->stride = FJ_MIN(FIRST_STRIDE, read->piece_rows);
  return read_is_forced(source) ||
         (read->piece_rows >= LEAST_PIECE_ROWS &&
          (parsing <= read->piece_rows || !fj_snapshot_has_log(&read->snapshot)));
}

static bool read_allocate(FjParallelRead *read) {
  FjArena *arena = &read->arena;
  const uint32_t width = read->source->own->direct, count = read->workers * PIECES_PER_WORKER;
  read->connections = fj_arena_alloc(arena, read->workers, sizeof *read->connections);
  read->pieces = fj_arena_alloc(arena, count, sizeof *read->pieces);
  for (uint32_t p = 0; p < count && fj_ok(arena->context); p++) {
    Piece *piece = &read->pieces[p];
    piece->columns = fj_arena_alloc(arena, width + SPARE_COLUMNS, sizeof *piece->columns);
    piece->targets = fj_arena_alloc(arena, width, sizeof(FjColumn *));
    for (uint32_t c = 0; piece->targets && c < width; c++) piece->targets[c] = &piece->columns[c];
  }
  return fj_ok(arena->context);
}

/* The scan must be the same program there as here, where the authorizer has seen it. */
static bool read_agrees(FjParallelRead *read) {
  FjSource *source = read->source;
  FjPrivateConnection *first = &read->connections[0];
  read->checks_cells = fj_call_pragma(source->call, "PRAGMA cell_size_check") != 0;
  if (!fj_scan_is_intrinsic(source->call, source) || !fj_private_open(first, source) ||
      !fj_private_prepare(first, read->sql, read->checks_cells) ||
      !fj_scan_is_intrinsic(&first->call, source)) {
    return false;
  }
  char *const theirs = fj_program_signature(&first->call, read->sql);
  if (fj_snapshot_has_log(&read->snapshot)) fj_private_close(first);
  char *const ours = fj_program_signature(source->call, read->sql);
  const bool same = ours && theirs && strcmp(ours, theirs) == 0;
  sqlite3_free(ours);
  sqlite3_free(theirs);
  return same;
}

static sqlite3_stmt *read_prepare_seek(const FjSource *source, const char *condition) {
  const FjBoundSource *table = source->bound;
  return fj_call_prepare(source->call, table->label, "SELECT %s FROM %s NOT INDEXED WHERE %s %s %s",
                         table->rowid, table->from, table->rowid, condition, table->order_by);
}

FjParallelRead *fj_parallel_read_open(FjSource *source, const char *sql, int64_t first) {
  FjCall *call = source->call;
  FjArena arena = {.context = &call->context};
  FjParallelRead *read = fj_arena_alloc(&arena, 1, sizeof *read);
  if (!read) return NULL;
  *read = (FjParallelRead){source, arena, .next = first, .patience = PATIENCE};
  read->sql = fj_arena_copy(&read->arena, sql);
  if (!fj_source_is_filtered(source)) {
    sqlite3_str *dense = sqlite3_str_new(call->db);
    fj_table_write_scan(source, dense, FJ_ROWIDS_FROM);
    read->dense_sql = fj_arena_finish(&read->arena, dense);
  }
  read->anchor = read_prepare_seek(source, "NOTNULL");
  read->seek = read_prepare_seek(source, ">= ?1");
  if (fj_call_step(call, source->bound->label, read->anchor) &&
      sqlite3_column_type(read->anchor, 0) == SQLITE_INTEGER &&
      read_has_snapshot(source, &read->snapshot) && read_plan(read) && read_allocate(read) &&
      read_agrees(read)) {
    return read;
  }
  fj_parallel_read_close(read);
  return NULL;
}

static void read_disconnect(FjParallelRead *read) {
  for (uint32_t w = 0; read->connections && w < read->workers; w++) {
    fj_private_close(&read->connections[w]);
  }
}

void fj_parallel_read_close(FjParallelRead *read) {
  if (!read) return;
  const FjSource *source = read->source;
  read_disconnect(read);
  for (uint32_t p = 0; read->pieces && p < read->workers * PIECES_PER_WORKER; p++) {
    for (uint32_t c = 0; read->pieces[p].columns && c < source->own->direct; c++) {
      fj_column_free(&source->call->context, &read->pieces[p].columns[c]);
    }
  }
  sqlite3_finalize(read->seek);
  sqlite3_finalize(read->anchor);
  fj_arena_free(read->arena.blocks);
}

/* Rounds */

static void read_scan(const FjParallelRead *read, FjPrivateConnection *own, Piece *piece) {
  FjSink sink = {&own->call, piece->targets, .width = own->source.own->direct};
  for (uint32_t c = 0; c < sink.width; c++) fj_column_clear(&piece->columns[c]);
  if (!fj_sink_begin(&sink, (uint32_t)FJ_MIN(read->piece_rows, read->stride), read->piece_bytes)) {
    return;
  }
  fj_table_bind_range(&own->source, own->scan, piece->first, piece->last);
  own->deadline = read->deadline;
  const bool paused = fj_sink_step(&sink, NULL, own->scan);
  const int64_t end = read->dense_sql ? INT64_MAX : piece->last;
  piece->reached = paused ? sqlite3_column_int64(own->scan, 0) : end;
  piece->rows = sink.rows;
  piece->bytes = (uint64_t)(read->piece_bytes - sink.bytes_left);
  piece->skipped = fj_table_skipped(&own->source, own->scan, sink.rows);
  if (sqlite3_reset(own->scan) != SQLITE_OK || piece->reached < piece->first) {
    fj_call_fail(&own->call, SQLITE_CORRUPT, NULL);
  }
}

static void read_piece(void *job, uint32_t task, uint32_t worker) {
  const FjParallelRead *read = job;
  Piece *piece = &read->pieces[task];
  FjPrivateConnection *own = &read->connections[worker];
  if (fj_machine_nanoseconds() > read->deadline) return;
  const char *sql = read->dense_sql ? read->dense_sql : read->sql;
  if (fj_private_prepare(own, sql, read->checks_cells)) read_scan(read, own, piece);
  piece->status = own->call.context.status;
  if (piece->status == FJ_INTERRUPT) fj_context_forgive(&own->call.context);
}

/* Moves `next` on to a rowid that exists. False if there is none. */
static bool read_skip_gap(FjParallelRead *read) {
  const FjSource *source = read->source;
  sqlite3_bind_int64(read->seek, 1, read->next);
  read->at_end = !fj_call_step(source->call, source->bound->label, read->seek);
  /* A new authorizer may hide the rowid, and in a damaged file it may be out of order. */
  if (!read->at_end && sqlite3_column_type(read->seek, 0) == SQLITE_INTEGER) {
    read->next = FJ_MAX(read->next, sqlite3_column_int64(read->seek, 0));
  }
  sqlite3_reset(read->seek);
  return !read->at_end;
}

static uint32_t read_cut_ranges(FjParallelRead *read) {
  uint32_t count = 0;
  for (int64_t first = read->next;; first = read->pieces[count - 1].last + 1) {
    Piece *piece = &read->pieces[count++];
    piece->first = first;
    piece->status = FJ_INTERRUPT;
    piece->given = 0;
    if (__builtin_add_overflow(first, read->stride - 1, &piece->last)) piece->last = INT64_MAX;
    if (piece->last == INT64_MAX || count == read->workers * PIECES_PER_WORKER) return count;
  }
}

/* In WAL mode an open connection has a shared lock even while it is idle. */
static bool read_run(FjParallelRead *read, uint32_t count) {
  FjContext *context = &read->source->call->context;
  bool open = fj_parallel_finish(context) && fj_snapshot_is_shared(&read->snapshot);
  for (uint32_t w = 0; open && w < read->workers; w++) {
    FjPrivateConnection *own = &read->connections[w];
    open = own->connection.db || fj_private_open(own, read->source);
  }
  context->is_quiet = true;
  read->deadline = fj_machine_nanoseconds() + DEADLINE_NANOSECONDS;
  const bool ran = open && fj_parallel(context, read->workers, count, read_piece, read);
  context->is_quiet = false;
  if (fj_snapshot_has_log(&read->snapshot)) read_disconnect(read);
  return ran && fj_snapshot_is_shared(&read->snapshot);
}

/* Aims at pieces that are nearly full, in a round that is not too long. A stride of no more rowids
** than a piece has rows cannot overflow them. */
static void read_adapt_stride(FjParallelRead *read, uint64_t nanoseconds) {
  const double spare = 0.8;
  const double stride = (double)read->stride;
  double most = fj_source_is_filtered(read->source) ? MOST_FILTERED_STRIDE : (double)MOST_STRIDE;
  most = FJ_MIN(most, stride * STRIDE_GROWTH);
  most = FJ_MIN(most, stride * LONG_ROUND_NANOSECONDS / (double)(nanoseconds + 1));
  for (const Piece *piece = read->pieces; piece < read->pieces + read->count; piece++) {
    const double span = (double)((uint64_t)piece->reached - (uint64_t)piece->first) + 1;
    const double by_rows = span * spare * read->piece_rows / (piece->rows + 1);
    const double by_bytes = span * spare * read->piece_bytes / (double)(piece->bytes + 1);
    most = FJ_MIN(most, FJ_MIN(by_bytes, FJ_MAX(by_rows, read->piece_rows)));
  }
  read->stride = (uint64_t)most + (most < 1);
  if (read->dense_sql) read->stride = FJ_MIN(read->stride, read->piece_rows);
}

static void read_accept(FjParallelRead *read, const Piece *piece) {
  FjContext *context = &read->source->call->context;
  read->count++;
  read->at_end = __builtin_add_overflow(piece->reached, 1, &read->next);
  read->source->visited += piece->skipped;
  if (piece->reached > piece->last) read->dense_sql = NULL;
  if (read->dense_sql) fj_count_path(context, FJ_PATH_DENSE_PIECE);
  fj_count_path(context, FJ_PATH_PARALLEL_READ);
  for (uint32_t row = 0; row <= piece->rows + piece->skipped; row += ROWS_PER_POLL) {
    fj_tick(context, 0, WORK_OF_A_POLL);
  }
}

/* The pieces after one that has overflowed, overshot or is late are of no use, since they do not start
** where it ends. A failure stops the read, and the caller's connection then reports it if it is real. */
static void read_round(FjParallelRead *read) {
  read->count = read->turn = 0;
  if (!read_skip_gap(read)) return;
  const uint32_t count = read_cut_ranges(read);
  const uint64_t start = fj_machine_nanoseconds();
  FjStatus status = read_run(read, count) ? FJ_OK : FJ_ERROR;
  const uint64_t nanoseconds = fj_machine_nanoseconds() - start;
  bool misfit = false;
  while (status == FJ_OK && !misfit && read->count < count) {
    const Piece *piece = &read->pieces[read->count];
    status = piece->status;
    misfit = piece->reached != piece->last;
    if (status == FJ_OK) read_accept(read, piece);
  }
  const bool wasted =
      !read_is_forced(read->source) && (misfit || nanoseconds < SHORT_ROUND_NANOSECONDS);
  if (status == FJ_OK) {
    read_adapt_stride(read, nanoseconds);
    read->patience = wasted ? read->patience - 1 : FJ_MIN(read->patience + 1, PATIENCE);
  } else if (status == FJ_INTERRUPT) {
    fj_count_path(&read->source->call->context, FJ_PATH_LATE_ROUND);
    read->stride = read->stride / STRIDE_CUT + 1;
    read->patience -= FJ_MIN(read->patience, PATIENCE / MOST_LATE_ROUNDS);
  } else {
    read->patience = 0;
  }
}

uint32_t fj_parallel_read(FjParallelRead *read, FjColumn **columns, uint32_t rows, int64_t *next) {
  FjSource *source = read->source;
  FjContext *context = &source->call->context;
  while (fj_ok(context)) {
    if (read->turn == read->count && (read->at_end || read->patience == 0)) break;
    if (read->turn == read->count) {
      read_round(read);
      continue;
    }
    Piece *piece = &read->pieces[read->turn];
    const uint32_t count = FJ_MIN(rows, piece->rows - piece->given);
    for (uint32_t c = 0; count > 0 && c < source->own->direct; c++) {
      if (count == piece->rows) {
        fj_column_take(context, columns[c], &piece->columns[c]);
      } else {
        const FjColumn part = fj_column_slice(&piece->columns[c], piece->given, count);
        fj_column_gather(context, columns[c], &part, NULL, count);
      }
    }
    piece->given += count;
    read->turn += piece->given == piece->rows;
    if (count > 0) return count;
  }
  source->finished = read->at_end;
  *next = read->next;
  return 0;
}
