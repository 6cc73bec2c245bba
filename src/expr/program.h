/* A program evaluates an expression on numbers, and gives exactly the values that SQLite would.
**
** It is a list of steps in postfix order for a stack machine. Each entry of the stack is a vector
** with a value for each of up to FJ_VECTOR pairs, so a step is interpreted once for all of them. */
#ifndef FJ_PROGRAM_H
#define FJ_PROGRAM_H

#include "src/storage/stream.h"

enum { FJ_VECTOR = 1024, FJ_MAX_STEPS = 256 };

typedef enum FjOperation {
  FJ_OP_COLUMN,
  FJ_OP_CONSTANT,
  FJ_OP_ABS,
  FJ_OP_NOT,
  FJ_OP_ADD,
  FJ_OP_SUBTRACT,
  FJ_OP_MULTIPLY,
  FJ_OP_DIVIDE,
  FJ_OP_REMAINDER,
  FJ_OP_MIN,
  FJ_OP_MAX,
  FJ_OP_COMPARE,
  FJ_OP_IS,
  FJ_OP_AND,
  FJ_OP_OR,
  FJ_OP_WHEN /* its second operand where the first is true, and otherwise NULL */
} FjOperation;

typedef struct FjStep {
  FjOperation operation;
  FjComparison comparison; /* COMPARE */
  FjSide side;             /* COLUMN */
  uint32_t column;
  FjValue constant; /* CONSTANT: a number or NULL */
} FjStep;

/* The steps must leave one value on the stack. */
typedef struct FjProgram {
  uint32_t step_count;
  FjStep steps[FJ_MAX_STEPS];
} FjProgram;

typedef struct FjStack FjStack;

/* The scratch space for one thread. Free it with fj_free. */
FjStack *fj_program_stack(FjContext *context, const FjProgram *program);

/* Sets keep[i] to whether the program is true of pair i, for up to FJ_VECTOR pairs. Returns false
** where only SQLite can tell: on text and blobs, and on an overflow in abs(). */
bool fj_program_run(const FjContext *context, const FjProgram *program, FjStack *stack,
                    const FjPairs *pairs, uint8_t *keep);
/* The same for the program's values, which it writes to the first rows of `to`. Returns the set of
** their types, or 0. */
FjTypeSet fj_program_evaluate_pairs(const FjContext *context, const FjProgram *program,
                                    FjStack *stack, const FjPairs *pairs, const FjColumn *to);
/* The same for its values on `count` selected rows from the `first`, which it writes to
** those rows of `to`. A step's column is a selection. Returns the set of their types, or 0. */
FjTypeSet fj_program_evaluate(const FjContext *context, const FjProgram *program, FjStack *stack,
                              const FjSelection *selections, uint32_t first, uint32_t count,
                              const FjColumn *to);

#endif
