/* In memory the lookup is itself a join: of one row, the outer terms' values, with the cached rows.
** Past the ceiling, the rows are copied to a sorted file. */
#include "ext/vtab/cache.h"

#include "src/exec/parallel_probe.h"
#include "src/exec/sorted_file.h"

enum { CACHE_BATCH_ROWS = 512, FORCED_CACHE_BYTES = 64 };

typedef struct CacheKey {
  const FjOuterTerm *term;
  FjAffinity affinity; /* of its column */
  FjConversion conversion;
} CacheKey;

struct FjCache {
  FjContext *context;
  FjFile file;
  FjRowStore rows;
  FjTypeSet *seen; /* in each of their columns */
  FjRowScan scan;
  FjConverter converter;
  CacheKey *keys;
  uint32_t key_count;
  FjBatch build, probe; /* the keys */
  FjColumn sought;
  enum { CACHE_SCANNING, CACHE_SEEKING, CACHE_FOUND_NOTHING } turn;

  FjSortedFile *sorted;
  FjSelection *selections; /* for filling that */

  FjTerm *terms;
  FjParallelProbe *parallel;
  FjChunk chunk;
  uint32_t next;
  FjBatch found;
};

void fj_cache_free(FjCache *cache) {
  if (!cache) return;
  const FjContext *context = cache->context;
  fj_parallel_probe_close(cache->parallel);
  fj_sorted_file_close(cache->sorted);
  fj_converter_free(&cache->converter);
  fj_row_scan_free(&cache->scan);
  fj_row_store_free(&cache->rows);
  fj_file_close(context, &cache->file);
  fj_batch_free(context, &cache->found);
  fj_batch_free(context, &cache->build);
  fj_batch_free(context, &cache->probe);
  fj_column_free(context, &cache->sought);
  fj_free(context, cache->seen);
  fj_free(context, cache->keys);
  fj_free(context, cache->selections);
  fj_free(context, cache->terms);
  fj_free(context, cache);
}

static bool cache_take_rows(FjCache *cache, FjStream input, bool may_spill) {
  FjRowStore *rows = &cache->rows;
  const FjSelection *selections = NULL;
  for (uint32_t count = 0; (count = input.next(input.state, &selections)) > 0;) {
    for (uint32_t done = 0; done < count;) {
      done += fj_selections_store(rows, selections, done, count);
      for (uint32_t c = 0; c < input.width; c++) cache->seen[c] |= rows->tail.columns[c].seen;
      if ((!may_spill && fj_batch_bytes(&rows->tail) > rows->memory) ||
          !fj_row_store_spill_if_full(rows)) {
        return false;
      }
    }
  }
  return fj_ok(cache->context);
}

/* Lists the terms that can be keys, before the column's values are known. */
static void cache_choose_keys(FjCache *cache, FjCall *call, const FjLayout *layout,
                              const FjOuterTerm *terms, uint32_t count) {
  for (const FjOuterTerm *term = terms; term < terms + count && fj_ok(cache->context); term++) {
    if (term->column == FJ_NO_FIELD) continue;
    const FjAffinity affinity = layout->columns[layout->declared[term->column]].affinity;
    if (!fj_outer_term_can_seek(term, affinity, 0)) continue;
    const FjConversion conversion = {FJ_AFFINITY_NUMERIC,
                                     fj_collation_named(call, term->collation, term->comparison)};
    if (conversion.collation == FJ_COLLATE_CUSTOM) continue;
    cache->keys[cache->key_count++] = (CacheKey){term, affinity, conversion};
  }
}

static void cache_drop_unfit_keys(FjCache *cache) {
  const bool spilled = cache->rows.block_count > 0;
  uint32_t kept = 0;
  for (uint32_t k = 0; k < cache->key_count; k++) {
    const CacheKey key = cache->keys[k];
    if (fj_outer_term_can_seek(key.term, key.affinity, cache->seen[key.term->column]) &&
        (!spilled || key.term->comparison == FJ_EQ)) {
      cache->keys[kept++] = key;
    }
  }
  cache->key_count = kept;
}

static bool cache_convert_keys(FjCache *cache, const FjBatch *rows) {
  fj_batch_clear(&cache->build);
  for (uint32_t k = 0; k < cache->key_count; k++) {
    const CacheKey *key = &cache->keys[k];
    if (!fj_convert(&cache->converter, key->conversion, rows->columns[key->term->column],
                    &cache->build.columns[k])) {
      return false;
    }
  }
  cache->build.rows = rows->rows;
  return true;
}

static void cache_index_in_memory(FjCache *cache) {
  FjContext *context = cache->context;
  cache->terms = fj_alloc(context, cache->key_count, sizeof *cache->terms);
  if (!fj_batch_init(context, &cache->found, cache->rows.tail.width)) return;
  for (uint32_t k = 0; k < cache->key_count; k++) {
    const FjOuterTerm *term = cache->keys[k].term;
    cache->terms[k] = (FjTerm){.columns = {k, k},
                               .comparison = term->comparison,
                               .null_matches = term->op == SQLITE_INDEX_CONSTRAINT_IS};
  }
  if (!cache_convert_keys(cache, &cache->rows.tail)) return;
  FjProbeSpec spec = {fj_match_of(cache->terms, cache->key_count), .side = FJ_RIGHT};
  fj_choose_index(&spec);
  cache->parallel = fj_parallel_probe_open(context, &spec, &cache->build, NULL);
}

