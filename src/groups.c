#include "src/groups.h"

#include "src/groups_hashed.h"
#include "src/machine.h"
#include "src/parallel.h"
#include "src/value.h"

enum {
  DIRECT_SLOTS_PER_ROW = 4,
  DIRECT_SPARE_SLOTS = 256,
  LIST_LOOKAHEAD = 16,
  CELLS_PER_LINE = 8,
  CACHED_SLOTS = 1 << 16 /* an array no larger than this needs no prefetching */
};

typedef struct GroupsBuild {
  FjGroups *groups;
  uint32_t *leaders; /* of each built row */
  int64_t least, most;
  atomic_uint inserted, filled;
} GroupsBuild;

FJ_INLINE uint64_t groups_direct_index(const FjGroups *groups, int64_t key) {
  return FJ_MIN((uint64_t)key - (uint64_t)groups->least, groups->span);
}

static void groups_find_direct(const FjGroups *groups, const FjColumn *column, uint32_t first,
                               uint32_t count, uint32_t *restrict found) {
  const FjGroups local = *groups;
  const FjCell *cells = column->cells + first;
  const uint32_t *direct = (const void *)groups->direct; /* nobody writes to it now */
  for (uint32_t i = 0; i < count; i += CELLS_PER_LINE)
    __builtin_prefetch(&cells[FJ_MIN(i + count, column->rows - first - 1)]);
#pragma GCC unroll 4
  for (uint32_t i = 0; i < count; i++)
    found[i] = direct[groups_direct_index(&local, cells[i].integer)] - 1;
  for (uint32_t i = 0; column->seen != FJ_INTEGER && i < count; i++) {
    if (column->types[first + i] == FJ_INTEGER) continue;
    const FjValue value = fj_column_value(column, first + i);
    const int64_t whole = value.type == FJ_REAL ? fj_as_integer(value) : 0;
    const bool integral = fj_compare(value, fj_integer(whole)) == 0;
    found[i] = integral ? direct[groups_direct_index(&local, whole)] - 1 : FJ_NO_ROW;
  }
}

static void groups_find_side(const FjGroups *groups, FjSide side, const FjTable *table,
                             uint32_t first, uint32_t count, uint32_t *found) {
  if (groups->direct) {
    groups_find_direct(groups, &table->columns[groups->key->columns[side]], first, count, found);
  } else if (groups->slots) {
    fj_groups_find_hashed(groups, side, table, first, count, found);
  } else {
    memset(found, groups->table->rows > 0 ? 0 : UINT8_MAX, count * sizeof *found);
  }
  uint8_t eligible[FJ_BLOCK];
  if (fj_match_screen(groups->match, side, table, first, count, eligible)) {
    for (uint32_t i = 0; i < count; i++) found[i] = eligible[i] ? found[i] : FJ_NO_ROW;
  }
}

