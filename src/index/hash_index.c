#include "src/index/hash_index.h"

#include "src/base/counting_sort.h"
#include "src/base/machine.h"
#include "src/base/parallel.h"

enum {
  DIRECT_SLOTS_PER_ROW = 4,
  DIRECT_SPARE_SLOTS = 256,
  CELLS_PER_LINE = 8,
  CACHED_SLOTS = 1 << 16 /* an array no larger than this needs no prefetching */
};

typedef struct HashBuild {
  FjHashIndex *index;
  FjColumn run; /* the keys that are next to be included in `least` and `most` */
  int64_t least, most;
  atomic_uint inserted, filled;
} HashBuild;

typedef struct HashFind {
  const FjHashIndex *index;
  FjSide side;
  const FjBatch *batch;
  uint32_t first, count;
  uint32_t *found;
} HashFind;

FJ_INLINE uint32_t hash_offset(int64_t key, int64_t least, uint32_t span) {
  return (uint32_t)FJ_MIN((uint64_t)key - (uint64_t)least, span);
}

FJ_INLINE uint32_t hash_value_offset(FjValue key, int64_t least, uint32_t span) {
  const int64_t whole = fj_is(key, FJ_NUMBERS) ? fj_as_integer(key) : 0;
  return fj_compare(key, fj_integer(whole)) == 0 ? hash_offset(whole, least, span) : span;
}

/* A NULL may find a group here. The caller takes it away again, with fj_match_screen. */
FJ_INLINE void hash_find_dense(const FjHashIndex *index, const FjColumn *column, uint32_t first,
                               uint32_t count, uint32_t *restrict found) {
  const int64_t least = index->least;
  const uint32_t span = index->span;
  const FjCell *cells = column->cells + first;
  for (uint32_t i = 0; i < count; i += CELLS_PER_LINE) {
    __builtin_prefetch(&cells[FJ_MIN(i + count, column->rows - first - 1)]);
  }
  for (uint32_t i = 0; i < count; i++) found[i] = hash_offset(cells[i].integer, least, span);
  for (uint32_t i = 0; (column->seen & ~(FJ_INTEGER | FJ_NULL)) && i < count; i++) {
    found[i] = hash_value_offset(fj_column_value(column, first + i), least, span);
  }
  const uint32_t *direct = (const void *)index->direct; /* nobody writes to it now */
  if (direct) {
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++) found[i] = direct[found[i]] - 1;
  } else {
    for (uint32_t i = 0; i < count; i++) found[i] = found[i] == span ? FJ_NO_ROW : found[i];
  }
}

FJ_INLINE void hash_find_body(const HashFind *find) {
  const FjHashIndex *index = find->index;
  const uint32_t count = find->count;
  uint32_t *found = find->found;
  if (index->span > 0) {
    hash_find_dense(index, &find->batch->columns[index->keys.first->columns[find->side]],
                    find->first, count, found);
  } else if (index->table.slots) {
    fj_hash_table_find(&index->table, find->side, find->batch, find->first, count, found);
  } else {
    memset(found, index->keys.batch->rows > 0 ? 0 : UINT8_MAX, count * sizeof *found);
  }
  uint8_t eligible[FJ_BLOCK];
  if (fj_match_screen(index->keys.match, find->side, find->batch, find->first, count, eligible)) {
    for (uint32_t i = 0; i < count; i++) found[i] |= (uint32_t)eligible[i] - 1;
  }
}

FJ_VECTORISED(hash_find, hash_find_body, HashFind)

void fj_hash_index_find(const FjHashIndex *index, FjSide side, const FjBatch *batch, uint32_t first,
                        uint32_t count, uint32_t *found) {
  assert(count <= FJ_BLOCK && first + count <= batch->rows);
  hash_find(index->context, &(HashFind){index, side, batch, first, count, found});
}

bool fj_hash_index_have(const FjHashIndex *index, FjValue key) {
  assert(index->keys.count == 1 && key.type != FJ_NULL);
  if (index->span == 0) return index->table.slots && fj_hash_table_have(&index->table, key);
  const uint32_t at = hash_value_offset(key, index->least, index->span);
  if (index->direct) return atomic_load_explicit(&index->direct[at], memory_order_relaxed) != 0;
  return at < index->span && index->starts[at] < index->starts[at + 1];
}

/* Rows with one key race for its entry, and whichever is left there is the leader. */
static void hash_insert_direct_task(void *job, uint32_t first, uint32_t end) {
  HashBuild *build = job;
  const FjHashIndex index = *build->index;
  const FjCell *keys = fj_build_key(&index.keys, index.keys.first)->cells;
  uint32_t inserted = 0;
  for (; first < end; first += FJ_BLOCK) {
    const uint32_t count = FJ_MIN(FJ_BLOCK, end - first);
    uint8_t eligible[FJ_BLOCK];
    const bool screened = fj_match_screen(index.keys.match, index.keys.side, index.keys.batch,
                                          first, count, eligible);
    for (uint32_t i = 0; i < count && index.span > CACHED_SLOTS; i++) {
      const uint32_t at = hash_offset(keys[first + i].integer, index.least, index.span);
      __builtin_prefetch((const void *)&index.direct[at], 1);
    }
    for (uint32_t i = 0, row = first; i < count; i++, row++) {
      if (screened && !eligible[i]) continue;
      _Atomic(uint32_t) *entry =
          &index.direct[hash_offset(keys[row].integer, index.least, index.span)];
      /* Not writing again spares threads a fight over the entries of common keys. */
      if (atomic_load_explicit(entry, memory_order_relaxed) == 0) {
        atomic_store_explicit(entry, row + 1, memory_order_relaxed);
      }
      inserted++;
    }
  }
  atomic_fetch_add(&build->inserted, inserted);
}

