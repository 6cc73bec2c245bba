/* The hash index and the numbering of distinct values, against comparing every pair of rows. */
#include "src/index/distinct.h"
#include "test/unit/unit.h"

enum { MOST_ROWS = 500, PROBE_ROWS = 64, MOST_KEYS = 3, FILTER = MOST_KEYS };

typedef struct Join {
  FjTerm terms[MOST_KEYS];
  FjMatch match;
  FjBatch sides[2]; /* the left is the build side */
  FjHashIndex index;
} Join;

/* Counts of probe rows that have found partners, by the kind of index or of key. */
static struct {
  uint32_t direct, dense_lists, hashed, hashed_lists, keyless;
  uint32_t colliding, threaded, several_keys, nulls, other_type;
} found;
static uint32_t misses, repeated_values;

static FjValue key_of(const Join *join, FjSide side, uint32_t key, uint32_t row) {
  return fj_column_value(&join->sides[side].columns[key], row);
}

static bool rows_match(const Join *join, uint32_t build_row, uint32_t probe_row) {
  bool matches = join->match.filters[FJ_LEFT] == FJ_NO_COLUMN ||
                 key_of(join, FJ_LEFT, FILTER, build_row).integer != 0;
  for (uint32_t k = 0; matches && k < join->match.term_count; k++) {
    const FjValue a = key_of(join, FJ_LEFT, k, build_row), b = key_of(join, FJ_RIGHT, k, probe_row);
    if (a.type == FJ_NULL || b.type == FJ_NULL) {
      matches = join->terms[k].null_matches && a.type == b.type;
    } else {
      matches = join->terms[k].kind == FJ_TERM_NULLNESS || fj_compare(a, b) == 0;
    }
  }
  return matches;
}

static void make_key(FjContext *context, Join *join, uint32_t k) {
  static const FjTypeSet types[] = {
      FJ_INTEGER, FJ_INTEGER, FJ_INTEGER | FJ_NULL, FJ_NUMBERS,
      FJ_TEXT,    FJ_INSTANT, FJ_STRINGS | FJ_NULL, FJ_NULL | FJ_NUMBERS | FJ_STRINGS};
  static const char *const affixes[] = {
      "", "", "abc", "nine long", "twelve bytes", "sixteen bytes..."};
  const uint32_t rows = join->sides[FJ_LEFT].rows;
  FjColumn *build = &join->sides[FJ_LEFT].columns[k], *probe = &join->sides[FJ_RIGHT].columns[k];
  UnitValues values = {.types = UNIT_PICK(types)};
  values.spread = k > 0 ? 3 : unit_one_in(4) ? UINT32_MAX : 1 + unit_size(3 * rows);
  values.extremes = unit_one_in(4);
  values.prefix = UNIT_PICK(affixes);
  values.suffix = UNIT_PICK(affixes);
  const bool unique = k == 0 && values.types == FJ_INTEGER && unit_one_in(2);
  for (uint32_t row = 0; row < rows; row++) {
    fj_column_append(context, build,
                     unique ? fj_integer(100 - 2 * (int64_t)row) : unit_value(values));
  }
  if (unit_one_in(3)) values.types |= FJ_NULL | FJ_NUMBERS;
  for (uint32_t row = 0; row < join->sides[FJ_RIGHT].rows; row++) {
    const bool copied = rows > 0 && unit_one_in(2);
    fj_column_append(context, probe,
                     copied ? fj_column_value(build, unit_below(rows)) : unit_value(values));
  }
  const bool nullness = k > 0 && unit_one_in(4);
  join->terms[k] = (FjTerm){.kind = nullness ? FJ_TERM_NULLNESS : FJ_TERM_COMPARE,
                            .columns = {k, k},
                            .comparison = FJ_EQ,
                            .null_matches = nullness || unit_one_in(4)};
}

static void count_found(const Join *join, uint32_t row, uint32_t partner) {
  const FjHashIndex *index = &join->index;
  if (unit_took(FJ_PATH_DIRECT_ARRAY)) ++*(index->starts ? &found.dense_lists : &found.direct);
  if (unit_took(FJ_PATH_HASH_TABLE)) ++*(index->starts ? &found.hashed_lists : &found.hashed);
  found.keyless += join->match.term_count == 0;
  found.several_keys += join->match.term_count > 1;
  found.colliding += unit.context.tuning.hash_mask != UINT64_MAX;
  found.threaded += unit_took(FJ_PATH_THREADS);
  if (join->match.term_count == 0) return;
  const FjType type = key_of(join, FJ_RIGHT, 0, row).type;
  found.nulls += type == FJ_NULL;
  found.other_type += type != key_of(join, FJ_LEFT, 0, partner).type;
}

