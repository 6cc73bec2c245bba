/* Near misses are found by joining twice more: once as asked, to mark the left rows that have no
** partner, and once with every equality loosened. What keeps each new pair apart names the
** mistake. */
#include "ext/inspect/hints.h"

#include "ext/run/loose.h"
#include "src/value.h"

typedef struct FjKeyTraits {
  FjTypeSet seen;
  uint64_t numerals; /* values that are numbers stored as text */
  char first[FJ_EXAMPLE_SIZE], numeral[FJ_EXAMPLE_SIZE];
} FjKeyTraits;

static bool is_equality(const FjCondition *condition) {
  return condition->kind == FJ_CONDITION_COMPARE && condition->comparison == FJ_EQ;
}

/* The column of an operand as it was read. Keys are compared after affinity and collation have
** changed them, so only this one can supply examples. */
static uint32_t stored_column(const FjPlan *plan, uint32_t c, FjSide side) {
  return plan->sides[side].raws[plan->conditions[c].operands[side]].column;
}

static void keep_operands(FjPlan *plan, uint32_t c) {
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    fj_plan_keep(plan, side, plan->conditions[c].operands[side]);
  }
}

static void hints_observe(void *state, FjSide side, const FjTable *table, uint32_t first) {
  FjHints *hints = state;
  const FjDescription *description = hints->plan->description;
  for (uint32_t c = 0; c < description->condition_count; c++) {
    if (description->conditions[c].kind != FJ_CONDITION_COMPARE) continue;
    const FjColumn *column = &table->columns[hints->plan->conditions[c].term->columns[side]];
    const FjColumn *stored = &table->columns[stored_column(hints->plan, c, side)];
    const bool equality = is_equality(&description->conditions[c]);
    FjKeyTraits *traits = &hints->traits[c * 2 + side];
    traits->seen |= column->seen;
    hints->text |= equality && (column->seen & FJ_STRINGS);
    for (uint32_t row = first; row < table->rows; row++) {
      const FjValue value = fj_column_value(column, row);
      if (!traits->first[0] && value.type != FJ_NULL)
        fj_format_value(fj_column_value(stored, row), traits->first);
      if (traits->first[0] && !(column->seen & FJ_TEXT)) break;
      if (value.type != FJ_TEXT) continue;
      hints->empty[side] |= equality && value.size == 0;
      if (!equality && fj_is_numeral(value) && traits->numerals++ == 0) {
        fj_format_value(fj_column_value(stored, row), traits->numeral);
      }
    }
  }
}

bool fj_hints_watch(FjHints *hints, FjExecution *execution) {
  FjPlan *plan = &execution->plan;
  hints->plan = plan;
  hints->traits =
      fj_arena_alloc(&plan->arena, plan->description->condition_count, 2 * sizeof *hints->traits);
  for (uint32_t c = 0; c < plan->description->condition_count; c++) {
    if (plan->description->conditions[c].kind == FJ_CONDITION_COMPARE) keep_operands(plan, c);
  }
  plan->observe = hints_observe;
  plan->observer = hints;
  return hints->traits != NULL;
}

static void hint_count(FjHint *hint, uint64_t count, const FjCondition *condition, const char *left,
                       const char *right) {
  if (hint->count == 0) {
    hint->condition = condition;
    memcpy(hint->examples[FJ_LEFT], left, FJ_EXAMPLE_SIZE);
    memcpy(hint->examples[FJ_RIGHT], right, FJ_EXAMPLE_SIZE);
  }
  hint->count += count;
}

