#include "src/machine.h"

#if defined(_WIN32)
#include <windows.h>
#else
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>

bool fj_machine_threads_slow_locks(void) {
  return __libc_single_threaded;
}
#else
bool fj_machine_threads_slow_locks(void) {
  return false;
}
#endif

uint32_t fj_machine_cores(void) {
#if defined(_WIN32)
  return (uint32_t)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
#else
#if defined(CPU_COUNT)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (uint32_t)CPU_COUNT(&allowed);
#endif
  const int64_t online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (uint32_t)online : 1;
#endif
}

uint64_t fj_machine_memory(void) {
#if defined(_WIN32)
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : UINT32_MAX;
#else
  uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  /* In a container the control group's limit is the one that kills. */
  FILE *limit = fopen("/sys/fs/cgroup/memory.max", "r");
  if (limit) {
    char line[32];
    const uint64_t allowed = fgets(line, sizeof line, limit) ? strtoull(line, NULL, 10) : 0;
    if (allowed > 0 && allowed < bytes) bytes = allowed;
    (void)fclose(limit);
  }
  return bytes;
#endif
}

void fj_machine_advise(void *block, size_t size) {
#if defined(MADV_HUGEPAGE)
  /* Advising whole pages keeps the block in one mapping, which realloc can then move for free. */
  const size_t skew = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
  (void)madvise((uint8_t *)block - skew, size + skew, MADV_HUGEPAGE);
#else
  (void)block;
  (void)size;
#endif
}
