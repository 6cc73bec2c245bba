#include "src/index/hash_table.h"

#include "src/base/parallel.h"

enum { INSERT_WORK = 4, SWEPT_ROWS = 64, CACHED_BYTES = 1 << 19 };

typedef struct TableBuild {
  FjHashTable *table;
  uint32_t *leaders;
  atomic_bool repeated;
  atomic_uint last_leader;
} TableBuild;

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

FJ_INLINE bool table_same_keys(const FjHashTable *table, FjSide side, const FjBatch *batch,
                               uint32_t row, uint32_t leader) {
  const FjTerm *term = table->keys.first;
  for (uint32_t k = 0; k < table->keys.count; k++, term++) {
    while (!fj_term_is_key(term)) term++;
    const FjColumn *build = fj_build_key(&table->keys, term);
    const FjValue a = fj_column_value(&batch->columns[term->columns[side]], row);
    const FjValue b = fj_column_value(build, leader);
    if (term->kind == FJ_TERM_NULLNESS ? (a.type == FJ_NULL) != (b.type == FJ_NULL)
                                       : !values_equal(a, b)) {
      return false;
    }
  }
  return true;
}

FJ_INLINE uint64_t table_slot(const FjHashTable *table, uint64_t at) {
  return atomic_load_explicit(&table->slots[at], memory_order_relaxed);
}

FJ_INLINE uint64_t table_next_slot(const FjHashTable *table, uint64_t at) {
  return (at + 1) & (UINT64_MAX >> table->shift);
}

/* The first slot from `at` that is empty or has the hash's tag. */
FJ_INLINE uint64_t table_seek(const FjHashTable *table, uint64_t hash, uint64_t *at) {
  uint64_t slot = table_slot(table, *at);
  while (slot != 0 && slot >> 32 != (uint32_t)hash) {
    *at = table_next_slot(table, *at);
    slot = table_slot(table, *at);
  }
  return slot;
}

FJ_INLINE void table_hash_block(const FjHashTable *table, FjSide side, const FjBatch *batch,
                                uint32_t first, uint32_t count, FjShortKey *short_keys,
                                uint64_t *hashes) {
  if (table->short_keys) {
    const FjColumn *column = &batch->columns[table->keys.first->columns[side]];
    fj_hash_short_keys(table->context, fj_column_slice(column, first, count), short_keys, hashes);
  } else {
    fj_hash_keys(table->context, table->keys.match, side, batch, first, count, hashes);
  }
  const bool cached = (UINT64_MAX >> table->shift) < CACHED_BYTES / sizeof *table->slots;
  for (uint32_t i = 0; !cached && i < count; i++) {
    __builtin_prefetch((const void *)&table->slots[hashes[i] >> table->shift]);
  }
}

