/* A stable most-significant-digit radix sort. Each level takes its digit from the span between the
** least and greatest sort keys that are really there, so clustered ones cost no empty passes. Short
** ranges are finished by insertion. Threads take whole segments, and a segment that is too long for
** one thread is first split by a digit into shorter segments. */
#include "src/base/sort.h"

#include "src/base/parallel.h"

enum {
  DIGIT_BITS = 11,
  DIGITS = 1 << DIGIT_BITS,
  INSERTION_SORT_MOST = 24,
  ITEMS_PER_TICK = 1 << 16,
  SORT_WORK = 12,
  SORT_TASKS_PER_WORKER = 16
};

typedef struct Sorter {
  FjContext *context;
  FjItem *items;
  FjItem *spare; /* room for the largest segment, or for each worker's at once */
  uint32_t spare_per_worker;
  const uint32_t *starts;
  uint32_t segments, segments_per_task;
  uint32_t shared; /* a segment this long is split before threads take it */
} Sorter;

static void insertion_sort(FjItem *items, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    const FjItem item = items[i];
    uint32_t at = i;
    for (; at > 0 && items[at - 1].key > item.key; at--) items[at] = items[at - 1];
    items[at] = item;
  }
}

/* Steps through a long array in pieces, and stops early if the context does. */
#define SORT_EACH(i, first, end)                                                                   \
  for (uint32_t piece = (first); piece < (end); piece += ITEMS_PER_TICK)                           \
    if (!fj_tick(sorter->context, worker, FJ_MIN((end)-piece, ITEMS_PER_TICK)))                    \
      return 0;                                                                                    \
    else                                                                                           \
      for (uint32_t i = piece, stop = FJ_MIN(end, piece + ITEMS_PER_TICK); (i) < stop; (i)++)

/* Orders a range by one digit and fills in where each digit starts. Returns how many digits still
** need sorting inside: 0 if the range is now sorted. */
static uint32_t sort_split(const Sorter *sorter, uint32_t worker, uint32_t first, uint32_t end,
                           uint32_t starts[DIGITS + 2]) {
  FjItem *items = sorter->items;
  int64_t least = items[first].key;
  int64_t most = least;
  bool sorted = true;
  SORT_EACH(i, first, end) {
    sorted &= items[i].key >= most;
    least = FJ_MIN(least, items[i].key);
    most = FJ_MAX(most, items[i].key);
  }
  if (sorted) return 0;
  const int32_t span_bits = 64 - __builtin_clzll((uint64_t)most - (uint64_t)least);
  const int32_t bits = FJ_MIN(FJ_MIN(DIGIT_BITS, 32 - __builtin_clz(end - first)), span_bits);
  const int32_t shift = span_bits - bits;
  const uint32_t digits = UINT32_C(1) << bits;
  memset(starts, 0, (digits + 2) * sizeof *starts);
  SORT_EACH(i, first, end) {
    starts[(((uint64_t)items[i].key - (uint64_t)least) >> shift) + 2]++;
  }
  starts[0] = starts[1] = first;
  for (uint32_t d = 2; d < digits + 2; d++) starts[d] += starts[d - 1];
  FjItem *spare = sorter->spare + (size_t)worker * sorter->spare_per_worker;
  SORT_EACH(i, first, end) {
    spare[starts[(((uint64_t)items[i].key - (uint64_t)least) >> shift) + 1]++ - first] = items[i];
  }
  SORT_EACH(i, first, end) {
    items[i] = spare[i - first];
  }
  return shift == 0 ? 0 : digits;
}

static void sort_range(const Sorter *sorter, uint32_t worker, uint32_t first, uint32_t end) {
  if (end - first <= INSERTION_SORT_MOST) {
    insertion_sort(sorter->items + first, end - first);
    return;
  }
  uint32_t starts[DIGITS + 2];
  const uint32_t digits = sort_split(sorter, worker, first, end, starts);
  /* One insertion sort finishes each stretch of small digits. */
  for (uint32_t d = 0; d < digits; d++) {
    if (starts[d + 1] - starts[d] <= INSERTION_SORT_MOST) continue;
    insertion_sort(sorter->items + first, starts[d] - first);
    sort_range(sorter, worker, starts[d], starts[d + 1]);
    first = starts[d + 1];
  }
  if (digits > 0) insertion_sort(sorter->items + first, end - first);
}

