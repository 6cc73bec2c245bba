/* Reads an ordinary table on several private connections at once, each taking a range of rowids,
** and gives the rows in order. It stops wherever it cannot be sure that they are the rows which the
** caller's connection would give, and leaves the rest to that. */
#ifndef FJ_PARALLEL_READ_H
#define FJ_PARALLEL_READ_H

#include "ext/source/source.h"

typedef struct FjParallelRead FjParallelRead;

/* How many of a table's first rows the caller's connection reads, so that a LIMIT costs little. */
uint32_t fj_parallel_read_lead(const FjSource *source);
/* False if a glance shows that the table will not be read in this way. */
bool fj_parallel_read_is_promising(FjSource *source);

/* Starts at this rowid. NULL, with the call still ok, if the caller's connection must go on. `sql`
** is the scan for FJ_ROWIDS_BETWEEN, and has been prepared on that connection. */
FjParallelRead *fj_parallel_read_open(FjSource *source, const char *sql, int64_t first);
void fj_parallel_read_close(FjParallelRead *read);

/* As a source's `read`. If it gives no row and the source is not finished, it has stopped, and
** `*next` is the first rowid that it has not read. */
uint32_t fj_parallel_read(FjParallelRead *read, FjColumn **columns, uint32_t rows, int64_t *next);

#endif
