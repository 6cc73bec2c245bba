#include "src/exec/join.h"

#include "src/exec/pass.h"

enum { BITS_PER_WORD = 64, DEBUG_STORE_BYTES = 64, MOST_CHOICES = 3 };

typedef enum JoinPhase { PHASE_START, PHASE_PASS, PHASE_UNMATCHED, PHASE_DONE } JoinPhase;

struct FjJoin {
  FjContext *context;
  FjJoinPlan plan;
  FjRelation sides[2];
  FjMatch match; /* what is left of the plan's after the choices made so far */
  FjTerm *terms;
  JoinPhase phase;
  FjPass *pass;
  uint64_t *matched; /* a bit for each built row, if those without a partner are kept */
  FjPairs pairs;
  uint32_t *rows, *padding;
  uint32_t capacity;
};

FjJoin *fj_join_open(FjContext *context, const FjJoinPlan *plan) {
  FjJoin *join = fj_alloc_zeroed(context, 1, sizeof *join);
  if (!join) return NULL;
  join->context = context;
  join->plan = *plan;
  join->match = plan->match;
  return join;
}

void fj_join_close(FjJoin *join) {
  if (!join) return;
  fj_pass_close(join->pass);
  fj_relation_free(&join->sides[FJ_LEFT]);
  fj_relation_free(&join->sides[FJ_RIGHT]);
  fj_free(join->context, join->terms);
  fj_free(join->context, join->matched);
  fj_free(join->context, join->rows);
  fj_free(join->context, join->padding);
  fj_free(join->context, join);
}

/* The choices that thin out the pairs, in the order in which they apply. */
static uint32_t join_list_choices(const FjJoin *join, FjProbeSpec choices[MOST_CHOICES]) {
  const FjRules *rules = &join->plan.rules;
  uint32_t count = 0;
  if (fj_match_asof(&join->match)) {
    choices[count++] = (FjProbeSpec){FJ_LEFT, FJ_PROBE_ASOF, .ties = rules->ties};
  }
  FjSide side = fj_rules_driver(rules);
  for (uint32_t turn = 0; turn < 2; turn++, side = fj_other_side(side)) {
    if (rules->mult[side] == FJ_MULT_ALL) continue;
    const FjProbeMode mode = rules->mult[side] == FJ_MULT_FIRST ? FJ_PROBE_FIRST : FJ_PROBE_LAST;
    choices[count++] = (FjProbeSpec){.probe = side, .mode = mode};
  }
  return count;
}

static bool choice_keeps_ties(FjProbeSpec choice) {
  return choice.mode == FJ_PROBE_ASOF && choice.ties == FJ_TIES_ALL;
}

/* From here on the join is an equality between each row's note and what that records. */
static bool join_adopt_choice(FjJoin *join, FjProbeSpec choice, FjTypeSet chosen_among) {
  const FjSide other = fj_other_side(choice.probe);
  FjTerm equality = {.kind = FJ_TERM_COMPARE, .comparison = FJ_EQ};
  equality.columns[choice.probe] = fj_note_column(fj_relation_shape(&join->sides[choice.probe]));
  equality.columns[other] = fj_position_column(fj_relation_shape(&join->sides[other]));
  if (!join->terms) {
    join->terms = fj_alloc(join->context, join->match.term_count + 1, sizeof *join->terms);
  }
  if (!join->terms) return false;
  if (choice_keeps_ties(choice)) {
    const FjTerm *asof = fj_match_asof(&join->match);
    equality.columns[other] = asof->columns[other];
    memcpy(join->terms, join->match.terms, join->match.term_count * sizeof *join->terms);
    join->terms[asof - join->match.terms] = equality;
    join->match.terms = join->terms;
    if (asof->kind == FJ_TERM_NEAREST && (chosen_among & FJ_NUMBERS) == FJ_NUMBERS) {
      /* Far enough away, an integer and the real that equals it are at different distances. */
      FjTerm *as_near = &join->terms[join->match.term_count++];
      *as_near = (FjTerm){FJ_TERM_NEAR,
                          {asof->columns[FJ_LEFT], asof->columns[FJ_RIGHT]},
                          .tolerance_column = equality.columns[FJ_LEFT],
                          .tolerance_is_rival = true};
    }
  } else {
    join->terms[0] = equality;
    join->match = (FjMatch){join->terms, 1, .filters = {FJ_NO_COLUMN, FJ_NO_COLUMN}};
  }
  return true;
}

