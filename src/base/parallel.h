/* A parallel loop over the context's threads, which start when needed and end when idle. In a child
** that was forked after the context's first such loop, another fails the context. */
#ifndef FJ_PARALLEL_H
#define FJ_PARALLEL_H

#include "src/base/memory.h"

/* One step of a loop. `worker` numbers the thread, from 0, so that each can have scratch space. */
typedef void (*FjTask)(void *job, uint32_t task, uint32_t worker);

/* How many workers are worth waking for this much work, in fj_tick's units. At least 1. */
uint32_t fj_parallel_workers(FjContext *context, uint64_t work);

/* Runs tasks 0 to count - 1 on up to `workers` threads, the caller's among them, and returns
** fj_ok. Tasks are skipped once the context fails. If a thread cannot start, others do its part. */
bool fj_parallel(FjContext *context, uint32_t workers, uint32_t count, FjTask task, void *job);

/* The same in two steps, between which the caller is free to do other work. In the second it takes
** tasks too. Only one loop runs at a time, so starting another first finishes this one. */
void fj_parallel_launch(FjContext *context, uint32_t workers, uint32_t count, FjTask task,
                        void *job);
bool fj_parallel_finish(FjContext *context);

/* The same over rows 0 to count - 1, in runs of a few thousand, given the work in one row. With
** FJ_IN_ORDER for the work, the runs follow one another on the caller's thread. */
typedef void (*FjRowsTask)(void *job, uint32_t first, uint32_t end);
enum { FJ_IN_ORDER = 0 };
bool fj_parallel_rows(FjContext *context, uint32_t count, uint32_t work, FjRowsTask task,
                      void *job);

/* Like fj_alloc_zeroed, but threads share the page faults and the host can interrupt them. */
void *fj_parallel_alloc_zeroed(FjContext *context, size_t count, size_t size);

/* Afterwards none of the context's threads is running, so the library may be unloaded. */
void fj_parallel_stop(FjContext *context);

#endif
