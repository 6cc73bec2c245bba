/* The meaning of the `options` argument. Rules and limits go straight into the description. */
#ifndef FJ_OPTIONS_H
#define FJ_OPTIONS_H

#include "ext/bind/settings.h"

/* What the later stages need. */
typedef struct FjOptions {
  bool cross, lookup;
  bool has_left_mult;
  bool match_na, indicate, on_first, both, distance;
  const FjSetting *select, *side_select[2]; /* NULL if not given */
  const char *prefix;
  const char *suffixes[2]; /* NULL if not given */
} FjOptions;

bool fj_options_read(FjBinder *binder, FjOptions *options);

#endif
