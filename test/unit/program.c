/* Random programs, against evaluating them a pair at a time by SQLite's rules. */
#include "src/expr/program.h"
#include "test/unit/unit.h"

enum { ROWS = FJ_VECTOR + 64, COLUMNS = 9, TEXT_COLUMN = COLUMNS - 1, DEEPEST = 3 };

static uint32_t mixed_outcomes, overflows, nulls, refusals;
static bool refused; /* a pair has met text, or an overflow in abs() */

static FjValue truth(bool holds) {
  return fj_integer(holds);
}

static bool is_false(FjValue value) {
  return value.type != FJ_NULL && fj_as_real(value) == 0;
}

static bool is_true(FjValue value) {
  return value.type != FJ_NULL && fj_as_real(value) != 0;
}

/* An integer operation that overflows is done again on reals. */
static FjValue arithmetic(FjOperation operation, FjValue a, FjValue b) {
  const bool integers = a.type == FJ_INTEGER && b.type == FJ_INTEGER;
  const __int128_t i = fj_as_integer(a), j = fj_as_integer(b);
  const double x = fj_as_real(a), y = fj_as_real(b);
  __int128_t exact = 0;
  double real = 0;
  switch (operation) {
  case FJ_OP_ADD: exact = i + j, real = x + y; break;
  case FJ_OP_SUBTRACT: exact = i - j, real = x - y; break;
  case FJ_OP_MULTIPLY: exact = i * j, real = x * y; break;
  case FJ_OP_DIVIDE:
    if (y == 0) return fj_null();
    exact = j ? i / j : 0, real = x / y;
    break;
  default:
    if (j == 0) return fj_null();
    exact = i % j, real = (double)(int64_t)exact;
  }
  const bool fits = exact >= INT64_MIN && exact <= INT64_MAX;
  overflows += integers && !fits;
  return integers && fits ? fj_integer((int64_t)exact) : fj_real(real);
}

/* For one operand, `b` is `a`. */
static FjValue apply(const FjStep *step, FjValue a, FjValue b) {
  if (step->operation == FJ_OP_IS) return truth(fj_compare(a, b) == 0);
  if (step->operation == FJ_OP_AND && (is_false(a) || is_false(b))) return truth(false);
  if (step->operation == FJ_OP_OR && (is_true(a) || is_true(b))) return truth(true);
  if (a.type == FJ_NULL || b.type == FJ_NULL) return fj_null();
  switch (step->operation) {
  case FJ_OP_AND: return truth(true);
  case FJ_OP_OR: return truth(false);
  case FJ_OP_MIN: return fj_compare(a, b) >= 0 ? b : a;
  case FJ_OP_MAX: return fj_compare(b, a) > 0 ? b : a;
  case FJ_OP_NOT: return truth(is_false(a));
  case FJ_OP_COMPARE: return truth(fj_holds(step->comparison, fj_compare(a, b)));
  case FJ_OP_ABS:
    if (a.type == FJ_REAL) return fj_real(fabs(a.real));
    refused |= a.integer == INT64_MIN;
    return a.integer == INT64_MIN ? a : fj_integer(llabs(a.integer));
  default: return arithmetic(step->operation, a, b);
  }
}

static bool is_unary(FjOperation operation) {
  return operation == FJ_OP_ABS || operation == FJ_OP_NOT;
}

/* Evaluates the expression that ends just before step `*end`, and moves `*end` to its start. */
static FjValue evaluate(const FjProgram *program, uint32_t *end, const FjPairs *pairs, uint32_t i) {
  const FjStep *step = &program->steps[--*end];
  if (step->operation == FJ_OP_CONSTANT) return step->constant;
  if (step->operation == FJ_OP_COLUMN) {
    const FjValue value = fj_pairs_value(pairs, step->side, step->column, i);
    refused |= fj_is(value, FJ_STRINGS);
    return fj_is(value, FJ_STRINGS) ? fj_null() : value;
  }
  const FjValue b = evaluate(program, end, pairs, i);
  return apply(step, is_unary(step->operation) ? b : evaluate(program, end, pairs, i), b);
}

static FjValue value_of(const FjProgram *program, const FjPairs *pairs, uint32_t i) {
  uint32_t end = program->step_count;
  return evaluate(program, &end, pairs, i);
}

static void add_operation(FjProgram *program, FjOperation operation) {
  static const FjComparison comparisons[] = {FJ_EQ, FJ_LT, FJ_LE, FJ_GT, FJ_GE};
  program->steps[program->step_count++] = (FjStep){
      operation, .comparison = operation == FJ_OP_COMPARE ? UNIT_PICK(comparisons) : FJ_EQ};
}

static void add_constant(FjProgram *program, FjValue value) {
  program->steps[program->step_count++] = (FjStep){FJ_OP_CONSTANT, .constant = value};
}

