/* For a score that the right row alone decides: puts the members of each group in the order in which
** smallest or largest prefers them. A row's best partners are then its first ones. */
#ifndef FJ_ORDERED_GROUPS_H
#define FJ_ORDERED_GROUPS_H

#include "src/index/index.h"

static inline bool fj_spec_orders_groups(const FjProbeSpec *spec) {
  return spec->mode == FJ_PROBE_BEST && spec->match.score && !fj_spec_scores_pairs(spec);
}

bool fj_order_groups(FjIndex *index);

#endif
