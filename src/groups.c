#include "src/groups.h"

#include "src/hash.h"
#include "src/machine.h"
#include "src/parallel.h"
#include "src/value.h"

enum {
  DIRECT_SLOTS_PER_ROW = 4,
  DIRECT_SPARE_SLOTS = 256,
  INSERT_WORK = 4,
  LIST_LOOKAHEAD = 16,
  CACHED_SLOTS = 1 << 16 /* an array no larger than this needs no prefetching */
};

typedef struct GroupsBuild {
  FjGroups *groups;
  uint32_t *leaders; /* of each built row */
  int64_t least, most;
  atomic_uint inserted, filled;
} GroupsBuild;

FJ_INLINE bool values_equal(FjValue a, FjValue b) {
  if (a.type != b.type || a.type == FJ_REAL) return fj_compare(a, b) == 0;
  if (!fj_is(a, FJ_STRINGS)) return a.integer == b.integer;
  if (a.size != b.size) return false;
  /* Short keys are common, and two loads that may overlap compare them sooner than a call. */
  if (a.size >= 8 && a.size <= 16)
    return !memcmp(a.bytes, b.bytes, 8) & !memcmp(a.bytes + a.size - 8, b.bytes + a.size - 8, 8);
  if (a.size >= 4 && a.size < 8)
    return !memcmp(a.bytes, b.bytes, 4) & !memcmp(a.bytes + a.size - 4, b.bytes + a.size - 4, 4);
  return memcmp(a.bytes, b.bytes, a.size) == 0;
}

FJ_INLINE bool groups_same_keys(const FjGroups *groups, FjSide side, const FjTable *table,
                                uint32_t row, uint32_t leader) {
  const FjTerm *term = groups->key;
  for (uint32_t k = 0; k < groups->key_count; k++, term++) {
    while (!fj_term_is_key(term)) term++;
    const FjColumn *built = &groups->table->columns[term->columns[groups->side]];
    const FjValue a = fj_column_value(&table->columns[term->columns[side]], row);
    const FjValue b = fj_column_value(built, leader);
    if (term->kind == FJ_TERM_NULLNESS ? (a.type == FJ_NULL) != (b.type == FJ_NULL)
                                       : !values_equal(a, b)) {
      return false;
    }
  }
  return true;
}

FJ_INLINE uint64_t groups_slot(const FjGroups *groups, uint64_t at) {
  return atomic_load_explicit(&groups->slots[at], memory_order_relaxed);
}

FJ_INLINE uint64_t groups_next_slot(const FjGroups *groups, uint64_t at) {
  return (at + 1) & (UINT64_MAX >> groups->shift);
}

/* The first slot from `at` that is empty or has the hash's tag. */
FJ_INLINE uint64_t groups_seek(const FjGroups *groups, uint64_t hash, uint64_t *at) {
  uint64_t slot = groups_slot(groups, *at);
  while (slot != 0 && slot >> 32 != (uint32_t)hash) {
    *at = groups_next_slot(groups, *at);
    slot = groups_slot(groups, *at);
  }
  return slot;
}

FJ_INLINE void groups_hash_block(const FjGroups *groups, FjSide side, const FjTable *table,
                                 uint32_t first, uint32_t count, uint64_t *hashes) {
  fj_hash_keys(groups->context, groups->match, side, table, first, count, hashes);
  for (uint32_t i = 0; i < count; i++) {
    __builtin_prefetch((const void *)&groups->slots[hashes[i] >> groups->shift]);
  }
}

/* Whether each listed row's key equals its leader's. The loop has no branch that depends on the
 *data,
 ** so that the misses on the leaders overlap. */
static bool groups_verify(const FjColumn *own, const FjColumn *built, const uint32_t *leaders,
                          const uint8_t *listed, uint32_t count) {
  bool same = true;
  if (built->seen == FJ_INTEGER && own->seen == FJ_INTEGER) {
    for (uint32_t k = 0; k < count; k++) {
      same &= own->cells[listed[k]].integer == built->cells[leaders[listed[k]]].integer;
    }
    return same;
  }
  FjCell cells[FJ_BLOCK];
  uint8_t types[FJ_BLOCK];
  for (uint32_t k = 0; k < count; k++) {
    cells[k] = built->cells[leaders[listed[k]]];
    types[k] = built->seen == FJ_TEXT ? FJ_TEXT : built->types[leaders[listed[k]]];
    if (types[k] & FJ_STRINGS) __builtin_prefetch(built->bytes + cells[k].span.offset);
  }
  const FjColumn gathered = {.types = types, .cells = cells, .bytes = built->bytes};
  for (uint32_t k = 0; k < count; k++) {
    same &= values_equal(fj_column_value(own, listed[k]), fj_column_value(&gathered, k));
  }
  return same;
}

