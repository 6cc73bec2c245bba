/* Picking one or two partners for each probe row without listing the others. Each function works on
** the lane's boxes, which have been located and not narrowed. */
#ifndef FJ_PROBE_PICK_H
#define FJ_PROBE_PICK_H

#include "src/exec/probe_task.h"

typedef struct FjPicks {
  uint32_t counts[FJ_BLOCK];
  uint32_t rows[FJ_BLOCK][2];
} FjPicks;

/* How far from each probe row's value an as-of candidate may be. */
typedef struct FjReach {
  const FjColumn *centres, *values;
  FjValue distances[FJ_BLOCK];
  bool strict;
} FjReach;

/* Adds the wanted partners of each row to the lane's pairs. */
void fj_probe_task_pick(FjProbeTask *task);

/* The first one or two partners in the index's order, or its reverse. `reach` may be NULL. */
void fj_pick_best(FjProbeTask *task, bool descending, uint32_t wanted, const FjReach *reach,
                  FjPicks *picks);
void fj_pick_asof(FjProbeTask *task, FjPicks *picks);

#endif
