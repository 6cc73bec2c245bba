/* A join goes through these states, in this order:
**
**   OPENED     Nothing has been read.
**   BUILT      The choices and checks are done, and the last pass has its index.
**   PROBING    The last pass is yielding pairs. If the build side's rows without a partner are
**              kept, a bitmap records which have had one.
**   UNMATCHED  The build side is being read again for those rows.
**   DONE */
#include "src/exec/join.h"

#include "src/base/parallel.h"
#include "src/exec/pass.h"
#include "src/expr/distance.h"
#include "src/index/partner_lists.h"

enum { BITS_PER_WORD = 64, FORCED_SPILL_BYTES = 64 };

typedef enum JoinState {
  JOIN_OPENED,
  JOIN_BUILT,
  JOIN_PROBING,
  JOIN_UNMATCHED,
  JOIN_DONE
} JoinState;

struct FjJoin {
  FjContext *context;
  const FjJoinPlan *plan;
  FjHostTest host_test;
  FjRelation sides[2];
  uint64_t side_bytes; /* the most of each side that is kept in memory */
  JoinState state;
  FjTypeSet tied_types; /* of the values among which a choice has kept ties */
  FjPass *pass;
  bool is_in_memory; /* the latest pass is */
  uint64_t *matched;
  /* For yielding rows of one side alone. */
  FjPairs pairs;
  uint32_t *rows, *padding;
  uint32_t capacity;
};

FjJoin *fj_join_open(FjContext *context, const FjJoinPlan *plan, const FjInput inputs[2],
                     FjHostTest host_test) {
  FjJoin *join = fj_alloc(context, 1, sizeof *join);
  if (!join) return NULL;
  *join = (FjJoin){context, plan, host_test, .state = JOIN_OPENED};
  join->side_bytes = context->tuning.spill == FJ_ALWAYS ? FORCED_SPILL_BYTES
                                                        : fj_budget(context, plan->side_share);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    assert(inputs[side].width == plan->widths[side]);
    fj_relation_init(context, &join->sides[side], &inputs[side],
                     plan->passes[0].role == FJ_PASS_CHOOSE, join->side_bytes);
  }
  if (fj_ok(context)) return join;
  fj_join_close(join);
  return NULL;
}

void fj_join_close(FjJoin *join) {
  if (!join) return;
  fj_pass_close(join->pass);
  fj_relation_free(&join->sides[FJ_LEFT]);
  fj_relation_free(&join->sides[FJ_RIGHT]);
  fj_free(join->context, join->matched);
  fj_free(join->context, join->rows);
  fj_free(join->context, join->padding);
  fj_free(join->context, join);
}

static void join_close_pass(FjJoin *join) {
  fj_pass_close(join->pass);
  join->pass = NULL;
}

static bool join_open_pass(FjJoin *join, const FjPassPlan *pass) {
  FjProbeSpec spec = pass->spec;
  spec.host_test = join->host_test;
  if (pass->has_tie_guard && (join->tied_types & FJ_NUMBERS) == FJ_NUMBERS) {
    spec.match.term_count++;
    fj_choose_index(&spec);
  }
  assert(!join->pass);
  join->pass = fj_pass_open(join->context, &spec, join->sides);
  join->is_in_memory = join->pass && fj_pass_is_in_memory(join->pass);
  return join->pass != NULL;
}

/* Notes what the ties of each row's choice have in common. */
static void join_note_best(FjJoin *join, const FjMatch *match, const FjPairs *pairs,
                           FjColumn *notes) {
  FjContext *context = join->context;
  const FjTerm *asof = fj_match_asof(match);
  if (fj_match_computes_score(match)) {
    const FjColumn *scores = join->host_test.score(join->host_test.state, pairs);
    if (scores) fj_column_gather(context, notes, scores, NULL, pairs->count);
  } else if (!asof || asof->metric == FJ_METRIC_VALUE) {
    const uint32_t column = asof ? asof->columns[FJ_RIGHT] : match->score->column;
    const FjColumn *values = &pairs->batches[FJ_RIGHT]->columns[column];
    join->tied_types |= values->seen;
    fj_column_gather(context, notes, values, pairs->rows[FJ_RIGHT], pairs->count);
  } else {
    for (uint32_t i = 0; i < pairs->count; i++) {
      const FjValue distance =
          pairs->rows[FJ_RIGHT][i] == FJ_NO_ROW ? fj_null() : fj_pair_distance(asof, pairs, i);
      const FjValue whole = {FJ_BLOB, sizeof distance, .bytes = (const uint8_t *)&distance};
      fj_column_append(context, notes, distance.type == FJ_LONG_DURATION ? whole : distance);
    }
  }
}

