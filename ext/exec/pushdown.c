#include "ext/exec/pushdown.h"

#include "ext/exec/as_of_lookup.h"
#include "ext/exec/lookup.h"

enum {
  FIRST_LOOK = 64,    /* a table with fewer rows is not worth filtering */
  SEMIJOIN_SHARE = 4, /* nor one that is less than this many times the other side */
  KEY_SET_SAMPLE = 256,
  MOST_SAMPLED = 1024,
  /* Costs for a row, where reading one value is 1. */
  SEMIJOIN_COST = 2,
  BUILD_COST = 2,
  DELIVERY_COST = 2 /* of a row that only a later join or the outer query would drop */
};

static bool pushdown_is_probe_side(const FjSource *source) {
  return source->side == source->plan->join->rules.order;
}

static bool pushdown_is_join(const FjSource *source) {
  return source->bound->kind == FJ_SOURCE_JOIN;
}

static bool pushdown_is_forced(const FjSource *source) {
  return source->plan->tuning.semijoin == FJ_ALWAYS;
}

/* Semi-join filters */

/* What a row that is dropped unread saves. */
static uint32_t semijoin_row_cost(const FjSource *source) {
  return source->own->direct + (pushdown_is_probe_side(source) ? 0 : BUILD_COST);
}

/* A new filter starts the scan again, and earlier filters may have let it run far already. */
static bool semijoin_is_too_late(FjSource *source) {
  return fj_source_is_filtered(source) && source->bound->rowid &&
         source->visited > source->methods->estimate(source) / SEMIJOIN_SHARE &&
         !pushdown_is_forced(source);
}

/* Gives the scan a filter if the last keys of the sample show that it pays. The filters stay in
** order, with the one that drops most first. The caller must then close the reader. */
static bool semijoin_add(FjSource *source, const FjOuterTerm *set, bool drops_matches,
                         const FjColumn *sample, uint32_t row_cost) {
  FjContext *context = &source->call->context;
  FjSemijoinFilter *semijoin = fj_semijoin_new(context, set->keys, set->column, drops_matches);
  if (!semijoin) return false;
  const uint32_t sampled = FJ_MIN(sample->rows, MOST_SAMPLED);
  uint32_t dropped = 0;
  for (uint32_t i = 1; i <= sampled; i++) {
    dropped += fj_semijoin_drops(semijoin, fj_column_value(sample, sample->rows - i));
  }
  if (dropped * row_cost <= sampled * SEMIJOIN_COST && !pushdown_is_forced(source)) {
    fj_semijoin_free(semijoin);
    return false;
  }
  semijoin->dropped = sampled > 0 ? (double)dropped / sampled : 0;
  FjSemijoinFilter **link = &source->pushdown.semijoins;
  while (*link && (*link)->dropped >= semijoin->dropped) link = &(*link)->next;
  semijoin->next = *link;
  *link = semijoin;
  fj_count_path(context, FJ_PATH_SEMIJOIN_FILTER);
  return true;
}

/* Outer terms */

/* Tries the smallest of the key sets that an index can serve. */
static bool filters_look_up_keys(FjReader *reader) {
  FjSource *source = &reader->source;
  const FjOuterTerm *best = NULL;
  for (uint32_t k = 0; k < source->own->key_set_count; k++) {
    const FjOuterTerm *set = &source->own->key_sets[k];
    const uint32_t count = set->keys->rows;
    if ((!best || count < best->keys->rows) && count <= fj_lookup_budget(source, count) &&
        fj_lookup_has_index(source, set)) {
      best = set;
    }
  }
  return best && fj_lookup_keys(reader, best);
}

