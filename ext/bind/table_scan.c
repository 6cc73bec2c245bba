#include "ext/bind/table_scan.h"

#include <string.h>

#include "ext/bind/fields.h"

/* How SQLite would scan a table. */
typedef struct ScanPlan {
  bool is_virtual;
  bool sorts; /* it has a second step */
} ScanPlan;

static ScanPlan table_scan_explain(FjBinder *binder, const char *from, const char *indexed_by,
                                   const char *order_by) {
  enum { DETAIL_COLUMN = 3 };
  FjCall *call = binder->call;
  sqlite3_stmt *steps =
      fj_call_prepare(call, binder->subject, "EXPLAIN QUERY PLAN SELECT 1 FROM %s AS t %s %s", from,
                      indexed_by, order_by);
  ScanPlan plan = {false, false};
  if (fj_call_step(call, binder->subject, steps)) {
    plan.is_virtual = strstr(fj_row_text(binder, steps, DETAIL_COLUMN), " t VIRTUAL TABLE");
    plan.sorts = fj_call_step(call, binder->subject, steps);
  }
  sqlite3_finalize(steps);
  return plan;
}

/* The plan tells a virtual table without a PRAGMA or a read of the schema table, which an authorizer
** may deny. Its wording is no promise, so that is first tried on a table known to be virtual. */
static ScanPlan table_scan_plan(FjBinder *binder, const char *from, const char *order_by) {
  bool *understood = &binder->call->connection->plans_understood;
  if (!*understood) *understood = table_scan_explain(binder, "temp.fjoin_feed", "", "").is_virtual;
  if (!*understood) {
    fj_refuse(binder,
              "cannot tell from this SQLite's query plans whether %s is a virtual table; "
              "use a newer fjoin",
              from);
  }
  return table_scan_explain(binder, from, "NOT INDEXED", order_by);
}

bool fj_table_is_virtual(FjBinder *binder, const char *from) {
  return table_scan_plan(binder, from, "").is_virtual || !fj_binder_ok(binder);
}

/* The name of the index that holds a table's primary key, or NULL. */
static const char *table_scan_primary_index(FjBinder *binder, const FjBoundSource *source) {
  enum { NAME_COLUMN = 1, ORIGIN_COLUMN = 3 };
  const char *name = NULL;
  sqlite3_stmt *indexes = fj_call_prepare(
      binder->call, binder->subject, "PRAGMA \"%w\".index_list(%Q)", source->schema, source->table);
  while (fj_call_step(binder->call, binder->subject, indexes)) {
    if (strcmp(fj_row_text(binder, indexes, ORIGIN_COLUMN), "pk") != 0) continue;
    name = fj_arena_format(&binder->arena, "%s", fj_row_text(binder, indexes, NAME_COLUMN));
  }
  sqlite3_finalize(indexes);
  return name;
}

/* NOT INDEXED does not hold for a WITHOUT ROWID table, so its scan names the index. */
static void table_scan_order_by_key(FjBinder *binder, FjSide side) {
  enum { NAME_COLUMN = 2, DESC_COLUMN, COLLATION_COLUMN, KEY_COLUMN };
  FjBoundSource *source = &binder->join->sources[side];
  const char *index = table_scan_primary_index(binder, source);
  if (!index) return;
  sqlite3_stmt *columns = fj_call_prepare(binder->call, binder->subject,
                                          "PRAGMA \"%w\".index_xinfo(%Q)", source->schema, index);
  sqlite3_str *terms = sqlite3_str_new(NULL);
  for (uint32_t i = 0; fj_call_step(binder->call, binder->subject, columns) &&
                       sqlite3_column_int(columns, KEY_COLUMN);
       i++) {
    const char *name = fj_row_text(binder, columns, NAME_COLUMN);
    if (i == 0) source->leading_field = fj_fields_find(binder, side, name);
    sqlite3_str_appendf(terms, "%s\"%w\" COLLATE \"%w\"%s", i == 0 ? "ORDER BY " : ", ", name,
                        fj_row_text(binder, columns, COLLATION_COLUMN),
                        sqlite3_column_int(columns, DESC_COLUMN) ? " DESC" : "");
  }
  sqlite3_finalize(columns);
  source->order_by = fj_arena_finish(&binder->arena, terms);
  source->indexed_by = fj_arena_format(&binder->arena, "INDEXED BY \"%w\"", index);
}

void fj_bind_table_scan(FjBinder *binder, FjSide side, bool hides_rowid) {
  FjBoundSource *source = &binder->join->sources[side];
  const char *by_rowid =
      source->rowid ? fj_arena_format(&binder->arena, "ORDER BY %s", source->rowid) : "";
  ScanPlan plan = table_scan_plan(binder, source->from, by_rowid);
  source->kind = plan.is_virtual ? FJ_SOURCE_VIRTUAL : FJ_SOURCE_TABLE;
  if (plan.is_virtual) return;
  source->indexed_by = "NOT INDEXED";
  source->order_by = by_rowid;
  if (!source->rowid) {
    table_scan_order_by_key(binder, side);
    plan = table_scan_explain(binder, source->from, source->indexed_by, source->order_by);
  }
  if (!fj_binder_ok(binder) || (*source->order_by && !plan.sorts)) return;
  if (!*source->order_by && !hides_rowid) {
    fj_refuse(binder,
              "the order of %s needs PRAGMA index_list and index_xinfo; have the "
              "authorizer allow them, or give a query",
              source->table);
  }
  /* The key has no name, or the authorizer makes it NULL. That leaves the direction to SQLite. */
  source->order_by = "";
  if (fj_call_pragma(binder->call, "PRAGMA reverse_unordered_selects") != 0) {
    fj_refuse(binder,
              "the rowid or primary key of %s is hidden, so it can be read in order only "
              "if PRAGMA reverse_unordered_selects is off",
              source->table);
  }
}
