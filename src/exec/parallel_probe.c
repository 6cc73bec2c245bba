/* The probe rows are dealt out in rounds, a stretch to each task, and the tasks' pairs are yielded
** one task after another. A task that fills its buffers goes on when its turn comes, on the
** caller's thread. There are two rounds at a time: while the current one is being yielded, other
** threads work on the coming one, so most of the engine's time hides behind the host's. */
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
  uint32_t dealt, turn; /* how many tasks have rows, and which is being yielded */
  uint32_t rows;
  uint64_t pairs; /* yielded so far */
  bool launched;  /* on other threads */
  FjProbeTask *tasks[MOST_TASKS];
} Round;

struct FjParallelProbe {
  FjContext *context;
  FjIndex *index;
  const FjBatch *probe;
  uint32_t row, end;   /* the rows not yet dealt */
  uint32_t task_pairs; /* the most that a task holds */
  uint32_t task_rows;  /* how many are likely to fit a task's buffers */
  bool by_host;        /* some task has needed the host, so all later ones will use it */
  atomic_bool abandoned;
  Round *current, *coming;
  Round rounds[2];
};

FjParallelProbe *fj_parallel_probe_open(FjContext *context, const FjProbeSpec *spec,
                                        const FjBatch *build, const FjIndexLender *lender) {
  const FjIndex *lent = lender ? lender->lend(lender->state, spec, build) : NULL;
  FjIndex *index =
      lent ? fj_index_borrow(context, spec, build, lent) : fj_index_new(context, spec, build);
  FjParallelProbe *parallel = fj_alloc_zeroed(context, 1, sizeof *parallel);
  if (!parallel) {
    fj_index_free(index);
    return NULL;
  }
  if (spec->match.theta && spec->match.theta->program) fj_count_path(context, FJ_PATH_NATIVE_THETA);
  if (fj_match_computes_score(&spec->match) && spec->match.score->program) {
    fj_count_path(context, FJ_PATH_NATIVE_SCORE);
  }
  parallel->context = context;
  parallel->index = index;
  const FjFold *fold = index->spec.fold;
  const uint64_t partial_bytes =
      fold ? fj_fold_width(fold) * FJ_BYTES_PER_VALUE + fold->count * sizeof(FjPartial) : 0;
  const uint64_t fitting = fj_most_batch_bytes(context) / (2 * sizeof(uint32_t) + partial_bytes);
  parallel->task_pairs = (uint32_t)FJ_MIN(context->tuning.task_pairs, FJ_MAX(fitting, 1));
  parallel->task_rows = FJ_MIN(FIRST_TASK_ROWS, parallel->task_pairs);
  parallel->current = &parallel->rounds[0];
  parallel->coming = &parallel->rounds[1];
  return parallel;
}

void fj_parallel_probe_abandon(FjParallelProbe *parallel) {
  if (parallel->coming->launched) {
    atomic_store(&parallel->abandoned, true);
    fj_parallel_finish(parallel->context);
    atomic_store(&parallel->abandoned, false);
  }
  parallel->coming->launched = false;
  parallel->current->turn = parallel->current->dealt = parallel->coming->dealt = 0;
  parallel->current->rows = parallel->row = parallel->end = 0;
}

void fj_parallel_probe_close(FjParallelProbe *parallel) {
  if (!parallel) return;
  fj_parallel_probe_abandon(parallel);
  for (size_t r = 0; r < FJ_COUNT(parallel->rounds); r++) {
    FjProbeTask **tasks = parallel->rounds[r].tasks;
    for (uint32_t t = 0; t < MOST_TASKS && tasks[t]; t++) fj_probe_task_free(tasks[t]);
  }
  fj_index_free(parallel->index);
  fj_free(parallel->context, parallel);
}

const FjIndex *fj_parallel_probe_index(const FjParallelProbe *parallel) {
  return parallel->index;
}

void fj_parallel_probe_start(FjParallelProbe *parallel, const FjBatch *probe, uint32_t first,
                             uint32_t end) {
  assert(parallel->row == parallel->end && first <= end && end <= probe->rows);
  parallel->probe = probe;
  parallel->row = first;
  parallel->end = end;
}

