#include "ext/source/positions.h"

#include "src/storage/value.h"

static void positions_load(FjScanner *scanner) {
  FjCall *call = scanner->plan->call;
  const FjBoundSource *source = fj_scanner_source(scanner);
  const FjColumn *listed = scanner->rowids;
  sqlite3_str *sql = sqlite3_str_new(call->db);
  sqlite3_str_appendall(sql, "SELECT 1");
  fj_scanner_write_filters(scanner, sql);
  if (listed) {
    sqlite3_str_appendall(sql, ", ");
    fj_scanner_write_field(scanner, sql, FJ_ROWID_FIELD);
  }
  sqlite3_str_appendall(sql, " FROM ");
  fj_scanner_write_source(scanner, sql);
  sqlite3_str_appendf(sql, " %s %s", source->indexed_by, source->order_by);
  sqlite3_stmt *statement = fj_call_prepare_built(call, source->label, sql);
  fj_scanner_bind_filters(scanner, statement);
  for (uint32_t position = 0, next = 0;
       (!listed || next < listed->rows) && fj_call_step(call, source->label, statement);
       position++) {
    if (listed && sqlite3_column_int64(statement, 1) < listed->cells[next].integer) continue;
    next++;
    if (sqlite3_column_int(statement, 0)) {
      fj_column_append(&call->context, &scanner->positions, fj_integer(position));
    }
  }
  sqlite3_finalize(statement);
}

uint32_t fj_source_position(FjScanner *scanner, uint32_t number) {
  if (!fj_scanner_is_narrowed(scanner)) return number;
  if (scanner->positions.rows == 0) positions_load(scanner);
  /* There are too few only if the application has changed the table in the middle of the query. */
  return number < scanner->positions.rows ? (uint32_t)scanner->positions.cells[number].integer
                                          : number;
}

void fj_write_row(sqlite3_str *text, FjScanner *scanner, uint32_t number) {
  FjCall *call = scanner->plan->call;
  const FjBoundSource *source = fj_scanner_source(scanner);
  if (source->kind != FJ_SOURCE_TABLE || !source->rowid) {
    sqlite3_str_appendf(text, "row %u", fj_source_position(scanner, number) + 1);
  } else if (scanner->rowids) {
    sqlite3_str_appendf(text, "rowid %lld", (sqlite3_int64)scanner->rowids->cells[number].integer);
  } else {
    sqlite3_stmt *statement = fj_call_prepare(
        call, source->label, "SELECT %s FROM %s %s LIMIT 1 OFFSET %u", source->rowid, source->from,
        source->order_by, fj_source_position(scanner, number));
    if (fj_call_step(call, source->label, statement)) {
      sqlite3_str_appendf(text, "rowid %lld", sqlite3_column_int64(statement, 0));
    }
    sqlite3_finalize(statement);
  }
}
