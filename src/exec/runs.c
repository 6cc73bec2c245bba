#include "src/exec/runs.h"

#include "src/base/heap.h"

struct FjRun {
  const FjBatch *block;
  uint32_t row;
  FjRowStore store;
  FjRowScan scan;
};

FjRowStore *fj_runs_add(FjRuns *runs, uint32_t width, uint64_t block_bytes) {
  FjContext *context = runs->context;
  fj_resize(context, &runs->list, runs->count + 1, sizeof(FjRun *));
  FjRun *run = fj_alloc_zeroed(context, 1, sizeof *run);
  if (!run) return NULL;
  runs->list[runs->count++] = run;
  const bool ready = fj_row_store_init(context, &run->store, &runs->file, width, block_bytes) &&
                     fj_row_scan_init(&run->scan, &run->store);
  return ready ? &run->store : NULL;
}

void fj_runs_clear(FjRuns *runs) {
  for (uint32_t r = 0; r < runs->count; r++) {
    fj_row_scan_free(&runs->list[r]->scan);
    fj_row_store_free(&runs->list[r]->store);
    fj_free(runs->context, runs->list[r]);
  }
  fj_free(runs->context, runs->list);
  fj_free(runs->context, runs->heap);
  fj_file_close(runs->context, &runs->file);
  *runs = (FjRuns){.context = runs->context};
}

FJ_INLINE bool run_comes_later(const void *state, FjItem a, FjItem b) {
  (void)state;
  return a.key > b.key;
}

/* Moves a run to its next row, and sifts it down from its place in the heap. */
static void runs_advance(FjRuns *runs, uint32_t number, uint32_t at) {
  FjRun *run = runs->list[number];
  if (!run->block || ++run->row == run->block->rows) {
    run->block = fj_row_scan_next(&run->scan, UINT32_MAX);
    run->row = 0;
  }
  const FjBatch *block = run->block;
  const int64_t key = block ? block->columns[fj_note_column(block)].cells[run->row].integer << 32 |
                                  fj_batch_position(block, run->row)
                            : INT64_MAX;
  fj_heap_replace(runs->heap, runs->count, at, (FjItem){key, number}, run_comes_later, NULL);
}

bool fj_runs_merge(FjRuns *runs) {
  assert(!runs->heap);
  runs->heap = fj_alloc(runs->context, runs->count, sizeof *runs->heap);
  for (uint32_t r = runs->count; runs->heap && r-- > 0;) runs_advance(runs, r, r);
  return fj_ok(runs->context);
}

uint32_t fj_runs_peek(const FjRuns *runs) {
  return runs->count > 0 ? (uint32_t)(runs->heap[0].key >> 32) : UINT32_MAX;
}

uint64_t fj_runs_take(FjRuns *runs, FjBatch *batch) {
  const FjRun *run = runs->list[runs->heap[0].row];
  uint64_t bytes = 0;
  for (uint32_t c = 0; c < batch->width; c++) {
    if (run->block->columns[c].rows == 0) continue;
    const FjValue value = fj_column_value(&run->block->columns[c], run->row);
    fj_column_append(runs->context, &batch->columns[c], value);
    bytes += FJ_BYTES_PER_VALUE + value.size;
  }
  batch->rows++;
  runs_advance(runs, runs->heap[0].row, 0);
  return bytes;
}
