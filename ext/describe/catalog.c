#include "ext/describe/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "ext/describe/fields.h"
#include "ext/describe/probe.h"
#include "ext/describe/traits.h"

#define CATALOG_ALIAS "fjoin source"

/* SQLite numbers repeated names in a subquery up to this, and goes on at random. */
enum { LAST_STEADY_SUFFIX = 4 };

/* Whether there is such a table or, unless `column` is NULL, such a column. Views do not count. */
static bool catalog_exists(FjDescriber *describer, const char *schema, const char *table,
                           const char *column, FjField *field) {
  if (!fj_describer_ok(describer)) return false;
  const int code = sqlite3_table_column_metadata(
      describer->call->db, schema, table, column, field ? &field->type : NULL,
      field ? &field->collation : NULL, NULL, NULL, NULL);
  if (code != SQLITE_OK && code != SQLITE_ERROR) {
    fj_call_fail(describer->call, code, describer->subject);
  }
  return code == SQLITE_OK;
}

bool fj_catalog_has_table(FjDescriber *describer, const char *schema, const char *name) {
  return catalog_exists(describer, schema, name, NULL, NULL);
}

/* A statement with the relation's columns and no rows. OFFSET keeps SQLite from flattening a view,
** parts of which could then run ahead of the LIMIT. */
static sqlite3_stmt *catalog_prepare(FjDescriber *describer, const char *from, bool is_table) {
  const char *format = is_table
                           ? "SELECT * FROM %s AS \"" CATALOG_ALIAS "\" LIMIT 0"
                           : "SELECT * FROM (SELECT * FROM %s LIMIT 0 OFFSET 0) AS \"" CATALOG_ALIAS
                             "\" LIMIT 0";
  return fj_try_prepare(describer, fj_arena_format(&describer->arena, format, from));
}

/* Under PRAGMA full_column_names the alias comes first. */
static const char *catalog_column_name(FjDescriber *describer, sqlite3_stmt *statement,
                                       int column) {
  static const char alias[] = CATALOG_ALIAS ".";
  const char *name = sqlite3_column_name(statement, column);
  if (!name) fj_fail_memory(&describer->call->context);
  return name && strncmp(name, alias, sizeof alias - 1) == 0 ? name + sizeof alias - 1 : name;
}

/* Adds the statement's columns and finalizes it. The step makes SQLite notice a changed schema. */
static bool catalog_add_columns(FjDescriber *describer, FjSide side, sqlite3_stmt *statement) {
  if (!describer->arguments->cached_schema) {
    fj_call_step(describer->call, describer->subject, statement);
  }
  for (int i = 0; i < sqlite3_column_count(statement) && fj_describer_ok(describer); i++) {
    const char *type = fj_declared_type(statement, i);
    if (sqlite3_errcode(describer->call->db) == SQLITE_NOMEM) {
      fj_fail_memory(&describer->call->context);
    }
    const char *name = catalog_column_name(describer, statement, i);
    if (name) {
      fj_fields_add(describer, side, (FjField){name, type ? type : "", FJ_AFFINITY_NONE, "BINARY"});
    }
  }
  sqlite3_finalize(statement);
  return fj_describer_ok(describer);
}

/* The size of the part before a suffix that SQLite has drawn at random; 0 if there is none. */
static size_t catalog_random_stem(FjDescriber *describer, const FjNames *names, const char *name) {
  const char *colon = strrchr(name, ':');
  if (!colon || colon[1 + strspn(colon + 1, "0123456789")] ||
      strtoull(colon + 1, NULL, 10) <= LAST_STEADY_SUFFIX) {
    return 0;
  }
  const int size = (int)(colon + 1 - name);
  const char *steady = fj_arena_format(&describer->arena, "%.*s%d", size, name, LAST_STEADY_SUFFIX);
  return steady && fj_names_have(names, steady) ? (size_t)size : 0;
}

