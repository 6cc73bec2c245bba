/* Vectors that are all integers or all reals go through plain loops, which the compiler turns into
** vector instructions. Anything else, an overflow included, goes value by value. */
#include "src/expr/program.h"

#include "src/base/machine.h"
#include "src/storage/value.h"

typedef enum VectorForm {
  FORM_INTEGERS,
  FORM_REALS,  /* NaN stands for NULL, which is what SQLite makes of a NaN */
  FORM_TRUTHS, /* a Truth each */
  FORM_MIXED   /* see `types` */
} VectorForm;

/* In this order AND is the minimum and OR the maximum. */
typedef enum Truth { TRUTH_FALSE, TRUTH_NULL, TRUTH_TRUE } Truth;

/* Loops take a stride at a time and leave no remainder, because the last pair is repeated to fill
** the last stride. A value that all the pairs share fills one stride, which is read repeatedly. */
enum { STRIDE = 32, CACHE_LINE = 64, EXACT_BITS = 53, SAFE_BITS = 62 };

typedef struct Vector {
  const FjCell *cells; /* `room`, or a stretch of a column */
  FjCell *room;
  VectorForm form;
  uint32_t count;
  uint32_t mask; /* pair i has cells[i & mask] */
  uint8_t types[FJ_VECTOR];
} Vector;

struct FjStack {
  FjCell *spare; /* where a step puts its output, so that loops never write what they read */
  Vector vectors[];
};

typedef struct ProgramRun {
  const FjProgram *program;
  FjStack *stack;
  uint32_t count;
  const FjPairs *pairs; /* the input is these, or else the selections */
  const FjSelection *selections;
  uint32_t first;
  uint8_t *keep; /* the output goes here, or else to the column */
  const FjColumn *to;
  FjTypeSet seen; /* among the values, or 0 until it has finished */
} ProgramRun;

FJ_INLINE uint32_t program_operands(FjOperation operation) {
  if (operation == FJ_OP_COLUMN || operation == FJ_OP_CONSTANT) return 0;
  return operation == FJ_OP_ABS || operation == FJ_OP_NOT ? 1 : 2;
}

FjStack *fj_program_stack(FjContext *context, const FjProgram *program) {
  size_t depth = 0;
  size_t deepest = 0;
  for (uint32_t s = 0; s < program->step_count; s++) {
    assert(depth >= program_operands(program->steps[s].operation));
    depth = depth + 1 - program_operands(program->steps[s].operation);
    deepest = FJ_MAX(deepest, depth);
  }
  assert(depth == 1);
  const size_t head = sizeof(FjStack) + deepest * sizeof(Vector) + CACHE_LINE;
  FjStack *stack = fj_alloc(context, head + (deepest + 1) * FJ_VECTOR * sizeof(FjCell), 1);
  if (!stack) return NULL;
  uint8_t *rooms = (uint8_t *)stack + head;
  stack->spare = (void *)(rooms - (uintptr_t)rooms % CACHE_LINE);
  for (size_t v = 0; v < deepest; v++) stack->vectors[v].room = stack->spare + (v + 1) * FJ_VECTOR;
  return stack;
}

FJ_INLINE FjValue vector_get(const Vector *vector, uint32_t i) {
  const FjCell cell = vector->cells[i & vector->mask];
  switch (vector->form) {
  case FORM_INTEGERS: return fj_integer(cell.integer);
  case FORM_REALS: return fj_real(cell.real);
  case FORM_TRUTHS:
    return cell.integer == TRUTH_NULL ? fj_null() : fj_integer(cell.integer == TRUTH_TRUE);
  default: return (FjValue){(FjType)vector->types[i & vector->mask], .integer = cell.integer};
  }
}

/* A step on `a` and `b` has filled the spare room. Swaps that with the room of `a`. */
FJ_INLINE void vector_adopt(FjStack *stack, Vector *a, const Vector *b, VectorForm form) {
  FjCell *output = stack->spare;
  stack->spare = a->room;
  a->cells = a->room = output;
  a->form = form;
  a->count = FJ_MAX(a->count, b->count);
  a->mask |= b->mask;
}

