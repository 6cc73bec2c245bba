#include "ext/exec/index_lookup.h"

#include "ext/common/habits.h"
#include "ext/source/table_sql.h"
#include "src/base/sort.h"

enum {
  ALWAYS_FEW = 32,
  INDEX_SHARE = 200 /* finding a row by an index pays for up to one row in this many */
};

/* A query for the rowids that satisfy the scan filters or, given a condition, whose key is in the
** batch table. */
static sqlite3_stmt *lookup_prepare(const FjSource *source, const char *lead, uint32_t condition) {
  const FjPlan *plan = source->plan;
  sqlite3_str *sql = sqlite3_str_new(plan->call->db);
  sqlite3_str_appendf(sql, "%sSELECT ", lead);
  fj_table_write_field(source, sql, FJ_ROWID_FIELD);
  sqlite3_str_appendall(sql, " FROM ");
  if (condition != FJ_NO_FIELD) {
    sqlite3_str_appendall(sql, FJ_BATCH_TABLE " AS `fjoin.keys` CROSS JOIN ");
  }
  fj_table_write_name(source, sql);
  sqlite3_str_appendall(sql, " WHERE 1");
  if (condition == FJ_NO_FIELD) {
    fj_table_write_filters(source, sql);
  } else {
    const uint32_t raw = plan->conditions[condition].operands[source->side];
    sqlite3_str_appendall(sql, " AND ");
    fj_table_write_field(source, sql, source->own->raws[raw].field);
    sqlite3_str_appendf(sql, " = +`fjoin.keys`.b0 COLLATE \"%w\"",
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

/* The most rows that are worth finding. While few have been found, the table's size is not asked. */
static uint32_t lookup_budget(FjSource *source, uint32_t found) {
  enum { BYTES_PER_ROWID = 3 * sizeof(FjItem) };
  if (found <= ALWAYS_FEW) return ALWAYS_FEW;
  const uint64_t affordable = fj_budget(&source->call->context, FJ_SHARE_ROWIDS) / BYTES_PER_ROWID;
  const uint32_t worthwhile = source->methods->estimate(source) / INDEX_SHARE + ALWAYS_FEW;
  return (uint32_t)FJ_MIN(affordable, worthwhile);
}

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

bool fj_lookup_filters(FjReader *reader) {
  return lookup_has_index(&reader->source, FJ_NO_FIELD) && lookup_list(reader, FJ_NO_FIELD, NULL);
}

bool fj_lookup_keys(FjReader *large, FjReader *small, uint32_t condition) {
  if (!lookup_has_index(&large->source, condition)) return false;
  const bool few = fj_reader_peek(small, ALWAYS_FEW + 1) ||
                   fj_reader_peek(small, lookup_budget(&large->source, UINT32_MAX) + 1);
  const uint32_t keys = small->source.plan->conditions[condition].term->columns[small->source.side];
  return few && lookup_list(large, condition, &small->ahead.columns[keys]);
}
