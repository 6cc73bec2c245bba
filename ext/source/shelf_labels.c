#include "ext/source/shelf_labels.h"

#include "ext/common/habits.h"
#include "ext/common/names.h"
#include "ext/source/intrinsic.h"
#include "ext/source/table_sql.h"

static bool label_is_named_field(const FjRaw *raw) {
  return raw->field != FJ_NO_FIELD && raw->field != FJ_ROWID_FIELD;
}

/* Whether the authorizer lets the side's fields be read, as their headings show. */
static bool labels_may_read(const FjSource *source) {
  FjCall *call = source->call;
  const FjSidePlan *own = source->own;
  sqlite3_str *sql = sqlite3_str_new(call->db);
  sqlite3_str_appendall(sql, "SELECT 1");
  for (uint32_t r = 0; r < own->raw_count; r++) {
    if (!label_is_named_field(&own->raws[r])) continue;
    sqlite3_str_appendall(sql, ", ");
    fj_table_write_field(source, sql, own->raws[r].field);
  }
  fj_table_write_from(source, sql, false);
  sqlite3_str_appendf(sql, " %s LIMIT 0", source->bound->indexed_by);
  sqlite3_stmt *statement = fj_call_prepare_built(call, source->bound->label, sql);
  fj_call_step(call, source->bound->label, statement);
  bool readable = fj_headings_mark_ignored(call) && fj_ok(&call->context);
  for (uint32_t r = 0, c = 1; readable && r < own->raw_count; r++) {
    if (!label_is_named_field(&own->raws[r])) continue;
    const char *heading = sqlite3_column_name(statement, (int)c++);
    if (!heading) fj_fail_memory(&call->context);
    readable = fj_same_name(heading, source->bound->fields[own->raws[r].field].name);
  }
  sqlite3_finalize(statement);
  return readable;
}

/* The query that gives the raw value, and how SQLite would run it just now. */
static const char *label_of_query(FjArena *arena, const FjSource *source, uint32_t raw) {
  sqlite3_str *sql = sqlite3_str_new(source->call->db);
  fj_table_write_raw_query(source, sql, raw);
  const char *query = fj_arena_finish(arena, sql);
  char *signature = query ? fj_program_signature(source->call, query) : NULL;
  const char *label = signature ? fj_arena_format(arena, "%s\n%s", query, signature) : NULL;
  sqlite3_free(signature);
  return label;
}

static bool labels_of_raws(FjArena *arena, const FjSource *source, FjLabel *labels) {
  FjIntrinsics intrinsics = fj_intrinsics_new(source->call, source, true);
  bool labelled = true;
  for (uint32_t r = 0; labelled && r < source->own->raw_count; r++) {
    const FjRaw *raw = &source->own->raws[r];
    if (label_is_named_field(raw)) {
      labels[r].text = fj_arena_format(arena, "\"%w\".\"%w\"", source->bound->table,
                                       source->bound->fields[raw->field].name);
    } else if (fj_raw_is_intrinsic(&intrinsics, r)) {
      labels[r].text = label_of_query(arena, source, r);
    }
    labelled = labels[r].text != NULL;
  }
  fj_intrinsics_free(&intrinsics);
  return labelled;
}

/* The number of the value that has this column of the engine's batches. */
static uint32_t label_of_column(const FjSidePlan *own, uint32_t column) {
  for (uint32_t r = 0; r < own->raw_count; r++) {
    if (own->raws[r].column == column) return r;
  }
  uint32_t k = 0;
  while (own->keys[k].column != column) k++;
  return own->raw_count + k;
}

static void label_write_real(sqlite3_str *text, double real) {
  sqlite3_str_appendf(text, " %llx", (sqlite3_uint64)(FjCell){.real = real}.integer);
}

static void label_write_bound(sqlite3_str *text, const FjSidePlan *own, const FjBound *bound,
                              FjLabel *label) {
  sqlite3_str_appendf(text, " %d %d", bound->upper, bound->reaches);
  label_write_real(text, bound->constant);
  label_write_real(text, bound->error);
  label_write_real(text, bound->relative_error);
  for (uint32_t a = 0; a < bound->count; a++) {
    label_write_real(text, bound->weights[a]);
    label->parts[label->part_count++] = label_of_column(own, bound->columns[a]);
  }
}

static void label_key(FjArena *arena, const FjSource *source, const FjKey *key, FjLabel *label) {
  const FjSidePlan *own = source->own;
  const bool measures = key->kind == FJ_KEY_MEASURED || key->kind == FJ_KEY_TOLERANCE;
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendf(text, "key %d %d %d", key->kind, key->conversion.affinity,
                      key->conversion.collation);
  if (key->kind == FJ_KEY_BOUND) {
    label_write_bound(text, own, key->bound, label);
  } else {
    label->parts[label->part_count++] = key->raw;
  }
  if (key->conversion.affinity == FJ_AFFINITY_TEXT) fj_write_real_spelling(source->call, text);
  if (measures) {
    sqlite3_str_appendf(text, " %d %d %d", key->takes_strings, key->quantity,
                        source->plan->join->epoch);
  }
  if (key->kind == FJ_KEY_TOLERANCE) {
    const uint32_t operand = source->plan->conditions[key->condition].measured[source->side];
    label->parts[label->part_count++] = own->raw_count + operand;
  }
  if (measures && own->filter != FJ_NO_COLUMN) label->parts[label->part_count++] = own->filter;
  label->text = fj_arena_finish(arena, text);
}

const FjLabel *fj_shelf_labels(FjArena *arena, const FjSource *source) {
  const FjSidePlan *own = source->own;
  FjLabel *labels = fj_arena_alloc(arena, own->raw_count + own->key_count, sizeof *labels);
  if (!labels || !labels_may_read(source) || !labels_of_raws(arena, source, labels)) return NULL;
  for (uint32_t k = 0; k < own->key_count; k++) {
    label_key(arena, source, &own->keys[k], &labels[own->raw_count + k]);
  }
  return fj_ok(arena->context) ? labels : NULL;
}
