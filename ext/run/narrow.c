#include "ext/run/narrow.h"

#include <stdlib.h>
#include <string.h>

#include "src/sort.h"
#include "src/value.h"

enum {
  FIRST_LOOK = 64,  /* a table with fewer rows is not worth narrowing */
  INDEX_SHARE = 200 /* finding a row by an index pays for up to one row in this many */
};

static bool narrow_may_filter(const FjDescription *description, FjSide side) {
  const FjSource *source = &description->sources[side];
  return source->kind == FJ_SOURCE_TABLE && source->rowid && !description->debug.nopush;
}

static bool rules_check(const FjRules *rules) {
  return rules->at_most_one[FJ_LEFT] || rules->at_most_one[FJ_RIGHT] ||
         rules->at_least_one[FJ_LEFT] || rules->at_least_one[FJ_RIGHT];
}

/* The outer query's other operand may have an affinity that a parameter lacks. That changes nothing
** for a numeric column or a blob, nor for text that is literal or plainly not a number. */
static bool constraint_is_portable(const FjConstraint *constraint, FjAffinity affinity) {
  const int type = sqlite3_value_type(constraint->value);
  if (affinity >= FJ_AFFINITY_NUMERIC || type == SQLITE_BLOB || type == SQLITE_NULL) return true;
  if (type != SQLITE_TEXT) return false;
  const char *text = (const char *)sqlite3_value_text(constraint->value);
  return constraint->literal || (constraint->comparison == FJ_EQ && text &&
                                 text[strspn(text, "0123456789+-.eE \t\n\v\f\r")]);
}

void fj_narrow_plan(FjNarrowing *narrowing, FjPlan *plan, FjSide side,
                    const FjConstraint *constraints, uint32_t count) {
  const FjDescription *description = plan->description;
  const FjRules *rules = &description->rules;
  const FjSide other = fj_other_side(side);
  /* Dropping a row must not change which of this side's rows the other side chooses. */
  const bool chosen_from =
      rules->mult[other] != FJ_MULT_ALL || (side == FJ_RIGHT && fj_match_asof(&plan->match));
  if (count == 0 || !narrow_may_filter(description, side) || chosen_from || rules_check(rules))
    return;
  narrowing->restrictions = fj_arena_alloc(&plan->arena, count, sizeof *narrowing->restrictions);
  for (uint32_t c = 0; narrowing->restrictions && c < count; c++) {
    const FjConstraint *constraint = &constraints[c];
    if (constraint->output == FJ_NO_FIELD) continue;
    const FjOutput *output = &description->outputs[constraint->output];
    const uint32_t field = output->from[side];
    /* A merged key is the left value unless the row is right-only. */
    const bool merged = output->from[other] != FJ_NO_FIELD;
    if (field == FJ_NO_FIELD || (merged && (side == FJ_RIGHT || rules->keep_unmatched[FJ_RIGHT])) ||
        !constraint_is_portable(constraint, output->field.affinity)) {
      continue;
    }
    narrowing->restrictions[narrowing->restriction_count++] =
        (FjRestriction){field, constraint->comparison, constraint->collation, constraint->value};
  }
  if (narrowing->restriction_count > 0) {
    narrowing->rowid_column = fj_plan_keep_field(plan, side, FJ_ROWID_FIELD);
  }
}

static const char *narrow_label(const FjScanner *scanner) {
  return scanner->plan->description->sources[scanner->side].label;
}

/* The table's size as far as its ends tell, which takes no scan. */
static uint32_t narrow_estimate_rows(const FjScanner *scanner) {
  FjCall *call = scanner->plan->call;
  const FjSource *source = &scanner->plan->description->sources[scanner->side];
  sqlite3_stmt *statement = fj_call_prepare(
      call, source->label, "SELECT (SELECT max(%s) FROM %s) - (SELECT min(%s) FROM %s)",
      source->rowid, source->from, source->rowid, source->from);
  const double span =
      fj_call_step(call, source->label, statement) ? sqlite3_column_double(statement, 0) : 0;
  sqlite3_finalize(statement);
  return (uint32_t)FJ_MIN(span, FJ_MAX_ROWS);
}

