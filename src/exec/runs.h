/* Stores whose rows are in order of note and then position, and their merge. */
#ifndef FJ_RUNS_H
#define FJ_RUNS_H

#include "src/storage/row_store.h"

typedef struct FjRun FjRun;

typedef struct FjRuns {
  FjContext *context;
  FjFile file;
  FjRun **heap; /* a heap once merging */
  uint32_t count;
} FjRuns;

/* A new, empty run that is read back in blocks of about this size. */
FjRowStore *fj_runs_add(FjRuns *runs, uint32_t width, uint64_t block_bytes);
/* Drops every run, and leaves `runs` ready for more. */
void fj_runs_clear(FjRuns *runs);

/* Call once the runs are written. */
bool fj_runs_merge(FjRuns *runs);
/* The note of the next row, or UINT32_MAX at the end. */
uint32_t fj_runs_peek(const FjRuns *runs);
/* Moves the next row to the end of `batch`. Returns about how many bytes that took. */
uint64_t fj_runs_take(FjRuns *runs, FjBatch *batch);

#endif
