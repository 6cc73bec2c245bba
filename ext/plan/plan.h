/* The plan of one run of a join: all that is decided before a row is read. planner.c makes it,
** after which it is constant. The executor runs it, and fjoin_explain prints it.
**
** Each side has raw values, which come from its source, and keys, which are derived from those for
** the engine to compare. The engine's batches have a column for each key, and for each raw value
** that is needed later. */
#ifndef FJ_PLAN_H
#define FJ_PLAN_H

#include "ext/common/collation.h"
#include "ext/common/function_list.h"
#include "ext/plan/outer_term.h"
#include "src/exec/join_plan.h"

typedef struct FjAggregationPlan FjAggregationPlan;
typedef struct FjStage FjStage;

/* What the caller wants of the join. */
typedef struct FjRequest {
  bool statistics;         /* instead of rows */
  const uint32_t *outputs; /* among the bound join's */
  uint32_t output_count;
  /* Their columns count in `outputs`, or are FJ_NO_FIELD. They only allow rows to be left out, so
  ** the caller must still test them. */
  const FjOuterTerm *terms;
  uint32_t term_count;
  bool nested;          /* the join is a source of another, whose memory ceiling it may not raise */
  bool sorted;          /* the rows go to a sorter, which is worth threads however wide they are */
  bool no_pushdown;     /* every row of every source is to be read */
  uint64_t shelf_limit; /* that of a join round this one which has `keep`, or 0 */
  /* These three choose among the ways to run an aggregation, which exec/rows.c tries. */
  bool turned;   /* the side that `order` does not name is to be the probe side */
  bool insists;  /* the probe is to fold even if that takes a second pass, and so cannot stream */
  bool cautious; /* an aggregate's argument is evaluated only for the rows that it aggregates */
  /* For hints: keep each plain comparison's operands as they were read, and these columns. */
  bool keeps_operands;
  const FjReference *columns;
  uint32_t column_count;
} FjRequest;

/* What SQLite does to an operand before it compares bytes. */
typedef struct FjConversion {
  FjAffinity affinity;
  FjCollation collation;
} FjConversion;

/* A field, an expression, or with neither of those whether the row passes the side's filters. */
typedef struct FjRaw {
  uint32_t field;
  const FjNode *expression;
  uint32_t column;  /* in the engine's batches, or FJ_NO_COLUMN if it only serves to derive keys */
  bool is_examined; /* something needs its values, beyond an output that only shows them */
} FjRaw;

typedef enum FjKeyKind {
  FJ_KEY_COMPARED, /* under an affinity and a collation, as SQLite compares */
  FJ_KEY_MEASURED, /* as a number or a time, as measure.h reads it */
  FJ_KEY_TOLERANCE,
  FJ_KEY_BOUND,   /* from other columns, as `bound` says */
  FJ_KEY_SUMMAND, /* as sum() reads it */
  FJ_KEY_COUNTED  /* 1 for any value but NULL, which is the count of that row alone */
} FjKeyKind;

/* What a MEASURED key may hold. */
typedef enum FjQuantity {
  FJ_NUMBERS_OR_TIMES,
  FJ_COORDINATES,
  FJ_LATITUDES,
  FJ_LONGITUDES
} FjQuantity;

enum { FJ_MOST_ADDENDS = 6 };

/* A value that is surely not below a weighted sum of columns, or surely not above it, however the
** user's own expression rounds. Where there is no telling, it is beyond every value. */
typedef struct FjBound {
  bool upper;
  uint32_t count, columns[FJ_MOST_ADDENDS];
  double weights[FJ_MOST_ADDENDS];
  double constant;
  double error, relative_error; /* the second is a share of the addends' magnitudes */
  bool reaches; /* the columns are a MEASURED key and its tolerance, so they may be times */
} FjBound;

typedef struct FjKey {
  FjKeyKind kind;
  FjConversion conversion;
  uint32_t raw, column;
  uint32_t condition; /* one that uses it */
  bool takes_strings; /* MEASURED: no distance is needed, so other text goes by `conversion` */
  FjQuantity quantity;
  const FjBound *bound;
} FjKey;

