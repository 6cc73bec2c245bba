/* The lookup is itself a join: of one row, the constraints' values, with the cached rows. It must
** find every row that SQLite would accept, without knowing the affinity of the outer operand. For a
** numeric column that makes no difference. For any other, only equalities are used, and both sides
** are taken as numbers where they can be, which can only add rows. */
#include "ext/table/cache.h"

#include "src/matcher.h"

enum { CACHE_BATCH_ROWS = 512, CACHE_MEMORY_SHARE = 4 };

typedef struct CacheKey {
  uint32_t constraint;
  FjConversion conversion;
  bool text; /* the column has text affinity */
} CacheKey;

struct FjCache {
  FjContext *context;
  FjTable rows; /* the result's columns, then the rowid */
  FjTable batch;
  FjConverter converter;
  CacheKey *keys;
  FjTerm *terms;
  uint32_t key_count;
  FjTable built, probe; /* the keys */
  FjColumn sought;
  FjMatcher *matcher;
  bool scanning; /* through all rows, instead of the matcher's */
  FjChunk chunk;
  uint32_t next;
};

void fj_cache_free(FjCache *cache) {
  if (!cache) return;
  const FjContext *context = cache->context;
  fj_matcher_close(cache->matcher);
  fj_converter_free(&cache->converter);
  fj_table_free(context, &cache->rows);
  fj_table_free(context, &cache->batch);
  fj_table_free(context, &cache->built);
  fj_table_free(context, &cache->probe);
  fj_column_free(context, &cache->sought);
  fj_free(context, cache->keys);
  fj_free(context, cache->terms);
  fj_free(context, cache);
}

static bool cache_take_rows(FjCache *cache, FjResult *result) {
  FjContext *context = cache->context;
  FjTable *rows = &cache->rows;
  const uint64_t most = FJ_MIN(context->memory / CACHE_MEMORY_SHARE, FJ_MAX_COLUMN_BYTES / 4);
  for (uint32_t count = 0; (count = fj_result_next(result)) > 0;) {
    uint64_t bytes = fj_table_bytes(rows);
    for (uint32_t c = 0; c < result->width; c++) {
      const FjColumn *values = &result->values[c];
      for (uint32_t i = 0; (values->seen & FJ_STRINGS) && i < count; i++) {
        bytes += fj_column_value(values, i).size;
      }
      if (bytes <= most) fj_column_gather(context, &rows->columns[c], values, NULL, count);
    }
    if (bytes > most) return false;
    for (uint32_t i = 0; i < count; i++) {
      fj_column_append(context, &rows->columns[result->width],
                       fj_integer(fj_result_rowid(result, i)));
    }
    rows->rows += count;
  }
  return fj_ok(context);
}

static void cache_add_key(FjCache *cache, const FjPlan *plan, const FjConstraint *constraints,
                          uint32_t c, uint32_t column) {
  const FjConstraint *constraint = &constraints[c];
  const FjAffinity affinity = plan->description->outputs[constraint->output].field.affinity;
  if (affinity < FJ_AFFINITY_NUMERIC && constraint->comparison != FJ_EQ) return;
  const FjConversion conversion = {
      FJ_AFFINITY_NUMERIC,
      fj_collation_named(plan->call, constraint->collation, constraint->comparison)};
  if (conversion.collation == FJ_COLLATE_CUSTOM) return;
  const uint32_t k = cache->key_count++;
  cache->keys[k] = (CacheKey){c, conversion, affinity == FJ_AFFINITY_TEXT};
  cache->terms[k] = (FjTerm){.columns = {k, k}, .comparison = constraint->comparison};
  fj_convert(&cache->converter, conversion, cache->rows.columns[column], &cache->built.columns[k]);
}

FjCache *fj_cache_fill(FjResult *result, const FjConstraint *constraints, const uint32_t *columns,
                       uint32_t count) {
  const FjPlan *plan = &result->execution->plan;
  FjContext *context = &plan->call->context;
  FjCache *cache = fj_alloc_zeroed(context, 1, sizeof *cache);
  if (!cache) return NULL;
  cache->context = context;
  fj_converter_init(&cache->converter, plan->call);
  fj_table_init(context, &cache->rows, result->width + 1);
  fj_table_init(context, &cache->batch, result->width + 1);
  fj_table_init(context, &cache->built, count + FJ_ENGINE_COLUMNS);
  fj_table_init(context, &cache->probe, count + FJ_ENGINE_COLUMNS);
  cache->keys = fj_alloc(context, count, sizeof *cache->keys);
  cache->terms = fj_alloc(context, count, sizeof *cache->terms);
  const bool taken = fj_ok(context) && cache_take_rows(cache, result);
  for (uint32_t c = 0; taken && c < count; c++) {
    if (columns[c] != FJ_NO_COLUMN) cache_add_key(cache, plan, constraints, c, columns[c]);
  }
  if (taken && cache->key_count > 0) {
    const FjMatch match = {cache->terms, cache->key_count, .filters = {FJ_NO_COLUMN, FJ_NO_COLUMN}};
    cache->built.rows = cache->rows.rows;
    cache->matcher = fj_matcher_open(context, &match, (FjQuery){.probe = FJ_RIGHT}, &cache->built);
  }
  if (taken && fj_ok(context)) return cache;
  fj_cache_free(cache);
  return NULL;
}

bool fj_cache_seek(FjCache *cache, const FjConstraint *constraints) {
  if (cache->matcher) fj_matcher_abandon(cache->matcher);
  cache->next = cache->chunk.pairs.count = 0;
  cache->scanning = cache->key_count == 0;
  fj_table_clear(&cache->probe);
  for (uint32_t k = 0; k < cache->key_count; k++) {
    const CacheKey *key = &cache->keys[k];
    const FjValue value = fj_value_of(constraints[key->constraint].value);
    if (fj_is(value, FJ_STRINGS) && !value.bytes) return fj_fail_memory(cache->context);
    /* A real may be compared as text, which rounds it. */
    cache->scanning |= key->text && value.type == FJ_REAL;
    fj_column_clear(&cache->sought);
    if (!fj_column_append(cache->context, &cache->sought, value) ||
        !fj_convert(&cache->converter, key->conversion, cache->sought, &cache->probe.columns[k])) {
      return false;
    }
  }
  cache->probe.rows = 1;
  if (!cache->scanning) fj_matcher_start(cache->matcher, &cache->probe, 0, 1);
  return true;
}

uint32_t fj_cache_next(FjCache *cache) {
  FjPairs *pairs = &cache->chunk.pairs;
  while (!cache->scanning && cache->next == pairs->count) {
    if (!fj_matcher_next(cache->matcher, &cache->chunk, false)) return 0;
    cache->next = 0;
  }
  uint32_t all[CACHE_BATCH_ROWS];
  const uint32_t *rows = cache->scanning ? all : pairs->rows[FJ_LEFT] + cache->next;
  const uint32_t total = cache->scanning ? cache->rows.rows : pairs->count;
  const uint32_t count = FJ_MIN(CACHE_BATCH_ROWS, total - cache->next);
  for (uint32_t i = 0; cache->scanning && i < count; i++) all[i] = cache->next + i;
  cache->next += count;
  fj_table_clear(&cache->batch);
  return fj_table_gather(cache->context, &cache->batch, &cache->rows, rows, count, NULL) ? count
                                                                                         : 0;
}

const FjColumn *fj_cache_values(const FjCache *cache) {
  return cache->batch.columns;
}

int64_t fj_cache_rowid(const FjCache *cache, uint32_t row) {
  return cache->batch.columns[cache->batch.width - 1].cells[row].integer;
}
