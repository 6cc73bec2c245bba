/* One thread's share of a probe: a range of probe rows, and what has been found for them so far. */
#ifndef FJ_PROBE_TASK_H
#define FJ_PROBE_TASK_H

#include "src/exec/folder.h"
#include "src/exec/partners.h"

typedef struct FjProbeTask {
  FjPartnerFinder finder;
  uint32_t row, end; /* the probe rows still to do */
  uint32_t offset;   /* candidates of `row` already dealt with */
  /* What has been found. Each entry has a probe row, and a build row or one of the folder's.
  ** The task stops at `capacity` entries, but the buffers have room to finish a block. */
  uint32_t *probe_rows, *build_rows;
  FjFolder *folder; /* if the probe folds */
  uint32_t count, capacity;
  uint32_t block_rows; /* fewer than FJ_BLOCK if each row may have very many picks */
  uint32_t *picked;    /* a block's best partners, unless the mode is ALL */
  uint32_t *ranks;     /* of the entries, if a row may choose several by a best condition */
} FjProbeTask;

FjProbeTask *fj_probe_task_new(const FjIndex *index, const atomic_bool *abandoned);
void fj_probe_task_free(FjProbeTask *task);
/* Gives the task these rows, and room for `capacity` entries. */
bool fj_probe_task_start(FjProbeTask *task, const FjBatch *probe, uint32_t first, uint32_t end,
                         uint32_t capacity);

/* Goes on until the rows are done, the buffers are full, or the work must stop. The buffers must
** start empty. A task that finds that it needs the host goes back to where this call began. */
void fj_probe_task_run(FjProbeTask *task, uint32_t worker);

/* Whether tasks pad as the spec asks. They do where each row's partners are known at one go, which
** makes it free. Otherwise they leave all of the padding to the pass. */
static inline bool fj_probe_task_pads(const FjIndex *index) {
  return index->spec.padded && !index->spec.fold &&
         (fj_index_is_direct(index) ? !fj_index_filters(index) : index->spec.mode != FJ_PROBE_ALL);
}

#endif