void fj_groups_find(const FjGroups *groups, const FjTable *probe, uint32_t first, uint32_t count,
                    uint32_t *found) {
  groups_find_side(groups, fj_other_side(groups->side), probe, first, count, found);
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
      const uint64_t at = groups_direct_index(&groups, keys[first + i].integer);
      __builtin_prefetch((const void *)&groups.direct[at], 1);
    }
    for (uint32_t i = 0, row = first; i < count; i++, row++) {
      if (screened && !eligible[i]) continue;
      _Atomic(uint32_t) *entry = &groups.direct[groups_direct_index(&groups, keys[row].integer)];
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

static void groups_find_leaders_task(void *job, uint32_t first, uint32_t end) {
  const GroupsBuild *build = job;
  const FjGroups *groups = build->groups;
  for (; first < end; first += FJ_BLOCK) {
    groups_find_side(groups, groups->side, groups->table, first, FJ_MIN(FJ_BLOCK, end - first),
                     build->leaders + first);
  }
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

/* Returns false, with the context still ok, if the keys are not dense integers. */
static bool groups_build_direct(GroupsBuild *build) {
  FjGroups *groups = build->groups;
  FjContext *context = groups->context;
  const uint32_t rows = groups->table->rows;
  const FjTypeSet seen = groups->table->columns[groups->key->columns[groups->side]].seen;
  if (context->debug.hash || groups->key_count > 1 || groups->key->kind == FJ_TERM_NULLNESS ||
      (seen | (groups->key->null_matches ? 0 : FJ_NULL)) !=
          (groups->key->null_matches ? FJ_INTEGER : FJ_INTEGER | FJ_NULL)) {
    return false;
  }
  fj_parallel_rows(context, rows, FJ_IN_ORDER, groups_extent_task, build);
  const uint64_t gap = (uint64_t)build->most - (uint64_t)build->least;
  if (gap >= (uint64_t)rows * DIRECT_SLOTS_PER_ROW + DIRECT_SPARE_SLOTS) return false;
  groups->least = build->least;
  groups->span = gap + 1;
  groups->direct = fj_alloc_zeroed(context, groups->span + 1, sizeof *groups->direct);
  fj_parallel_rows(context, rows, 1, groups_insert_direct_task, build);
  fj_parallel_rows(context, (uint32_t)groups->span, 1, groups_count_filled_task, build);
  groups->repeated = build->filled != build->inserted;
  return true;
}

/* A counting sort of rows by leader. While it runs, `starts` is offset by one or two. */
FJ_INLINE void groups_list_rows(const GroupsBuild *build, uint32_t first, uint32_t end,
                                bool place) {
  uint32_t *starts = build->groups->starts + (place ? 1 : 2);
  uint32_t *members = build->groups->members;
  const uint32_t *leaders = build->leaders;
  for (uint32_t row = first; row < end; row++) {
    if (row + LIST_LOOKAHEAD < end && leaders[row + LIST_LOOKAHEAD] != FJ_NO_ROW) {
      __builtin_prefetch(&starts[leaders[row + LIST_LOOKAHEAD]], 1);
    }
    if (leaders[row] == FJ_NO_ROW) continue;
    const uint32_t at = starts[leaders[row]]++;
    if (place) members[at] = row;
  }
}

static void groups_count_members_task(void *job, uint32_t first, uint32_t end) {
  groups_list_rows(job, first, end, false);
}

static void groups_place_members_task(void *job, uint32_t first, uint32_t end) {
  groups_list_rows(job, first, end, true);
}

static void groups_sum_task(void *job, uint32_t first, uint32_t end) {
  FjGroups *groups = ((GroupsBuild *)job)->groups;
  uint32_t sum = groups->starts[first + 1];
  uint32_t largest = groups->largest;
  for (uint32_t g = first; g < end; g++) {
    largest = FJ_MAX(largest, groups->starts[g + 2]);
    groups->starts[g + 2] = sum += groups->starts[g + 2];
  }
  groups->largest = largest;
}

static void groups_list(GroupsBuild *build) {
  FjGroups *groups = build->groups;
  FjContext *context = groups->context;
  const uint32_t rows = groups->table->rows;
  if (!build->leaders) {
    build->leaders = fj_alloc(context, rows, sizeof *build->leaders);
    fj_parallel_rows(context, rows, 1, groups_find_leaders_task, build);
  }
  groups->group_limit = groups->key_count > 0 ? rows : 1;
  groups->starts = fj_alloc_zeroed(context, groups->group_limit + 2, sizeof *groups->starts);
  groups->members =
      fj_alloc_zeroed(context, (size_t)rows + FJ_MEMBER_PADDING, sizeof *groups->members);
  fj_parallel_rows(context, rows, FJ_IN_ORDER, groups_count_members_task, build);
  fj_parallel_rows(context, groups->group_limit, FJ_IN_ORDER, groups_sum_task, build);
  fj_parallel_rows(context, rows, FJ_IN_ORDER, groups_place_members_task, build);
}

bool fj_groups_build(FjContext *context, FjGroups *groups, const FjMatch *match, FjSide side,
                     const FjTable *table, bool listed) {
  *groups = (FjGroups){.context = context, .match = match, .side = side, .table = table};
  groups->largest = 1;
  for (uint32_t t = 0; t < match->term_count; t++) {
    if (fj_term_is_key(&match->terms[t]) && groups->key_count++ == 0)
      groups->key = &match->terms[t];
  }
  if (table->rows == 0) return fj_ok(context);
  GroupsBuild build = {.groups = groups, .least = INT64_MAX, .most = INT64_MIN};
  if (groups->key && !groups_build_direct(&build)) {
    build.leaders = fj_alloc(context, table->rows, sizeof *build.leaders);
    fj_groups_build_hashed(groups, build.leaders);
  }
  if (listed || groups->repeated || !groups->key) groups_list(&build);
  fj_free(context, build.leaders);
  groups->repeated = groups->largest > 1;
  return fj_ok(context);
}

void fj_groups_free(FjGroups *groups) {
  fj_free(groups->context, (void *)groups->direct);
  fj_free(groups->context, (void *)groups->slots);
  fj_free(groups->context, groups->starts);
  fj_free(groups->context, groups->members);
}
