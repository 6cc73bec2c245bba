/* A task takes its rows a block at a time, in one of four ways. A direct index gives each row's one
** candidate. A probe with a limit picks the best few partners. A count of all the partners comes
** from the index, if no candidate needs testing. Anything else lists every candidate. */
#include "src/exec/probe_task.h"

FjProbeTask *fj_probe_task_new(const FjIndex *index, const atomic_bool *abandoned) {
  FjContext *context = index->context;
  const FjProbeSpec *spec = &index->spec;
  const bool direct = fj_index_is_direct(index);
  FjProbeTask *task = fj_alloc_zeroed(context, 1, sizeof *task);
  FjIndexCursor *cursor =
      fj_alloc(context, 1, direct ? sizeof *cursor : spec->index->cursor_size(index));
  if (!cursor) {
    fj_free(context, task);
    return NULL;
  }
  cursor->index = index;
  task->finder = (FjPartnerFinder){cursor, .abandoned = abandoned};
  if (spec->match.theta && spec->match.theta->program) {
    task->finder.stack = fj_program_stack(context, spec->match.theta->program);
  }
  if (!direct && spec->mode != FJ_PROBE_ALL) {
    task->picked = fj_alloc(context, (size_t)FJ_BLOCK * spec->limit, sizeof *task->picked);
  }
  return task;
}

void fj_probe_task_free(FjProbeTask *task) {
  const FjContext *context = task->finder.cursor->index->context;
  fj_free(context, task->probe_rows);
  fj_free(context, task->build_rows);
  fj_free(context, task->values);
  fj_free(context, task->picked);
  fj_free(context, task->finder.stack);
  fj_free(context, task->finder.cursor);
  fj_free(context, task);
}

bool fj_probe_task_start(FjProbeTask *task, const FjBatch *probe, uint32_t first, uint32_t end,
                         uint32_t capacity) {
  FjIndexCursor *cursor = task->finder.cursor;
  FjContext *context = cursor->index->context;
  const FjProbeSpec *spec = &cursor->index->spec;
  if (capacity > task->capacity) {
    const size_t room = capacity + FJ_MAX(FJ_VECTOR, (size_t)FJ_BLOCK * spec->limit);
    fj_resize(context, &task->probe_rows, room, sizeof *task->probe_rows);
    fj_resize(context, &task->build_rows, room, sizeof *task->build_rows);
    if (spec->aggregate != FJ_NO_AGGREGATE) fj_resize(context, &task->values, room, sizeof(FjCell));
    task->capacity = capacity;
  }
  cursor->probe = probe;
  cursor->first = task->row = first;
  cursor->count = task->offset = task->count = 0;
  task->end = end;
  task->finder.by_host = task->finder.needs_host = false;
  return fj_ok(context);
}

static void task_look_up(FjProbeTask *task, uint32_t rows) {
  const FjIndex *index = task->finder.cursor->index;
  uint32_t *restrict probe_rows = task->probe_rows + task->count;
  uint32_t *restrict build_rows = task->build_rows + task->count;
  const uint32_t first = task->row;
  const bool pads = fj_probe_task_pads(index);
  uint32_t found[FJ_BLOCK];
  fj_hash_index_find(&index->groups, index->spec.side, task->finder.cursor->probe, first, rows,
                     pads ? build_rows : found);
  if (pads) {
    for (uint32_t i = 0; i < rows; i++) probe_rows[i] = first + i;
    task->count += rows;
    return;
  }
  size_t added = 0;
#pragma GCC unroll 4
  for (uint32_t i = 0; i < rows; i++) {
    probe_rows[added] = first + i;
    build_rows[added] = found[i];
    added += found[i] != FJ_NO_ROW;
  }
  task->count += fj_index_filters(index)
                     ? fj_partners_filter(&task->finder, probe_rows, build_rows, (uint32_t)added)
                     : (uint32_t)added;
}

