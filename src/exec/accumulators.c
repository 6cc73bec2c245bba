/* Each aggregate's state is a column of partials. A task updates one aggregate for a range of the
** groups, so tasks share nothing and an extreme sees its group's rows in order. While the groups are
** not too many, each thread has sums of its own instead, to which it adds a range of the rows. */
#include "src/exec/accumulators.h"

#include "src/base/parallel.h"
#include "src/expr/match.h"

enum {
  CACHED_GROUPS = 4096, /* no more than these need prefetching, or are worth sharing out */
  SPARE_STRING_BYTES = 1 << 16,
  RANGES_PER_SPLITTER = 4, /* so that a thread with another aggregate to do takes fewer */
  SPLIT_GROWTH = 2,
  CHEAP_WORK = 1,
  SUM_WORK = 2
};

typedef struct Accumulator {
  FjStreamAggregate aggregate;
  FjColumn partials; /* a sum's bytes are an array of FjSum */
  FjColumn keys;     /* of an extreme, if they are not its values */
  FjSum *split;      /* the sums of each thread but the first, or NULL */
  uint64_t compacted_bytes;
  bool copies_strings; /* in this batch, which only the caller's thread can do */
} Accumulator;

struct FjAccumulators {
  FjContext *context;
  const FjAggregateSpec *spec;
  uint32_t groups;
  /* The batch that is being added. */
  const FjSelection *selections;
  const uint32_t *numbers;
  uint32_t count, ranges;
  bool ascending, splits;
  uint32_t splitters, split_groups; /* how many threads have sums, and for how many groups */
  Accumulator list[];
};

/* Up to FJ_BLOCK of the batch's rows. */
typedef struct Block {
  uint32_t count;
  const uint32_t *numbers;
  const FjCell *weights; /* or NULL */
  FjColumn values, keys;
  FjSum *sums;
  bool prefetches;
} Block;

static bool accumulator_has_keys(const Accumulator *accumulator) {
  return accumulator->aggregate.of.key != accumulator->aggregate.of.column;
}

static FjSum *accumulator_sums(const Accumulator *accumulator) {
  return (void *)accumulator->partials.bytes;
}

void fj_aggregates_flag_copied(const FjAggregateSpec *spec, bool *copied) {
  for (uint32_t a = 0; a < spec->count; a++) {
    const FjAggregate of = spec->aggregates[a].of;
    if (fj_is_extreme(of.kind)) copied[of.column] = copied[of.key] = true;
  }
}

FjAccumulators *fj_accumulators_open(FjContext *context, const FjAggregateSpec *spec) {
  FjAccumulators *all =
      fj_alloc_zeroed(context, 1, sizeof *all + spec->count * sizeof(Accumulator));
  if (!all) return NULL;
  all->context = context;
  all->spec = spec;
  for (uint32_t a = 0; a < spec->count; a++) all->list[a].aggregate = spec->aggregates[a];
  return all;
}

void fj_accumulators_close(FjAccumulators *all) {
  if (!all) return;
  for (uint32_t a = 0; a < all->spec->count; a++) {
    fj_column_free(all->context, &all->list[a].partials);
    fj_column_free(all->context, &all->list[a].keys);
    fj_free(all->context, all->list[a].split);
  }
  fj_free(all->context, all);
}

/* Adds rows whose cells are 0, or for blobs each a zeroed FjSum. */
static bool column_add_empty(FjContext *context, FjColumn *column, FjType type, uint32_t count) {
  const uint64_t bytes = type == FJ_BLOB ? (uint64_t)count * sizeof(FjSum) : 0;
  if (!fj_column_reserve(context, column, count, bytes)) return false;
  FjCell *cells = column->cells + column->rows;
  memset(column->types + column->rows, (int)type, count);
  memset(cells, 0, count * sizeof *cells);
  if (bytes > 0) memset(column->bytes + column->bytes_used, 0, (size_t)bytes);
  for (uint32_t i = 0; bytes > 0 && i < count; i++, column->bytes_used += sizeof(FjSum)) {
    cells[i] = (FjCell){.span = {column->bytes_used, sizeof(FjSum)}};
  }
  column->rows += count;
  column->seen |= (FjTypeSet)type;
  return true;
}

