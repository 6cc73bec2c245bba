#include "src/index/hash_index.h"

#include "src/base/machine.h"
#include "src/base/parallel.h"
#include "src/index/group_list.h"
#include "src/index/hash_table.h"
#include "src/storage/value.h"

enum {
  DIRECT_SLOTS_PER_ROW = 4,
  DIRECT_SPARE_SLOTS = 256,
  CELLS_PER_LINE = 8,
  CACHED_SLOTS = 1 << 16 /* an array no larger than this needs no prefetching */
};

typedef struct GroupsBuild {
  FjGroups *groups;
  int64_t least, most;
  atomic_uint inserted, filled;
} GroupsBuild;

typedef struct GroupsFind {
  const FjGroups *groups;
  FjSide side;
  const FjTable *table;
  uint32_t first, count;
  uint32_t *found;
} GroupsFind;

FJ_INLINE uint32_t groups_offset(int64_t key, int64_t least, uint32_t span) {
  return (uint32_t)FJ_MIN((uint64_t)key - (uint64_t)least, span);
}

FJ_INLINE uint32_t groups_value_offset(FjValue key, int64_t least, uint32_t span) {
  const int64_t whole = fj_is(key, FJ_NUMBERS) ? fj_as_integer(key) : 0;
  return fj_compare(key, fj_integer(whole)) == 0 ? groups_offset(whole, least, span) : span;
}

/* NULLs are left to the screen. */
FJ_INLINE void groups_find_dense(const FjGroups *groups, const FjColumn *column, uint32_t first,
                                 uint32_t count, uint32_t *restrict found) {
  const int64_t least = groups->least;
  const uint32_t span = groups->span;
  const FjCell *cells = column->cells + first;
  for (uint32_t i = 0; i < count; i += CELLS_PER_LINE) {
    __builtin_prefetch(&cells[FJ_MIN(i + count, column->rows - first - 1)]);
  }
  for (uint32_t i = 0; i < count; i++) found[i] = groups_offset(cells[i].integer, least, span);
  for (uint32_t i = 0; (column->seen & ~(FJ_INTEGER | FJ_NULL)) && i < count; i++) {
    found[i] = groups_value_offset(fj_column_value(column, first + i), least, span);
  }
  const uint32_t *direct = (const void *)groups->direct; /* nobody writes to it now */
  if (direct) {
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++) found[i] = direct[found[i]] - 1;
  } else {
    for (uint32_t i = 0; i < count; i++) found[i] = found[i] == span ? FJ_NO_ROW : found[i];
  }
}

FJ_INLINE void groups_find_body(const GroupsFind *find) {
  const FjGroups *groups = find->groups;
  const uint32_t count = find->count;
  uint32_t *found = find->found;
  if (groups->span > 0) {
    groups_find_dense(groups, &find->table->columns[groups->key->columns[find->side]], find->first,
                      count, found);
  } else if (groups->slots) {
    fj_groups_find_hashed(groups, find->side, find->table, find->first, count, found);
  } else {
    memset(found, groups->table->rows > 0 ? 0 : UINT8_MAX, count * sizeof *found);
  }
  uint8_t eligible[FJ_BLOCK];
  if (fj_match_screen(groups->match, find->side, find->table, find->first, count, eligible)) {
    for (uint32_t i = 0; i < count; i++) found[i] |= (uint32_t)eligible[i] - 1;
  }
}

FJ_VECTORISED(groups_find, groups_find_body, GroupsFind)

void fj_groups_find(const FjGroups *groups, FjSide side, const FjTable *table, uint32_t first,
                    uint32_t count, uint32_t *found) {
  groups_find(groups->context, &(GroupsFind){groups, side, table, first, count, found});
}

bool fj_groups_have(const FjGroups *groups, FjValue key) {
  if (groups->span == 0) return groups->slots && fj_groups_have_hashed(groups, key);
  const uint32_t at = groups_value_offset(key, groups->least, groups->span);
  if (groups->direct) return atomic_load_explicit(&groups->direct[at], memory_order_relaxed) != 0;
  return at < groups->span && groups->starts[at] < groups->starts[at + 1];
}

/* Rows with one key race for its entry, and whichever is left there leads. */
static void groups_insert_direct_task(void *job, uint32_t first, uint32_t end) {
  GroupsBuild *build = job;
  const FjGroups groups = *build->groups;
  const FjCell *keys = groups.table->columns[groups.key->columns[groups.side]].cells;
  uint32_t inserted = 0;
  for (; first < end; first += FJ_BLOCK) {
    const uint32_t count = FJ_MIN(FJ_BLOCK, end - first);
    uint8_t eligible[FJ_BLOCK];
    const bool screened =
        fj_match_screen(groups.match, groups.side, groups.table, first, count, eligible);
    for (uint32_t i = 0; i < count && groups.span > CACHED_SLOTS; i++) {
      const uint32_t at = groups_offset(keys[first + i].integer, groups.least, groups.span);
      __builtin_prefetch((const void *)&groups.direct[at], 1);
    }
    for (uint32_t i = 0, row = first; i < count; i++, row++) {
      if (screened && !eligible[i]) continue;
      _Atomic(uint32_t) *entry =
          &groups.direct[groups_offset(keys[row].integer, groups.least, groups.span)];
      /* Not writing again spares threads a fight over the entries of common keys. */
      if (atomic_load_explicit(entry, memory_order_relaxed) == 0) {
        atomic_store_explicit(entry, row + 1, memory_order_relaxed);
      }
      inserted++;
    }
  }
  atomic_fetch_add(&build->inserted, inserted);
}

