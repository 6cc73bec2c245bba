/* The rows are dealt out in rounds, a stretch to each lane, and the lanes' pairs are yielded one
** lane after another. A lane that fills its buffers goes on when its turn comes. */
#include "src/matcher.h"

#include "src/lane.h"
#include "src/parallel.h"
#include "src/store.h"

enum { MOST_LANE_PAIRS = 65536, TINY_LANE_PAIRS = 2, LOOKUP_WORK = 3, SEARCH_WORK = 30 };

struct FjMatcher {
  FjIndex index;
  const FjTable *probe;
  uint32_t row, end;  /* the rows not yet dealt */
  uint32_t lane_rows; /* how many are likely to fit a lane's buffers */
  bool by_host;
  uint32_t turn, dealt;
  uint32_t round_rows;
  uint64_t round_pairs;
  FjLane *lanes[FJ_MAX_THREADS];
};

static uint32_t matcher_lane_pairs(const FjContext *context) {
  if (context->debug.tiny) return TINY_LANE_PAIRS;
  return (uint32_t)FJ_MIN(MOST_LANE_PAIRS, fj_batch_bytes(context) / sizeof(uint64_t));
}

FjMatcher *fj_matcher_open(FjContext *context, const FjMatch *match, FjQuery query,
                           const FjTable *built) {
  FjMatcher *matcher = fj_alloc_zeroed(context, 1, sizeof *matcher);
  if (!matcher) return NULL;
  matcher->lane_rows = matcher_lane_pairs(context);
  if (fj_index_build(context, &matcher->index, match, query, built)) return matcher;
  fj_matcher_close(matcher);
  return NULL;
}

void fj_matcher_close(FjMatcher *matcher) {
  if (!matcher) return;
  const FjContext *context = matcher->index.context;
  for (uint32_t l = 0; l < FJ_MAX_THREADS && matcher->lanes[l]; l++) {
    fj_lane_free(matcher->lanes[l]);
    fj_free(context, matcher->lanes[l]);
  }
  fj_index_free(&matcher->index);
  fj_free(context, matcher);
}

bool fj_matcher_is_unique(const FjMatcher *matcher) {
  return matcher->index.groups.largest <= 1;
}

void fj_matcher_start(FjMatcher *matcher, const FjTable *probe, uint32_t first, uint32_t end) {
  matcher->probe = probe;
  matcher->row = first;
  matcher->end = end;
  matcher->turn = matcher->dealt = 0;
}

static uint32_t matcher_workers(const FjMatcher *matcher, uint32_t rows) {
  const FjIndex *index = &matcher->index;
  if (matcher->by_host || index->match.always_test) return 1;
  const bool lists = index->query.want == FJ_WANT_ALL || fj_index_filters(index);
  const uint64_t work = (uint64_t)(index->axis_count > 0 ? SEARCH_WORK : LOOKUP_WORK) +
                        (lists && index->axis_count == 0 ? index->groups.largest : 0);
  /* Each lane may need room for a whole group. */
  const uint64_t affordable = index->context->memory / 4 / sizeof(FjItem) / index->groups.largest;
  const uint32_t workers = fj_parallel_workers(index->context, rows * work);
  return lists && index->axis_count > 0 ? (uint32_t)FJ_MIN(workers, affordable + 1) : workers;
}

static FjLane *matcher_lane(FjMatcher *matcher, uint32_t l, uint32_t capacity) {
  FjContext *context = matcher->index.context;
  FjLane *lane = matcher->lanes[l];
  if (!lane) {
    lane = matcher->lanes[l] = fj_alloc(context, 1, sizeof *lane);
    if (!lane || !fj_lane_init(lane, &matcher->index)) return NULL;
  }
  if (capacity > lane->capacity) {
    fj_resize(context, &lane->probe_rows, capacity + FJ_LANE_SLACK, sizeof *lane->probe_rows);
    fj_resize(context, &lane->built_rows, capacity + FJ_LANE_SLACK, sizeof *lane->built_rows);
    lane->capacity = capacity;
  }
  return fj_ok(context) ? lane : NULL;
}

static bool matcher_deal(FjMatcher *matcher) {
  const uint32_t most = matcher_lane_pairs(matcher->index.context);
  if (matcher->round_rows > 0) {
    const uint64_t fitting = (uint64_t)matcher->round_rows * most / (matcher->round_pairs + 1);
    matcher->lane_rows = (uint32_t)FJ_MIN(most, fitting * 3 / 4 + 1);
  }
  const uint32_t left = matcher->end - matcher->row;
  const uint32_t workers = matcher_workers(matcher, left);
  const uint32_t rows = FJ_MIN(matcher->lane_rows, (left + workers - 1) / workers);
  const uint64_t pairs = (uint64_t)rows * matcher->index.groups.largest;
  matcher->round_pairs = matcher->round_rows = matcher->turn = matcher->dealt = 0;
  while (matcher->dealt < workers && matcher->row < matcher->end) {
    FjLane *lane = matcher_lane(matcher, matcher->dealt++, (uint32_t)FJ_MIN(most, pairs));
    if (!lane) return false;
    const uint32_t end = FJ_MIN(matcher->end, matcher->row + rows);
    fj_lane_aim(lane, matcher->probe, (FjLaneProgress){.row = matcher->row, .end = end});
    matcher->round_rows += end - matcher->row;
    matcher->row = end;
  }
  return true;
}

static void matcher_task(void *job, uint32_t task, uint32_t worker) {
  const FjMatcher *matcher = job;
  FjLane *lane = matcher->lanes[matcher->turn + task];
  const FjLaneProgress before = lane->at;
  lane->worker = worker;
  lane->by_host = matcher->by_host;
  fj_lane_run(lane);
  if (!lane->needs_host) return;
  fj_lane_aim(lane, matcher->probe, before);
  lane->needs_host = true;
}

bool fj_matcher_next(FjMatcher *matcher, FjChunk *chunk) {
  FjContext *context = matcher->index.context;
  if (matcher->turn == matcher->dealt) {
    if (matcher->row == matcher->end || !matcher_deal(matcher)) return false;
    fj_parallel(context, matcher->dealt, matcher->dealt, matcher_task, matcher);
  }
  FjLane *lane = matcher->lanes[matcher->turn];
  while (fj_ok(context) && lane->at.count == 0 && lane->at.row < lane->at.end) {
    matcher->by_host |= lane->needs_host;
    lane->needs_host = false;
    matcher_task(matcher, 0, 0);
  }
  chunk->pairs = fj_pairs_of(matcher->index.query.probe, matcher->probe, lane->probe_rows,
                             matcher->index.table, lane->built_rows);
  chunk->pairs.count = lane->at.count;
  chunk->done = lane->at.row;
  matcher->round_pairs += lane->at.count;
  lane->at.count = 0;
  if (lane->at.row == lane->at.end) matcher->turn++;
  return fj_ok(context);
}
