#include "src/exec/pass.h"

#include "src/exec/probe_task.h"
#include "src/exec/spill.h"

struct FjPass {
  FjContext *context;
  FjSide side; /* the probe side */
  FjRelation *probe;
  FjParallelProbe *parallel; /* if the build side fits in memory */
  FjSpill *spill;            /* if it does not */
  bool all_read, folds;
  bool pads; /* the spec asks for padding, and the probe tasks do not do it */
  FjChunk chunk;
  uint32_t unseen; /* the first row of the probe batch that has not been yielded */
  FjPairBuffer padded, padded_ranks;
};

static bool pass_fits(FjContext *context, const FjProbeSpec *spec, const FjRowStore *build) {
  const uint64_t bytes =
      fj_row_store_bytes(build) + fj_row_store_rows(build) * fj_index_bytes_per_row(spec);
  return build->block_count == 0 && build->tail.rows <= FJ_MOST_INDEXED_ROWS &&
         (bytes <= fj_budget(context, FJ_SHARE_INDEXED) || !fj_may_use_files(context));
}

FjPass *fj_pass_open(FjContext *context, const FjProbeSpec *spec, FjRelation sides[2]) {
  FjRelation *build = &sides[fj_other_side(spec->side)];
  FjPass *pass = fj_relation_keep(build) ? fj_alloc_zeroed(context, 1, sizeof *pass) : NULL;
  if (!pass) return NULL;
  pass->context = context;
  pass->side = spec->side;
  pass->probe = &sides[spec->side];
  fj_count_path(context, FJ_PATH_PASS);
  if (pass_fits(context, spec, &build->store)) {
    /* After a choice the store has copies of the input's columns, with notes. */
    const FjIndexLender *lender = build->store.borrowed > 0 ? build->input.lender : NULL;
    pass->parallel = fj_parallel_probe_open(context, spec, &build->store.tail, lender);
  } else {
    pass->spill = fj_spill_open(context, spec, pass->probe, build);
  }
  fj_relation_rewind(pass->probe);
  pass->folds = pass->parallel ? fj_parallel_probe_index(pass->parallel)->spec.fold : spec->fold;
  pass->pads = spec->padded &&
               !(pass->parallel && fj_probe_task_pads(fj_parallel_probe_index(pass->parallel)));
  if (fj_ok(context)) return pass;
  fj_pass_close(pass);
  return NULL;
}

void fj_pass_close(FjPass *pass) {
  if (!pass) return;
  fj_parallel_probe_close(pass->parallel);
  fj_spill_close(pass->spill);
  fj_pair_buffer_free(pass->context, &pass->padded);
  fj_pair_buffer_free(pass->context, &pass->padded_ranks);
  fj_free(pass->context, pass);
}

bool fj_pass_is_unique(const FjPass *pass) {
  return pass->parallel && fj_parallel_probe_index(pass->parallel)->groups.largest <= 1;
}

bool fj_pass_is_in_memory(const FjPass *pass) {
  return pass->parallel != NULL;
}

bool fj_pass_folds(const FjPass *pass) {
  return pass->folds;
}

static bool pass_next_chunk(FjPass *pass) {
  FjRelation *probe = pass->probe;
  if (pass->spill) return fj_spill_next(pass->spill, &pass->chunk);
  while (!fj_parallel_probe_next(pass->parallel, &pass->chunk, !probe->kept && !pass->all_read)) {
    if (pass->all_read || !fj_ok(pass->context)) return false;
    const FjBatch *batch = fj_relation_rest(probe);
    pass->all_read = !batch;
    if (batch) fj_parallel_probe_start(pass->parallel, batch, 0, batch->rows);
  }
  return true;
}

/* Adds a pair with FJ_NO_ROW for each probe row that the chunk has passed over. */
static bool pass_pad(FjPass *pass) {
  FjPairs *pairs = &pass->chunk.pairs;
  const FjSide probe = pass->side;
  const FjSide build = fj_other_side(probe);
  const uint32_t batch_rows = pairs->batches[probe]->rows;
  const uint32_t most = pairs->count + FJ_MAX(pass->chunk.done, pass->unseen) - pass->unseen;
  if (!fj_pair_buffer_reserve(pass->context, &pass->padded, most + 1)) return false;
  uint32_t *restrict probe_rows = pass->padded.rows[probe];
  uint32_t *restrict build_rows = pass->padded.rows[build];
  const uint32_t *rows = pairs->rows[probe];
  /* No branch depends on the data. The first loop puts each pair after a gap for the rows skipped
  ** before it, and the second numbers the rows in the gaps. */
  memset(build_rows, UINT8_MAX, most * sizeof *build_rows);
  uint32_t unseen = pass->unseen;
  uint32_t count = 0;
  for (uint32_t i = 0; i < pairs->count; i++) {
    count += FJ_MAX(rows[i], unseen) - unseen;
    probe_rows[count] = rows[i];
    build_rows[count++] = pairs->rows[build][i];
    unseen = rows[i] + 1;
  }
  count += FJ_MAX(pass->chunk.done, unseen) - unseen;
  for (uint32_t i = 0, next = pass->unseen; i < count; i++) {
    const uint32_t padding = -(uint32_t)(build_rows[i] == FJ_NO_ROW);
    probe_rows[i] = (next & padding) | (probe_rows[i] & ~padding);
    next = probe_rows[i] + 1;
  }
  if (pairs->ranks) {
    if (!fj_pair_buffer_reserve(pass->context, &pass->padded_ranks, most + 1)) return false;
    uint32_t *ranks = pass->padded_ranks.rows[0];
    for (uint32_t i = 0, from = 0; i < count; i++) {
      ranks[i] = build_rows[i] == FJ_NO_ROW ? 0 : pairs->ranks[from++];
    }
    pairs->ranks = ranks;
  }
  pass->unseen = pass->chunk.done == batch_rows ? 0 : FJ_MAX(pass->chunk.done, unseen);
  pairs->rows[probe] = probe_rows;
  pairs->rows[build] = build_rows;
  pairs->count = count;
  return true;
}

const FjChunk *fj_pass_next(FjPass *pass) {
  do {
    if (!pass_next_chunk(pass) || (pass->pads && !pass_pad(pass))) return NULL;
  } while (pass->chunk.pairs.count == 0);
  return &pass->chunk;
}