static uint32_t parallel_workers(const FjParallelProbe *parallel) {
  const FjProbeSpec *spec = &parallel->index->spec;
  if (parallel->by_host || fj_match_needs_host(&spec->match)) return 1;
  const uint32_t largest = parallel->index->groups.largest;
  const bool searches = spec->dimension_count > 0 || spec->match.arm_count > 0;
  const bool lists = (spec->mode == FJ_PROBE_ALL && !fj_index_folds(parallel->index)) ||
                     fj_index_filters(parallel->index) || fj_spec_scores_pairs(spec);
  const uint64_t work = searches || parallel->index->trees
                            ? SEARCH_WORK
                            : (uint64_t)LOOKUP_WORK + (lists ? largest : 0);
  const uint32_t rows = FJ_MIN(parallel->end - parallel->row, parallel->task_rows * FJ_MAX_THREADS);
  const uint32_t workers = fj_parallel_workers(parallel->context, rows * work);
  /* A task that lists what it searches for reserves room for a whole group. */
  const uint64_t affordable = fj_budget(parallel->context, FJ_SHARE_SCRATCH) /
                              (2 * TASKS_PER_WORKER * sizeof(uint32_t)) / largest;
  return lists && searches ? (uint32_t)FJ_MIN(workers, affordable + 1) : workers;
}

static void parallel_run_task(void *round, uint32_t task, uint32_t worker) {
  fj_probe_task_run(((Round *)round)->tasks[task], worker);
}

static void parallel_deal(FjParallelProbe *parallel, uint32_t workers) {
  Round *round = parallel->coming;
  assert(round->dealt == 0 && !round->launched);
  const uint32_t tasks = workers > 1 ? workers * TASKS_PER_WORKER : 1;
  const uint32_t rows =
      FJ_MIN(parallel->task_rows, (parallel->end - parallel->row + tasks - 1) / tasks);
  const uint32_t largest = parallel->index->groups.largest;
  /* A folding task has one entry for a row, and must not seem full before its last row is done. */
  const uint64_t pairs = parallel->index->spec.fold ? rows + 1 : (uint64_t)rows * largest;
  const uint32_t capacity = (uint32_t)FJ_MIN(parallel->task_pairs, pairs);
  round->pairs = round->rows = round->turn = 0;
  while (round->dealt < tasks && parallel->row < parallel->end) {
    FjProbeTask **task = &round->tasks[round->dealt];
    const uint32_t end = FJ_MIN(parallel->end, parallel->row + rows);
    if (!*task) *task = fj_probe_task_new(parallel->index, &parallel->abandoned);
    if (!*task) return;
    if (!fj_probe_task_start(*task, parallel->probe, parallel->row, end, capacity)) return;
    round->dealt++;
    round->rows += end - parallel->row;
    parallel->row = end;
  }
  round->launched = workers > 1;
  if (round->launched) {
    fj_parallel_launch(parallel->context, workers, round->dealt, parallel_run_task, round);
  }
}

/* Makes the coming round the current one, and deals another if other threads can get on with it. */
static bool parallel_advance(FjParallelProbe *parallel, bool early) {
  FjContext *context = parallel->context;
  Round *done = parallel->current;
  /* The last round's pairs for each row tell how many rows will fill three quarters of a task. */
  if (done->rows > 0) {
    const uint64_t most = parallel->task_pairs;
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
  if (parallel->current->turn == parallel->current->dealt && !parallel_advance(parallel, early)) {
    return false;
  }
  Round *round = parallel->current;
  FjProbeTask *task = round->tasks[round->turn];
  while (fj_ok(parallel->context) && task->count == 0 && task->row < task->end) {
    task->finder.by_host = parallel->by_host |= task->finder.needs_host;
    task->finder.needs_host = false;
    fj_probe_task_run(task, 0);
  }
  const FjBatch *build = task->folder ? fj_folder_batch(task->folder) : parallel->index->batch;
  *chunk = (FjChunk){fj_pairs_of(parallel->index->spec.side, task->finder.cursor->probe,
                                 task->probe_rows, build, task->build_rows),
                     task->row};
  chunk->pairs.ranks = task->ranks;
  round->pairs += chunk->pairs.count = task->count;
  task->count = 0;
  if (task->row == task->end) round->turn++;
  return fj_ok(parallel->context);
}
