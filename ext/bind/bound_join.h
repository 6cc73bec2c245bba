/* A bound join: its four arguments, parsed and checked against the sources as they are now. Both
** call forms, fjoin_sql, fjoin_explain and fjoin_summary work from it. Binding reads no rows. A
** bound join is immutable, and everything in it lives until fj_bound_join_free. */
#ifndef FJ_BOUND_JOIN_H
#define FJ_BOUND_JOIN_H

#include "ext/common/arena.h"

enum {
  FJ_MAX_ARGUMENT_BYTES = 1000000,
  FJ_MAX_EXPRESSION_DEPTH = 200,
  FJ_MAX_CONDITIONS = 500,
  FJ_MAX_GROUP_KEYS = 100,
  FJ_MAX_AGGREGATES = 500,       /* items, and also calls */
  FJ_MAX_VALUES = 50,            /* for ?1, ?2 and so on */
  FJ_MAX_OUTER_REFERENCES = 100, /* to the sources, from one subquery of a condition */
  FJ_MAX_AFFIX_BYTES = 100,      /* of a prefix or suffix */
  FJ_MAX_AFFIX_REPEATS = 64
};

typedef struct FjBoundJoin FjBoundJoin;
typedef struct FjMemo FjMemo;
typedef struct FjScope FjScope;

typedef struct FjArguments {
  union {
    struct {
      const char *left, *right, *on, *options; /* any may be NULL */
    };
    const char *texts[4]; /* the same by position; a function with one argument has it as `left` */
  };
  const char *home; /* the database that stores the join and is its sandbox; or NULL */
  bool allow_mock;  /* two NULL sources stand for tables x and y */
  /* The join was stored earlier, so a database name in its text is what `home` was called then. */
  bool reopened;
  const FjScope *scope; /* the CTEs that the arguments can name; it must outlive the join */
  /* The sources' SQL goes to the user, so it must not name tables that only fjoin can use. */
  bool portable;
  /* A table's columns are taken from SQLite's copy of the schema, without a look at the file. */
  bool cached_schema;
  FjMemo *memo;    /* of the sources that the statement has bound already; or NULL */
  FjBinder *outer; /* is binding the join that has this one as a source; or NULL */
  /* What ?1, ?2 and so on stand for. The array is NULL while the values are not yet known. */
  const FjValue *values;
  uint32_t value_count;
} FjArguments;

static inline const char *fj_side_alias(FjSide side) {
  return side == FJ_LEFT ? "x" : "y";
}

typedef enum FjAffinity {
  FJ_AFFINITY_NONE, /* an expression */
  FJ_AFFINITY_BLOB, /* an untyped column */
  FJ_AFFINITY_TEXT,
  FJ_AFFINITY_NUMERIC,
  FJ_AFFINITY_INTEGER,
  FJ_AFFINITY_REAL
} FjAffinity;

static inline bool fj_affinity_is_numeric(FjAffinity affinity) {
  return affinity == FJ_AFFINITY_NUMERIC || affinity == FJ_AFFINITY_INTEGER ||
         affinity == FJ_AFFINITY_REAL;
}

/* NUMERIC, TEXT or BLOB: the affinities of one class convert a compared value in the same way. */
static inline FjAffinity fj_affinity_class(FjAffinity affinity) {
  if (fj_affinity_is_numeric(affinity)) return FJ_AFFINITY_NUMERIC;
  return affinity == FJ_AFFINITY_TEXT ? FJ_AFFINITY_TEXT : FJ_AFFINITY_BLOB;
}

typedef struct FjField {
  const char *name;
  const char *type; /* a declared type with this affinity; "" for none */
  FjAffinity affinity;
  const char *collation; /* never NULL */
} FjField;

typedef enum FjSourceKind {
  FJ_SOURCE_TABLE,   /* an ordinary table, whose values already have their columns' affinities */
  FJ_SOURCE_VIRTUAL, /* a virtual table */
  FJ_SOURCE_QUERY,   /* a query or a view */
  FJ_SOURCE_FST,     /* a path or an fst table */
  FJ_SOURCE_JOIN,    /* another join: a nested call, or a table of the table form */
  FJ_SOURCE_MOCK
} FjSourceKind;