bool fj_accumulators_grow(FjAccumulators *all, uint32_t groups) {
  static const FjType types[] = {[FJ_AGGREGATE_COUNT] = FJ_INTEGER,
                                 [FJ_AGGREGATE_SUM] = FJ_BLOB,
                                 [FJ_AGGREGATE_MIN] = FJ_NULL,
                                 [FJ_AGGREGATE_MAX] = FJ_NULL};
  assert(groups >= all->groups);
  const uint32_t more = groups - all->groups;
  for (Accumulator *own = all->list; more > 0 && own < all->list + all->spec->count; own++) {
    column_add_empty(all->context, &own->partials, types[own->aggregate.of.kind], more);
    if (accumulator_has_keys(own)) column_add_empty(all->context, &own->keys, FJ_NULL, more);
  }
  all->groups = groups;
  return fj_ok(all->context);
}

static void block_count(const Accumulator *own, const Block *block) {
  FjCell *counts = own->partials.cells;
  const FjCell *addends = own->aggregate.partial ? block->values.cells : block->weights;
  const uint8_t *types = block->values.seen & FJ_NULL ? block->values.types : NULL;
  const uint32_t *numbers = block->numbers;
  for (uint32_t i = 0, count = block->count; i < count; i++) {
    const int64_t addend = addends ? addends[i].integer : 1;
    counts[numbers[i]].integer += types && types[i] == FJ_NULL ? 0 : addend;
  }
}

static void block_sum(const FjContext *context, const Block *shared) {
  const Block block = *shared;
  FjSum *sums = block.sums;
  for (uint32_t i = 0; block.prefetches && i < block.count; i++) {
    __builtin_prefetch(&sums[block.numbers[i]].bins[1], 1);
    __builtin_prefetch(&sums[block.numbers[i]].flags, 1);
  }
  if (block.values.seen == FJ_REAL && !block.weights) {
    fj_sums_add_reals(context, sums, block.numbers, &block.values);
    return;
  }
  for (uint32_t i = 0; i < block.count; i++) {
    FjSum *sum = &sums[block.numbers[i]];
    const uint8_t type = block.values.types[i];
    const int64_t weight = block.weights ? block.weights[i].integer : 1;
    FjSum part;
    if (type == FJ_BLOB) {
      memcpy(&part, fj_column_value(&block.values, i).bytes, sizeof part);
      fj_sum_merge(sum, &part);
    } else if (weight == 1) {
      fj_sum_add(sum, type, block.values.cells[i]);
    } else if (weight > 1) {
      part = (FjSum){0};
      fj_sum_add(&part, type, block.values.cells[i]);
      fj_sum_repeat(&part, (uint32_t)weight);
      fj_sum_merge(sum, &part);
    }
  }
}

static bool column_replace(FjContext *context, FjColumn *column, uint32_t row, FjValue value) {
  if (fj_is(value, FJ_STRINGS)) return fj_column_set(context, column, row, value);
  column->types[row] = (uint8_t)value.type;
  column->cells[row].integer = value.integer;
  return true;
}

static void block_extremes(FjContext *context, Accumulator *own, const Block *block) {
  const bool has_keys = accumulator_has_keys(own);
  FjColumn *best = has_keys ? &own->keys : &own->partials;
  for (uint32_t i = 0; i < block->count; i++) {
    const FjValue key = fj_column_value(&block->keys, i);
    const uint32_t group = block->numbers[i];
    if (key.type == FJ_NULL || (block->weights && block->weights[i].integer == 0) ||
        fj_extreme_gain(own->aggregate.of.kind, key, fj_column_value(best, group)) <= 0) {
      continue;
    }
    if (!column_replace(context, best, group, key)) return;
    if (has_keys)
      column_replace(context, &own->partials, group, fj_column_value(&block->values, i));
  }
}

