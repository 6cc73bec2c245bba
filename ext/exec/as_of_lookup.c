#include "ext/exec/as_of_lookup.h"

#include "ext/exec/lookup.h"
#include "ext/source/table_sql.h"

typedef struct AsOfSeek {
  FjSource *source;
  const FjBatch *left;
  /* The equalities and then the closest, each with its field of the table. */
  uint32_t conditions[FJ_MOST_LIST_FIELDS], fields[FJ_MOST_LIST_FIELDS];
  uint32_t equalities;
  bool has_tolerance;
  bool measures;         /* the closest reads its operands as measure.h says */
  sqlite3_stmt *closest; /* gives a group's rows from the left value outwards */
  sqlite3_stmt *strings; /* gives a row if the group has text or a blob; NULL if that is harmless */
  FjColumn best;         /* the furthest value noted for the current left row */
  uint32_t found;
} AsOfSeek;

/* A tolerance on the same operands rejects the closest value only if it rejects all the others. */
static bool seek_is_tolerance(const FjPlan *plan, uint32_t c, uint32_t closest) {
  const FjCondition *condition = &plan->join->conditions[c];
  return condition->kind == FJ_CONDITION_NEAR && !condition->varying_tolerance &&
         plan->conditions[closest].reads_values &&
         memcmp(plan->conditions[c].operands, plan->conditions[closest].operands,
                sizeof plan->conditions[c].operands) == 0;
}

/* Any other condition on the right side could reject the closest row, and so let a further one be
** chosen. So could mult.y. */
static bool seek_match_conditions(AsOfSeek *seek) {
  const FjPlan *plan = seek->source->plan;
  const FjBoundJoin *join = plan->join;
  const uint32_t closest = (uint32_t)(join->best - join->conditions);
  if (join->best->kind != FJ_CONDITION_CLOSEST || join->rules.mult[FJ_RIGHT] != FJ_MULT_ALL) {
    return false;
  }
  for (uint32_t c = 0; c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    if (c == closest || (condition->kind == FJ_CONDITION_FILTER && condition->side == FJ_LEFT)) {
      continue;
    }
    if (seek_is_tolerance(plan, c, closest)) {
      seek->has_tolerance = true;
      continue;
    }
    const uint32_t field = fj_plan_key_field(plan, c, FJ_RIGHT);
    if (field == FJ_NO_FIELD || seek->equalities + 1 == FJ_MOST_LIST_FIELDS) return false;
    seek->conditions[seek->equalities] = c;
    seek->fields[seek->equalities++] = field;
  }
  const FjConditionPlan *planned = &plan->conditions[closest];
  const uint32_t raw = planned->operands[FJ_RIGHT];
  seek->conditions[seek->equalities] = closest;
  seek->fields[seek->equalities] = seek->source->own->raws[raw].field;
  seek->measures = planned->measured[FJ_RIGHT] != FJ_NO_COLUMN;
  /* An epoch rounds numbers, so that rows tie which the index tells apart. */
  return seek->fields[seek->equalities] != FJ_NO_FIELD && join->epoch == FJ_NO_EPOCH &&
         !planned->term->null_matches &&
         (planned->reads_values ||
          (planned->conversion.collation == FJ_COLLATE_BINARY &&
           fj_plan_has_affinity(plan, FJ_RIGHT, raw, planned->conversion.affinity)));
}

static const FjColumn *seek_left_column(const AsOfSeek *seek, uint32_t i) {
  const FjTerm *term = seek->source->plan->conditions[seek->conditions[i]].term;
  return &seek->left->columns[term->columns[FJ_LEFT]];
}

/* The index has the order that the join wants for numbers, and under COLLATE BINARY for anything. Dates
** are left out, because only reading them all can show that they are in one spelling and zone. A
** TEXT column would turn a number into text, which the join has not done. */
static bool seek_left_is_comparable(const AsOfSeek *seek) {
  const FjTypeSet types = seek_left_column(seek, seek->equalities)->seen;
  const FjField *field = fj_bound_field(seek->source->bound, seek->fields[seek->equalities]);
  if (field->affinity == FJ_AFFINITY_TEXT && (types & FJ_NUMBERS)) return false;
  return !seek->measures || !(types & ~(FJ_NUMBERS | FJ_NULL));
}

static void seek_write_operand(const AsOfSeek *seek, sqlite3_str *sql, uint32_t i) {
  const FjCondition *condition = &seek->source->plan->join->conditions[seek->conditions[i]];
  fj_table_write_field(seek->source, sql, seek->fields[i]);
  fj_table_write_collation(seek->source, sql, seek->fields[i], condition->collation);
}