void fj_hints_conclude(FjHints *hints, const FjCensus *census) {
  const FjDescription *description = hints->plan->description;
  for (uint32_t c = 0; c < description->condition_count; c++) {
    const FjCondition *condition = &description->conditions[c];
    const FjKeyTraits *left = &hints->traits[c * 2 + FJ_LEFT];
    const FjKeyTraits *right = &hints->traits[c * 2 + FJ_RIGHT];
    if (left->numerals + right->numerals > 0 && (left->numerals || (left->seen & FJ_NUMBERS)) &&
        (right->numerals || (right->seen & FJ_NUMBERS))) {
      hint_count(&hints->hints[FJ_HINT_TEXT_ORDER], left->numerals + right->numerals, condition,
                 left->numerals ? left->numeral : left->first,
                 right->numerals ? right->numeral : right->first);
    }
    FjHint *nothing = &hints->hints[FJ_HINT_NOTHING_ALIKE];
    if (census->pairs == 0 && description->condition_count == 1 && is_equality(condition) &&
        left->first[0] && right->first[0]) {
      hint_count(nothing, census->rows[FJ_LEFT], condition, left->first, right->first);
    }
  }
}

/* One of the two further joins. It gives each left row its first partner. */
typedef struct Inquiry {
  FjHints *hints;
  const FjDescription *asked;
  const FjPlan *plan;
  uint8_t *alone; /* a bit for each left row that has no partner as asked */
  uint64_t rows;
} Inquiry;