static void filters_apply_key_sets(FjReader *reader) {
  FjSource *source = &reader->source;
  if (fj_source_is_listed(source) || filters_look_up_keys(reader)) return;
  if (fj_reader_peek(reader, KEY_SET_SAMPLE) && !pushdown_is_forced(source)) return;
  if (!fj_ok(&source->call->context) || semijoin_is_too_late(source)) return;
  bool added = false;
  for (uint32_t k = 0; k < source->own->key_set_count; k++) {
    const FjOuterTerm *set = &source->own->key_sets[k];
    if (sqlite3_stricmp(set->collation, "BINARY") != 0) continue;
    const uint32_t column = fj_plan_column(source->plan, (FjReference){source->side, set->column});
    added |= semijoin_add(source, set, false, &reader->ahead.columns[column],
                          semijoin_row_cost(source) + DELIVERY_COST);
  }
  if (added) fj_reader_close(reader);
}

static bool filters_exist(const FjSource *source) {
  return source->own->scan_filter_count + source->own->key_set_count > 0;
}

void fj_push_down_filters(FjReader *reader) {
  FjSource *source = &reader->source;
  const FjSidePlan *own = source->own;
  if (!filters_exist(source) || source->finished || source->shelved) return;
  if (pushdown_is_join(source)) {
    if (!source->cursor) source->pushdown.forwards_terms = true;
    return;
  }
  if (own->scan_filter_count > 0) {
    const bool filtered = fj_source_is_filtered(source);
    fj_reader_close(reader);
    fj_count_path(&source->call->context, FJ_PATH_SCAN_FILTER);
    source->pushdown.filter_count = own->scan_filter_count;
    if (!filtered) fj_lookup_filters(reader);
  }
  if (own->key_set_count > 0) filters_apply_key_sets(reader);
}

/* The other side's keys */

/* What an equality asks of the large side. Its column is FJ_NO_FIELD if it is of no use, and it has
** all of its keys once the small side has been read ahead. */
static FjOuterTerm keys_of_condition(const FjSource *large, const FjReader *small, uint32_t c) {
  const FjPlan *plan = large->plan;
  const uint32_t field = fj_plan_key_field(plan, c, large->side);
  if (field == FJ_NO_FIELD) return (FjOuterTerm){.column = FJ_NO_FIELD};
  return fj_key_set(field, plan->join->conditions[c].collation,
                    &small->ahead.columns[plan->conditions[c].term->columns[small->source.side]]);
}

/* Reads all of the small side if it is small enough. A table without rowids tells no size, and is
** taken to be large if the other side has to be read anyway. */
static bool keys_are_outweighed(FjSource *large, FjReader *small) {
  if (pushdown_is_forced(large)) return fj_reader_peek(small, UINT32_MAX);
  if (fj_reader_peek(small, FIRST_LOOK / SEMIJOIN_SHARE)) return true;
  const uint32_t size = large->methods->estimate(large);
  const uint32_t most =
      (size == 0 && pushdown_is_probe_side(large) ? FJ_MAX_ROWS : size) / SEMIJOIN_SHARE;
  const uint64_t fitting = fj_most_batch_bytes(&large->call->context) /
                           ((uint64_t)small->source.own->width * FJ_BYTES_PER_VALUE);
  return fj_source_estimate(&small->source) <= FJ_MIN(most, fitting) && fj_reader_peek(small, most);
}

/* Whether a semi-join filter may pay, after reading the small side and a sample of the large. */
static bool keys_are_promising(FjReader *large, FjReader *small) {
  FjSource *source = &large->source;
  if (pushdown_is_forced(source)) return keys_are_outweighed(source, small);
  /* The first rows of an ordered table may be just those that match, so the sample comes after as
  ** many. The probe side may be under a LIMIT, and is not read so far. */
  return semijoin_row_cost(source) > SEMIJOIN_COST && keys_are_outweighed(source, small) &&
         !fj_reader_peek(large, pushdown_is_probe_side(source)
                                    ? 0
                                    : FJ_MAX(small->ahead.rows * 2, FIRST_LOOK)) &&
         !(source->pushdown.semijoins && semijoin_is_too_late(source));
}

