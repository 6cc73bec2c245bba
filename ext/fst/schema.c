#include "ext/fst/schema.h"

#include <stdlib.h>

#include "ext/common/iso8601.h"
#include "src/storage/value.h"

static int fst_name_order(const void *a, const void *b) {
  return sqlite3_stricmp((*(const FjField *const *)a)->name, (*(const FjField *const *)b)->name);
}

static int fst_name_then_position_order(const void *a, const void *b) {
  const int order = fst_name_order(a, b);
  return order ? order
               : FJ_SIGN_OF_DIFFERENCE(*(const FjField *const *)a, *(const FjField *const *)b);
}

uint32_t fj_fst_schema_find(const FjFstSchema *schema, const char *name) {
  const FjField *wanted = &(FjField){.name = name};
  const FjField *const *found =
      bsearch(&wanted, schema->by_name, schema->count, sizeof *schema->by_name, fst_name_order);
  return found ? (uint32_t)(*found - schema->fields) : FJ_NO_FIELD;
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
static char *fst_new_name(const FjFstSchema *schema, const FjField *field) {
  const uint32_t number = (uint32_t)(field - schema->fields) + 1;
  char *name =
      *field->name ? sqlite3_mprintf("%s_%u", field->name, number) : sqlite3_mprintf("V%u", number);
  while (name && fj_fst_schema_find(schema, name) != FJ_NO_FIELD) {
    char *longer = sqlite3_mprintf("%s_%u", name, number);
    sqlite3_free(name);
    name = longer;
  }
  return name;
}

static bool fst_make_names_unique(FjContext *context, FjFstSchema *schema) {
  char **names = fj_alloc_zeroed(context, schema->count, sizeof *names);
  if (!names) return false;
  const FjField **sorted = schema->by_name;
  qsort(sorted, schema->count, sizeof *sorted, fst_name_then_position_order);
  for (uint32_t i = 0; i < schema->count && fj_tick(context, 0, 10); i++) {
    if (*sorted[i]->name && (i == 0 || fst_name_order(sorted + i - 1, sorted + i) != 0)) continue;
    char *name = names[sorted[i] - schema->fields] = fst_new_name(schema, sorted[i]);
    if (!name) fj_fail_memory(context);
  }
  for (uint32_t i = 0; i < schema->count; i++) {
    if (!names[i]) continue;
    sqlite3_free((char *)schema->fields[i].name);
    schema->fields[i].name = names[i];
  }
  fj_free(context, names);
  qsort(sorted, schema->count, sizeof *sorted, fst_name_order);
  return fj_ok(context);
}

bool fj_fst_schema_read(FjContext *context, const FjFstFile *file, FjFstSchema *schema) {
  const uint32_t count = fj_fst_column_count(file);
  *schema = (FjFstSchema){0};
  schema->fields = fj_alloc(context, count, sizeof *schema->fields);
  schema->by_name = fj_alloc(context, count, sizeof *schema->by_name);
  if (!schema->fields || !schema->by_name) return false;
  for (; schema->count < count; schema->count++) {
    FjField *field = &schema->fields[schema->count];
    *field = fst_stored_field(fj_fst_field(file, schema->count));
    if (!field->name) return fj_fail_memory(context);
    schema->by_name[schema->count] = field;
  }
  return fst_make_names_unique(context, schema);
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
  fj_host_free(schema->by_name);
  *schema = (FjFstSchema){0};
}

bool fj_fst_visit_columns(FjCall *call, const char *path, FjFieldVisitor visit, void *state) {
  FjFstSchema schema = {0};
  FjFstFile *file = fj_fst_open_screened(&call->context, path);
  bool ok = file && fj_fst_schema_require(&call->context, file, path, &schema);
  fj_fst_close(file);
  for (uint32_t i = 0; ok && i < schema.count; i++) ok = visit(state, &schema.fields[i]);
  fj_fst_schema_free(&schema);
  return ok;
}
