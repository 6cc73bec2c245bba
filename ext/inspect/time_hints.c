#include "ext/inspect/hint.h"

#include "ext/common/names.h"
#include "ext/common/spelling.h"
#include "src/storage/iso8601.h"

/* What one operand of a plain comparison has held. */
typedef struct OperandTimes {
  uint64_t dates;
  char date[FJ_EXAMPLE_SIZE], number[FJ_EXAMPLE_SIZE]; /* the first of each, or empty */
} OperandTimes;

typedef struct ComparedTimes {
  OperandTimes operands[2];
  /* The first date on either side, which the others are checked against. */
  uint8_t model[FJ_EXAMPLE_SIZE];
  uint32_t model_size;
  int32_t model_zone;
} ComparedTimes;

struct FjTimeHints {
  FjArena *arena;
  const FjBoundJoin *join;
  FjHint *hints;
  ComparedTimes *compared;   /* by condition */
  FjReference *used;         /* the columns that are used in arithmetic */
  const FjCondition **users; /* the first condition that does so for each */
  uint32_t use_count;
  /* For each side, the first inequality that bounds the other side from below and the first that
  ** bounds it from above. Their operands are taken for an interval's start and end. */
  const FjCondition *bounds[2][2];
};

static void times_add_use(FjTimeHints *watch, const FjCondition *condition, FjReference column) {
  for (uint32_t u = 0; u < watch->use_count; u++) {
    if (watch->used[u].side == column.side && watch->used[u].field == column.field) return;
  }
  if (fj_arena_extend(watch->arena, &watch->used, watch->use_count, sizeof column) &&
      fj_arena_extend(watch->arena, &watch->users, watch->use_count, sizeof(FjCondition *))) {
    watch->used[watch->use_count] = column;
    watch->users[watch->use_count++] = condition;
  }
}

static void times_find_uses(FjTimeHints *watch, const FjCondition *condition, const FjNode *node) {
  for (uint32_t i = 0; node && i < node->child_count; i++) {
    const FjNode *child = fj_node_uncollated(node->children[i]);
    if (fj_node_is_arithmetic(node) && child->kind == FJ_NODE_COLUMN) {
      times_add_use(watch, condition, child->column);
    }
    times_find_uses(watch, condition, child);
  }
}

static void times_note_bounds(FjTimeHints *watch, const FjCondition *condition) {
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const bool left_is_greater = fj_condition_looks_back(condition);
    const FjCondition **bound = &watch->bounds[side][left_is_greater == (side == FJ_LEFT)];
    if (!*bound) *bound = condition;
  }
}

FjTimeHints *fj_time_hints_new(FjArena *arena, const FjBoundJoin *join, FjRequest *request,
                               FjHint *hints) {
  FjTimeHints *watch = fj_arena_alloc(arena, 1, sizeof *watch);
  ComparedTimes *compared = fj_arena_alloc(arena, join->condition_count, sizeof *compared);
  if (!fj_ok(arena->context)) return NULL;
  *watch = (FjTimeHints){arena, join, hints, .compared = compared};
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    times_find_uses(watch, condition, condition->operands[FJ_LEFT]);
    times_find_uses(watch, condition, condition->operands[FJ_RIGHT]);
    times_find_uses(watch, condition, condition->predicate);
    if (condition->kind == FJ_CONDITION_COMPARE && condition->comparison != FJ_EQ) {
      times_note_bounds(watch, condition);
    }
  }
  request->columns = watch->used;
  request->column_count = watch->use_count;
  return fj_ok(arena->context) ? watch : NULL;
}

/* The infinities sort rightly as they are, so they do not count. */
static bool times_read_date(FjValue value, FjReading *reading) {
  if (value.type != FJ_TEXT || value.size > FJ_EXAMPLE_SIZE) return false;
  *reading = fj_iso8601_read(value);
  return reading->form == FJ_FORM_ISO && !fj_time_is_infinite(reading->time);
}

static bool times_spelt_alike(const ComparedTimes *compared, FjValue date, int32_t zone) {
  bool alike = date.size == compared->model_size && zone == compared->model_zone;
  for (uint32_t i = 0; alike && i < date.size; i++) {
    const uint8_t own = date.bytes[i], model = compared->model[i];
    alike = own == model || (own >= '0' && own <= '9' && model >= '0' && model <= '9');
  }
  return alike;
}

