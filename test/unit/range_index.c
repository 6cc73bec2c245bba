/* The search tree, the wavelet matrix and the range index, against looking at every row. */
#include "src/index/range_index.h"
#include "test/unit/unit.h"

enum { MOST_ROWS = 5000, SEARCHES = 24, GROUP = FJ_MAX_DIMENSIONS, MOST_WANTED = 20 };

static uint32_t inner_answers, partial_counts;
/* Counts of boxes that hold some of their group's rows but not all, by the kind of index. */
static struct {
  uint32_t by_dimensions[FJ_MAX_DIMENSIONS + 1][2]; /* and by whether the index is tiled */
  uint32_t by_search[FJ_SEARCH_BY_VALUE + 1];
  uint32_t wavelet, reach, rising, few, threaded;
} split;

static int64_t random_code(uint32_t spread) {
  return unit_value((UnitValues){FJ_INTEGER, spread, .extremes = unit_one_in(8)}).integer;
}

static int item_order(const void *left, const void *right) {
  const FjItem *a = left, *b = right;
  return a->key != b->key ? FJ_SIGN_OF_DIFFERENCE(a->key, b->key)
                          : FJ_SIGN_OF_DIFFERENCE(a->row, b->row);
}

static void pick_stretch(uint32_t first, uint32_t last, uint32_t *begin, uint32_t *end) {
  *begin = first + unit_size(last - first);
  *end = *begin + unit_size(last - *begin);
}

/* The array has two sorted stretches, and a search in one must not be misled by the other. */
static void check_search_tree(void) {
  FjContext *context = unit_begin("");
  const uint32_t count = unit_size(MOST_ROWS), cut = unit_below(count + 1);
  const uint32_t step = 2 + unit_below(3);
  int64_t *codes = fj_alloc_codes(context, count), targets[SEARCHES];
  for (uint32_t i = 0; i < count; i++)
    codes[i] = i == 0 || i == cut ? -50 : codes[i - 1] + unit_below(step);
  uint32_t begins[SEARCHES], ends[SEARCHES], found[SEARCHES];
  for (uint32_t s = 0; s < SEARCHES; s++) {
    pick_stretch(s % 2 ? cut : 0, s % 2 ? count : cut, &begins[s], &ends[s]);
    targets[s] =
        s % 4 == 3 ? random_code(count) : codes[begins[s] + unit_below(ends[s] - begins[s])];
  }
  FjSearchTree tree;
  const bool inclusive = unit_one_in(2);
  fj_search_tree_build(context, &tree, codes, count);
  fj_search_tree_search(&tree, begins, ends, targets, inclusive, SEARCHES, found);
  for (uint32_t s = 0; s < SEARCHES; s++) {
    uint32_t at = begins[s];
    while (at < ends[s] && (inclusive ? codes[at] <= targets[s] : codes[at] < targets[s])) at++;
    CHECK(found[s] == at, "a search finds %u, not %u", found[s], at);
    inner_answers += at > begins[s] && at < ends[s];
  }
  fj_search_tree_free(&tree);
  fj_free(context, codes);
  unit_end(FJ_OK);
}