/* Which rows of a source may be left unread on the strength of the other side's keys. */
typedef enum FjDroppable { FJ_DROP_NONE, FJ_DROP_UNMATCHED, FJ_DROP_MATCHED } FjDroppable;

enum { FJ_MOST_QUOTED = 6, FJ_MOST_IMPLIED_TERMS = 32 };

typedef struct FjSidePlan {
  FjRaw *raws;
  FjKey *keys;
  uint32_t raw_count, key_count;
  uint32_t width;           /* of the engine's batches */
  uint32_t filter;          /* the raw value for the filters, or FJ_NO_COLUMN */
  uint32_t *raws_of_fields; /* each plus 1, or 0 if it is not read; the rowid's is last */

  /* The raw values in the order in which they are read, and the field of each. The source gives
  ** the first `direct` of them, and the reader computes the rest from those. */
  uint32_t *order, *fields;
  uint32_t direct;

  /* Outer terms for a table or a join, with fields for columns. The scan filters have their own
  ** copies of values, and the key sets borrow their keys. */
  FjOuterTerm *scan_filters, *key_sets;
  uint32_t scan_filter_count, key_set_count;
  FjDroppable droppable;

  uint32_t quoted[FJ_MOST_QUOTED]; /* the raw values that a violation's message shows */
  uint32_t quoted_count;
  bool *theta_columns; /* flags the columns that theta conditions read */
  bool *score_columns; /* and those that a computed score does */
} FjSidePlan;

typedef struct FjConditionPlan {
  const FjTerm *term;   /* NULL for a filter or a theta condition */
  uint32_t operands[2]; /* raw values */
  uint32_t measured[2]; /* MEASURED keys, or FJ_NO_COLUMN */
  FjConversion conversion;
  bool reads_values; /* the term compares the MEASURED keys */
  bool compiled;     /* a theta condition is part of the engine's program */
  /* For a theta condition: what the index does for it. If it is replaced, the terms and the arms say
  ** all that it does, and it is not tested. */
  uint32_t implied_count;
  bool has_arms, replaced;
} FjConditionPlan;

/* One column of the result. */
typedef struct FjOutputPlan {
  FjOutputKind kind;
  uint32_t from[2]; /* columns of the engine's batches, or FJ_NO_COLUMN */
} FjOutputPlan;

/* An outer term that is tested on the pairs, so that SQLite is not handed rows only to drop them.
** Unlike a scan filter, it serves for any source. */
typedef struct FjPairFilter {
  uint32_t output; /* among the plan's */
  FjComparison comparison;
  FjValue value;
  FjTypeSet compared; /* NULL never passes, and a value of any other type always does */
} FjPairFilter;

typedef struct FjPlan {
  FjCall *call;
  const FjBoundJoin *join; /* a copy, if it has been turned */
  FjArena arena;
  FjFunctionList functions;
  FjTuning tuning;
  uint32_t threads;      /* 0 for the default */
  bool nested, cautious; /* as in the request */
  bool shelves;          /* its tables go on the shelf, as far as they can */
  uint64_t shelf_limit;  /* as in the request */
  FjSidePlan sides[2];
  FjConditionPlan *conditions;
  FjTerm *terms; /* the match's, with room for the implied ones */
  FjJoinPlan engine;
  FjTheta theta; /* the match refers to this if there are theta conditions */
  FjProgram *program;
  bool theta_has_subquery;
  FjScore score; /* likewise */
  FjCollation score_collation;
  /* `validate` or `require` must see every row, so scan filters wait for FJ_BUILD_PROVEN. */
  bool scan_filters_wait;
  /* If this is set it makes the result, and the outputs are only what it needs of each pair. */
  const FjAggregationPlan *aggregation;
  FjOutputPlan *outputs;
  FjPairFilter *pair_filters;
  uint32_t output_count, pair_filter_count;
} FjPlan;

/* It asks SQLite about collations and functions, but reads no rows. NULL on failure. The plan
** refers to the call and the join, and to the keys of the request's terms. */
const FjPlan *fj_plan_join(FjCall *call, const FjBoundJoin *join, const FjRequest *request);
void fj_plan_free(const FjPlan *plan);