/* Copies one side, noting beside each row the position of its partner, or with ties the value. */
static bool join_choose(FjJoin *join, FjProbeSpec choice, uint64_t memory) {
  FjContext *context = join->context;
  const FjSide side = choice.probe;
  const FjSide other = fj_other_side(side);
  FjRelation *relation = &join->sides[side];
  FjTypeSet chosen_among = 0;
  FjRowStore noted;
  fj_row_store_init(context, &noted, &relation->file, fj_relation_shape(relation)->width, memory);
  choice.padded = true;
  FjPass *pass = fj_pass_open(context, &join->match, choice, join->sides);
  for (const FjPairs *pairs = NULL; fj_ok(context) && (pairs = fj_pass_next(pass));) {
    const FjBatch *partners = pairs->batches[other];
    FjColumn *notes = &noted.tail.columns[fj_note_column(&noted.tail)];
    if (choice_keeps_ties(choice)) {
      const FjColumn *values = &partners->columns[fj_match_asof(&join->match)->columns[other]];
      chosen_among |= values->seen;
      fj_column_gather(context, notes, values, pairs->rows[other], pairs->count);
    } else {
      fj_batch_positions(context, notes, partners, pairs->rows[other], pairs->count);
    }
    fj_batch_gather(context, &noted.tail, pairs->batches[side], pairs->rows[side], pairs->count,
                    NULL);
    fj_row_store_spill_if_full(&noted);
  }
  fj_pass_close(pass);
  if (fj_ok(context)) fj_relation_replace(relation, &noted);
  fj_row_store_free(&noted);
  return fj_ok(context) && join_adopt_choice(join, choice, chosen_among);
}

/* Reads nothing but for the choices. `memory` is for each side that is kept. */
static bool join_prepare(FjJoin *join, const FjProbeSpec *choices, uint32_t count,
                         uint64_t memory) {
  if (join->context->tuning.spill == FJ_ALWAYS) memory = DEBUG_STORE_BYTES;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    fj_relation_init(join->context, &join->sides[side], &join->plan.inputs[side], count > 0,
                     memory);
  }
  for (uint32_t c = 0; c < count && fj_ok(join->context); c++) {
    join_choose(join, choices[c], memory);
  }
  return fj_ok(join->context);
}

static bool join_check(FjJoin *join, FjSide side, bool at_most_one, bool at_least_one) {
  FjContext *context = join->context;
  if (!fj_ok(context) || (!at_most_one && !at_least_one)) return fj_ok(context);
  const FjSide other = fj_other_side(side);
  const FjProbeSpec spec = {.probe = side,
                            .mode = at_most_one ? FJ_PROBE_FIRST_TWO : FJ_PROBE_ANY,
                            .padded = at_least_one};
  fj_relation_keep(&join->sides[side]);
  FjPass *pass = fj_pass_open(context, &join->match, spec, join->sides);
  for (const FjPairs *pairs = NULL; fj_ok(context) && (pairs = fj_pass_next(pass));) {
    const uint32_t *rows = pairs->rows[side];
    const uint32_t *partners = pairs->rows[other];
    for (uint32_t i = 0; i < pairs->count; i++) {
      const bool two = i > 0 && rows[i] == rows[i - 1];
      if (!two && partners[i] != FJ_NO_ROW) continue;
      FjViolation violation = {side, pairs->batches[side], rows[i], two ? 2 : 0, {0}};
      for (uint32_t k = 0; k < violation.partner_count; k++) {
        violation.partners[k] = fj_batch_position(pairs->batches[other], partners[i - 1 + k]);
      }
      join->plan.violated(join->plan.state, &violation);
      break;
    }
  }
  fj_pass_close(pass);
  return fj_ok(context);
}