static void times_observe_operand(FjTimeHints *watch, uint32_t c, FjSide side, FjValue value) {
  const FjCondition *condition = &watch->join->conditions[c];
  ComparedTimes *compared = &watch->compared[c];
  OperandTimes *own = &compared->operands[side];
  FjReading reading;
  if (!times_read_date(value, &reading)) {
    if (!own->number[0] && (fj_is(value, FJ_NUMBERS) || fj_is_numeral(value))) {
      fj_format_value(value, own->number);
    }
    return;
  }
  if (own->dates++ == 0) fj_format_value(value, own->date);
  if (compared->model_size == 0) {
    memcpy(compared->model, value.bytes, value.size);
    compared->model_size = value.size;
    compared->model_zone = reading.zone;
  } else if (!times_spelt_alike(compared, value, reading.zone) &&
             !fj_same_name(condition->collation, FJ_ISO8601)) {
    fj_hint_count_values(&watch->hints[FJ_HINT_DATE_SPELLINGS], condition,
                         (FjValue){FJ_TEXT, compared->model_size, .bytes = compared->model}, value);
  }
}

static void times_observe_use(const FjTimeHints *watch, uint32_t use, FjValue value) {
  FjReading reading;
  if (!times_read_date(value, &reading)) return;
  FjValue year = fj_trimmed(value);
  year.size = strlen("YYYY");
  fj_hint_count_values(&watch->hints[FJ_HINT_DATE_ARITHMETIC], watch->users[use], value, year);
}

static const FjColumn *times_operand(const FjPlan *plan, const FjCondition *condition, FjSide side,
                                     const FjBatch *batch) {
  const uint32_t c = (uint32_t)(condition - plan->join->conditions);
  return &batch->columns[fj_plan_operand_column(plan, c, side)];
}

static bool times_is_missing(FjValue value) {
  return value.type == FJ_NULL || (value.type == FJ_TEXT && value.size == 0);
}

static void times_observe_intervals(const FjTimeHints *watch, const FjPlan *plan, FjSide side,
                                    const FjBatch *batch, uint32_t first) {
  const FjCondition *const *bounds = watch->bounds[side];
  if (!bounds[0] || !bounds[1]) return;
  const FjColumn *starts = times_operand(plan, bounds[0], side, batch);
  const FjColumn *ends = times_operand(plan, bounds[1], side, batch);
  const uint32_t filter = plan->engine.match.filters[side];
  for (uint32_t row = first; row < batch->rows; row++) {
    const FjValue start = fj_column_value(starts, row), end = fj_column_value(ends, row);
    const bool passed = filter == FJ_NO_COLUMN || batch->columns[filter].cells[row].integer;
    if (passed && times_is_missing(start) != times_is_missing(end)) {
      fj_hint_count_values(&watch->hints[FJ_HINT_OPEN_END], bounds[times_is_missing(end)], start,
                           end);
    }
  }
}

void fj_time_hints_observe(FjTimeHints *watch, const FjPlan *plan, FjSide side,
                           const FjBatch *batch, uint32_t first) {
  const FjBoundJoin *join = watch->join;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    if (join->conditions[c].kind != FJ_CONDITION_COMPARE) continue;
    const FjColumn *column = times_operand(plan, &join->conditions[c], side, batch);
    const char *number = watch->compared[c].operands[side].number;
    for (uint32_t row = first; row < batch->rows && ((column->seen & FJ_TEXT) || !*number); row++) {
      times_observe_operand(watch, c, side, fj_column_value(column, row));
    }
  }
  for (uint32_t u = 0; u < watch->use_count; u++) {
    if (watch->used[u].side != side) continue;
    const FjColumn *column = &batch->columns[fj_plan_column(plan, watch->used[u])];
    for (uint32_t row = first; row < batch->rows && (column->seen & FJ_TEXT); row++) {
      times_observe_use(watch, u, fj_column_value(column, row));
    }
  }
  times_observe_intervals(watch, plan, side, batch, first);
}

void fj_time_hints_conclude(const FjTimeHints *watch) {
  const FjBoundJoin *join = watch->join;
  /* Arithmetic turns dates into numbers, and has its own hint. */
  if (watch->hints[FJ_HINT_DATE_ARITHMETIC].count > 0) return;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
      const OperandTimes *own = &watch->compared[c].operands[side];
      const OperandTimes *other = &watch->compared[c].operands[fj_other_side(side)];
      if (own->dates == 0 || !other->number[0]) continue;
      fj_hint_count(&watch->hints[FJ_HINT_DATE_AND_NUMBER], own->dates, &join->conditions[c],
                    own->date, other->number);
    }
  }
}
