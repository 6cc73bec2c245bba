/* Each context has a pool of threads, and each loop is a round of that pool. The caller publishes
** the task under the mutex and wakes the threads. Then they and the caller all take task numbers
** from one atomic counter until none is left, and the caller waits for those that are still busy.
** Between rounds a thread spins briefly, then sleeps, and ends if no round comes. */
#include "src/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "src/base/calendar.h"
#include "src/base/machine.h"

enum {
  WORK_PER_WORKER = 16384, /* below this, waking a thread costs more than it saves */
  ZEROED_LINE = 256,
  WORTH_ZEROING_TOGETHER = 4 << 20,
  NO_CORE = -1,
  WORKER_STACK = 1 << 20,     /* ten times what a task needs, and an eighth of the usual */
  ROOM_PER_WORKER = 16 << 20, /* of which its stack and its buffers take about an eighth */
  SPINS_BEFORE_SLEEP = 2000,
  WAIT_NANOSECONDS = 2000000,
  IDLE_NANOSECONDS = 50000000, /* then a thread ends, since a cursor may stay open for days */
  WORK_OF_A_WAIT = 1 << 20
};

typedef struct PoolThread {
  FjPool *pool;
  pthread_t handle;
  uint32_t worker;
  bool running; /* guarded by the pool's mutex */
} PoolThread;

struct FjPool {
  FjContext *context;
  pid_t process; /* the process that started the threads */
  pthread_mutex_t mutex;
  pthread_cond_t wake, idle;
  /* The loop under way. Threads join it under the mutex, and only while `workers` admits them. */
  FjTask task;
  void *job;
  uint32_t count, workers;
  atomic_uint next, busy, round;
  bool closing;
  int avoided_core;                   /* the caller's core, or NO_CORE; see pool_avoid_caller */
  PoolThread threads[FJ_MAX_THREADS]; /* by worker; 0 is the caller, and is unused */
};

/* A thread that has left its pool. It keeps its stack until it is joined, and it cannot be detached
** because the library may be unloaded as soon as the pool has stopped. So the process holds only
** the latest, which is joined by the next thread to retire or the next pool to stop. */
typedef struct Retiree {
  pthread_t handle;
  pid_t process; /* 0 for no thread */
} Retiree;

static Retiree retiree_exchange(Retiree next) {
  static Retiree latest;
  /* The lock names the process that holds it, so a child finds it free whenever it was forked. */
  static _Atomic pid_t holder;
  const pid_t process = getpid();
  while (atomic_exchange(&holder, process) == process) sched_yield();
  const Retiree previous = latest;
  latest = next;
  atomic_store(&holder, 0);
  return previous;
}

static void retiree_join(Retiree retiree) {
  if (retiree.process == getpid()) pthread_join(retiree.handle, NULL);
}

/* A forked child has a copy of the pool but none of its threads, which may have been holding the
** mutex or half way through a task. Asking for the process is surer than a handler for fork, which
** some systems still call after the library is unloaded. */
static bool pool_is_inherited(const FjPool *pool) {
  return pool->process != getpid();
}

static bool pool_check_process(const FjPool *pool) {
  return !pool_is_inherited(pool) ||
         fj_fail(pool->context, FJ_ERROR,
                 "this statement began before the process forked, and its threads stayed with the "
                 "parent; run it again");
}

static struct timespec pool_deadline(int32_t nanoseconds) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  const FjTime until = fj_time(now.tv_sec, now.tv_nsec + nanoseconds);
  return (struct timespec){.tv_sec = until.seconds, .tv_nsec = until.nanoseconds};
}

