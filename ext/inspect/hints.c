/* Near misses are found by joining twice more: once as asked, to mark the left rows that have no
** partner, and once with near-miss keys for every equality. What keeps each new pair apart names
** the mistake. */
#include "ext/inspect/hint.h"

#include "ext/exec/execution.h"

typedef struct KeyTraits {
  FjTypeSet seen;
  uint64_t numerals; /* values that are numbers stored as text */
  char first[FJ_EXAMPLE_SIZE], numeral[FJ_EXAMPLE_SIZE];
} KeyTraits;

/* What is noticed while the sources are read for the counts. */
typedef struct Noticed {
  FjHint *hints;
  const FjPlan *plan;
  FjTimeHints *times;
  KeyTraits *traits;   /* of each condition on each side */
  bool text, empty[2]; /* seen among the equalities' keys */
} Noticed;

static bool is_equality(const FjCondition *condition) {
  return condition->kind == FJ_CONDITION_COMPARE && condition->comparison == FJ_EQ;
}

static void hints_observe(void *state, FjSide side, const FjBatch *batch, uint32_t first) {
  Noticed *noticed = state;
  const FjBoundJoin *join = noticed->plan->join;
  fj_time_hints_observe(noticed->times, noticed->plan, side, batch, first);
  for (uint32_t c = 0; c < join->condition_count; c++) {
    if (join->conditions[c].kind != FJ_CONDITION_COMPARE) continue;
    const FjColumn *column = &batch->columns[noticed->plan->conditions[c].term->columns[side]];
    const FjColumn *stored = &batch->columns[fj_plan_operand_column(noticed->plan, c, side)];
    const bool equality = is_equality(&join->conditions[c]);
    KeyTraits *traits = &noticed->traits[c * 2 + side];
    traits->seen |= column->seen;
    noticed->text |= equality && (column->seen & FJ_STRINGS);
    for (uint32_t row = first; row < batch->rows; row++) {
      const FjValue value = fj_column_value(column, row);
      if (!traits->first[0] && value.type != FJ_NULL)
        fj_format_value(fj_column_value(stored, row), traits->first);
      if (traits->first[0] && !(column->seen & FJ_TEXT)) break;
      if (value.type != FJ_TEXT) continue;
      noticed->empty[side] |= equality && value.size == 0;
      if (!equality && fj_is_numeral(value) && traits->numerals++ == 0) {
        fj_format_value(fj_column_value(stored, row), traits->numeral);
      }
    }
  }
}

static void hints_conclude(Noticed *noticed, const FjStatistics *statistics) {
  const FjBoundJoin *join = noticed->plan->join;
  fj_time_hints_conclude(noticed->times);
  const bool explained = noticed->hints[FJ_HINT_DATE_SPELLINGS].count > 0 ||
                         noticed->hints[FJ_HINT_DATE_AND_NUMBER].count > 0;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    const KeyTraits *left = &noticed->traits[c * 2 + FJ_LEFT];
    const KeyTraits *right = &noticed->traits[c * 2 + FJ_RIGHT];
    if (left->numerals + right->numerals > 0 && (left->numerals || (left->seen & FJ_NUMBERS)) &&
        (right->numerals || (right->seen & FJ_NUMBERS))) {
      fj_hint_count(&noticed->hints[FJ_HINT_TEXT_ORDER], left->numerals + right->numerals,
                    condition, left->numerals ? left->numeral : left->first,
                    right->numerals ? right->numeral : right->first);
    }
    FjHint *nothing = &noticed->hints[FJ_HINT_NOTHING_ALIKE];
    if (statistics->pairs == 0 && join->condition_count == 1 && is_equality(condition) &&
        left->first[0] && right->first[0] && !explained) {
      fj_hint_count(nothing, statistics->rows[FJ_LEFT], condition, left->first, right->first);
    }
  }
}

/* One of the two further joins. It gives each left row its first partner. */
typedef struct Inquiry {
  FjHint *hints;
  const FjBoundJoin *asked;
  const FjPlan *plan;
  uint8_t *alone; /* a bit for each left row that has no partner as asked */
  uint64_t rows;
} Inquiry;