/* Scratch space for a block's rows of one selection. */
typedef struct Gathered {
  FjCell cells[FJ_BLOCK];
  uint8_t types[FJ_BLOCK];
} Gathered;

/* Views `count` rows from the `first`, or if there is a list those that it has. */
static FjColumn selection_gather(FjSelection from, uint32_t first, uint32_t count,
                                 const uint32_t *list, Gathered *room) {
  if (!list && from.rows && fj_rows_are_consecutive(from.column, from.rows + first, count)) {
    return fj_column_slice(from.column, from.rows[first], count);
  }
  if (!list) return fj_selection_view(from, first, count, room->cells, room->types);
  uint32_t rows[FJ_BLOCK];
  for (uint32_t i = 0; i < count; i++) rows[i] = from.rows ? from.rows[list[i]] : list[i];
  from.rows = rows;
  return fj_selection_view(from, 0, count, room->cells, room->types);
}

static void accumulator_add_block(const FjAccumulators *all, Accumulator *own, uint32_t first,
                                  uint32_t count, const uint32_t *list, FjSum *sums) {
  const FjAggregate of = own->aggregate.of;
  assert(of.column != FJ_NO_COLUMN || of.kind == FJ_AGGREGATE_COUNT);
  Gathered values, keys, weights;
  uint32_t numbers[FJ_BLOCK];
  for (uint32_t i = 0; list && i < count; i++) numbers[i] = all->numbers[list[i]];
  Block block = {count, list ? numbers : all->numbers + first, .sums = sums,
                 .prefetches = !all->ascending && all->groups > CACHED_GROUPS};
  if (all->spec->weights != FJ_NO_COLUMN && !own->aggregate.partial) {
    const FjSelection from = all->selections[all->spec->weights];
    block.weights = selection_gather(from, first, count, list, &weights).cells;
  }
  if (of.column != FJ_NO_COLUMN) {
    block.keys = block.values =
        selection_gather(all->selections[of.column], first, count, list, &values);
  }
  if (of.key != of.column) {
    block.keys = selection_gather(all->selections[of.key], first, count, list, &keys);
  }
  if (of.kind == FJ_AGGREGATE_COUNT) block_count(own, &block);
  if (of.kind == FJ_AGGREGATE_SUM) block_sum(all->context, &block);
  if (fj_is_extreme(of.kind)) block_extremes(all->context, own, &block);
}

static void accumulator_add_rows(const FjAccumulators *all, Accumulator *own, uint32_t first,
                                 uint32_t end, FjSum *sums) {
  for (; first < end; first += FJ_BLOCK) {
    accumulator_add_block(all, own, first, FJ_MIN(FJ_BLOCK, end - first), NULL, sums);
  }
}

/* Where a range's rows begin, among ascending numbers. No group is split between two ranges. */
static uint32_t accumulators_cut(const FjAccumulators *all, uint32_t range) {
  uint32_t at = (uint32_t)((uint64_t)all->count * range / all->ranges);
  while (at > 0 && at < all->count && all->numbers[at] == all->numbers[at - 1]) at++;
  return at;
}

/* Adds the rows whose groups are in the range. The groups are dealt out in turns of 64, because
** those that came first tend to have the most rows. */
static void accumulator_add_range(const FjAccumulators *all, Accumulator *own, uint32_t range) {
  enum { TURN_BITS = 6 };
  uint32_t list[FJ_BLOCK];
  const uint32_t mask = all->ranges - 1;
  assert((all->ranges & mask) == 0);
  for (uint32_t i = 0; i < all->count;) {
    uint32_t listed = 0;
    for (; i < all->count && listed < FJ_BLOCK; i++) {
      list[listed] = i;
      listed += (all->numbers[i] >> TURN_BITS & mask) == range;
    }
    if (listed > 0) accumulator_add_block(all, own, 0, listed, list, accumulator_sums(own));
  }
}

