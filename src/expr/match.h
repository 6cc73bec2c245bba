/* When two rows match, in terms of columns whose values are already normalised: affinity and
** collation have been applied, so fj_compare gives SQLite's answer. */
#ifndef FJ_MATCH_H
#define FJ_MATCH_H

#include "src/expr/program.h"
#include "src/storage/value.h"

/* Probe rows are looked up this many at a time, so that their cache misses overlap. */
enum { FJ_BLOCK = 256 };

typedef enum FjTermKind {
  FJ_TERM_COMPARE,
  FJ_TERM_NEAR,     /* both columns hold numbers, or both instants */
  FJ_TERM_CLOSEST,  /* a comparison that also picks among the matches */
  FJ_TERM_NEAREST,  /* columns as for NEAR */
  FJ_TERM_NULLNESS, /* both are NULL or neither is */
  FJ_TERM_LISTED    /* the left value is a partner list that has the right one, a position */
} FjTermKind;

typedef enum FjToleranceKind {
  FJ_TOLERANCE_CONSTANT,
  FJ_TOLERANCE_COLUMN, /* where a long duration must keep its nanoseconds, it is its FjValue as a blob */
  /* The column holds a third value, and the tolerance is the distance from the row's own operand to
  ** that value. This finds the rows that tie with one that `nearest` has chosen. */
  FJ_TOLERANCE_RIVAL
} FjToleranceKind;

/* One condition between a column of each side. A distance between spans or places has a term for
** each coordinate. These parts follow one another, as FjCondition's do. */
typedef struct FjTerm {
  FjTermKind kind;
  uint32_t columns[2];     /* by FjSide */
  FjComparison comparison; /* COMPARE and CLOSEST: left column, comparison, right column */
  bool null_matches;       /* NULL matches NULL */
  bool implied;            /* the planner has derived it from a condition of another form */
  FjMetric metric;         /* NEAR and NEAREST */
  uint32_t part, part_count;
  /* The rest is for NEAR. */
  bool has_reach;        /* implied terms give the range that each row's own tolerance covers */
  FjDirection direction; /* from the left value to the right ones that the tolerance limits */
  FjToleranceKind tolerance_kind;
  FjValue tolerance, duration; /* a constant, between numbers and between instants */
  FjSide tolerance_side;
  uint32_t tolerance_column;
} FjTerm;

/* The conditions that no index can serve, and which are tested on each candidate pair. */
typedef struct FjTheta {
  const FjProgram *program; /* those that the engine can evaluate on numbers, or NULL */
  bool needs_host;          /* there are others, which only the host can evaluate */
  const bool *columns[2];   /* by FjSide: flags the input columns that any of them reads */
} FjTheta;

/* What smallest and largest order a row's partners by. A pair whose score is NULL does not match. */
typedef struct FjScore {
  bool largest;
  uint32_t column; /* the right side's, if that alone decides the score; otherwise FJ_NO_COLUMN */
  /* The rest is for a score that is computed for each pair. */
  const FjProgram *program; /* NULL if only the host can do that */
  bool host_compares;       /* its text is under a collation that only the host knows */
  const bool *columns[2];   /* as in FjTheta */
} FjScore;

typedef struct FjMatch FjMatch;
struct FjMatch {
  const FjTerm *terms;
  uint32_t term_count;
  uint32_t filters[2];  /* a column that is 1 in the rows that may match, or FJ_NO_COLUMN */
  const FjTheta *theta; /* or NULL */
  const FjScore *score; /* or NULL */
  bool score_is_noted;  /* a pair's score must equal the left row's note */
  /* The alternatives of an OR, one of which must hold as well. Each has only COMPARE terms, and
  ** filters that pass no row which those above reject. */
  const FjMatch *arms;
  uint32_t arm_count;
  bool
      arms_are_implied; /* by the theta conditions, so a pair that passes those needs no other test */
};

/* A match of these terms alone. */
static inline FjMatch fj_match_of(const FjTerm *terms, uint32_t count) {
  return (FjMatch){terms, count, .filters = {FJ_NO_COLUMN, FJ_NO_COLUMN}};
}

/* Whether the term sorts rows into groups, as opposed to ranging over them. */
static inline bool fj_term_is_key(const FjTerm *term) {
  return term->kind == FJ_TERM_NULLNESS ||
         (term->kind == FJ_TERM_COMPARE && term->comparison == FJ_EQ);
}

/* Whether the term is a part of a distance between places. */
static inline bool fj_term_is_place(const FjTerm *term) {
  return fj_metric_is_place(term->metric);
}

/* Whether the term confines one side's value to a range that the other side's row decides. */
static inline bool fj_term_is_range(const FjTerm *term) {
  return !fj_term_is_key(term) && !fj_term_is_place(term) && term->kind != FJ_TERM_NEAREST &&
         term->kind != FJ_TERM_LISTED;
}

/* The comparison as read with this side's column first. */
static inline FjComparison fj_term_comparison(const FjTerm *term, FjSide first) {
  return first == FJ_LEFT ? term->comparison : fj_mirrored(term->comparison);
}

/* The direction as seen from this side's value. */
static inline FjDirection fj_term_direction(const FjTerm *term, FjSide from) {
  return from == FJ_LEFT ? term->direction : fj_reversed(term->direction);
}

/* Whether each row of this side has a tolerance of its own. */
static inline bool fj_term_varies_on(const FjTerm *term, FjSide side) {
  return term->tolerance_kind != FJ_TOLERANCE_CONSTANT && term->tolerance_side == side;
}

/* The tolerance for a row of one side. It must not vary on the other. */
FJ_INLINE FjValue fj_term_tolerance(const FjTerm *term, FjSide side, const FjBatch *batch,
                                    uint32_t row) {
  assert(term->kind == FJ_TERM_NEAR && !fj_term_varies_on(term, fj_other_side(side)));
  const FjColumn *operands = &batch->columns[term->columns[side]];
  if (term->tolerance_kind == FJ_TOLERANCE_CONSTANT) {
    return operands->types[row] & FJ_NUMBERS ? term->tolerance : term->duration;
  }
  FjValue given = fj_column_value(&batch->columns[term->tolerance_column], row);
  if (given.type == FJ_BLOB) memcpy(&given, given.bytes, sizeof given);
  if (term->tolerance_kind == FJ_TOLERANCE_COLUMN || given.type == FJ_NULL) return given;
  return fj_distance(given, fj_column_value(operands, row));
}

/* The CLOSEST term, or the first NEAREST one, or NULL. */
const FjTerm *fj_match_asof(const FjMatch *match);

static inline bool fj_match_computes_score(const FjMatch *match) {
  return match->score && match->score->column == FJ_NO_COLUMN;
}

/* Whether the host must see every candidate pair. */
static inline bool fj_match_needs_host(const FjMatch *match) {
  return (match->theta && match->theta->needs_host) ||
         (fj_match_computes_score(match) && !match->score->program);
}

/* Clears keep[i] for the pairs that satisfy none of the arms. */
void fj_match_test_arms(const FjMatch *match, const FjPairs *pairs, uint8_t *keep);

/* Sets `eligible` for each row that passes its filter and has no NULL that bars a match. Returns
** false, leaving `eligible` unset, if every row of the batch is eligible. */
bool fj_match_screen(const FjMatch *match, FjSide side, const FjBatch *batch, uint32_t first,
                     uint32_t count, uint8_t *eligible);

/* Flags the columns of one side that matching reads. */
void fj_match_columns(const FjMatch *match, FjSide side, uint32_t width, bool *wanted);

#endif
