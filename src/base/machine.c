#include "src/base/machine.h"

#include <time.h>
#if defined(_WIN32)
#include <windows.h>
#else
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

#include "src/base/calendar.h"
#include "src/base/cgroup.h"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define MACHINE_IS_SINGLE_THREADED __libc_single_threaded
#else
#define MACHINE_IS_SINGLE_THREADED false
#endif

bool fj_machine_threads_slow_locks(void) {
  return MACHINE_IS_SINGLE_THREADED;
}

#if defined(_WIN32)
uint32_t fj_machine_cores(void) {
  return (uint32_t)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

uint64_t fj_machine_room(void) {
  return FJ_UNLIMITED_ROOM;
}

uint64_t fj_machine_memory(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : UINT32_MAX;
}
#else
enum {
  LEAST_MACHINE_MEMORY = 4 << 20, /* even at its limit, a process has some free in its heap */
  STATM_MAPPED = 0,               /* indexes of numbers in /proc/self/statm */
  STATM_DATA = 5
};

/* The limits take a dozen files to find and seldom change, so they are kept for a second. */
static FjCgroupLimits machine_cgroup_limits(void) {
  static _Atomic uint64_t memory;
  static _Atomic uint64_t cores;
  static _Atomic time_t read_at = -1;
  const time_t now = time(NULL);
  if (atomic_load(&read_at) != now) {
    const FjCgroupLimits limits = fj_cgroup_limits("");
    atomic_store(&memory, limits.memory);
    atomic_store(&cores, limits.cores);
    atomic_store(&read_at, now);
  }
  return (FjCgroupLimits){atomic_load(&memory), atomic_load(&cores)};
}

static uint32_t machine_allowed_cores(void) {
#if defined(CPU_COUNT)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (uint32_t)CPU_COUNT(&allowed);
#endif
  const int64_t online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (uint32_t)online : 1;
}

uint32_t fj_machine_cores(void) {
  const uint32_t allowed = machine_allowed_cores();
  const uint64_t quota = machine_cgroup_limits().cores;
  return (uint32_t)FJ_MIN(allowed, quota);
}

static uint64_t machine_room_under(rlim_t limit, uint32_t index) {
  if (limit == RLIM_INFINITY) return FJ_UNLIMITED_ROOM;
  /* Systems other than Linux lack the file, and are taken to have used nothing. */
  const uint64_t pages = fj_kernel_number("/proc/self/statm", index);
  const uint64_t used = pages * (uint64_t)sysconf(_SC_PAGESIZE);
  return limit > used ? limit - used : 0;
}

uint64_t fj_machine_room(void) {
  struct rlimit mapped;
  struct rlimit data;
  if (getrlimit(RLIMIT_AS, &mapped) != 0 || getrlimit(RLIMIT_DATA, &data) != 0) {
    return FJ_UNLIMITED_ROOM;
  }
  const uint64_t for_mappings = machine_room_under(mapped.rlim_cur, STATM_MAPPED);
  const uint64_t for_data = machine_room_under(data.rlim_cur, STATM_DATA);
  return FJ_MIN(for_mappings, for_data);
}

uint64_t fj_machine_memory(void) {
  const uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  const uint64_t grouped = machine_cgroup_limits().memory;
  const uint64_t room = fj_machine_room();
  const uint64_t least = FJ_MIN(physical, FJ_MIN(grouped, room));
  return FJ_MAX(least, LEAST_MACHINE_MEMORY);
}
#endif

uint64_t fj_machine_nanoseconds(void) {
  struct timespec now = {0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * FJ_SECOND + (uint64_t)now.tv_nsec;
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
