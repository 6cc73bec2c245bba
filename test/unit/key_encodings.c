/* The dictionary, packing and every encoding of a dimension, against comparing the values. */
#include "src/index/dimension.h"
#include "test/unit/unit.h"

enum {
  MOST_ROWS = 300,
  PROBE_ROWS = 24,
  ANY_TYPE = FJ_NULL | FJ_NUMBERS | FJ_STRINGS | FJ_INSTANT
};

#define LONG_PREFIX "a prefix that is too long to be packed, "

typedef struct Example {
  const char *name, *switches;
  UnitValues values; /* the spread is chosen for each case */
  FjKeyEncoding encoding;
} Example;

static const Example examples[] = {
    {"integers", "", {FJ_INTEGER | FJ_NULL, .extremes = true}, FJ_ENCODING_INTEGER},
    {"reals", "", {FJ_REAL | FJ_NULL, .extremes = true}, FJ_ENCODING_REAL},
    {"small numbers", "", {FJ_NUMBERS, .extremes = false}, FJ_ENCODING_REAL},
    {"large numbers", "", {FJ_NUMBERS, .extremes = true}, FJ_ENCODING_RANK},
    {"ranked integers", "ranks", {FJ_INTEGER, .extremes = true}, FJ_ENCODING_RANK},
    {"instants", "", {FJ_INSTANT | FJ_NULL, .extremes = false}, FJ_ENCODING_INSTANT},
    {"instants with outliers", "", {FJ_INSTANT, .extremes = true}, FJ_ENCODING_INSTANT},
    {"ranked instants", "ranks", {FJ_INSTANT, .extremes = true}, FJ_ENCODING_RANK},
    {"instants and words", "", {FJ_INSTANT | FJ_TEXT, .prefix = "n/a"}, FJ_ENCODING_INSTANT},
    {"text among instants", "", {FJ_INSTANT | FJ_TEXT, .prefix = "1970-"}, FJ_ENCODING_RANK},
    {"short text", "", {FJ_TEXT | FJ_NULL, .prefix = ""}, FJ_ENCODING_PACKED},
    {"short blobs", "", {FJ_BLOB, .prefix = "id"}, FJ_ENCODING_PACKED},
    {"long text", "tiny parallel", {FJ_TEXT, .prefix = LONG_PREFIX}, FJ_ENCODING_RANK},
    {"outliers of all types", "", {ANY_TYPE, .extremes = true, .prefix = "0"}, FJ_ENCODING_INSTANT},
    {"all types", "", {ANY_TYPE, .extremes = true, .prefix = "1999-12-31"}, FJ_ENCODING_RANK}};

/* One column, the rows of it that are listed, and values to look up among those. */
typedef struct Sample {
  const Example *example;
  UnitValues values;
  FjColumn column, probe;
  uint32_t rows[MOST_ROWS], count;
} Sample;

static uint32_t encoded[FJ_COUNT(examples)], split_by_comparison, split_by_distance, widened;
static uint32_t tied_abbreviations, exact_packs, inexact_packs;

static FjValue listed_value(const Sample *sample, uint32_t i) {
  return fj_column_value(&sample->column, sample->rows[i]);
}

static void check_dictionary(FjContext *context, const Sample *sample) {
  FjDictionary dictionary = {0};
  fj_dictionary_build(context, &dictionary, &sample->column, sample->rows, sample->count);
  const FjColumn *values = &dictionary.values;
  for (uint32_t rank = 1; rank < values->rows; rank++) {
    CHECK(fj_compare(fj_column_value(values, rank - 1), fj_column_value(values, rank)) < 0,
          "%s: rank %u is out of order", sample->example->name, rank);
    tied_abbreviations += dictionary.abbreviations[rank - 1] == dictionary.abbreviations[rank];
  }
  for (uint32_t i = 0; i < sample->count; i++) {
    const FjValue ranked = fj_column_value(values, dictionary.ranks[sample->rows[i]]);
    CHECK(fj_compare(ranked, listed_value(sample, i)) == 0, "a row has the wrong rank");
  }
  const bool inclusive = unit_one_in(2);
  uint32_t counts[PROBE_ROWS];
  fj_dictionary_count(&dictionary, &sample->probe, inclusive, counts);
  for (uint32_t p = 0; p < PROBE_ROWS; p++) {
    uint32_t expected = 0;
    for (uint32_t rank = 0; rank < values->rows; rank++) {
      expected +=
          fj_holds(inclusive ? FJ_LE : FJ_LT,
                   fj_compare(fj_column_value(values, rank), fj_column_value(&sample->probe, p)));
    }
    CHECK(counts[p] == expected, "%s: %u values are counted, not %u", sample->example->name,
          counts[p], expected);
  }
  fj_dictionary_free(context, &dictionary);
}

static void check_packing(const Sample *sample, const FjPacking *packing) {
  for (uint32_t p = 0; p < PROBE_ROWS; p++) {
    FjSpelt room;
    const FjValue value = fj_instant_spelt(fj_column_value(&sample->probe, p), &room);
    int64_t code = 0, own = 0;
    const bool exact = fj_pack(packing, value, &code);
    ++*(exact ? &exact_packs : &inexact_packs);
    for (uint32_t i = 0; i < sample->count; i++) {
      const int32_t order = fj_compare(listed_value(sample, i), value);
      CHECK(fj_pack(packing, listed_value(sample, i), &own) && own < packing->limit,
            "a value of the column has no code");
      CHECK((own < code) == (order < 0) && (exact && own == code) == (order == 0),
            "a packed code is out of order");
    }
  }
}

static bool within(const FjDimension *dimension, uint32_t row, int64_t low, int64_t high) {
  const int64_t code = fj_dimension_code(dimension, row);
  return code >= low && code <= high;
}