FJ_INLINE VectorForm form_of_types(FjTypeSet seen) {
  return seen == FJ_INTEGER ? FORM_INTEGERS : seen == FJ_REAL ? FORM_REALS : FORM_MIXED;
}

static FjValue scalar_arithmetic(FjOperation operation, FjValue a, FjValue b) {
  const bool integers = a.type == FJ_INTEGER && b.type == FJ_INTEGER;
  const double x = fj_as_real(a);
  const double y = fj_as_real(b);
  int64_t exact = 0;
  switch (operation) {
  /* Of an integer and the real that equals it, SQLite's min() gives the later, and max() the first. */
  case FJ_OP_MIN: return fj_compare(a, b) < 0 ? a : b;
  case FJ_OP_MAX: return fj_compare(a, b) < 0 ? b : a;
  case FJ_OP_ADD:
    if (integers && !__builtin_add_overflow(a.integer, b.integer, &exact)) break;
    return fj_real(x + y);
  case FJ_OP_SUBTRACT:
    if (integers && !__builtin_sub_overflow(a.integer, b.integer, &exact)) break;
    return fj_real(x - y);
  case FJ_OP_MULTIPLY:
    if (integers && !__builtin_mul_overflow(a.integer, b.integer, &exact)) break;
    return fj_real(x * y);
  case FJ_OP_DIVIDE:
    if (y == 0) return fj_null();
    if (!integers || (a.integer == INT64_MIN && b.integer == -1)) return fj_real(x / y);
    return fj_integer(a.integer / b.integer);
  default: {
    const int64_t divisor = fj_as_integer(b);
    if (divisor == 0) return fj_null();
    exact = divisor == -1 ? 0 : fj_as_integer(a) % divisor;
    if (!integers) return fj_real((double)exact);
  }
  }
  return fj_integer(exact);
}

/* For abs(), `b` is `a`. Returns false on the overflow that SQLite reports as an error. */
static bool vector_by_value(FjStack *stack, const FjStep *step, Vector *a, const Vector *b) {
  const bool logical = step->operation == FJ_OP_COMPARE || step->operation == FJ_OP_IS;
  FjTypeSet seen = 0;
  /* This runs backwards because it overwrites a->types, whose first stride all pairs may share. */
  for (uint32_t i = FJ_MAX(a->count, b->count); i-- > 0;) {
    const FjValue x = vector_get(a, i);
    const FjValue y = vector_get(b, i);
    const bool null = x.type == FJ_NULL || y.type == FJ_NULL;
    FjValue output = fj_null();
    if (logical) {
      output.integer = fj_holds(step->comparison, fj_compare(x, y)) ? TRUTH_TRUE : TRUTH_FALSE;
      if (null && step->operation == FJ_OP_COMPARE) output.integer = TRUTH_NULL;
    } else if (step->operation == FJ_OP_WHEN) {
      if (!null && fj_as_real(x) != 0) output = y;
    } else if (!null && step->operation != FJ_OP_ABS) {
      output = scalar_arithmetic(step->operation, x, y);
    } else if (x.type == FJ_REAL && !null) {
      output = fj_real(fabs(x.real));
    } else if (!null) {
      if (x.integer == INT64_MIN) return false;
      output = fj_integer(x.integer < 0 ? -x.integer : x.integer);
    }
    stack->spare[i].integer = output.integer;
    seen |= a->types[i] = (uint8_t)output.type;
  }
  vector_adopt(stack, a, b, logical ? FORM_TRUTHS : form_of_types(seen));
  return true;
}

/* No integer in the vector is larger in magnitude than 2 to this power. */
FJ_INLINE int32_t vector_bits(const Vector *vector) {
  uint64_t any = 1;
  for (uint32_t i = 0; i < vector->count; i++) {
    const int64_t integer = vector->cells[i].integer;
    any |= (uint64_t)(integer < 0 ? ~integer : integer);
  }
  return 64 - __builtin_clzll(any);
}

