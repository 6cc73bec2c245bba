/* The rows are dealt out in rounds, a stretch to each lane, and the lanes' pairs are yielded one
** lane after another. A lane that fills its buffers goes on when its turn comes. While one round is
** being yielded, other threads work on the next, so most of the engine's time hides behind
** SQLite's. */
#include "src/exec/parallel_probe.h"

#include "src/base/parallel.h"
#include "src/exec/probe_task.h"
#include "src/storage/row_store.h"

enum {
  MOST_LANE_PAIRS = 32768,
  TINY_LANE_PAIRS = 2,
  FIRST_LANE_ROWS = 256,
  LANES_PER_WORKER = 2, /* so that the caller, when it joins in, finds something left */
  MOST_LANES = FJ_MAX_THREADS * LANES_PER_WORKER,
  LOOKUP_WORK = 3,
  SEARCH_WORK = 30
};

typedef struct Round {
  const FjTable *probe;
  uint32_t turn, dealt; /* lanes */
  uint32_t rows;
  uint64_t pairs; /* yielded so far */
  bool launched;  /* on other threads */
  FjLane *lanes[MOST_LANES];
} Round;

struct FjMatcher {
  FjIndex index;
  const FjTable *probe;
  uint32_t row, end;  /* the rows not yet dealt */
  uint32_t lane_rows; /* how many are likely to fit a lane's buffers */
  bool by_host;
  atomic_bool abandoned;
  Round *current, *coming;
  Round rounds[2];
};

static uint32_t matcher_lane_pairs(const FjContext *context) {
  if (context->debug.tiny) return TINY_LANE_PAIRS;
  return (uint32_t)FJ_MIN(MOST_LANE_PAIRS, fj_batch_bytes(context) / sizeof(uint64_t));
}

FjMatcher *fj_matcher_open(FjContext *context, const FjMatch *match, FjQuery query,
                           const FjTable *built) {
  FjMatcher *matcher = fj_alloc_zeroed(context, 1, sizeof *matcher);
  if (!matcher) return NULL;
  matcher->lane_rows = FJ_MIN(FIRST_LANE_ROWS, matcher_lane_pairs(context));
  matcher->current = &matcher->rounds[0];
  matcher->coming = &matcher->rounds[1];
  if (fj_index_build(context, &matcher->index, match, query, built)) return matcher;
  fj_matcher_close(matcher);
  return NULL;
}

void fj_matcher_abandon(FjMatcher *matcher) {
  if (matcher->coming->launched) {
    atomic_store(&matcher->abandoned, true);
    fj_parallel_finish(matcher->index.context);
    atomic_store(&matcher->abandoned, false);
  }
  matcher->coming->launched = false;
  matcher->current->turn = matcher->current->dealt = matcher->coming->dealt = 0;
  matcher->current->rows = matcher->row = matcher->end = 0;
}

void fj_matcher_close(FjMatcher *matcher) {
  if (!matcher) return;
  const FjContext *context = matcher->index.context;
  fj_matcher_abandon(matcher);
  for (Round *round = matcher->rounds; round < matcher->rounds + FJ_COUNT(matcher->rounds);
       round++) {
    for (uint32_t l = 0; l < MOST_LANES && round->lanes[l]; l++) {
      fj_lane_free(round->lanes[l]);
      fj_free(context, round->lanes[l]);
    }
  }
  fj_index_free(&matcher->index);
  fj_free(context, matcher);
}

bool fj_matcher_is_unique(const FjMatcher *matcher) {
  return matcher->index.groups.largest <= 1;
}

bool fj_matcher_pads(const FjMatcher *matcher) {
  return fj_index_pads(&matcher->index);
}

void fj_matcher_start(FjMatcher *matcher, const FjTable *probe, uint32_t first, uint32_t end) {
  matcher->probe = probe;
  matcher->row = first;
  matcher->end = end;
}

static uint32_t matcher_workers(const FjMatcher *matcher) {
  const FjIndex *index = &matcher->index;
  if (matcher->by_host || index->match.always_test) return 1;
  const bool lists = index->query.want == FJ_WANT_ALL || fj_index_filters(index);
  const uint64_t work = (uint64_t)(index->axis_count > 0 ? SEARCH_WORK : LOOKUP_WORK) +
                        (lists && index->axis_count == 0 ? index->groups.largest : 0);
  const uint32_t rows = FJ_MIN(matcher->end - matcher->row, matcher->lane_rows * FJ_MAX_THREADS);
  const uint32_t workers = fj_parallel_workers(index->context, rows * work);
  /* Each lane reserves room for a whole group, though it seldom touches much of it. */
  const uint64_t affordable =
      index->context->memory / (2 * LANES_PER_WORKER * sizeof(uint32_t)) / index->groups.largest;
  return lists && index->axis_count > 0 ? (uint32_t)FJ_MIN(workers, affordable + 1) : workers;
}