static void check_comparison(const Sample *sample, const FjDimension *dimension,
                             FjComparison comparison) {
  int64_t low[PROBE_ROWS], high[PROBE_ROWS];
  for (uint32_t p = 0; p < PROBE_ROWS; p++) low[p] = INT64_MIN, high[p] = INT64_MAX;
  fj_dimension_compare(dimension, comparison, &sample->probe, (FjBounds){low, high});
  for (uint32_t p = 0; p < PROBE_ROWS; p++) {
    const FjValue value = fj_column_value(&sample->probe, p);
    uint32_t inside = 0;
    for (uint32_t i = 0; i < sample->count; i++) {
      const bool expected =
          value.type == FJ_NULL || fj_holds(comparison, fj_compare(listed_value(sample, i), value));
      CHECK(within(dimension, sample->rows[i], low[p], high[p]) == expected,
            "%s: the bounds for %s are wrong", sample->example->name,
            fj_comparison_text(comparison));
      inside += expected;
    }
    split_by_comparison += inside > 0 && inside < sample->count;
  }
}

/* Where the bounds cannot be exact, those of a generous tolerance must still hold every match. */
static void check_near(const Sample *sample, const FjDimension *dimension, bool instants) {
  static const FjDirection directions[] = {FJ_BOTH_WAYS, FJ_BOTH_WAYS, FJ_BELOW, FJ_ABOVE};
  const uint32_t spread = sample->values.spread;
  const FjDirection direction = UNIT_PICK(directions);
  FjValue tolerance =
      unit_value((UnitValues){instants ? FJ_INTEGER : FJ_NUMBERS, spread, .extremes = true});
  if (instants && unit_one_in(4))
    tolerance = fj_duration((FjTime){INT64_C(1) << (32 + unit_below(12)), 0});
  const FjValue centre =
      unit_value((UnitValues){instants ? FJ_INSTANT : FJ_NUMBERS, spread, .extremes = true});
  const bool exact = fj_dimension_near_is_exact(dimension, &tolerance);
  int64_t low = INT64_MIN, high = INT64_MAX;
  fj_dimension_near(dimension, centre, exact ? tolerance : fj_generous(tolerance), direction,
                    (FjBounds){&low, &high}, 0);
  uint32_t inside = 0;
  for (uint32_t i = 0; i < sample->count; i++) {
    const bool expected = fj_near_towards(centre, listed_value(sample, i), tolerance, direction);
    const bool bounded = within(dimension, sample->rows[i], low, high);
    CHECK(bounded == expected || (bounded && !exact), "%s: the bounds of a tolerance are wrong",
          sample->example->name);
    inside += expected;
  }
  split_by_distance += exact && inside > 0 && inside < sample->count;
  widened += !exact && inside > 0;
}

static void check_example(uint32_t number) {
  const Example *example = &examples[number];
  FjContext *context = unit_begin(example->switches);
  Sample sample = {example, example->values, .count = 0};
  sample.values.spread = 2U << unit_below(unit_one_in(4) ? 24 : 8);
  unit_fill(&sample.column, 1 + unit_size(MOST_ROWS - 1), sample.values);
  for (uint32_t row = 0; row < sample.column.rows; row++) {
    if (sample.column.types[row] != FJ_NULL && !unit_one_in(8)) sample.rows[sample.count++] = row;
  }
  unit_fill(&sample.probe, PROBE_ROWS / 2, sample.values);
  unit_fill(&sample.probe, PROBE_ROWS / 2, (UnitValues){ANY_TYPE, 300, .extremes = true});
  const FjTypeSet types = (FjTypeSet)(sample.values.types & ~FJ_NULL);
  FjDimension dimension = {.column = &sample.column, .measured = types == FJ_INSTANT};
  fj_dimension_build(context, &dimension, sample.rows, sample.count);
  /* A few rows may lack the values that call for the example's encoding. */
  CHECK(dimension.encoding == example->encoding || sample.count < 100, "%s: the encoding is %u",
        example->name, dimension.encoding);
  encoded[number] += dimension.encoding == example->encoding;
  CHECK(unit_took(FJ_PATH_PACKING) == (dimension.encoding == FJ_ENCODING_PACKED) &&
            unit_took(FJ_PATH_DICTIONARY) == (dimension.encoding == FJ_ENCODING_RANK),
        "%s: the wrong path is counted", example->name);
  static const FjComparison comparisons[] = {FJ_LT, FJ_LE, FJ_GT, FJ_GE};
  for (uint32_t c = 0; c < 4; c++) check_comparison(&sample, &dimension, comparisons[c]);
  const bool measurable = types == FJ_INSTANT || !(types & ~FJ_NUMBERS);
  for (uint32_t i = 0; measurable && i < 40; i++)
    check_near(&sample, &dimension, types == FJ_INSTANT);
  if (dimension.packing) check_packing(&sample, dimension.packing);
  check_dictionary(context, &sample);
  fj_dimension_free(context, &dimension);
  fj_column_free(context, &sample.column);
  fj_column_free(context, &sample.probe);
  unit_end(FJ_OK);
}

int main(void) {
  for (uint32_t number = 0; number < FJ_COUNT(examples); number++) {
    for (uint32_t round = 0; round < 24; round++) check_example(number);
    CHECK_FLOOR(encoded[number], 10);
  }
  CHECK_FLOOR(split_by_comparison, 8000);
  CHECK_FLOOR(split_by_distance, 1000);
  CHECK_FLOOR(widened, 200);
  CHECK_FLOOR(tied_abbreviations, 100);
  CHECK_FLOOR(exact_packs, 200);
  CHECK_FLOOR(inexact_packs, 200);
  return unit_status();
}