typedef struct FjBoundSource {
  FjSourceKind kind;
  const char *label;          /* for messages: "left source q" */
  const char *schema, *table; /* unquoted; NULL for a query or a path */
  const char *from;           /* quoted, for a FROM clause: a name or a (query); NULL for a path */
  const char *query;          /* QUERY: the statement whose rows, in order, are the source */
  const char *path;           /* FST: the file */
  const FjBoundJoin *join;    /* JOIN: field i is its output i */
  const char *rowid;          /* a name that gives the real rowid; NULL if the source has none */
  /* These two clauses make a scan of a table go in the order of its rowid or primary key, which
  ** gives each row its position. Either may be empty. */
  const char *indexed_by, *order_by;
  uint32_t leading_field; /* TABLE: the first field of that order, or FJ_NO_FIELD */
  uint32_t field_count;
  const FjField *fields;
} FjBoundSource;

/* Stands for the rowid where the index of a field is expected. */
#define FJ_ROWID_FIELD (UINT32_MAX - 1)
#define FJ_NO_FIELD UINT32_MAX
/* In an aggregation's expressions, this plus i stands for its derived value i. */
#define FJ_DERIVED_FIELD (UINT32_C(1) << 31)

static inline bool fj_field_is_derived(uint32_t field) {
  return field >= FJ_DERIVED_FIELD && field < FJ_ROWID_FIELD;
}

/* The field at this index. That of the rowid has a NULL collation. */
static inline const FjField *fj_bound_field(const FjBoundSource *source, uint32_t field) {
  static const FjField rowid = {"rowid", "INTEGER", FJ_AFFINITY_INTEGER, NULL};
  assert(field == FJ_ROWID_FIELD || field < source->field_count);
  return field == FJ_ROWID_FIELD ? &rowid : &source->fields[field];
}

typedef struct FjReference {
  FjSide side;
  uint32_t field; /* or FJ_ROWID_FIELD */
} FjReference;

/* The operators that the engine can evaluate have names. The rest are FJ_NODE_OTHER. */
typedef enum FjNodeKind {
  FJ_NODE_OTHER,
  FJ_NODE_COLUMN,
  FJ_NODE_LITERAL, /* a number with any minus sign, a string, a blob, NULL, TRUE, FALSE or ?1 */
  FJ_NODE_CALL,
  FJ_NODE_NEGATE,
  FJ_NODE_PLUS, /* unary */
  FJ_NODE_NOT,
  FJ_NODE_ADD,
  FJ_NODE_SUBTRACT,
  FJ_NODE_MULTIPLY,
  FJ_NODE_DIVIDE,
  FJ_NODE_REMAINDER,
  FJ_NODE_EQ,
  FJ_NODE_NE,
  FJ_NODE_LT,
  FJ_NODE_LE,
  FJ_NODE_GT,
  FJ_NODE_GE,
  FJ_NODE_IS, /* but IS TRUE and IS FALSE are OTHER; ISNULL is IS with a NULL literal */
  FJ_NODE_IS_NOT,
  FJ_NODE_BETWEEN, /* NOT BETWEEN is NOT over this */
  FJ_NODE_AND,
  FJ_NODE_OR,
  FJ_NODE_CAST,
  FJ_NODE_COLLATE,
  /* Only implied, by an aggregate's FILTER: if its first child is true then the second, or 1 where
  ** there is no second; and otherwise NULL. */
  FJ_NODE_WHEN,
  FJ_NODE_SUBQUERY /* its children are the columns of the sources that it mentions */
} FjNodeKind;

/* An SQL expression. Parentheses leave no node. */
typedef struct FjNode FjNode;
typedef struct FjToken FjToken;
struct FjNode {
  FjNodeKind kind;
  FjReference column; /* COLUMN */
  const char *name;   /* CALL: the function; CAST: the type; COLLATE: the collation */
  uint32_t child_count;
  FjNode **children; /* in the order written */