static bool keys_try_semijoin(FjReader *large, FjReader *small, uint32_t c) {
  FjSource *source = &large->source;
  const FjConditionPlan *planned = &source->plan->conditions[c];
  const FjOuterTerm set = keys_of_condition(source, small, c);
  if (set.column == FJ_NO_FIELD || planned->conversion.collation != FJ_COLLATE_BINARY ||
      !keys_are_promising(large, small) ||
      !semijoin_add(source, &set, source->own->droppable == FJ_DROP_MATCHED,
                    &large->ahead.columns[planned->term->columns[source->side]],
                    semijoin_row_cost(source))) {
    return false;
  }
  fj_reader_close(large);
  return true;
}

/* Whether the table has so few rows that it may as well be read. Reading them shows that, but a
** lookup would throw them away, and on the build side it costs less to step over them. Keys that
** are derived are always read, so that which error comes first does not depend on a lookup. */
static bool keys_find_table_small(FjReader *table) {
  FjSource *source = &table->source;
  if (!source->cursor && !pushdown_is_probe_side(source) && source->own->key_count == 0 &&
      !fj_source_is_filtered(source) &&
      fj_table_has_rows(source->call, source->bound, FIRST_LOOK)) {
    return false;
  }
  return fj_reader_peek(table, FIRST_LOOK) && !pushdown_is_forced(source);
}

static bool keys_try_lookup(FjReader *large, FjReader *small) {
  FjSource *source = &large->source;
  if (source->own->droppable != FJ_DROP_UNMATCHED) return false;
  for (uint32_t c = 0; c < source->plan->join->condition_count; c++) {
    const FjOuterTerm set = keys_of_condition(source, small, c);
    if (set.column != FJ_NO_FIELD && fj_lookup_has_index(source, &set) &&
        fj_lookup_reads_few(source, small) && fj_lookup_keys(large, &set)) {
      return true;
    }
  }
  return false;
}

/* A join that had started could no longer take the outer terms that are waiting for it. */
static bool keys_must_wait(const FjSource *small) {
  return pushdown_is_join(small) && filters_exist(small) && small->plan->scan_filters_wait;
}

static bool keys_try_on_table(FjReader *large, FjReader *small) {
  FjSource *source = &large->source;
  const FjBoundJoin *join = source->plan->join;
  const bool as_of =
      source->own->droppable == FJ_DROP_UNMATCHED && join->best && source->side == FJ_RIGHT;
  bool has_key = false;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    has_key |= fj_plan_key_field(source->plan, c, source->side) != FJ_NO_FIELD;
  }
  if (!(has_key || as_of) || keys_find_table_small(large)) return false;
  if ((as_of && fj_lookup_as_of(large, small)) || keys_try_lookup(large, small)) return true;
  for (uint32_t c = 0; c < join->condition_count; c++) {
    if (keys_try_semijoin(large, small, c)) return true;
  }
  return false;
}

/* A join cannot be sampled without running it twice. So it is offered the keys before it starts,
** and the table that they come to decides whether they pay. */
static bool keys_offer_to_join(FjSource *large, FjReader *small) {
  if (large->cursor || large->own->droppable != FJ_DROP_UNMATCHED) return false;
  FjKeyList *list = &large->pushdown.list;
  for (uint32_t c = 0; c < large->plan->join->condition_count; c++) {
    const FjOuterTerm set = keys_of_condition(large, small, c);
    if (set.column == FJ_NO_FIELD || set.column == FJ_ROWID_FIELD) continue;
    if (list->width == FJ_MOST_LIST_FIELDS || !keys_are_outweighed(large, small)) break;
    fj_key_list_add(&large->call->context, list, &set);
  }
  return list->width > 0;
}

static bool keys_try(FjReader *large, FjReader *small) {
  FjSource *source = &large->source;
  if (source->own->droppable == FJ_DROP_NONE || fj_source_is_listed(source) || source->shelved) {
    return false;
  }
  if (keys_must_wait(&small->source)) return false;
  return pushdown_is_join(source) ? keys_offer_to_join(source, small)
                                  : keys_try_on_table(large, small);
}

