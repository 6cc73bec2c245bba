/* The limits that Linux's control groups, of either version, put on this process. */
#ifndef FJ_CGROUP_H
#define FJ_CGROUP_H

#include <stdint.h>

/* Each is UINT64_MAX where there is no limit. */
typedef struct FjCgroupLimits {
  uint64_t memory; /* in bytes */
  uint64_t cores;  /* the share of processor time, rounded up */
} FjCgroupLimits;

/* The tightest limits of the process's own groups and their ancestors. `root` is put before each
** path, and is empty except in tests. */
FjCgroupLimits fj_cgroup_limits(const char *root);

/* The number at this index, from 0, on the first line of one of the kernel's files. It is 0 if the
** file is missing or has no positive number there. */
uint64_t fj_kernel_number(const char *path, uint32_t index);

#endif