static FjValue inquiry_value(const Inquiry *inquiry, const FjPairs *pairs, uint32_t i, uint32_t c,
                             FjSide side) {
  return fj_pairs_value(pairs, side, fj_plan_operand_column(inquiry->plan, c, side), i);
}

static bool same_but_for_case(FjValue a, FjValue b) {
  return a.size == b.size &&
         !sqlite3_strnicmp((const char *)a.bytes, (const char *)b.bytes, (int)a.size);
}

static bool same_but_for_digits(FjValue a, FjValue b) {
  bool same = a.size == b.size;
  for (uint32_t i = 0; same && i < a.size; i++) {
    same = a.bytes[i] == b.bytes[i] || (a.bytes[i] >= '0' && b.bytes[i] >= '0');
  }
  return same;
}

/* Flags what keeps two values with the same near-miss key apart. */
static void inquiry_diagnose(const FjCondition *condition, FjValue a, FjValue b, bool *found) {
  if (a.type == FJ_TEXT && b.type == FJ_TEXT) {
    const FjValue x = fj_trimmed(a);
    const FjValue y = fj_trimmed(b);
    const bool numerals = fj_is_numeral(a) && fj_is_numeral(b);
    if (numerals && condition->affinity == FJ_AFFINITY_NUMERIC) return;
    const bool rtrim = !sqlite3_stricmp(condition->collation, "RTRIM");
    if (!same_but_for_case(x, y)) {
      /* 4 March is not 3 April, nor one accent another, though their near-miss keys are equal. */
      const bool digits = x.bytes[0] <= '9' && x.bytes[x.size - 1] <= '9';
      found[FJ_HINT_NUMERALS] = fj_is_numeral(x) && fj_is_numeral(y);
      found[FJ_HINT_ACCENTS] = fj_has_combining_mark(x) != fj_has_combining_mark(y);
      found[FJ_HINT_SPELLING] = digits && !found[FJ_HINT_NUMERALS] && !same_but_for_digits(x, y);
      return;
    }
    found[FJ_HINT_CASE] =
        fj_compare(x, y) != 0 && sqlite3_stricmp(condition->collation, "NOCASE") != 0;
    found[FJ_HINT_SPACES] =
        x.bytes - a.bytes != y.bytes - b.bytes || (!rtrim && a.size - x.size != b.size - y.size);
  } else if (fj_compare(a, b) != 0) {
    const FjValue text = a.type == FJ_TEXT ? a : b;
    const bool converted =
        condition->affinity == FJ_AFFINITY_NUMERIC && a.type != FJ_BLOB && b.type != FJ_BLOB;
    found[FJ_HINT_SPELLING] = text.type == FJ_TEXT && a.type != FJ_BLOB && b.type != FJ_BLOB &&
                              !fj_is_numeral(fj_trimmed(text));
    found[FJ_HINT_TYPE] = !converted && !found[FJ_HINT_SPELLING];
    found[FJ_HINT_SPACES] = converted && !found[FJ_HINT_SPELLING] && !fj_is_numeral(text);
  }
}

static void inquiry_judge(const Inquiry *inquiry, const FjPairs *pairs, uint32_t i,
                          bool near_miss) {
  bool counted[FJ_HINT_KINDS] = {false};
  for (uint32_t c = 0; c < inquiry->asked->condition_count; c++) {
    const FjCondition *condition = &inquiry->asked->conditions[c];
    if (!is_equality(condition)) continue;
    const FjValue a = inquiry_value(inquiry, pairs, i, c, FJ_LEFT);
    const FjValue b = inquiry_value(inquiry, pairs, i, c, FJ_RIGHT);
    bool found[FJ_HINT_KINDS] = {[FJ_HINT_EMPTY] = !near_miss && a.type == FJ_TEXT && a.size == 0};
    if (near_miss) inquiry_diagnose(condition, a, b, found);
    for (FjHintKind kind = 0; kind < FJ_HINT_KINDS; kind++) {
      if (!found[kind] || counted[kind]) continue;
      counted[kind] = true;
      fj_hint_count_values(&inquiry->hints[kind], condition, a, b);
    }
  }
}