/* Replaces random names with numbered ones, and makes `from` use them. */
static bool catalog_steady_names(FjDescriber *describer, FjSide side) {
  FjSource *source = &describer->description->sources[side];
  FjFieldList *list = &describer->columns[side];
  FjArena *arena = &describer->arena;
  FjNames names = {0}, last_suffixes = {0};
  size_t i = 0;
  while (i < list->count && !catalog_random_stem(describer, &list->names, list->fields[i].name)) {
    i++;
  }
  if (i == list->count) return fj_describer_ok(describer);
  sqlite3_str *from = sqlite3_str_new(describer->call->db);
  sqlite3_str_appendall(from, "(WITH \"" CATALOG_ALIAS "\"(");
  for (uint32_t field = 0; field < list->count; field++) {
    const char *name = list->fields[field].name;
    const size_t size = catalog_random_stem(describer, &list->names, name);
    const char *stem = size ? fj_arena_text(arena, name, size) : NULL;
    if (stem) {
      const uint32_t last = fj_names_find(&last_suffixes, stem);
      const uint32_t suffix = (last == FJ_NO_NAME ? LAST_STEADY_SUFFIX : last) + 1;
      fj_names_put(arena, &last_suffixes, stem, suffix);
      name = fj_arena_format(arena, "%s%u", stem, suffix);
    }
    if (!fj_names_put(arena, &names, name, field)) break;
    list->fields[field].name = name;
    sqlite3_str_appendf(from, "%s\"%w\"", field ? ", " : "", name);
  }
  sqlite3_str_appendf(from, ") AS (%s) SELECT * FROM \"" CATALOG_ALIAS "\")", source->query);
  source->from = fj_arena_finish(arena, from);
  list->names = names;
  return source->from != NULL;
}

static bool catalog_describe_query(FjDescriber *describer, FjSide side, sqlite3_stmt *statement) {
  FjSource *source = &describer->description->sources[side];
  const FjFieldList *list = &describer->columns[side];
  source->kind = FJ_SOURCE_QUERY;
  return catalog_add_columns(describer, side, statement) && catalog_steady_names(describer, side) &&
         fj_probe_affinities(describer, source->from, list->fields, list->count) &&
         fj_probe_collations(describer, source->from, list->fields, list->count);
}

/* The plan says so without a PRAGMA or a read of the schema table, which an authorizer may deny. */
bool fj_catalog_is_virtual(FjDescriber *describer, const char *from) {
  sqlite3_stmt *plan =
      fj_call_prepare(describer->call, describer->subject,
                      "EXPLAIN QUERY PLAN SELECT 1 FROM %s AS t NOT INDEXED", from);
  const bool found = fj_call_step(describer->call, describer->subject, plan) &&
                     strstr(fj_row_text(describer, plan, 3), " t VIRTUAL TABLE");
  sqlite3_finalize(plan);
  return found;
}

/* NOT INDEXED does not hold for a WITHOUT ROWID table. */
static void catalog_use_primary_key(FjDescriber *describer, FjSource *source) {
  enum { NAME_COLUMN = 1, ORIGIN_COLUMN = 3 };
  sqlite3_stmt *indexes =
      fj_call_prepare(describer->call, describer->subject, "PRAGMA \"%w\".index_list(%Q)",
                      source->schema, source->table);
  while (fj_call_step(describer->call, describer->subject, indexes)) {
    if (strcmp(fj_row_text(describer, indexes, ORIGIN_COLUMN), "pk") != 0) continue;
    source->in_order = fj_arena_format(&describer->arena, " INDEXED BY \"%w\"",
                                       fj_row_text(describer, indexes, NAME_COLUMN));
  }
  sqlite3_finalize(indexes);
}

