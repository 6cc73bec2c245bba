/* The stages of fj_bind_join, which run in the order in which they are declared here. */
#ifndef FJ_STAGES_H
#define FJ_STAGES_H

#include "ext/bind/settings.h"

/* The options that later stages need. The others go straight into the bound join. */
typedef struct FjOptions {
  bool cross, lookup;
  bool has_left_mult;
  bool match_na, indicate, on_first, both, distance, rank;
  const FjSetting *select, *side_select[2]; /* NULL if not given */
  const FjSetting *group, *aggregate;       /* likewise */
  const char *prefix;
  const char *suffixes[2]; /* NULL if not given */
} FjOptions;

/* Reads the `options` argument. */
bool fj_options_read(FjBinder *binder, FjOptions *options);
/* Works out what the `left` or `right` argument names: a table, a view, a query or a file. */
bool fj_bind_source(FjBinder *binder, FjSide side, const char *text);
/* Turns the `on` argument into the join's conditions. */
bool fj_conditions_read(FjBinder *binder, const FjOptions *options);
/* Turns the options `group` and `aggregate`, if either is given, into the join's aggregation. */
bool fj_aggregation_read(FjBinder *binder, const FjOptions *options);
/* Decides which columns a join returns, and in what order. */
bool fj_layout(FjBinder *binder, const FjOptions *options);

#endif
