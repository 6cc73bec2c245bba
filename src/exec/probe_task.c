/* Listing and counting each probe row's partners. */
#include "src/exec/probe_task.h"

#include "src/base/machine.h"
#include "src/exec/probe_pick.h"

static size_t task_list_size(const FjIndex *index) {
  return (size_t)index->groups.largest + FJ_SEARCH_SLACK;
}

bool fj_probe_task_init(FjProbeTask *task, const FjIndex *index) {
  FjContext *context = index->context;
  memset(task, 0, offsetof(FjProbeTask, boxes));
  task->index = index;
  if (index->match.program) task->stack = fj_program_stack(context, index->match.program);
  if (fj_range_index_in_order(&index->ranges)) return fj_ok(context);
  const size_t most =
      index->spec.mode == FJ_PROBE_ALL || fj_index_filters(index) ||
              (index->spec.mode == FJ_PROBE_ASOF && fj_dimension_is_mixed(&index->dimensions[0]))
          ? task_list_size(index)
          : 2 + FJ_SEARCH_SLACK;
  if (index->ranges.search >= FJ_SEARCH_BY_POSITION) {
    task->best = fj_alloc(context, most, sizeof *task->best);
  } else {
    task->list = fj_alloc(context, most * 2, sizeof *task->list);
  }
  return fj_ok(context);
}

void fj_probe_task_free(FjProbeTask *task) {
  const FjContext *context = task->index->context;
  fj_free(context, task->probe_rows);
  fj_free(context, task->build_rows);
  fj_free(context, task->stack);
  fj_free(context, task->list);
  fj_free(context, task->best);
}

void fj_probe_task_aim(FjProbeTask *task, const FjBatch *probe, FjProbeProgress at) {
  task->probe = probe;
  task->at = at;
  task->needs_host = false;
  task->listed_row = FJ_NO_ROW;
  task->boxes.count = 0;
}

static uint32_t compact_pairs(uint32_t *a, uint32_t *b, const uint8_t *keep, uint32_t count) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    /* Long stretches with nothing to keep are common. */
    uint64_t ahead = 1;
    if (i + sizeof ahead <= count) memcpy(&ahead, keep + i, sizeof ahead);
    if (!ahead) {
      const uint8_t *next = memchr(keep + i, 1, count - i);
      if (!next) break;
      i = (uint32_t)(next - keep);
    }
    a[kept] = a[i];
    b[kept] = b[i];
    kept += keep[i];
  }
  return kept;
}

uint32_t fj_probe_task_filter(FjProbeTask *task, uint32_t *probe_rows, uint32_t *build_rows,
                              uint32_t count) {
  const FjIndex *index = task->index;
  const FjMatch *match = &index->match;
  FjPairs pairs = fj_pairs_of(index->spec.probe, task->probe, probe_rows, index->batch, build_rows);
  pairs.count = count;
  uint8_t keep[FJ_VECTOR];
  memset(keep, 1, sizeof keep);
  const bool native = match->program && !task->by_host;
  if (count == 0 || task->needs_host) return 0;
  if (native && !fj_program_run(index->context, match->program, task->stack, &pairs, keep)) {
    task->needs_host = true;
    return 0;
  }
  if (index->rechecks) fj_index_recheck(index, &pairs, keep);
  if (native || index->rechecks) pairs.count = compact_pairs(probe_rows, build_rows, keep, count);
  if (pairs.count == 0 || !(match->always_test || task->by_host)) return pairs.count;
  if (!match->test(match->test_state, &pairs, task->by_host, keep)) return 0;
  return compact_pairs(probe_rows, build_rows, keep, pairs.count);
}

/* Gives each of a block of probe rows the entry of `found` unless that is `nothing`. */
static void task_add_found(FjProbeTask *task, const uint32_t *found, uint32_t count,
                           uint32_t nothing) {
  uint32_t *restrict probe_rows = task->probe_rows + task->at.count;
  uint32_t *restrict build_rows = task->build_rows + task->at.count;
  const uint32_t first = task->at.row;
  size_t added = 0;
#pragma GCC unroll 4
  for (uint32_t i = 0; i < count; i++) {
    probe_rows[added] = first + i;
    build_rows[added] = found[i];
    added += found[i] != nothing;
  }
  task->at.count += (uint32_t)added;
}

static void task_match_direct(FjProbeTask *task, uint32_t count) {
  const FjIndex *index = task->index;
  const FjProbeProgress at = task->at;
  uint32_t *probe_rows = task->probe_rows + at.count;
  uint32_t *build_rows = task->build_rows + at.count;
  uint32_t found[FJ_BLOCK];
  const bool pads = fj_index_pads(index);
  fj_hash_index_find(&index->groups, index->spec.probe, task->probe, at.row, count,
                     pads ? build_rows : found);
  if (pads) {
    for (uint32_t i = 0; i < count; i++) probe_rows[i] = at.row + i;
    task->at.count += count;
    return;
  }
  task_add_found(task, found, count, FJ_NO_ROW);
  if (fj_index_filters(index)) {
    task->at.count =
        at.count + fj_probe_task_filter(task, probe_rows, build_rows, task->at.count - at.count);
  }
}