/* Appends the FROM clause, and a WHERE clause that lacks the end of its last comparison. */
static void seek_write_group(const AsOfSeek *seek, sqlite3_str *sql) {
  fj_table_write_from(seek->source, sql, false);
  sqlite3_str_appendall(sql, " WHERE ");
  for (uint32_t i = 0; i < seek->equalities; i++) {
    seek_write_operand(seek, sql, i);
    sqlite3_str_appendf(sql, " = ?%u AND ", i + 1);
  }
  seek_write_operand(seek, sql, seek->equalities);
}

/* The statement gives the value, and then the rowid or else the values of the equalities. */
static sqlite3_stmt *seek_prepare_closest(const AsOfSeek *seek, const char *lead) {
  const FjSource *source = seek->source;
  const FjCondition *as_of = source->plan->join->best;
  sqlite3_str *sql = sqlite3_str_new(source->call->db);
  sqlite3_str_appendf(sql, "%sSELECT ", lead);
  fj_table_write_field(source, sql, seek->fields[seek->equalities]);
  for (uint32_t i = 0; i < (source->bound->rowid ? 1 : seek->equalities); i++) {
    sqlite3_str_appendall(sql, ", ");
    fj_table_write_field(source, sql, source->bound->rowid ? FJ_ROWID_FIELD : seek->fields[i]);
  }
  seek_write_group(seek, sql);
  sqlite3_str_appendf(sql, " %s ?%u ORDER BY ", fj_comparison_text(fj_mirrored(as_of->comparison)),
                      seek->equalities + 1);
  seek_write_operand(seek, sql, seek->equalities);
  if (fj_condition_looks_back(as_of)) sqlite3_str_appendall(sql, " DESC");
  return fj_call_prepare_built(source->call, source->bound->label, sql);
}

/* Text and blobs sort after all numbers. */
static sqlite3_stmt *seek_prepare_strings(const AsOfSeek *seek) {
  sqlite3_str *sql = sqlite3_str_new(seek->source->call->db);
  sqlite3_str_appendall(sql, "SELECT 1");
  seek_write_group(seek, sql);
  sqlite3_str_appendall(sql, " >= ''");
  return fj_call_prepare_built(seek->source->call, seek->source->bound->label, sql);
}

/* Whether one index serves every term and the order. The plan is then a single step, which shows
** each term as in (sym=? AND ts<?). Only speed depends on the answer. */
static bool seek_has_index(const AsOfSeek *seek) {
  enum { DETAIL_COLUMN = 3 };
  FjCall *call = seek->source->call;
  const char *label = seek->source->bound->label;
  sqlite3_stmt *steps = seek_prepare_closest(seek, "EXPLAIN QUERY PLAN ");
  uint32_t terms = 0;
  if (fj_call_step(call, label, steps)) {
    const char *at = fj_row_text(call, steps, DETAIL_COLUMN);
    if (sqlite3_strglob("SEARCH *[<>][?])", at) == 0) {
      for (terms = 1; (at = strstr(at, "=? AND ")); at++) terms++;
    }
    if (fj_call_step(call, label, steps)) terms = 0;
  }
  sqlite3_finalize(steps);
  return terms > seek->equalities && fj_ok(&call->context);
}

/* Starts the statement on a left row's first `count` values. True if it gives a row. */
static bool seek_start(const AsOfSeek *seek, sqlite3_stmt *statement, uint32_t row,
                       uint32_t count) {
  FjCall *call = seek->source->call;
  sqlite3_reset(statement);
  for (uint32_t i = 0; i < count && fj_ok(&call->context); i++) {
    const FjValue value = fj_column_value(seek_left_column(seek, i), row);
    const int code = fj_bind_parameter(statement, (int)i + 1, value);
    if (code != SQLITE_OK) fj_call_fail(call, code, NULL);
  }
  return fj_call_step(call, seek->source->bound->label, statement);
}

static FjValue seek_result(const AsOfSeek *seek, uint32_t column) {
  const FjValue value = fj_value_of(sqlite3_column_value(seek->closest, (int)column));
  if (!fj_is(value, FJ_STRINGS) || value.bytes) return value;
  fj_fail_memory(&seek->source->call->context);
  return fj_null();
}

/* Distances between larger numbers are exact for integers and rounded for reals, so a further value
** could be within the tolerance where the closest is not. */
static bool seek_distance_is_ordered(FjValue number) {
  return fabs(fj_as_real(number)) < 0x1p52;
}