static bool catalog_describe_table(FjDescriber *describer, FjSide side, sqlite3_stmt *statement) {
  static const char *const rowid_names[] = {"rowid", "_rowid_", "oid"};
  FjSource *source = &describer->description->sources[side];
  const FjFieldList *list = &describer->columns[side];
  if (!catalog_add_columns(describer, side, statement)) return false;
  bool has_any = false;
  for (FjField *field = list->fields; field < list->fields + list->count; field++) {
    FjField declared = *field;
    catalog_exists(describer, source->schema, source->table, field->name, &declared);
    field->collation =
        fj_arena_text(&describer->arena, declared.collation ? declared.collation : "BINARY",
                      strlen(declared.collation ? declared.collation : "BINARY"));
    if (!*field->type && declared.type) {
      field->type = fj_arena_text(&describer->arena, declared.type, strlen(declared.type));
    }
    if (!fj_describer_ok(describer)) return false;
    field->affinity = fj_type_affinity(field->type);
    field->type = fj_type_for(field->type, field->affinity);
    has_any |= fj_same_name(field->type, "ANY");
  }
  for (size_t i = 0; i < FJ_COUNT(rowid_names) && !source->rowid; i++) {
    if (!fj_names_have(&list->names, rowid_names[i]) &&
        catalog_exists(describer, source->schema, source->table, rowid_names[i], NULL)) {
      source->rowid = rowid_names[i];
    }
  }
  source->kind =
      fj_catalog_is_virtual(describer, source->from) ? FJ_SOURCE_VIRTUAL : FJ_SOURCE_TABLE;
  if (source->kind == FJ_SOURCE_TABLE) {
    source->in_order = " NOT INDEXED";
    if (!source->rowid) catalog_use_primary_key(describer, source);
  }
  /* What ANY means depends on whether the table is STRICT. */
  return has_any ? fj_probe_affinities(describer, source->from, list->fields, list->count)
                 : fj_describer_ok(describer);
}

/* After a failed prepare: whether the name itself is missing, rather than something in a view. */
static bool catalog_was_missing(FjDescriber *describer, const char *schema, const char *name) {
  const char *missing = fj_message_after(describer, "no such table: ");
  const char *expected = schema ? fj_arena_format(&describer->arena, "%s.%s", schema, name) : name;
  return fj_same_name(missing, expected) ||
         fj_call_fail(describer->call, SQLITE_ERROR, describer->subject);
}

static bool catalog_in_schema(FjDescriber *describer, FjSide side, const char *schema,
                              const char *name) {
  FjSource *source = &describer->description->sources[side];
  const char *from = fj_arena_format(&describer->arena, "\"%w\".\"%w\"", schema, name);
  const bool is_table = fj_catalog_has_table(describer, schema, name);
  sqlite3_stmt *statement = catalog_prepare(describer, from, is_table);
  if (!statement) {
    catalog_was_missing(describer, schema, name);
    return false;
  }
  source->schema = fj_arena_text(&describer->arena, schema, strlen(schema));
  source->table = fj_arena_text(&describer->arena, name, strlen(name));
  source->from = from;
  /* Preparing may have loaded a newer schema. */
  if (is_table || fj_catalog_has_table(describer, schema, name)) {
    return catalog_describe_table(describer, side, statement);
  }
  source->query = fj_arena_format(&describer->arena, "SELECT * FROM %s", from);
  return catalog_describe_query(describer, side, statement);
}

/* Databases in the order in which SQLite searches them; NULL after the last. */
static const char *catalog_schema_at(sqlite3 *db, int place) {
  return sqlite3_db_name(db, place < 2 ? 1 - place : place);
}

bool fj_catalog_named(FjDescriber *describer, FjSide side, const char *schema, const char *name) {
  sqlite3 *db = describer->call->db;
  if (!schema && fj_word_listed("sqlite_schema sqlite_master", name, strlen(name))) schema = "main";
  if (schema) return catalog_in_schema(describer, side, schema, name);
  bool is_table = fj_catalog_has_table(describer, NULL, name);
  for (int place = 0; (schema = catalog_schema_at(db, place)) != NULL; place++) {
    if (is_table && !fj_catalog_has_table(describer, schema, name)) continue;
    if (place == 0 && !sqlite3_db_filename(db, schema)) continue; /* nothing is temporary yet */
    if (catalog_in_schema(describer, side, schema, name)) return true;
    is_table = false;
  }
  return false;
}

bool fj_catalog_query(FjDescriber *describer, FjSide side, const char *query) {
  FjSource *source = &describer->description->sources[side];
  source->query = query;
  source->from = fj_arena_format(&describer->arena, "(%s)", query);
  sqlite3_stmt *statement = catalog_prepare(describer, source->from, false);
  if (!statement) return fj_call_fail(describer->call, SQLITE_ERROR, describer->subject);
  return catalog_describe_query(describer, side, statement);
}