static void task_pick(FjProbeTask *task, uint32_t rows) {
  const FjProbeSpec *spec = &task->finder.cursor->index->spec;
  FjPicks picks = {spec->limit, .rows = task->picked};
  if (spec->mode == FJ_PROBE_ASOF) {
    fj_partners_pick_asof(&task->finder, &picks);
  } else {
    fj_partners_pick(&task->finder, spec->mode == FJ_PROBE_LAST, &picks);
  }
  const uint32_t least = spec->padded, limit = spec->limit, first = task->row;
  const bool reversed = spec->mode == FJ_PROBE_LAST; /* the best come first, and so the latest */
  uint32_t count = task->count;
  for (uint32_t i = 0; i < rows; i++) {
    const uint32_t found = picks.counts[i];
    for (uint32_t k = 0; k < FJ_MAX(found, least); k++) {
      task->probe_rows[count] = first + i;
      task->build_rows[count++] =
          found > 0 ? picks.rows[i * limit + (reversed ? found - 1 - k : k)] : FJ_NO_ROW;
    }
  }
  task->count = count;
}

static void task_count(FjProbeTask *task, uint32_t rows) {
  const FjIndexCursor *cursor = task->finder.cursor;
  uint32_t counts[FJ_BLOCK];
  cursor->index->spec.index->count(cursor, counts);
  uint32_t count = task->count;
  for (uint32_t i = 0; i < rows; i++) {
    task->probe_rows[count] = cursor->first + i;
    task->values[count].integer = counts[i];
    count += counts[i] > 0;
  }
  task->count = count;
}

/* Lists some of the block's partners. Unlike the other ways, this can stop within a row. */
static void task_list(FjProbeTask *task) {
  FjIndexCursor *cursor = task->finder.cursor;
  const bool filters = fj_index_filters(cursor->index);
  FjListing listing = {cursor,
                       task->probe_rows + task->count,
                       task->build_rows + task->count,
                       .room = filters ? FJ_VECTOR : task->capacity - task->count,
                       .row = task->row,
                       .offset = task->offset,
                       .separates_long_rows = filters};
  cursor->index->spec.index->list(cursor->index->context, &listing);
  task->row = listing.row;
  task->offset = listing.offset;
  task->count += filters ? fj_partners_filter(&task->finder, listing.probe_rows, listing.build_rows,
                                              listing.count)
                         : listing.count;
}

/* Replaces each probe row's pairs with their number. */
static void task_count_pairs(FjProbeTask *task) {
  uint32_t rows = 0;
  for (uint32_t i = 0; i < task->count; i++) {
    if (rows == 0 || task->probe_rows[rows - 1] != task->probe_rows[i]) {
      task->probe_rows[rows] = task->probe_rows[i];
      task->values[rows++].integer = 0;
    }
    task->values[rows - 1].integer++;
  }
  task->count = rows;
}

void fj_probe_task_run(FjProbeTask *task, uint32_t worker) {
  FjIndexCursor *cursor = task->finder.cursor;
  const FjProbeSpec *spec = &cursor->index->spec;
  const bool direct = fj_index_is_direct(cursor->index), filters = fj_index_filters(cursor->index);
  const bool all = !direct && spec->mode == FJ_PROBE_ALL;
  const bool index_counts = all && spec->aggregate == FJ_AGGREGATE_COUNT && !filters;
  const uint32_t row = task->row, offset = task->offset;
  assert(task->count == 0 && !task->finder.needs_host);
  task->finder.worker = worker;
  while (task->row < task->end && task->count < task->capacity &&
         fj_partners_tick(&task->finder, filters ? FJ_VECTOR : FJ_BLOCK)) {
    const uint32_t rows = FJ_MIN(FJ_BLOCK, task->end - task->row);
    if (!direct && task->row == cursor->first + cursor->count) {
      cursor->first = task->row;
      cursor->count = rows;
      spec->index->seek(cursor);
    }
    if (all && !index_counts) {
      task_list(task);
    } else {
      (direct ? task_look_up : all ? task_count : task_pick)(task, rows);
      task->row += rows;
    }
  }
  if (task->finder.needs_host) {
    cursor->first = task->row = row;
    cursor->count = task->count = 0;
    task->offset = offset;
  } else if (spec->aggregate == FJ_AGGREGATE_COUNT && !index_counts) {
    task_count_pairs(task);
  }
}
