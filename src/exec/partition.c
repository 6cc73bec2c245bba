#include "src/exec/partition.h"

#include "src/index/key_hash.h"

enum { SAMPLES_PER_PART = 256, SMALLEST_BLOCK = 4096 };

/* A part that holds one group from this value up. The group's first cut is at NULL. */
typedef struct Cut {
  int64_t hash;
  FjValue value;
} Cut;

typedef struct Router {
  FjContext *context;
  FjPartition *partition;
  const FjMatch *match;
  FjSide probe, build;
  const FjTerm *cut_term; /* NULL if there are only equalities */
  bool lone_asof;         /* no other condition can reject the closest value */
  uint32_t limit;         /* how many values it chooses */
  FjTypeSet cut_types;    /* of its build values */
  FjColumn sample;
  uint64_t sample_odds; /* of a row being drawn, out of 2^32 */
  Cut *cuts;            /* in order; cut c is part c, and the parts by hash follow */
  uint32_t cut_count, hashed_count;
  FjColumn *extents; /* for each cut and term, the least value and then the greatest */
  FjItem *routed;    /* parts and rows */
  uint32_t *rows;
  uint32_t routed_count, routed_capacity;
} Router;

typedef void (*RowVisitor)(Router *router, const FjBatch *batch, uint32_t row, int64_t hash);

static FjValue router_value(const FjTerm *term, FjSide side, const FjBatch *batch, uint32_t row) {
  return fj_column_value(&batch->columns[term->columns[side]], row);
}

/* Calls the visitor for the rows that can match, from `first`. Returns where it stopped. */
FJ_INLINE uint32_t router_visit(Router *router, FjSide side, const FjBatch *batch, uint32_t first,
                                RowVisitor visit) {
  const uint32_t count = FJ_MIN(FJ_BLOCK, batch->rows - first);
  uint64_t hashes[FJ_BLOCK];
  uint8_t eligible[FJ_BLOCK];
  fj_hash_keys(router->context, router->match, side, batch, first, count, hashes);
  const bool screened = fj_match_screen(router->match, side, batch, first, count, eligible);
  for (uint32_t i = 0; i < count; i++) {
    if (!screened || eligible[i]) visit(router, batch, first + i, (int64_t)hashes[i]);
  }
  return first + count;
}

/* Groups are cut by the term of an as-of choice, or else by the first inequality. */
static void router_choose_term(Router *router, const FjProbeSpec *spec) {
  const FjMatch *match = router->match;
  const FjTerm *asof = fj_spec_asof(spec);
  if (asof && asof->metric != FJ_METRIC_VALUE) asof = NULL;
  router->cut_term = asof;
  router->lone_asof = asof && !match->theta && match->arm_count == 0;
  router->limit = spec->limit;
  for (const FjTerm *term = match->terms; term < match->terms + match->term_count; term++) {
    if (fj_term_is_key(term) || term == asof) continue;
    router->lone_asof &= term->metric == FJ_METRIC_VALUE;
    /* Other terms would rule no part out. */
    if (!fj_term_is_range(term) || (term->has_reach && fj_term_varies_on(term, router->build))) {
      router->lone_asof = false;
      continue;
    }
    if (!router->cut_term) router->cut_term = term;
    router->lone_asof &= asof && term->kind == FJ_TERM_NEAR &&
                         term->tolerance_kind == FJ_TOLERANCE_CONSTANT &&
                         !memcmp(term->columns, asof->columns, sizeof term->columns);
  }
}

static void router_take_sample(Router *router, const FjBatch *batch, uint32_t row, int64_t hash) {
  /* A hash of the position cannot fall in step with a pattern in the rows. */
  const uint64_t draw = (batch->first + row) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  if (draw >= router->sample_odds || router->routed_count == router->routed_capacity) return;
  if (fj_column_append(router->context, &router->sample,
                       router_value(router->cut_term, router->build, batch, row))) {
    router->routed[router->routed_count] = (FjItem){hash, router->routed_count};
    router->routed_count++;
  }
}

/* Sorts the sample, which is in `routed`, by hash and then by value. */
static bool router_sort_sample(Router *router) {
  FjContext *context = router->context;
  const uint32_t count = router->routed_count;
  FjDictionary dictionary = {0};
  FjItem *by_value = fj_alloc(context, count, sizeof *by_value);
  for (uint32_t i = 0; i < count; i++) router->rows[i] = i;
  if (by_value && fj_dictionary_build(context, &dictionary, &router->sample, router->rows, count)) {
    for (uint32_t i = 0; i < count; i++) by_value[i] = (FjItem){dictionary.ranks[i], i};
    fj_sort(context, by_value, count);
    for (uint32_t i = 0; i < count; i++) by_value[i] = router->routed[by_value[i].row];
    fj_sort(context, by_value, count);
    memcpy(router->routed, by_value, count * sizeof *by_value);
  }
  fj_dictionary_free(context, &dictionary);
  fj_free(context, by_value);
  return fj_ok(context);
}

