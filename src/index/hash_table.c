#include "src/index/hash_table.h"

#include "src/base/parallel.h"
#include "src/index/key_hash.h"
#include "src/storage/value.h"

enum { INSERT_WORK = 4, SWEPT_ROWS = 64, CACHED_BYTES = 1 << 19 };

typedef struct HashedBuild {
  FjGroups *groups;
  uint32_t *leaders;
  atomic_bool repeated;
  atomic_uint last_leader;
} HashedBuild;

FJ_INLINE uint64_t bytes_differ_at(const uint8_t *a, const uint8_t *b, size_t at, size_t size) {
  return fj_load_word(a + at, size) ^ fj_load_word(b + at, size);
}

/* Short keys are common, and loads that may overlap compare them sooner than a call. */
FJ_INLINE bool bytes_equal(const uint8_t *a, const uint8_t *b, size_t size) {
  if (size < 4 || size > 32) return memcmp(a, b, size) == 0;
  if (size < 8) return !(bytes_differ_at(a, b, 0, 4) | bytes_differ_at(a, b, size - 4, 4));
  uint64_t differ = bytes_differ_at(a, b, 0, 8) | bytes_differ_at(a, b, size - 8, 8);
  if (size > 16) differ |= bytes_differ_at(a, b, 8, 8) | bytes_differ_at(a, b, size - 16, 8);
  return !differ;
}

FJ_INLINE bool values_equal(FjValue a, FjValue b) {
  if (a.type != b.type || a.type == FJ_REAL) return fj_compare(a, b) == 0;
  if (!fj_is(a, FJ_STRINGS)) return a.integer == b.integer;
  return a.size == b.size && bytes_equal(a.bytes, b.bytes, a.size);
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
  const bool cached = (UINT64_MAX >> groups->shift) < CACHED_BYTES / sizeof *groups->slots;
  for (uint32_t i = 0; !cached && i < count; i++) {
    __builtin_prefetch((const void *)&groups->slots[hashes[i] >> groups->shift]);
  }
}

/* Whether each row that has a leader has its key. The leaders' keys are gathered first, so that the
** misses on them overlap. */
static bool groups_verify(const FjColumn *column, const FjColumn *built, const uint32_t *leaders) {
  const FjColumn own = *column;
  FjCell cells[FJ_BLOCK];
  uint8_t types[FJ_BLOCK];
  const FjTypeSet seen = own.seen | fj_column_gather_cells(cells, types, built, leaders, own.rows);
  const FjColumn theirs = {.types = types, .cells = cells, .bytes = built->bytes};
  for (uint32_t i = 0; (seen & FJ_STRINGS) && built->bytes_used > CACHED_BYTES && i < own.rows;
       i++) {
    __builtin_prefetch(built->bytes + (types[i] & FJ_STRINGS ? cells[i].span.offset : 0));
  }
  uint8_t wrong = 0;
  if (!(seen & ~(FJ_INTEGER | FJ_INSTANT | FJ_NULL))) {
    for (uint32_t i = 0; i < own.rows; i++) {
      wrong |= (leaders[i] != FJ_NO_ROW) &
               ((types[i] != own.types[i]) | (cells[i].integer != own.cells[i].integer));
    }
  } else if (own.seen == FJ_TEXT && built->seen == FJ_TEXT) {
    for (uint32_t i = 0; i < own.rows; i++) {
      wrong |=
          leaders[i] != FJ_NO_ROW && !values_equal(fj_cell_value(FJ_TEXT, own.cells[i], own.bytes),
                                                   fj_cell_value(FJ_TEXT, cells[i], theirs.bytes));
    }
  } else {
    for (uint32_t i = 0; i < own.rows; i++) {
      wrong |= leaders[i] != FJ_NO_ROW &&
               !values_equal(fj_column_value(&own, i), fj_column_value(&theirs, i));
    }
  }
  return !wrong;
}