static uint32_t cache_select_with_keys(void *state, const FjSelection **selections) {
  FjCache *cache = state;
  const FjBatch *rows = fj_row_scan_next(&cache->scan, UINT32_MAX);
  if (!rows || !cache_convert_keys(cache, rows)) return 0;
  *selections = fj_select_columns(cache->selections, rows->columns, rows->width);
  fj_select_columns(cache->selections + rows->width, cache->build.columns, cache->key_count);
  return rows->rows;
}

static void cache_index_in_file(FjCache *cache) {
  FjContext *context = cache->context;
  const FjStream input = {cache->rows.tail.width + cache->key_count, cache_select_with_keys,
                          .state = cache};
  fj_count_path(context, FJ_PATH_FILED_CACHE);
  cache->selections = fj_alloc(context, input.width, sizeof *cache->selections);
  cache->sorted =
      fj_sorted_file_open(context, input, cache->key_count, fj_row_store_bytes(&cache->rows));
}

FjCache *fj_cache_fill(FjCall *call, FjStream input, const FjLayout *layout,
                       const FjOuterTerm *terms, uint32_t term_count, bool required) {
  FjContext *context = &call->context;
  FjCache *cache = fj_alloc_zeroed(context, 1, sizeof *cache);
  if (!cache) return NULL;
  cache->context = context;
  fj_converter_init(&cache->converter, call);
  cache->keys = fj_alloc(context, term_count, sizeof *cache->keys);
  cache_choose_keys(cache, call, layout, terms, term_count);
  bool may_spill = required;
  for (uint32_t k = 0; k < cache->key_count; k++)
    may_spill |= cache->keys[k].term->comparison == FJ_EQ;
  const bool forced = may_spill && context->tuning.spill == FJ_ALWAYS;
  fj_row_store_init(context, &cache->rows, &cache->file, input.width,
                    forced ? FORCED_CACHE_BYTES : fj_budget(context, FJ_SHARE_CACHE));
  fj_row_scan_init(&cache->scan, &cache->rows);
  fj_batch_init(context, &cache->build, term_count + FJ_ENGINE_COLUMNS);
  fj_batch_init(context, &cache->probe, term_count + FJ_ENGINE_COLUMNS);
  cache->seen = fj_alloc_zeroed(context, input.width, sizeof *cache->seen);
  const bool taken = fj_ok(context) && cache_take_rows(cache, input, may_spill);
  if (taken) cache_drop_unfit_keys(cache);
  if (taken && cache->key_count > 0) {
    (cache->rows.block_count > 0 ? cache_index_in_file : cache_index_in_memory)(cache);
  }
  if (taken && fj_ok(context)) return cache;
  fj_cache_free(cache);
  return NULL;
}

bool fj_cache_seek(FjCache *cache) {
  fj_count_path(cache->context, FJ_PATH_CACHE);
  if (cache->parallel) fj_parallel_probe_abandon(cache->parallel);
  cache->next = cache->chunk.pairs.count = 0;
  cache->turn = cache->key_count == 0 ? CACHE_SCANNING : CACHE_SEEKING;
  fj_row_scan_rewind(&cache->scan);
  fj_batch_clear(&cache->probe);
  for (uint32_t k = 0; k < cache->key_count; k++) {
    const CacheKey *key = &cache->keys[k];
    const FjValue value = fj_value_of(key->term->value);
    if (fj_is(value, FJ_STRINGS) && !value.bytes) return fj_fail_memory(cache->context);
    if (value.type == FJ_NULL && key->term->op != SQLITE_INDEX_CONSTRAINT_IS) {
      cache->turn = CACHE_FOUND_NOTHING;
      return true;
    }
    if (!fj_outer_term_can_seek(key->term, key->affinity, (FjTypeSet)value.type)) {
      cache->turn = CACHE_SCANNING;
    }
    fj_column_clear(&cache->sought);
    if (!fj_column_append(cache->context, &cache->sought, value) ||
        !fj_convert(&cache->converter, key->conversion, cache->sought, &cache->probe.columns[k])) {
      return false;
    }
  }
  cache->probe.rows = 1;
  if (cache->turn == CACHE_SCANNING) return true;
  if (cache->sorted) fj_sorted_file_seek(cache->sorted, cache->probe.columns);
  if (cache->parallel) fj_parallel_probe_start(cache->parallel, &cache->probe, 0, 1);
  return true;
}

static const FjBatch *cache_next_found(FjCache *cache) {
  if (cache->sorted) return fj_sorted_file_next(cache->sorted);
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
  if (cache->turn == CACHE_FOUND_NOTHING) return 0;
  const FjBatch *batch = cache->turn == CACHE_SCANNING ? fj_row_scan_next(&cache->scan, UINT32_MAX)
                                                       : cache_next_found(cache);
  if (!batch) return 0;
  *values = batch->columns;
  return batch->rows;
}