/* A query for the rowids that satisfy the restrictions and, given a condition, equal a fed key. */
static sqlite3_stmt *narrow_prepare(const FjScanner *scanner, const char *lead,
                                    uint32_t condition) {
  const FjPlan *plan = scanner->plan;
  sqlite3_str *sql = sqlite3_str_new(plan->call->db);
  sqlite3_str_appendf(sql, "%sSELECT ", lead);
  fj_scanner_write_field(scanner, sql, FJ_ROWID_FIELD);
  sqlite3_str_appendall(sql, " FROM ");
  if (condition != FJ_NO_FIELD)
    sqlite3_str_appendall(sql, FJ_FEED_TABLE " AS `fjoin.keys` CROSS JOIN ");
  fj_scanner_write_source(scanner, sql);
  sqlite3_str_appendall(sql, " WHERE 1");
  if (condition == FJ_NO_FIELD) {
    fj_scanner_write_restrictions(scanner, sql);
  } else {
    const uint32_t raw = plan->conditions[condition].operands[scanner->side];
    sqlite3_str_appendall(sql, " AND ");
    fj_scanner_write_field(scanner, sql, plan->sides[scanner->side].raws[raw].field);
    sqlite3_str_appendf(sql, " = +`fjoin.keys`.b0 COLLATE \"%w\"",
                        plan->description->conditions[condition].collation);
  }
  return fj_call_prepare_built(plan->call, narrow_label(scanner), sql);
}

/* Only speed depends on this, should the wording of query plans ever change. */
static bool narrow_has_index(const FjScanner *scanner, uint32_t condition) {
  enum { DETAIL = 3 };
  sqlite3_stmt *statement = narrow_prepare(scanner, "EXPLAIN QUERY PLAN ", condition);
  bool indexed = false;
  while (fj_call_step(scanner->plan->call, narrow_label(scanner), statement)) {
    const char *detail = (const char *)sqlite3_column_text(statement, DETAIL);
    indexed |= detail && sqlite3_strglob("SEARCH *", detail) == 0 && !strstr(detail, "AUTOMATIC");
  }
  sqlite3_finalize(statement);
  return indexed;
}

static bool narrow_sort_rowids(FjContext *context, FjColumn *rowids) {
  FjItem *items = fj_alloc(context, rowids->rows, sizeof *items);
  if (!items) return false;
  const uint32_t count = rowids->rows;
  for (uint32_t i = 0; i < count; i++) items[i] = (FjItem){rowids->cells[i].integer, i};
  fj_sort(context, items, count);
  rowids->rows = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (i == 0 || items[i].key != items[i - 1].key)
      rowids->cells[rowids->rows++].integer = items[i].key;
  }
  fj_free(context, items);
  return fj_ok(context);
}

/* Lists the rowids and narrows the reader to them, unless there are more than `most`. */
static bool narrow_to_list(FjNarrowing *narrowing, FjReader *reader, uint32_t condition,
                           const FjColumn *keys, uint32_t most) {
  const FjScanner *scanner = &reader->scanner;
  FjContext *context = &scanner->plan->call->context;
  FjFeed feed = {.call = scanner->plan->call, .statement = narrow_prepare(scanner, "", condition)};
  if (keys ? fj_feed_show(&feed, *keys) : fj_scanner_bind_restrictions(scanner, feed.statement)) {
    while (narrowing->rowids.rows <= most && fj_feed_step(&feed, narrow_label(scanner), NULL)) {
      const FjValue rowid = {FJ_INTEGER, .integer = sqlite3_column_int64(feed.statement, 0)};
      fj_column_append(context, &narrowing->rowids, rowid);
    }
  }
  fj_feed_free(&feed);
  const bool few =
      narrowing->rowids.rows <= most && narrow_sort_rowids(context, &narrowing->rowids);
  if (few) {
    fj_reader_narrow(reader, &narrowing->rowids);
  } else {
    fj_column_clear(&narrowing->rowids);
  }
  return few;
}

static uint32_t narrow_budget(const FjScanner *scanner) {
  const uint64_t affordable = scanner->plan->call->context.memory / 8 / sizeof(FjItem) / 3;
  return (uint32_t)FJ_MIN(affordable, narrow_estimate_rows(scanner) / INDEX_SHARE + FIRST_LOOK / 2);
}

/* Whether rows of this side that have no partner can be left unread. */
static bool narrow_may_drop_unmatched(const FjRules *rules, FjSide side) {
  const bool returned = rules->yield == FJ_YIELD_PAIRS
                            ? rules->keep_unmatched[side]
                            : rules->yield == FJ_YIELD_ANTI && rules->order == side;
  return !returned && !rules->at_least_one[side];
}