static void hash_count_filled_task(void *job, uint32_t first, uint32_t end) {
  HashBuild *build = job;
  const uint32_t *direct = (const void *)build->index->direct;
  uint32_t filled = 0;
  for (uint32_t at = first; at < end; at++) filled += direct[at] != 0;
  atomic_fetch_add(&build->filled, filled);
}

FJ_INLINE void key_extent_body(HashBuild *build) {
  int64_t least = build->least;
  int64_t most = build->most;
  const FjColumn column = build->run;
  for (uint32_t i = 0; i < column.rows; i++) {
    const int64_t key = column.cells[i].integer;
    const int64_t absent = -(int64_t)(column.types[i] == FJ_NULL);
    least = FJ_MIN(least, key | (absent & INT64_MAX));
    most = FJ_MAX(most, key | (absent & INT64_MIN));
  }
  build->least = least;
  build->most = most;
}

FJ_VECTORISED(key_extent, key_extent_body, HashBuild)

static void hash_extent_task(void *job, uint32_t first, uint32_t end) {
  HashBuild *build = job;
  const FjBuildKeys *keys = &build->index->keys;
  build->run = fj_column_slice(fj_build_key(keys, keys->first), first, end - first);
  key_extent(build->index->context, build);
}

/* Sets the span if the keys are dense integers. */
static bool hash_are_dense(HashBuild *build) {
  FjHashIndex *index = build->index;
  FjContext *context = index->context;
  const uint32_t rows = index->keys.batch->rows;
  const FjTypeSet seen = fj_build_key(&index->keys, index->keys.first)->seen;
  if (context->tuning.direct_arrays == FJ_NEVER || index->keys.count > 1 ||
      index->keys.first->null_matches || (seen & ~FJ_NULL) != FJ_INTEGER ||
      !fj_parallel_rows(context, rows, FJ_IN_ORDER, hash_extent_task, build)) {
    return false;
  }
  const uint64_t gap = (uint64_t)build->most - (uint64_t)build->least;
  if (gap >= (uint64_t)rows * DIRECT_SLOTS_PER_ROW + DIRECT_SPARE_SLOTS) return false;
  index->least = build->least;
  index->group_limit = index->span = (uint32_t)gap + 1;
  return true;
}

/* Returns false, and leaves no array, if keys repeat. */
static bool hash_build_direct(HashBuild *build) {
  FjHashIndex *index = build->index;
  FjContext *context = index->context;
  if (index->span < index->keys.batch->rows / 2) return false; /* keys almost surely repeat */
  index->direct = fj_parallel_alloc_zeroed(context, index->span + 1, sizeof *index->direct);
  fj_parallel_rows(context, index->keys.batch->rows, 1, hash_insert_direct_task, build);
  fj_parallel_rows(context, index->span, 1, hash_count_filled_task, build);
  if (build->filled == build->inserted) return true;
  fj_free(context, (void *)index->direct);
  index->direct = NULL;
  return false;
}

static_assert((int)FJ_COUNTED_ROWS <= (int)FJ_BLOCK, "a counting sort asks for a block at most");

static void hash_find_own_groups(const void *state, uint32_t first, uint32_t count,
                                 uint32_t *groups) {
  const FjHashIndex *index = state;
  fj_hash_index_find(index, index->keys.side, index->keys.batch, first, count, groups);
}

static void hash_copy_groups(const void *known, uint32_t first, uint32_t count, uint32_t *groups) {
  memcpy(groups, (const uint32_t *)known + first, count * sizeof *groups);
}

/* `known` has each row's group, or is NULL if finding it is cheap. Rows that cannot match come after
** the last group. */
static void hash_list_groups(FjHashIndex *index, const uint32_t *known) {
  FjCountingSort sort = {index->keys.batch->rows,
                         index->group_limit,
                         known ? hash_copy_groups : hash_find_own_groups,
                         known ? (const void *)known : index,
                         FJ_MEMBER_PADDING,
                         .largest = 1};
  fj_counting_sort(index->context, &sort);
  index->starts = sort.starts;
  index->members = sort.members;
  index->largest = sort.largest;
}

bool fj_hash_index_build(FjContext *context, FjHashIndex *index, const FjMatch *match, FjSide side,
                         const FjBatch *batch, bool listed) {
  FjBuildKeys keys = {.match = match, .side = side, .batch = batch};
  for (uint32_t t = 0; t < match->term_count; t++) {
    if (fj_term_is_key(&match->terms[t]) && keys.count++ == 0) keys.first = &match->terms[t];
  }
  *index = (FjHashIndex){context, keys, .table = {.context = context, .keys = keys},
                         .group_limit = 1, .largest = 1};
  if (batch->rows == 0) return fj_ok(context);
  HashBuild build = {.index = index, .least = INT64_MAX, .most = INT64_MIN};
  uint32_t *leaders = NULL;
  if (!index->keys.first) {
    listed = true;
  } else if (hash_are_dense(&build)) {
    fj_count_path(context, FJ_PATH_DIRECT_ARRAY);
    listed = listed || !hash_build_direct(&build);
  } else {
    fj_count_path(context, FJ_PATH_HASH_TABLE);
    leaders = fj_alloc(context, batch->rows, sizeof *leaders);
    listed |= !fj_hash_table_build(&index->table, leaders);
    index->group_limit = index->table.last_leader + 1;
  }
  if (listed) hash_list_groups(index, leaders);
  fj_free(context, leaders);
  return fj_ok(context);
}

void fj_hash_index_free(FjHashIndex *index) {
  fj_free(index->context, (void *)index->direct);
  fj_free(index->context, (void *)index->table.slots);
  fj_free(index->context, index->table.short_keys);
  fj_free(index->context, index->starts);
  fj_free(index->context, index->members);
}