static void task_locate(FjProbeTask *task, uint32_t count) {
  task->boxes_first = task->at.row;
  fj_index_locate(task->index, task->probe, task->at.row, count, &task->boxes);
}

static void task_count(FjProbeTask *task) {
  uint32_t counts[FJ_BLOCK];
  fj_range_index_narrow(&task->index->ranges, &task->boxes);
  fj_range_index_count(&task->index->ranges, &task->boxes, counts);
  task_add_found(task, counts, task->boxes.count, 0);
}

/* The current row's candidates, in order. */
FJ_INLINE const uint32_t *task_candidates(FjProbeTask *task, uint32_t row, uint32_t *count) {
  const FjRangeIndex *ranges = &task->index->ranges;
  const uint32_t i = row - task->boxes_first;
  *count = task->boxes.end[i] - task->boxes.begin[i];
  if (*count == 0) return task->build_rows;
  if (!ranges->rows) return &task->boxes.begin[i];
  if (ranges->dimension_count == 0) return ranges->rows + task->boxes.begin[i];
  uint32_t *sorted = task->list + task_list_size(task->index);
  if (task->listed_row != row) {
    task->listed_row = row;
    task->list_count = fj_range_index_list(ranges, &task->boxes, i, UINT32_MAX, task->list);
    fj_sort_rows(task->list, task->list_count, sorted);
  }
  *count = task->list_count;
  return sorted;
}

FJ_INLINE void task_list_body(FjProbeTask *task) {
  const bool filters = fj_index_filters(task->index);
  const FjRangeIndex *ranges = &task->index->ranges;
  FjProbeProgress at = task->at;
  const uint32_t end = task->boxes_first + task->boxes.count;
  uint32_t passed = at.count; /* the pairs after these are only candidates */
  while (at.row < end && (filters ? passed : at.count) < task->capacity) {
    const uint32_t room = (filters ? passed + FJ_VECTOR : task->capacity) - at.count;
    const uint32_t i = at.row - task->boxes_first;
    const uint32_t span = task->boxes.end[i] - task->boxes.begin[i];
    uint32_t *restrict probe_rows = task->probe_rows + at.count;
    uint32_t *restrict build_rows = task->build_rows + at.count;
    uint32_t count = 0;
    uint32_t taken = 0;
    if (ranges->dimension_count > 0 && span <= FJ_FANOUT && room > FJ_FANOUT && at.offset == 0) {
      taken = count = span <= FJ_FANOUT / 2
                          ? fj_range_index_list_few(ranges, &task->boxes, i, 1, build_rows)
                          : fj_range_index_list_few(ranges, &task->boxes, i, 2, build_rows);
      for (size_t k = 0; k < FJ_FANOUT; k++) probe_rows[k] = at.row;
    } else {
      const uint32_t *candidates = task_candidates(task, at.row, &count);
      taken = FJ_MIN(count - at.offset, room);
      for (size_t k = 0; k < taken; k++) {
        probe_rows[k] = at.row;
        build_rows[k] = candidates[at.offset + k];
      }
    }
    at.count += taken;
    at.offset += taken;
    if (at.offset == count) {
      at.row++;
      at.offset = 0;
    }
    /* A long row's candidates are filtered apart from the next's, since one row is quicker to load. */
    if (filters && (taken == room || at.row == end || count >= FJ_VECTOR / 4)) {
      at.count = passed += fj_probe_task_filter(task, task->probe_rows + passed,
                                                task->build_rows + passed, at.count - passed);
      if (!fj_probe_task_tick(task, FJ_VECTOR)) break;
    }
  }
  task->at = at;
}

FJ_VECTORISED(task_list, task_list_body, FjProbeTask)

void fj_probe_task_run(FjProbeTask *task) {
  const FjIndex *index = task->index;
  FjProbeProgress *at = &task->at;
  while (at->row < at->end && at->count < task->capacity && fj_probe_task_tick(task, FJ_BLOCK)) {
    const uint32_t count = FJ_MIN(FJ_BLOCK, at->end - at->row);
    if (fj_index_is_direct(index)) {
      task_match_direct(task, count);
    } else if (fj_index_lists(index)) {
      if (task->boxes.count == 0 || at->row == task->boxes_first + task->boxes.count) {
        task_locate(task, count);
        fj_range_index_narrow(&index->ranges, &task->boxes);
      }
      task_list(index->context, task);
      continue;
    } else {
      task_locate(task, count);
      (index->spec.mode == FJ_PROBE_COUNT ? task_count : fj_probe_task_pick)(task);
    }
    at->row += count;
  }
}
