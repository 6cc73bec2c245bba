/* A task takes its rows a block at a time, in one of four ways. A direct index gives each row's one
** candidate. A probe with a limit picks the best few partners. A fold comes from the index, if
** that can give it. Anything else lists every candidate. */
#include "src/exec/probe_task.h"

#include "src/exec/probe_asof.h"
#include "src/exec/selector.h"
#include "src/index/union_index.h"

enum { MOST_BLOCK_PICKS = 1 << 14, FEW_PICKS = 32 };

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
  if (fj_match_computes_score(&spec->match) && spec->match.score->program) {
    task->finder.score_stack = fj_program_stack(context, spec->match.score->program);
    fj_column_reserve(context, &task->finder.scores, FJ_VECTOR, 0);
  }
  if (spec->fold) task->folder = fj_folder_open(index);
  task->block_rows = FJ_MIN(FJ_BLOCK, MOST_BLOCK_PICKS / FJ_MAX(spec->limit, 1) + 1);
  if (!direct && spec->mode != FJ_PROBE_ALL) {
    task->picked = fj_alloc(context, (size_t)task->block_rows * spec->limit, sizeof *task->picked);
    task->finder.selector = fj_selector_open(index, task->block_rows);
  }
  return task;
}

void fj_probe_task_free(FjProbeTask *task) {
  const FjContext *context = task->finder.cursor->index->context;
  fj_free(context, task->probe_rows);
  fj_free(context, task->build_rows);
  fj_folder_close(task->folder);
  fj_free(context, task->picked);
  fj_free(context, task->ranks);
  fj_selector_close(context, task->finder.selector);
  fj_column_free(context, &task->finder.scores);
  fj_free(context, task->finder.score_stack);
  fj_free(context, task->finder.stack);
  fj_free(context, task->finder.cursor);
  fj_free(context, task);
}

