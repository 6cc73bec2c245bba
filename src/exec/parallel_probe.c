/* The rows are dealt out in rounds, a stretch to each lane, and the lanes' pairs are yielded one
** lane after another. A lane that fills its buffers goes on when its turn comes. While one round is
** being yielded, other threads work on the next, so most of the engine's time hides behind
** SQLite's. */
#include "src/exec/parallel_probe.h"

#include "src/base/parallel.h"
#include "src/exec/probe_task.h"
#include "src/storage/row_store.h"

enum {
  FIRST_TASK_ROWS = 256,
  TASKS_PER_WORKER = 2, /* so that the caller, when it joins in, finds something left */
  MOST_TASKS = FJ_MAX_THREADS * TASKS_PER_WORKER,
  LOOKUP_WORK = 3,
  SEARCH_WORK = 30
};

typedef struct Round {
  const FjBatch *probe;
  uint32_t turn, dealt; /* lanes */
  uint32_t rows;
  uint64_t pairs; /* yielded so far */
  bool launched;  /* on other threads */
  FjProbeTask *tasks[MOST_TASKS];
} Round;

struct FjParallelProbe {
  FjIndex index;
  const FjBatch *probe;
  uint32_t row, end;  /* the rows not yet dealt */
  uint32_t task_rows; /* how many are likely to fit a lane's buffers */
  bool by_host;
  atomic_bool abandoned;
  Round *current, *coming;
  Round rounds[2];
};

static uint32_t parallel_task_pairs(const FjContext *context) {
  return (uint32_t)FJ_MIN(context->tuning.task_pairs,
                          fj_most_batch_bytes(context) / sizeof(uint64_t));
}

FjParallelProbe *fj_parallel_probe_open(FjContext *context, const FjMatch *match, FjProbeSpec spec,
                                        const FjBatch *build) {
  FjParallelProbe *parallel = fj_alloc_zeroed(context, 1, sizeof *parallel);
  if (!parallel) return NULL;
  parallel->task_rows = FJ_MIN(FIRST_TASK_ROWS, parallel_task_pairs(context));
  parallel->current = &parallel->rounds[0];
  parallel->coming = &parallel->rounds[1];
  if (fj_index_build(context, &parallel->index, match, spec, build)) return parallel;
  fj_parallel_probe_close(parallel);
  return NULL;
}

void fj_parallel_probe_abandon(FjParallelProbe *parallel) {
  if (parallel->coming->launched) {
    atomic_store(&parallel->abandoned, true);
    fj_parallel_finish(parallel->index.context);
    atomic_store(&parallel->abandoned, false);
  }
  parallel->coming->launched = false;
  parallel->current->turn = parallel->current->dealt = parallel->coming->dealt = 0;
  parallel->current->rows = parallel->row = parallel->end = 0;
}

void fj_parallel_probe_close(FjParallelProbe *parallel) {
  if (!parallel) return;
  const FjContext *context = parallel->index.context;
  fj_parallel_probe_abandon(parallel);
  for (Round *round = parallel->rounds; round < parallel->rounds + FJ_COUNT(parallel->rounds);
       round++) {
    for (uint32_t l = 0; l < MOST_TASKS && round->tasks[l]; l++) {
      fj_probe_task_free(round->tasks[l]);
      fj_free(context, round->tasks[l]);
    }
  }
  fj_index_free(&parallel->index);
  fj_free(context, parallel);
}

bool fj_parallel_probe_is_unique(const FjParallelProbe *parallel) {
  return parallel->index.groups.largest <= 1;
}

bool fj_parallel_probe_pads(const FjParallelProbe *parallel) {
  return fj_index_pads(&parallel->index);
}

void fj_parallel_probe_start(FjParallelProbe *parallel, const FjBatch *probe, uint32_t first,
                             uint32_t end) {
  parallel->probe = probe;
  parallel->row = first;
  parallel->end = end;
}

static uint32_t parallel_workers(const FjParallelProbe *parallel) {
  const FjIndex *index = &parallel->index;
  if (parallel->by_host || index->match.always_test) return 1;
  const bool lists = index->spec.mode == FJ_PROBE_ALL || fj_index_filters(index);
  const uint64_t work = (uint64_t)(index->dimension_count > 0 ? SEARCH_WORK : LOOKUP_WORK) +
                        (lists && index->dimension_count == 0 ? index->groups.largest : 0);
  const uint32_t rows = FJ_MIN(parallel->end - parallel->row, parallel->task_rows * FJ_MAX_THREADS);
  const uint32_t workers = fj_parallel_workers(index->context, rows * work);
  /* Each lane reserves room for a whole group, though it seldom touches much of it. */
  const uint64_t affordable = fj_budget(index->context, FJ_SHARE_SCRATCH) /
                              (2 * TASKS_PER_WORKER * sizeof(uint32_t)) / index->groups.largest;
  return lists && index->dimension_count > 0 ? (uint32_t)FJ_MIN(workers, affordable + 1) : workers;
}