static FjValue inquiry_value(const Inquiry *inquiry, const FjPairs *pairs, uint32_t i, uint32_t c,
                             FjSide side) {
  return fj_pairs_value(pairs, side, stored_column(inquiry->plan, c, side), i);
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

/* Flags what keeps two loosely equal values apart. */
static void inquiry_diagnose(const FjCondition *condition, FjValue a, FjValue b, bool *found) {
  if (a.type == FJ_TEXT && b.type == FJ_TEXT) {
    const FjValue x = fj_trimmed(a);
    const FjValue y = fj_trimmed(b);
    const bool numerals = fj_is_numeral(a) && fj_is_numeral(b);
    if (numerals && condition->affinity == FJ_AFFINITY_NUMERIC) return;
    const bool rtrim = !sqlite3_stricmp(condition->collation, "RTRIM");
    if (!same_but_for_case(x, y)) {
      /* 4 March is not 3 April, nor one accent another, though they are loosely equal. */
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

static void inquiry_judge(const Inquiry *inquiry, const FjPairs *pairs, uint32_t i, bool loose) {
  bool counted[FJ_HINT_KINDS] = {false};
  for (uint32_t c = 0; c < inquiry->asked->condition_count; c++) {
    const FjCondition *condition = &inquiry->asked->conditions[c];
    if (!is_equality(condition)) continue;
    const FjValue a = inquiry_value(inquiry, pairs, i, c, FJ_LEFT);
    const FjValue b = inquiry_value(inquiry, pairs, i, c, FJ_RIGHT);
    bool found[FJ_HINT_KINDS] = {[FJ_HINT_EMPTY] = !loose && a.type == FJ_TEXT && a.size == 0};
    if (loose) inquiry_diagnose(condition, a, b, found);
    for (FjHintKind kind = 0; kind < FJ_HINT_KINDS; kind++) {
      FjHint *hint = &inquiry->hints->hints[kind];
      if (!found[kind] || counted[kind]) continue;
      counted[kind] = true;
      if (hint->count++ > 0) continue;
      hint->condition = condition;
      fj_format_value(a, hint->examples[FJ_LEFT]);
      fj_format_value(b, hint->examples[FJ_RIGHT]);
    }
  }
}

static void inquiry_run(Inquiry *inquiry, FjCall *call, const FjDescription *description,
                        bool loose) {
  FjExecution *execution = fj_execution_new(call, description);
  if (!execution) return;
  FjPlan *plan = &execution->plan;
  inquiry->plan = plan;
  for (uint32_t c = 0; c < description->condition_count; c++) {
    if (is_equality(&description->conditions[c])) keep_operands(plan, c);
  }
  const bool started = fj_execution_start(execution, NULL, 0);
  for (const FjPairs *pairs = NULL; started && (pairs = fj_execution_next(execution));) {
    for (uint32_t i = 0; i < pairs->count; i++) {
      const uint32_t position = fj_table_position(pairs->tables[FJ_LEFT], pairs->rows[FJ_LEFT][i]);
      if (position >= inquiry->rows) break; /* a source that differs on each reading */
      uint8_t *marks = &inquiry->alone[position / 8];
      const uint8_t mark = (uint8_t)(1U << position % 8);
      if (pairs->rows[FJ_RIGHT][i] == FJ_NO_ROW) {
        *marks |= mark;
      } else if (!loose || (*marks & mark)) {
        inquiry_judge(inquiry, pairs, i, loose);
      }
    }
  }
  fj_execution_free(execution);
}

bool fj_hints_investigate(FjHints *hints, FjCall *call, const FjDescription *description,
                          const FjCensus *census) {
  FjContext *context = &call->context;
  const bool misses = hints->text && census->matched[FJ_LEFT] < census->rows[FJ_LEFT];
  if (!misses && !(hints->empty[FJ_LEFT] && hints->empty[FJ_RIGHT])) return fj_ok(context);
  Inquiry inquiry = {.hints = hints, .asked = description, .rows = census->rows[FJ_LEFT]};
  inquiry.alone = fj_alloc_zeroed(context, inquiry.rows / 8 + 1, 1);
  FjCondition *conditions = fj_alloc(context, description->condition_count, sizeof *conditions);
  FjDescription variant = *description;
  variant.distance = NULL;
  variant.rules =
      (FjRules){.keep_unmatched = {true, false},
                .mult = {description->as_of ? FJ_MULT_ALL : FJ_MULT_FIRST, FJ_MULT_ALL}};
  for (uint32_t c = 0; conditions && c < description->condition_count; c++) {
    conditions[c] = description->conditions[c];
    conditions[c].loose = is_equality(&conditions[c]);
  }
  if (conditions) inquiry_run(&inquiry, call, &variant, false);
  variant.conditions = conditions;
  if (conditions && misses) inquiry_run(&inquiry, call, &variant, true);
  for (FjHintKind kind = FJ_HINT_CASE; kind <= FJ_HINT_NUMERALS; kind++) {
    if (hints->hints[kind].count > 0) hints->hints[FJ_HINT_NOTHING_ALIKE].count = 0;
  }
  fj_free(context, conditions);
  fj_free(context, inquiry.alone);
  return fj_ok(context);
}

char *fj_hint_text(const FjHint *hint, FjHintKind kind) {
  static const struct {
    const char *counted, *fault, *cure;
  } words[FJ_HINT_KINDS] = {
      [FJ_HINT_CASE] = {"left row", "would match but for letter case", "add COLLATE NOCASE"},
      [FJ_HINT_SPACES] = {"left row", "would match but for spaces", "compare trim() of both keys"},
      [FJ_HINT_TYPE] = {"left row", "would match but for the type", "CAST both keys to one type"},
      [FJ_HINT_ACCENTS] = {"left row", "would match but for how accents are encoded",
                           "normalise both keys to Unicode's NFC"},
      [FJ_HINT_SPELLING] = {"left row", "would match but for how a date or number is written",
                            "rewrite one key with replace() or substr()"},
      [FJ_HINT_NUMERALS] = {"left row", "would match but for numbers compared as text",
                            "CAST both keys AS NUMERIC"},
      [FJ_HINT_TEXT_ORDER] = {"value", "would be ordered wrongly: numbers compared as text",
                              "CAST both operands AS NUMERIC"},
      [FJ_HINT_EMPTY] = {"left row", "matched on an empty string",
                         "if that means missing, compare nullif(key, '')"},
      [FJ_HINT_NOTHING_ALIKE] = {"left row", "and no match at all",
                                 "check that both keys are written the same way"}};
  return sqlite3_mprintf("%llu %s%s %s, such as %s and %s in %s; %s", (sqlite3_uint64)hint->count,
                         words[kind].counted, hint->count == 1 ? "" : "s", words[kind].fault,
                         hint->examples[FJ_LEFT], hint->examples[FJ_RIGHT], hint->condition->text,
                         words[kind].cure);
}