static bool join_reserve_rows(FjJoin *join, uint32_t most) {
  if (most <= join->capacity) return true;
  fj_resize(join->context, &join->rows, most, sizeof *join->rows);
  if (!fj_resize(join->context, &join->padding, most, sizeof *join->padding)) return false;
  memset(join->padding, UINT8_MAX, most * sizeof *join->padding);
  join->capacity = most;
  return true;
}

/* Copies the probe side, with what each row has chosen beside it. */
static bool join_choose(FjJoin *join, const FjPassPlan *pass) {
  FjContext *context = join->context;
  const FjSide side = pass->spec.side, other = fj_other_side(side);
  FjRelation *relation = &join->sides[side];
  FjRowStore noted;
  fj_row_store_init(context, &noted, &relation->file, fj_relation_shape(relation)->width,
                    join->side_bytes);
  join_open_pass(join, pass);
  for (const FjChunk *chunk = NULL; fj_ok(context) && (chunk = fj_pass_next(join->pass));) {
    const FjPairs *pairs = &chunk->pairs;
    const uint32_t *rows = pairs->rows[side];
    uint32_t count = pairs->count;
    FjColumn *notes = &noted.tail.columns[fj_note_column(&noted.tail)];
    if (fj_choice_keeps_ties(&pass->spec)) {
      join_note_best(join, &pass->spec.match, pairs, notes);
    } else if (!fj_choice_lists(&pass->spec)) {
      fj_batch_positions(context, notes, pairs->batches[other], pairs->rows[other], count);
    } else if (join_reserve_rows(join, count)) {
      FjColumn *lists = &noted.tail.columns[join->plan->list_column];
      count = fj_partner_lists_append(context, lists, pairs, join->rows);
      rows = join->rows;
    }
    fj_batch_gather(context, &noted.tail, pairs->batches[side], rows, count, NULL);
    fj_row_store_spill_if_full(&noted);
  }
  join_close_pass(join);
  if (fj_ok(context)) fj_relation_replace(relation, &noted);
  fj_row_store_free(&noted);
  return fj_ok(context);
}

/* Returns the first pass that has not been run. */
static const FjPassPlan *join_run_choices(FjJoin *join) {
  assert(join->state == JOIN_OPENED);
  const FjPassPlan *pass = join->plan->passes;
  while (pass->role == FJ_PASS_CHOOSE && join_choose(join, pass)) pass++;
  return pass;
}

/* If it finds a violation, the pass stays open to keep the row's batch valid. */
static bool join_finds_violation(FjJoin *join, const FjPassPlan *pass, FjViolation *violation) {
  const FjSide side = pass->spec.side, other = fj_other_side(side);
  if (!fj_relation_keep(&join->sides[side]) || !join_open_pass(join, pass)) return false;
  for (const FjChunk *chunk = NULL; (chunk = fj_pass_next(join->pass));) {
    const FjPairs *pairs = &chunk->pairs;
    const uint32_t *rows = pairs->rows[side], *partners = pairs->rows[other];
    for (uint32_t i = 0; i < pairs->count; i++) {
      const bool two = i > 0 && rows[i] == rows[i - 1];
      if (!two && partners[i] != FJ_NO_ROW) continue;
      *violation = (FjViolation){side, pairs->batches[side], rows[i], two ? 2 : 0, {0}};
      for (uint32_t k = 0; k < violation->partner_count; k++) {
        violation->partners[k] = fj_batch_position(pairs->batches[other], partners[i - 1 + k]);
      }
      return true;
    }
  }
  join_close_pass(join);
  return false;
}

static bool join_clear_marks(FjJoin *join, FjSide build) {
  join->matched = fj_parallel_alloc_zeroed(
      join->context, join->sides[build].rows / BITS_PER_WORD + 1, sizeof *join->matched);
  return join->matched != NULL;
}