static void check_group(const Join *join, uint32_t row, uint32_t group) {
  const FjHashIndex *index = &join->index;
  const bool listed = index->starts && group != FJ_NO_ROW;
  const uint32_t *members = listed ? index->members + index->starts[group] : &group;
  const uint32_t size =
      listed ? index->starts[group + 1] - index->starts[group] : group != FJ_NO_ROW;
  uint32_t count = 0;
  for (uint32_t partner = 0; partner < join->sides[FJ_LEFT].rows; partner++) {
    if (!rows_match(join, partner, row)) continue;
    if (!CHECK(count < size && members[count] == partner, "row %u lacks %u", row, partner)) return;
    if (count++ == 0) count_found(join, row, partner);
  }
  misses += count == 0;
  CHECK(count == size && size <= index->largest, "row %u has %u partners, not %u", row, size,
        count);
  if (join->match.term_count != 1 || key_of(join, FJ_RIGHT, 0, row).type == FJ_NULL) return;
  CHECK(fj_hash_index_have(index, key_of(join, FJ_RIGHT, 0, row)) == (count > 0),
        "the index is wrong about having the key of row %u", row);
}

static void check_distinct(FjContext *context, FjColumn column) {
  uint32_t numbers[MOST_ROWS], firsts[MOST_ROWS], expected[MOST_ROWS], count = 0;
  const uint32_t distinct = fj_distinct_number(context, column, numbers, firsts);
  for (uint32_t row = 0; row < column.rows; row++) {
    const FjValue value = fj_column_value(&column, row);
    uint32_t number = value.type == FJ_NULL ? FJ_NO_ROW : 0;
    while (number < count && fj_compare(fj_column_value(&column, expected[number]), value))
      number++;
    repeated_values += number < count;
    if (number == count) expected[count++] = row;
    CHECK(numbers[row] == number, "row %u has the number %u, not %u", row, numbers[row], number);
  }
  CHECK(distinct == count && memcmp(firsts, expected, count * sizeof *firsts) == 0,
        "the first rows of the distinct values are wrong");
}

static void check_join(const char *switches) {
  static const uint32_t key_counts[] = {0, 1, 1, 1, 1, 1, 1, 2, 3};
  FjContext *context = unit_begin(switches);
  const uint32_t keys = UNIT_PICK(key_counts), first = unit_below(10);
  Join join = {.match = {.terms = join.terms,
                         .term_count = keys,
                         .filters = {unit_one_in(4) ? FILTER : FJ_NO_COLUMN, FJ_NO_COLUMN}}};
  FjBatch *build = &join.sides[FJ_LEFT], *probe = &join.sides[FJ_RIGHT];
  fj_batch_init(context, build, MOST_KEYS + 1);
  fj_batch_init(context, probe, MOST_KEYS);
  build->rows = unit_size(MOST_ROWS);
  probe->rows = first + (unit_one_in(8) ? FJ_BLOCK : PROBE_ROWS);
  for (uint32_t k = 0; k < keys; k++) make_key(context, &join, k);
  unit_fill(&build->columns[FILTER], build->rows, (UnitValues){FJ_INTEGER, .spread = 3});
  const bool listed = unit_one_in(4);
  fj_hash_index_build(context, &join.index, &join.match, FJ_LEFT, build, listed);
  CHECK(!listed || join.index.starts || build->rows == 0, "the groups are not listed");
  CHECK(!unit_took(FJ_PATH_DIRECT_ARRAY) || context->tuning.direct_arrays != FJ_NEVER,
        "a direct array is used though forbidden");
  uint32_t groups[FJ_BLOCK];
  fj_hash_index_find(&join.index, FJ_RIGHT, probe, first, probe->rows - first, groups);
  for (uint32_t row = first; row < probe->rows; row++) check_group(&join, row, groups[row - first]);
  if (keys > 0 && unit_one_in(4)) check_distinct(context, build->columns[0]);
  fj_hash_index_free(&join.index);
  fj_batch_free(context, build);
  fj_batch_free(context, probe);
  unit_end(FJ_OK);
}

int main(void) {
  static const char *const switches[] = {"", "", "", "hash", "tiny parallel", "hash tiny parallel"};
  for (uint32_t round = 0; round < 1200; round++) check_join(UNIT_PICK(switches));
  CHECK_FLOOR(found.direct, 600);
  CHECK_FLOOR(found.dense_lists, 1500);
  CHECK_FLOOR(found.hashed, 1500);
  CHECK_FLOOR(found.hashed_lists, 9000);
  CHECK_FLOOR(found.keyless, 3000);
  CHECK_FLOOR(found.colliding, 6000);
  CHECK_FLOOR(found.threaded, 6000);
  CHECK_FLOOR(found.several_keys, 2400);
  CHECK_FLOOR(found.nulls, 600);
  CHECK_FLOOR(found.other_type, 300);
  CHECK_FLOOR(misses, 15000);
  CHECK_FLOOR(repeated_values, 6000);
  return unit_status();
}