/* Notes the statement's row. Without rowids, the first row's values stand for all its ties. */
static bool seek_note_row(AsOfSeek *seek, bool first) {
  FjContext *context = &seek->source->call->context;
  FjPushdown *pushdown = &seek->source->pushdown;
  if (seek->source->bound->rowid) {
    /* An authorizer can turn the rowid into NULL. */
    const FjValue rowid = seek_result(seek, 1);
    if (rowid.type != FJ_INTEGER) return false;
    fj_column_append(context, &pushdown->rowids, rowid);
  }
  for (uint32_t i = 0; first && i < pushdown->list.width; i++) {
    fj_column_append(context, &pushdown->list.columns[i],
                     seek_result(seek, (i + 1) % pushdown->list.width));
  }
  seek->found++;
  return fj_ok(context) && seek->found <= fj_lookup_budget(seek->source, seek->found);
}

/* Makes the value of the statement's row the furthest so far. False to give up. */
static bool seek_reach(AsOfSeek *seek, uint32_t row) {
  fj_column_clear(&seek->best);
  if (!fj_column_append(&seek->source->call->context, &seek->best, seek_result(seek, 0)))
    return false;
  return !seek->has_tolerance ||
         (seek_distance_is_ordered(fj_column_value(&seek->best, 0)) &&
          seek_distance_is_ordered(fj_column_value(seek_left_column(seek, seek->equalities), row)));
}

/* Notes the k closest rows for one left row, and all that tie with them. False to give up. */
static bool seek_row(AsOfSeek *seek, uint32_t row) {
  FjCall *call = seek->source->call;
  const uint32_t wanted = FJ_MAX(seek->source->plan->join->rules.best_count, 1);
  bool more = seek_start(seek, seek->closest, row, seek->equalities + 1);
  for (uint32_t noted = 0; more; noted++) {
    const bool tied =
        noted > 0 && fj_compare(seek_result(seek, 0), fj_column_value(&seek->best, 0)) == 0;
    if (!tied && noted >= wanted) break;
    if ((!tied && !seek_reach(seek, row)) || !seek_note_row(seek, !tied)) return false;
    more = fj_call_step(call, seek->source->bound->label, seek->closest);
  }
  return fj_ok(&call->context);
}

/* Whether one of the last few left rows is in the same group. */
static bool seek_repeats_group(const AsOfSeek *seek, uint32_t row) {
  enum { REMEMBERED = 8 };
  for (uint32_t earlier = row - FJ_MIN(row, REMEMBERED); earlier < row; earlier++) {
    bool same = true;
    for (uint32_t i = 0; i < seek->equalities && same; i++) {
      const FjColumn *keys = seek_left_column(seek, i);
      same = fj_compare(fj_column_value(keys, earlier), fj_column_value(keys, row)) == 0;
    }
    if (same) return true;
  }
  return false;
}

/* A string in a group may spell a closer number, or be an error, so such a table is read. */
static bool seek_meets_strings(const AsOfSeek *seek) {
  const uint32_t groups = seek->equalities > 0 ? seek->left->rows : 1;
  for (uint32_t row = 0; seek->strings && row < groups; row++) {
    if (!seek_repeats_group(seek, row) && seek_start(seek, seek->strings, row, seek->equalities))
      return true;
  }
  return false;
}

static bool seek_all_rows(AsOfSeek *seek) {
  FjSource *source = seek->source;
  for (uint32_t i = 0; !source->bound->rowid && i <= seek->equalities; i++) {
    const char *collation = source->plan->join->conditions[seek->conditions[i]].collation;
    const FjOuterTerm set = fj_key_set(seek->fields[i], collation, &(const FjColumn){0});
    fj_key_list_add(&source->call->context, &source->pushdown.list, &set);
  }
  seek->closest = seek_prepare_closest(seek, "");
  if (seek->measures && seek->fields[seek->equalities] != FJ_ROWID_FIELD) {
    seek->strings = seek_prepare_strings(seek);
  }
  bool few = !seek_meets_strings(seek);
  for (uint32_t row = 0; few && row < seek->left->rows; row++) few = seek_row(seek, row);
  sqlite3_finalize(seek->closest);
  sqlite3_finalize(seek->strings);
  fj_column_free(&source->call->context, &seek->best);
  return few;
}

bool fj_lookup_as_of(FjReader *right, FjReader *left) {
  FjSource *source = &right->source;
  assert(source->side == FJ_RIGHT && source->own->droppable == FJ_DROP_UNMATCHED);
  AsOfSeek seek = {source, .left = &left->ahead};
  if (!seek_match_conditions(&seek) || !fj_table_can_list(source, seek.equalities + 1) ||
      !seek_has_index(&seek) || !fj_lookup_reads_few(source, left) ||
      !seek_left_is_comparable(&seek) || !fj_lookup_finish(right, seek_all_rows(&seek))) {
    return false;
  }
  fj_count_path(&source->call->context, FJ_PATH_AS_OF_LOOKUP);
  return true;
}