static void pool_pause(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

static void pool_drain(FjPool *pool, uint32_t worker) {
  while (fj_tick(pool->context, worker, 1)) {
    const uint32_t task = atomic_fetch_add(&pool->next, 1);
    if (task >= pool->count) return;
    pool->task(pool->job, task, worker);
  }
}

/* Takes the mutex, and returns whether a round after `seen` came before the thread grew idle. */
static bool pool_await_round(FjPool *pool, uint32_t seen) {
  for (uint32_t i = 0; i < SPINS_BEFORE_SLEEP && atomic_load(&pool->round) == seen; i++) {
    pool_pause();
  }
  pthread_mutex_lock(&pool->mutex);
  if (atomic_load(&pool->round) != seen) return true;
  const struct timespec until = pool_deadline(IDLE_NANOSECONDS);
  for (int code = 0; code == 0 && atomic_load(&pool->round) == seen;) {
    code = pthread_cond_timedwait(&pool->wake, &pool->mutex, &until);
  }
  return atomic_load(&pool->round) != seen;
}

static void *pool_thread_main(void *argument) {
  PoolThread *self = argument;
  FjPool *pool = self->pool;
  for (uint32_t seen = 0; pool_await_round(pool, seen) && !pool->closing;) {
    seen = atomic_load(&pool->round);
    const bool wanted = self->worker < pool->workers;
    if (wanted) atomic_fetch_add(&pool->busy, 1);
    pthread_mutex_unlock(&pool->mutex);
    if (!wanted) continue;
    pool_drain(pool, self->worker);
    pthread_mutex_lock(&pool->mutex);
    if (atomic_fetch_sub(&pool->busy, 1) == 1) pthread_cond_signal(&pool->idle);
    pthread_mutex_unlock(&pool->mutex);
  }
  /* A thread retires under the mutex, so a pool that stops finds it running or retired. */
  Retiree previous = {0};
  if (!pool->closing) {
    self->running = false;
    previous = retiree_exchange((Retiree){self->handle, pool->process});
  }
  pthread_mutex_unlock(&pool->mutex);
  retiree_join(previous);
  return NULL;
}

static FjPool *pool_of(FjContext *context) {
  if (context->pool) return pool_check_process(context->pool) ? context->pool : NULL;
  FjPool *pool = context->pool = fj_alloc_zeroed(context, 1, sizeof *pool);
  if (!pool) return NULL;
  pool->context = context;
  pool->process = getpid();
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->wake, NULL);
  pthread_cond_init(&pool->idle, NULL);
  return pool;
}

static bool pool_start_thread(FjPool *pool, uint32_t worker) {
  PoolThread *thread = &pool->threads[worker];
  assert(!thread->running);
  *thread = (PoolThread){.pool = pool, .worker = worker};
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  (void)pthread_attr_setstacksize(&attributes, WORKER_STACK);
#if !defined(_WIN32)
  /* The host's signal handlers must keep running on the host's own threads. */
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
#endif
  thread->running = pthread_create(&thread->handle, &attributes, pool_thread_main, thread) == 0;
#if !defined(_WIN32)
  pthread_sigmask(SIG_SETMASK, &before, NULL);
#endif
  pthread_attr_destroy(&attributes);
  pool->avoided_core = NO_CORE;
  return thread->running;
}

/* Linux tends to wake a thread on the waker's core, above all in a virtual machine, where it would
** wait its turn while other cores sit idle. */
static void pool_avoid_caller(FjPool *pool) {
#if defined(__GLIBC__) && defined(CPU_COUNT)
  const int core = sched_getcpu();
  cpu_set_t others;
  if (core < 0 || core == pool->avoided_core || sched_getaffinity(0, sizeof others, &others) != 0) {
    return;
  }
  CPU_CLR((size_t)core, &others);
  for (uint32_t w = 1; w < FJ_MAX_THREADS; w++) {
    const PoolThread *thread = &pool->threads[w];
    if (thread->running) (void)pthread_setaffinity_np(thread->handle, sizeof others, &others);
  }
  pool->avoided_core = core;
#else
  (void)pool;
#endif
}

/* Lets no more threads join the loop, and waits for those that have. Meanwhile it polls the host,
** whose callback may fork, so the process is checked at each turn. */
static void pool_wait(FjPool *pool) {
  for (uint32_t i = 0; i < SPINS_BEFORE_SLEEP && atomic_load(&pool->busy) > 0; i++) pool_pause();
  while (pool_check_process(pool)) {
    pthread_mutex_lock(&pool->mutex);
    pool->workers = 0;
    if (atomic_load(&pool->busy) > 0) {
      const struct timespec until = pool_deadline(WAIT_NANOSECONDS);
      (void)pthread_cond_timedwait(&pool->idle, &pool->mutex, &until);
    }
    const bool idle = atomic_load(&pool->busy) == 0;
    pthread_mutex_unlock(&pool->mutex);
    if (idle) return;
    (void)fj_tick(pool->context, 0, WORK_OF_A_WAIT);
  }
}

static uint32_t parallel_default_threads(void) {
  const uint32_t cores = fj_machine_cores();
  const uint64_t affordable = fj_machine_room() / ROOM_PER_WORKER + 1;
  return (uint32_t)FJ_MIN(cores, affordable);
}

uint32_t fj_parallel_workers(FjContext *context, uint64_t work) {
  const uint64_t worthwhile =
      context->tuning.threads == FJ_ALWAYS ? FJ_MAX_THREADS : work / WORK_PER_WORKER;
  if (worthwhile < 2) return 1;
  if (context->threads == 0) context->threads = parallel_default_threads();
  if (context->thread_limit > 0) context->threads = FJ_MIN(context->threads, context->thread_limit);
  return (uint32_t)FJ_MIN(worthwhile, FJ_MIN(context->threads, FJ_MAX_THREADS));
}

