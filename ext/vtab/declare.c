#include "ext/vtab/declare.h"

#include "ext/common/habits.h"
#include "ext/common/names.h"

bool fj_declare_columns(FjCall *call, const char *what, const FjOutput *columns, uint32_t count,
                        int safety) {
  sqlite3_str *sql = sqlite3_str_new(NULL);
  for (uint32_t c = 0; c < count; c++) {
    const FjField *field = &columns[c].field;
    sqlite3_str_appendf(sql, "%s\"%w\"", c == 0 ? "CREATE TABLE x(" : ",", field->name);
    fj_write_column_type(sql, field->type, field->collation, columns[c].hidden);
  }
  sqlite3_str_appendall(sql, ")");
  char *schema = sqlite3_str_finish(sql);
  const int code = schema ? sqlite3_declare_vtab(call->db, schema) : SQLITE_NOMEM;
  sqlite3_free(schema);
  if (code == SQLITE_OK) sqlite3_vtab_config(call->db, safety);
  return code == SQLITE_OK || fj_call_fail(call, code, what);
}

FjConnectReason fj_connect_reason(sqlite3 *db, int argc, const char *const *argv) {
  enum { MODULE, SCHEMA, NAME, ARGUMENTS };
  if (fj_is_creating_virtual_table(db)) return FJ_CONNECT_CREATE;
  return argc == ARGUMENTS && fj_same_name(argv[NAME], argv[MODULE]) ? FJ_CONNECT_FUNCTION
                                                                     : FJ_CONNECT_TABLE;
}
