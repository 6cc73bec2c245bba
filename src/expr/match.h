/* When two rows match, in terms of columns whose values are already normalised: affinity and
** collation have been applied, so fj_compare gives SQLite's answer. */
#ifndef FJ_MATCH_H
#define FJ_MATCH_H

#include "src/base/rules.h"
#include "src/expr/program.h"
#include "src/storage/batch.h"
#include "src/storage/value.h"

/* Probe rows are looked up this many at a time, so that their cache misses overlap. */
enum { FJ_BLOCK = 256 };

typedef enum FjTermKind {
  FJ_TERM_COMPARE,
  FJ_TERM_NEAR,    /* both columns hold numbers, or both instants */
  FJ_TERM_CLOSEST, /* a comparison that also picks among the matches */
  FJ_TERM_NEAREST, /* columns as for NEAR */
  FJ_TERM_NULLNESS /* both are NULL or neither is */
} FjTermKind;

typedef struct FjTerm {
  FjTermKind kind;
  uint32_t columns[2];     /* by FjSide */
  FjComparison comparison; /* COMPARE and CLOSEST: left column, comparison, right column */
  bool null_matches;       /* NULL matches NULL */
  /* NEAR. The constant is not read before one side has been. If NULL, a column has it. */
  const FjValue *tolerance;
  FjDirection direction; /* from the left value to the right ones that the tolerance limits */
  FjSide tolerance_side;
  uint32_t tolerance_column;
  bool tolerance_is_rival; /* that column has a value to be as near as */
} FjTerm;

typedef struct FjMatch {
  const FjTerm *terms;
  uint32_t term_count;
  uint32_t filters[2]; /* a column that is 1 in the rows that may match, or FJ_NO_COLUMN */

  /* Theta conditions, if `test` is set. The engine runs `program`, if there is one, where it can.
  ** `test` runs on the context's thread and sets keep[i] for the pairs that pass: the conditions
  ** outside the program, which there are if `always_test`, or with `everything` all of them. */
  const FjProgram *program;
  bool (*test)(void *state, const FjPairs *pairs, bool everything, uint8_t *keep);
  void *test_state;
  bool always_test;
  const bool *tested[2]; /* flags the input columns that theta conditions read */
} FjMatch;

/* Whether the term sorts rows into groups, as opposed to ranging over them. */
static inline bool fj_term_is_key(const FjTerm *term) {
  return term->kind == FJ_TERM_NULLNESS ||
         (term->kind == FJ_TERM_COMPARE && term->comparison == FJ_EQ);
}

static inline bool fj_term_is_asof(const FjTerm *term) {
  return term->kind == FJ_TERM_CLOSEST || term->kind == FJ_TERM_NEAREST;
}

/* The comparison as read with this side's column first. */
static inline FjComparison fj_term_comparison(const FjTerm *term, FjSide first) {
  return first == FJ_LEFT ? term->comparison : fj_mirrored(term->comparison);
}

/* The term's tolerance; `row` of `batch` is on the side that has it, unless it is constant. */
static inline FjValue fj_term_tolerance(const FjTerm *term, const FjBatch *batch, uint32_t row) {
  if (term->tolerance) return *term->tolerance;
  const FjValue given = fj_column_value(&batch->columns[term->tolerance_column], row);
  if (!term->tolerance_is_rival || given.type == FJ_NULL) return given;
  return fj_distance(given,
                     fj_column_value(&batch->columns[term->columns[term->tolerance_side]], row));
}

/* The direction as seen from this side's value. */
static inline FjDirection fj_term_direction(const FjTerm *term, FjSide from) {
  return from == FJ_LEFT ? term->direction : fj_reversed(term->direction);
}

/* The as-of term, or NULL. */
const FjTerm *fj_match_asof(const FjMatch *match);

/* Sets `eligible` for each row that passes its filter and has no NULL that bars a match. Returns
** false, leaving `eligible` unset, if the whole table is so. */
bool fj_match_screen(const FjMatch *match, FjSide side, const FjBatch *batch, uint32_t first,
                     uint32_t count, uint8_t *eligible);

/* Flags the columns of one side that matching reads. */
void fj_match_columns(const FjMatch *match, FjSide side, uint32_t width, bool *wanted);

#endif
