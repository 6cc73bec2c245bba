#include "ext/exec/pushdown.h"

#include "ext/common/habits.h"
#include "ext/source/table_sql.h"

enum {
  ALWAYS_FEW = 32,    /* rowids, whatever the size of the table */
  INDEX_SHARE = 200,  /* finding rows by an index pays for up to one row in this many */
  FIRST_LOOK = 64,    /* a table with fewer rows is not worth filtering */
  SEMIJOIN_SHARE = 4, /* nor one that is less than this many times the other side */
  MOST_SAMPLED = 1024,
  /* Costs for a row, where reading one value is 1. */
  SEMIJOIN_COST = 2,
  BUILD_COST = 2
};

/* A query for the rowids that satisfy the scan filters or, given a condition, whose key is in the
** batch table. */
static sqlite3_stmt *lookup_prepare(const FjSource *source, const char *lead, uint32_t condition) {
  const FjPlan *plan = source->plan;
  sqlite3_str *sql = sqlite3_str_new(plan->call->db);
  sqlite3_str_appendf(sql, "%sSELECT ", lead);
  fj_table_write_field(source, sql, FJ_ROWID_FIELD);
  fj_table_write_from(source, sql, condition != FJ_NO_FIELD);
  sqlite3_str_appendall(sql, " WHERE 1");
  if (condition == FJ_NO_FIELD) {
    fj_table_write_filters(source, sql);
  } else {
    const uint32_t raw = plan->conditions[condition].operands[source->side];
    sqlite3_str_appendall(sql, " AND ");
    fj_table_write_field(source, sql, source->own->raws[raw].field);
    sqlite3_str_appendf(sql, " = +`fjoin.list`.b0 COLLATE \"%w\"",
                        plan->join->conditions[condition].collation);
  }
  return fj_call_prepare_built(plan->call, source->bound->label, sql);
}

static bool lookup_has_index(const FjSource *source, uint32_t condition) {
  return fj_query_plan_seeks(source->call, source->bound->label,
                             lookup_prepare(source, "EXPLAIN QUERY PLAN ", condition));
}

/* Sorts the rowids, so that the rows keep their order, and drops repeats. */
static bool lookup_sort_rowids(FjContext *context, FjColumn *rowids) {
  FjItem *items = fj_alloc(context, rowids->rows, sizeof *items);
  if (!items) return false;
  const uint32_t count = rowids->rows;
  for (uint32_t i = 0; i < count; i++) items[i] = (FjItem){rowids->cells[i].integer, i};
  fj_sort(context, items, count);
  rowids->rows = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (i == 0 || items[i].key != items[i - 1].key) {
      rowids->cells[rowids->rows++].integer = items[i].key;
    }
  }
  fj_free(context, items);
  return fj_ok(context);
}

/* The most rows that are worth finding. The table's size is not asked for the first few. */
static uint32_t lookup_budget(FjSource *source, uint32_t found) {
  enum { BYTES_PER_ROWID = 3 * sizeof(FjItem) };
  if (found <= ALWAYS_FEW) return ALWAYS_FEW;
  const uint64_t affordable = fj_budget(&source->call->context, FJ_SHARE_ROWIDS) / BYTES_PER_ROWID;
  const uint32_t worthwhile = source->methods->estimate(source) / INDEX_SHARE + ALWAYS_FEW;
  return (uint32_t)FJ_MIN(affordable, worthwhile);
}

/* Limits the scan to the rowids that the query finds, unless they turn out to be many. */
static bool lookup_list(FjReader *reader, uint32_t condition, const FjColumn *keys) {
  FjSource *source = &reader->source;
  FjContext *context = &source->call->context;
  FjColumn *rowids = &source->pushdown.rowids;
  assert(!source->pushdown.has_rowids && rowids->rows == 0);
  FjBatchTable table = {source->call, .statement = lookup_prepare(source, "", condition)};
  bool few =
      keys ? fj_batch_table_show(&table, *keys) : fj_table_bind_filters(source, table.statement);
  while (few && fj_batch_table_step(&table, source->bound->label, NULL)) {
    /* An authorizer can turn the rowid into NULL. */
    const FjValue rowid = fj_value_of(sqlite3_column_value(table.statement, 0));
    few = rowid.type == FJ_INTEGER && fj_column_append(context, rowids, rowid) &&
          rowids->rows <= lookup_budget(source, rowids->rows);
  }
  fj_batch_table_free(&table);
  if (!few || !lookup_sort_rowids(context, rowids)) {
    fj_column_clear(rowids);
    return false;
  }
  fj_reader_close(reader);
  fj_count_path(context, FJ_PATH_INDEX_LOOKUP);
  return source->pushdown.has_rowids = true;
}

/* Limits the large side to the rows whose key under an equality is one of the small side's. */
static bool lookup_keys(FjReader *large, FjReader *small, uint32_t condition) {
  if (!lookup_has_index(&large->source, condition)) return false;
  const bool few = fj_reader_peek(small, ALWAYS_FEW + 1) ||
                   fj_reader_peek(small, lookup_budget(&large->source, UINT32_MAX) + 1);
  const uint32_t keys = small->source.plan->conditions[condition].term->columns[small->source.side];
  return few && lookup_list(large, condition, &small->ahead.columns[keys]);
}

void fj_push_down_filters(FjReader *reader) {
  FjSource *source = &reader->source;
  if (source->own->scan_filter_count == 0 || source->finished) return;
  const bool filtered = fj_source_is_filtered(source);
  fj_reader_close(reader);
  fj_count_path(&source->call->context, FJ_PATH_SCAN_FILTER);
  source->pushdown.filter_count = source->own->scan_filter_count;
  if (source->bound->rowid && !filtered && lookup_has_index(source, FJ_NO_FIELD)) {
    lookup_list(reader, FJ_NO_FIELD, NULL);
  }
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
        lookup_keys(large, small, c)) {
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
