#include "ext/fst/schema.h"

static FjField fst_stored_field(FjArena *arena, FjFstField stored) {
  const FjValue name = stored.name;
  FjField field = {name.type == FJ_TEXT ? fj_arena_text(arena, (const char *)name.bytes, name.size)
                                        : "",
                   "TEXT", FJ_AFFINITY_TEXT, stored.meaning == FST_PLAIN ? "BINARY" : FJ_ISO8601};
  if (stored.type != FJ_TEXT) {
    field.type = stored.type == FJ_REAL ? "REAL" : "INTEGER";
    field.affinity = stored.type == FJ_REAL ? FJ_AFFINITY_REAL : FJ_AFFINITY_INTEGER;
  }
  return field;
}

/* A new name ends in its column's number, so it can clash only with the stored ones. */
static void fst_rename(FjArena *arena, FjFieldList *schema, uint32_t index) {
  FjField *field = &schema->fields[index];
  const char *name = *field->name ? field->name : fj_arena_format(arena, "V%u", index + 1);
  if (name && fj_names_have(&schema->names, name)) {
    const char *suffix = fj_arena_format(arena, "_%u", index + 1);
    name = fj_unused_name(arena, &schema->names, 1, "", name, suffix, UINT32_MAX);
  }
  field->name = name;
  fj_names_put(arena, &schema->names, name, index);
}

FjFieldList fj_fst_schema_read(FjArena *arena, const FjFstFile *file) {
  FjFieldList schema = {.count = fj_fst_column_count(file)};
  schema.fields = fj_arena_alloc(arena, schema.count, sizeof *schema.fields);
  for (uint32_t i = 0; i < schema.count && fj_ok(arena->context); i++) {
    schema.fields[i] = fst_stored_field(arena, fj_fst_field(file, i));
    const char *name = schema.fields[i].name;
    if (!name) return (FjFieldList){0};
    if (*name && !fj_names_have(&schema.names, name)) fj_names_put(arena, &schema.names, name, i);
  }
  for (uint32_t i = 0; i < schema.count && fj_tick(arena->context, 0, 10); i++) {
    if (fj_names_find(&schema.names, schema.fields[i].name) != i) fst_rename(arena, &schema, i);
  }
  return fj_ok(arena->context) ? schema : (FjFieldList){0};
}

FjFieldList fj_fst_schema_require(FjArena *arena, const FjFstFile *file, const char *path) {
  if (fj_fst_column_count(file) == 0) {
    fj_fail(arena->context, FJ_ERROR, "'%s' has no columns, and a table needs one", path);
  }
  return fj_fst_schema_read(arena, file);
}
