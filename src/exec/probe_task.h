/* One thread's share of a probe: a range of probe rows, and the pairs found for them so far. */
#ifndef FJ_PROBE_TASK_H
#define FJ_PROBE_TASK_H

#include "src/index/index.h"

typedef struct FjProbeProgress {
  uint32_t row, end; /* the probe rows still to do */
  uint32_t offset;   /* candidates of `row` already dealt with */
  uint32_t count;    /* pairs in the buffers */
} FjProbeProgress;

typedef struct FjProbeTask {
  const FjIndex *index;
  const FjBatch *probe;
  uint32_t worker;
  const atomic_bool *abandoned; /* nobody wants the pairs any more */
  bool by_host;                 /* the host evaluates the theta program */
  bool needs_host;              /* the lane has found that it must, and its pairs are void */
  FjProbeProgress at;
  /* The lane stops at `capacity` pairs. The buffers have room for FJ_TASK_SLACK more. */
  uint32_t *probe_rows, *build_rows;
  uint32_t capacity;

  FjStack *stack;
  uint32_t *list;                  /* room for a group's rows, twice, and slack */
  FjItem *best;                    /* room for a group's rows, if searching for the best */
  uint32_t listed_row, list_count; /* whose candidates are in `list` */
  uint32_t boxes_first;            /* the probe row of the first box */
  FjBoxes boxes;
} FjProbeTask;

enum { FJ_TASK_SLACK = FJ_VECTOR };

/* Free the lane even if this fails. */
bool fj_probe_task_init(FjProbeTask *task, const FjIndex *index);
void fj_probe_task_free(FjProbeTask *task);
/* Points the lane at these rows, with nothing done. */
void fj_probe_task_aim(FjProbeTask *task, const FjBatch *probe, FjProbeProgress at);

/* Goes on until the rows are done, the buffers are full, or the lane or the context must stop. */
void fj_probe_task_run(FjProbeTask *task);

static inline bool fj_index_filters(const FjIndex *index) {
  return index->rechecks || index->match.test;
}

/* Pairs that must be filtered can only be counted one by one. */
static inline bool fj_index_lists(const FjIndex *index) {
  return index->spec.mode == FJ_PROBE_ALL ||
         (index->spec.mode == FJ_PROBE_COUNT && fj_index_filters(index));
}

/* With unique keys and no ranges, a row's group is its partner. */
static inline bool fj_index_is_direct(const FjIndex *index) {
  return !index->groups.starts && index->spec.mode != FJ_PROBE_COUNT;
}

/* Lanes pad where that costs nothing: where each row is settled in one go. */
static inline bool fj_index_pads(const FjIndex *index) {
  return index->spec.padded &&
         (fj_index_is_direct(index) ? !fj_index_filters(index) : index->spec.mode > FJ_PROBE_COUNT);
}

FJ_INLINE bool fj_probe_task_tick(const FjProbeTask *task, uint64_t work) {
  return fj_tick(task->index->context, task->worker, work) && !task->needs_host &&
         !atomic_load_explicit(task->abandoned, memory_order_relaxed);
}

/* Of up to FJ_VECTOR candidates, keeps in place those that pass what the index has not settled, and
** returns how many. */
uint32_t fj_probe_task_filter(FjProbeTask *task, uint32_t *probe_rows, uint32_t *build_rows,
                              uint32_t count);

#endif