static void add_expression(FjProgram *program, uint32_t depth) {
  static const FjOperation operations[] = {
      FJ_OP_ABS,      FJ_OP_NOT,      FJ_OP_ADD,    FJ_OP_ADD,       FJ_OP_SUBTRACT,
      FJ_OP_MULTIPLY, FJ_OP_MULTIPLY, FJ_OP_DIVIDE, FJ_OP_REMAINDER, FJ_OP_COMPARE,
      FJ_OP_IS,       FJ_OP_AND,      FJ_OP_OR,     FJ_OP_MIN,       FJ_OP_MAX};
  if (depth > 0) {
    const FjOperation operation = UNIT_PICK(operations);
    add_expression(program, depth - 1);
    if (!is_unary(operation)) add_expression(program, unit_below(depth));
    add_operation(program, operation);
  } else if (unit_one_in(5)) {
    add_constant(program, unit_value((UnitValues){FJ_NULL | FJ_NUMBERS, 9, .extremes = true}));
  } else {
    const uint32_t column = unit_one_in(50) ? TEXT_COLUMN : unit_below(TEXT_COLUMN);
    program->steps[program->step_count++] =
        (FjStep){FJ_OP_COLUMN, .side = unit_one_in(2) ? FJ_LEFT : FJ_RIGHT, .column = column};
  }
}

/* One row for all pairs, consecutive rows or scattered ones, which are each loaded differently. */
static void pick_rows(uint32_t *rows, uint32_t count) {
  const uint32_t motion = unit_below(3), first = unit_below(ROWS - count + 1);
  for (uint32_t i = 0; i < count; i++)
    rows[i] = motion == 2 ? unit_below(ROWS) : first + i * motion;
}

static void check_program(FjContext *context, const FjBatch *batch) {
  static FjProgram program;
  static uint32_t rows[2][FJ_VECTOR];
  const uint32_t count = unit_one_in(20) ? FJ_VECTOR : unit_one_in(4) ? 64 : 1 + unit_size(150);
  pick_rows(rows[FJ_LEFT], count);
  pick_rows(rows[FJ_RIGHT], count);
  const FjPairs pairs = {{batch, batch}, {rows[FJ_LEFT], rows[FJ_RIGHT]}, .count = count};
  program.step_count = 0;
  add_expression(&program, 1 + unit_below(DEEPEST));
  /* Only a truth comes out, so comparing with one pair's value shows more of the values. */
  if (!unit_one_in(4)) {
    const FjValue value = value_of(&program, &pairs, unit_below(count));
    const bool rounded = value.type == FJ_INTEGER && unit_one_in(4);
    add_constant(&program, rounded ? fj_real(fj_as_real(value)) : value);
    add_operation(&program, unit_one_in(3) ? FJ_OP_IS : FJ_OP_COMPARE);
  }
  uint8_t keep[FJ_VECTOR];
  FjStack *stack = fj_program_stack(context, &program);
  const bool finished = fj_program_run(context, &program, stack, &pairs, keep);
  fj_free(context, stack);
  refused = false;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    const FjValue value = value_of(&program, &pairs, i);
    CHECK(!finished || keep[i] == is_true(value), "pair %u of %u is wrong", i, count);
    kept += is_true(value);
    nulls += value.type == FJ_NULL;
  }
  CHECK(finished != refused, "the program has wrongly %s", finished ? "finished" : "refused");
  mixed_outcomes += finished && kept > 0 && kept < count;
  refusals += refused;
}

int main(void) {
  static const UnitValues columns[COLUMNS] = {
      {FJ_INTEGER, .spread = 9},           {FJ_INTEGER, .spread = 9},
      {FJ_INTEGER, .spread = UINT32_MAX},  {FJ_INTEGER, 9, .extremes = true},
      {FJ_INTEGER | FJ_NULL, .spread = 9}, {FJ_REAL, 20, .extremes = true},
      {FJ_REAL | FJ_NULL, .spread = 20},   {FJ_NUMBERS | FJ_NULL, 9, .extremes = true},
      {FJ_INTEGER | FJ_TEXT, .spread = 9}};
  for (uint32_t round = 0; round < 40; round++) {
    FjContext *context = unit_begin("");
    FjBatch batch;
    fj_batch_init(context, &batch, COLUMNS);
    batch.rows = ROWS;
    for (uint32_t c = 0; c < COLUMNS; c++) unit_fill(&batch.columns[c], ROWS, columns[c]);
    /* The first column lies where integers stop being exact as reals. */
    for (uint32_t row = 0; row < ROWS; row++) batch.columns[0].cells[row].integer += 1LL << 53;
    for (uint32_t i = 0; i < 300; i++) check_program(context, &batch);
    fj_batch_free(context, &batch);
    unit_end(FJ_OK);
  }
  CHECK_FLOOR(mixed_outcomes, 2500);
  CHECK_FLOOR(overflows, 3000);
  CHECK_FLOOR(nulls, 50000);
  CHECK_FLOOR(refusals, 100);
  return unit_status();
}