FJ_INLINE void vector_share(Vector *vector, FjValue value) {
  if (value.type == FJ_NULL) value.real = NAN;
  FjCell *room = vector->room;
  for (uint32_t i = 0; i < STRIDE; i++) room[i].integer = value.integer;
  vector->cells = room;
  vector->form = value.type == FJ_INTEGER ? FORM_INTEGERS : FORM_REALS;
  vector->count = STRIDE;
  vector->mask = STRIDE - 1;
}

/* How one side's row moves from pair to pair. Loading is cheaper if it stays or rises by one. */
typedef enum Motion { MOTION_STILL, MOTION_STEADY, MOTION_SCATTERED } Motion;

FJ_INLINE Motion motion_of(const uint32_t *rows, uint32_t count) {
  const uint32_t step = rows[count - 1] != rows[0];
  uint32_t strays = 0;
  for (uint32_t i = 0, expected = rows[0]; i < count; i++, expected += step) {
    strays |= rows[i] ^ expected;
  }
  return strays ? MOTION_SCATTERED : step ? MOTION_STEADY : MOTION_STILL;
}

/* The vector's room and types have `count` values, of these types. False if any is a string. */
FJ_INLINE bool vector_settle(Vector *restrict vector, FjTypeSet seen, uint32_t count) {
  const uint32_t padded = vector->count;
  FjCell *restrict room = vector->room;
  vector->cells = room;
  for (uint32_t i = count; i < padded; i++) room[i] = room[count - 1];
  vector->form = form_of_types(seen);
  if (vector->form != FORM_MIXED) return true;
  memset(vector->types + count, vector->types[count - 1], padded - count);
  if (seen == (FJ_REAL | FJ_NULL)) {
    for (uint32_t i = 0; i < padded; i++) {
      room[i].real = vector->types[i] == FJ_NULL ? NAN : room[i].real;
    }
    vector->form = FORM_REALS;
  }
  return !(seen & FJ_STRINGS);
}

FJ_INLINE void vector_size(Vector *vector, uint32_t count) {
  vector->count = (count + STRIDE - 1) / STRIDE * STRIDE;
  vector->mask = FJ_VECTOR - 1;
}

FJ_INLINE bool vector_select(Vector *restrict vector, FjSelection selection, uint32_t first,
                             uint32_t count) {
  const FjColumn view = fj_selection_view(selection, first, count, vector->room, vector->types);
  FjTypeSet seen = view.seen;
  if (!selection.rows) {
    memcpy(vector->room, view.cells, count * sizeof *view.cells);
    seen = 0;
    for (uint32_t i = 0; i < count; i++) seen |= vector->types[i] = view.types[i];
  }
  vector_size(vector, count);
  return vector_settle(vector, seen, count);
}

FJ_INLINE bool vector_load(Vector *restrict vector, const FjColumn *column, const uint32_t *rows,
                           Motion motion, uint32_t count) {
  if (motion == MOTION_STILL) {
    const FjValue value = fj_column_value(column, rows[0]);
    vector_share(vector, value);
    return !fj_is(value, FJ_STRINGS);
  }
  FjCell *restrict room = vector->room;
  vector_size(vector, count);
  vector->form = form_of_types(column->seen);
  if (motion == MOTION_STEADY && vector->count == count && vector->form != FORM_MIXED) {
    vector->cells = column->cells + rows[0];
    return true;
  }
  if (motion == MOTION_STEADY) {
    memcpy(room, column->cells + rows[0], count * sizeof *room);
  } else {
    for (uint32_t i = 0; i < count; i++) room[i] = column->cells[rows[i]];
  }
  if (vector->form != FORM_MIXED) return vector_settle(vector, column->seen, count);
  FjTypeSet seen = 0;
  for (uint32_t i = 0; i < count; i++) seen |= vector->types[i] = column->types[rows[i]];
  return vector_settle(vector, seen, count);
}