static void check_wavelet(void) {
  static int64_t codes[MOST_ROWS];
  FjContext *context = unit_begin(unit_one_in(4) ? "tiny" : "");
  const uint32_t count = 1 + unit_size(MOST_ROWS / 4), spread = 1 + unit_size(MOST_ROWS);
  for (uint32_t i = 0; i < count; i++) codes[i] = random_code(spread);
  uint32_t begins[SEARCHES], ends[SEARCHES], counts[SEARCHES];
  int64_t lows[SEARCHES], highs[SEARCHES];
  const uint32_t open = unit_below(4);
  for (uint32_t s = 0; s < SEARCHES; s++) {
    const int64_t a = random_code(spread), b = random_code(spread);
    lows[s] = open == 0 ? INT64_MIN : FJ_MIN(a, b);
    highs[s] = open == 1 ? INT64_MAX : FJ_MAX(a, b);
    pick_stretch(0, count, &begins[s], &ends[s]);
  }
  FjWavelet wavelet = {0};
  fj_wavelet_build(context, &wavelet, codes, count);
  fj_wavelet_count(context, &wavelet, begins, ends, lows, highs, SEARCHES, counts);
  for (uint32_t s = 0; s < SEARCHES; s++) {
    uint32_t expected = 0;
    for (uint32_t i = begins[s]; i < ends[s]; i++)
      expected += codes[i] >= lows[s] && codes[i] <= highs[s];
    CHECK(counts[s] == expected, "the wavelet counts %u, not %u", counts[s], expected);
    partial_counts += expected > 0 && expected < ends[s] - begins[s];
  }
  fj_wavelet_free(context, &wavelet);
  unit_end(FJ_OK);
}

/* The columns are integers, which are their own codes. */
typedef struct Ranges {
  FjBatch batch;
  uint32_t dimension_count, spread;
  FjDimension dimensions[FJ_MAX_DIMENSIONS];
  FjRangeIndex index;
  FjBoxes boxes;
  uint32_t probe_rows[SEARCHES]; /* each box searches the group of one of the batch's own rows */
} Ranges;

/* Lists the matches of a box in the order that the index's search wants, and returns how many. */
static uint32_t brute_force(const Ranges *ranges, uint32_t box, FjItem *matches) {
  const FjCell *groups = ranges->batch.columns[GROUP].cells;
  const bool by_value = ranges->index.search == FJ_SEARCH_BY_VALUE;
  uint32_t count = 0, members = 0;
  for (uint32_t row = 0; row < ranges->batch.rows; row++) {
    bool inside = groups[row].integer == groups[ranges->probe_rows[box]].integer;
    members += inside;
    for (uint32_t d = 0; inside && d < ranges->dimension_count; d++) {
      const int64_t code = ranges->dimensions[d].column->cells[row].integer;
      inside = code >= ranges->boxes.low[d][box] && code <= ranges->boxes.high[d][box];
    }
    const int64_t value = ranges->dimensions[0].column->cells[row].integer;
    if (inside) matches[count++] = (FjItem){by_value ? value : 0, row};
  }
  if (by_value) qsort(matches, count, sizeof *matches, item_order);
  if (count == 0 || count == members) return count;
  split.by_dimensions[ranges->dimension_count][unit_took(FJ_PATH_TILING)]++;
  split.by_search[ranges->index.search]++;
  split.wavelet += unit_took(FJ_PATH_WAVELET);
  split.threaded += unit_took(FJ_PATH_THREADS);
  split.reach += ranges->index.reach != NULL;
  split.rising += ranges->index.sorted > 1;
  return count;
}

static bool same_rows(const uint32_t *rows, const FjItem *matches, uint32_t count) {
  uint32_t i = 0;
  while (i < count && rows[i] == matches[i].row) i++;
  return i == count;
}

static void check_list(const Ranges *ranges, uint32_t box, const FjItem *matches, uint32_t count) {
  static uint32_t found[MOST_ROWS + FJ_SEARCH_SLACK], sorted[MOST_ROWS + FJ_SEARCH_SLACK];
  const FjRangeIndex *index = &ranges->index;
  const FjBoxes *boxes = &ranges->boxes;
  const uint32_t enough = 1 + unit_below(MOST_WANTED);
  CHECK(fj_range_index_list(index, boxes, box, enough, found) == FJ_MIN(count, enough),
        "a list does not stop at %u of %u", enough, count);
  const uint32_t listed = fj_range_index_list(index, boxes, box, UINT32_MAX, found);
  if (!CHECK(listed == count, "%u rows are listed, not %u", listed, count)) return;
  fj_sort_rows(found, count, sorted);
  CHECK(same_rows(sorted, matches, count), "the wrong rows are listed");
  const uint32_t span = boxes->end[box] - boxes->begin[box];
  if (span > FJ_FANOUT) return;
  const uint32_t few = span <= 8 ? fj_range_index_list_few(index, boxes, box, 1, sorted)
                                 : fj_range_index_list_few(index, boxes, box, 2, sorted);
  CHECK(few == count && same_rows(sorted, matches, count), "a short list is wrong");
  split.few += count > 1 && count < span;
}