/* How many joins run as this one does: itself, and those among its sources at any depth. */
uint32_t fj_nest_size(const FjBoundJoin *join);

/* Whether the condition reads its operands as measure.h says, as opposed to comparing them as
** SQLite does. A closest does, unless a COLLATE or the application's own collation asks for an
** order. */
bool fj_condition_reads_values(FjCall *call, const FjCondition *condition);

/* Whether a raw value is sure to have the affinity applied already. */
bool fj_plan_has_affinity(const FjPlan *plan, FjSide side, uint32_t raw, FjAffinity affinity);

/* The field that the condition equates, as it is stored, with the other side; or FJ_NO_FIELD. */
uint32_t fj_plan_key_field(const FjPlan *plan, uint32_t condition, FjSide side);

/* Whether SQLite computes the side's expressions as part of the scan. */
static inline bool fj_plan_scans_table(const FjPlan *plan, FjSide side) {
  const FjSourceKind kind = plan->join->sources[side].kind;
  return kind == FJ_SOURCE_TABLE || kind == FJ_SOURCE_VIRTUAL;
}

/* These three are for values that the plan reads, and the last two for those that it keeps. */
static inline uint32_t fj_plan_raw(const FjPlan *plan, FjReference column) {
  const uint32_t at = FJ_MIN(column.field, plan->join->sources[column.side].field_count);
  assert(plan->sides[column.side].raws_of_fields[at] > 0);
  return plan->sides[column.side].raws_of_fields[at] - 1;
}

static inline uint32_t fj_plan_column(const FjPlan *plan, FjReference column) {
  return plan->sides[column.side].raws[fj_plan_raw(plan, column)].column;
}

static inline uint32_t fj_plan_operand_column(const FjPlan *plan, uint32_t condition, FjSide side) {
  return plan->sides[side].raws[plan->conditions[condition].operands[side]].column;
}

/* The rest are the planner's steps. Those that return an index give 0 once the call has failed. */

/* Reads a field, and returns its raw value. */
uint32_t fj_plan_read(FjPlan *plan, FjReference column);
/* Gives a raw value a column of the engine's batches, and returns that. */
uint32_t fj_plan_keep(FjPlan *plan, FjSide side, uint32_t raw);
/* Returns the raw value for an expression over one side. */
uint32_t fj_plan_operand(FjPlan *plan, FjSide side, const FjNode *node);
/* Derives a key from a raw value, and returns its column. */
uint32_t fj_plan_key(FjPlan *plan, FjSide side, FjKey key);
/* Adds one of the plan's outputs, and returns its number. */
uint32_t fj_plan_output(FjPlan *plan, const FjOutput *output);
/* Returns the column of a raw value in the form in which it is compared. */
uint32_t fj_plan_compared(FjPlan *plan, FjSide side, uint32_t raw, FjConversion conversion,
                          uint32_t condition);
/* Plans the conditions' terms and filters, and the values that they need. */
void fj_plan_conditions(FjPlan *plan);

static inline FjFunctionTraits fj_plan_function(FjPlan *plan, const char *name) {
  return fj_function_traits(plan->call, &plan->arena, &plan->functions, name);
}

/* Adds a theta condition to the plan's program, or returns false and leaves it to SQLite. */
bool fj_plan_compile(FjPlan *plan, const FjNode *predicate);
/* A program for an expression over a stage's variables, or NULL if it must be left to SQLite. */
const FjProgram *fj_plan_compile_stage(FjPlan *plan, const FjStage *stage, const FjNode *node);
/* The same for an expression over pairs. */
const FjProgram *fj_plan_compile_pairs(FjPlan *plan, const FjNode *node);
/* Whether there would be one. */
bool fj_plan_can_compile(FjPlan *plan, const FjNode *node);

/* Sets the plan's scan filters, pair filters and droppable rows. Its passes must be planned. */
bool fj_plan_pushdown(FjPlan *plan, const FjRequest *request);

#endif
