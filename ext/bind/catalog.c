#include "ext/bind/catalog.h"

#include <string.h>

#include "ext/bind/fields.h"
#include "ext/bind/headings.h"
#include "ext/bind/table_scan.h"
#include "ext/bind/traits.h"
#include "ext/bind/trial.h"

#define AS_SOURCE " AS \"" FJ_HEADINGS_ALIAS "\""

/* Whether there is such a table or, unless `column` is NULL, such a column. Views do not count. */
static bool catalog_exists(FjBinder *binder, const char *schema, const char *table,
                           const char *column, FjField *field, int *in_key) {
  if (!fj_binder_ok(binder)) return false;
  const int code = sqlite3_table_column_metadata(
      binder->call->db, schema, table, column, field ? &field->type : NULL,
      field ? &field->collation : NULL, NULL, in_key, NULL);
  if (code != SQLITE_OK && code != SQLITE_ERROR) {
    fj_call_fail(binder->call, code, binder->subject);
  }
  return code == SQLITE_OK;
}

bool fj_catalog_has_table(FjBinder *binder, const char *schema, const char *name) {
  return catalog_exists(binder, schema, name, NULL, NULL, NULL);
}

/* A virtual table has no columns until a statement connects it, and asking for one before then
** crashes the newer releases of SQLite. */
FjPresence fj_catalog_column(FjBinder *binder, const char *schema, const char *name,
                             const char *column, FjField *field) {
  if (!fj_catalog_has_table(binder, schema, name)) return FJ_PRESENCE_UNKNOWN;
  sqlite3_stmt *statement = fj_try_prepare(
      binder, schema ? fj_arena_format(&binder->arena, "SELECT 1 FROM \"%w\".\"%w\"", schema, name)
                     : fj_arena_format(&binder->arena, "SELECT 1 FROM \"%w\"", name));
  if (!statement) return FJ_PRESENCE_UNKNOWN;
  sqlite3_finalize(statement);
  return catalog_exists(binder, schema, name, column, field, NULL) ? FJ_PRESENT : FJ_ABSENT;
}

/* A statement with the relation's columns and no rows. OFFSET keeps SQLite from flattening a view,
** parts of which could then run ahead of the LIMIT. */
static sqlite3_stmt *catalog_prepare(FjBinder *binder, const char *from, bool is_table) {
  const char *format = is_table ? "SELECT * FROM %s" AS_SOURCE " LIMIT 0"
                                : "SELECT * FROM (SELECT * FROM %s" AS_SOURCE
                                  " LIMIT 0 OFFSET 0)" AS_SOURCE " LIMIT 0";
  return fj_try_prepare(binder, fj_arena_format(&binder->arena, format, from));
}

/* Adds the statement's columns and finalizes it. The step makes SQLite notice a changed schema. */
static bool catalog_add_columns(FjBinder *binder, FjSide side, sqlite3_stmt *statement) {
  if (!binder->arguments->cached_schema) {
    fj_call_step(binder->call, binder->subject, statement);
  }
  const int count = sqlite3_column_count(statement);
  const char **names = fj_arena_alloc(&binder->arena, (size_t)count, sizeof *names);
  fj_headings_read(binder, statement, binder->join->sources[side].query, names);
  for (int i = 0; i < count && fj_binder_ok(binder); i++) {
    const char *type = fj_declared_type(statement, i);
    if (sqlite3_errcode(binder->call->db) == SQLITE_NOMEM) {
      fj_fail_memory(&binder->call->context);
    }
    fj_fields_add(binder, side, (FjField){names[i], type ? type : "", FJ_AFFINITY_NONE, "BINARY"});
  }
  sqlite3_finalize(statement);
  return fj_binder_ok(binder);
}

static bool catalog_bind_query(FjBinder *binder, FjSide side, sqlite3_stmt *statement) {
  FjBoundSource *source = &binder->join->sources[side];
  const FjFieldList *list = &binder->columns[side];
  source->kind = FJ_SOURCE_QUERY;
  return catalog_add_columns(binder, side, statement) &&
         fj_trial_affinities(binder, source->from, list->fields, list->count) &&
         fj_trial_collations(binder, source->from, list->fields, list->count);
}

