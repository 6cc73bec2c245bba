#include "src/index/interner.h"

#include "src/base/parallel.h"
#include "src/index/key_hash.h"

enum {
  HALF = 32, /* bits of a slot */
  FIRST_SLOT_BITS = 4,
  MOST_GRID_BITS = 16,
  CELLS_PER_PAIR = 4,   /* in a new grid, for each pair of the batch that first uses it */
  CACHED_SLOT_BITS = 13 /* a table no larger than this needs no prefetching */
};

static uint32_t interner_home(const FjInterner *interner, uint64_t hash) {
  return (uint32_t)(hash >> (2 * HALF - interner->slot_bits));
}

/* Makes room for `more` values, with the table at most half full. A slot has enough of its hash to
** find its home in a larger table. */
static bool interner_reserve(FjContext *context, FjInterner *interner, uint32_t more) {
  uint64_t *old = interner->slots;
  const uint32_t old_count = old ? UINT32_C(1) << interner->slot_bits : 0;
  const uint64_t needed = 2 * ((uint64_t)interner->values.rows + more);
  if (needed <= old_count) return true;
  uint32_t bits = FIRST_SLOT_BITS;
  while (UINT64_C(1) << bits < needed) bits++;
  uint64_t *slots = fj_parallel_alloc_zeroed(context, (size_t)1 << bits, sizeof *slots);
  if (!slots) return false;
  interner->slots = slots;
  interner->slot_bits = bits;
  const uint32_t mask = (UINT32_C(1) << bits) - 1;
  for (uint32_t s = 0; s < old_count; s++) {
    if (s % FJ_BLOCK == 0 && !fj_tick(context, 0, FJ_BLOCK)) break;
    if (old[s] == 0) continue;
    uint32_t at = interner_home(interner, old[s]);
    while (slots[at] != 0) at = (at + 1) & mask;
    slots[at] = old[s];
  }
  fj_free(context, old);
  return fj_ok(context);
}

/* Most keys are short, and two loads that may overlap compare those without a call. */
FJ_INLINE bool interner_same_bytes(const uint8_t *a, const uint8_t *b, uint32_t size) {
  if (size >= 8 && size <= 16) {
    return fj_load_word(a, 8) == fj_load_word(b, 8) &&
           fj_load_word(a + size - 8, 8) == fj_load_word(b + size - 8, 8);
  }
  if (size >= 4 && size < 8) {
    return fj_load_word(a, 4) == fj_load_word(b, 4) &&
           fj_load_word(a + size - 4, 4) == fj_load_word(b + size - 4, 4);
  }
  return memcmp(a, b, size) == 0;
}

FJ_INLINE bool interner_has_at(const FjColumn *values, uint32_t number, FjValue value) {
  if (values->types[number] != value.type) return false;
  const FjCell cell = values->cells[number];
  if (!fj_is(value, FJ_STRINGS)) return cell.integer == value.integer;
  return cell.span.size == value.size &&
         interner_same_bytes(values->bytes + cell.span.offset, value.bytes, value.size);
}

/* Asks for the slots and then for their values, so that the cache misses of a block overlap. */
static void interner_prefetch(const FjInterner *interner, const uint64_t *hashes, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    __builtin_prefetch(&interner->slots[interner_home(interner, hashes[i])]);
  }
  const FjColumn *values = &interner->values;
  uint32_t likely[FJ_BLOCK];
  uint32_t found = 0;
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t slot = interner->slots[interner_home(interner, hashes[i])];
    likely[found] = (uint32_t)slot - 1;
    found += slot != 0 && (slot ^ hashes[i]) >> HALF == 0;
  }
  for (uint32_t i = 0; i < found; i++) __builtin_prefetch(&values->cells[likely[i]]);
  for (uint32_t i = 0; i < found; i++) {
    if (values->types[likely[i]] & FJ_STRINGS) {
      __builtin_prefetch(values->bytes + values->cells[likely[i]].span.offset);
    }
  }
}

static bool interner_look_up(FjContext *context, FjInterner *interner, FjSelection from,
                             uint32_t first, uint32_t count, uint32_t *numbers) {
  FjCell cells[FJ_BLOCK];
  uint8_t types[FJ_BLOCK];
  uint64_t hashes[FJ_BLOCK];
  if (!interner_reserve(context, interner, count)) return false;
  const FjColumn view = fj_selection_view(from, first, count, cells, types);
  fj_hash_column(context, view, hashes);
  if (interner->slot_bits > CACHED_SLOT_BITS) interner_prefetch(interner, hashes, count);
  uint64_t *slots = interner->slots;
  const uint32_t mask = (UINT32_C(1) << interner->slot_bits) - 1;
  for (uint32_t i = 0; i < count; i++) {
    const FjValue value = fj_column_value(&view, i);
    uint32_t at = interner_home(interner, hashes[i]);
    while (slots[at] != 0 &&
           ((slots[at] ^ hashes[i]) >> HALF != 0 ||
            !interner_has_at(&interner->values, (uint32_t)slots[at] - 1, value))) {
      at = (at + 1) & mask;
    }
    if (slots[at] == 0) {
      if (!fj_column_append(context, &interner->values, value)) return false;
      slots[at] = hashes[i] >> HALF << HALF | interner->values.rows;
    }
    numbers[i] = (uint32_t)slots[at] - 1;
  }
  return true;
}

