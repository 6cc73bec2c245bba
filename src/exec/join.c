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
static uint32_t join_list_choices(const FjJoin *join, FjQuery choices[MOST_CHOICES]) {
  const FjRules *rules = &join->plan.rules;
  uint32_t count = 0;
  if (fj_match_asof(&join->match)) {
    choices[count++] = (FjQuery){FJ_LEFT, FJ_WANT_ASOF, .ties = rules->ties};
  }
  FjSide side = fj_rules_driver(rules);
  for (uint32_t turn = 0; turn < 2; turn++, side = fj_other_side(side)) {
    if (rules->mult[side] == FJ_MULT_ALL) continue;
    const FjWant want = rules->mult[side] == FJ_MULT_FIRST ? FJ_WANT_FIRST : FJ_WANT_LAST;
    choices[count++] = (FjQuery){.probe = side, .want = want};
  }
  return count;
}

static bool choice_keeps_ties(FjQuery choice) {
  return choice.want == FJ_WANT_ASOF && choice.ties == FJ_TIES_ALL;
}

/* From here on the join is an equality between each row's note and what that records. */
static bool join_adopt_choice(FjJoin *join, FjQuery choice, FjTypeSet chosen_among) {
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
static bool join_choose(FjJoin *join, FjQuery choice, uint64_t memory) {
  FjContext *context = join->context;
  const FjSide side = choice.probe;
  const FjSide other = fj_other_side(side);
  FjRelation *relation = &join->sides[side];
  FjTypeSet chosen_among = 0;
  FjStore noted;
  fj_store_init(context, &noted, &relation->file, fj_relation_shape(relation)->width, memory);
  choice.padded = true;
  FjPass *pass = fj_pass_open(context, &join->match, choice, join->sides);
  for (const FjPairs *pairs = NULL; fj_ok(context) && (pairs = fj_pass_next(pass));) {
    const FjTable *partners = pairs->tables[other];
    FjColumn *notes = &noted.tail.columns[fj_note_column(&noted.tail)];
    if (choice_keeps_ties(choice)) {
      const FjColumn *values = &partners->columns[fj_match_asof(&join->match)->columns[other]];
      chosen_among |= values->seen;
      fj_column_gather(context, notes, values, pairs->rows[other], pairs->count);
    } else {
      fj_table_positions(context, notes, partners, pairs->rows[other], pairs->count);
    }
    fj_table_gather(context, &noted.tail, pairs->tables[side], pairs->rows[side], pairs->count,
                    NULL);
    fj_store_settle(&noted);
  }
  fj_pass_close(pass);
  if (fj_ok(context)) fj_relation_replace(relation, &noted);
  fj_store_free(&noted);
  return fj_ok(context) && join_adopt_choice(join, choice, chosen_among);
}

/* Reads nothing but for the choices. `memory` is for each side that is kept. */
static bool join_prepare(FjJoin *join, const FjQuery *choices, uint32_t count, uint64_t memory) {
  if (join->context->debug.spill) memory = DEBUG_STORE_BYTES;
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
  const FjQuery query = {
      .probe = side, .want = at_most_one ? FJ_WANT_FIRST_TWO : FJ_WANT_ANY, .padded = at_least_one};
  fj_relation_keep(&join->sides[side]);
  FjPass *pass = fj_pass_open(context, &join->match, query, join->sides);
  for (const FjPairs *pairs = NULL; fj_ok(context) && (pairs = fj_pass_next(pass));) {
    const uint32_t *rows = pairs->rows[side];
    const uint32_t *partners = pairs->rows[other];
    for (uint32_t i = 0; i < pairs->count; i++) {
      const bool two = i > 0 && rows[i] == rows[i - 1];
      if (!two && partners[i] != FJ_NO_ROW) continue;
      FjViolation violation = {side, pairs->tables[side], rows[i], two ? 2 : 0, {0}};
      for (uint32_t k = 0; k < violation.partner_count; k++) {
        violation.partners[k] = fj_table_position(pairs->tables[other], partners[i - 1 + k]);
      }
      join->plan.violated(join->plan.state, &violation);
      break;
    }
  }
  fj_pass_close(pass);
  return fj_ok(context);
}

static bool join_open_last_pass(FjJoin *join, FjQuery query) {
  const FjRules *rules = &join->plan.rules;
  query.padded = rules->yield == FJ_YIELD_ANTI ||
                 (rules->yield == FJ_YIELD_PAIRS && rules->keep_unmatched[rules->order]);
  join->pass = fj_pass_open(join->context, &join->match, query, join->sides);
  return join->pass != NULL;
}

static bool join_start(FjJoin *join) {
  FjContext *context = join->context;
  FjRules rules = join->plan.rules;
  const FjSide streamed = rules.order;
  const FjSide built = fj_other_side(streamed);
  const bool pairs = rules.yield == FJ_YIELD_PAIRS;
  FjQuery choices[MOST_CHOICES];
  uint32_t count = join_list_choices(join, choices);
  for (uint32_t c = 0; c < count; c++) {
    if (!choice_keeps_ties(choices[c])) rules.at_most_one[choices[c].probe] = false;
  }
  /* The last pass can make the last choice itself, unless a check needs to see the outcome. */
  FjQuery query = {.probe = streamed, .want = FJ_WANT_ALL};
  const bool checks_built = rules.at_most_one[built] || rules.at_least_one[built];
  if (count > 0 && choices[count - 1].probe == streamed && !checks_built &&
      !(choice_keeps_ties(choices[count - 1]) && (pairs || rules.at_most_one[streamed]))) {
    query = choices[--count];
  }
  if (!pairs) query.want = FJ_WANT_ANY;
  const bool single_pass = count == 0 && !checks_built && !rules.at_least_one[streamed];
  const uint64_t memory = context->memory / (single_pass && !join->plan.read_ahead ? 2 : 4);
  if (!join_prepare(join, choices, count, memory)) return false;
  /* Unique keys on the built side prove `validate` without reading the other. */
  if (single_pass && rules.at_most_one[streamed] && join_open_last_pass(join, query)) {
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
  if (!fj_ok(context) || (!join->pass && !join_open_last_pass(join, query))) return false;
  if (join->plan.read_ahead) fj_relation_keep(&join->sides[streamed]);
  if (pairs && rules.keep_unmatched[built]) {
    join->matched = fj_alloc_zeroed(context, join->sides[built].rows / BITS_PER_WORD + 1,
                                    sizeof *join->matched);
  }
  return fj_ok(context);
}

/* Starts a batch with up to `most` rows of one side alone, to be put in join->rows. */
static bool join_begin_lone_rows(FjJoin *join, FjSide side, const FjTable *table, uint32_t most) {
  if (most > join->capacity) {
    fj_resize(join->context, &join->rows, most, sizeof *join->rows);
    if (!fj_resize(join->context, &join->padding, most, sizeof *join->padding)) return false;
    memset(join->padding, UINT8_MAX, most * sizeof *join->padding);
    join->capacity = most;
  }
  join->pairs = fj_pairs_of(side, table, join->rows, NULL, join->padding);
  return true;
}

/* Padding sets the spare bit after the last row's. */
static void join_mark_matched(const FjJoin *join, const FjPairs *pairs, FjSide built) {
  const FjTable *table = pairs->tables[built];
  const bool listed = table->columns[fj_position_column(table)].rows > 0;
  const uint32_t spare = join->sides[built].rows;
  const uint32_t *rows = pairs->rows[built];
  uint64_t *restrict matched = join->matched;
  for (uint32_t i = 0; i < pairs->count; i++) {
    const uint32_t position =
        listed && rows[i] != FJ_NO_ROW ? fj_table_position(table, rows[i]) : FJ_MIN(rows[i], spare);
    matched[position / BITS_PER_WORD] |= UINT64_C(1) << position % BITS_PER_WORD;
  }
}

static const FjPairs *join_next_of_pass(FjJoin *join) {
  const FjRules *rules = &join->plan.rules;
  const FjSide built = fj_other_side(rules->order);
  const FjPairs *pairs = fj_pass_next(join->pass);
  if (!pairs) return NULL;
  const uint32_t *partners = pairs->rows[built];
  if (join->matched) join_mark_matched(join, pairs, built);
  if (rules->yield == FJ_YIELD_PAIRS) return pairs;
  if (!join_begin_lone_rows(join, rules->order, pairs->tables[rules->order], pairs->count)) {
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
  const FjSide built = fj_other_side(join->plan.rules.order);
  const FjTable *batch = fj_relation_next(&join->sides[built]);
  if (!batch || !join_begin_lone_rows(join, built, batch, batch->rows)) return NULL;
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

static void census_null_keys(FjJoin *join, FjSide side, FjCensus *census) {
  FjMatch keys = join->plan.match;
  keys.filters[side] = FJ_NO_COLUMN;
  for (uint32_t t = 0; t < keys.term_count; t++) {
    join->terms[t] = keys.terms[t];
    join->terms[t].null_matches = false;
  }
  keys.terms = join->terms;
  fj_relation_rewind(&join->sides[side]);
  for (const FjTable *batch = NULL; (batch = fj_relation_next(&join->sides[side]));) {
    for (uint32_t first = 0; first < batch->rows; first += FJ_BLOCK) {
      const uint32_t count = FJ_MIN(FJ_BLOCK, batch->rows - first);
      uint8_t complete[FJ_BLOCK];
      if (!fj_match_screen(&keys, side, batch, first, count, complete)) break;
      for (uint32_t i = 0; i < count; i++) census->null_keys[side] += !complete[i];
    }
  }
}

/* Counts the pairs from the left. From the right it is enough to tell none, one and many apart. */
static void census_side(FjJoin *join, FjSide side, FjCensus *census) {
  const FjWant want = join->match.test && side == FJ_RIGHT ? FJ_WANT_FIRST_TWO : FJ_WANT_COUNT;
  FjPass *pass = fj_pass_open(join->context, &join->match, (FjQuery){.probe = side, .want = want},
                              join->sides);
  uint32_t previous = FJ_NO_ROW;
  for (const FjPairs *pairs = NULL; pass && (pairs = fj_pass_next(pass));) {
    for (uint32_t i = 0; i < pairs->count; i++) {
      const uint32_t position = pairs->tables[side]->first + pairs->rows[side][i];
      const uint32_t partners = want == FJ_WANT_COUNT ? pairs->rows[fj_other_side(side)][i] : 1;
      census->matched[side] += position != previous;
      census->many[side] |= position == previous || partners > 1;
      census->pairs += side == FJ_LEFT ? partners : 0;
      previous = position;
    }
  }
  fj_pass_close(pass);
}

bool fj_join_census(FjJoin *join, FjCensus *census) {
  FjContext *context = join->context;
  FjQuery choices[MOST_CHOICES];
  *census = (FjCensus){0};
  join->phase = PHASE_DONE;
  join->terms = fj_alloc(context, join->match.term_count + 1, sizeof *join->terms);
  if (!join_prepare(join, choices, join_list_choices(join, choices), context->memory / 4)) {
    return false;
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && fj_relation_keep(&join->sides[side]); side++) {
    census_side(join, side, census);
    census->rows[side] = join->sides[side].rows;
  }
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && fj_ok(context); side++) {
    census_null_keys(join, side, census);
  }
  return fj_ok(context);
}
