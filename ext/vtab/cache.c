/* The lookup is itself a join: of one row, the outer terms' values, with the cached rows. */
#include "ext/vtab/cache.h"

#include "src/exec/parallel_probe.h"

enum { CACHE_BATCH_ROWS = 512 };

typedef struct CacheKey {
  const FjOuterTerm *term;
  FjAffinity affinity; /* of its column */
  FjConversion conversion;
} CacheKey;

struct FjCache {
  FjContext *context;
  FjFile file;
  FjRowStore rows; /* the result's columns, then the pair's id */
  FjRowScan scan;
  FjBatch found; /* by the probe */
  const FjBatch *batch;
  FjConverter converter;
  CacheKey *keys;
  FjTerm *terms;
  uint32_t key_count;
  FjBatch build, probe; /* the keys */
  FjColumn sought;
  FjParallelProbe *parallel;
  bool scanning; /* through all rows, instead of those that the probe finds */
  FjChunk chunk;
  uint32_t next;
};

void fj_cache_free(FjCache *cache) {
  if (!cache) return;
  const FjContext *context = cache->context;
  fj_parallel_probe_close(cache->parallel);
  fj_converter_free(&cache->converter);
  fj_row_scan_free(&cache->scan);
  fj_row_store_free(&cache->rows);
  fj_file_close(context, &cache->file);
  fj_batch_free(context, &cache->found);
  fj_batch_free(context, &cache->build);
  fj_batch_free(context, &cache->probe);
  fj_column_free(context, &cache->sought);
  fj_free(context, cache->keys);
  fj_free(context, cache->terms);
  fj_free(context, cache);
}

/* Takes a row at a time, since a batch may repeat a very large value. */
static bool cache_take_rows(FjCache *cache, FjProjection *projection, bool may_spill) {
  FjContext *context = cache->context;
  FjBatch *rows = &cache->rows.tail;
  const uint32_t width = projection->plan->output_count;
  for (uint32_t count = 0; (count = fj_projection_next(projection)) > 0;) {
    for (uint32_t i = 0; i < count; i++) {
      for (uint32_t c = 0; c < width; c++) {
        fj_column_append(context, &rows->columns[c], fj_column_value(&projection->values[c], i));
      }
      fj_column_append(context, &rows->columns[width],
                       fj_integer(fj_projection_pair_id(projection, i)));
      rows->rows++;
      if (fj_batch_bytes(rows) > cache->rows.memory &&
          !(may_spill && fj_row_store_spill_if_full(&cache->rows))) {
        return false;
      }
    }
  }
  return fj_ok(context);
}

static void cache_add_key(FjCache *cache, FjCall *call, const FjOuterTerm *term,
                          FjAffinity affinity) {
  const FjColumn *column = &cache->rows.tail.columns[term->column];
  if (!fj_outer_term_can_seek(term, affinity, column->seen)) return;
  const FjConversion conversion = {FJ_AFFINITY_NUMERIC,
                                   fj_collation_named(call, term->collation, term->comparison)};
  if (conversion.collation == FJ_COLLATE_CUSTOM) return;
  const uint32_t k = cache->key_count++;
  cache->keys[k] = (CacheKey){term, affinity, conversion};
  cache->terms[k] = (FjTerm){.columns = {k, k}, .comparison = term->comparison};
  fj_convert(&cache->converter, conversion, *column, &cache->build.columns[k]);
}

