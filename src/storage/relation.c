#include "src/storage/relation.h"

enum { FIRST_BATCH_ROWS = 16, WORTH_AN_ESTIMATE = 8192, MOST_GROWTH = 256 };

bool fj_relation_init(FjContext *context, FjRelation *relation, const FjInput *input, bool numbered,
                      uint64_t memory) {
  const uint32_t width = input->width + FJ_ENGINE_COLUMNS;
  *relation = (FjRelation){.context = context, .input = *input, .numbered = numbered};
  if (!fj_row_store_init(context, &relation->store, &relation->file, width, memory) ||
      !fj_row_scan_init(&relation->scan, &relation->store) ||
      !fj_batch_init(context, &relation->batches[0], width) ||
      !fj_batch_init(context, &relation->batches[1], width)) {
    return false;
  }
  if (input->read) return true;
  fj_row_store_borrow(&relation->store, input->columns, input->width);
  FjBatch *all = &relation->store.tail;
  relation->rows = all->rows;
  relation->kept = true;
  return !numbered ||
         fj_batch_positions(context, &all->columns[fj_position_column(all)], all, NULL, all->rows);
}

void fj_relation_free(FjRelation *relation) {
  if (!relation->context) return;
  fj_batch_free(relation->context, &relation->batches[0]);
  fj_batch_free(relation->context, &relation->batches[1]);
  fj_row_scan_free(&relation->scan);
  fj_row_store_free(&relation->store);
  fj_file_close(relation->context, &relation->file);
  relation->context = NULL;
}

/* Appends up to `most` rows of the input to the batch. Returns false at the end or on failure. */
static bool relation_read(FjRelation *relation, FjBatch *batch, uint32_t most) {
  FjContext *context = relation->context;
  const uint32_t before = batch->rows;
  if (!fj_ok(context) || !relation->input.read(relation->input.state, batch, most)) return false;
  const uint32_t count = batch->rows - before;
  if (count > FJ_MAX_ROWS - relation->rows) {
    return fj_fail(context, FJ_TOOBIG, "a source has more than %u rows; join it in parts",
                   FJ_MAX_ROWS);
  }
  for (uint32_t i = 0; relation->numbered && i < count; i++) {
    fj_column_append(context, &batch->columns[fj_position_column(batch)],
                     fj_integer(relation->rows + i));
  }
  relation->rows += count;
  return count > 0 && fj_tick(context, 0, count);
}

/* Four times the rows done so far, within the bounds of a batch. */
static uint32_t relation_batch_rows(const FjRelation *relation, uint32_t done) {
  const uint32_t most = fj_most_batch_rows(relation->context, fj_relation_shape(relation)->width);
  return (uint32_t)FJ_MIN(most, FJ_MAX(FIRST_BATCH_ROWS, (uint64_t)done * 4));
}

/* Growing by steps costs copies, and page faults that a block of the final size would not. An
** estimate may be far too large, so it is trusted only so far beyond the rows that have come. */
static void relation_make_room(FjRelation *relation) {
  FjRowStore *store = &relation->store;
  FjBatch *tail = &store->tail;
  const uint32_t piece = relation_batch_rows(relation, relation->rows);
  if (!relation->input.estimate || tail->rows < WORTH_AN_ESTIMATE || store->block_count > 0 ||
      tail->rows + piece <= tail->columns[0].capacity) {
    return;
  }
  const uint64_t expected = relation->input.estimate(relation->input.state);
  const uint64_t fitting = tail->rows * store->memory / (fj_batch_bytes(tail) + 1);
  const uint64_t rows = FJ_MIN(expected, (uint64_t)tail->rows * MOST_GROWTH) + 2 * (uint64_t)piece;
  if (expected <= tail->rows || rows > fitting) return;
  for (uint32_t c = 0; c < tail->width; c++) {
    fj_column_expect(relation->context, &tail->columns[c], (uint32_t)rows);
  }
}

bool fj_relation_keep(FjRelation *relation) {
  FjRowStore *store = &relation->store;
  assert(relation->kept || relation->turn == 0);
  while (!relation->kept &&
         relation_read(relation, &store->tail, relation_batch_rows(relation, relation->rows))) {
    if (fj_row_store_spill_if_full(store)) relation_make_room(relation);
  }
  relation->kept = true;
  return fj_ok(relation->context);
}

void fj_relation_replace(FjRelation *relation, FjRowStore *store) {
  assert(store->file == &relation->file);
  fj_row_store_free(&relation->store);
  relation->store = *store;
  relation->kept = true;
  *store = (FjRowStore){0};
}

void fj_relation_rewind(FjRelation *relation) {
  assert(relation->kept || relation->turn == 0);
  fj_row_scan_rewind(&relation->scan);
}

const FjBatch *fj_relation_next(FjRelation *relation) {
  if (relation->kept) {
    return fj_row_scan_next(&relation->scan,
                            relation_batch_rows(relation, relation->scan.position));
  }
  FjBatch *piece = &relation->batches[relation->turn++ % 2];
  fj_batch_clear(piece);
  piece->first = relation->rows;
  return relation_read(relation, piece, relation_batch_rows(relation, piece->first)) ? piece : NULL;
}

const FjBatch *fj_relation_rest(FjRelation *relation) {
  return relation->kept ? fj_row_scan_next(&relation->scan, UINT32_MAX)
                        : fj_relation_next(relation);
}
