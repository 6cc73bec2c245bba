#include "ext/fst/source.h"

#include "ext/fst/path.h"
#include "ext/fst/schema.h"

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