typedef struct Extent {
  size_t count, x_mask, y_mask;
} Extent;

/* Sets `to` in each output to an expression in x and y, which are `from` in the operands. */
#define VECTOR_MAP(Type, from, to, expression)                                                     \
  for (size_t at = 0; at < extent.count; at += STRIDE) {                                           \
    for (size_t i = 0; i < STRIDE; i++) {                                                          \
      const Type x = xs[(at & extent.x_mask) + i].from;                                            \
      const Type y = ys[(at & extent.y_mask) + i].from;                                            \
      (void)y;                                                                                     \
      outputs[at + i].to = (expression);                                                           \
    }                                                                                              \
  }

#define VECTOR_COMPARE(Type, from, unordered)                                                      \
  switch (step->comparison) {                                                                      \
  case FJ_EQ: VECTOR_MAP(Type, from, integer, (int64_t)(x == y) * 2 + (unordered)) break;          \
  case FJ_LT: VECTOR_MAP(Type, from, integer, (int64_t)(x < y) * 2 + (unordered)) break;           \
  case FJ_LE: VECTOR_MAP(Type, from, integer, (int64_t)(x <= y) * 2 + (unordered)) break;          \
  case FJ_GT: VECTOR_MAP(Type, from, integer, (int64_t)(x > y) * 2 + (unordered)) break;           \
  case FJ_GE: VECTOR_MAP(Type, from, integer, (int64_t)(x >= y) * 2 + (unordered)) break;          \
  }

/* Applies a step to integers or truths. The caller has made sure that it cannot overflow. */
FJ_INLINE void map_integers(const FjStep *step, Extent extent, const FjCell *restrict xs,
                            const FjCell *restrict ys, FjCell *restrict outputs) {
  switch (step->operation) {
  case FJ_OP_ABS: VECTOR_MAP(int64_t, integer, integer, FJ_MAX(x, -x)) break;
  case FJ_OP_NOT: VECTOR_MAP(int64_t, integer, integer, TRUTH_TRUE - x) break;
  case FJ_OP_ADD: VECTOR_MAP(int64_t, integer, integer, x + y) break;
  case FJ_OP_SUBTRACT: VECTOR_MAP(int64_t, integer, integer, x - y) break;
  case FJ_OP_MULTIPLY: VECTOR_MAP(int64_t, integer, integer, x * y) break;
  case FJ_OP_MIN:
  case FJ_OP_AND: VECTOR_MAP(int64_t, integer, integer, FJ_MIN(x, y)) break;
  case FJ_OP_MAX:
  case FJ_OP_OR: VECTOR_MAP(int64_t, integer, integer, FJ_MAX(x, y)) break;
  default: VECTOR_COMPARE(int64_t, integer, 0)
  }
}

FJ_INLINE void map_reals(const FjStep *step, Extent extent, const FjCell *restrict xs,
                         const FjCell *restrict ys, FjCell *restrict outputs) {
  switch (step->operation) {
  case FJ_OP_ABS: VECTOR_MAP(double, real, real, fabs(x)) break;
  case FJ_OP_ADD: VECTOR_MAP(double, real, real, x + y) break;
  case FJ_OP_SUBTRACT: VECTOR_MAP(double, real, real, x - y) break;
  case FJ_OP_MULTIPLY: VECTOR_MAP(double, real, real, x *y) break;
  case FJ_OP_DIVIDE: VECTOR_MAP(double, real, real, x / (y == 0 ? NAN : y)) break;
  case FJ_OP_MIN: VECTOR_MAP(double, real, real, ((x < y) | isnan(x)) ? x : y) break;
  case FJ_OP_MAX: VECTOR_MAP(double, real, real, ((x < y) | isnan(y)) ? y : x) break;
  default: VECTOR_COMPARE(double, real, (int64_t)isunordered(x, y))
  }
}