bool fj_probe_task_start(FjProbeTask *task, const FjBatch *probe, uint32_t first, uint32_t end,
                         uint32_t capacity) {
  FjIndexCursor *cursor = task->finder.cursor;
  FjContext *context = cursor->index->context;
  const FjProbeSpec *spec = &cursor->index->spec;
  if (capacity > task->capacity && fj_ok(context)) {
    const size_t room =
        capacity + FJ_MAX(FJ_VECTOR, (size_t)task->block_rows * spec->limit) + FJ_SORT_SLACK;
    if (spec->mode == FJ_PROBE_BEST && spec->limit > 1) {
      fj_resize(context, &task->ranks, room, sizeof *task->ranks);
    }
    fj_resize(context, &task->probe_rows, room, sizeof *task->probe_rows);
    fj_resize(context, &task->build_rows, room, sizeof *task->build_rows);
    if (task->folder) fj_folder_reserve(task->folder, (uint32_t)room);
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

/* Finds the best partners of the block's rows, best first, in the way that the index allows. */
static void task_search(FjPartnerFinder *finder, FjPicks *picks) {
  FjIndexCursor *cursor = finder->cursor;
  const FjProbeSpec *spec = &cursor->index->spec;
  const FjTerm *asof = fj_spec_asof(spec);
  if (fj_spec_scores_pairs(spec)) {
    fj_selector_select(finder, picks);
  } else if (spec->index == &fj_union_methods) {
    for (uint32_t a = 0; a < spec->match.arm_count; a++) {
      FjPicks found = {picks->limit, .rows = fj_selector_spare(finder->selector, FJ_SPARE_FOR_ARM)};
      finder->cursor = fj_union_arm(cursor, a);
      task_search(finder, &found);
      finder->cursor = cursor;
      fj_selector_merge(finder, picks, &found);
    }
  } else if (asof && asof->metric == FJ_METRIC_VALUE) {
    fj_partners_pick_asof(finder, picks);
  } else {
    fj_partners_pick(finder, asof ? spec->ties == FJ_TIES_LAST : spec->mode == FJ_PROBE_LAST,
                     picks);
  }
}

/* Adds a row's picks, which come best first, in the order of their positions. */
static void task_add_ranked(FjProbeTask *task, uint32_t row, const uint32_t *picks,
                            uint32_t count) {
  uint32_t *sorted = task->build_rows + task->count, *ranks = task->ranks + task->count;
  if (count > FEW_PICKS) {
    memcpy(ranks, picks, count * sizeof *ranks);
    fj_sort_rows(ranks, count, sorted);
  }
  for (uint32_t k = 0; k < count; k++) {
    uint32_t place = 0;
    for (uint32_t other = 0; count <= FEW_PICKS && other < count; other++) {
      place += picks[other] < picks[k];
    }
    for (uint32_t left = count; count > FEW_PICKS && left > 1; left -= left / 2) {
      place += sorted[place + left / 2] <= picks[k] ? left / 2 : 0;
    }
    sorted[place] = picks[k];
    ranks[place] = k + 1;
    task->probe_rows[task->count++] = row;
  }
}

static void task_pick(FjProbeTask *task, uint32_t rows) {
  static const uint32_t padding = FJ_NO_ROW;
  const FjProbeSpec *spec = &task->finder.cursor->index->spec;
  FjPicks picks = {spec->limit, .rows = task->picked};
  task_search(&task->finder, &picks);
  for (uint32_t i = 0; task->ranks && i < rows; i++) {
    const uint32_t found = picks.counts[i];
    task_add_ranked(task, task->row + i,
                    found > 0 ? picks.rows + (size_t)i * spec->limit : &padding,
                    FJ_MAX(found, (uint32_t)spec->padded));
  }
  if (task->ranks) return;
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

/* Lists some of the block's partners. Unlike the other ways, this can stop within a row. */
static void task_list(FjProbeTask *task) {
  FjIndexCursor *cursor = task->finder.cursor;
  const bool filters = fj_index_filters(cursor->index);
  FjListing listing = {cursor,
                       task->probe_rows + task->count,
                       task->build_rows + task->count,
                       .room = filters || task->folder ? FJ_VECTOR : task->capacity - task->count,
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

/* Deals with the next block, or with some of it. */
static void task_step(FjProbeTask *task) {
  FjIndexCursor *cursor = task->finder.cursor;
  const FjIndex *index = cursor->index;
  const bool direct = fj_index_is_direct(index);
  const uint32_t rows = FJ_MIN(task->block_rows, task->end - task->row), before = task->count;
  if (!direct && task->row == cursor->first + cursor->count) {
    cursor->first = task->row;
    cursor->count = rows;
    index->spec.index->seek(cursor);
  }
  if (fj_index_folds(index)) {
    task->count = fj_folder_take_block(task->folder, cursor, task->probe_rows, before);
    task->row += rows;
    return;
  }
  if (!direct && index->spec.mode == FJ_PROBE_ALL) {
    task_list(task);
  } else {
    (direct ? task_look_up : task_pick)(task, rows);
    task->row += rows;
  }
  if (!task->folder) return;
  task->count =
      fj_folder_take_pairs(task->folder, task->probe_rows, task->build_rows, before, task->count);
}

void fj_probe_task_run(FjProbeTask *task, uint32_t worker) {
  FjIndexCursor *cursor = task->finder.cursor;
  const uint64_t work =
      fj_index_filters(cursor->index) || task->folder || task->ranks ? FJ_VECTOR : FJ_BLOCK;
  const uint32_t row = task->row, offset = task->offset;
  assert(task->count == 0 && !task->finder.needs_host);
  task->finder.worker = worker;
  while (task->row < task->end && task->count < task->capacity &&
         fj_partners_tick(&task->finder, work)) {
    task_step(task);
  }
  if (task->finder.needs_host) {
    cursor->first = task->row = row;
    cursor->count = task->count = 0;
    task->offset = offset;
  }
  if (!task->folder) return;
  fj_folder_finish(task->folder, task->count);
  for (uint32_t i = 0; i < task->count; i++) task->build_rows[i] = i;
}
