/* Vectors that are all integers or all reals go through plain loops, which the compiler turns into
** vector instructions. Anything else, an overflow included, goes value by value. */
#include "src/program.h"

#include "src/machine.h"
#include "src/value.h"

typedef enum VectorForm {
  FORM_INTEGERS,
  FORM_REALS,  /* NaN stands for NULL, which is what SQLite makes of a NaN */
  FORM_TRUTHS, /* a Truth each */
  FORM_MIXED   /* see `types` */
} VectorForm;

/* In this order AND is the minimum and OR the maximum. */
typedef enum Truth { TRUTH_FALSE, TRUTH_NULL, TRUTH_TRUE } Truth;

struct FjVector {
  union {
    int64_t integers[FJ_VECTOR];
    double reals[FJ_VECTOR];
  };
  uint8_t types[FJ_VECTOR];
  VectorForm form;
  uint32_t count;     /* 1 for a value that all the pairs share */
  uint8_t unused[56]; /* keeps each vector on a cache line boundary if the first is */
};

enum { CACHE_LINE = 64, EXACT_BITS = 53, SAFE_BITS = 62 };

typedef struct ProgramRun {
  const FjProgram *program;
  FjVector *stack;
  const FjPairs *pairs;
  uint8_t *keep;
  bool settled;
} ProgramRun;

FjVector *fj_program_stack(FjContext *context, const FjProgram *program) {
  size_t depth = 0;
  size_t deepest = 0;
  for (uint32_t s = 0; s < program->step_count; s++) {
    const FjOperation operation = program->steps[s].operation;
    if (operation <= FJ_OP_CONSTANT) depth++;
    if (operation >= FJ_OP_ADD) depth--;
    deepest = FJ_MAX(deepest, depth);
  }
  return fj_alloc(context, deepest * sizeof(FjVector) + CACHE_LINE, 1);
}

FJ_INLINE FjValue vector_get(const FjVector *vector, uint32_t i) {
  const int64_t integer = vector->integers[i];
  switch (vector->form) {
  case FORM_INTEGERS: return fj_integer(integer);
  case FORM_REALS: return fj_real(vector->reals[i]);
  case FORM_TRUTHS: return integer == TRUTH_NULL ? fj_null() : fj_integer(integer == TRUTH_TRUE);
  default: return (FjValue){(FjType)vector->types[i], .integer = integer};
  }
}

