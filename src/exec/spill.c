#include "src/exec/spill.h"

#include "src/exec/partition.h"
#include "src/exec/runs.h"

enum { MOST_PARTS = 2048, FORCED_PARTS = 5, SMALLEST_RUN_BLOCK = 2048 };

struct FjSpill {
  FjContext *context;
  FjProbeSpec spec;
  FjRelation *probe;
  FjPartition partition;
  bool *columns; /* of the build side, to carry along */
  uint64_t slice_bytes;
  uint32_t part_count, index_bytes;
  uint64_t input_rows, run_rows; /* an epoch ends once a run has `run_rows` */

  FjRuns runs;
  uint32_t from, horizon; /* the probe positions of this epoch */
  FjBatch slice;

  const FjBatch *batch; /* of the probe side */
  uint32_t done;        /* how many of its rows have been yielded in full */
  FjBatch window;       /* the merged rows of the runs that are being yielded */
  FjPairBuffer buffer;

  FjParallelProbe *picker;
  FjColumn positions; /* of the batch */
  FjBatch numbered;   /* borrows the batch's columns, and has those positions */
};

FjSpill *fj_spill_open(FjContext *context, const FjProbeSpec *spec, FjRelation *probe,
                       FjRelation *build) {
  FjSpill *spill = fj_alloc_zeroed(context, 1, sizeof *spill);
  if (!spill) return NULL;
  const uint32_t width = fj_relation_shape(build)->width;
  spill->context = spill->runs.context = context;
  fj_count_path(context, FJ_PATH_SPILL);
  spill->spec = *spec;
  spill->spec.padded = false;
  spill->spec.always_folds = true; /* so that all of the runs are alike */
  spill->probe = probe;
  spill->columns = fj_alloc_zeroed(context, width, sizeof *spill->columns);
  fj_batch_init(context, &spill->slice, width);
  fj_batch_init(context, &spill->numbered, fj_relation_shape(probe)->width);
  fj_batch_init(context, &spill->window,
                spec->fold ? fj_fold_width(spec->fold) + FJ_ENGINE_COLUMNS : width);
  if (!fj_row_store_spill(&build->store) || !fj_row_store_spill(&probe->store) ||
      !fj_relation_keep(probe)) {
    return spill;
  }
  const bool whole = spec->mode != FJ_PROBE_ANY && !spec->fold;
  for (uint32_t c = 0; c < build->input.width; c++) spill->columns[c] = whole;
  for (uint32_t a = 0; spec->fold && a < spec->fold->count; a++) {
    const FjAggregate aggregate = spec->fold->aggregates[a];
    spill->columns[aggregate.column] = spill->columns[aggregate.key] = true;
  }
  fj_match_columns(&spec->match, fj_other_side(spec->side), width, spill->columns);
  spill->columns[fj_position_column(&spill->slice)] = true;

  spill->index_bytes = fj_index_bytes_per_row(spec);
  const uint64_t bytes = fj_row_store_bytes(&build->store) +
                         (uint64_t)build->rows * (spill->index_bytes + FJ_BYTES_PER_VALUE);
  spill->slice_bytes = FJ_MIN(fj_budget(context, FJ_SHARE_PART), FJ_MAX_COLUMN_BYTES / 2);
  if (context->tuning.spill == FJ_ALWAYS) spill->slice_bytes = bytes / FORCED_PARTS + 1;
  spill->part_count = (uint32_t)FJ_MIN(MOST_PARTS, bytes / 4 * 5 / spill->slice_bytes + 1);
  spill->input_rows = (uint64_t)build->rows + probe->rows;
  spill->run_rows =
      FJ_MIN(context->tuning.epoch_rows, spill->input_rows * 4 / spill->part_count + 1);
  fj_partition(context, &spill->partition, spec, probe, build, spill->columns, spill->part_count);
  /* In a run the note is the probe row's position. */
  spill->columns[fj_note_column(&spill->slice)] = false;
  return spill;
}

void fj_spill_close(FjSpill *spill) {
  if (!spill) return;
  const FjContext *context = spill->context;
  fj_parallel_probe_close(spill->picker);
  fj_runs_clear(&spill->runs);
  fj_partition_free(context, &spill->partition);
  fj_batch_free(context, &spill->slice);
  fj_batch_free(context, &spill->window);
  fj_column_free(context, &spill->positions);
  fj_free(context, spill->numbered.columns);
  fj_pair_buffer_free(context, &spill->buffer);
  fj_free(context, spill->columns);
  fj_free(context, spill);
}