FJ_INLINE void vector_to_truths(FjStack *stack, Vector *vector) {
  if (vector->form == FORM_TRUTHS) return;
  for (uint32_t i = 0; i < vector->count; i++) {
    const FjValue value = vector_get(vector, i);
    const Truth truth = fj_as_real(value) != 0 ? TRUTH_TRUE : TRUTH_FALSE;
    stack->spare[i].integer = value.type == FJ_NULL ? TRUTH_NULL : truth;
  }
  vector_adopt(stack, vector, vector, FORM_TRUTHS);
}

FJ_INLINE bool operation_picks(FjOperation operation) {
  return operation == FJ_OP_MIN || operation == FJ_OP_MAX;
}

/* Arithmetic converts an integer opposite a real, but a comparison must stay exact, and min() and
** max() give an operand as it is. */
FJ_INLINE bool vector_to_reals(FjStack *stack, Vector *vector, FjOperation operation) {
  if (vector->form != FORM_INTEGERS) return vector->form == FORM_REALS;
  if (operation_picks(operation)) return false;
  if (operation == FJ_OP_COMPARE && vector_bits(vector) > EXACT_BITS) return false;
  const FjCell *integers = vector->cells;
  FjCell *reals = stack->spare;
  for (uint32_t i = 0, count = vector->count; i < count; i++) {
    reals[i].real = (double)integers[i].integer;
  }
  vector_adopt(stack, vector, vector, FORM_REALS);
  return true;
}

FJ_INLINE bool vectors_stay_integers(FjOperation operation, const Vector *a, const Vector *b) {
  if (a->form != FORM_INTEGERS || b->form != FORM_INTEGERS || operation == FJ_OP_DIVIDE) {
    return false;
  }
  if (operation == FJ_OP_COMPARE || operation_picks(operation)) return true;
  const int32_t a_bits = vector_bits(a);
  const int32_t b_bits = vector_bits(b);
  return (operation == FJ_OP_MULTIPLY ? a_bits + b_bits : FJ_MAX(a_bits, b_bits)) <= SAFE_BITS;
}

/* Leaves the output in `a`, which for one operand is also `b`. False if abs() overflows. */
FJ_INLINE bool vector_apply(FjStack *stack, const FjStep *step, Vector *a, Vector *b) {
  const FjOperation operation = step->operation;
  const bool logical = operation == FJ_OP_NOT || operation == FJ_OP_AND || operation == FJ_OP_OR;
  const bool mapped =
      operation != FJ_OP_REMAINDER && operation != FJ_OP_IS && operation != FJ_OP_WHEN;
  if (logical) {
    vector_to_truths(stack, a);
    vector_to_truths(stack, b);
  }
  const bool reals = mapped && (a->form == FORM_REALS || b->form == FORM_REALS) &&
                     vector_to_reals(stack, a, operation) && vector_to_reals(stack, b, operation);
  const Extent extent = {FJ_MAX(a->count, b->count), a->mask, b->mask};
  if (reals) {
    map_reals(step, extent, a->cells, b->cells, stack->spare);
  } else if (logical || (mapped && vectors_stay_integers(operation, a, b))) {
    map_integers(step, extent, a->cells, b->cells, stack->spare);
  } else {
    return vector_by_value(stack, step, a, b);
  }
  vector_adopt(stack, a, b, operation == FJ_OP_COMPARE ? FORM_TRUTHS : a->form);
  return true;
}

FJ_INLINE void program_write_truths(ProgramRun *run) {
  FjStack *stack = run->stack;
  vector_to_truths(stack, stack->vectors);
  const FjCell *truths = stack->vectors->cells;
  const uint32_t count = run->count;
  uint8_t *restrict keep = run->keep;
  if (stack->vectors->count < count) {
    memset(keep, truths->integer == TRUTH_TRUE, count);
  } else {
    for (uint32_t i = 0; i < count; i++) keep[i] = (uint8_t)truths[i].integer == TRUTH_TRUE;
  }
  run->seen = FJ_INTEGER;
}