/* Cuts up each group that has half a part's share of the sample. Returns the samples left. */
static uint32_t router_cut_groups(Router *router, uint32_t share) {
  const FjItem *sample = router->routed;
  uint32_t left = 0;
  for (uint32_t first = 0, end = 0; first < router->routed_count; first = end) {
    while (end < router->routed_count && sample[end].key == sample[first].key) end++;
    const uint32_t size = end - first;
    const uint32_t pieces = size * 2 > share ? (size + share - 1) / share : 0;
    left += pieces == 0 ? size : 0;
    for (uint32_t p = 0; p < pieces; p++) {
      const uint32_t row = sample[first + (uint64_t)size * p / pieces].row;
      const Cut cut = {sample[first].key, p ? fj_column_value(&router->sample, row) : fj_null()};
      if (p == 0 || fj_compare(router->cuts[router->cut_count - 1].value, cut.value) != 0) {
        router->cuts[router->cut_count++] = cut;
      }
    }
  }
  return left;
}

static bool router_reserve(Router *router, uint32_t capacity) {
  router->routed_capacity = capacity;
  return fj_resize(router->context, &router->routed, capacity, sizeof *router->routed) &&
         fj_resize(router->context, &router->rows, capacity, sizeof *router->rows);
}

static bool router_choose_cuts(Router *router, FjRelation *build, uint32_t wanted) {
  FjContext *context = router->context;
  router->hashed_count = wanted;
  if (!router->cut_term) return true;
  const uint64_t row_bytes = fj_row_store_bytes(&build->store) / build->rows + sizeof(FjItem) * 4;
  const uint64_t affordable = fj_budget(context, FJ_SHARE_SAMPLE) / row_bytes + 2;
  const uint32_t samples = (uint32_t)FJ_MIN((uint64_t)wanted * SAMPLES_PER_PART, affordable);
  router->sample_odds = ((uint64_t)samples << 32) / build->rows;
  if (!router_reserve(router, samples * 2)) return false;
  fj_relation_rewind(build);
  for (const FjBatch *batch = NULL; (batch = fj_relation_next(build));) {
    router->cut_types |= batch->columns[router->cut_term->columns[router->build]].seen;
    for (uint32_t row = 0; row < batch->rows;) {
      row = router_visit(router, router->build, batch, row, router_take_sample);
    }
  }
  router->cuts = fj_alloc(context, (size_t)wanted * 2 + 1, sizeof *router->cuts);
  if (!router->cuts || !router_sort_sample(router)) return false;
  const uint32_t share = router->routed_count / wanted + 1;
  router->hashed_count = router_cut_groups(router, share) / share + 1;
  router->extents = fj_alloc_zeroed(context, (size_t)router->cut_count * router->match->term_count,
                                    2 * sizeof *router->extents);
  return fj_ok(context);
}

/* How many cuts are at or before this hash and value. */
FJ_INLINE uint32_t router_cuts_through(const Router *router, int64_t hash, FjValue value) {
  uint32_t low = 0;
  for (uint32_t high = router->cut_count; low < high;) {
    const uint32_t middle = (low + high) / 2;
    const Cut *cut = &router->cuts[middle];
    const bool before = cut->hash == hash ? fj_compare(cut->value, value) <= 0 : cut->hash < hash;
    low = before ? middle + 1 : low;
    high = before ? high : middle;
  }
  return low;
}

/* The part that a build row with this row's keys and value belongs to. */
FJ_INLINE uint32_t router_home(const Router *router, FjSide side, const FjBatch *batch,
                               uint32_t row, int64_t hash) {
  if (router->cut_count > 0) {
    const uint32_t through =
        router_cuts_through(router, hash, router_value(router->cut_term, side, batch, row));
    if (through > 0 && router->cuts[through - 1].hash == hash) return through - 1;
  }
  /* Not the top bits, which the part's own hash table uses. */
  return router->cut_count + (uint32_t)((uint64_t)(uint32_t)hash * router->hashed_count >> 32);
}

FJ_INLINE void router_send(Router *router, uint32_t part, uint32_t row) {
  router->routed[router->routed_count++] = (FjItem){part, row};
}

