/* Allocation through the host, and the budget that divides the memory ceiling.
**
** A join does not count its allocations against the ceiling. Instead each large structure keeps to
** a share of it, and moves to a temporary file when it would outgrow that share. */
#ifndef FJ_MEMORY_H
#define FJ_MEMORY_H

#include "src/base/context.h"

/* Shares of the ceiling, in 32nds. They add up to more than the whole because they are not all in
** use at once: a pass in memory, partitioning and joining the parts follow one another. */
typedef enum FjShare {
  FJ_SHARE_BATCH = 1,        /* rows on their way from one stage to the next */
  FJ_SHARE_HUGE_PAGES = 2,   /* the largest block that may be padded to whole huge pages */
  FJ_SHARE_PIECES = 2,       /* private connections, and the rows that they have read ahead */
  FJ_SHARE_ONLY_SIDE = 16,   /* the build side's rows, if the probe side is streamed */
  FJ_SHARE_EACH_SIDE = 8,    /* each side's rows, if both are kept */
  FJ_SHARE_INDEXED = 24,     /* the build side's rows together with their index */
  FJ_SHARE_SCRATCH = 32,     /* reserved for probe tasks' candidates, and seldom touched */
  FJ_SHARE_SAMPLE = 4,       /* the values from which partitioning picks its cuts */
  FJ_SHARE_PART_BUFFERS = 8, /* rows waiting to be written to their parts */
  FJ_SHARE_PART = 16,        /* one part and its index */
  FJ_SHARE_RUN_BUFFERS = 4,  /* the parts' results while they are merged */
  FJ_SHARE_UNRANKED = 4,     /* each side's rows while SQLite ranks their keys */
  FJ_SHARE_RANKING = 8,      /* finding the distinct keys to rank */
  FJ_SHARE_ROWIDS = 4,       /* the rowids that a table's own index has found */
  FJ_SHARE_SORT = 6,         /* the rows that are being sorted */
  FJ_SHARE_SORT_MERGE = 12,  /* a block of each of their runs, while those are merged */
  FJ_SHARE_DISTINCT = 4,     /* the distinct rows of a result so far */
  FJ_SHARE_GROUPS = 4,       /* the groups of a hash aggregation */
  FJ_SHARE_SHELF = 24,       /* all that the connection has kept from one join for the next */
  FJ_SHARE_CACHE = 8         /* the result of a join that is an inner loop */
} FjShare;

static inline uint64_t fj_budget(const FjContext *context, FjShare share) {
  return context->memory / 32 * share;
}

/* Room for `count` items of `size` bytes; NULL if there is none or the context has failed. */
void *fj_alloc(FjContext *context, size_t count, size_t size);
/* For a block that grows with the rows, use fj_parallel_alloc_zeroed instead. */
void *fj_alloc_zeroed(FjContext *context, size_t count, size_t size);
/* Resizes the block that `*address` points to, or leaves it alone and returns false. */
bool fj_resize(FjContext *context, void *address, size_t count, size_t size);
void fj_release(const FjHost *host, void *block);
void fj_free(const FjContext *context, void *block);

#endif
