/* fjoin_sink(), a function that appends its arguments to columns. Called from a WHERE clause, it
** reads a table in half the time that sqlite3_step and sqlite3_column take. It is true once the
** batch is full, which makes the statement pause. */
#ifndef FJ_SINK_H
#define FJ_SINK_H

#include "ext/host.h"

/* A change made to each value on its way in. */
typedef enum FjCoercion {
  FJ_COERCE_NOTHING,
  FJ_COERCE_NUMERIC, /* numeric affinity */
  FJ_COERCE_TEXT,    /* text affinity */
  FJ_COERCE_UTF16LE, /* text affinity or not, text becomes the bytes that the database compares */
  FJ_COERCE_UTF16BE
} FjCoercion;

struct FjSink {
  FjCall *call;
  FjColumn **columns;
  uint32_t width;
  FjCoercion coercion;
  uint32_t rows, most_rows;
  int64_t bytes_left; /* of strings, before the batch counts as full */
};

int fj_sink_register(FjConnection *connection);

/* Makes room for a batch of `rows` rows. */
bool fj_sink_begin(FjSink *sink, uint32_t rows, int64_t bytes);
/* Steps a statement that calls the sink. True if it paused; see fj_call_step. */
bool fj_sink_step(FjSink *sink, const char *what, sqlite3_stmt *statement);
/* Without the function: steps a statement and takes the listed columns of its rows. */
bool fj_sink_drain(FjSink *sink, const char *what, sqlite3_stmt *statement, const uint32_t *fields);

/* Fails the call because the function was not called as written. Returns false. */
bool fj_sink_refused(const FjSink *sink);

#endif
