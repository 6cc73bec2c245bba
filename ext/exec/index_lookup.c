#include "ext/exec/index_lookup.h"

#include <string.h>

#include "src/base/sort.h"
#include "src/storage/value.h"

enum {
  ALWAYS_FEW = 32,
  INDEX_SHARE = 200 /* finding a row by an index pays for up to one row in this many */
};

static const char *lookup_label(const FjScanner *scanner) {
  return fj_scanner_source(scanner)->label;
}

/* A query for the rowids that satisfy the restrictions and, given a condition, equal a fed key. */
static sqlite3_stmt *lookup_prepare(const FjScanner *scanner, const char *lead,
                                    uint32_t condition) {
  const FjPlan *plan = scanner->plan;
  sqlite3_str *sql = sqlite3_str_new(plan->call->db);
  sqlite3_str_appendf(sql, "%sSELECT ", lead);
  fj_scanner_write_field(scanner, sql, FJ_ROWID_FIELD);
  sqlite3_str_appendall(sql, " FROM ");
  if (condition != FJ_NO_FIELD) {
    sqlite3_str_appendall(sql, FJ_BATCH_TABLE " AS `fjoin.keys` CROSS JOIN ");
  }
  fj_scanner_write_source(scanner, sql);
  sqlite3_str_appendall(sql, " WHERE 1");
  if (condition == FJ_NO_FIELD) {
    fj_scanner_write_filters(scanner, sql);
  } else {
    const uint32_t raw = plan->conditions[condition].operands[scanner->side];
    sqlite3_str_appendall(sql, " AND ");
    fj_scanner_write_field(scanner, sql, plan->sides[scanner->side].raws[raw].field);
    sqlite3_str_appendf(sql, " = +`fjoin.keys`.b0 COLLATE \"%w\"",
                        plan->join->conditions[condition].collation);
  }
  return fj_call_prepare_built(plan->call, lookup_label(scanner), sql);
}

/* Only speed depends on this, should the wording of query plans ever change. */
static bool lookup_has_index(const FjScanner *scanner, uint32_t condition) {
  enum { DETAIL = 3 };
  sqlite3_stmt *statement = lookup_prepare(scanner, "EXPLAIN QUERY PLAN ", condition);
  bool indexed = false;
  while (fj_call_step(scanner->plan->call, lookup_label(scanner), statement)) {
    const char *detail = (const char *)sqlite3_column_text(statement, DETAIL);
    indexed |= detail && sqlite3_strglob("SEARCH *", detail) == 0 && !strstr(detail, "AUTOMATIC");
  }
  sqlite3_finalize(statement);
  return indexed;
}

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

/* The most rows that are worth finding. So few as `found` may need no look at the table's size. */
static uint32_t lookup_budget(FjScanner *scanner, uint32_t found) {
  if (found <= ALWAYS_FEW) return ALWAYS_FEW;
  const uint64_t affordable =
      fj_budget(&scanner->plan->call->context, FJ_SHARE_ROWIDS) / sizeof(FjItem) / 3;
  return (uint32_t)FJ_MIN(affordable, fj_scanner_source_size(scanner) / INDEX_SHARE + ALWAYS_FEW);
}

static bool lookup_list(FjReader *reader, uint32_t condition, const FjColumn *keys,
                        FjColumn *rowids) {
  FjScanner *scanner = &reader->scanner;
  FjContext *context = &scanner->plan->call->context;
  FjBatchTable table = {.call = scanner->plan->call,
                        .statement = lookup_prepare(scanner, "", condition)};
  bool few =
      keys ? fj_batch_table_show(&table, *keys) : fj_scanner_bind_filters(scanner, table.statement);
  while (few && fj_batch_table_step(&table, lookup_label(scanner), NULL)) {
    /* An authorizer can turn the rowid into NULL. */
    const FjValue rowid = fj_value_of(sqlite3_column_value(table.statement, 0));
    few = rowid.type == FJ_INTEGER && fj_column_append(context, rowids, rowid) &&
          rowids->rows <= lookup_budget(scanner, rowids->rows);
  }
  fj_batch_table_free(&table);
  if (!few || !lookup_sort_rowids(context, rowids)) {
    fj_column_clear(rowids);
    return false;
  }
  fj_reader_restart(reader);
  scanner->rowids = rowids;
  return true;
}

bool fj_lookup_filters(FjReader *reader, FjColumn *rowids) {
  return lookup_has_index(&reader->scanner, FJ_NO_FIELD) &&
         lookup_list(reader, FJ_NO_FIELD, NULL, rowids);
}

bool fj_lookup_keys(FjReader *large, FjReader *small, uint32_t condition, FjColumn *rowids) {
  if (!lookup_has_index(&large->scanner, condition)) return false;
  const bool few = fj_reader_peek(small, ALWAYS_FEW + 1) ||
                   fj_reader_peek(small, lookup_budget(&large->scanner, UINT32_MAX) + 1);
  const uint32_t keys =
      small->scanner.plan->conditions[condition].term->columns[small->scanner.side];
  return few && lookup_list(large, condition, &small->ahead.columns[keys], rowids);
}
