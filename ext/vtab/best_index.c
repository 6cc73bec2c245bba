/* A join's declared columns, and planning a query on them. */
#include "ext/vtab/best_index.h"

#include <stdlib.h>
#include <string.h>

#include "ext/bind/traits.h"
#include "ext/plan/term_offer.h"

/* Nothing is known of a join's size. Taking it to be large makes it the outer loop where it can
** be. */
#define ASSUMED_ROWS 1e6

static const char *vtab_keep_text(char **room, const char *text) {
  const size_t size = strlen(text) + 1;
  *room += size;
  return memcpy(*room - size, text, size);
}

bool fj_vtab_keep_columns(FjCall *call, FjVtab *vtab, const FjOutput *outputs, uint32_t count,
                          uint32_t own) {
  size_t size = count * sizeof *vtab->columns;
  for (uint32_t c = 0; c < count; c++) {
    size += strlen(outputs[c].field.name) + 1 + strlen(outputs[c].field.collation) + 1;
  }
  vtab->columns = fj_alloc(&call->context, size, 1);
  if (!vtab->columns) return false;
  vtab->column_count = count;
  char *room = (char *)(vtab->columns + count);
  for (uint32_t c = 0; c < count; c++) {
    vtab->columns[c] = (FjField){.affinity = outputs[c].field.affinity,
                                 .collation = vtab_keep_text(&room, outputs[c].field.collation)};
    if (c >= own) vtab->columns[c].name = vtab_keep_text(&room, outputs[c].field.name);
  }
  return true;
}

void fj_vtab_clear(FjVtab *vtab) {
  fj_host_free(vtab->columns);
  vtab->columns = NULL;
  vtab->column_count = 0;
}

static bool vtab_comparison(int operator, FjComparison * comparison) {
  static const int operators[] = {[FJ_EQ] = SQLITE_INDEX_CONSTRAINT_EQ,
                                  [FJ_LT] = SQLITE_INDEX_CONSTRAINT_LT,
                                  [FJ_LE] = SQLITE_INDEX_CONSTRAINT_LE,
                                  [FJ_GT] = SQLITE_INDEX_CONSTRAINT_GT,
                                  [FJ_GE] = SQLITE_INDEX_CONSTRAINT_GE};
  for (*comparison = FJ_EQ; *comparison <= FJ_GE; ++*comparison) {
    if (operators[*comparison] == operator) return true;
  }
  return false;
}

/* The plan so far, for fj_vtab_read_plan. */
typedef struct VtabPlanner {
  sqlite3_index_info *info;
  sqlite3_str *strategy;
  int first, count; /* the values that the form has taken, and those after them */
  double rows;
} VtabPlanner;

static void vtab_take(VtabPlanner *planner, int at, FjComparison comparison, FjOrigin origin) {
  sqlite3_index_info *info = planner->info;
  const char *collation = fj_collation_plain(sqlite3_vtab_collation(info, at));
  sqlite3_str_appendf(planner->strategy, " %d %d %d %d %s", info->aConstraint[at].iColumn,
                      (int)comparison, (int)origin, (int)strlen(collation), collation);
  info->aConstraintUsage[at].argvIndex = planner->first + ++planner->count;
  planner->rows /= comparison == FJ_EQ ? 10 : 2;
}

static void vtab_plan_term(VtabPlanner *planner, FjTermOffer *terms, int at,
                           FjComparison comparison) {
  /* An IN would run the join once for each value, and change the order of the rows. */
  if (!fj_outer_term_is_plain(terms, at)) return;
  const int partner = fj_outer_term_prefix_partner(terms, at);
  if (partner < 0) {
    vtab_take(planner, at, comparison,
              fj_outer_term_literal(terms, at) ? FJ_ORIGIN_LITERAL : FJ_ORIGIN_COMPUTED);
  } else if (comparison == FJ_GE && planner->count + 2 <= FJ_MOST_OUTER_TERMS &&
             planner->info->aConstraint[partner].usable &&
             planner->info->aConstraintUsage[partner].argvIndex == 0) {
    vtab_take(planner, at, FJ_GE, FJ_ORIGIN_PREFIX);
    vtab_take(planner, partner, FJ_LT, FJ_ORIGIN_PREFIX);
  }
}

int fj_vtab_best_index(FjVtab *vtab, sqlite3_index_info *info, int taken, bool ordered) {
  VtabPlanner planner = {info, sqlite3_str_new(NULL), taken, .rows = ASSUMED_ROWS};
  FjTermOffer terms = {vtab->connection, .info = info};
  info->orderByConsumed = ordered && fj_order_satisfies(&vtab->order, info);
  const bool by_sources = info->orderByConsumed && info->aOrderBy[0].iColumn >= 0;
  sqlite3_str_appendf(planner.strategy, "%llx %d", info->colUsed, by_sources ? info->nOrderBy : 0);
  for (int i = 0; i < info->nConstraint && planner.count < FJ_MOST_OUTER_TERMS; i++) {
    const struct sqlite3_index_constraint *term = &info->aConstraint[i];
    FjComparison comparison = FJ_EQ;
    if (term->usable && term->iColumn >= 0 && vtab_comparison(term->op, &comparison) &&
        vtab->columns[term->iColumn].name) {
      vtab_plan_term(&planner, &terms, i, comparison);
    }
  }
  /* Terms save less than half, so that SQLite does not run the join once for each arm of an OR. */
  info->estimatedCost = ASSUMED_ROWS * 0.6 + planner.rows * 0.4;
  info->estimatedRows = (sqlite3_int64)planner.rows + 1;
  info->idxStr = sqlite3_str_finish(planner.strategy);
  info->needToFreeIdxStr = 1;
  return info->idxStr ? terms.code : SQLITE_NOMEM;
}

uint64_t fj_vtab_plan_columns(const char *strategy) {
  return strtoull(strategy, NULL, 16);
}

uint32_t fj_vtab_read_plan(char *strategy, uint64_t *used, uint32_t *sorted,
                           FjOuterTerm constraints[FJ_MOST_OUTER_TERMS]) {
  *used = strtoull(strategy, &strategy, 16);
  *sorted = (uint32_t)strtoul(strategy, &strategy, 10);
  uint32_t count = 0;
  for (bool more = *strategy; more; count++) {
    FjOuterTerm *constraint = &constraints[count];
    constraint->output = (uint32_t)strtoul(strategy + 1, &strategy, 10);
    constraint->comparison = (FjComparison)strtoul(strategy, &strategy, 10);
    constraint->origin = (FjOrigin)strtoul(strategy, &strategy, 10);
    const size_t length = strtoul(strategy, &strategy, 10);
    constraint->collation = ++strategy;
    strategy += length;
    more = *strategy;
    *strategy = '\0';
  }
  return count;
}