void fj_parallel_launch(FjContext *context, uint32_t workers, uint32_t count, FjTask task,
                        void *job) {
  assert(workers <= FJ_MAX_THREADS);
  FjPool *pool = fj_parallel_finish(context) ? pool_of(context) : NULL;
  if (!pool) return;
  assert(pool->workers == 0 && atomic_load(&pool->busy) == 0);
  fj_count_path(context, FJ_PATH_THREADS);
  pthread_mutex_lock(&pool->mutex);
  for (uint32_t w = 1; w < workers; w++) {
    if (!pool->threads[w].running && !pool_start_thread(pool, w)) break;
  }
  pool_avoid_caller(pool);
  pool->task = task;
  pool->job = job;
  pool->count = count;
  pool->workers = workers;
  atomic_store(&pool->next, 0);
  atomic_fetch_add(&pool->round, 1);
  pthread_mutex_unlock(&pool->mutex);
  pthread_cond_broadcast(&pool->wake);
}

bool fj_parallel_finish(FjContext *context) {
  FjPool *pool = context->pool;
  if (pool && pool->workers > 0) {
    pool_drain(pool, 0);
    pool_wait(pool);
  }
  return fj_ok(context);
}

bool fj_parallel(FjContext *context, uint32_t workers, uint32_t count, FjTask task, void *job) {
  workers = FJ_MIN(workers, count);
  if (workers < 2) {
    for (uint32_t i = 0; i < count && fj_tick(context, 0, 1); i++) task(job, i, 0);
    return fj_ok(context);
  }
  fj_parallel_launch(context, workers, count, task, job);
  return fj_parallel_finish(context);
}

typedef struct RowsLoop {
  FjContext *context;
  FjRowsTask task;
  void *job;
  uint32_t count, run;
} RowsLoop;

static void rows_loop_task(void *job, uint32_t task, uint32_t worker) {
  const RowsLoop *loop = job;
  const uint32_t first = task * loop->run;
  const uint32_t rows = FJ_MIN(loop->run, loop->count - first);
  loop->task(loop->job, first, first + rows);
  (void)fj_tick(loop->context, worker, rows);
}

bool fj_parallel_rows(FjContext *context, uint32_t count, uint32_t work, FjRowsTask task,
                      void *job) {
  RowsLoop loop = {context, task, job, count, context->tuning.run_rows};
  const uint32_t workers =
      work == FJ_IN_ORDER ? 1 : fj_parallel_workers(context, (uint64_t)count * work);
  return fj_parallel(context, workers, (count + loop.run - 1) / loop.run, rows_loop_task, &loop);
}

static void zero_lines_task(void *block, uint32_t first, uint32_t end) {
  memset((uint8_t *)block + (size_t)first * ZEROED_LINE, 0, (size_t)(end - first) * ZEROED_LINE);
}

void *fj_parallel_alloc_zeroed(FjContext *context, size_t count, size_t size) {
  uint8_t *block = fj_alloc(context, count, size);
  if (!block) return NULL;
  const size_t bytes = count * size;
  const size_t lines = bytes < WORTH_ZEROING_TOGETHER ? 0 : bytes / ZEROED_LINE;
  memset(block + lines * ZEROED_LINE, 0, bytes - lines * ZEROED_LINE);
  if (lines == 0 ||
      fj_parallel_rows(context, (uint32_t)lines, ZEROED_LINE / 8, zero_lines_task, block)) {
    return block;
  }
  fj_free(context, block);
  return NULL;
}

static void pool_close(FjPool *pool) {
  pthread_mutex_lock(&pool->mutex);
  pool->closing = true;
  atomic_fetch_add(&pool->round, 1);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->mutex);
  /* No thread retires from now on. Each that did is the latest, or has someone waiting for it. */
  for (uint32_t w = 1; w < FJ_MAX_THREADS; w++) {
    if (pool->threads[w].running) pthread_join(pool->threads[w].handle, NULL);
  }
  retiree_join(retiree_exchange((Retiree){0}));
  pthread_cond_destroy(&pool->idle);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->mutex);
}

void fj_parallel_stop(FjContext *context) {
  FjPool *pool = context->pool;
  if (!pool) return;
  if (!pool_is_inherited(pool)) pool_close(pool);
  fj_free(context, pool);
  context->pool = NULL;
}