FjCache *fj_cache_fill(FjProjection *projection, const uint32_t *outputs,
                       const FjStrategy *strategy, bool may_spill) {
  const FjPlan *plan = projection->plan;
  const uint32_t width = plan->output_count, count = strategy->term_count;
  FjContext *context = &plan->call->context;
  FjCache *cache = fj_alloc_zeroed(context, 1, sizeof *cache);
  if (!cache) return NULL;
  cache->context = context;
  fj_converter_init(&cache->converter, plan->call);
  fj_row_store_init(context, &cache->rows, &cache->file, width + 1,
                    fj_budget(context, FJ_SHARE_CACHE));
  fj_row_scan_init(&cache->scan, &cache->rows);
  fj_batch_init(context, &cache->found, width + 1);
  fj_batch_init(context, &cache->build, count + FJ_ENGINE_COLUMNS);
  fj_batch_init(context, &cache->probe, count + FJ_ENGINE_COLUMNS);
  cache->keys = fj_alloc(context, count, sizeof *cache->keys);
  cache->terms = fj_alloc(context, count, sizeof *cache->terms);
  const bool taken = fj_ok(context) && cache_take_rows(cache, projection, may_spill);
  for (uint32_t t = 0; taken && cache->rows.block_count == 0 && t < count; t++) {
    const FjOuterTerm *term = &strategy->terms[t];
    if (term->column == FJ_NO_FIELD) continue;
    cache_add_key(cache, plan->call, term,
                  plan->join->outputs[outputs[term->column]].field.affinity);
  }
  if (taken && cache->key_count > 0) {
    FjProbeSpec spec = {fj_match_of(cache->terms, cache->key_count), .side = FJ_RIGHT};
    fj_choose_index(&spec);
    cache->build.rows = cache->rows.tail.rows;
    cache->parallel = fj_parallel_probe_open(context, &spec, &cache->build);
  }
  if (taken && fj_ok(context)) {
    fj_count_path(context, FJ_PATH_CACHE);
    return cache;
  }
  fj_cache_free(cache);
  return NULL;
}

bool fj_cache_seek(FjCache *cache) {
  if (cache->parallel) fj_parallel_probe_abandon(cache->parallel);
  cache->next = cache->chunk.pairs.count = 0;
  cache->scanning = cache->key_count == 0;
  fj_row_scan_rewind(&cache->scan);
  fj_batch_clear(&cache->probe);
  for (uint32_t k = 0; k < cache->key_count; k++) {
    const CacheKey *key = &cache->keys[k];
    const FjValue value = fj_value_of(key->term->value);
    if (fj_is(value, FJ_STRINGS) && !value.bytes) return fj_fail_memory(cache->context);
    cache->scanning |= !fj_outer_term_can_seek(key->term, key->affinity, (FjTypeSet)value.type);
    fj_column_clear(&cache->sought);
    if (!fj_column_append(cache->context, &cache->sought, value) ||
        !fj_convert(&cache->converter, key->conversion, cache->sought, &cache->probe.columns[k])) {
      return false;
    }
  }
  cache->probe.rows = 1;
  if (!cache->scanning) fj_parallel_probe_start(cache->parallel, &cache->probe, 0, 1);
  return true;
}

static const FjBatch *cache_next_found(FjCache *cache) {
  const FjPairs *pairs = &cache->chunk.pairs;
  while (cache->next == pairs->count) {
    if (!fj_parallel_probe_next(cache->parallel, &cache->chunk, false)) return NULL;
    cache->next = 0;
  }
  const uint32_t *rows = pairs->rows[FJ_LEFT] + cache->next;
  const uint32_t count = FJ_MIN(CACHE_BATCH_ROWS, pairs->count - cache->next);
  cache->next += count;
  fj_batch_clear(&cache->found);
  return fj_batch_gather(cache->context, &cache->found, &cache->rows.tail, rows, count, NULL)
             ? &cache->found
             : NULL;
}

uint32_t fj_cache_next(FjCache *cache, const FjColumn **values) {
  cache->batch =
      cache->scanning ? fj_row_scan_next(&cache->scan, UINT32_MAX) : cache_next_found(cache);
  if (!cache->batch) return 0;
  *values = cache->batch->columns;
  return cache->batch->rows;
}

int64_t fj_cache_pair_id(const FjCache *cache, uint32_t row) {
  return cache->batch->columns[cache->batch->width - 1].cells[row].integer;
}
