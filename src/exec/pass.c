#include "src/exec/pass.h"

#include "src/exec/spill.h"

struct FjPass {
  FjContext *context;
  FjQuery query;
  FjRelation *probe;
  FjMatcher *matcher; /* one of these two */
  FjSpill *spill;
  bool started, all_read;
  bool pads; /* because the matcher does not */
  FjChunk chunk;
  uint32_t unseen; /* the first row of the probe batch that has not been yielded */
  uint32_t *padded_rows[2];
  uint32_t capacity;
};

static bool pass_fits(FjContext *context, const FjMatch *match, FjQuery query,
                      const FjStore *built) {
  const uint64_t bytes =
      fj_store_bytes(built) + fj_store_rows(built) * fj_index_bytes_per_row(match, query);
  return built->block_count == 0 && built->tail.rows <= FJ_MOST_INDEXED_ROWS &&
         (bytes <= context->memory / 4 * 3 || !fj_may_use_files(context));
}

FjPass *fj_pass_open(FjContext *context, const FjMatch *match, FjQuery query, FjRelation sides[2]) {
  FjRelation *built = &sides[fj_other_side(query.probe)];
  FjPass *pass = fj_relation_keep(built) ? fj_alloc_zeroed(context, 1, sizeof *pass) : NULL;
  if (!pass) return NULL;
  pass->context = context;
  pass->query = query;
  pass->probe = &sides[query.probe];
  if (pass_fits(context, match, query, &built->store)) {
    pass->matcher = fj_matcher_open(context, match, query, &built->store.tail);
  } else {
    query.padded = false;
    pass->spill = fj_spill_open(context, match, query, pass->probe, built);
  }
  pass->pads = pass->query.padded && !(pass->matcher && fj_matcher_pads(pass->matcher));
  if (fj_ok(context)) return pass;
  fj_pass_close(pass);
  return NULL;
}

void fj_pass_close(FjPass *pass) {
  if (!pass) return;
  fj_matcher_close(pass->matcher);
  fj_spill_close(pass->spill);
  fj_free(pass->context, pass->padded_rows[0]);
  fj_free(pass->context, pass->padded_rows[1]);
  fj_free(pass->context, pass);
}

bool fj_pass_is_unique(const FjPass *pass) {
  return pass->matcher && fj_matcher_is_unique(pass->matcher);
}

static bool pass_next_chunk(FjPass *pass) {
  FjRelation *probe = pass->probe;
  if (!pass->started) fj_relation_rewind(probe);
  pass->started = true;
  if (pass->spill) return fj_spill_next(pass->spill, &pass->chunk);
  while (!fj_matcher_next(pass->matcher, &pass->chunk, !probe->kept && !pass->all_read)) {
    if (pass->all_read || !fj_ok(pass->context)) return false;
    const FjTable *batch = fj_relation_rest(probe);
    pass->all_read = !batch;
    if (batch) fj_matcher_start(pass->matcher, batch, 0, batch->rows);
  }
  return true;
}

static bool pass_pad(FjPass *pass) {
  FjPairs *pairs = &pass->chunk.pairs;
  const FjSide probe = pass->query.probe;
  const FjSide built = fj_other_side(probe);
  const uint32_t batch_rows = pairs->tables[probe]->rows;
  const uint32_t most = pairs->count + FJ_MAX(pass->chunk.done, pass->unseen) - pass->unseen;
  if (most >= pass->capacity) {
    pass->capacity = most + 1;
    fj_resize(pass->context, &pass->padded_rows[0], pass->capacity, sizeof(uint32_t));
    fj_resize(pass->context, &pass->padded_rows[1], pass->capacity, sizeof(uint32_t));
    if (!fj_ok(pass->context)) return false;
  }
  uint32_t *restrict probe_rows = pass->padded_rows[probe];
  uint32_t *restrict built_rows = pass->padded_rows[built];
  const uint32_t *rows = pairs->rows[probe];
  /* Each pair's place follows from the rows skipped before it, so no branch depends on the data. */
  memset(built_rows, UINT8_MAX, most * sizeof *built_rows);
  uint32_t unseen = pass->unseen;
  uint32_t count = 0;
  for (uint32_t i = 0; i < pairs->count; i++) {
    count += FJ_MAX(rows[i], unseen) - unseen;
    probe_rows[count] = rows[i];
    built_rows[count++] = pairs->rows[built][i];
    unseen = rows[i] + 1;
  }
  count += FJ_MAX(pass->chunk.done, unseen) - unseen;
  for (uint32_t i = 0, next = pass->unseen; i < count; i++) {
    const uint32_t padding = -(uint32_t)(built_rows[i] == FJ_NO_ROW);
    probe_rows[i] = (next & padding) | (probe_rows[i] & ~padding);
    next = probe_rows[i] + 1;
  }
  pass->unseen = pass->chunk.done == batch_rows ? 0 : FJ_MAX(pass->chunk.done, unseen);
  pairs->rows[probe] = probe_rows;
  pairs->rows[built] = built_rows;
  pairs->count = count;
  return true;
}

const FjPairs *fj_pass_next(FjPass *pass) {
  do {
    if (!pass_next_chunk(pass) || (pass->pads && !pass_pad(pass))) return NULL;
  } while (pass->chunk.pairs.count == 0);
  return &pass->chunk.pairs;
}
