#include "src/groups_hashed.h"

#include "src/hash.h"
#include "src/parallel.h"
#include "src/value.h"

enum { INSERT_WORK = 4 };

typedef struct HashedBuild {
  FjGroups *groups;
  uint32_t *leaders;
  atomic_bool repeated;
  atomic_uint last_leader;
} HashedBuild;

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
** data, so that the misses on the leaders overlap. */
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

void fj_groups_find_hashed(const FjGroups *groups, FjSide side, const FjTable *table,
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
  /* From a quarter to a half full. */
  groups->shift = (uint32_t)__builtin_clzll(rows) - 1;
  groups->slots =
      fj_alloc_zeroed(groups->context, (UINT64_MAX >> groups->shift) + 1, sizeof *groups->slots);
  HashedBuild build = {.groups = groups, .leaders = leaders};
  fj_parallel_rows(groups->context, rows, INSERT_WORK, groups_insert_hashed_task, &build);
  groups->group_limit = build.last_leader + 1;
  return !build.repeated;
}