static FjColumn *router_extent(const Router *router, uint32_t part, const FjTerm *term) {
  const size_t t = (size_t)(term - router->match->terms);
  return &router->extents[((size_t)part * router->match->term_count + t) * 2];
}

static void router_route_build(Router *router, const FjBatch *batch, uint32_t row, int64_t hash) {
  const uint32_t part = router_home(router, router->build, batch, row, hash);
  router_send(router, part, row);
  for (uint32_t t = 0; part < router->cut_count && t < router->match->term_count; t++) {
    const FjTerm *term = &router->match->terms[t];
    FjColumn *extent = router_extent(router, part, term);
    const FjValue value = router_value(term, router->build, batch, row);
    for (int32_t sign = -1; sign <= 1 && !fj_term_is_key(term); sign += 2, extent++) {
      if (extent->rows > 0 && fj_compare(value, fj_column_value(extent, 0)) * (int64_t)sign <= 0) {
        continue;
      }
      fj_column_clear(extent);
      fj_column_append(router->context, extent, value);
    }
  }
}

/* Whether a part's least and greatest values leave any hope of a partner for the probe row. */
static bool router_may_match(const Router *router, uint32_t part, const FjBatch *batch,
                             uint32_t row) {
  const FjMatch *match = router->match;
  const FjSide probe = router->probe;
  for (const FjTerm *term = match->terms; term < match->terms + match->term_count; term++) {
    if (fj_term_is_key(term)) continue;
    const FjColumn *extent = router_extent(router, part, term);
    if (extent->rows == 0) return false;
    const FjValue value = router_value(term, probe, batch, row);
    if (term->kind == FJ_TERM_COMPARE || term->kind == FJ_TERM_CLOSEST) {
      const FjComparison comparison = fj_term_comparison(term, router->build);
      const FjValue best = fj_column_value(&extent[!fj_is_upper_bound(comparison)], 0);
      if (!fj_holds(comparison, fj_compare(best, value))) return false;
    } else if (term->kind == FJ_TERM_NEAR && !fj_term_is_place(term) &&
               !fj_term_varies_on(term, router->build)) {
      const bool under = fj_compare(value, fj_column_value(&extent[0], 0)) < 0;
      const FjValue edge = fj_column_value(&extent[!under], 0);
      const FjValue tolerance = fj_generous(fj_term_tolerance(term, probe, batch, row));
      if ((under || fj_compare(value, edge) > 0) &&
          !fj_near_towards(value, edge, tolerance, fj_term_direction(term, probe))) {
        return false;
      }
    }
  }
  return true;
}

/* Whether rounding leaves the part before this one as near to `value` as this one is. */
static bool router_may_tie_below(const Router *router, uint32_t part, FjValue value) {
  if (router->cut_term->kind != FJ_TERM_NEAREST) return false;
  const FjColumn *own = router_extent(router, part, router->cut_term);
  const FjColumn *below = router_extent(router, part - 1, router->cut_term);
  return own->rows > 0 && below->rows > 0 &&
         fj_near(value, fj_column_value(&below[1], 0), fj_distance(value, fj_column_value(own, 0)));
}

/* From a row's own part towards `end`, the part by which there are surely enough rows to choose. */
static uint32_t router_enough_at(const Router *router, uint32_t home, uint32_t end) {
  uint32_t part = home;
  for (uint64_t rows = 0; part != end && rows < router->limit;) {
    part = end < home ? part - 1 : part + 1;
    rows += fj_row_store_rows(&router->partition->parts[part].sides[router->build]);
  }
  return part;
}

static void router_route_probe(Router *router, const FjBatch *batch, uint32_t row, int64_t hash) {
  const uint32_t home = router_home(router, router->probe, batch, row, hash);
  if (home >= router->cut_count) {
    router_send(router, home, row);
    return;
  }
  uint32_t first = home;
  uint32_t last = home;
  while (first > 0 && router->cuts[first - 1].hash == hash) first--;
  while (last + 1 < router->cut_count && router->cuts[last + 1].hash == hash) last++;
  /* The closest value is in the row's own part, or in the next one if the row's value is at an end
  ** of that part's values. The k closest may lie in the parts on both sides. */
  const FjColumn *extent = router_extent(router, home, router->cut_term);
  if (router->lone_asof && extent->rows > 0) {
    const FjValue value = router_value(router->cut_term, router->probe, batch, row);
    const FjValue least = fj_column_value(&extent[0], 0);
    const bool lowest = router->limit > 1 || fj_compare(value, least) <= 0;
    const bool highest =
        router->limit > 1 || fj_compare(value, fj_column_value(&extent[1], 0)) >= 0;
    const bool orderly =
        router->cut_term->kind != FJ_TERM_NEAREST ||
        (router->cut_types & FJ_NUMBERS) != FJ_NUMBERS ||
        (router->limit == 1 && fj_distances_follow_order(value, fj_distance(value, least)));
    uint32_t from = lowest ? router_enough_at(router, home, first) : home;
    while (from > first && router_may_tie_below(router, from, value)) from--;
    first = orderly ? from : first;
    if (orderly) last = highest ? router_enough_at(router, home, last) : home;
  }
  for (uint32_t part = first; part <= last; part++) {
    if (router_may_match(router, part, batch, row)) router_send(router, part, row);
  }
}

