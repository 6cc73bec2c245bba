#include "ext/fst/schema.h"

#include "ext/common/collation.h"

uint32_t fj_fst_schema_find(const FjFstSchema *schema, const char *name) {
  const uint32_t field = fj_names_find(&schema->names, name);
  return field == FJ_NO_NAME ? FJ_NO_FIELD : field;
}

static FjField fst_stored_field(FjFstField stored) {
  const FjValue name = stored.name;
  FjField field = {
      sqlite3_mprintf("%.*s", (int)name.size, name.type == FJ_TEXT ? (const char *)name.bytes : ""),
      "TEXT", FJ_AFFINITY_TEXT, stored.meaning == FST_PLAIN ? "BINARY" : FJ_ISO8601};
  if (stored.type != FJ_TEXT) {
    field.type = stored.type == FJ_REAL ? "REAL" : "INTEGER";
    field.affinity = stored.type == FJ_REAL ? FJ_AFFINITY_REAL : FJ_AFFINITY_INTEGER;
  }
  return field;
}

/* A new name ends in its column's number, so it can clash only with the stored ones. */
static void fst_rename(FjArena *arena, FjFstSchema *schema, uint32_t index) {
  FjField *field = &schema->fields[index];
  const char *name = *field->name ? field->name : fj_arena_format(arena, "V%u", index + 1);
  if (name && fj_names_have(&schema->names, name)) {
    const char *suffix = fj_arena_format(arena, "_%u", index + 1);
    name = fj_unused_name(arena, &schema->names, 1, "", name, suffix, UINT32_MAX);
  }
  sqlite3_free((char *)field->name);
  field->name = sqlite3_mprintf("%s", name);
  if (!field->name) fj_fail_memory(arena->context);
  fj_names_put(arena, &schema->names, field->name, index);
}

bool fj_fst_schema_read(FjContext *context, const FjFstFile *file, FjFstSchema *schema) {
  const uint32_t count = fj_fst_column_count(file);
  FjArena arena = {.context = context};
  *schema = (FjFstSchema){.fields = fj_alloc(context, count, sizeof *schema->fields)};
  for (; schema->count < count && fj_ok(context); schema->count++) {
    const FjField field = schema->fields[schema->count] =
        fst_stored_field(fj_fst_field(file, schema->count));
    if (!field.name) {
      fj_fail_memory(context);
    } else if (*field.name && !fj_names_have(&schema->names, field.name)) {
      fj_names_put(&arena, &schema->names, field.name, schema->count);
    }
  }
  for (uint32_t i = 0; i < count && fj_tick(context, 0, 10); i++) {
    if (fj_names_find(&schema->names, schema->fields[i].name) != i) fst_rename(&arena, schema, i);
  }
  schema->blocks = arena.blocks;
  return fj_ok(context);
}

bool fj_fst_schema_require(FjContext *context, const FjFstFile *file, const char *path,
                           FjFstSchema *schema) {
  return fj_fst_schema_read(context, file, schema) &&
         (schema->count > 0 ||
          fj_fail(context, FJ_ERROR, "'%s' has no columns, and a table needs one", path));
}

void fj_fst_schema_free(FjFstSchema *schema) {
  for (uint32_t i = 0; i < schema->count; i++) sqlite3_free((char *)schema->fields[i].name);
  fj_host_free(schema->fields);
  fj_arena_free(schema->blocks);
  *schema = (FjFstSchema){0};
}
