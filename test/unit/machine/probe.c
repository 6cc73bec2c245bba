/* Prints the memory and the threads that the engine would allow itself on a machine with 48 cores,
** whose control groups are described under the current folder. */
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "src/base/cgroup.h"
#include "src/base/machine.h"
#include "src/base/parallel.h"

enum { CORES = 48 };

/* The linker sends the engine's calls to the wrappers. */
FjCgroupLimits __real_fj_cgroup_limits(const char *root);
FjCgroupLimits __wrap_fj_cgroup_limits(const char *root);
int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *allowed);

FjCgroupLimits __wrap_fj_cgroup_limits(const char *root) {
  (void)root;
  return __real_fj_cgroup_limits(".");
}

int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *allowed) {
  (void)process;
  CPU_ZERO_S(size, allowed);
  for (size_t core = 0; core < CORES; core++) CPU_SET_S(core, size, allowed);
  return 0;
}

int main(void) {
  FjContext context;
  fj_context_init(&context, NULL);
  const uint32_t threads = fj_parallel_workers(&context, UINT64_MAX);
  return printf("%" PRIu64 " %" PRIu32 "\n", fj_machine_memory(), threads) < 0;
}
