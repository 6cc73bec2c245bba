/* The parallel loop: every task runs once, on the threads allowed, until the context fails. */
#include <time.h>

#include "test/unit/unit.h"

enum { MOST_TASKS = 2000, PATIENCE_SECONDS = 60, LONGER_THAN_IDLE = 120000000 };

typedef struct Job {
  uint32_t workers;
  atomic_uint runs[MOST_TASKS];
  atomic_uint strays, arrived, next_row;
  atomic_bool busy[FJ_MAX_THREADS];
} Job;

static Job job;
static uint32_t threaded_loops, lone_loops;

static void start_job(uint32_t workers) {
  memset(&job, 0, sizeof job);
  job.workers = workers;
}

/* No two threads may have one worker's number at once, since it picks their scratch space. */
static void count_task(void *state, uint32_t task, uint32_t worker) {
  Job *shared = state;
  const bool on_caller = pthread_equal(pthread_self(), unit.thread) != 0;
  shared->strays += worker >= shared->workers || on_caller != (worker == 0);
  shared->strays += atomic_exchange(&shared->busy[worker], true);
  shared->runs[task]++;
  shared->busy[worker] = false;
}

static void count_rows_task(void *state, uint32_t first, uint32_t end) {
  Job *shared = state;
  shared->strays += atomic_exchange(&shared->next_row, end) != first && shared->workers == 1;
  for (uint32_t row = first; row < end; row++) shared->runs[row]++;
}

static void check_runs(uint32_t count, uint32_t times) {
  CHECK(job.strays == 0, "a task has run on the wrong thread or out of order");
  for (uint32_t task = 0; task < MOST_TASKS; task++) {
    const uint32_t runs = job.runs[task];
    CHECK(runs == (task < count ? times : 0), "task %u of %u has run %u times", task, count, runs);
  }
}

static void check_loops(void) {
  FjContext *context = unit_begin("tiny parallel");
  const uint32_t workers = 1 + unit_below(UNIT_THREADS), count = unit_size(MOST_TASKS);
  start_job(workers);
  fj_parallel(context, workers, count, count_task, &job);
  check_runs(count, 1);
  CHECK(unit_took(FJ_PATH_THREADS) == (workers > 1 && count > 1), "threads are misused");
  ++*(unit_took(FJ_PATH_THREADS) ? &threaded_loops : &lone_loops);
  /* The second launch must finish the first. */
  fj_parallel_launch(context, workers, count, count_task, &job);
  fj_parallel_launch(context, workers, count, count_task, &job);
  fj_parallel_finish(context);
  check_runs(count, 3);
  start_job(workers);
  fj_parallel_rows(context, count, workers == 1 ? FJ_IN_ORDER : 1, count_rows_task, &job);
  check_runs(count, 1);
  unit_end(FJ_OK);
}

/* Each task waits for all the others, so they can end in time only on threads of their own. */
static void meet_task(void *state, uint32_t task, uint32_t worker) {
  Job *shared = state;
  const time_t deadline = time(NULL) + PATIENCE_SECONDS;
  shared->arrived++;
  while (shared->arrived < shared->workers && time(NULL) < deadline) {
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  }
  if (shared->arrived == shared->workers) count_task(shared, task, worker);
}

static void slow_task(void *state, uint32_t task, uint32_t worker) {
  nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  count_task(state, task, worker);
}

/* Threads end when idle and start again, and those beyond a loop's workers keep out of it. */
static void check_pool(void) {
  FjContext *context = unit_begin("");
  for (uint32_t turn = 0; turn < 2; turn++) {
    if (turn > 0) nanosleep(&(struct timespec){.tv_nsec = LONGER_THAN_IDLE}, NULL);
    start_job(UNIT_THREADS);
    fj_parallel(context, UNIT_THREADS, UNIT_THREADS, meet_task, &job);
    check_runs(UNIT_THREADS, 1);
  }
  start_job(2);
  fj_parallel(context, 2, 200, slow_task, &job);
  check_runs(200, 1);
  unit_end(FJ_OK);
}

static void check_workers(void) {
  FjContext *context = unit_begin("");
  CHECK(fj_parallel_workers(context, 100) == 1, "little work wakes threads");
  CHECK(fj_parallel_workers(context, UINT32_MAX) == UNIT_THREADS, "much work lacks threads");
  context->thread_limit = 2;
  CHECK(fj_parallel_workers(context, UINT32_MAX) == 2, "the host's limit is ignored");
  const size_t size = (5 << 20) + 77;
  uint8_t *block = fj_parallel_alloc_zeroed(context, size, 1);
  CHECK(block[0] == 0 && memcmp(block, block + 1, size - 1) == 0, "a block is not zeroed");
  CHECK(unit_took(FJ_PATH_THREADS), "a large block is zeroed by one thread");
  fj_free(context, block);
  unit_end(FJ_OK);
}

/* A task stays until the context stops, which only a poll on the caller's thread brings about. */
static void stall_task(void *state, uint32_t task, uint32_t worker) {
  const time_t deadline = time(NULL) + PATIENCE_SECONDS;
  while (fj_tick(&unit.context, worker, 100) && time(NULL) < deadline) continue;
  count_task(state, task, worker);
}

static void check_interrupt(uint32_t workers) {
  FjContext *context = unit_begin("");
  unit.interrupt_at = 3;
  start_job(workers);
  CHECK(!fj_parallel(context, workers, MOST_TASKS, stall_task, &job), "an interrupt is lost");
  CHECK(job.runs[workers] == 0, "a task has started after the interrupt");
  start_job(workers);
  CHECK(!fj_parallel(context, workers, MOST_TASKS, count_task, &job), "a failure does not stick");
  check_runs(0, 0);
  unit_end(FJ_INTERRUPT);
}

int main(void) {
  for (uint32_t round = 0; round < 60; round++) check_loops();
  check_pool();
  check_workers();
  check_interrupt(1);
  check_interrupt(UNIT_THREADS);
  CHECK_FLOOR(threaded_loops, 25);
  CHECK_FLOOR(lone_loops, 8);
  return unit_status();
}