/* A padded pair has no build row. To save a branch, it sets a spare bit after the last row's. */
static void join_mark_matched(const FjJoin *join, const FjPairs *pairs, FjSide build) {
  const FjBatch *batch = pairs->batches[build];
  const bool listed = batch->columns[fj_position_column(batch)].rows > 0 || batch->first > 0;
  const uint32_t spare = join->sides[build].rows;
  const uint32_t *rows = pairs->rows[build];
  uint64_t *restrict matched = join->matched;
  for (uint32_t i = 0; i < pairs->count; i++) {
    const uint32_t position =
        listed && rows[i] != FJ_NO_ROW ? fj_batch_position(batch, rows[i]) : FJ_MIN(rows[i], spare);
    matched[position / BITS_PER_WORD] |= UINT64_C(1) << position % BITS_PER_WORD;
  }
}

static void join_mark_in_advance(FjJoin *join, const FjPassPlan *pass) {
  const FjSide side = pass->spec.side;
  if (!fj_relation_keep(&join->sides[side]) || !join_clear_marks(join, side) ||
      !join_open_pass(join, pass)) {
    return;
  }
  for (const FjChunk *chunk = NULL; (chunk = fj_pass_next(join->pass));) {
    join_mark_matched(join, &chunk->pairs, side);
  }
  join_close_pass(join);
}

FjBuildOutcome fj_join_build(FjJoin *join, FjViolation *violation) {
  const FjJoinPlan *plan = join->plan;
  const FjPassPlan *pass = join_run_choices(join), *last = &plan->passes[plan->pass_count - 1];
  assert(last->role == FJ_PASS_YIELD);
  if (!fj_ok(join->context)) return FJ_BUILD_FAILED;
  join->state = JOIN_BUILT;
  if (plan->may_prove_unique && join_open_pass(join, last) && fj_pass_is_unique(join->pass)) {
    fj_count_path(join->context, FJ_PATH_PROVEN_UNIQUE);
    return FJ_BUILD_PROVEN;
  }
  join_close_pass(join);
  for (; pass < last && fj_ok(join->context); pass++) {
    if (pass->role == FJ_PASS_MARK) {
      join_mark_in_advance(join, pass);
    } else if (join_finds_violation(join, pass, violation)) {
      return FJ_BUILD_VIOLATED;
    }
  }
  return join_open_pass(join, last) ? FJ_BUILD_READY : FJ_BUILD_FAILED;
}

static void join_start_probing(FjJoin *join) {
  const FjRules *rules = &join->plan->rules;
  const FjSide build = fj_other_side(rules->order);
  if (join->plan->read_ahead) fj_relation_keep(&join->sides[rules->order]);
  if (rules->yield == FJ_YIELD_PAIRS && rules->keep_unmatched[build] && !join->matched) {
    join_clear_marks(join, build);
  }
  join->state = JOIN_PROBING;
}

/* Starts a batch with up to `most` rows of one side alone, to be put in join->rows. */
static bool join_begin_lone_rows(FjJoin *join, FjSide side, const FjBatch *batch, uint32_t most) {
  if (!join_reserve_rows(join, most)) return false;
  join->pairs = fj_pairs_of(side, batch, join->rows, NULL, join->padding);
  return true;
}

static const FjPairs *join_next_of_pass(FjJoin *join) {
  const FjRules *rules = &join->plan->rules;
  const FjSide build = fj_other_side(rules->order);
  const FjChunk *chunk = fj_pass_next(join->pass);
  if (!chunk) return NULL;
  const FjPairs *pairs = &chunk->pairs;
  const uint32_t *partners = pairs->rows[build];
  if (join->matched && !fj_pass_folds(join->pass)) join_mark_matched(join, pairs, build);
  if (rules->yield == FJ_YIELD_PAIRS) return pairs;
  if (!join_begin_lone_rows(join, rules->order, pairs->batches[rules->order], pairs->count)) {
    return NULL;
  }
  uint32_t count = 0;
  for (uint32_t i = 0; i < pairs->count; i++) {
    join->rows[count] = pairs->rows[rules->order][i];
    count += (partners[i] == FJ_NO_ROW) == (rules->yield == FJ_YIELD_ANTI);
  }
  join->pairs.count = count;
  return &join->pairs;
}

