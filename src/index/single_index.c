#include "src/index/single_index.h"

#include "src/base/machine.h"
#include "src/index/partner_lists.h"
#include "src/index/range_cursor.h"

/* The simplest kind, for equalities alone: a row's candidates are the members of its group. */
typedef struct GroupCursor {
  FjIndexCursor base;
  uint32_t begins[FJ_BLOCK], ends[FJ_BLOCK];
} GroupCursor;

static size_t group_cursor_size(const FjIndex *index) {
  (void)index;
  return sizeof(GroupCursor);
}

static void group_cursor_seek(FjIndexCursor *base) {
  GroupCursor *cursor = (GroupCursor *)base;
  const uint32_t *members = base->index->groups.members;
  fj_index_find_groups(base, cursor->begins, cursor->ends);
  for (uint32_t i = 0; i < base->count; i++) {
    __builtin_prefetch(&members[cursor->begins[i]]);
    __builtin_prefetch(&members[FJ_MAX(cursor->ends[i], 1) - 1]);
  }
}

FJ_INLINE void group_cursor_list_body(FjListing *shared) {
  FjListing listing = *shared;
  const GroupCursor *cursor = (const GroupCursor *)listing.cursor;
  const uint32_t *members = cursor->base.index->groups.members;
  while (fj_listing_wants_more(&listing)) {
    const uint32_t i = listing.row - cursor->base.first;
    fj_listing_take(&listing, members + cursor->begins[i], cursor->ends[i] - cursor->begins[i]);
  }
  *shared = listing;
}

FJ_VECTORISED(group_cursor_list, group_cursor_list_body, FjListing)

static void group_cursor_stretch(const FjIndexCursor *base, uint32_t *begins, uint32_t *ends) {
  const GroupCursor *cursor = (const GroupCursor *)base;
  memcpy(begins, cursor->begins, base->count * sizeof *begins);
  memcpy(ends, cursor->ends, base->count * sizeof *ends);
}

static uint32_t group_cursor_rank(FjIndexCursor *base, uint32_t from, uint32_t to, bool descending,
                                  uint32_t most, FjCandidates *found) {
  const GroupCursor *cursor = (const GroupCursor *)base;
  const uint32_t *members = base->index->groups.members;
  for (uint32_t i = from; i < to; i++) {
    found[i] = fj_candidates_between(members, cursor->begins[i], cursor->ends[i], descending, most);
  }
  return to;
}

static const FjIndexMethods group_methods = {"hash index",
                                             sizeof(FjIndex),
                                             .cursor_size = group_cursor_size,
                                             .seek = group_cursor_seek,
                                             .list = group_cursor_list,
                                             .stretch = group_cursor_stretch,
                                             .rank = group_cursor_rank};

static void choice_add_dimension(FjProbeSpec *spec, const FjTerm *term) {
  const uint32_t d = fj_spec_dimension(spec, term);
  if (d < spec->dimension_count || d == FJ_MAX_DIMENSIONS) return;
  spec->dimensions[spec->dimension_count++] = term->columns[fj_other_side(spec->side)];
}

/* Build rows with tolerances of their own are boxes, with two dimensions for each axis. */
static void choice_add_axes(FjProbeSpec *spec, const FjTerm *place) {
  const uint32_t axes = fj_axes_of(place);
  const bool reaches = place->kind == FJ_TERM_NEAR &&
                       fj_term_varies_on(place, fj_other_side(spec->side)) &&
                       spec->dimension_count + 2 * axes <= FJ_MAX_DIMENSIONS;
  spec->first_axis = spec->dimension_count;
  spec->axis_count = reaches ? 2 * axes : axes;
  for (uint32_t a = 0; a < spec->axis_count; a++) {
    spec->dimensions[spec->dimension_count++] = FJ_NO_COLUMN;
  }
}

void fj_choose_single_index(FjProbeSpec *spec) {
  const FjMatch *match = &spec->match;
  assert(spec->mode == FJ_PROBE_ALL || spec->limit > 0);
  assert(!spec->fold || spec->mode == FJ_PROBE_ALL);
  spec->dimension_count = spec->first_axis = spec->axis_count = 0;
  /* An as-of choice searches the first dimensions. */
  const FjTerm *asof = fj_spec_asof(spec), *place = fj_spec_place(spec);
  if (asof && asof != place) choice_add_dimension(spec, asof);
  if (asof && asof->metric == FJ_METRIC_SPAN) choice_add_dimension(spec, asof + 1);
  if (place) choice_add_axes(spec, place);
  for (const FjTerm *term = match->terms; term < match->terms + match->term_count; term++) {
    const bool replaced = term->has_reach && fj_term_varies_on(term, fj_other_side(spec->side));
    if (fj_term_is_range(term) && !replaced) choice_add_dimension(spec, term);
  }
  const bool listed = match->term_count == 1 && match->terms->kind == FJ_TERM_LISTED;
  spec->index = listed                      ? &fj_partner_list_methods
                : spec->dimension_count > 0 ? &fj_range_methods
                                            : &group_methods;
}