static void accumulators_task(void *job, uint32_t task, uint32_t worker) {
  FjAccumulators *all = job;
  Accumulator *own = &all->list[task / all->ranges];
  const uint32_t range = task % all->ranges;
  if (own->copies_strings) return;
  const bool splits = all->splits && own->split;
  FjSum *sums = splits && worker > 0 ? own->split + (size_t)(worker - 1) * all->split_groups
                                     : accumulator_sums(own);
  if (splits || all->ascending || all->ranges == 1) {
    accumulator_add_rows(all, own, accumulators_cut(all, range), accumulators_cut(all, range + 1),
                         sums);
  } else if (all->splits) {
    if (range == 0) accumulator_add_rows(all, own, 0, all->count, sums);
  } else {
    accumulator_add_range(all, own, range);
  }
}

static uint64_t accumulator_string_bytes(const Accumulator *own) {
  return (uint64_t)own->partials.bytes_used + own->keys.bytes_used;
}

static void accumulator_compact(FjContext *context, Accumulator *own, uint32_t first) {
  fj_column_drop(context, &own->partials, first);
  if (accumulator_has_keys(own)) fj_column_drop(context, &own->keys, first);
  own->compacted_bytes = accumulator_string_bytes(own);
}

/* A string that has been beaten still takes room, until as much again has gone that way. */
static void accumulator_add_strings(const FjAccumulators *all, Accumulator *own) {
  accumulator_add_rows(all, own, 0, all->count, NULL);
  if (accumulator_string_bytes(own) > 2 * own->compacted_bytes + all->groups + SPARE_STRING_BYTES) {
    accumulator_compact(all->context, own, 0);
  }
}

/* Whether the threads are to have sums of their own, for which this then makes room. Those are laid
** out for a number of groups, so they are settled when there come to be more. */
static bool accumulators_split(FjAccumulators *all, uint32_t workers) {
  FjContext *context = all->context;
  if (workers <= all->splitters && all->groups <= all->split_groups) return true;
  fj_accumulators_settle(all);
  uint64_t count = 0;
  for (const Accumulator *own = all->list; own < all->list + all->spec->count; own++) {
    count += own->aggregate.of.kind == FJ_AGGREGATE_SUM;
  }
  const uint64_t most =
      FJ_MIN(context->tuning.split_sums, fj_budget(context, FJ_SHARE_BATCH) / sizeof(FjSum));
  const uint64_t fitting = count > 0 ? most / count / (workers - 1) : 0;
  if (all->groups > fitting) return false;
  all->splitters = workers;
  all->split_groups = (uint32_t)FJ_MIN(fitting, (uint64_t)all->groups * SPLIT_GROWTH);
  fj_count_path(context, FJ_PATH_SPLIT_SUMS);
  for (Accumulator *own = all->list; own < all->list + all->spec->count; own++) {
    if (own->aggregate.of.kind != FJ_AGGREGATE_SUM) continue;
    own->split = fj_alloc_zeroed(context, (size_t)(workers - 1) * all->split_groups, sizeof(FjSum));
  }
  return true;
}

void fj_accumulators_settle(FjAccumulators *all) {
  const uint32_t groups = fj_ok(all->context) ? FJ_MIN(all->groups, all->split_groups) : 0;
  for (Accumulator *own = all->list; own < all->list + all->spec->count; own++) {
    for (size_t w = 0; own->split && w + 1 < all->splitters; w++) {
      const FjSum *split = own->split + w * all->split_groups;
      for (uint32_t g = 0; g < groups; g++) fj_sum_merge(&accumulator_sums(own)[g], &split[g]);
    }
    fj_free(all->context, own->split);
    own->split = NULL;
  }
  all->splitters = all->split_groups = 0;
}