static void check_best(const Ranges *ranges, uint32_t box, const FjItem *matches, uint32_t count) {
  const FjRangeIndex *index = &ranges->index;
  const uint32_t begin = ranges->boxes.begin[box];
  if (fj_range_index_in_order(index)) {
    CHECK(ranges->boxes.end[box] - begin == count && same_rows(index->rows + begin, matches, count),
          "narrowing has not left just the matches in order");
    return;
  }
  FjItem best[MOST_WANTED];
  const uint32_t wanted = 1 + unit_size(MOST_WANTED - 1);
  const bool descending = unit_one_in(2);
  const uint32_t found = fj_range_index_best(index, &ranges->boxes, box, descending, wanted, best);
  if (!CHECK(found == FJ_MIN(count, wanted), "%u of %u rows are the best", found, count)) return;
  for (uint32_t k = 0; k < found; k++) {
    CHECK(best[k].row == matches[descending ? count - 1 - k : k].row, "best row %u is wrong", k);
  }
}

/* A later column may follow the first, exactly or as the ends of short intervals do. */
static void make_dimension(FjContext *context, Ranges *ranges, uint32_t d) {
  FjColumn *columns = ranges->batch.columns;
  const uint32_t lag = d > 0 && unit_one_in(2) ? 1 + 20 * unit_below(2) : 0;
  for (uint32_t row = 0; row < ranges->batch.rows; row++) {
    const int64_t code =
        lag ? columns[0].cells[row].integer / 2 + unit_below(lag) : random_code(ranges->spread);
    fj_column_append(context, &columns[d], fj_integer(code));
  }
  const uint32_t sides = unit_below(3);
  ranges->dimensions[d] = (FjDimension){&columns[d], FJ_ENCODING_INTEGER, .has_low = sides != 0,
                                        .has_high = sides != 1};
}

/* Most boxes lie around the probe row's own codes, so that even six dimensions leave matches. */
static void make_box(Ranges *ranges, const FjHashIndex *groups, uint32_t box) {
  const uint32_t row = ranges->probe_rows[box] = unit_below(ranges->batch.rows);
  uint32_t group = 0;
  fj_hash_index_find(groups, FJ_RIGHT, &ranges->batch, row, 1, &group);
  ranges->boxes.begin[box] = groups->starts[group];
  ranges->boxes.end[box] = groups->starts[group + 1];
  for (uint32_t d = 0; d < ranges->dimension_count; d++) {
    const FjDimension *dimension = &ranges->dimensions[d];
    int64_t low = dimension->column->cells[row].integer, high = low;
    if (low > INT32_MIN) low -= unit_size(ranges->spread);
    if (high < INT32_MAX) high += unit_size(ranges->spread);
    if (unit_one_in(16)) low = random_code(ranges->spread);
    ranges->boxes.low[d][box] = dimension->has_low ? low : INT64_MIN;
    ranges->boxes.high[d][box] = dimension->has_high ? high : INT64_MAX;
  }
}