/* Whether an outer term asks for one value or a few, so that the source may give next to nothing. */
static bool keys_expect_few_rows(const FjSource *source) {
  const FjSidePlan *own = source->own;
  bool few = false;
  for (uint32_t f = 0; f < own->scan_filter_count; f++) {
    few |= own->scan_filters[f].comparison == FJ_EQ;
  }
  for (uint32_t k = 0; k < own->key_set_count; k++) {
    few |= own->key_sets[k].keys->rows <= FJ_ALWAYS_FEW;
  }
  return few;
}

/* Reading a join's first rows ends its chance of being offered keys. That is worth it only if they
** may be all of its rows, and can then spare the reading of a whole table. */
static bool keys_go_to_join_first(const FjSource *join, FjSource *other) {
  if (!keys_expect_few_rows(join) || other->bound->kind != FJ_SOURCE_TABLE) return true;
  return fj_source_is_filtered(other) ||
         (other->bound->rowid && other->methods->estimate(other) <= MOST_SAMPLED);
}

/* Whether the probe side is the first to be tried as the large one. */
static bool keys_go_to_probe_first(FjSource *probe, FjSource *build) {
  if (pushdown_is_join(probe) != pushdown_is_join(build)) {
    return pushdown_is_join(probe) ? keys_go_to_join_first(probe, build)
                                   : !keys_go_to_join_first(build, probe);
  }
  /* Reading far into a sifted table, only to start it again with one more filter, is a waste. */
  return (pushdown_is_join(probe) || probe->pushdown.semijoins) &&
         probe->methods->estimate(probe) >= build->methods->estimate(build);
}

void fj_push_down_keys(FjReader readers[2]) {
  const FjSide order = readers->source.plan->join->rules.order;
  FjReader *probe = &readers[order], *build = &readers[fj_other_side(order)];
  if (readers->source.plan->tuning.pushdown == FJ_NEVER) return;
  const bool turned = keys_go_to_probe_first(&probe->source, &build->source);
  if (!keys_try(turned ? probe : build, turned ? build : probe)) {
    keys_try(turned ? build : probe, turned ? probe : build);
  }
}

/* The shelf */

static bool shelf_loses_to_filters(FjReader *reader) {
  FjSource *source = &reader->source;
  const FjSidePlan *own = source->own;
  for (uint32_t f = 0; !source->bound->rowid && f < own->scan_filter_count; f++) {
    if (own->scan_filters[f].column == source->bound->leading_field) return true;
  }
  if (own->scan_filter_count > 0) {
    fj_reader_close(reader);
    source->pushdown.filter_count = own->scan_filter_count;
    if (fj_lookup_filters(reader)) return true;
    source->pushdown.filter_count = 0;
  }
  /* A join round this one tests its own keys quickly, but SQLite is slow to test a list. */
  return own->key_set_count > 0 && (!source->plan->nested || filters_look_up_keys(reader));
}

bool fj_push_down_beats_shelf(FjReader readers[2], FjSide side) {
  enum { WORTH_A_LOOKUP = 10000 };
  FjReader *reader = &readers[side], *other = &readers[fj_other_side(side)];
  FjSource *source = &reader->source;
  if (!source->plan->scan_filters_wait && shelf_loses_to_filters(reader)) return true;
  /* On the build side, the shelf's index finds rows faster than the table's own. */
  return pushdown_is_probe_side(source) && source->own->droppable == FJ_DROP_UNMATCHED &&
         !keys_must_wait(&other->source) &&
         fj_table_has_rows(source->call, source->bound, FIRST_LOOK) &&
         (!source->bound->rowid || source->methods->estimate(source) >= WORTH_A_LOOKUP) &&
         keys_try_lookup(reader, other);
}