static FjProbeTask *parallel_ready_task(FjParallelProbe *parallel, FjProbeTask **slot,
                                        uint32_t capacity) {
  FjContext *context = parallel->index.context;
  FjProbeTask *task = *slot;
  if (!task) {
    task = *slot = fj_alloc(context, 1, sizeof *task);
    if (!task || !fj_probe_task_init(task, &parallel->index)) return NULL;
    task->abandoned = &parallel->abandoned;
  }
  if (capacity > task->capacity) {
    fj_resize(context, &task->probe_rows, capacity + FJ_TASK_SLACK, sizeof *task->probe_rows);
    fj_resize(context, &task->build_rows, capacity + FJ_TASK_SLACK, sizeof *task->build_rows);
    task->capacity = capacity;
  }
  return fj_ok(context) ? task : NULL;
}

/* A lane that turns out to need the host goes back to where it was. */
static void parallel_run_task(FjProbeTask *task, uint32_t worker) {
  const FjProbeProgress before = task->at;
  task->worker = worker;
  fj_probe_task_run(task);
  if (!task->needs_host) return;
  fj_probe_task_aim(task, task->probe, before);
  task->needs_host = true;
}

static void parallel_task(void *round, uint32_t task, uint32_t worker) {
  parallel_run_task(((Round *)round)->tasks[task], worker);
}

static void parallel_deal(FjParallelProbe *parallel, uint32_t workers) {
  FjContext *context = parallel->index.context;
  Round *round = parallel->coming;
  const uint32_t tasks = workers > 1 ? workers * TASKS_PER_WORKER : 1;
  const uint32_t rows =
      FJ_MIN(parallel->task_rows, (parallel->end - parallel->row + tasks - 1) / tasks);
  const uint64_t pairs = (uint64_t)rows * parallel->index.groups.largest;
  const uint32_t capacity = (uint32_t)FJ_MIN(parallel_task_pairs(context), pairs);
  round->probe = parallel->probe;
  round->pairs = round->rows = round->turn = round->dealt = 0;
  while (round->dealt < tasks && parallel->row < parallel->end) {
    FjProbeTask *task = parallel_ready_task(parallel, &round->tasks[round->dealt], capacity);
    if (!task) return;
    const uint32_t end = FJ_MIN(parallel->end, parallel->row + rows);
    fj_probe_task_aim(task, parallel->probe, (FjProbeProgress){.row = parallel->row, .end = end});
    task->by_host = false;
    round->dealt++;
    round->rows += end - parallel->row;
    parallel->row = end;
  }
  round->launched = workers > 1;
  if (round->launched) fj_parallel_launch(context, workers, round->dealt, parallel_task, round);
}

/* Makes the coming round the current one, and deals another if other threads can get on with it. */
static bool parallel_advance(FjParallelProbe *parallel, bool early) {
  FjContext *context = parallel->index.context;
  Round *done = parallel->current;
  if (done->rows > 0) {
    const uint64_t most = parallel_task_pairs(context);
    const uint64_t fitting = done->rows * most / (done->pairs + 1) * 3 / 4 + 1;
    parallel->task_rows =
        (uint32_t)FJ_MIN(FJ_MIN(most, fitting), (uint64_t)parallel->task_rows * 4);
    done->rows = 0;
  }
  if (parallel->coming->dealt == 0 && parallel->row < parallel->end) {
    parallel_deal(parallel, parallel_workers(parallel));
  }
  Round *coming = parallel->coming;
  if (coming->dealt == 0 || (early && coming->launched && parallel->row == parallel->end)) {
    return false;
  }
  if (coming->launched) fj_parallel_finish(context);
  coming->launched = false;
  done->turn = done->dealt = 0;
  parallel->current = coming;
  parallel->coming = done;
  const uint32_t workers = parallel->row < parallel->end ? parallel_workers(parallel) : 1;
  if (workers > 1) parallel_deal(parallel, workers);
  return fj_ok(context);
}

bool fj_parallel_probe_next(FjParallelProbe *parallel, FjChunk *chunk, bool early) {
  FjContext *context = parallel->index.context;
  if (parallel->current->turn == parallel->current->dealt && !parallel_advance(parallel, early)) {
    return false;
  }
  Round *round = parallel->current;
  FjProbeTask *task = round->tasks[round->turn];
  while (fj_ok(context) && task->at.count == 0 && task->at.row < task->at.end) {
    task->by_host = parallel->by_host |= task->needs_host;
    task->needs_host = false;
    parallel_run_task(task, 0);
  }
  if (parallel->index.spec.mode == FJ_PROBE_COUNT && fj_index_lists(&parallel->index)) {
    for (uint32_t i = 0; i < task->at.count; i++) task->build_rows[i] = 1;
  }
  chunk->pairs = fj_pairs_of(parallel->index.spec.probe, round->probe, task->probe_rows,
                             parallel->index.batch, task->build_rows);
  chunk->pairs.count = task->at.count;
  chunk->done = task->at.row;
  round->pairs += task->at.count;
  task->at.count = 0;
  if (task->at.row == task->at.end) round->turn++;
  return fj_ok(context);
}