/* Appends the rows that have been routed to their parts. */
static void router_flush(Router *router, FjSide side, const FjBatch *batch, const bool *columns) {
  const FjItem *routed = router->routed;
  fj_sort(router->context, router->routed, router->routed_count);
  for (uint32_t first = 0, end = 0; first < router->routed_count; first = end) {
    for (; end < router->routed_count && routed[end].key == routed[first].key; end++) {
      router->rows[end] = routed[end].row;
    }
    if (!fj_ok(router->context)) break;
    fj_row_store_append(&router->partition->parts[routed[first].key].sides[side], batch,
                        router->rows + first, end - first, columns, NULL);
  }
  router->routed_count = 0;
}

FJ_INLINE void router_route(Router *router, FjSide side, FjRelation *relation, const bool *columns,
                            RowVisitor route) {
  FjContext *context = router->context;
  FjPartition *partition = router->partition;
  const uint32_t width = fj_relation_shape(relation)->width;
  const uint64_t share = fj_budget(context, FJ_SHARE_PART_BUFFERS) / partition->count;
  const uint64_t buffer = FJ_MIN(FJ_MAX(SMALLEST_BLOCK, share), fj_most_batch_bytes(context));
  for (uint32_t p = 0; p < partition->count; p++) {
    fj_row_store_init(context, &partition->parts[p].sides[side], &partition->file, width, buffer);
  }
  const uint32_t enough = fj_most_batch_rows(context, width);
  router->routed_count = 0;
  router_reserve(router, enough + FJ_BLOCK * (router->cut_count + 1));
  fj_relation_rewind(relation);
  for (const FjBatch *batch = NULL; (batch = fj_relation_next(relation));) {
    for (uint32_t row = 0; row < batch->rows && fj_tick(context, 0, FJ_BLOCK);) {
      row = router_visit(router, side, batch, row, route);
      if (router->routed_count >= enough || row == batch->rows) {
        router_flush(router, side, batch, columns);
      }
    }
  }
  for (uint32_t p = 0; p < partition->count && fj_ok(context); p++) {
    fj_row_store_spill(&partition->parts[p].sides[side]);
  }
}

bool fj_partition(FjContext *context, FjPartition *partition, const FjProbeSpec *spec,
                  FjRelation *probe, FjRelation *build, const bool *columns, uint32_t wanted) {
  const FjMatch *match = &spec->match;
  Router router = {context, partition, match, spec->side, .build = fj_other_side(spec->side)};
  router_choose_term(&router, spec);
  router_choose_cuts(&router, build, wanted);
  const uint32_t count = router.cut_count + router.hashed_count;
  partition->parts = fj_alloc_zeroed(context, count, sizeof *partition->parts);
  bool *keys = fj_alloc_zeroed(context, fj_relation_shape(probe)->width, sizeof *keys);
  if (keys) {
    partition->count = count;
    fj_match_columns(match, spec->side, fj_relation_shape(probe)->width, keys);
    keys[fj_position_column(fj_relation_shape(probe))] = true;
    router_route(&router, router.build, build, columns, router_route_build);
    router_route(&router, spec->side, probe, keys, router_route_probe);
  }
  for (size_t e = 0; router.extents && e < (size_t)router.cut_count * match->term_count * 2; e++) {
    fj_column_free(context, &router.extents[e]);
  }
  fj_free(context, router.extents);
  fj_free(context, router.cuts);
  fj_free(context, router.routed);
  fj_free(context, router.rows);
  fj_column_free(context, &router.sample);
  fj_free(context, keys);
  return fj_ok(context);
}

void fj_partition_free(const FjContext *context, FjPartition *partition) {
  for (uint32_t p = 0; p < partition->count; p++) {
    fj_row_store_free(&partition->parts[p].sides[FJ_LEFT]);
    fj_row_store_free(&partition->parts[p].sides[FJ_RIGHT]);
  }
  fj_free(context, partition->parts);
  fj_file_close(context, &partition->file);
  *partition = (FjPartition){0};
}
