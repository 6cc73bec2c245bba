/* What the engine needs to know of the machine that it runs on. */
#ifndef FJ_MACHINE_H
#define FJ_MACHINE_H

#include "src/base/context.h"

/* How many cores this process may keep busy. */
uint32_t fj_machine_cores(void);
/* Whether a first thread would slow every lock in the process from then on, as it does in glibc. */
bool fj_machine_threads_slow_locks(void);
/* The bytes of memory that this process may use. */
uint64_t fj_machine_memory(void);
/* The bytes left under the process's resource limits, which count memory that is only reserved. */
uint64_t fj_machine_room(void);
#define FJ_UNLIMITED_ROOM UINT64_MAX
/* A clock that never goes back. */
uint64_t fj_machine_nanoseconds(void);
/* Asks for huge pages under a large block, which spares page faults and TLB misses. */
void fj_machine_advise(void *block, size_t size);

/* Defines `static void name(const FjContext *, Job *)`, which runs the FJ_INLINE function `body`
** as compiled for the widest vector instructions that the processor has. On Windows
** GCC does not align the stack for them. */
#if defined(__x86_64__) && !defined(_WIN32)
#define FJ_VECTORISED(name, body, Job)                                                             \
  typedef Job name##_job;                                                                          \
  __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2,popcnt"))) static void        \
      name##_avx512(name##_job *job) {                                                             \
    body(job);                                                                                     \
  }                                                                                                \
  __attribute__((target("avx2,bmi,bmi2,popcnt"))) static void name##_avx2(name##_job *job) {       \
    body(job);                                                                                     \
  }                                                                                                \
  static void name(const FjContext *context, name##_job *job) {                                    \
    if (context->tuning.vectors == FJ_BASELINE_VECTORS || !__builtin_cpu_supports("avx2") ||       \
        !__builtin_cpu_supports("bmi2")) {                                                         \
      body(job);                                                                                   \
    } else if (context->tuning.vectors == FJ_WIDEST_VECTORS &&                                     \
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&         \
               __builtin_cpu_supports("avx512dq")) {                                               \
      name##_avx512(job);                                                                          \
    } else {                                                                                       \
      name##_avx2(job);                                                                            \
    }                                                                                              \
  }
#else
#define FJ_VECTORISED(name, body, Job)                                                             \
  typedef Job name##_job;                                                                          \
  static void name(const FjContext *context, name##_job *job) {                                    \
    (void)context;                                                                                 \
    body(job);                                                                                     \
  }
#endif

#endif