/* Adds the chunk's pairs to the run. Returns false once they reach the horizon. */
static bool spill_write_chunk(FjSpill *spill, FjRowStore *run, const FjChunk *chunk) {
  const FjPairs *pairs = &chunk->pairs;
  const FjSide probe = spill->spec.side;
  if (!fj_pair_buffer_reserve(spill->context, &spill->buffer, pairs->count)) return false;
  uint32_t *notes = spill->buffer.rows[0];
  uint32_t count = 0;
  for (; count < pairs->count; count++) {
    notes[count] = fj_batch_position(pairs->batches[probe], pairs->rows[probe][count]);
    if (notes[count] >= spill->horizon) break;
  }
  const FjSide build = fj_other_side(probe);
  fj_row_store_append(run, pairs->batches[build], pairs->rows[build], count,
                      spill->spec.fold ? NULL : spill->columns, notes);
  if (count > 0 && fj_row_store_rows(run) >= spill->run_rows) spill->horizon = notes[count - 1] + 1;
  return count == pairs->count && fj_ok(spill->context);
}

static uint64_t spill_match_slice(FjSpill *spill, const FjRowStore *probe) {
  FjContext *context = spill->context;
  const uint64_t block =
      FJ_MAX(SMALLEST_RUN_BLOCK, fj_budget(context, FJ_SHARE_RUN_BUFFERS) / spill->part_count);
  FjRowStore *run =
      fj_runs_add(&spill->runs, spill->window.width, FJ_MIN(block, fj_most_batch_bytes(context)));
  FjParallelProbe *parallel = fj_parallel_probe_open(context, &spill->spec, &spill->slice, NULL);
  FjRowScan scan;
  bool more = fj_row_scan_init(&scan, probe);
  for (const FjBatch *batch = NULL; more && (batch = fj_row_scan_next(&scan, UINT32_MAX));) {
    uint32_t first = 0;
    uint32_t end = batch->rows;
    while (first < end && fj_batch_position(batch, first) < spill->from) first++;
    while (first < end && fj_batch_position(batch, end - 1) >= spill->horizon) end--;
    more = end == batch->rows;
    fj_parallel_probe_start(parallel, batch, first, end);
    FjChunk chunk;
    while (fj_parallel_probe_next(parallel, &chunk, false)) {
      if (!spill_write_chunk(spill, run, &chunk)) break;
    }
    fj_parallel_probe_abandon(parallel);
  }
  fj_row_scan_free(&scan);
  fj_parallel_probe_close(parallel);
  return fj_ok(context) && fj_row_store_spill(run) ? fj_row_store_rows(run) : 0;
}

static uint64_t spill_match_part(FjSpill *spill, const FjRowStore *probe, const FjRowStore *build) {
  FjContext *context = spill->context;
  FjBatch *slice = &spill->slice;
  uint64_t written = 0;
  FjRowScan scan;
  fj_row_scan_init(&scan, build);
  const uint32_t step =
      context->tuning.spill == FJ_ALWAYS ? (uint32_t)build->spilled_rows / 3 + 1 : UINT32_MAX;
  for (bool more = fj_row_store_rows(probe) > 0; more;) {
    const FjBatch *block = fj_row_scan_next(&scan, step);
    more = block && fj_batch_gather(context, slice, block, NULL, block->rows, NULL);
    const uint64_t bytes = fj_batch_bytes(slice) + (uint64_t)slice->rows * spill->index_bytes;
    if (slice->rows > 0 && (!more || bytes >= spill->slice_bytes)) {
      written += spill_match_slice(spill, probe);
      fj_batch_clear(slice);
    }
  }
  fj_row_scan_free(&scan);
  return written;
}

static bool spill_next_epoch(FjSpill *spill) {
  const FjSide probe = spill->spec.side;
  fj_runs_clear(&spill->runs);
  fj_batch_clear(&spill->window);
  spill->from = spill->horizon;
  spill->horizon = spill->probe->rows;
  uint64_t written = 0;
  for (uint32_t p = 0; p < spill->partition.count && fj_ok(spill->context); p++) {
    const FjRowStore *sides = spill->partition.parts[p].sides;
    written += spill_match_part(spill, &sides[probe], &sides[fj_other_side(probe)]);
  }
  fj_batch_shrink(spill->context, &spill->slice);
  if (spill->horizon == spill->probe->rows) fj_partition_free(spill->context, &spill->partition);
  /* An epoch reads all of the input, so it should write at least as much. */
  if (written < spill->input_rows) spill->run_rows *= 2;
  return fj_runs_merge(&spill->runs);
}