static FjLane *matcher_lane(FjMatcher *matcher, FjLane **slot, uint32_t capacity) {
  FjContext *context = matcher->index.context;
  FjLane *lane = *slot;
  if (!lane) {
    lane = *slot = fj_alloc(context, 1, sizeof *lane);
    if (!lane || !fj_lane_init(lane, &matcher->index)) return NULL;
    lane->abandoned = &matcher->abandoned;
  }
  if (capacity > lane->capacity) {
    fj_resize(context, &lane->probe_rows, capacity + FJ_LANE_SLACK, sizeof *lane->probe_rows);
    fj_resize(context, &lane->built_rows, capacity + FJ_LANE_SLACK, sizeof *lane->built_rows);
    lane->capacity = capacity;
  }
  return fj_ok(context) ? lane : NULL;
}

/* A lane that turns out to need the host goes back to where it was. */
static void matcher_run_lane(FjLane *lane, uint32_t worker) {
  const FjLaneProgress before = lane->at;
  lane->worker = worker;
  fj_lane_run(lane);
  if (!lane->needs_host) return;
  fj_lane_aim(lane, lane->probe, before);
  lane->needs_host = true;
}

static void matcher_task(void *round, uint32_t task, uint32_t worker) {
  matcher_run_lane(((Round *)round)->lanes[task], worker);
}

static void matcher_deal(FjMatcher *matcher, uint32_t workers) {
  FjContext *context = matcher->index.context;
  Round *round = matcher->coming;
  const uint32_t lanes = workers > 1 ? workers * LANES_PER_WORKER : 1;
  const uint32_t rows =
      FJ_MIN(matcher->lane_rows, (matcher->end - matcher->row + lanes - 1) / lanes);
  const uint64_t pairs = (uint64_t)rows * matcher->index.groups.largest;
  const uint32_t capacity = (uint32_t)FJ_MIN(matcher_lane_pairs(context), pairs);
  round->probe = matcher->probe;
  round->pairs = round->rows = round->turn = round->dealt = 0;
  while (round->dealt < lanes && matcher->row < matcher->end) {
    FjLane *lane = matcher_lane(matcher, &round->lanes[round->dealt], capacity);
    if (!lane) return;
    const uint32_t end = FJ_MIN(matcher->end, matcher->row + rows);
    fj_lane_aim(lane, matcher->probe, (FjLaneProgress){.row = matcher->row, .end = end});
    lane->by_host = false;
    round->dealt++;
    round->rows += end - matcher->row;
    matcher->row = end;
  }
  round->launched = workers > 1;
  if (round->launched) fj_parallel_launch(context, workers, round->dealt, matcher_task, round);
}

/* Makes the coming round the current one, and deals another if other threads can get on with it. */
static bool matcher_advance(FjMatcher *matcher, bool early) {
  FjContext *context = matcher->index.context;
  Round *done = matcher->current;
  if (done->rows > 0) {
    const uint64_t most = matcher_lane_pairs(context);
    const uint64_t fitting = done->rows * most / (done->pairs + 1) * 3 / 4 + 1;
    matcher->lane_rows = (uint32_t)FJ_MIN(FJ_MIN(most, fitting), (uint64_t)matcher->lane_rows * 4);
    done->rows = 0;
  }
  if (matcher->coming->dealt == 0 && matcher->row < matcher->end) {
    matcher_deal(matcher, matcher_workers(matcher));
  }
  Round *coming = matcher->coming;
  if (coming->dealt == 0 || (early && coming->launched && matcher->row == matcher->end)) {
    return false;
  }
  if (coming->launched) fj_parallel_finish(context);
  coming->launched = false;
  done->turn = done->dealt = 0;
  matcher->current = coming;
  matcher->coming = done;
  const uint32_t workers = matcher->row < matcher->end ? matcher_workers(matcher) : 1;
  if (workers > 1) matcher_deal(matcher, workers);
  return fj_ok(context);
}

bool fj_matcher_next(FjMatcher *matcher, FjChunk *chunk, bool early) {
  FjContext *context = matcher->index.context;
  if (matcher->current->turn == matcher->current->dealt && !matcher_advance(matcher, early)) {
    return false;
  }
  Round *round = matcher->current;
  FjLane *lane = round->lanes[round->turn];
  while (fj_ok(context) && lane->at.count == 0 && lane->at.row < lane->at.end) {
    lane->by_host = matcher->by_host |= lane->needs_host;
    lane->needs_host = false;
    matcher_run_lane(lane, 0);
  }
  if (matcher->index.query.want == FJ_WANT_COUNT && fj_index_lists(&matcher->index)) {
    for (uint32_t i = 0; i < lane->at.count; i++) lane->built_rows[i] = 1;
  }
  chunk->pairs = fj_pairs_of(matcher->index.query.probe, round->probe, lane->probe_rows,
                             matcher->index.table, lane->built_rows);
  chunk->pairs.count = lane->at.count;
  chunk->done = lane->at.row;
  round->pairs += lane->at.count;
  lane->at.count = 0;
  if (lane->at.row == lane->at.end) round->turn++;
  return fj_ok(context);
}
