#include "src/fst/term.h"

#include "src/base/machine.h"
#include "src/storage/value.h"

typedef struct TermJob {
  FjFstTerm term;
  const FjColumn *column;
  uint8_t *passes;
} TermJob;

FJ_INLINE FjFstOutcomes term_outcome(bool below, bool above) {
  return below ? FST_BELOW : above ? FST_ABOVE : FST_EQUAL;
}

FJ_INLINE FjFstOutcomes term_compare(FjValue a, FjValue b) {
  const int32_t order = fj_compare(a, b);
  return term_outcome((order < 0), (order > 0));
}

bool fj_fst_term_accepts(const FjFstTerm *term, FjValue value) {
  return (term_compare(value, term->value) & term->accepted) != 0;
}

/* `shared` is the type of number that both sides have, or FJ_NULL. */
FJ_INLINE void term_apply_rows(const TermJob *job, FjType shared) {
  const FjColumn column = *job->column;
  const FjValue value = job->term.value;
  const FjFstOutcomes accepted = job->term.accepted;
  uint8_t *restrict passes = job->passes;
  for (size_t row = 0; row < column.rows; row++) {
    FjFstOutcomes outcome = 0;
    if (shared == FJ_INTEGER) {
      const int64_t integer = column.cells[row].integer;
      outcome = term_outcome((integer < value.integer), (integer > value.integer));
    } else if (shared == FJ_REAL) {
      const double real = column.cells[row].real;
      outcome = term_outcome(isless(real, value.real), isgreater(real, value.real));
    } else {
      outcome = term_compare(fj_column_value(&column, (uint32_t)row), value);
    }
    if (column.types[row] == FJ_NULL) outcome = FST_MISSING;
    passes[row] &= (outcome & accepted) != 0;
  }
}

FJ_INLINE void term_apply_body(const TermJob *job) {
  const FjType type = job->term.value.type;
  const bool same = (job->column->seen & type) != 0;
  if (same && type == FJ_INTEGER) {
    term_apply_rows(job, FJ_INTEGER);
  } else if (same && type == FJ_REAL) {
    term_apply_rows(job, FJ_REAL);
  } else {
    term_apply_rows(job, FJ_NULL);
  }
}

FJ_VECTORISED(term_apply, term_apply_body, const TermJob)

void fj_fst_term_apply(const FjContext *context, const FjFstTerm *term, const FjColumn *column,
                       uint8_t *passes) {
  TermJob job = {*term, column, passes};
  if (fj_is(term->value, FJ_NUMBERS)) {
    const FjValue alike = (column->seen & FJ_REAL) ? fj_real(fj_as_real(term->value))
                                                   : fj_integer(fj_as_integer(term->value));
    if (fj_compare(alike, term->value) == 0) job.term.value = alike;
  }
  term_apply(context, &job);
}