  /* The rest is for ext/bind alone. */
  const FjToken *first, *end; /* its text; NULL for a comparison or column that is only implied */
  uint32_t height;
  uint32_t undecided; /* how many of its columns could still belong to either side */
  bool uses[2];       /* by FjSide, leaving out the undecided */
  bool is_row_value, is_star, has_collate, has_subquery, has_parameter;
  bool is_in_list;  /* `a IN (b, c)` without NOT, whose children are a and then the list */
  bool is_in_table; /* `a IN table`, whose subquery has no node */
  bool is_merged;   /* COLUMN: the bare name of a key that both sources have */
  /* CALL: its children are the arguments, then any terms of an ORDER BY, then any filter. */
  bool is_distinct, is_ordered;
  uint32_t argument_count;
  FjNode *filter;
  bool unchecked; /* only SQLite can tell whether it is valid */
};

static inline const FjNode *fj_node_uncollated(const FjNode *node) {
  while (node->kind == FJ_NODE_COLLATE) node = node->children[0];
  return node;
}

static inline bool fj_node_is_arithmetic(const FjNode *node) {
  return node->kind == FJ_NODE_ADD || node->kind == FJ_NODE_SUBTRACT ||
         node->kind == FJ_NODE_MULTIPLY || node->kind == FJ_NODE_DIVIDE ||
         node->kind == FJ_NODE_REMAINDER;
}

/* Writes whatever stands for a column where an expression is to run. */
typedef void (*FjColumnWriter)(void *state, sqlite3_str *sql, FjReference column);
/* Appends the expression as SQL, in parentheses unless it is a column. */
void fj_node_write(const FjNode *node, sqlite3_str *sql, FjColumnWriter writer, void *state);

/* The value of an expression without columns, whose parameters must have their values. It may
** borrow from `*statement`, which starts as NULL and is to be finalized. Text is terminated. NULL on failure. */
FjValue fj_node_evaluate(FjCall *call, const FjBoundJoin *join, const FjNode *node,
                         sqlite3_stmt **statement);

typedef enum FjConditionKind {
  FJ_CONDITION_COMPARE, /* left operand, comparison, right operand */
  FJ_CONDITION_CLOSEST, /* likewise */
  FJ_CONDITION_NEAR,
  FJ_CONDITION_NEAREST,
  FJ_CONDITION_SCORE,  /* smallest or largest */
  FJ_CONDITION_FILTER, /* uses one side, or neither */
  FJ_CONDITION_THETA   /* any other use of both sides */
} FjConditionKind;

/* BETWEEN, overlaps, within, `*` and row-value equalities have become single comparisons, and a
** plain `true` has become nothing. A near with two tolerances has become one for each direction.
**
** A near or nearest on spans or places has become a condition for each coordinate. These parts
** follow one another, and the first stands for them all. A span's first part measures from the left
** end up to the right start, and its second from the left start down to the right end. */
typedef struct FjCondition {
  FjConditionKind kind;
  const char *text; /* as the user wrote it, for messages */

  /* COMPARE, CLOSEST, NEAR and NEAREST. Each operand uses its own side only. */
  const FjNode *operands[2]; /* by FjSide, however they were written */
  FjComparison comparison;
  FjAffinity affinity;   /* what SQLite applies to both: NONE, TEXT or NUMERIC */
  const char *collation; /* what SQLite compares text with */
  bool near_miss;        /* for fjoin_summary's hints: overlook case, spaces and type */
  bool null_matches;     /* IS, or match.na: NULL matches NULL, and nothing else */
  bool has_collate;      /* an operand has COLLATE, so CLOSEST does not look for times in text */

  /* NEAR and NEAREST. */
  FjMetric metric;
  uint32_t part, part_count;
  FjDirection direction; /* from the left value to the right ones whose distance counts */

  /* NEAR. A constant tolerance is not negative. */
  FjValue tolerance; /* between numbers or places; NULL if it came with a unit of time */
  FjTime duration;   /* between instants or times of day */
  const FjNode *varying_tolerance; /* instead of those two, an expression over `side` */

  /* For fjoin_sql: the comparison of COMPARE and CLOSEST, or a constant tolerance that is a
  ** number. */
  const FjNode *written;

  /* FILTER and THETA. For SCORE it is the expression, which sorts by `collation`, and `comparison`
  ** is FJ_LT for smallest and FJ_GT for largest. */
  const FjNode *predicate;
  FjSide side; /* of a FILTER, where a constant counts as left, or a varying tolerance */
} FjCondition;

