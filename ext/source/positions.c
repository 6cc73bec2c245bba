#include "ext/source/table_sql.h"

static void positions_load(FjSource *source) {
  FjCall *call = source->call;
  const FjColumn *listed = source->pushdown.has_rowids ? &source->pushdown.rowids : NULL;
  sqlite3_str *sql = sqlite3_str_new(call->db);
  sqlite3_str_appendall(sql, "SELECT 1");
  fj_table_write_filters(source, sql);
  if (listed) {
    sqlite3_str_appendall(sql, ", ");
    fj_table_write_field(source, sql, FJ_ROWID_FIELD);
  }
  fj_table_write_from(source, sql, false);
  sqlite3_str_appendf(sql, " %s %s", source->bound->indexed_by, source->bound->order_by);
  sqlite3_stmt *statement = fj_call_prepare_built(call, source->bound->label, sql);
  fj_table_bind_filters(source, statement);
  for (uint32_t position = 0, next = 0;
       (!listed || next < listed->rows) && fj_call_step(call, source->bound->label, statement);
       position++) {
    if (listed && sqlite3_column_int64(statement, 1) < listed->cells[next].integer) continue;
    next++;
    if (sqlite3_column_int(statement, 0)) {
      fj_column_append(&call->context, &source->positions, fj_integer(position));
    }
  }
  sqlite3_finalize(statement);
}

uint32_t fj_source_position(FjSource *source, uint32_t number) {
  if (!fj_source_is_filtered(source)) return number;
  if (source->positions.rows == 0) positions_load(source);
  /* There are too few only if the application has changed the table in the middle of the query. */
  return number < source->positions.rows ? (uint32_t)source->positions.cells[number].integer
                                         : number;
}

void fj_write_row(sqlite3_str *text, FjSource *source, uint32_t number) {
  FjCall *call = source->call;
  if (source->bound->kind != FJ_SOURCE_TABLE || !source->bound->rowid) {
    sqlite3_str_appendf(text, "row %u", fj_source_position(source, number) + 1);
  } else if (source->pushdown.has_rowids && source->pushdown.filter_count == 0) {
    /* With no scan filter to drop any of them, the listed rows are just those that were given. */
    sqlite3_str_appendf(text, "rowid %lld",
                        (sqlite3_int64)source->pushdown.rowids.cells[number].integer);
  } else {
    sqlite3_stmt *statement = fj_call_prepare(
        call, source->bound->label, "SELECT %s FROM %s %s LIMIT 1 OFFSET %u", source->bound->rowid,
        source->bound->from, source->bound->order_by, fj_source_position(source, number));
    if (fj_call_step(call, source->bound->label, statement)) {
      sqlite3_str_appendf(text, "rowid %lld", sqlite3_column_int64(statement, 0));
    }
    sqlite3_finalize(statement);
  }
}
