/* The groups are looked for where systemd and the container runtimes mount them. A container often
** has its own group at the top of the mount while /proc gives the host's path to it, so a folder
** that is missing does not end the climb. */
#include "src/base/cgroup.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/base/context.h"

enum { CGROUP_PATH_SIZE = 4096, KERNEL_LINE_SIZE = 160 };

/* Where one hierarchy of groups is mounted, and which of a group's files hold its limits. */
typedef struct CgroupHierarchy {
  const char *controller; /* version 2 has one hierarchy, which names none */
  const char *mount;      /* under /sys/fs/cgroup */
  const char *memory[2], *quota, *period;
  uint32_t period_index; /* among the numbers in its file */
} CgroupHierarchy;

/* Past memory.high the process is not killed, but it is slowed far more than by a spill. */
static const CgroupHierarchy cgroup_hierarchies[] = {
    {"", "", {"memory.max", "memory.high"}, "cpu.max", "cpu.max", 1},
    {"memory", "/memory", .memory = {"memory.limit_in_bytes"}},
    {"cpu", "/cpu", .quota = "cpu.cfs_quota_us", .period = "cpu.cfs_period_us"}};

typedef struct CgroupSearch {
  const char *root;
  const CgroupHierarchy *hierarchy;
  const char *group;
  int length; /* of the part of `group` that is being looked at */
  FjCgroupLimits limits;
} CgroupSearch;

uint64_t fj_kernel_number(const char *path, uint32_t index) {
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  char line[KERNEL_LINE_SIZE];
  char *at = fgets(line, sizeof line, file);
  (void)fclose(file);
  int64_t number = 0;
  for (uint32_t i = 0; at && i <= index; i++) number = strtoll(at, &at, 10);
  return (uint64_t)FJ_MAX(number, 0);
}

/* The kernel writes no limit as "max" or -1, and both give 0. */
static uint64_t cgroup_number(const CgroupSearch *search, const char *name, uint32_t index) {
  char path[CGROUP_PATH_SIZE];
  const int size = snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%.*s/%s", search->root,
                            search->hierarchy->mount, search->length, search->group, name);
  return size < CGROUP_PATH_SIZE ? fj_kernel_number(path, index) : 0;
}

static void cgroup_read_limits(CgroupSearch *search) {
  const CgroupHierarchy *files = search->hierarchy;
  for (size_t i = 0; i < FJ_COUNT(files->memory) && files->memory[i]; i++) {
    const uint64_t bytes = cgroup_number(search, files->memory[i], 0);
    if (bytes > 0) search->limits.memory = FJ_MIN(search->limits.memory, bytes);
  }
  const uint64_t quota = files->quota ? cgroup_number(search, files->quota, 0) : 0;
  const uint64_t period = quota > 0 ? cgroup_number(search, files->period, files->period_index) : 0;
  if (period > 0) search->limits.cores = FJ_MIN(search->limits.cores, (quota - 1) / period + 1);
}

/* If a line such as "3:cpu,cpuacct:/a/b" lists the controller, gives the path in it. */
static const char *cgroup_in_line(const char *line, const char *controller) {
  const char *at = strchr(line, ':');
  const char *end = at ? strchr(at + 1, ':') : NULL;
  for (size_t size = 0; end && at < end; at += size + 1) {
    size = strcspn(at + 1, ",:");
    if (size == strlen(controller) && memcmp(at + 1, controller, size) == 0) return end + 1;
  }
  return NULL;
}

static void cgroup_climb(CgroupSearch *search, const CgroupHierarchy *hierarchy,
                         const char *group) {
  search->hierarchy = hierarchy;
  search->group = group;
  search->length = (int)strcspn(group, "\n");
  /* The top is "/", and is read as the empty path like any other group's last ancestor. */
  if (search->length == 1) search->length = 0;
  for (; search->length >= 0; search->length--) {
    if (strchr("/\n", group[search->length])) cgroup_read_limits(search);
  }
}

FjCgroupLimits fj_cgroup_limits(const char *root) {
  CgroupSearch search = {.root = root, .limits = {UINT64_MAX, UINT64_MAX}};
  char line[CGROUP_PATH_SIZE];
  (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
  FILE *file = fopen(line, "re");
  const CgroupHierarchy *const end = cgroup_hierarchies + FJ_COUNT(cgroup_hierarchies);
  if (!file) {
    for (const CgroupHierarchy *h = cgroup_hierarchies; h < end; h++) cgroup_climb(&search, h, "");
    return search.limits;
  }
  while (fgets(line, sizeof line, file)) {
    for (const CgroupHierarchy *h = cgroup_hierarchies; h < end; h++) {
      const char *group = cgroup_in_line(line, h->controller);
      if (group) cgroup_climb(&search, h, group);
    }
  }
  (void)fclose(file);
  return search.limits;
}