FJ_INLINE void program_write_values(ProgramRun *run) {
  const Vector *vector = run->stack->vectors;
  FjCell *restrict cells = run->to->cells + run->first;
  uint8_t *restrict types = run->to->types + run->first;
  const uint32_t count = run->count;
  FjTypeSet seen = 0;
  if (vector->form == FORM_REALS && vector->count >= count) {
    const FjCell *reals = vector->cells;
    for (uint32_t i = 0; i < count; i++) {
      const bool null = isnan(reals[i].real);
      cells[i].integer = null ? 0 : reals[i].integer;
      seen |= types[i] = null ? FJ_NULL : FJ_REAL;
    }
  } else if (vector->form == FORM_INTEGERS && vector->count >= count) {
    memcpy(cells, vector->cells, count * sizeof *cells);
    memset(types, seen = FJ_INTEGER, count);
  } else {
    for (uint32_t i = 0; i < count; i++) {
      const FjValue value = vector_get(vector, i);
      cells[i].integer = value.integer;
      seen |= types[i] = (uint8_t)value.type;
    }
  }
  run->seen = seen;
}

FJ_INLINE void program_run_body(ProgramRun *run) {
  const FjPairs *pairs = run->pairs;
  const uint32_t count = run->count;
  Motion motions[2] = {MOTION_SCATTERED, MOTION_SCATTERED};
  for (FjSide side = FJ_LEFT; pairs && side <= FJ_RIGHT; side++) {
    motions[side] = motion_of(pairs->rows[side], count);
  }
  FjStack *stack = run->stack;
  Vector *unused = stack->vectors;
  for (uint32_t s = 0; s < run->program->step_count; s++) {
    const FjStep *step = &run->program->steps[s];
    if (step->operation == FJ_OP_COLUMN && !pairs) {
      if (!vector_select(unused++, run->selections[step->column], run->first, count)) return;
    } else if (step->operation == FJ_OP_COLUMN) {
      const FjColumn *column = &pairs->batches[step->side]->columns[step->column];
      if (!vector_load(unused++, column, pairs->rows[step->side], motions[step->side], count)) {
        return;
      }
    } else if (step->operation == FJ_OP_CONSTANT) {
      vector_share(unused++, step->constant);
    } else {
      Vector *last = unused - 1;
      if (program_operands(step->operation) == 2) unused--;
      if (!vector_apply(stack, step, unused - 1, last)) return;
    }
  }
  if (run->keep) {
    program_write_truths(run);
  } else {
    program_write_values(run);
  }
}

FJ_VECTORISED(program_run_vectorised, program_run_body, ProgramRun)

bool fj_program_run(const FjContext *context, const FjProgram *program, FjStack *stack,
                    const FjPairs *pairs, uint8_t *keep) {
  assert(pairs->count > 0 && pairs->count <= FJ_VECTOR);
  ProgramRun run = {program, stack, pairs->count, pairs, .keep = keep};
  program_run_vectorised(context, &run);
  return run.seen != 0;
}

FjTypeSet fj_program_evaluate_pairs(const FjContext *context, const FjProgram *program,
                                    FjStack *stack, const FjPairs *pairs, const FjColumn *to) {
  assert(pairs->count > 0 && pairs->count <= FJ_VECTOR && pairs->count <= to->capacity);
  ProgramRun run = {program, stack, pairs->count, pairs, .to = to};
  program_run_vectorised(context, &run);
  return run.seen;
}

FjTypeSet fj_program_evaluate(const FjContext *context, const FjProgram *program, FjStack *stack,
                              const FjSelection *selections, uint32_t first, uint32_t count,
                              const FjColumn *to) {
  assert(count > 0 && count <= FJ_VECTOR && first + count <= to->capacity);
  ProgramRun run = {program, stack, count, .selections = selections, .first = first, .to = to};
  program_run_vectorised(context, &run);
  return run.seen;
}