static bool narrow_may_look_up(const FjPlan *plan, FjSide side, uint32_t condition) {
  const FjConditionPlan *planned = &plan->conditions[condition];
  return planned->term && fj_term_is_key(planned->term) && !planned->term->null_matches &&
         planned->conversion.collation <= FJ_COLLATE_RTRIM &&
         plan->sides[side].raws[planned->operands[side]].field != FJ_NO_FIELD &&
         fj_plan_has_affinity(plan, side, planned->operands[side], planned->conversion.affinity);
}

static bool narrow_by_keys(FjNarrowing *narrowing, FjReader *large, FjReader *small) {
  const FjPlan *plan = large->scanner.plan;
  const FjSide side = large->scanner.side;
  if (!narrow_may_filter(plan->description, side) || large->scanner.rowids ||
      !narrow_may_drop_unmatched(&plan->description->rules, side)) {
    return false;
  }
  for (uint32_t c = 0; c < plan->description->condition_count; c++) {
    if (!narrow_may_look_up(plan, side, c) || fj_reader_peek(large, FIRST_LOOK) ||
        !narrow_has_index(&large->scanner, c)) {
      continue;
    }
    const uint32_t most = narrow_budget(&large->scanner);
    if (!fj_reader_peek(small, most + 1)) return false;
    const uint32_t keys = plan->conditions[c].term->columns[fj_other_side(side)];
    if (narrow_to_list(narrowing, large, c, &small->ahead.columns[keys], most)) return true;
  }
  return false;
}

bool fj_narrow_apply(FjNarrowing narrowings[2], FjReader readers[2], bool every_row) {
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    FjScanner *scanner = &readers[side].scanner;
    scanner->restrictions = narrowings[side].restrictions;
    scanner->restriction_count = narrowings[side].restriction_count;
    if (scanner->restriction_count > 0 && narrow_has_index(scanner, FJ_NO_FIELD)) {
      narrow_to_list(&narrowings[side], &readers[side], FJ_NO_FIELD, NULL, narrow_budget(scanner));
    }
  }
  const FjPlan *plan = readers[FJ_LEFT].scanner.plan;
  const FjSide streamed = plan->description->rules.order;
  const FjSide built = fj_other_side(streamed);
  if (!every_row && !narrow_by_keys(&narrowings[built], &readers[built], &readers[streamed])) {
    narrow_by_keys(&narrowings[streamed], &readers[streamed], &readers[built]);
  }
  return fj_ok(&plan->call->context);
}

void fj_narrow_free(const FjContext *context, FjNarrowing *narrowing) {
  fj_column_free(context, &narrowing->rowids);
  fj_column_free(context, &narrowing->all_rowids);
}

static void narrow_load_rowids(FjNarrowing *narrowing, const FjScanner *scanner) {
  FjCall *call = scanner->plan->call;
  const FjSource *source = &scanner->plan->description->sources[scanner->side];
  sqlite3_stmt *statement = fj_call_prepare(call, source->label, "SELECT %s FROM %s %s",
                                            source->rowid, source->from, source->in_order);
  while (fj_call_step(call, source->label, statement)) {
    const FjValue rowid = {FJ_INTEGER, .integer = sqlite3_column_int64(statement, 0)};
    fj_column_append(&call->context, &narrowing->all_rowids, rowid);
  }
  sqlite3_finalize(statement);
}

static int compare_rowids(const void *a, const void *b) {
  return FJ_SIGN_OF_DIFFERENCE(*(const int64_t *)a, *(const int64_t *)b);
}

uint32_t fj_narrow_position(FjNarrowing *narrowing, const FjScanner *scanner, const FjTable *table,
                            uint32_t row) {
  const uint32_t position = fj_table_position(table, row);
  if (!scanner->rowids && scanner->restriction_count == 0) return position;
  const int64_t rowid = scanner->restriction_count > 0
                            ? table->columns[narrowing->rowid_column].cells[row].integer
                            : narrowing->rowids.cells[position].integer;
  if (narrowing->all_rowids.rows == 0) narrow_load_rowids(narrowing, scanner);
  const FjColumn *all = &narrowing->all_rowids;
  const FjCell *found =
      all->rows ? bsearch(&rowid, all->cells, all->rows, sizeof *all->cells, compare_rowids) : NULL;
  return found ? (uint32_t)(found - all->cells) : 0;
}
