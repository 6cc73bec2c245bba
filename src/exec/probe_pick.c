#include "src/exec/probe_pick.h"

typedef struct PickSearch {
  FjProbeTask *task;
  bool descending;
  uint32_t wanted;
  const FjReach *reach; /* if there is such a limit */
  FjPicks *picks;
  uint32_t pending; /* candidates not yet filtered */
  uint32_t probe_rows[FJ_VECTOR], build_rows[FJ_VECTOR];
} PickSearch;

/* Finds the best `most` candidates of box i, for pick_candidate, and returns how many there are. */
FJ_INLINE uint32_t pick_find(const PickSearch *search, uint32_t i, uint32_t most) {
  const FjProbeTask *task = search->task;
  const FjRangeIndex *ranges = &task->index->ranges;
  most = FJ_MIN(most, task->boxes.end[i] - task->boxes.begin[i]);
  if (most == 0 || fj_range_index_in_order(ranges)) return most;
  return task->best
             ? fj_range_index_best(ranges, &task->boxes, i, search->descending, most, task->best)
             : fj_range_index_list(ranges, &task->boxes, i, most, task->list);
}

FJ_INLINE uint32_t pick_candidate(const PickSearch *search, uint32_t i, uint32_t k) {
  const FjProbeTask *task = search->task;
  if (task->best) return task->best[k].row;
  if (task->list) return task->list[k];
  const FjBoxes *boxes = &task->boxes;
  return task->index->ranges.rows[search->descending ? boxes->end[i] - 1 - k : boxes->begin[i] + k];
}

static bool reach_admits(const FjReach *reach, uint32_t i, uint32_t build_row) {
  const FjValue distance =
      fj_distance(fj_column_value(reach->centres, i), fj_column_value(reach->values, build_row));
  return fj_holds(reach->strict ? FJ_LT : FJ_LE, fj_compare(distance, reach->distances[i]));
}

static bool pick_flush(PickSearch *search) {
  FjProbeTask *task = search->task;
  FjPicks *picks = search->picks;
  const uint32_t kept =
      fj_probe_task_filter(task, search->probe_rows, search->build_rows, search->pending);
  for (uint32_t k = 0; k < kept; k++) {
    const uint32_t i = search->probe_rows[k] - task->boxes_first;
    if (search->reach && !reach_admits(search->reach, i, search->build_rows[k])) continue;
    if (picks->counts[i] < search->wanted) {
      picks->rows[i][picks->counts[i]++] = search->build_rows[k];
    }
  }
  search->pending = 0;
  return fj_probe_task_tick(task, FJ_VECTOR);
}

/* Tries each row's best candidates in rounds that double, so that the work follows how far down
** the first partner is and not how many candidates there are. */
static void pick_filtered(PickSearch *search) {
  FjProbeTask *task = search->task;
  uint32_t *counts = search->picks->counts;
  bool exhausted[FJ_BLOCK] = {false};
  bool more = true;
  for (uint32_t tried = 0, most = search->wanted; more; tried = most, most *= 2) {
    more = false;
    for (uint32_t i = 0; i < task->boxes.count; i++) {
      if (exhausted[i] || counts[i] == search->wanted) continue;
      const uint32_t found = pick_find(search, i, most);
      exhausted[i] = found < most;
      more = true;
      for (uint32_t k = tried; k < found && counts[i] < search->wanted; k++) {
        search->probe_rows[search->pending] = task->boxes_first + i;
        search->build_rows[search->pending++] = pick_candidate(search, i, k);
        if (search->pending == FJ_VECTOR && !pick_flush(search)) return;
      }
    }
    if (!pick_flush(search)) return;
  }
}

void fj_pick_best(FjProbeTask *task, bool descending, uint32_t wanted, const FjReach *reach,
                  FjPicks *picks) {
  PickSearch search;
  search.reach = reach;
  search.task = task;
  search.descending = descending;
  search.wanted = wanted;
  search.picks = picks;
  search.pending = 0;
  memset(picks->counts, 0, sizeof picks->counts);
  fj_range_index_narrow(&task->index->ranges, &task->boxes);
  if (reach || fj_index_filters(task->index)) {
    pick_filtered(&search);
    return;
  }
  for (uint32_t i = 0; i < task->boxes.count; i++) {
    const uint32_t found = picks->counts[i] = pick_find(&search, i, wanted);
    for (uint32_t k = 0; k < found; k++) picks->rows[i][k] = pick_candidate(&search, i, k);
  }
}

void fj_probe_task_pick(FjProbeTask *task) {
  const FjProbeMode mode = task->index->spec.mode;
  FjPicks picks;
  if (task->index->ranges.count == 0) {
    memset(picks.counts, 0, sizeof picks.counts);
  } else if (mode == FJ_PROBE_ASOF) {
    fj_pick_asof(task, &picks);
  } else {
    fj_pick_best(task, mode == FJ_PROBE_LAST, mode == FJ_PROBE_FIRST_TWO ? 2 : 1, NULL, &picks);
  }
  const uint32_t least = task->index->spec.padded;
  uint32_t count = task->at.count;
  for (uint32_t i = 0; i < task->boxes.count; i++) {
    for (uint32_t k = 0; k < FJ_MAX(picks.counts[i], least); k++) {
      task->probe_rows[count] = task->boxes_first + i;
      task->build_rows[count++] = picks.counts[i] > 0 ? picks.rows[i][k] : FJ_NO_ROW;
    }
  }
  task->at.count = count;
}
