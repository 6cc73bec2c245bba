/* Comparisons of a column with one value, in SQLite's order under the BINARY collation. */
#ifndef FJ_FST_TERM_H
#define FJ_FST_TERM_H

#include "src/storage/column.h"

/* How a row can compare with the value. An operator is the set of outcomes that it accepts. */
typedef uint8_t FjFstOutcomes;
enum { FST_BELOW = 1, FST_EQUAL = 2, FST_ABOVE = 4, FST_MISSING = 8 };

typedef struct FjFstTerm {
  uint32_t field;
  FjFstOutcomes accepted;
  FjValue value;
} FjFstTerm;

/* For a value that is not NULL. */
bool fj_fst_term_accepts(const FjFstTerm *term, FjValue value);
/* Clears `passes[row]` for each row that fails. The column holds one type, and NULLs. */
void fj_fst_term_apply(const FjContext *context, const FjFstTerm *term, const FjColumn *column,
                       uint8_t *passes);

#endif
