#include "src/exec/runs.h"

struct FjRun {
  uint64_t key; /* note << 32 | position, of the current row */
  const FjBatch *block;
  uint32_t row;
  FjRowStore store;
  FjRowScan scan;
};

FjRowStore *fj_runs_add(FjRuns *runs, uint32_t width, uint64_t block_bytes) {
  FjContext *context = runs->context;
  fj_resize(context, &runs->heap, runs->count + 1, sizeof(FjRun *));
  FjRun *run = fj_alloc_zeroed(context, 1, sizeof *run);
  if (!run) return NULL;
  runs->heap[runs->count++] = run;
  const bool ready = fj_row_store_init(context, &run->store, &runs->file, width, block_bytes) &&
                     fj_row_scan_init(&run->scan, &run->store);
  return ready ? &run->store : NULL;
}

void fj_runs_clear(FjRuns *runs) {
  for (uint32_t r = 0; r < runs->count; r++) {
    fj_row_scan_free(&runs->heap[r]->scan);
    fj_row_store_free(&runs->heap[r]->store);
    fj_free(runs->context, runs->heap[r]);
  }
  fj_free(runs->context, runs->heap);
  fj_file_close(runs->context, &runs->file);
  *runs = (FjRuns){.context = runs->context};
}

static void run_advance(FjRun *run) {
  if (!run->block || ++run->row == run->block->rows) {
    run->block = fj_row_scan_next(&run->scan, UINT32_MAX);
    run->row = 0;
  }
  const FjBatch *block = run->block;
  run->key = block ? (uint64_t)block->columns[fj_note_column(block)].cells[run->row].integer << 32 |
                         fj_batch_position(block, run->row)
                   : UINT64_MAX;
}

static void runs_sift(FjRuns *runs, uint32_t at) {
  FjRun **heap = runs->heap;
  FjRun *run = heap[at];
  for (uint32_t child = at * 2 + 1; child < runs->count; at = child, child = child * 2 + 1) {
    child += child + 1 < runs->count && heap[child + 1]->key < heap[child]->key;
    if (run->key <= heap[child]->key) break;
    heap[at] = heap[child];
  }
  heap[at] = run;
}

bool fj_runs_merge(FjRuns *runs) {
  if (!fj_ok(runs->context)) return false;
  for (uint32_t r = runs->count; r-- > 0;) {
    run_advance(runs->heap[r]);
    runs_sift(runs, r);
  }
  return fj_ok(runs->context);
}

uint32_t fj_runs_peek(const FjRuns *runs) {
  return runs->count > 0 ? (uint32_t)(runs->heap[0]->key >> 32) : UINT32_MAX;
}

uint64_t fj_runs_take(FjRuns *runs, FjBatch *batch) {
  FjRun *run = runs->heap[0];
  uint64_t bytes = 0;
  for (uint32_t c = 0; c < batch->width; c++) {
    if (run->block->columns[c].rows == 0) continue;
    const FjValue value = fj_column_value(&run->block->columns[c], run->row);
    fj_column_append(runs->context, &batch->columns[c], value);
    bytes += FJ_BYTES_PER_VALUE + value.size;
  }
  batch->rows++;
  run_advance(run);
  runs_sift(runs, 0);
  return bytes;
}