static const FjPairs *join_next_unmatched(FjJoin *join) {
  const FjSide build = fj_other_side(join->plan->rules.order);
  const FjBatch *batch = fj_relation_next(&join->sides[build]);
  if (!batch || !join_begin_lone_rows(join, build, batch, batch->rows)) return NULL;
  uint32_t count = 0;
  for (uint32_t row = 0, position = batch->first; row < batch->rows; row++, position++) {
    join->rows[count] = row;
    count += !(join->matched[position / BITS_PER_WORD] >> position % BITS_PER_WORD & 1);
  }
  join->pairs.count = count;
  return &join->pairs;
}

const FjPairs *fj_join_next(FjJoin *join) {
  assert(join->state != JOIN_OPENED);
  if (join->state == JOIN_BUILT) join_start_probing(join);
  while (join->state != JOIN_DONE && fj_tick(join->context, 0, FJ_BLOCK)) {
    const bool probing = join->state == JOIN_PROBING;
    const FjPairs *pairs = probing ? join_next_of_pass(join) : join_next_unmatched(join);
    if (pairs && pairs->count > 0) return pairs;
    if (pairs) continue;
    join_close_pass(join);
    fj_relation_rewind(&join->sides[fj_other_side(join->plan->rules.order)]);
    join->state = probing && join->matched ? JOIN_UNMATCHED : JOIN_DONE;
  }
  return NULL;
}

bool fj_join_folds(const FjJoin *join) {
  assert(join->state == JOIN_BUILT);
  return fj_pass_folds(join->pass);
}

const FjBatch *fj_join_lasting_batch(const FjJoin *join) {
  assert(join->state != JOIN_OPENED);
  const FjRelation *build = &join->sides[fj_other_side(join->plan->rules.order)];
  return join->is_in_memory ? &build->store.tail : NULL;
}

static uint64_t join_count_null_keys(FjJoin *join, FjSide side) {
  const FjMatch *match = &join->plan->match;
  uint64_t count = 0;
  fj_relation_rewind(&join->sides[side]);
  for (const FjBatch *batch = NULL; (batch = fj_relation_next(&join->sides[side]));) {
    FjTypeSet seen = 0;
    for (uint32_t t = 0; t < match->term_count; t++) {
      seen |= batch->columns[match->terms[t].columns[side]].seen;
    }
    for (uint32_t row = 0; (seen & FJ_NULL) && row < batch->rows; row++) {
      FjTypeSet types = 0;
      for (uint32_t t = 0; t < match->term_count; t++) {
        const FjTerm *term = &match->terms[t];
        if (!term->implied) types |= batch->columns[term->columns[side]].types[row];
      }
      count += (types & FJ_NULL) != 0;
    }
  }
  return count;
}

static void join_count(FjJoin *join, const FjPassPlan *pass, FjStatistics *statistics) {
  const FjSide side = pass->spec.side;
  if (!fj_relation_keep(&join->sides[side]) || !join_open_pass(join, pass)) return;
  uint32_t previous = FJ_NO_ROW;
  for (const FjChunk *chunk = NULL; (chunk = fj_pass_next(join->pass));) {
    const bool folded = fj_pass_folds(join->pass);
    for (uint32_t i = 0; i < chunk->pairs.count; i++) {
      const uint32_t position = chunk->pairs.batches[side]->first + chunk->pairs.rows[side][i];
      const uint64_t partners =
          folded ? (uint64_t)fj_pairs_value(&chunk->pairs, fj_other_side(side), FJ_FOLD_COUNTS, i)
                       .integer
                 : 1;
      statistics->matched[side] += position != previous;
      statistics->many[side] |= position == previous || partners > 1;
      statistics->pairs += side == FJ_LEFT ? partners : 0;
      previous = position;
    }
  }
  join_close_pass(join);
  statistics->rows[side] = join->sides[side].rows;
  statistics->null_keys[side] = join_count_null_keys(join, side);
}

bool fj_join_statistics(FjJoin *join, FjStatistics *statistics) {
  const FjPassPlan *end = join->plan->passes + join->plan->pass_count;
  *statistics = (FjStatistics){0};
  for (const FjPassPlan *pass = join_run_choices(join); pass < end && fj_ok(join->context);
       pass++) {
    assert(pass->role == FJ_PASS_COUNT);
    join_count(join, pass, statistics);
  }
  join->state = JOIN_DONE;
  return fj_ok(join->context);
}