/* Fills the window from the runs, and moves `done` past the probe rows that it completes. */
static bool spill_fill_window(FjSpill *spill) {
  FjContext *context = spill->context;
  FjBatch *window = &spill->window;
  const uint32_t first = spill->batch->first;
  const uint32_t end = FJ_MIN(first + spill->batch->rows, spill->horizon);
  const uint32_t most_rows = fj_most_batch_rows(context, window->width);
  const uint64_t most_bytes = fj_most_batch_bytes(context);
  const bool whole_rows = spill->spec.mode != FJ_PROBE_ALL;
  fj_batch_clear(window);
  uint32_t next = fj_runs_peek(&spill->runs);
  for (uint64_t bytes = 0; next < end && fj_ok(context);) {
    bytes += fj_runs_take(&spill->runs, window);
    const uint32_t taken = next;
    next = fj_runs_peek(&spill->runs);
    if ((window->rows >= most_rows || bytes >= most_bytes) && !(whole_rows && next == taken)) break;
  }
  spill->done = FJ_MIN(next, end) - first;
  return fj_tick(context, 0, window->rows);
}

static bool spill_yield_window(FjSpill *spill, FjChunk *chunk) {
  const FjBatch *window = &spill->window;
  if (!fj_pair_buffer_reserve(spill->context, &spill->buffer, window->rows)) return false;
  const FjCell *notes = window->columns[fj_note_column(window)].cells;
  for (uint32_t i = 0; i < window->rows; i++) {
    spill->buffer.rows[0][i] = (uint32_t)notes[i].integer - spill->batch->first;
    spill->buffer.rows[1][i] = i;
  }
  chunk->pairs = fj_pairs_of(spill->spec.side, spill->batch, spill->buffer.rows[0], window,
                             spill->buffer.rows[1]);
  chunk->pairs.count = window->rows;
  chunk->done = spill->done;
  return true;
}

/* Joins the batch's rows from `first` to the offers in the window, by position. */
static void spill_start_picker(FjSpill *spill, uint32_t first) {
  FjProbeSpec spec = spill->spec;
  FjBatch *numbered = &spill->numbered;
  fj_batch_slice(numbered, spill->batch, 0, spill->batch->rows);
  numbered->columns[fj_position_column(numbered)] = spill->positions;
  FjTerm terms[1 + FJ_MOST_AXES] = {{.comparison = FJ_EQ}};
  terms->columns[spec.side] = fj_position_column(numbered);
  terms->columns[fj_other_side(spec.side)] = fj_note_column(&spill->window);
  const FjTerm *asof = fj_spec_asof(&spec);
  const uint32_t parts = asof ? FJ_MAX(asof->part_count, 1) : 0;
  for (uint32_t p = 0; p < parts; p++) terms[1 + p] = asof[p];
  spec.match = fj_match_of(terms, 1 + parts);
  if (spec.mode == FJ_PROBE_BEST) spec.match.score = spill->spec.match.score;
  fj_choose_index(&spec);
  spill->picker = fj_parallel_probe_open(spill->context, &spec, &spill->window, NULL);
  if (spill->picker) fj_parallel_probe_start(spill->picker, numbered, first, spill->done);
}

bool fj_spill_next(FjSpill *spill, FjChunk *chunk) {
  const FjSide probe = spill->spec.side;
  while (!spill->picker || !fj_parallel_probe_next(spill->picker, chunk, false)) {
    fj_parallel_probe_close(spill->picker);
    spill->picker = NULL;
    if (!spill->batch || spill->done == spill->batch->rows) {
      spill->batch = fj_relation_next(spill->probe);
      if (!spill->batch) return false;
      spill->done = 0;
      fj_column_clear(&spill->positions);
      fj_batch_positions(spill->context, &spill->positions, spill->batch, NULL, spill->batch->rows);
    }
    const uint32_t first = spill->done;
    if (spill->batch->first + first == spill->horizon) spill_next_epoch(spill);
    if (!fj_ok(spill->context) || !spill_fill_window(spill)) return false;
    if (spill->spec.mode == FJ_PROBE_ALL) return spill_yield_window(spill, chunk);
    spill_start_picker(spill, first);
  }
  chunk->pairs.batches[probe] = spill->batch;
  return true;
}
