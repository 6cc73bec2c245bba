#include "src/index/hash_table.h"

#include "src/base/parallel.h"
#include "src/index/key_hash.h"
#include "src/storage/value.h"

enum { INSERT_WORK = 4, SWEPT_ROWS = 64, CACHED_BYTES = 1 << 19 };

typedef struct TableBuild {
  FjHashIndex *index;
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

FJ_INLINE bool table_same_keys(const FjHashIndex *index, FjSide side, const FjBatch *batch,
                               uint32_t row, uint32_t leader) {
  const FjTerm *term = index->key;
  for (uint32_t k = 0; k < index->key_count; k++, term++) {
    while (!fj_term_is_key(term)) term++;
    const FjColumn *build = &index->batch->columns[term->columns[index->side]];
    const FjValue a = fj_column_value(&batch->columns[term->columns[side]], row);
    const FjValue b = fj_column_value(build, leader);
    if (term->kind == FJ_TERM_NULLNESS ? (a.type == FJ_NULL) != (b.type == FJ_NULL)
                                       : !values_equal(a, b)) {
      return false;
    }
  }
  return true;
}

FJ_INLINE uint64_t table_slot(const FjHashIndex *index, uint64_t at) {
  return atomic_load_explicit(&index->slots[at], memory_order_relaxed);
}

FJ_INLINE uint64_t table_next_slot(const FjHashIndex *index, uint64_t at) {
  return (at + 1) & (UINT64_MAX >> index->shift);
}

/* The first slot from `at` that is empty or has the hash's tag. */
FJ_INLINE uint64_t table_seek(const FjHashIndex *index, uint64_t hash, uint64_t *at) {
  uint64_t slot = table_slot(index, *at);
  while (slot != 0 && slot >> 32 != (uint32_t)hash) {
    *at = table_next_slot(index, *at);
    slot = table_slot(index, *at);
  }
  return slot;
}

FJ_INLINE void table_hash_block(const FjHashIndex *index, FjSide side, const FjBatch *batch,
                                uint32_t first, uint32_t count, uint64_t *hashes) {
  fj_hash_keys(index->context, index->match, side, batch, first, count, hashes);
  const bool cached = (UINT64_MAX >> index->shift) < CACHED_BYTES / sizeof *index->slots;
  for (uint32_t i = 0; !cached && i < count; i++) {
    __builtin_prefetch((const void *)&index->slots[hashes[i] >> index->shift]);
  }
}

/* Whether each row that has a leader has its key. The leaders' keys are gathered first, so that the
** misses on them overlap. */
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

/* Finds each hash's first slot that is empty or has its tag. Most need one look, and each sweep
** moves the rest on by a slot. */
static void table_seek_block(const FjHashIndex *index, const uint64_t *restrict hashes,
                             uint32_t count, uint32_t *restrict found) {
  const uint64_t *slots = (const void *)index->slots; /* nobody writes to them now */
  const uint32_t shift = index->shift;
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

void fj_hash_table_find(const FjHashIndex *index, FjSide side, const FjBatch *batch, uint32_t first,
                        uint32_t count, uint32_t *found) {
  uint64_t hashes[FJ_BLOCK];
  table_hash_block(index, side, batch, first, count, hashes);
  table_seek_block(index, hashes, count, found);
  bool verified = true;
  for (const FjTerm *term = index->key; term < index->match->terms + index->match->term_count;
       term++) {
    if (!fj_term_is_key(term)) continue;
    const FjColumn own = fj_column_slice(&batch->columns[term->columns[side]], first, count);
    verified = verified && term->kind != FJ_TERM_NULLNESS &&
               table_verify(&own, &index->batch->columns[term->columns[index->side]], found);
  }
  /* Different keys seldom share a tag. When they do, each row is looked at by itself. */
  for (uint32_t i = 0; !verified && i < count; i++) {
    uint64_t at = hashes[i] >> index->shift;
    while (found[i] != FJ_NO_ROW && !table_same_keys(index, side, batch, first + i, found[i])) {
      at = table_next_slot(index, at);
      found[i] = (uint32_t)table_seek(index, hashes[i], &at) - 1;
    }
  }
}

bool fj_hash_table_have(const FjHashIndex *index, FjValue key) {
  const FjColumn *build = &index->batch->columns[index->key->columns[index->side]];
  const uint64_t hash = fj_hash_key(index->context, key);
  for (uint64_t at = hash >> index->shift;; at = table_next_slot(index, at)) {
    const uint64_t slot = table_seek(index, hash, &at);
    if (slot == 0) return false;
    if (values_equal(key, fj_column_value(build, (uint32_t)slot - 1))) return true;
  }
}

/* Returns the leader of the row's group, which is the row itself if its keys are new. */
FJ_INLINE uint32_t table_insert(FjHashIndex *index, uint64_t hash, uint32_t row) {
  for (uint64_t at = hash >> index->shift;;) {
    uint64_t slot = table_seek(index, hash, &at);
    if (slot == 0) {
      if (atomic_compare_exchange_weak_explicit(&index->slots[at], &slot, hash << 32 | (row + 1),
                                                memory_order_relaxed, memory_order_relaxed)) {
        return row;
      }
    } else if (table_same_keys(index, index->side, index->batch, row, (uint32_t)slot - 1)) {
      return (uint32_t)slot - 1;
    } else {
      at = table_next_slot(index, at);
    }
  }
}

static void table_insert_task(void *job, uint32_t first, uint32_t end) {
  TableBuild *build = job;
  FjHashIndex *index = build->index;
  bool repeated = false;
  uint32_t last = 0;
  for (; first < end; first += FJ_BLOCK) {
    const uint32_t count = FJ_MIN(FJ_BLOCK, end - first);
    uint64_t hashes[FJ_BLOCK];
    uint8_t eligible[FJ_BLOCK];
    table_hash_block(index, index->side, index->batch, first, count, hashes);
    const bool screened =
        fj_match_screen(index->match, index->side, index->batch, first, count, eligible);
    for (uint32_t i = 0, row = first; i < count; i++, row++) {
      const bool wanted = !screened || eligible[i];
      build->leaders[row] = wanted ? table_insert(index, hashes[i], row) : FJ_NO_ROW;
      repeated |= wanted && build->leaders[row] != row;
      last = build->leaders[row] == row ? row : last;
    }
  }
  if (repeated) atomic_store(&build->repeated, true);
  for (uint32_t known = atomic_load(&build->last_leader); known < last;) {
    if (atomic_compare_exchange_weak(&build->last_leader, &known, last)) break;
  }
}

bool fj_hash_table_build(FjHashIndex *index, uint32_t *leaders) {
  const uint32_t rows = index->batch->rows;
  /* From a quarter to a half full, or half that while it would still stay in the cache. */
  index->shift =
      (uint32_t)__builtin_clzll(rows) - (rows < CACHED_BYTES / sizeof *index->slots / 4 ? 2 : 1);
  index->slots = fj_parallel_alloc_zeroed(index->context, (UINT64_MAX >> index->shift) + 1,
                                          sizeof *index->slots);
  TableBuild build = {.index = index, .leaders = leaders};
  fj_parallel_rows(index->context, rows, INSERT_WORK, table_insert_task, &build);
  index->group_limit = build.last_leader + 1;
  return !build.repeated;
}
