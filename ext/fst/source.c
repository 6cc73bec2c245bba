#include "ext/fst/source.h"

#include "ext/fst/path.h"
#include "ext/fst/schema.h"

bool fj_fst_visit_columns(FjCall *call, const char *path, FjFieldVisitor visit, void *state) {
  FjFstSchema schema = {0};
  FjFstFile *file = fj_fst_open_screened(&call->context, path);
  bool ok = file && fj_fst_schema_require(&call->context, file, path, &schema);
  fj_fst_close(file);
  for (uint32_t i = 0; ok && i < schema.count; i++) ok = visit(state, &schema.fields[i]);
  fj_fst_schema_free(&schema);
  return ok;
}

char *fj_fst_table_path(FjCall *call, const char *schema, const char *table) {
  sqlite3_stmt *lookup =
      fj_call_prepare(call, NULL,
                      "SELECT sql FROM \"%w\".sqlite_master WHERE type = 'table' AND rootpage = 0 "
                      "AND name = %Q COLLATE NOCASE AND sql NOT NULL",
                      schema, table);
  char *path = NULL;
  if (fj_call_step(call, NULL, lookup)) {
    const char *statement = (const char *)sqlite3_column_text(lookup, 0);
    if (statement) {
      path = fj_fst_statement_path(&call->context, statement);
    } else {
      fj_fail_memory(&call->context);
    }
  }
  sqlite3_finalize(lookup);
  return path;
}