static bool catalog_bind_table(FjBinder *binder, FjSide side, sqlite3_stmt *statement) {
  static const char *const rowid_names[] = {"rowid", "_rowid_", "oid"};
  FjBoundSource *source = &binder->join->sources[side];
  const FjFieldList *list = &binder->columns[side];
  if (!catalog_add_columns(binder, side, statement)) return false;
  bool has_any = false, hides_rowid = true;
  source->leading_field = FJ_NO_FIELD;
  for (FjField *field = list->fields; field < list->fields + list->count; field++) {
    FjField declared = *field;
    int in_key = 0;
    catalog_exists(binder, source->schema, source->table, field->name, &declared, &in_key);
    field->collation =
        fj_arena_text(&binder->arena, declared.collation ? declared.collation : "BINARY",
                      strlen(declared.collation ? declared.collation : "BINARY"));
    if (!*field->type && declared.type) {
      field->type = fj_arena_text(&binder->arena, declared.type, strlen(declared.type));
    }
    if (!fj_binder_ok(binder)) return false;
    field->affinity = fj_type_affinity(field->type);
    field->type = fj_type_for(field->type, field->affinity);
    /* Such a column is nearly always another name for the rowid. */
    if (in_key && fj_same_name(field->type, "INTEGER")) {
      source->leading_field = (uint32_t)(field - list->fields);
    }
    has_any |= fj_same_name(field->type, "ANY");
  }
  for (size_t i = 0; i < FJ_COUNT(rowid_names) && !source->rowid; i++) {
    if (fj_names_have(&list->names, rowid_names[i])) continue;
    hides_rowid = false;
    if (catalog_exists(binder, source->schema, source->table, rowid_names[i], NULL, NULL)) {
      source->rowid = rowid_names[i];
    }
  }
  fj_bind_table_scan(binder, side, hides_rowid);
  /* What ANY means depends on whether the table is STRICT. */
  return has_any ? fj_trial_affinities(binder, source->from, list->fields, list->count)
                 : fj_binder_ok(binder);
}

/* After a failed prepare: whether the name itself is missing, rather than something in a view. */
static bool catalog_was_missing(FjBinder *binder, const char *schema, const char *name) {
  const char *missing = fj_message_after(binder, "no such table: ");
  const char *expected = schema ? fj_arena_format(&binder->arena, "%s.%s", schema, name) : name;
  return fj_same_name(missing, expected) ||
         fj_call_fail(binder->call, SQLITE_ERROR, binder->subject);
}

static bool catalog_in_schema(FjBinder *binder, FjSide side, const char *schema, const char *name) {
  FjBoundSource *source = &binder->join->sources[side];
  const char *from = fj_arena_format(&binder->arena, "\"%w\".\"%w\"", schema, name);
  const bool is_table = fj_catalog_has_table(binder, schema, name);
  sqlite3_stmt *statement = catalog_prepare(binder, from, is_table);
  if (!statement) {
    catalog_was_missing(binder, schema, name);
    return false;
  }
  source->schema = fj_arena_text(&binder->arena, schema, strlen(schema));
  source->table = fj_arena_text(&binder->arena, name, strlen(name));
  source->from = from;
  /* Preparing may have loaded a newer schema. */
  if (is_table || fj_catalog_has_table(binder, schema, name)) {
    return catalog_bind_table(binder, side, statement);
  }
  source->query = fj_arena_format(&binder->arena, "SELECT * FROM %s", from);
  return catalog_bind_query(binder, side, statement);
}

/* Databases in the order in which SQLite searches them; NULL after the last. */
static const char *catalog_schema_at(sqlite3 *db, int place) {
  return sqlite3_db_name(db, place < 2 ? 1 - place : place);
}

bool fj_catalog_named(FjBinder *binder, FjSide side, const char *schema, const char *name) {
  sqlite3 *db = binder->call->db;
  if (!schema && fj_word_listed("sqlite_schema sqlite_master", name, strlen(name))) schema = "main";
  if (schema) return catalog_in_schema(binder, side, schema, name);
  bool is_table = fj_catalog_has_table(binder, NULL, name);
  for (int place = 0; (schema = catalog_schema_at(db, place)) != NULL; place++) {
    if (is_table && !fj_catalog_has_table(binder, schema, name)) continue;
    if (place == 0 && !sqlite3_db_filename(db, schema)) continue; /* nothing is temporary yet */
    if (catalog_in_schema(binder, side, schema, name)) return true;
    is_table = false;
  }
  return false;
}

bool fj_catalog_query(FjBinder *binder, FjSide side, const char *query) {
  FjBoundSource *source = &binder->join->sources[side];
  source->query = query;
  source->from = fj_arena_format(&binder->arena, "(%s)", query);
  sqlite3_stmt *statement = catalog_prepare(binder, source->from, false);
  if (!statement) return fj_call_fail(binder->call, SQLITE_ERROR, binder->subject);
  return catalog_bind_query(binder, side, statement);
}