static void groups_find_hashed(const FjGroups *groups, FjSide side, const FjTable *table,
                               uint32_t first, uint32_t count, uint32_t *found) {
  uint64_t hashes[FJ_BLOCK];
  uint8_t listed[FJ_BLOCK];
  groups_hash_block(groups, side, table, first, count, hashes);
  for (uint32_t i = 0; i < count; i++) listed[i] = (uint8_t)i;
  /* Each sweep moves the rows still looking on by one slot. */
  for (uint32_t step = 0, looking = count; looking > 0; step++) {
    const uint32_t before = looking;
    looking = 0;
    for (uint32_t k = 0; k < before; k++) {
      const uint8_t i = listed[k];
      const uint64_t slot =
          groups_slot(groups, groups_next_slot(groups, (hashes[i] >> groups->shift) + step - 1));
      found[i] = (uint32_t)slot - 1;
      listed[looking] = i;
      looking += (slot != 0) & (slot >> 32 != (uint32_t)hashes[i]);
    }
  }
  uint32_t hits = 0;
  for (uint32_t i = 0; i < count; i++) {
    listed[hits] = (uint8_t)i;
    hits += found[i] != FJ_NO_ROW;
  }
  bool verified = true;
  for (const FjTerm *term = groups->key; term < groups->match->terms + groups->match->term_count;
       term++) {
    if (!fj_term_is_key(term)) continue;
    const FjColumn own = fj_column_slice(&table->columns[term->columns[side]], first, count);
    verified = verified && term->kind != FJ_TERM_NULLNESS &&
               groups_verify(&own, &groups->table->columns[term->columns[groups->side]], found,
                             listed, hits);
  }
  /* Different keys seldom share a tag. When they do, each row is looked at by itself. */
  for (uint32_t i = 0; !verified && i < count; i++) {
    uint64_t at = hashes[i] >> groups->shift;
    while (found[i] != FJ_NO_ROW && !groups_same_keys(groups, side, table, first + i, found[i])) {
      at = groups_next_slot(groups, at);
      found[i] = (uint32_t)groups_seek(groups, hashes[i], &at) - 1;
    }
  }
}

FJ_INLINE uint64_t groups_direct_index(const FjGroups *groups, int64_t key) {
  return FJ_MIN((uint64_t)key - (uint64_t)groups->least, groups->span);
}

static void groups_find_direct(const FjGroups *groups, const FjColumn *column, uint32_t first,
                               uint32_t count, uint32_t *restrict found) {
  const FjGroups local = *groups;
  const FjCell *cells = column->cells + first;
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t at = groups_direct_index(&local, cells[i].integer);
    found[i] = atomic_load_explicit(&local.direct[at], memory_order_relaxed) - 1;
  }
  for (uint32_t i = 0; column->seen != FJ_INTEGER && i < count; i++) {
    if (column->types[first + i] == FJ_INTEGER) continue;
    const FjValue value = fj_column_value(column, first + i);
    const int64_t whole = value.type == FJ_REAL ? fj_as_integer(value) : 0;
    const bool integral = fj_compare(value, fj_integer(whole)) == 0;
    found[i] = integral ? local.direct[groups_direct_index(&local, whole)] - 1 : FJ_NO_ROW;
  }
}

static void groups_find_side(const FjGroups *groups, FjSide side, const FjTable *table,
                             uint32_t first, uint32_t count, uint32_t *found) {
  if (groups->direct) {
    groups_find_direct(groups, &table->columns[groups->key->columns[side]], first, count, found);
  } else if (groups->slots) {
    groups_find_hashed(groups, side, table, first, count, found);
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

/* Returns the leader of the row's group, which is the row itself if its keys are new. */
FJ_INLINE uint32_t groups_insert_hashed(FjGroups *groups, uint64_t hash, uint32_t row) {
  for (uint64_t at = hash >> groups->shift;;) {
    uint64_t slot = groups_seek(groups, hash, &at);
    if (slot == 0) {
      if (atomic_compare_exchange_weak_explicit(&groups->slots[at], &slot, hash << 32 | (row + 1),
                                                memory_order_relaxed, memory_order_relaxed)) {
        return row;
      }
    } else if (groups_same_keys(groups, groups->side, groups->table, row, (uint32_t)slot - 1)) {
      return (uint32_t)slot - 1;
    } else {
      at = groups_next_slot(groups, at);
    }
  }
}

static void groups_insert_hashed_task(void *job, uint32_t first, uint32_t end) {
  const GroupsBuild *build = job;
  FjGroups *groups = build->groups;
  bool repeated = false;
  for (; first < end; first += FJ_BLOCK) {
    const uint32_t count = FJ_MIN(FJ_BLOCK, end - first);
    uint64_t hashes[FJ_BLOCK];
    uint8_t eligible[FJ_BLOCK];
    groups_hash_block(groups, groups->side, groups->table, first, count, hashes);
    const bool screened =
        fj_match_screen(groups->match, groups->side, groups->table, first, count, eligible);
    for (uint32_t i = 0, row = first; i < count; i++, row++) {
      const bool wanted = !screened || eligible[i];
      build->leaders[row] = wanted ? groups_insert_hashed(groups, hashes[i], row) : FJ_NO_ROW;
      repeated |= wanted && build->leaders[row] != row;
    }
  }
  if (repeated) atomic_store(&groups->repeated, true);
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

static void groups_build_hashed(GroupsBuild *build) {
  FjGroups *groups = build->groups;
  const uint32_t rows = groups->table->rows;
  /* From a quarter to a half full. */
  groups->shift = (uint32_t)__builtin_clzll(rows) - 1;
  groups->slots =
      fj_alloc_zeroed(groups->context, (UINT64_MAX >> groups->shift) + 1, sizeof *groups->slots);
  build->leaders = fj_alloc(groups->context, rows, sizeof *build->leaders);
  fj_parallel_rows(groups->context, rows, INSERT_WORK, groups_insert_hashed_task, build);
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
  groups->members = fj_alloc(context, (size_t)rows + FJ_MEMBER_PADDING, sizeof *groups->members);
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
  if (groups->key && !groups_build_direct(&build)) groups_build_hashed(&build);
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
