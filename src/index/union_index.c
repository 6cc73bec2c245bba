#include "src/index/union_index.h"

#include "src/index/index_build.h"
#include "src/index/single_index.h"

#define UNION_NO_PAIR UINT64_MAX

enum { ARM_PAIRS = 512, CURSOR_ALIGNMENT = 16 };

typedef struct UnionIndex {
  FjIndex base;
  FjIndex *arms[FJ_MOST_ARMS];
  size_t cursors[FJ_MOST_ARMS + 1]; /* where each arm's cursor starts, in bytes into the union's */
} UnionIndex;

/* The pairs that an arm has listed and the union has not yet. */
typedef struct ArmQueue {
  FjListing listing;
  uint32_t next;
  uint32_t probe_rows[ARM_PAIRS], build_rows[ARM_PAIRS];
} ArmQueue;

typedef struct UnionCursor {
  FjIndexCursor base;
  bool started;                 /* the block's listing has begun */
  uint64_t heads[FJ_MOST_ARMS]; /* each arm's next pair, with the probe row in the high half */
  ArmQueue queues[];
} UnionCursor;

static FjIndex *union_build_arm(const FjIndex *base, const FjMatch *arm) {
  FjContext *context = base->context;
  FjProbeSpec spec = base->spec;
  FjMatch *match = &spec.match;
  FjTerm *terms = fj_alloc(context, match->term_count + arm->term_count + 1, sizeof *terms);
  if (!terms) return NULL;
  memcpy(terms, match->terms, match->term_count * sizeof *terms);
  for (uint32_t t = 0; t < arm->term_count; t++) terms[match->term_count++] = arm->terms[t];
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    if (arm->filters[side] != FJ_NO_COLUMN) match->filters[side] = arm->filters[side];
  }
  match->terms = terms;
  match->arm_count = 0;
  spec.fold = NULL;
  fj_choose_single_index(&spec);
  FjIndex *index = fj_index_build(context, spec, base->batch, true);
  fj_free(context, terms);
  return index;
}

static size_t union_aligned(size_t size) {
  return (size + CURSOR_ALIGNMENT - 1) / CURSOR_ALIGNMENT * CURSOR_ALIGNMENT;
}

static bool union_build(FjIndex *base) {
  UnionIndex *index = (UnionIndex *)base;
  const FjMatch *match = &base->spec.match;
  assert(match->arm_count <= FJ_MOST_ARMS);
  fj_count_path(base->context, FJ_PATH_UNION_INDEX);
  base->has_stretches = false;
  index->cursors[0] = union_aligned(sizeof(UnionCursor) + match->arm_count * sizeof(ArmQueue));
  for (uint32_t a = 0; a < match->arm_count; a++) {
    const FjIndex *arm = index->arms[a] = union_build_arm(base, &match->arms[a]);
    if (!arm) return false;
    index->cursors[a + 1] = index->cursors[a] + union_aligned(arm->spec.index->cursor_size(arm));
    if (!arm->rechecks) continue;
    /* A listed candidate does not say which arm it came from, so it is tested for all of this. */
    for (uint32_t t = 0; t < match->term_count; t++) {
      base->rechecked[t] |= fj_term_is_range(&match->terms[t]);
    }
    base->rechecks = true;
    base->rechecks_arms = !match->arms_are_implied;
  }
  return true;
}

static void union_free(FjIndex *base) {
  for (uint32_t a = 0; a < FJ_MOST_ARMS; a++) fj_index_free(((UnionIndex *)base)->arms[a]);
}

static void union_borrow(FjIndex *base) {
  FjIndex **arms = ((UnionIndex *)base)->arms;
  for (uint32_t a = 0; a < base->spec.match.arm_count; a++) {
    arms[a] = fj_index_borrow(base->context, &base->spec, base->batch, arms[a]);
  }
}

static size_t union_cursor_size(const FjIndex *base) {
  return ((const UnionIndex *)base)->cursors[base->spec.match.arm_count];
}

FjIndexCursor *fj_union_arm(FjIndexCursor *cursor, uint32_t arm) {
  return (void *)((uint8_t *)cursor + ((const UnionIndex *)cursor->index)->cursors[arm]);
}

static void union_seek(FjIndexCursor *base) {
  const UnionIndex *index = (const UnionIndex *)base->index;
  ((UnionCursor *)base)->started = false;
  for (uint32_t a = 0; a < index->base.spec.match.arm_count; a++) {
    FjIndexCursor *arm = fj_union_arm(base, a);
    *arm = (FjIndexCursor){index->arms[a], base->probe, base->first, base->count};
    arm->index->spec.index->seek(arm);
  }
}

static void union_refill(ArmQueue *queue) {
  FjListing *listing = &queue->listing;
  const FjIndex *arm = listing->cursor->index;
  queue->next = listing->count = 0;
  if (fj_listing_wants_more(listing)) arm->spec.index->list(arm->context, listing);
}

FJ_INLINE uint64_t union_pop(ArmQueue *queue) {
  if (queue->next == queue->listing.count) union_refill(queue);
  if (queue->listing.count == 0) return UNION_NO_PAIR;
  const uint32_t at = queue->next++;
  return (uint64_t)queue->probe_rows[at] << 32 | queue->build_rows[at];
}

FJ_INLINE uint64_t union_peek(const UnionCursor *cursor, uint32_t arms) {
  uint64_t least = UNION_NO_PAIR;
  for (uint32_t a = 0; a < arms; a++) least = FJ_MIN(least, cursor->heads[a]);
  return least;
}

FJ_INLINE void union_pass(UnionCursor *cursor, uint32_t arms, uint64_t pair) {
  for (uint32_t a = 0; a < arms; a++) {
    if (cursor->heads[a] == pair) cursor->heads[a] = union_pop(&cursor->queues[a]);
  }
}

/* A task that has gone back to ask the host starts its block in the middle of a row. */
static void union_start(UnionCursor *cursor, uint32_t arms, uint32_t offset) {
  cursor->started = true;
  for (uint32_t a = 0; a < arms; a++) {
    ArmQueue *queue = &cursor->queues[a];
    queue->listing = (FjListing){fj_union_arm(&cursor->base, a), queue->probe_rows,
                                 queue->build_rows, .room = ARM_PAIRS, .row = cursor->base.first};
    queue->next = 0;
    cursor->heads[a] = union_pop(queue);
  }
  for (; offset > 0; offset--) union_pass(cursor, arms, union_peek(cursor, arms));
}

static void union_list(const FjContext *context, FjListing *shared) {
  (void)context;
  FjListing listing = *shared;
  UnionCursor *cursor = (UnionCursor *)listing.cursor;
  const uint32_t arms = cursor->base.index->spec.match.arm_count;
  if (!cursor->started) union_start(cursor, arms, listing.offset);
  while (true) {
    const uint64_t pair = union_peek(cursor, arms);
    const uint32_t row = FJ_MIN((uint32_t)(pair >> 32), cursor->base.first + cursor->base.count);
    listing.offset = row == listing.row ? listing.offset : 0;
    listing.row = row;
    if (!fj_listing_wants_more(&listing)) break;
    listing.probe_rows[listing.count] = row;
    listing.build_rows[listing.count++] = (uint32_t)pair;
    listing.offset++;
    union_pass(cursor, arms, pair);
  }
  *shared = listing;
}

const FjIndexMethods fj_union_methods = {
    "union of indexes", sizeof(UnionIndex),  union_build,
    union_free,         union_cursor_size,   union_seek,
    .list = union_list, .serves_arms = true, .borrow = union_borrow};
