#include "ext/vtab/declare.h"

#include "ext/bind/traits.h"
#include "ext/common/iso8601.h"
#include "ext/common/lexeme.h"

/* SQLite cuts the word "hidden" out of a column's type in place, and then takes the six bytes left
** over at the end of the type for the name of its collation. */
static bool declare_fills_gap(const char *collation) {
  return fj_same_name(collation, "NOCASE") || fj_same_name(collation, FJ_OPAQUE_COLLATION) ||
         fj_same_name(collation, FJ_ISO8601_ALIAS);
}

bool fj_collation_can_hide(const char *collation) {
  return fj_same_name(collation, "BINARY") || declare_fills_gap(collation);
}

bool fj_declare_columns(FjCall *call, const FjOutput *columns, uint32_t count) {
  sqlite3_str *sql = sqlite3_str_new(NULL);
  for (uint32_t c = 0; c < count; c++) {
    const FjField *field = &columns[c].field;
    assert(!columns[c].hidden || fj_collation_can_hide(field->collation));
    sqlite3_str_appendf(sql, "%s\"%w\"", c == 0 ? "CREATE TABLE x(" : ",", field->name);
    /* Without a type the word would give numeric affinity. */
    const char *type = *field->type ? field->type : "BLOB";
    if (columns[c].hidden && declare_fills_gap(field->collation)) {
      sqlite3_str_appendf(sql, " \"hidden %w %s\"", type, field->collation);
    } else if (columns[c].hidden) {
      sqlite3_str_appendf(sql, " \"%w hidden\"", type);
    } else if (*field->type) {
      sqlite3_str_appendf(sql, " \"%w\"", field->type);
    }
    if (!fj_same_name(field->collation, "BINARY")) {
      sqlite3_str_appendf(sql, " COLLATE \"%w\"", field->collation);
    }
  }
  sqlite3_str_appendall(sql, ")");
  char *schema = sqlite3_str_finish(sql);
  const int code = schema ? sqlite3_declare_vtab(call->db, schema) : SQLITE_NOMEM;
  sqlite3_free(schema);
  return code == SQLITE_OK || fj_call_fail(call, code, "the result's columns");
}

static bool declare_creates_virtual_table(const char *sql) {
  const FjLexeme first = fj_lexeme_at(fj_skip_empty_statements(sql));
  return fj_lexeme_is(first, "CREATE") && fj_lexeme_is(fj_lexeme_at(first.end), "VIRTUAL");
}

/* SQLite calls xConnect while it compiles a statement, and xCreate while it runs one. */
FjConnectReason fj_connect_reason(sqlite3 *db, int argc, const char *const *argv) {
  enum { MODULE, SCHEMA, NAME, ARGUMENTS };
  for (sqlite3_stmt *at = NULL; (at = sqlite3_next_stmt(db, at));) {
    const char *sql = sqlite3_sql(at);
    if (sql && sqlite3_stmt_busy(at) && declare_creates_virtual_table(sql) &&
        fj_compiling_depth(db) == 0) {
      return FJ_CONNECT_CREATE;
    }
  }
  return argc == ARGUMENTS && fj_same_name(argv[NAME], argv[MODULE]) ? FJ_CONNECT_FUNCTION
                                                                     : FJ_CONNECT_TABLE;
}
