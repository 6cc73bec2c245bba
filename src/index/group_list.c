/* A counting sort of rows by group. Where groups are few, the rows are cut into shares, which
** threads count and then place with cursors of their own. Rows that cannot match make one more
** group, after the last. */
#include "src/index/group_list.h"

#include "src/base/parallel.h"

enum { LIST_WORK = 2, CACHED_CURSORS = 1 << 12 };

typedef struct Listing {
  FjHashIndex *index;
  const uint32_t *known;
  uint32_t shares;
  uint32_t placed;
} Listing;

/* The last share's cursors come to rest where the next groups start, and so become `starts`. */
static uint32_t *listing_cursors(const Listing *listing, uint32_t share) {
  const FjHashIndex *index = listing->index;
  return index->starts + 1 + (size_t)(listing->shares - 1 - share) * (index->group_limit + 1);
}

FJ_INLINE void listing_sweep(const Listing *listing, uint32_t share, uint32_t worker, bool place) {
  const FjHashIndex *index = listing->index;
  const uint64_t rows = index->batch->rows;
  const uint32_t limit = index->group_limit;
  const uint32_t end = (uint32_t)(rows * (share + 1) / listing->shares);
  uint32_t *restrict cursors = listing_cursors(listing, share);
  uint32_t *restrict members = index->members;
  for (uint32_t first = (uint32_t)(rows * share / listing->shares);
       first < end && fj_tick(index->context, worker, FJ_BLOCK); first += FJ_BLOCK) {
    const uint32_t count = FJ_MIN(FJ_BLOCK, end - first);
    uint32_t at[FJ_BLOCK];
    if (!listing->known) fj_hash_index_find(index, index->side, index->batch, first, count, at);
    const uint32_t *found = listing->known ? listing->known + first : at;
    for (uint32_t i = 0; i < count; i++) at[i] = FJ_MIN(found[i], limit);
    for (uint32_t i = 0; i < count && limit > CACHED_CURSORS; i++) {
      __builtin_prefetch(&cursors[at[i]], 1);
    }
    for (uint32_t i = 0; i < count; i++) {
      at[i] = cursors[at[i]]++;
      if (place) __builtin_prefetch(&members[at[i]], 1);
    }
    for (uint32_t i = 0; place && i < count; i++) members[at[i]] = first + i;
  }
}

static void listing_count_task(void *job, uint32_t share, uint32_t worker) {
  listing_sweep(job, share, worker, false);
}

static void listing_place_task(void *job, uint32_t share, uint32_t worker) {
  listing_sweep(job, share, worker, true);
}

/* Turns counts into places. */
static void listing_sum_task(void *job, uint32_t first, uint32_t end) {
  Listing *listing = job;
  const Listing fixed = *listing;
  const uint32_t limit = fixed.index->group_limit;
  uint32_t placed = fixed.placed;
  uint32_t largest = fixed.index->largest;
  for (uint32_t g = first; g < end; g++) {
    const uint32_t start = placed;
    for (uint32_t share = 0; share < fixed.shares; share++) {
      uint32_t *cursor = listing_cursors(&fixed, share) + g;
      const uint32_t count = *cursor;
      *cursor = placed;
      placed += count;
    }
    if (g < limit) largest = FJ_MAX(largest, placed - start);
  }
  listing->placed = placed;
  listing->index->largest = largest;
}

void fj_list_groups(FjHashIndex *index, const uint32_t *known) {
  FjContext *context = index->context;
  const uint32_t rows = index->batch->rows;
  const size_t cursors = (size_t)index->group_limit + 1;
  const uint32_t workers = fj_parallel_workers(context, (uint64_t)rows * LIST_WORK);
  Listing listing = {index, known, .shares = FJ_MIN(workers, rows / index->group_limit + 1)};
  index->starts =
      fj_parallel_alloc_zeroed(context, cursors * listing.shares + 1, sizeof *index->starts);
  index->members =
      fj_parallel_alloc_zeroed(context, (size_t)rows + FJ_MEMBER_PADDING, sizeof *index->members);
  fj_parallel(context, workers, listing.shares, listing_count_task, &listing);
  fj_parallel_rows(context, (uint32_t)cursors, FJ_IN_ORDER, listing_sum_task, &listing);
  fj_parallel(context, workers, listing.shares, listing_place_task, &listing);
  fj_resize(context, &index->starts, cursors, sizeof *index->starts);
}