static bool interner_recall(FjContext *context, FjInterner *interner, const uint32_t *rows,
                            uint32_t count, uint32_t *numbers) {
  const uint32_t padding = interner->remembered->rows;
  uint32_t *known = interner->numbers;
  uint32_t unknown[FJ_BLOCK];
  uint32_t unknown_count = 0;
  uint32_t greatest = 0;
#pragma GCC unroll 4
  for (uint32_t i = 0; i < count; i++) {
    numbers[i] = known[FJ_MIN(rows[i], padding)] - 1;
    greatest = FJ_MAX(greatest, numbers[i]);
  }
  if (greatest != UINT32_MAX) return true;
  for (uint32_t i = 0; i < count; i++) {
    unknown[unknown_count] = rows[i];
    unknown_count += numbers[i] == UINT32_MAX;
  }
  const FjSelection from = {interner->remembered, .rows = unknown};
  if (!interner_look_up(context, interner, from, 0, unknown_count, numbers)) return false;
  for (uint32_t i = 0; i < unknown_count; i++) known[FJ_MIN(unknown[i], padding)] = numbers[i] + 1;
  for (uint32_t i = 0; i < count; i++) numbers[i] = known[FJ_MIN(rows[i], padding)] - 1;
  return true;
}

bool fj_intern(FjContext *context, FjInterner *interner, FjSelection from, uint32_t first,
               uint32_t count, uint32_t *numbers) {
  if (from.lasting && !interner->remembered) {
    interner->remembered = from.column;
    interner->numbers =
        fj_parallel_alloc_zeroed(context, (size_t)from.column->rows + 1, sizeof *numbers);
  }
  const bool recalls = from.lasting && from.rows && from.column == interner->remembered;
  for (uint32_t done = 0; done < count && fj_tick(context, 0, FJ_BLOCK); done += FJ_BLOCK) {
    const uint32_t rows = FJ_MIN(FJ_BLOCK, count - done);
    if (recalls) {
      interner_recall(context, interner, from.rows + first + done, rows, numbers + done);
    } else {
      interner_look_up(context, interner, from, first + done, rows, numbers + done);
    }
  }
  return fj_ok(context);
}

uint64_t fj_interner_bytes(const FjInterner *interner) {
  /* The table is from a quarter to half full. */
  enum { BYTES_PER_VALUE = FJ_BYTES_PER_VALUE + 3 * sizeof(uint64_t) };
  return (uint64_t)interner->values.rows * BYTES_PER_VALUE + interner->values.bytes_used;
}

void fj_interner_clear(const FjContext *context, FjInterner *interner) {
  fj_column_clear(&interner->values);
  fj_free(context, interner->slots);
  fj_free(context, interner->numbers);
  *interner = (FjInterner){.values = interner->values};
}

void fj_interner_free(const FjContext *context, FjInterner *interner) {
  fj_interner_clear(context, interner);
  fj_column_free(context, &interner->values);
}

static uint32_t row_interner_count(const FjRowInterner *interner) {
  return interner->interners ? 2 * interner->width - 1 : 0;
}

bool fj_row_interner_init(FjContext *context, FjRowInterner *interner, uint32_t width) {
  assert(width > 0);
  *interner = (FjRowInterner){.width = width};
  interner->interners = fj_alloc_zeroed(context, 2 * (size_t)width - 1, sizeof(FjInterner));
  interner->grids = fj_alloc_zeroed(context, width, sizeof *interner->grids);
  return fj_ok(context);
}

void fj_row_interner_clear(const FjContext *context, FjRowInterner *interner) {
  for (uint32_t i = 0; i < row_interner_count(interner); i++) {
    fj_interner_clear(context, &interner->interners[i]);
  }
  for (uint32_t c = 0; interner->grids && c < interner->width; c++) {
    fj_free(context, interner->grids[c].numbers);
    interner->grids[c].numbers = NULL;
  }
}

void fj_row_interner_free(const FjContext *context, FjRowInterner *interner) {
  fj_row_interner_clear(context, interner);
  for (uint32_t i = 0; i < row_interner_count(interner); i++) {
    fj_interner_free(context, &interner->interners[i]);
  }
  fj_free(context, interner->interners);
  fj_free(context, interner->grids);
  interner->interners = NULL;
  interner->grids = NULL;
}