static inline bool fj_condition_has_operands(const FjCondition *condition) {
  return condition->kind != FJ_CONDITION_SCORE && condition->kind != FJ_CONDITION_FILTER &&
         condition->kind != FJ_CONDITION_THETA;
}

/* For CLOSEST: whether the right value is at or below the left one. For it and for SCORE, the
** largest value is then the best. */
static inline bool fj_condition_looks_back(const FjCondition *condition) {
  return condition->comparison == FJ_GE || condition->comparison == FJ_GT;
}

typedef enum FjOutputKind {
  FJ_OUTPUT_FIELD,
  FJ_OUTPUT_INDICATOR, /* .join */
  FJ_OUTPUT_ROWID,     /* .left_rowid or .right_rowid: present even if the source has no rowid */
  FJ_OUTPUT_DISTANCE,
  FJ_OUTPUT_RANK,
  FJ_OUTPUT_GROUP,     /* one of an aggregation's keys */
  FJ_OUTPUT_AGGREGATE, /* one of its items */
  FJ_OUTPUT_CALL       /* one of its calls; only as a derived value */
} FjOutputKind;

typedef struct FjOutput {
  FjOutputKind kind;
  FjField field; /* the result's name, type, affinity and collation */
  bool hidden;
  /* By FjSide: a field, FJ_ROWID_FIELD or FJ_NO_FIELD. A merged key has both, and the right one
  ** serves in right-only rows. */
  uint32_t from[2];
  uint32_t index; /* GROUP, AGGREGATE and CALL: which of them */
} FjOutput;

/* One call of an aggregate function. */
typedef struct FjAggregateCall {
  const FjNode *node; /* a CALL, whose text includes its FILTER */
  bool plain;         /* it has no DISTINCT, no ORDER BY and at most one argument */
  bool has_argument;
  /* If it is plain, what it aggregates: its argument, under a WHEN if it has a FILTER. NULL if it
  ** has neither. */
  const FjNode *operand;
  const char *collation; /* with which it compares its argument; never NULL */
} FjAggregateCall;

/* One expression of the list `aggregate`. */
typedef struct FjAggregateItem {
  const FjNode *written; /* over the pairs, with its calls in it */
  /* The same over the groups. Each call and each of the keys has become a column that is a derived
  ** value. Any other column is the leading side's. */
  const FjNode *result;
  uint32_t first_call, call_count;
} FjAggregateItem;

typedef struct FjGroupKey {
  const FjNode *node;
  const char *collation; /* never NULL */
} FjGroupKey;

/* The options `aggregate` and `group`. With `group` the join's rows are grouped by the keys.
** Without it each leading row has a group, its partners, so a padded row's group is empty. */
typedef struct FjAggregation {
  bool grouped;
  uint32_t key_count, item_count, call_count, derived_count;
  const FjGroupKey *keys;
  const FjAggregateItem *items;
  const FjAggregateCall *calls; /* in the order written */
  /* What an expression can name besides a source's field. For a pair that is .join, .distance,
  ** .rank, or a merged key where right-only rows are kept. For a group it is a key or a call. */
  const FjOutput *derived;
} FjAggregation;

/* What near, nearest and closest take a number to be: itself, or an instant. */
typedef enum FjEpoch {
  FJ_NO_EPOCH,
  FJ_EPOCH_SECONDS,
  FJ_EPOCH_MILLISECONDS,
  FJ_EPOCH_MICROSECONDS,
  FJ_EPOCH_NANOSECONDS,
  FJ_EPOCH_JULIAN
} FjEpoch;

