/* A source gives one side's raw values, a batch at a time and in the order of its rows. There are
** four kinds: a table and a query, in sql_source.c, another join, which ext/exec registers, and an
** fst file, which ext/fst registers. */
#ifndef FJ_SOURCE_H
#define FJ_SOURCE_H

#include "ext/plan/plan.h"
#include "ext/source/key_list.h"
#include "ext/source/semijoin_filter.h"

/* The rows that a scan keeps. Only an ordinary table or a join is ever given any of these. */
typedef struct FjPushdown {
  FjKeyList list;
  bool forwards_terms; /* a join is given the plan's scan filters and key sets */
  /* The rest are for a table, which has the list or the rowids but never both. */
  uint32_t filter_count; /* how many of the plan's scan filters apply: none or all */
  FjSemijoinFilter *semijoins;
  bool has_rowids;
  FjColumn rowids; /* ascending */
} FjPushdown;

typedef struct FjSource {
  const FjSourceMethods *methods;
  FjCall *call;
  const FjPlan *plan;
  FjSide side;
  const FjBoundSource *bound; /* these two are the plan's, for this side */
  const FjSidePlan *own;
  struct FjShelvedSide *shelved; /* while a table's rows come from the shelf */
  FjPushdown pushdown;           /* changes only while the source is closed */
  void *cursor;                  /* from `open`; NULL while the source is closed */
  uint32_t rows_given;           /* since it was opened */
  uint32_t most_given;           /* by any opening */
  uint64_t visited;              /* see fj_execution_rows_visited */
  bool finished;
  bool sized; /* `size` has the estimate */
  uint32_t size;
  uint64_t memory;      /* a join's ceiling, which is the same each time that it runs */
  uint64_t shelf_limit; /* for a join: as in FjRequest */
  /* For a join on the probe side, by column of the engine's batches: NULL, or a lasting column whose
  ** rows it gives by number, as integers, in place of their strings. Set with its first rows. */
  const FjColumn **referents;
  FjColumn positions; /* see fj_source_position */
  uint32_t located;   /* how many of those have been looked for */
} FjSource;

struct FjSourceMethods {
  /* Starts at the first row, and returns the kind's own cursor, or NULL on failure. */
  void *(*open)(FjSource *source);
  /* Appends up to `rows` values to a column for each of the plan's direct raw values, in the plan's
  ** order, and returns how many. It gives one row at least, unless it sets `finished`. */
  uint32_t (*read)(FjSource *source, FjColumn **columns, uint32_t rows);
  /* About how many rows the whole source has, without reading them; 0 if there is no telling. */
  uint32_t (*estimate)(FjSource *source);
  void (*close)(void *cursor);
  /* For a kind that can be filtered: appends to `positions` those of the first `count` rows that a
  ** scan gives. It works whether the source is open or closed. */
  void (*locate)(FjSource *source, uint32_t count);
};

extern const FjSourceMethods fj_table_source, fj_query_source;

/* About how many rows an ordinary table has, going by its first and last rowids. 0 for a source of
** any other kind, or without rowids. */
uint32_t fj_table_size(FjCall *call, const FjBoundSource *table);
/* The rows of an ordinary table, counted by a walk over its pages. */
uint64_t fj_table_count(FjCall *call, const FjBoundSource *table);
/* Whether an ordinary table has at least this many rows, which takes a step for each. */
bool fj_table_has_rows(FjCall *call, const FjBoundSource *table, uint32_t count);

static inline bool fj_source_is_listed(const FjSource *source) {
  return source->pushdown.has_rowids || source->pushdown.list.width > 0;
}

static inline bool fj_source_is_filtered(const FjSource *source) {
  const FjPushdown *pushdown = &source->pushdown;
  return pushdown->filter_count > 0 || pushdown->semijoins || pushdown->forwards_terms ||
         fj_source_is_listed(source);
}

/* About how many rows a scan will give, or 0. */
static inline uint32_t fj_source_estimate(FjSource *source) {
  return fj_source_is_filtered(source) ? 0 : source->methods->estimate(source);
}

#endif
