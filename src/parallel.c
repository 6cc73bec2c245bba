#include "src/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include "src/machine.h"

enum {
  WORK_PER_WORKER = 16384, /* below this, waking a thread costs more than it saves */
  ROWS_PER_RUN = 8192,
  TINY_RUN = 3,
  SPINS_BEFORE_SLEEP = 2000,
  WAIT_NANOSECONDS = 2000000,
  NANOSECONDS = 1000000000,
  WORK_OF_A_WAIT = 1 << 20
};

typedef struct PoolThread {
  FjPool *pool;
  pthread_t handle;
  uint32_t worker;
} PoolThread;

struct FjPool {
  FjContext *context;
  pthread_mutex_t mutex;
  pthread_cond_t wake, idle;
  /* The loop under way. Threads join it under the mutex, and only while `workers` admits them. */
  FjTask task;
  void *job;
  uint32_t count, workers;
  atomic_uint next, busy, round;
  bool closing;
  uint32_t started;
  uint32_t avoiding; /* threads that keep off `avoided_core` */
  int avoided_core;
  PoolThread threads[FJ_MAX_THREADS];
};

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

static void *pool_thread_main(void *argument) {
  const PoolThread *self = argument;
  FjPool *pool = self->pool;
  for (uint32_t seen = 0;;) {
    for (uint32_t i = 0; i < SPINS_BEFORE_SLEEP && atomic_load(&pool->round) == seen; i++) {
      pool_pause();
    }
    pthread_mutex_lock(&pool->mutex);
    while (atomic_load(&pool->round) == seen) pthread_cond_wait(&pool->wake, &pool->mutex);
    seen = atomic_load(&pool->round);
    const bool closing = pool->closing;
    const bool wanted = self->worker < pool->workers;
    if (wanted) atomic_fetch_add(&pool->busy, 1);
    pthread_mutex_unlock(&pool->mutex);
    if (closing) return NULL;
    if (!wanted) continue;
    pool_drain(pool, self->worker);
    pthread_mutex_lock(&pool->mutex);
    if (atomic_fetch_sub(&pool->busy, 1) == 1) pthread_cond_signal(&pool->idle);
    pthread_mutex_unlock(&pool->mutex);
  }
}

static FjPool *pool_with_threads(FjContext *context, uint32_t threads) {
  FjPool *pool = context->pool;
  if (!pool) {
    pool = context->pool = fj_alloc_zeroed(context, 1, sizeof *pool);
    if (!pool) return NULL;
    pool->context = context;
    pthread_mutex_init(&pool->mutex, NULL);
    pthread_cond_init(&pool->wake, NULL);
    pthread_cond_init(&pool->idle, NULL);
  }
  if (pool->started >= threads) return pool;
#if !defined(_WIN32)
  /* The host's signal handlers must keep running on the host's own threads. */
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
#endif
  for (; pool->started < threads; pool->started++) {
    PoolThread *thread = &pool->threads[pool->started];
    *thread = (PoolThread){.pool = pool, .worker = pool->started + 1};
    if (pthread_create(&thread->handle, NULL, pool_thread_main, thread) != 0) break;
  }
#if !defined(_WIN32)
  pthread_sigmask(SIG_SETMASK, &before, NULL);
#endif
  return pool;
}

/* Linux tends to wake a thread on the waker's core, above all in a virtual machine, where it would
** wait its turn while other cores sit idle. */
static void pool_avoid_caller(FjPool *pool) {
#if defined(__GLIBC__) && defined(CPU_COUNT)
  const int core = sched_getcpu();
  cpu_set_t others;
  if (core < 0 || (core == pool->avoided_core && pool->avoiding == pool->started) ||
      sched_getaffinity(0, sizeof others, &others) != 0) {
    return;
  }
  CPU_CLR((size_t)core, &others);
  for (uint32_t i = 0; i < pool->started; i++) {
    (void)pthread_setaffinity_np(pool->threads[i].handle, sizeof others, &others);
  }
  pool->avoided_core = core;
  pool->avoiding = pool->started;
#else
  (void)pool;
#endif
}

/* Closes the loop to latecomers and waits for the threads in it, polling the host meanwhile. */
static void pool_wait(FjPool *pool) {
  for (uint32_t i = 0; i < SPINS_BEFORE_SLEEP && atomic_load(&pool->busy) > 0; i++) pool_pause();
  pthread_mutex_lock(&pool->mutex);
  pool->workers = 0;
  while (atomic_load(&pool->busy) > 0) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + WAIT_NANOSECONDS) / NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + WAIT_NANOSECONDS) % NANOSECONDS;
    if (pthread_cond_timedwait(&pool->idle, &pool->mutex, &until) == 0) continue;
    pthread_mutex_unlock(&pool->mutex);
    (void)fj_tick(pool->context, 0, WORK_OF_A_WAIT);
    pthread_mutex_lock(&pool->mutex);
  }
  pthread_mutex_unlock(&pool->mutex);
}

uint32_t fj_parallel_workers(FjContext *context, uint64_t work) {
  const uint64_t worthwhile = context->debug.parallel ? FJ_MAX_THREADS : work / WORK_PER_WORKER;
  if (worthwhile < 2) return 1;
  if (context->threads == 0) context->threads = fj_machine_cores();
  return (uint32_t)FJ_MIN(worthwhile, FJ_MIN(context->threads, FJ_MAX_THREADS));
}

void fj_parallel_launch(FjContext *context, uint32_t workers, uint32_t count, FjTask task,
                        void *job) {
  FjPool *pool = fj_parallel_finish(context) ? pool_with_threads(context, workers - 1) : NULL;
  if (!pool) return;
  pool_avoid_caller(pool);
  pthread_mutex_lock(&pool->mutex);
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
  RowsLoop loop = {context, task, job, count, context->debug.tiny ? TINY_RUN : ROWS_PER_RUN};
  const uint32_t workers =
      work == FJ_IN_ORDER ? 1 : fj_parallel_workers(context, (uint64_t)count * work);
  return fj_parallel(context, workers, (count + loop.run - 1) / loop.run, rows_loop_task, &loop);
}

void fj_parallel_stop(FjContext *context) {
  FjPool *pool = context->pool;
  if (!pool) return;
  pthread_mutex_lock(&pool->mutex);
  pool->closing = true;
  atomic_fetch_add(&pool->round, 1);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->mutex);
  for (uint32_t i = 0; i < pool->started; i++) pthread_join(pool->threads[i].handle, NULL);
  pthread_cond_destroy(&pool->idle);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->mutex);
  fj_free(context, pool);
  context->pool = NULL;
}