static void inquiry_run(Inquiry *inquiry, FjCall *call, const FjBoundJoin *join, bool near_miss) {
  const FjPlan *plan = inquiry->plan =
      fj_plan_join(call, join, &(FjRequest){.keeps_operands = true});
  FjExecution *execution = plan ? fj_execution_open(plan, (FjObserver){0}) : NULL;
  for (const FjPairs *pairs = NULL; execution && (pairs = fj_execution_next(execution));) {
    for (uint32_t i = 0; i < pairs->count; i++) {
      const uint32_t position = fj_batch_position(pairs->batches[FJ_LEFT], pairs->rows[FJ_LEFT][i]);
      if (position >= inquiry->rows) break; /* a source that differs on each reading */
      uint8_t *marks = &inquiry->alone[position / 8];
      const uint8_t mark = (uint8_t)(1U << position % 8);
      if (pairs->rows[FJ_RIGHT][i] == FJ_NO_ROW) {
        *marks |= mark;
      } else if (!near_miss || (*marks & mark)) {
        inquiry_judge(inquiry, pairs, i, near_miss);
      }
    }
  }
  fj_execution_close(execution);
  fj_plan_free(plan);
}

static bool hints_investigate(Noticed *noticed, FjCall *call, const FjBoundJoin *join,
                              const FjStatistics *statistics) {
  FjContext *context = &call->context;
  const bool misses = noticed->text && statistics->matched[FJ_LEFT] < statistics->rows[FJ_LEFT];
  if (!misses && !(noticed->empty[FJ_LEFT] && noticed->empty[FJ_RIGHT])) return fj_ok(context);
  Inquiry inquiry = {.hints = noticed->hints, .asked = join, .rows = statistics->rows[FJ_LEFT]};
  inquiry.alone = fj_alloc_zeroed(context, inquiry.rows / 8 + 1, 1);
  FjCondition *conditions = fj_alloc(context, join->condition_count, sizeof *conditions);
  FjBoundJoin variant = *join;
  variant.distance = NULL;
  variant.aggregation = NULL;
  variant.rules = (FjRules){.keep_unmatched = {true, false},
                            .mult = {join->best ? FJ_MULT_ALL : FJ_MULT_FIRST, FJ_MULT_ALL}};
  for (uint32_t c = 0; conditions && c < join->condition_count; c++) {
    conditions[c] = join->conditions[c];
    conditions[c].near_miss = is_equality(&conditions[c]);
  }
  if (conditions) inquiry_run(&inquiry, call, &variant, false);
  variant.conditions = conditions;
  if (conditions && join->best) variant.best = &conditions[join->best - join->conditions];
  if (conditions && misses) inquiry_run(&inquiry, call, &variant, true);
  static const FjHintKind near_misses[] = {FJ_HINT_CASE,    FJ_HINT_SPACES,   FJ_HINT_TYPE,
                                           FJ_HINT_ACCENTS, FJ_HINT_SPELLING, FJ_HINT_NUMERALS};
  for (size_t i = 0; i < FJ_COUNT(near_misses); i++) {
    if (noticed->hints[near_misses[i]].count > 0) noticed->hints[FJ_HINT_NOTHING_ALIKE].count = 0;
  }
  fj_free(context, conditions);
  fj_free(context, inquiry.alone);
  return fj_ok(context);
}

bool fj_summarise(FjCall *call, const FjBoundJoin *join, FjStatistics *statistics, FjHint *hints) {
  FjArena arena = {.context = &call->context};
  FjRequest request = {.statistics = true, .keeps_operands = true};
  Noticed seen = {hints, .times = fj_time_hints_new(&arena, join, &request, hints)};
  seen.traits = fj_arena_alloc(&arena, join->condition_count, 2 * sizeof *seen.traits);
  seen.plan = fj_plan_join(call, join, &request);
  FjExecution *execution =
      seen.plan ? fj_execution_open(seen.plan, (FjObserver){hints_observe, &seen}) : NULL;
  const bool counted = execution && fj_execution_statistics(execution, statistics);
  if (counted) hints_conclude(&seen, statistics);
  fj_execution_close(execution);
  fj_plan_free(seen.plan);
  fj_arena_free(arena.blocks);
  return counted && hints_investigate(&seen, call, join, statistics);
}