bool fj_accumulators_add(FjAccumulators *all, const FjSelection *selections,
                         const uint32_t *numbers, uint32_t count, bool ascending) {
  FjContext *context = all->context;
  all->selections = selections;
  all->numbers = numbers;
  all->count = count;
  all->ascending = ascending;
  uint64_t work = 0;
  for (Accumulator *own = all->list; own < all->list + all->spec->count && fj_ok(context); own++) {
    const FjAggregate of = own->aggregate.of;
    work += (uint64_t)count * (of.kind == FJ_AGGREGATE_COUNT ? CHEAP_WORK : SUM_WORK);
    if (!fj_is_extreme(of.kind)) continue;
    own->partials.seen |= selections[of.column].column->seen;
    own->keys.seen |= selections[of.key].column->seen;
    own->copies_strings = selections[of.column].column->seen & FJ_STRINGS;
    if (own->copies_strings) accumulator_add_strings(all, own);
  }
  const uint32_t workers = fj_parallel_workers(context, work);
  const bool shares =
      ascending || all->groups > CACHED_GROUPS || context->tuning.threads == FJ_ALWAYS;
  all->splits = !ascending && workers > 1 && accumulators_split(all, workers);
  const uint32_t ranges = all->splits ? RANGES_PER_SPLITTER * workers : shares ? workers : 1;
  for (all->ranges = 1; all->ranges < ranges;) all->ranges *= 2;
  const uint32_t tasks = all->spec->count * all->ranges;
  return fj_parallel(context, FJ_MAX(FJ_MIN(workers, tasks), 1), tasks, accumulators_task, all) &&
         fj_tick(context, 0, work);
}

bool fj_accumulators_drop(FjAccumulators *all, uint32_t groups) {
  assert(groups <= all->groups && all->splitters == 0);
  const uint32_t rest = all->groups -= groups;
  for (Accumulator *own = all->list; own < all->list + all->spec->count; own++) {
    FjColumn *partials = &own->partials;
    if (own->aggregate.of.kind != FJ_AGGREGATE_SUM) {
      accumulator_compact(all->context, own, groups);
      continue;
    }
    partials->rows = rest;
    partials->bytes_used = rest * (uint32_t)sizeof(FjSum);
    if (rest > 0) memmove(partials->bytes, accumulator_sums(own) + groups, partials->bytes_used);
  }
  return fj_ok(all->context);
}

uint64_t fj_accumulators_bytes(const FjAccumulators *all) {
  uint64_t bytes = 0;
  for (const Accumulator *own = all->list; own < all->list + all->spec->count; own++) {
    bytes += ((uint64_t)own->partials.rows + own->keys.rows) * FJ_BYTES_PER_VALUE +
             accumulator_string_bytes(own);
  }
  return bytes;
}

const FjColumn *fj_accumulators_partials(const FjAccumulators *all, uint32_t aggregate, bool keys) {
  const Accumulator *own = &all->list[aggregate];
  return keys && accumulator_has_keys(own) ? &own->keys : &own->partials;
}

static FjValue sum_finish(FjContext *context, const FjSum *sum, FjAggregateFunction function) {
  if (function == FJ_FUNCTION_TOTAL) return fj_real(fj_sum_real(sum));
  if (sum->count == 0) return fj_null();
  if (function == FJ_FUNCTION_AVG) return fj_real(fj_sum_real(sum) / (double)sum->count);
  if (sum->flags & FJ_SUM_REAL) return fj_real(fj_sum_real(sum));
  int64_t integer = 0;
  if (!fj_sum_integer(sum, &integer)) {
    fj_fail(context, FJ_ERROR,
            "aggregate: integer overflow in sum(); total() gives a real instead");
  }
  return fj_integer(integer);
}

bool fj_accumulators_finish(const FjAccumulators *all, uint32_t aggregate,
                            FjAggregateFunction function, uint32_t groups, FjColumn *to) {
  FjContext *context = all->context;
  const Accumulator *own = &all->list[aggregate];
  assert(groups <= all->groups);
  if (own->aggregate.of.kind != FJ_AGGREGATE_SUM) {
    return fj_column_gather(context, to, &own->partials, NULL, groups);
  }
  for (uint32_t g = 0; g < groups && fj_ok(context); g++) {
    fj_column_append(context, to, sum_finish(context, &accumulator_sums(own)[g], function));
  }
  return fj_ok(context);
}