/* Finds each hash's first slot that is empty or has its tag. Most need one look, and each sweep
** moves the rest on by a slot. */
static void groups_seek_block(const FjGroups *groups, const uint64_t *restrict hashes,
                              uint32_t count, uint32_t *restrict found) {
  const uint64_t *slots = (const void *)groups->slots; /* nobody writes to them now */
  const uint32_t shift = groups->shift;
  for (uint32_t first = 0; first < count; first += SWEPT_ROWS) {
    uint64_t looking = 0;
    for (uint32_t i = FJ_MIN(count, first + SWEPT_ROWS); i-- > first;) {
      const uint64_t slot = slots[hashes[i] >> shift];
      found[i] = (uint32_t)slot - 1;
      looking = looking * 2 + ((slot != 0) & (slot >> 32 != (uint32_t)hashes[i]));
    }
    for (uint32_t step = 1; looking; step++) {
      for (uint64_t rest = looking; rest; rest &= rest - 1) {
        const uint32_t bit = (uint32_t)__builtin_ctzll(rest);
        const uint64_t hash = hashes[first + bit];
        const uint64_t slot = slots[((hash >> shift) + step) & (UINT64_MAX >> shift)];
        found[first + bit] = (uint32_t)slot - 1;
        looking ^= (uint64_t)((slot == 0) | (slot >> 32 == (uint32_t)hash)) << bit;
      }
    }
  }
}

void fj_groups_find_hashed(const FjGroups *groups, FjSide side, const FjTable *table,
                           uint32_t first, uint32_t count, uint32_t *found) {
  uint64_t hashes[FJ_BLOCK];
  groups_hash_block(groups, side, table, first, count, hashes);
  groups_seek_block(groups, hashes, count, found);
  bool verified = true;
  for (const FjTerm *term = groups->key; term < groups->match->terms + groups->match->term_count;
       term++) {
    if (!fj_term_is_key(term)) continue;
    const FjColumn own = fj_column_slice(&table->columns[term->columns[side]], first, count);
    verified = verified && term->kind != FJ_TERM_NULLNESS &&
               groups_verify(&own, &groups->table->columns[term->columns[groups->side]], found);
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

bool fj_groups_have_hashed(const FjGroups *groups, FjValue key) {
  const FjColumn *built = &groups->table->columns[groups->key->columns[groups->side]];
  const uint64_t hash = fj_hash_key(groups->context, key);
  for (uint64_t at = hash >> groups->shift;; at = groups_next_slot(groups, at)) {
    const uint64_t slot = groups_seek(groups, hash, &at);
    if (slot == 0) return false;
    if (values_equal(key, fj_column_value(built, (uint32_t)slot - 1))) return true;
  }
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
  HashedBuild *build = job;
  FjGroups *groups = build->groups;
  bool repeated = false;
  uint32_t last = 0;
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
      last = build->leaders[row] == row ? row : last;
    }
  }
  if (repeated) atomic_store(&build->repeated, true);
  for (uint32_t known = atomic_load(&build->last_leader); known < last;) {
    if (atomic_compare_exchange_weak(&build->last_leader, &known, last)) break;
  }
}

bool fj_groups_build_hashed(FjGroups *groups, uint32_t *leaders) {
  const uint32_t rows = groups->table->rows;
  /* From a quarter to a half full, or half that while it would still stay in the cache. */
  groups->shift =
      (uint32_t)__builtin_clzll(rows) - (rows < CACHED_BYTES / sizeof *groups->slots / 4 ? 2 : 1);
  groups->slots =
      fj_alloc_zeroed(groups->context, (UINT64_MAX >> groups->shift) + 1, sizeof *groups->slots);
  HashedBuild build = {.groups = groups, .leaders = leaders};
  fj_parallel_rows(groups->context, rows, INSERT_WORK, groups_insert_hashed_task, &build);
  groups->group_limit = build.last_leader + 1;
  return !build.repeated;
}
