/* Which columns a join reads, and which it derives from them for the engine to compare. */
#ifndef FJ_PLAN_H
#define FJ_PLAN_H

#include "ext/bind/bound_join.h"
#include "ext/common/arena.h"
#include "ext/common/collation.h"
#include "src/expr/match.h"

/* What SQLite does to an operand before it compares bytes. */
typedef struct FjConversion {
  FjAffinity affinity;
  FjCollation collation;
} FjConversion;

/* A value that comes from the source. With neither a field nor an expression, it is whether the row
** passes the side's filters. */
typedef struct FjRaw {
  uint32_t field;
  const FjNode *expression;
  uint32_t column; /* in the engine's table, or FJ_NO_COLUMN if it only serves to derive others */
} FjRaw;

typedef enum FjKeyKind { FJ_KEY_COMPARED, FJ_KEY_MEASURED, FJ_KEY_TOLERANCE } FjKeyKind;

/* The kinds of value that near, nearest and closest tell apart. Only closest takes STRINGS, which
** are blobs and any other text. */
typedef enum FjDomain {
  FJ_DOMAIN_UNKNOWN,
  FJ_DOMAIN_NUMBERS,
  FJ_DOMAIN_INSTANTS,
  FJ_DOMAIN_TIMES_OF_DAY,
  FJ_DOMAIN_STRINGS
} FjDomain;

/* A value to show in a message. */
typedef struct FjSample {
  FjDomain domain;
  uint32_t row; /* among those that the scanner has given, or FJ_NO_ROW if it has started again */
  char text[FJ_EXAMPLE_SIZE];
} FjSample;

/* A column derived from a raw value. */
typedef struct FjKey {
  FjKeyKind kind;
  FjConversion conversion;
  uint32_t raw, column;
  uint32_t condition; /* one that uses it */
  bool takes_strings; /* MEASURED: no distance is needed, so strings go by `conversion` */
  FjSample sample;    /* MEASURED: the first value, whose domain the others must have */
} FjKey;

typedef struct FjSidePlan {
  FjRaw *raws;
  FjKey *keys;
  uint32_t raw_count, key_count;
  uint32_t width;
  uint32_t filter;          /* the raw value, or FJ_NO_COLUMN */
  uint32_t *raws_of_fields; /* each plus 1; the rowid's is last */
} FjSidePlan;

typedef struct FjConditionPlan {
  FjTerm *term;         /* NULL for a filter or a theta condition */
  uint32_t operands[2]; /* raw values */
  uint32_t measured[2]; /* MEASURED keys, or FJ_NO_COLUMN */
  FjConversion conversion;
  FjValue tolerance;
  bool timed; /* the tolerance has become a duration */
} FjConditionPlan;

typedef struct FjPlan {
  FjCall *call;
  const FjBoundJoin *join;
  FjArena arena;
  FjSidePlan sides[2];
  FjConditionPlan *conditions;
  FjMatch match; /* but for its theta conditions */
  /* If set, is shown each batch as it is read: the table's rows from `first`. */
  void (*observe)(void *observer, FjSide side, const FjBatch *batch, uint32_t first);
  void *observer;
} FjPlan;

/* Whether the condition reads its operands as measure.h says, as opposed to comparing them as
** SQLite does. A closest does, unless a COLLATE or the application's own collation asks for an
** order. */
bool fj_condition_reads_values(FjCall *call, const FjCondition *condition);

/* Plans the conditions. Free the plan even if this fails. */
bool fj_plan_init(FjPlan *plan, FjCall *call, const FjBoundJoin *join);
void fj_plan_free(FjPlan *plan);

/* Whether a raw value is sure to have the affinity applied already. */
bool fj_plan_has_affinity(const FjPlan *plan, FjSide side, uint32_t raw, FjAffinity affinity);

/* These add to the plan if need be, so call them before reading. They give 0 on failure. */
uint32_t fj_plan_raw_field(FjPlan *plan, FjSide side, uint32_t field);
/* The column of the engine's table that holds a raw value. */
uint32_t fj_plan_keep(FjPlan *plan, FjSide side, uint32_t raw);

/* The column of a condition's operand, which has been kept. */
static inline uint32_t fj_plan_operand_column(const FjPlan *plan, uint32_t condition, FjSide side) {
  return plan->sides[side].raws[plan->conditions[condition].operands[side]].column;
}

static inline uint32_t fj_plan_keep_field(FjPlan *plan, FjSide side, uint32_t field) {
  return fj_plan_keep(plan, side, fj_plan_raw_field(plan, side, field));
}

#endif