static void sort_task(void *job, uint32_t task, uint32_t worker) {
  const Sorter *sorter = job;
  const uint32_t first = task * sorter->segments_per_task;
  const uint32_t end = FJ_MIN(sorter->segments, first + sorter->segments_per_task);
  for (uint32_t s = first; s < end; s++) {
    const uint32_t count = sorter->starts[s + 1] - sorter->starts[s];
    if (count < 2 || count >= sorter->shared) continue;
    if (!fj_tick(sorter->context, worker, count)) return;
    sort_range(sorter, worker, sorter->starts[s], sorter->starts[s + 1]);
    for (uint32_t i = sorter->starts[s] + 1; i < sorter->starts[s + 1]; i++) {
      assert(sorter->items[i - 1].key <= sorter->items[i].key || sorter->context->stopped);
    }
  }
}

static uint32_t sort_workers(FjContext *context, const uint32_t *starts, uint32_t segments) {
  return fj_parallel_workers(context, (uint64_t)(starts[segments] - starts[0]) * SORT_WORK);
}

static void sort_shared(Sorter sorter, const uint32_t *starts, uint32_t segments) {
  const uint32_t workers = sort_workers(sorter.context, starts, segments);
  sorter.starts = starts;
  sorter.segments = segments;
  sorter.segments_per_task = segments / (workers * SORT_TASKS_PER_WORKER) + 1;
  fj_parallel(sorter.context, workers, segments / sorter.segments_per_task + 1, sort_task, &sorter);
  for (uint32_t s = 0; s < segments; s++) {
    if (starts[s + 1] - starts[s] < sorter.shared) continue;
    uint32_t inner[DIGITS + 2];
    const uint32_t digits = sort_split(&sorter, 0, starts[s], starts[s + 1], inner);
    if (digits > 0) sort_shared(sorter, inner, digits);
  }
}

bool fj_sort_segments(FjContext *context, FjItem *items, const uint32_t *starts,
                      uint32_t segments) {
  Sorter sorter = {.context = context, .items = items, .shared = context->tuning.shared_segment};
  uint32_t largest = 0;
  for (uint32_t s = 0; s < segments; s++) largest = FJ_MAX(largest, starts[s + 1] - starts[s]);
  sorter.spare_per_worker = FJ_MIN(largest, sorter.shared);
  const size_t room = (size_t)sort_workers(context, starts, segments) * sorter.spare_per_worker;
  /* Zeroing takes the page faults between polls, where scattering would take them all at once. */
  sorter.spare = fj_parallel_alloc_zeroed(context, FJ_MAX(room, largest), sizeof *items);
  if (sorter.spare) sort_shared(sorter, starts, segments);
  fj_free(context, sorter.spare);
  return fj_ok(context);
}

void fj_sort_rows_radix(uint32_t *rows, uint32_t count, uint32_t *sorted) {
  enum { BYTE_BITS = 8, BYTE_VALUES = 256 };
  uint32_t varying = 0;
  bool ascending = true;
  for (uint32_t i = 1; i < count; i++) {
    varying |= rows[i] ^ rows[0];
    ascending &= rows[i] > rows[i - 1];
  }
  uint32_t *from = rows;
  uint32_t *to = sorted;
  for (uint32_t shift = 0; !ascending && shift < 32 && varying >> shift; shift += BYTE_BITS) {
    uint32_t starts[BYTE_VALUES + 1] = {0};
    for (uint32_t i = 0; i < count; i++) starts[(from[i] >> shift) % BYTE_VALUES + 1]++;
    for (uint32_t d = 1; d < BYTE_VALUES; d++) starts[d] += starts[d - 1];
    for (uint32_t i = 0; i < count; i++) to[starts[(from[i] >> shift) % BYTE_VALUES]++] = from[i];
    uint32_t *const filled = to;
    to = from;
    from = filled;
  }
  if (from != sorted) memcpy(sorted, from, count * sizeof *from);
}
