/* The batch table, a virtual table named fjoin_feed. It shows SQLite rows that are held in columns,
** so that SQLite can evaluate expressions on them a batch at a time. */
#ifndef FJ_BATCH_TABLE_H
#define FJ_BATCH_TABLE_H

#include "ext/bind/bound_join.h"
#include "ext/source/sink.h"
#include "src/storage/stream.h"

/* Slot n is the untyped column b<n>, and the rowid counts the rows from 0. */
#define FJ_BATCH_TABLE "temp.fjoin_feed"
enum { FJ_MOST_SLOTS = 100 }; /* or fewer, under a low limit on columns */

typedef struct FjSlot {
  FjReference reference; /* what it stands for in an expression */
  FjColumn column;       /* borrowed */
  const uint32_t *rows;  /* of the column, to show, as for fj_column_gather */
} FjSlot;

static inline void fj_slot_show(FjSlot *slot, FjSelection selection) {
  slot->column = *selection.column;
  slot->rows = selection.rows;
}

/* Set `call` and zero the rest. */
struct FjBatchTable {
  FjCall *call;
  sqlite3_stmt *statement;
  FjSlot *slots;
  uint32_t width;
  uint32_t count; /* rows in this batch */
  /* Stop at the end of each batch and go on with the next, so that subqueries run only once. */
  bool pauses;
  bool resuming;      /* SQLite has handed over the row that makes a pause */
  const FjSink *sink; /* during a step, the one that the statement calls for each row, if any */
  /* This side's columns are parameters, for batches that have only one of its rows. That spares
  ** SQLite fetching them, and it evaluates what depends on them alone once. */
  bool binds[2];
  bool knows_encoding, is_utf8; /* of the database */
  bool (*more)(void *state);    /* if set, loads the next batch; false at the end */
  void *state;
  /* If set, a number for each row that never falls. SQLite then groups by `fjoin.mark` without a sort. */
  const FjCell *marks;
};

int fj_batch_table_register(FjConnection *connection);
void fj_batch_table_free(FjBatchTable *table);

/* Makes the batch all of one column, in slot 0. */
bool fj_batch_table_show(FjBatchTable *table, FjColumn column);

/* Appends an expression, giving a slot to each of the columns in it. */
void fj_batch_table_write(FjBatchTable *table, sqlite3_str *sql, const FjNode *expression);
/* The FjColumnWriter with which it does that, whose state is the table. */
void fj_batch_table_write_column(void *state, sqlite3_str *sql, FjReference column);
/* Appends a FROM clause for what has been written that way, in which each column has the affinity and
** the collation that it has in its source. */
void fj_batch_table_write_from(const FjBatchTable *table, const FjBoundJoin *join,
                               sqlite3_str *sql);
/* Prepares to test a condition over that, and binds the join's values. Finishes `condition`. */
bool fj_batch_table_prepare(FjBatchTable *table, const FjBoundJoin *join, const char *what,
                            sqlite3_str *condition);
/* Binds the first row of the slots that are parameters. False, with the call still ok, if a
** parameter could not stand for one of the values. */
bool fj_batch_table_bind(FjBatchTable *table, const FjBoundJoin *join);
/* Sets keep[i], if given, for each row of the batch that passes. The condition may call `sink`. */
bool fj_batch_table_test(FjBatchTable *table, const char *what, FjSink *sink, uint8_t *keep);

/* Steps the table's statement, as fj_sink_step does. `sink` may be NULL. */
bool fj_batch_table_step(FjBatchTable *table, const char *what, FjSink *sink);

#endif