static bool join_open_last_pass(FjJoin *join, FjProbeSpec spec) {
  const FjRules *rules = &join->plan.rules;
  spec.padded = rules->yield == FJ_YIELD_ANTI ||
                (rules->yield == FJ_YIELD_PAIRS && rules->keep_unmatched[rules->order]);
  join->pass = fj_pass_open(join->context, &join->match, spec, join->sides);
  return join->pass != NULL;
}

static bool join_start(FjJoin *join) {
  FjContext *context = join->context;
  FjRules rules = join->plan.rules;
  const FjSide probe = rules.order;
  const FjSide build = fj_other_side(probe);
  const bool pairs = rules.yield == FJ_YIELD_PAIRS;
  FjProbeSpec choices[MOST_CHOICES];
  uint32_t count = join_list_choices(join, choices);
  for (uint32_t c = 0; c < count; c++) {
    if (!choice_keeps_ties(choices[c])) rules.at_most_one[choices[c].probe] = false;
  }
  /* The last pass can make the last choice itself, unless a check needs to see the outcome. */
  FjProbeSpec spec = {.probe = probe, .mode = FJ_PROBE_ALL};
  const bool checks_build = rules.at_most_one[build] || rules.at_least_one[build];
  if (count > 0 && choices[count - 1].probe == probe && !checks_build &&
      !(choice_keeps_ties(choices[count - 1]) && (pairs || rules.at_most_one[probe]))) {
    spec = choices[--count];
  }
  if (!pairs) spec.mode = FJ_PROBE_ANY;
  const bool single_pass = count == 0 && !checks_build && !rules.at_least_one[probe];
  const uint64_t memory = fj_budget(
      context, single_pass && !join->plan.read_ahead ? FJ_SHARE_ONLY_SIDE : FJ_SHARE_EACH_SIDE);
  if (!join_prepare(join, choices, count, memory)) return false;
  /* Unique keys on the built side prove `validate` without reading the other. */
  if (single_pass && rules.at_most_one[probe] && join_open_last_pass(join, spec)) {
    if (!fj_pass_is_unique(join->pass)) {
      fj_pass_close(join->pass);
      join->pass = NULL;
    } else if (join->plan.proven) {
      join->plan.proven(join->plan.state);
    }
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && !join->pass; side++) {
    join_check(join, side, rules.at_most_one[side], rules.at_least_one[side]);
  }
  if (!fj_ok(context) || (!join->pass && !join_open_last_pass(join, spec))) return false;
  if (join->plan.read_ahead) fj_relation_keep(&join->sides[probe]);
  if (pairs && rules.keep_unmatched[build]) {
    join->matched = fj_alloc_zeroed(context, join->sides[build].rows / BITS_PER_WORD + 1,
                                    sizeof *join->matched);
  }
  return fj_ok(context);
}

/* Starts a batch with up to `most` rows of one side alone, to be put in join->rows. */
static bool join_begin_lone_rows(FjJoin *join, FjSide side, const FjBatch *batch, uint32_t most) {
  if (most > join->capacity) {
    fj_resize(join->context, &join->rows, most, sizeof *join->rows);
    if (!fj_resize(join->context, &join->padding, most, sizeof *join->padding)) return false;
    memset(join->padding, UINT8_MAX, most * sizeof *join->padding);
    join->capacity = most;
  }
  join->pairs = fj_pairs_of(side, batch, join->rows, NULL, join->padding);
  return true;
}

/* Padding sets the spare bit after the last row's. */
static void join_mark_matched(const FjJoin *join, const FjPairs *pairs, FjSide build) {
  const FjBatch *batch = pairs->batches[build];
  const bool listed = batch->columns[fj_position_column(batch)].rows > 0;
  const uint32_t spare = join->sides[build].rows;
  const uint32_t *rows = pairs->rows[build];
  uint64_t *restrict matched = join->matched;
  for (uint32_t i = 0; i < pairs->count; i++) {
    const uint32_t position =
        listed && rows[i] != FJ_NO_ROW ? fj_batch_position(batch, rows[i]) : FJ_MIN(rows[i], spare);
    matched[position / BITS_PER_WORD] |= UINT64_C(1) << position % BITS_PER_WORD;
  }
}

