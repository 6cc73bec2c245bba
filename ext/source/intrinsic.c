#include "ext/source/intrinsic.h"

#include "ext/bind/lexer.h"
#include "ext/common/names.h"

/* A VIRTUAL generated column is computed as it is read, by an expression that is not at hand. If
** the authorizer hides the table's columns, any of them may be one. */
static void intrinsic_ask_columns(FjIntrinsics *intrinsics) {
  enum { NAME_COLUMN = 1, HIDDEN_COLUMN = 6, VIRTUAL_GENERATED = 2 };
  FjCall *call = intrinsics->call;
  const FjBoundSource *table = intrinsics->source->bound;
  intrinsics->stored = fj_arena_alloc(&intrinsics->arena, table->field_count, sizeof(bool));
  const char *sql = fj_arena_format(&intrinsics->arena, "PRAGMA \"%w\".table_xinfo(\"%w\")",
                                    table->schema, table->table);
  sqlite3_stmt *columns = fj_call_prepare_if_allowed(call, table->label, sql);
  for (uint32_t f = 0; columns && f < table->field_count; f++) {
    if (!fj_call_step(call, table->label, columns)) break;
    intrinsics->stored[f] =
        sqlite3_column_int(columns, HIDDEN_COLUMN) != VIRTUAL_GENERATED &&
        fj_same_name(fj_row_text(call, columns, NAME_COLUMN), table->fields[f].name);
  }
  sqlite3_finalize(columns);
}

static bool intrinsic_field(FjIntrinsics *intrinsics, uint32_t field) {
  if (field == FJ_ROWID_FIELD) return true;
  if (!intrinsics->stored) intrinsic_ask_columns(intrinsics);
  return fj_ok(&intrinsics->call->context) && intrinsics->stored[field];
}

static bool intrinsic_collation(const FjIntrinsics *intrinsics, const char *name) {
  const FjCollation collation =
      name ? fj_collation_named(intrinsics->call, name, FJ_EQ) : FJ_COLLATE_BINARY;
  return collation == FJ_COLLATE_BINARY || collation == FJ_COLLATE_NOCASE ||
         collation == FJ_COLLATE_RTRIM;
}

/* SQLite calls its date functions deterministic, though they read the clock and the time zone. */
static bool intrinsic_function(FjIntrinsics *intrinsics, const char *name) {
  static const char clocks[] = "date time datetime julianday unixepoch strftime timediff";
  const FjFunctionTraits traits =
      fj_function_traits(intrinsics->call, &intrinsics->arena, &intrinsics->functions, name);
  return traits.built_in && traits.deterministic &&
         !(intrinsics->timeless && fj_name_listed(clocks, name));
}

/* These operators and keywords call the functions of the same names. */
static bool intrinsic_operators(FjIntrinsics *intrinsics, const FjNode *node) {
  static const char *const words[] = {"like", "glob",         "regexp",       "match",
                                      "->",   "current_date", "current_time", "current_timestamp",
                                      "->>"};
  for (size_t w = 0; node->first && w < FJ_COUNT(words); w++) {
    if (fj_tokens_have(node->first, node->end, words[w]) &&
        !intrinsic_function(intrinsics, words[w])) {
      return false;
    }
  }
  return true;
}

static bool intrinsic_node(FjIntrinsics *intrinsics, const FjNode *node) {
  if (node->has_subquery || node->is_in_table || (node->has_parameter && intrinsics->timeless)) {
    return false;
  }
  bool intrinsic = true;
  if (node->kind == FJ_NODE_COLUMN) {
    const FjField *field = fj_bound_field(intrinsics->source->bound, node->column.field);
    intrinsic = intrinsic_field(intrinsics, node->column.field) &&
                intrinsic_collation(intrinsics, field->collation);
  } else if (node->kind == FJ_NODE_COLLATE) {
    intrinsic = intrinsic_collation(intrinsics, node->name);
  } else if (node->kind == FJ_NODE_CALL) {
    intrinsic = intrinsic_function(intrinsics, node->name);
  } else if (node->kind == FJ_NODE_OTHER || node->kind == FJ_NODE_NOT) {
    intrinsic = intrinsic_operators(intrinsics, node);
  }
  for (uint32_t c = 0; intrinsic && c < node->child_count; c++) {
    intrinsic = intrinsic_node(intrinsics, node->children[c]);
  }
  return intrinsic;
}

/* An expression is NULL in the rows that the side's filters reject, so it depends on those too. */
bool fj_raw_is_intrinsic(FjIntrinsics *intrinsics, uint32_t raw) {
  const FjSource *source = intrinsics->source;
  const FjBoundJoin *join = source->plan->join;
  const FjRaw *own = &source->own->raws[raw];
  assert(source->bound->kind == FJ_SOURCE_TABLE);
  if (own->field != FJ_NO_FIELD) return intrinsic_field(intrinsics, own->field);
  bool intrinsic = !own->expression || intrinsic_node(intrinsics, own->expression);
  for (uint32_t c = 0; intrinsic && c < join->condition_count; c++) {
    const FjCondition *condition = &join->conditions[c];
    if (condition->kind != FJ_CONDITION_FILTER || condition->side != source->side) continue;
    intrinsic = intrinsic_node(intrinsics, condition->predicate);
  }
  return intrinsic && fj_ok(&intrinsics->call->context);
}

/* A field that a scan filter or a semi-join filter tests is always among the raw values. */
bool fj_scan_is_intrinsic(FjCall *call, const FjSource *source) {
  FjIntrinsics intrinsics = fj_intrinsics_new(call, source, false);
  bool intrinsic = true;
  for (uint32_t r = 0; intrinsic && r < source->own->raw_count; r++) {
    intrinsic = fj_raw_is_intrinsic(&intrinsics, r);
  }
  for (uint32_t f = 0; intrinsic && f < source->pushdown.filter_count; f++) {
    intrinsic = intrinsic_collation(&intrinsics, source->own->scan_filters[f].collation);
  }
  fj_intrinsics_free(&intrinsics);
  return intrinsic && fj_ok(&call->context);
}
