#include "ext/fst/best_index.h"

#include <math.h>
#include <stdlib.h>

#include "ext/bind/traits.h"
#include "ext/common/iso8601.h"
#include "ext/fst/offset.h"
#include "ext/plan/term_offer.h"

enum {
  /* Costs, where handing SQLite one row is 1. */
  FST_TESTS_PER_ROW = 8,
  FST_SEEK_COST = 100
};

typedef struct FstPlanner {
  const FjFstTable *table;
  sqlite3_index_info *info;
  FjTermOffer terms;
  sqlite3_str *strategy;
  int taken;
  double tested, given; /* rows */
} FstPlanner;

static bool fst_is_equality(uint8_t op) {
  return op == SQLITE_INDEX_CONSTRAINT_EQ || op == SQLITE_INDEX_CONSTRAINT_IS;
}

static bool fst_is_range(uint8_t op) {
  return fst_is_equality(op) || op == SQLITE_INDEX_CONSTRAINT_LT ||
         op == SQLITE_INDEX_CONSTRAINT_LE || op == SQLITE_INDEX_CONSTRAINT_GT ||
         op == SQLITE_INDEX_CONSTRAINT_GE;
}

static bool fst_is_null_test(uint8_t op) {
  return op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL;
}

static bool fst_is_collated(sqlite3_index_info *info, int at, const char *collation) {
  return fj_same_name(fj_collation_plain(sqlite3_vtab_collation(info, at)), collation);
}

static void fst_take(FstPlanner *planner, int at, int column, bool exact) {
  sqlite3_index_info *info = planner->info;
  info->aConstraintUsage[at].argvIndex = ++planner->taken;
  info->aConstraintUsage[at].omit = exact;
  sqlite3_str_appendf(planner->strategy, "%d,%d,%d,%d;", column, info->aConstraint[at].op,
                      fj_outer_term_literal(&planner->terms, at) != NULL,
                      column >= 0 && fst_is_collated(info, at, FJ_ISO8601));
}

static void fst_plan_rowid(FstPlanner *planner, int at) {
  const uint8_t op = planner->info->aConstraint[at].op;
  if (!fst_is_range(op)) return;
  fst_take(planner, at, FST_ROWID_COLUMN, true);
  planner->tested = fst_is_equality(op) ? 1 : planner->tested / 4;
  planner->given = fst_is_equality(op) ? 1 : planner->given / 4;
}

static void fst_plan_column(FstPlanner *planner, int at) {
  sqlite3_index_info *info = planner->info;
  const uint8_t op = info->aConstraint[at].op;
  const uint32_t column = (uint32_t)info->aConstraint[at].iColumn;
  if (column >= planner->table->schema.count) return;
  /* Only the function form has untyped columns: its argument, and those of a file not yet known. */
  if (planner->table->schema.fields[column].affinity == FJ_AFFINITY_BLOB) return;
  if (!fst_is_range(op) && !fst_is_null_test(op) && op != SQLITE_INDEX_CONSTRAINT_NE) return;
  const bool text = planner->table->schema.fields[column].affinity == FJ_AFFINITY_TEXT;
  const bool key = column == planner->table->key && fst_is_range(op);
  /* A numeric column holds no text, so no collation or affinity can change how it compares. But an
  ** IN starts a scan for each value, which pays only on the key. */
  if (fst_is_range(op) && (text || !key) && !fj_outer_term_is_plain(&planner->terms, at)) return;
  if (!text && fj_outer_term_prefix_partner(&planner->terms, at) >= 0) return;
  if (text && !fst_is_collated(info, at, "BINARY") && !fst_is_collated(info, at, FJ_ISO8601))
    return;
  /* What a comparison with text means depends on the other operand's affinity, which SQLite does
  ** not tell. So the table drops only rows that must fail, and SQLite tests the rest. */
  fst_take(planner, at, (int)column, !text || fst_is_null_test(op));
  const double share = fst_is_equality(op) ? 1 / sqrt(planner->given + 1) : 0.25;
  if (key) planner->tested *= share;
  planner->given *= share;
}

/* Only where nothing else could drop or reorder rows. */
static void fst_plan_offset(FstPlanner *planner, int arguments) {
  sqlite3_index_info *info = planner->info;
  if (info->nOrderBy > 0 && !info->orderByConsumed) return;
  int offset = -1;
  for (int i = 0; i < info->nConstraint; i++) {
    const uint8_t op = info->aConstraint[i].op;
    const int value = info->aConstraintUsage[i].argvIndex;
    if (value > 0 && value <= arguments) continue;
    if (op != SQLITE_INDEX_CONSTRAINT_OFFSET && op != SQLITE_INDEX_CONSTRAINT_LIMIT) return;
    if (op == SQLITE_INDEX_CONSTRAINT_OFFSET && info->aConstraint[i].usable) offset = i;
  }
  if (offset >= 0 &&
      fj_fst_offset_is_worth_taking(fj_outer_term_literal(&planner->terms, offset))) {
    fst_take(planner, offset, FST_OFFSET_COLUMN, true);
  }
}

int fj_fst_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info, int taken) {
  const FjFstTable *table = (const FjFstTable *)vtab;
  FstPlanner planner = {table,
                        info,
                        {table->connection, .info = info},
                        sqlite3_str_new(table->connection->db),
                        taken,
                        .tested = (double)table->rows,
                        .given = (double)table->rows};
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (!constraint->usable) continue;
    if (constraint->iColumn < 0) {
      fst_plan_rowid(&planner, i);
    } else {
      fst_plan_column(&planner, i);
    }
  }
  info->orderByConsumed =
      info->nOrderBy == 1 && info->aOrderBy[0].iColumn < 0 && !info->aOrderBy[0].desc;
  fst_plan_offset(&planner, taken);
  info->estimatedRows = (sqlite3_int64)planner.given + 1;
  info->estimatedCost = FST_SEEK_COST + planner.tested / FST_TESTS_PER_ROW + planner.given;
  const int code = sqlite3_str_errcode(planner.strategy);
  info->idxStr = sqlite3_str_finish(planner.strategy);
  info->needToFreeIdxStr = true;
  return code == SQLITE_OK ? planner.terms.code : code;
}

static int32_t fst_plan_number(const char **strategy) {
  char *end = NULL;
  const int32_t number = (int32_t)strtol(*strategy, &end, 10);
  *strategy = end + 1;
  return number;
}

FjFstConstraint fj_fst_plan_next(const char **strategy) {
  FjFstConstraint constraint = {.column = fst_plan_number(strategy)};
  constraint.op = (uint8_t)fst_plan_number(strategy);
  constraint.literal = fst_plan_number(strategy) != 0;
  constraint.iso8601 = fst_plan_number(strategy) != 0;
  return constraint;
}