static const FjPairs *join_next_of_pass(FjJoin *join) {
  const FjRules *rules = &join->plan.rules;
  const FjSide build = fj_other_side(rules->order);
  const FjPairs *pairs = fj_pass_next(join->pass);
  if (!pairs) return NULL;
  const uint32_t *partners = pairs->rows[build];
  if (join->matched) join_mark_matched(join, pairs, build);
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
  const FjSide build = fj_other_side(join->plan.rules.order);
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
  if (join->phase == PHASE_START && join_start(join)) join->phase = PHASE_PASS;
  while (join->phase != PHASE_DONE && fj_tick(join->context, 0, FJ_BLOCK)) {
    const bool passing = join->phase == PHASE_PASS;
    const FjPairs *pairs = passing ? join_next_of_pass(join) : join_next_unmatched(join);
    if (pairs && pairs->count > 0) return pairs;
    if (pairs) continue;
    fj_pass_close(join->pass);
    join->pass = NULL;
    fj_relation_rewind(&join->sides[fj_other_side(join->plan.rules.order)]);
    join->phase = passing && join->matched ? PHASE_UNMATCHED : PHASE_DONE;
  }
  return NULL;
}

static void statistics_null_keys(FjJoin *join, FjSide side, FjStatistics *statistics) {
  FjMatch keys = join->plan.match;
  keys.filters[side] = FJ_NO_COLUMN;
  for (uint32_t t = 0; t < keys.term_count; t++) {
    join->terms[t] = keys.terms[t];
    join->terms[t].null_matches = false;
  }
  keys.terms = join->terms;
  fj_relation_rewind(&join->sides[side]);
  for (const FjBatch *batch = NULL; (batch = fj_relation_next(&join->sides[side]));) {
    for (uint32_t first = 0; first < batch->rows; first += FJ_BLOCK) {
      const uint32_t count = FJ_MIN(FJ_BLOCK, batch->rows - first);
      uint8_t complete[FJ_BLOCK];
      if (!fj_match_screen(&keys, side, batch, first, count, complete)) break;
      for (uint32_t i = 0; i < count; i++) statistics->null_keys[side] += !complete[i];
    }
  }
}

/* Counts the pairs from the left. From the right it is enough to tell none, one and many apart. */
static void statistics_side(FjJoin *join, FjSide side, FjStatistics *statistics) {
  const FjProbeMode mode =
      join->match.test && side == FJ_RIGHT ? FJ_PROBE_FIRST_TWO : FJ_PROBE_COUNT;
  FjPass *pass = fj_pass_open(join->context, &join->match,
                              (FjProbeSpec){.probe = side, .mode = mode}, join->sides);
  uint32_t previous = FJ_NO_ROW;
  for (const FjPairs *pairs = NULL; pass && (pairs = fj_pass_next(pass));) {
    for (uint32_t i = 0; i < pairs->count; i++) {
      const uint32_t position = pairs->batches[side]->first + pairs->rows[side][i];
      const uint32_t partners = mode == FJ_PROBE_COUNT ? pairs->rows[fj_other_side(side)][i] : 1;
      statistics->matched[side] += position != previous;
      statistics->many[side] |= position == previous || partners > 1;
      statistics->pairs += side == FJ_LEFT ? partners : 0;
      previous = position;
    }
  }
  fj_pass_close(pass);
}

bool fj_join_statistics(FjJoin *join, FjStatistics *statistics) {
  FjContext *context = join->context;
  FjProbeSpec choices[MOST_CHOICES];
  *statistics = (FjStatistics){0};
  join->phase = PHASE_DONE;
  join->terms = fj_alloc(context, join->match.term_count + 1, sizeof *join->terms);
  if (!join_prepare(join, choices, join_list_choices(join, choices),
                    fj_budget(context, FJ_SHARE_EACH_SIDE))) {
    return false;
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && fj_relation_keep(&join->sides[side]); side++) {
    statistics_side(join, side, statistics);
    statistics->rows[side] = join->sides[side].rows;
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && fj_ok(context); side++) {
    statistics_null_keys(join, side, statistics);
  }
  return fj_ok(context);
}