/* Whether each row's key equals that of the leader, if any, that its tag has found. The leaders'
** keys are gathered first, so that the cache misses on them overlap. */
static bool table_verify(const FjColumn *column, const FjColumn *build, const uint32_t *leaders) {
  const FjColumn own = *column;
  FjCell cells[FJ_BLOCK];
  uint8_t types[FJ_BLOCK];
  const FjTypeSet seen = own.seen | fj_column_gather_cells(cells, types, build, leaders, own.rows);
  const FjColumn theirs = {.types = types, .cells = cells, .bytes = build->bytes};
  for (uint32_t i = 0; (seen & FJ_STRINGS) && build->bytes_used > CACHED_BYTES && i < own.rows;
       i++) {
    __builtin_prefetch(build->bytes + (types[i] & FJ_STRINGS ? cells[i].span.offset : 0));
  }
  uint8_t wrong = 0;
  if (!(seen & ~(FJ_INTEGER | FJ_INSTANT | FJ_NULL))) {
    for (uint32_t i = 0; i < own.rows; i++) {
      wrong |= (leaders[i] != FJ_NO_ROW) &
               ((types[i] != own.types[i]) | (cells[i].integer != own.cells[i].integer));
    }
  } else if (own.seen == FJ_TEXT && build->seen == FJ_TEXT) {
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

static bool table_verify_short(const FjHashTable *table, const FjShortKey *keys, uint32_t count,
                               const uint32_t *leaders) {
  const FjShortKey *theirs = table->short_keys;
  uint64_t wrong = 0;
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t present = -(uint64_t)(leaders[i] != FJ_NO_ROW);
    const FjShortKey other = theirs[leaders[i] & present];
    wrong |= ((keys[i].head ^ other.head) | (keys[i].tail ^ other.tail)) & present;
  }
  return !wrong;
}

/* Finds each hash's first slot that is empty or has its tag. Most need one look, and each sweep
** moves the rest on by a slot. */
static void table_seek_block(const FjHashTable *table, const uint64_t *restrict hashes,
                             uint32_t count, uint32_t *restrict found) {
  const uint64_t *slots = (const void *)table->slots; /* nobody writes to them now */
  const uint32_t shift = table->shift;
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

void fj_hash_table_find(const FjHashTable *table, FjSide side, const FjBatch *batch, uint32_t first,
                        uint32_t count, uint32_t *found) {
  uint64_t hashes[FJ_BLOCK];
  FjShortKey short_keys[FJ_BLOCK];
  const bool is_short = table->short_keys != NULL;
  table_hash_block(table, side, batch, first, count, short_keys, hashes);
  table_seek_block(table, hashes, count, found);
  bool verified = !is_short || table_verify_short(table, short_keys, count, found);
  const FjTerm *term = table->keys.first;
  for (uint32_t k = 0; !is_short && k < table->keys.count; k++, term++) {
    while (!fj_term_is_key(term)) term++;
    const FjColumn own = fj_column_slice(&batch->columns[term->columns[side]], first, count);
    verified = verified && term->kind != FJ_TERM_NULLNESS &&
               table_verify(&own, fj_build_key(&table->keys, term), found);
  }
  /* Different keys seldom share a tag. When they do, each row is looked at by itself. */
  for (uint32_t i = 0; !verified && i < count; i++) {
    uint64_t at = hashes[i] >> table->shift;
    while (found[i] != FJ_NO_ROW && !table_same_keys(table, side, batch, first + i, found[i])) {
      at = table_next_slot(table, at);
      found[i] = (uint32_t)table_seek(table, hashes[i], &at) - 1;
    }
  }
}

static uint64_t table_hash_value(const FjHashTable *table, FjValue key) {
  if (!table->short_keys) return fj_hash_key(table->context, key);
  uint8_t type = (uint8_t)key.type;
  FjCell cell = {.span = {0, key.size}};
  const FjColumn alone = {&type, &cell, key.type == FJ_TEXT ? (uint8_t *)key.bytes : NULL,
                          .rows = 1};
  FjShortKey unused;
  uint64_t hash = 0;
  fj_hash_short_keys(table->context, alone, &unused, &hash);
  return hash;
}

bool fj_hash_table_have(const FjHashTable *table, FjValue key) {
  const FjColumn *build = fj_build_key(&table->keys, table->keys.first);
  const uint64_t hash = table_hash_value(table, key);
  for (uint64_t at = hash >> table->shift;; at = table_next_slot(table, at)) {
    const uint64_t slot = table_seek(table, hash, &at);
    if (slot == 0) return false;
    if (values_equal(key, fj_column_value(build, (uint32_t)slot - 1))) return true;
  }
}

/* Returns the leader of the row's group, which is the row itself if its keys are new. */
FJ_INLINE uint32_t table_insert(FjHashTable *table, uint64_t hash, uint32_t row) {
  for (uint64_t at = hash >> table->shift;;) {
    uint64_t slot = table_seek(table, hash, &at);
    if (slot == 0) {
      if (atomic_compare_exchange_weak_explicit(&table->slots[at], &slot, hash << 32 | (row + 1),
                                                memory_order_relaxed, memory_order_relaxed)) {
        return row;
      }
    } else if (table_same_keys(table, table->keys.side, table->keys.batch, row,
                               (uint32_t)slot - 1)) {
      return (uint32_t)slot - 1;
    } else {
      at = table_next_slot(table, at);
    }
  }
}

static void table_insert_task(void *job, uint32_t first, uint32_t end) {
  TableBuild *build = job;
  FjHashTable *table = build->table;
  const FjBuildKeys *keys = &table->keys;
  bool repeated = false;
  uint32_t last = 0;
  for (; first < end; first += FJ_BLOCK) {
    const uint32_t count = FJ_MIN(FJ_BLOCK, end - first);
    uint64_t hashes[FJ_BLOCK];
    uint8_t eligible[FJ_BLOCK];
    FjShortKey *short_keys = table->short_keys ? table->short_keys + first : NULL;
    table_hash_block(table, keys->side, keys->batch, first, count, short_keys, hashes);
    const bool screened =
        fj_match_screen(keys->match, keys->side, keys->batch, first, count, eligible);
    for (uint32_t i = 0, row = first; i < count; i++, row++) {
      const bool wanted = !screened || eligible[i];
      build->leaders[row] = wanted ? table_insert(table, hashes[i], row) : FJ_NO_ROW;
      repeated |= wanted && build->leaders[row] != row;
      last = build->leaders[row] == row ? row : last;
    }
  }
  if (repeated) atomic_store(&build->repeated, true);
  for (uint32_t known = atomic_load(&build->last_leader); known < last;) {
    if (atomic_compare_exchange_weak(&build->last_leader, &known, last)) break;
  }
}

static bool table_has_short_keys(const FjHashTable *table) {
  const FjColumn keys = *fj_build_key(&table->keys, table->keys.first);
  if (table->keys.count > 1 || table->keys.first->kind == FJ_TERM_NULLNESS ||
      (keys.seen & ~FJ_NULL) != FJ_TEXT ||
      keys.rows * sizeof(FjShortKey) > fj_budget(table->context, FJ_SHARE_BATCH)) {
    return false;
  }
  uint32_t longest = 0;
  for (uint32_t row = 0; row < keys.rows; row++)
    longest = FJ_MAX(longest, keys.cells[row].span.size);
  return longest <= FJ_SHORT_KEY_BYTES;
}

bool fj_hash_table_build(FjHashTable *table, uint32_t *leaders) {
  const uint32_t rows = table->keys.batch->rows;
  assert(rows > 0 && table->keys.count > 0);
  /* From a quarter to a half full, or half that while it would still stay in the cache. */
  table->shift =
      (uint32_t)__builtin_clzll(rows) - (rows < CACHED_BYTES / sizeof *table->slots / 4 ? 2 : 1);
  table->slots = fj_parallel_alloc_zeroed(table->context, (UINT64_MAX >> table->shift) + 1,
                                          sizeof *table->slots);
  if (table_has_short_keys(table)) {
    fj_count_path(table->context, FJ_PATH_SHORT_KEYS);
    table->short_keys = fj_alloc(table->context, rows, sizeof *table->short_keys);
  }
  TableBuild build = {.table = table, .leaders = leaders};
  fj_parallel_rows(table->context, rows, INSERT_WORK, table_insert_task, &build);
  table->last_leader = build.last_leader;
  return !build.repeated;
}