static void check_ranges(const char *switches, FjSearch search, uint32_t dimension_count) {
  static FjItem matches[MOST_ROWS];
  static const FjTerm term = {
      .kind = FJ_TERM_COMPARE, .columns = {GROUP, GROUP}, .comparison = FJ_EQ};
  const FjMatch match = {.terms = &term, .term_count = 1, .filters = {FJ_NO_COLUMN, FJ_NO_COLUMN}};
  FjContext *context = unit_begin(switches);
  Ranges ranges = {.dimension_count = dimension_count, .spread = 2 + unit_size(2000)};
  fj_batch_init(context, &ranges.batch, GROUP + 1);
  const uint32_t rows = ranges.batch.rows = 1 + unit_size(unit_one_in(10) ? MOST_ROWS - 1 : 600);
  unit_fill(&ranges.batch.columns[GROUP], rows,
            (UnitValues){FJ_INTEGER, .spread = 1 + unit_size(6)});
  for (uint32_t d = 0; d < dimension_count; d++) make_dimension(context, &ranges, d);
  FjHashIndex groups;
  fj_hash_index_build(context, &groups, &match, FJ_LEFT, &ranges.batch, true);
  fj_range_index_arrange(ranges.dimensions, dimension_count, search);
  fj_range_index_build(context, &ranges.index, &groups, ranges.dimensions, dimension_count, search);
  const FjPolicy tiling = dimension_count > 1 ? context->tuning.tiling : FJ_NEVER;
  CHECK(tiling == FJ_IF_IT_PAYS || unit_took(FJ_PATH_TILING) == (tiling == FJ_ALWAYS),
        "the order asked for is not used");
  ranges.boxes.count = SEARCHES;
  for (uint32_t box = 0; box < SEARCHES; box++) make_box(&ranges, &groups, box);
  fj_range_index_narrow(&ranges.index, &ranges.boxes);
  uint32_t counts[SEARCHES];
  fj_range_index_count(&ranges.index, &ranges.boxes, counts);
  for (uint32_t box = 0; box < SEARCHES; box++) {
    const uint32_t count = brute_force(&ranges, box, matches);
    CHECK(counts[box] == count, "%u rows are counted, not %u", counts[box], count);
    (fj_search_is_ranked(search) ? check_best : check_list)(&ranges, box, matches, count);
  }
  fj_range_index_free(&ranges.index);
  fj_hash_index_free(&groups);
  fj_batch_free(context, &ranges.batch);
  unit_end(FJ_OK);
}

int main(void) {
  static const char *const switches[] = {"", "", "sorted", "sorted", "tiled", "tiny parallel"};
  static const FjSearch searches[] = {FJ_SEARCH_LIST, FJ_SEARCH_COUNT, FJ_SEARCH_BY_POSITION,
                                      FJ_SEARCH_BY_VALUE};
  static const uint32_t dimension_counts[] = {1, 2, 2, 2, 2, 3, 4, 5, 6};
  for (uint32_t round = 0; round < 100; round++) check_search_tree();
  for (uint32_t round = 0; round < 100; round++) check_wavelet();
  for (uint32_t round = 0; round < 2 * FJ_COUNT(switches) * FJ_COUNT(dimension_counts); round++) {
    for (uint32_t s = 0; s < FJ_COUNT(searches); s++) {
      check_ranges(switches[round / FJ_COUNT(dimension_counts) % FJ_COUNT(switches)], searches[s],
                   dimension_counts[round % FJ_COUNT(dimension_counts)]);
    }
  }
  CHECK_FLOOR(inner_answers, 500);
  CHECK_FLOOR(partial_counts, 600);
  for (uint32_t d = 1; d <= FJ_MAX_DIMENSIONS; d++) {
    CHECK_FLOOR(split.by_dimensions[d][false], 150);
    if (d > 1) CHECK_FLOOR(split.by_dimensions[d][true], 150);
  }
  for (uint32_t s = 0; s < FJ_COUNT(searches); s++) CHECK_FLOOR(split.by_search[searches[s]], 1000);
  CHECK_FLOOR(split.wavelet, 200);
  CHECK_FLOOR(split.reach, 300);
  CHECK_FLOOR(split.rising, 300);
  CHECK_FLOOR(split.few, 100);
  CHECK_FLOOR(split.threaded, 500);
  return unit_status();
}