static void groups_count_filled_task(void *job, uint32_t first, uint32_t end) {
  GroupsBuild *build = job;
  const uint32_t *direct = (const void *)build->groups->direct;
  uint32_t filled = 0;
  for (uint32_t at = first; at < end; at++) filled += direct[at] != 0;
  atomic_fetch_add(&build->filled, filled);
}

typedef struct KeyExtent {
  FjColumn column;
  int64_t least, most;
} KeyExtent;

FJ_INLINE void key_extent_body(KeyExtent *extent) {
  int64_t least = extent->least;
  int64_t most = extent->most;
  const FjColumn column = extent->column;
  for (uint32_t i = 0; i < column.rows; i++) {
    const int64_t key = column.cells[i].integer;
    const int64_t absent = -(int64_t)(column.types[i] == FJ_NULL);
    least = FJ_MIN(least, key | (absent & INT64_MAX));
    most = FJ_MAX(most, key | (absent & INT64_MIN));
  }
  extent->least = least;
  extent->most = most;
}

FJ_VECTORISED(key_extent, key_extent_body, KeyExtent)

static void groups_extent_task(void *job, uint32_t first, uint32_t end) {
  GroupsBuild *build = job;
  const FjGroups *groups = build->groups;
  const FjColumn *keys = &groups->table->columns[groups->key->columns[groups->side]];
  KeyExtent extent = {fj_column_slice(keys, first, end - first), build->least, build->most};
  key_extent(groups->context, &extent);
  build->least = extent.least;
  build->most = extent.most;
}

/* Sets the span if the keys are dense integers. */
static bool groups_are_dense(GroupsBuild *build) {
  FjGroups *groups = build->groups;
  FjContext *context = groups->context;
  const uint32_t rows = groups->table->rows;
  const FjTypeSet seen = groups->table->columns[groups->key->columns[groups->side]].seen;
  if (context->debug.hash || groups->key_count > 1 || groups->key->null_matches ||
      (seen & ~FJ_NULL) != FJ_INTEGER ||
      !fj_parallel_rows(context, rows, FJ_IN_ORDER, groups_extent_task, build)) {
    return false;
  }
  const uint64_t gap = (uint64_t)build->most - (uint64_t)build->least;
  if (gap >= (uint64_t)rows * DIRECT_SLOTS_PER_ROW + DIRECT_SPARE_SLOTS) return false;
  groups->least = build->least;
  groups->group_limit = groups->span = (uint32_t)gap + 1;
  return true;
}

/* Returns false, and leaves no array, if keys repeat. */
static bool groups_build_direct(GroupsBuild *build) {
  FjGroups *groups = build->groups;
  FjContext *context = groups->context;
  if (groups->span < groups->table->rows / 2) return false; /* unless most rows cannot match */
  groups->direct = fj_alloc_zeroed(context, groups->span + 1, sizeof *groups->direct);
  fj_parallel_rows(context, groups->table->rows, 1, groups_insert_direct_task, build);
  fj_parallel_rows(context, groups->span, 1, groups_count_filled_task, build);
  if (build->filled == build->inserted) return true;
  fj_free(context, (void *)groups->direct);
  groups->direct = NULL;
  return false;
}

bool fj_groups_build(FjContext *context, FjGroups *groups, const FjMatch *match, FjSide side,
                     const FjTable *table, bool listed) {
  *groups = (FjGroups){.context = context, .match = match, .side = side, .table = table};
  groups->largest = groups->group_limit = 1;
  for (uint32_t t = 0; t < match->term_count; t++) {
    if (fj_term_is_key(&match->terms[t]) && groups->key_count++ == 0) {
      groups->key = &match->terms[t];
    }
  }
  if (table->rows == 0) return fj_ok(context);
  GroupsBuild build = {.groups = groups, .least = INT64_MAX, .most = INT64_MIN};
  uint32_t *leaders = NULL;
  if (!groups->key) {
    listed = true;
  } else if (groups_are_dense(&build)) {
    listed = listed || !groups_build_direct(&build);
  } else {
    leaders = fj_alloc(context, table->rows, sizeof *leaders);
    listed |= !fj_groups_build_hashed(groups, leaders);
  }
  if (listed) fj_groups_list(groups, leaders);
  fj_free(context, leaders);
  return fj_ok(context);
}

void fj_groups_free(FjGroups *groups) {
  fj_free(groups->context, (void *)groups->direct);
  fj_free(groups->context, (void *)groups->slots);
  fj_free(groups->context, groups->starts);
  fj_free(groups->context, groups->members);
}