/* In nanoseconds, or 0 if numbers do not count from 1970. */
static inline int64_t fj_epoch_unit(FjEpoch epoch) {
  switch (epoch) {
  case FJ_EPOCH_SECONDS: return FJ_SECOND;
  case FJ_EPOCH_MILLISECONDS: return FJ_MILLISECOND;
  case FJ_EPOCH_MICROSECONDS: return FJ_MICROSECOND;
  case FJ_EPOCH_NANOSECONDS: return 1;
  default: return 0;
  }
}

struct FjBoundJoin {
  FjBoundSource sources[2];
  uint32_t condition_count;
  const FjCondition *conditions;
  const FjCondition *best;     /* the one CLOSEST, NEAREST or SCORE, if there is one */
  const FjCondition *distance; /* the condition that .distance measures, if it is shown */
  FjEpoch epoch;
  FjRules rules;
  const FjAggregation *aggregation; /* or NULL */
  uint32_t output_count;
  const FjOutput *outputs; /* the visible ones in order, then the hidden ones */
  uint32_t threads;        /* 0 for the default */
  uint64_t memory;         /* 0 for the default */
  bool keep;               /* its tables are to stay in memory, and those of the joins inside it */
  uint32_t debug;          /* the switches for fj_tuning */
  /* A subquery has its own x or y, and so must know that side by another name. */
  bool hides_alias;
  /* As in FjArguments. The parameters that fjoin adds to the user's SQL are numbered after these. */
  const FjValue *values;
  uint32_t value_count;
};

/* Whether each row of the result is a pair, perhaps padded, with the columns of both sides. */
static inline bool fj_returns_pairs(const FjBoundJoin *join) {
  return join->rules.yield == FJ_YIELD_PAIRS && !join->aggregation;
}

/* The derived value that a column in an expression stands for, or NULL for a source's field. */
static inline const FjOutput *fj_derived_value(const FjBoundJoin *join, FjReference column) {
  if (!fj_field_is_derived(column.field)) return NULL;
  assert(column.field - FJ_DERIVED_FIELD < join->aggregation->derived_count);
  return &join->aggregation->derived[column.field - FJ_DERIVED_FIELD];
}

static inline const FjField *fj_referenced_field(const FjBoundJoin *join, FjReference column) {
  const FjOutput *derived = fj_derived_value(join, column);
  return derived ? &derived->field : fj_bound_field(&join->sources[column.side], column.field);
}

/* Whether the output comes from the list `group` or `aggregate`. */
static inline bool fj_output_is_listed(const FjOutput *output) {
  return output->kind == FJ_OUTPUT_GROUP || output->kind == FJ_OUTPUT_AGGREGATE;
}

/* What such an output shows, as it was written. */
static inline const FjNode *fj_output_expression(const FjBoundJoin *join, const FjOutput *output) {
  assert(fj_output_is_listed(output));
  return output->kind == FJ_OUTPUT_GROUP ? join->aggregation->keys[output->index].node
                                         : join->aggregation->items[output->index].written;
}

/* Appends an item's `written` expression as fj_node_write does. Unless `condition` is NULL, each of
** its calls sees only the rows for which that SQL is true. */
void fj_aggregate_item_write(const FjAggregation *aggregation, const FjAggregateItem *item,
                             const char *condition, sqlite3_str *sql, FjColumnWriter writer,
                             void *state);

/* NULL if the call fails. The bound join does not refer to the call or the arguments' texts. */
FjBoundJoin *fj_bind_join(FjCall *call, const FjArguments *arguments);
/* fj_bind_join for a function that inspects a join, such as fjoin_explain. The arguments may name
** the CTEs of whichever running statement calls it. */
FjBoundJoin *fj_bind_for_caller(FjCall *call, const char *function, FjArguments arguments);
void fj_bound_join_free(FjBoundJoin *join);

/* Gives the join's values to a statement that has some of its SQL. The statement may be NULL if the
** call has failed. */
bool fj_bind_values(FjCall *call, const FjBoundJoin *join, sqlite3_stmt *statement);

#endif
