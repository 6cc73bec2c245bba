/* The radix sort, the sort of row numbers and the heap, against the C library's qsort. */
#include "src/base/heap.h"
#include "test/unit/unit.h"

enum { MOST_ITEMS = 6000, MOST_SEGMENTS = 8, MOST_ROWS = 400 };

static uint32_t threaded_sorts, unsorted_segments, long_lists, short_lists;

static int item_order(const void *left, const void *right) {
  const FjItem *a = left, *b = right;
  return a->key != b->key ? FJ_SIGN_OF_DIFFERENCE(a->key, b->key)
                          : FJ_SIGN_OF_DIFFERENCE(a->row, b->row);
}

static bool item_is_before(const void *state, FjItem a, FjItem b) {
  (void)state;
  return item_order(&a, &b) < 0;
}

/* Sort keys of any width, which are sometimes in clusters far apart and sometimes in order. */
static void make_items(FjItem *items, uint32_t count) {
  const uint32_t shift = unit_below(64);
  const bool clustered = unit_one_in(3), ordered = unit_one_in(10);
  for (uint32_t i = 0; i < count; i++) {
    const uint64_t bits = unit_random() >> shift ^ (clustered ? unit_random() << 62 : 0);
    items[i] = (FjItem){ordered ? i / 2 : (int64_t)bits, i};
  }
}

static void check_sort(const char *switches) {
  static FjItem items[MOST_ITEMS], expected[MOST_ITEMS];
  FjContext *context = unit_begin(switches);
  const uint32_t segments = 1 + unit_below(MOST_SEGMENTS);
  uint32_t starts[MOST_SEGMENTS + 1] = {unit_below(3)};
  for (uint32_t s = 0; s < segments; s++) {
    starts[s + 1] = starts[s] + unit_size(MOST_ITEMS / segments - 2);
  }
  const uint32_t count = starts[segments];
  make_items(items, count);
  memcpy(expected, items, count * sizeof *items);
  for (uint32_t s = 0; s < segments; s++) {
    const size_t size = starts[s + 1] - starts[s];
    qsort(expected + starts[s], size, sizeof *items, item_order);
    unsorted_segments += memcmp(expected + starts[s], items + starts[s], size * sizeof *items) != 0;
  }
  fj_sort_segments(context, items, starts, segments);
  CHECK(memcmp(items, expected, count * sizeof *items) == 0, "the sort is wrong or not stable");
  threaded_sorts += unit_took(FJ_PATH_THREADS);
  unit_end(FJ_OK);
}

static void check_sort_rows(void) {
  uint32_t rows[MOST_ROWS + FJ_SORT_SLACK], sorted[MOST_ROWS + FJ_SORT_SLACK], expected[MOST_ROWS];
  const uint32_t count = unit_size(MOST_ROWS), gap = 1U << unit_below(24);
  const bool shuffled = !unit_one_in(8);
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t other = shuffled ? unit_below(i + 1) : i;
    rows[i] = expected[i] = i * gap + unit_below(gap);
    rows[i] = rows[other];
    rows[other] = expected[i];
  }
  fj_sort_rows(rows, count, sorted);
  CHECK(memcmp(sorted, expected, count * sizeof *rows) == 0, "%u rows are out of order", count);
  long_lists += shuffled && count > 100;
  short_lists += shuffled && count > 8 && count < 90;
}

/* Keeps the least items in a heap, as a search for the best rows does, and then sorts them. */
static void check_heap(void) {
  static FjItem items[MOST_ROWS], heap[MOST_ROWS];
  const uint32_t count = 1 + unit_size(MOST_ROWS - 1), kept = 1 + unit_below(count);
  make_items(items, count);
  for (uint32_t i = 0; i < count; i++) {
    if (i < kept) {
      fj_heap_push(heap, i, items[i], item_is_before, NULL);
    } else if (item_is_before(NULL, items[i], heap[0])) {
      fj_heap_replace(heap, kept, 0, items[i], item_is_before, NULL);
    }
  }
  for (uint32_t left = kept; left > 0; left--) fj_heap_pop(heap, left, item_is_before, NULL);
  qsort(items, count, sizeof *items, item_order);
  CHECK(memcmp(heap, items, kept * sizeof *heap) == 0, "the least %u of %u are wrong", kept, count);
}

int main(void) {
  for (uint32_t round = 0; round < 200; round++) {
    check_sort(round % 4 ? "" : "tiny parallel");
    check_sort_rows();
    check_heap();
  }
  CHECK_FLOOR(unsorted_segments, 500);
  CHECK_FLOOR(threaded_sorts, 40);
  CHECK_FLOOR(long_lists, 40);
  CHECK_FLOOR(short_lists, 20);
  return unit_status();
}
