/* The clock, and the rule for how often the benchmark's programs repeat what they time. */
#ifndef BENCH_STOPWATCH_H
#define BENCH_STOPWATCH_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct Stopwatch {
  double best, spent, started;
  uint32_t runs;
} Stopwatch;

static inline double stopwatch_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline void stopwatch_start(Stopwatch *watch) {
  watch->started = stopwatch_now();
}

static inline void stopwatch_stop(Stopwatch *watch) {
  const double seconds = stopwatch_now() - watch->started;
  if (watch->runs++ == 0 || seconds < watch->best) watch->best = seconds;
  watch->spent += seconds;
}

/* Slow work stops short of `runs`, at a second for each, but not before a
** second run, since the first fills the caches. Quick work goes on past `runs`. */
static inline bool stopwatch_wants_more(const Stopwatch *watch, uint32_t runs) {
  return watch->spent < 0.005 * runs ||
         (watch->runs < runs && (watch->runs < 2 || watch->spent < runs));
}

#endif