static FjValue scalar_arithmetic(FjOperation operation, FjValue a, FjValue b) {
  const bool integers = a.type == FJ_INTEGER && b.type == FJ_INTEGER;
  const double x = fj_as_real(a);
  const double y = fj_as_real(b);
  int64_t exact = 0;
  switch (operation) {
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
static bool vector_by_value(const FjStep *step, FjVector *a, const FjVector *b, uint32_t count) {
  const bool logical = step->operation == FJ_OP_COMPARE || step->operation == FJ_OP_IS;
  FjTypeSet seen = 0;
  for (uint32_t i = 0; i < count; i++) {
    const FjValue x = vector_get(a, i);
    const FjValue y = vector_get(b, i);
    const bool null = x.type == FJ_NULL || y.type == FJ_NULL;
    FjValue result = fj_null();
    if (logical) {
      result.integer = fj_holds(step->comparison, fj_compare(x, y)) ? TRUTH_TRUE : TRUTH_FALSE;
      if (null && step->operation == FJ_OP_COMPARE) result.integer = TRUTH_NULL;
    } else if (!null && step->operation != FJ_OP_ABS) {
      result = scalar_arithmetic(step->operation, x, y);
    } else if (x.type == FJ_REAL && !null) {
      result = fj_real(fabs(x.real));
    } else if (!null) {
      if (x.integer == INT64_MIN) return false;
      result = fj_integer(x.integer < 0 ? -x.integer : x.integer);
    }
    a->integers[i] = result.integer;
    seen |= a->types[i] = (uint8_t)result.type;
  }
  a->form = seen == FJ_INTEGER ? FORM_INTEGERS : seen == FJ_REAL ? FORM_REALS : FORM_MIXED;
  if (logical) a->form = FORM_TRUTHS;
  return true;
}

/* No integer in the vector is larger in magnitude than 2 to this power. */
FJ_INLINE int32_t vector_bits(const FjVector *vector, uint32_t count) {
  uint64_t any = 1;
  for (uint32_t i = 0; i < count; i++) {
    any |= (uint64_t)(vector->integers[i] < 0 ? ~vector->integers[i] : vector->integers[i]);
  }
  return 64 - __builtin_clzll(any);
}

FJ_INLINE void vector_share(FjVector *vector, FjValue value) {
  if (value.type == FJ_NULL) value.real = NAN;
  vector->integers[0] = value.integer;
  vector->form = value.type == FJ_INTEGER ? FORM_INTEGERS : FORM_REALS;
  vector->count = 1;
}

FJ_INLINE void vector_spread(FjVector *vector, uint32_t count) {
  if (vector->count == count) return;
  const int64_t shared = vector->integers[0];
  for (uint32_t i = 0; i < count; i++) vector->integers[i] = shared;
  if (vector->form == FORM_MIXED) memset(vector->types, vector->types[0], count);
  vector->count = count;
}

/* A nested loop holds one row still and walks through the others. */
typedef enum Motion { MOTION_STILL, MOTION_STEADY, MOTION_SCATTERED } Motion;

FJ_INLINE Motion motion_of(const uint32_t *rows, uint32_t count) {
  const uint32_t step = rows[count - 1] != rows[0];
  uint32_t strays = 0;
  for (uint32_t i = 0, expected = rows[0]; i < count; i++, expected += step)
    strays |= rows[i] ^ expected;
  return strays ? MOTION_SCATTERED : step ? MOTION_STEADY : MOTION_STILL;
}

FJ_INLINE bool vector_load(FjVector *restrict vector, const FjColumn *column, const uint32_t *rows,
                           Motion motion, uint32_t count) {
  if (motion == MOTION_STILL) {
    const FjValue value = fj_column_value(column, rows[0]);
    vector_share(vector, value);
    return !fj_is(value, FJ_STRINGS);
  }
  vector->count = count;
  if (motion == MOTION_SCATTERED) {
    for (uint32_t i = 0; i < count; i++) vector->integers[i] = column->cells[rows[i]].integer;
  } else {
    memcpy(vector->integers, column->cells + rows[0], count * sizeof(FjCell));
  }
  FjTypeSet seen = column->seen;
  if (seen != FJ_INTEGER && seen != FJ_REAL) {
    seen = 0;
    for (uint32_t i = 0; i < count; i++) seen |= vector->types[i] = column->types[rows[i]];
  }
  if (seen == (FJ_REAL | FJ_NULL)) {
    for (uint32_t i = 0; i < count; i++) {
      vector->reals[i] = vector->types[i] == FJ_NULL ? NAN : vector->reals[i];
    }
    seen = FJ_REAL;
  }
  vector->form = seen == FJ_INTEGER ? FORM_INTEGERS : seen == FJ_REAL ? FORM_REALS : FORM_MIXED;
  return !(seen & FJ_STRINGS);
}

FJ_INLINE void vector_to_truths(FjVector *vector, uint32_t count) {
  for (uint32_t i = 0; vector->form != FORM_TRUTHS && i < count; i++) {
    const FjValue value = vector_get(vector, i);
    const Truth truth = fj_as_real(value) != 0 ? TRUTH_TRUE : TRUTH_FALSE;
    vector->integers[i] = value.type == FJ_NULL ? TRUTH_NULL : truth;
  }
  vector->form = FORM_TRUTHS;
}

/* Arithmetic converts an integer opposite a real, but a comparison must stay exact. */
FJ_INLINE bool vector_to_reals(FjVector *vector, FjOperation operation, uint32_t count) {
  if (vector->form != FORM_INTEGERS) return vector->form == FORM_REALS;
  if (operation == FJ_OP_COMPARE && vector_bits(vector, count) > EXACT_BITS) return false;
  for (uint32_t i = 0; i < count; i++) vector->reals[i] = (double)vector->integers[i];
  vector->form = FORM_REALS;
  return true;
}

/* Sets each element of a->`to` to an expression in x and y, the elements of `from` in a and b. */
#define VECTOR_MAP(Type, from, to, expression)                                                     \
  for (uint32_t i = 0; i < count; i++) {                                                           \
    const Type x = a->from[i];                                                                     \
    const Type y = b->from[i];                                                                     \
    a->to[i] = (expression);                                                                       \
  }

#define VECTOR_COMPARE(Type, from, unordered)                                                      \
  switch (step->comparison) {                                                                      \
  case FJ_EQ: VECTOR_MAP(Type, from, integers, (int64_t)(x == y) * 2 + (unordered)) break;         \
  case FJ_LT: VECTOR_MAP(Type, from, integers, (int64_t)(x < y) * 2 + (unordered)) break;          \
  case FJ_LE: VECTOR_MAP(Type, from, integers, (int64_t)(x <= y) * 2 + (unordered)) break;         \
  case FJ_GT: VECTOR_MAP(Type, from, integers, (int64_t)(x > y) * 2 + (unordered)) break;          \
  case FJ_GE: VECTOR_MAP(Type, from, integers, (int64_t)(x >= y) * 2 + (unordered)) break;         \
  }                                                                                                \
  a->form = FORM_TRUTHS

FJ_INLINE bool vector_integers(const FjStep *step, FjVector *restrict a, const FjVector *restrict b,
                               uint32_t count) {
  if (step->operation == FJ_OP_COMPARE) {
    VECTOR_COMPARE(int64_t, integers, 0);
    return true;
  }
  const int32_t a_bits = vector_bits(a, count);
  const int32_t b_bits = vector_bits(b, count);
  if (step->operation == FJ_OP_MULTIPLY && a_bits + b_bits <= SAFE_BITS) {
    VECTOR_MAP(int64_t, integers, integers, x * y)
  } else if (step->operation == FJ_OP_ADD && FJ_MAX(a_bits, b_bits) <= SAFE_BITS) {
    VECTOR_MAP(int64_t, integers, integers, x + y)
  } else if (step->operation == FJ_OP_SUBTRACT && FJ_MAX(a_bits, b_bits) <= SAFE_BITS) {
    VECTOR_MAP(int64_t, integers, integers, x - y)
  } else {
    return false;
  }
  return true;
}

FJ_INLINE void vector_reals(const FjStep *step, FjVector *restrict a, const FjVector *restrict b,
                            uint32_t count) {
  switch (step->operation) {
  case FJ_OP_ADD: VECTOR_MAP(double, reals, reals, x + y) break;
  case FJ_OP_SUBTRACT: VECTOR_MAP(double, reals, reals, x - y) break;
  case FJ_OP_MULTIPLY: VECTOR_MAP(double, reals, reals, x *y) break;
  case FJ_OP_DIVIDE: VECTOR_MAP(double, reals, reals, x / (y == 0 ? NAN : y)) break;
  default: VECTOR_COMPARE(double, reals, (int64_t)isunordered(x, y));
  }
}

FJ_INLINE void vector_binary(const FjStep *step, FjVector *restrict a, FjVector *restrict b) {
  const FjOperation operation = step->operation;
  const uint32_t count = FJ_MAX(a->count, b->count);
  const bool numeric = operation <= FJ_OP_COMPARE && operation != FJ_OP_REMAINDER;
  const bool reals = numeric && (a->form == FORM_REALS || b->form == FORM_REALS) &&
                     vector_to_reals(a, operation, a->count) &&
                     vector_to_reals(b, operation, b->count);
  vector_spread(a, count);
  vector_spread(b, count);
  if (operation == FJ_OP_AND || operation == FJ_OP_OR) {
    vector_to_truths(a, count);
    vector_to_truths(b, count);
    VECTOR_MAP(int64_t, integers, integers, operation == FJ_OP_AND ? FJ_MIN(x, y) : FJ_MAX(x, y))
  } else if (reals) {
    vector_reals(step, a, b, count);
  } else if (!numeric || a->form != FORM_INTEGERS || b->form != FORM_INTEGERS ||
             !vector_integers(step, a, b, count)) {
    (void)vector_by_value(step, a, b, count);
  }
}

FJ_INLINE bool vector_unary(const FjStep *step, FjVector *a, uint32_t count) {
  if (step->operation == FJ_OP_NOT) {
    vector_to_truths(a, count);
    for (uint32_t i = 0; i < count; i++) a->integers[i] = TRUTH_TRUE - a->integers[i];
  } else if (a->form == FORM_REALS) {
    for (uint32_t i = 0; i < count; i++) a->reals[i] = fabs(a->reals[i]);
  } else if (a->form == FORM_INTEGERS && vector_bits(a, count) <= SAFE_BITS) {
    for (uint32_t i = 0; i < count; i++) a->integers[i] = FJ_MAX(a->integers[i], -a->integers[i]);
  } else {
    return vector_by_value(step, a, a, count);
  }
  return true;
}

FJ_INLINE void program_run_body(ProgramRun *run) {
  const FjPairs *pairs = run->pairs;
  const uint32_t count = pairs->count;
  const Motion motions[2] = {motion_of(pairs->rows[FJ_LEFT], count),
                             motion_of(pairs->rows[FJ_RIGHT], count)};
  FjVector *free_vector = run->stack;
  for (uint32_t s = 0; s < run->program->step_count; s++) {
    const FjStep *step = &run->program->steps[s];
    if (step->operation == FJ_OP_COLUMN) {
      const FjColumn *column = &pairs->tables[step->side]->columns[step->column];
      if (!vector_load(free_vector++, column, pairs->rows[step->side], motions[step->side], count))
        return;
    } else if (step->operation == FJ_OP_CONSTANT) {
      vector_share(free_vector++, step->constant);
    } else if (step->operation >= FJ_OP_ADD) {
      free_vector--;
      vector_binary(step, free_vector - 1, free_vector);
    } else if (!vector_unary(step, free_vector - 1, free_vector[-1].count)) {
      return;
    }
  }
  vector_spread(run->stack, count);
  vector_to_truths(run->stack, count);
  const int64_t *truths = run->stack->integers;
  uint8_t *restrict keep = run->keep;
  for (uint32_t i = 0; i < count; i++) keep[i] = truths[i] == TRUTH_TRUE;
  run->settled = true;
}

FJ_VECTORISED(program_run_vectorised, program_run_body, ProgramRun)

bool fj_program_run(const FjContext *context, const FjProgram *program, FjVector *stack,
                    const FjPairs *pairs, uint8_t *keep) {
  void *aligned = (uint8_t *)stack + (CACHE_LINE - (uintptr_t)stack % CACHE_LINE) % CACHE_LINE;
  ProgramRun run = {program, aligned, pairs, keep, false};
  program_run_vectorised(context, &run);
  return run.settled;
}