static uint32_t interner_number_bits(const FjInterner *interner) {
  return HALF - (uint32_t)__builtin_clz(interner->values.rows | 1);
}

/* Starts the grid again when the numbers outgrow it. It is dropped once it would be too large. */
static void grid_fit(FjContext *context, FjPairGrid *grid, uint32_t first_bits,
                     uint32_t second_bits, uint32_t pairs) {
  if (grid->numbers && grid->bits[0] == first_bits && grid->bits[1] == second_bits) return;
  fj_free(context, grid->numbers);
  *grid = (FjPairGrid){.bits = {first_bits, second_bits}};
  const uint32_t bits = first_bits + second_bits;
  if (bits > MOST_GRID_BITS || UINT32_C(1) << bits > pairs * CELLS_PER_PAIR) return;
  fj_count_path(context, FJ_PATH_PAIR_GRID);
  grid->numbers = fj_alloc_zeroed(context, (size_t)1 << bits, sizeof *grid->numbers);
}

/* Replaces up to FJ_BLOCK numbers with those of the pairs that they make with `seconds`. */
static void interner_pair_block(FjContext *context, FjInterner *interner, const FjPairGrid *grid,
                                uint32_t *numbers, const uint32_t *seconds, uint32_t count) {
  uint32_t places[FJ_BLOCK], found[FJ_BLOCK];
  uint32_t *known = grid->numbers;
  if (known) {
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < count; i++) places[i] = numbers[i] << grid->bits[1] | seconds[i];
    for (uint32_t i = 0; i < count; i++) found[i] = known[places[i]];
    for (uint32_t i = 0; i < count; i++) least = FJ_MIN(least, found[i]);
    for (uint32_t i = 0; least > 0 && i < count; i++) numbers[i] = found[i] - 1;
    if (least > 0) return;
  }
  FjCell cells[FJ_BLOCK];
  uint8_t types[FJ_BLOCK];
  for (uint32_t i = 0; i < count; i++) cells[i].integer = (int64_t)numbers[i] << HALF | seconds[i];
  memset(types, FJ_INTEGER, count);
  const FjColumn pairs = {types, cells, .rows = count, .seen = FJ_INTEGER};
  if (!interner_look_up(context, interner, (FjSelection){.column = &pairs}, 0, count, numbers))
    return;
  for (uint32_t i = 0; known && i < count; i++) known[places[i]] = numbers[i] + 1;
}

bool fj_intern_rows(FjContext *context, FjRowInterner *interner, const FjSelection *from,
                    uint32_t count, uint32_t *numbers) {
  uint32_t *next = numbers + count;
  const FjInterner *so_far = &interner->interners[0];
  fj_intern(context, &interner->interners[0], from[0], 0, count, numbers);
  for (uint32_t c = 1; c < interner->width; c++) {
    FjInterner *own = &interner->interners[c],
               *pairs = &interner->interners[interner->width + c - 1];
    FjPairGrid *grid = &interner->grids[c - 1];
    if (!fj_intern(context, own, from[c], 0, count, next)) return false;
    grid_fit(context, grid, interner_number_bits(so_far), interner_number_bits(own), count);
    for (uint32_t done = 0; done < count && fj_tick(context, 0, FJ_BLOCK); done += FJ_BLOCK) {
      interner_pair_block(context, pairs, grid, numbers + done, next + done,
                          FJ_MIN(FJ_BLOCK, count - done));
    }
    so_far = pairs;
  }
  return fj_ok(context);
}

uint32_t fj_row_interner_rows(const FjRowInterner *interner) {
  return interner->interners[row_interner_count(interner) - 1].values.rows;
}

uint64_t fj_row_interner_bytes(const FjRowInterner *interner) {
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < row_interner_count(interner); i++) {
    bytes += fj_interner_bytes(&interner->interners[i]);
  }
  return bytes;
}

void fj_row_interner_select(const FjRowInterner *interner, uint32_t first, uint32_t count,
                            uint32_t *rows, FjSelection *selections) {
  for (uint32_t i = 0; i < count; i++) rows[i] = first + i;
  for (uint32_t c = interner->width; c-- > 0;) {
    uint32_t *own = rows + (size_t)c * count;
    selections[c] = (FjSelection){&interner->interners[c].values, .rows = own};
    for (uint32_t i = 0; c > 0 && i < count; i++) {
      const int64_t pair =
          interner->interners[interner->width + c - 1].values.cells[rows[i]].integer;
      own[i] = (uint32_t)pair;
      rows[i] = (uint32_t)(pair >> HALF);
    }
  }
}
