#include "ext/exec/pushdown.h"

#include "ext/exec/index_lookup.h"
#include "ext/plan/pushdown_rules.h"

enum {
  FIRST_LOOK = 64,    /* a table with fewer rows is not worth filtering */
  SEMIJOIN_SHARE = 4, /* nor one that is less than this many times the other side */
  MOST_SAMPLED = 1024,
  /* Costs for a row, where reading one value is 1. */
  SEMIJOIN_COST = 2,
  BUILD_COST = 2
};

void fj_push_down_filters(FjReader *reader) {
  FjSource *source = &reader->source;
  if (source->own->scan_filter_count == 0 || source->finished) return;
  const bool filtered = fj_source_is_filtered(source);
  fj_reader_close(reader);
  fj_count_path(&source->call->context, FJ_PATH_SCAN_FILTER);
  source->pushdown.filter_count = source->own->scan_filter_count;
  if (source->bound->rowid && !filtered) fj_lookup_filters(reader);
}

static bool pushdown_is_probe_side(const FjSource *source) {
  return source->side == source->plan->join->rules.order;
}

/* What a row that is dropped unread saves. */
static uint32_t pushdown_row_cost(const FjSource *source) {
  return source->own->direct + (pushdown_is_probe_side(source) ? 0 : BUILD_COST);
}

/* Reads all of the small side if it is small enough. A table without rowids tells no size, and is
** taken to be large if the other side has to be read anyway. */
static bool pushdown_outweighs(FjSource *large, FjReader *small) {
  if (fj_reader_peek(small, FIRST_LOOK / SEMIJOIN_SHARE)) return true;
  const uint32_t size = large->methods->estimate(large);
  const uint32_t most =
      (size == 0 && pushdown_is_probe_side(large) ? FJ_MAX_ROWS : size) / SEMIJOIN_SHARE;
  const uint64_t fitting = fj_most_batch_bytes(&large->call->context) /
                           ((uint64_t)small->source.own->width * FJ_BYTES_PER_VALUE);
  return fj_source_estimate(&small->source) <= FJ_MIN(most, fitting) && fj_reader_peek(small, most);
}

/* Whether a semi-join filter may pay, after reading the small side and a sample of the large. */
static bool pushdown_is_promising(FjReader *large, FjReader *small) {
  FjSource *source = &large->source;
  if (source->plan->tuning.semijoin == FJ_ALWAYS) return fj_reader_peek(small, UINT32_MAX);
  /* The first rows of an ordered table may be just those that match, so the sample comes after as
  ** many. The probe side may be under a LIMIT, and is not read so far. */
  return pushdown_row_cost(source) > SEMIJOIN_COST && pushdown_outweighs(source, small) &&
         !fj_reader_peek(large, pushdown_is_probe_side(source) ? 0 : small->ahead.rows * 2);
}

static bool pushdown_pays(const FjSemijoinFilter *semijoin, const FjSource *source,
                          const FjColumn *keys) {
  const uint32_t sampled = FJ_MIN(keys->rows, MOST_SAMPLED);
  uint32_t dropped = 0;
  for (uint32_t i = 1; i <= sampled; i++) {
    dropped += fj_semijoin_drops(semijoin, fj_column_value(keys, keys->rows - i));
  }
  return dropped * pushdown_row_cost(source) > sampled * SEMIJOIN_COST ||
         source->plan->tuning.semijoin == FJ_ALWAYS;
}

static bool pushdown_try_semijoin(FjReader *large, FjReader *small, uint32_t condition) {
  FjSource *source = &large->source;
  const FjConditionPlan *planned = &source->plan->conditions[condition];
  const uint32_t field = fj_plan_key_field(source->plan, condition, source->side);
  if (field == FJ_NO_FIELD || planned->conversion.collation != FJ_COLLATE_BINARY ||
      !pushdown_is_promising(large, small)) {
    return false;
  }
  const uint32_t *keys = planned->term->columns;
  FjSemijoinFilter *semijoin =
      fj_semijoin_new(&source->call->context, &small->ahead.columns[keys[small->source.side]],
                      field, source->own->droppable == FJ_DROP_MATCHED);
  if (!semijoin || !pushdown_pays(semijoin, source, &large->ahead.columns[keys[source->side]])) {
    fj_semijoin_free(semijoin);
    return false;
  }
  fj_reader_close(large);
  fj_count_path(&source->call->context, FJ_PATH_SEMIJOIN_FILTER);
  source->pushdown.semijoin = semijoin;
  return true;
}

static bool pushdown_try_keys(FjReader *large, FjReader *small) {
  const FjSource *source = &large->source;
  const FjPlan *plan = source->plan;
  if (source->own->droppable == FJ_DROP_NONE || source->pushdown.has_rowids) return false;
  for (uint32_t c = 0; c < plan->join->condition_count; c++) {
    if (fj_plan_key_field(plan, c, source->side) == FJ_NO_FIELD) continue;
    if (fj_reader_peek(large, FIRST_LOOK) && plan->tuning.semijoin != FJ_ALWAYS) return false;
    if (source->own->droppable == FJ_DROP_UNMATCHED && source->bound->rowid &&
        fj_lookup_keys(large, small, c)) {
      return true;
    }
  }
  for (uint32_t c = 0; c < plan->join->condition_count; c++) {
    if (pushdown_try_semijoin(large, small, c)) return true;
  }
  return false;
}

void fj_push_down_keys(FjReader readers[2]) {
  const FjSide probe = readers->source.plan->join->rules.order, build = fj_other_side(probe);
  if (!pushdown_try_keys(&readers[build], &readers[probe])) {
    pushdown_try_keys(&readers[probe], &readers[build]);
  }
}
