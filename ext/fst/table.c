#include "ext/fst/table.h"

#include "ext/vtab/declare.h"

enum { FST_FIRST_ARGUMENT = 3 };

int fj_fst_disconnect(sqlite3_vtab *vtab) {
  FjFstTable *table = (FjFstTable *)vtab;
  FjCall call;
  fj_call_init(&call, table->connection);
  fj_fst_zones_free(&call.context, &table->zones);
  fj_call_finish(&call);
  fj_fst_schema_free(&table->schema);
  sqlite3_free(table->path);
  if (table->registration) fj_registration_release(table->registration);
  fj_host_free(table);
  return SQLITE_OK;
}

void fj_fst_note_estimates(FjFstTable *table, const FjFstFile *file, uint32_t first) {
  table->rows = fj_fst_rows(file);
  if (fj_fst_key_count(file) > 0) table->key = first + fj_fst_key(file, 0);
}

static bool fst_inspect(FjCall *call, FjFstTable *table) {
  FjFstFile *file = fj_fst_open_screened(&call->context, table->path);
  if (file && fj_fst_schema_require(&call->context, file, table->path, &table->schema)) {
    const uint32_t most = (uint32_t)sqlite3_limit(call->db, SQLITE_LIMIT_COLUMN, -1);
    if (table->schema.count > most) {
      fj_fail(&call->context, FJ_ERROR,
              "'%s' has %u columns, and this SQLite allows %u in a table; write fewer to a file",
              table->path, table->schema.count, most);
    }
    fj_fst_note_estimates(table, file, 0);
  }
  fj_fst_close(file);
  if (!fj_ok(&call->context)) fj_fst_schema_free(&table->schema);
  return fj_ok(&call->context);
}

static bool fst_declare(FjCall *call, const FjFstSchema *schema) {
  static const FjField stand_in = {"unreadable", "", FJ_AFFINITY_BLOB, "BINARY"};
  const uint32_t count = FJ_MAX(schema->count, 1);
  FjOutput *columns = fj_alloc_zeroed(&call->context, count, sizeof *columns);
  for (uint32_t i = 0; columns && i < count; i++) {
    columns[i].field = schema->count > 0 ? schema->fields[i] : stand_in;
  }
  if (columns) fj_declare_columns(call, NULL, columns, count, SQLITE_VTAB_DIRECTONLY);
  fj_free(&call->context, columns);
  return fj_ok(&call->context);
}

int fj_fst_connect(FjConnection *connection, bool creating, int count, const char *const *arguments,
                   sqlite3_vtab **vtab, char **error) {
  FjCall call;
  fj_call_init(&call, connection);
  FjContext *context = &call.context;
  if (count != FST_FIRST_ARGUMENT + 1) {
    fj_fail(context, FJ_ERROR, "give one argument, the file's path, as in USING fst('data.fst')");
  }
  FjFstTable *table = fj_alloc(context, 1, sizeof *table);
  if (table) {
    const char *argument = arguments[FST_FIRST_ARGUMENT];
    *table = (FjFstTable){.connection = connection, .key = FJ_NO_FIELD};
    FjArena arena = {.context = context};
    table->path = sqlite3_mprintf("%s", fj_unquote(&arena, argument, strlen(argument)));
    if (!table->path) fj_fail_memory(context);
    fj_arena_free(arena.blocks);
    /* SQLite connects to a table in order to drop it, so a bad file fails only when it is read. */
    if (fj_ok(context) && !fst_inspect(&call, table) && !creating &&
        fj_fst_file_at_fault(context)) {
      fj_call_recover(&call);
    }
    if (fj_ok(context) && fst_declare(&call, &table->schema)) {
      *vtab = &table->base;
    } else {
      fj_fst_disconnect(&table->base);
    }
  }
  fj_call_finish(&call);
  return fj_call_report(&call, "fst", error);
}

enum { OFFSET_SLOW_TO_COUNT = 1000000 };

bool fj_fst_offset_is_worth_taking(sqlite3_value *literal) {
  return !fj_offset_may_be_misoffered() ||
         (literal && sqlite3_value_int64(literal) >= OFFSET_SLOW_TO_COUNT);
}

bool fj_fst_offset_check(FjCall *call) {
  if (!fj_offset_may_be_misoffered()) return true;
  for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(call->db, each));) {
    const char *sql = sqlite3_sql(each);
    if (sql && sqlite3_stmt_busy(each) && !sqlite3_stmt_isexplain(each) &&
        !fj_offset_is_sound(call, sql, FJ_OFFSET_STRATEGY)) {
      return fj_fail(&call->context, FJ_ERROR,
                     "SQLite before 3.46 would miscount this query's OFFSET; write the number as a "
                     "sum, as in OFFSET 1000000+0");
    }
  }
  return fj_ok(&call->context);
}
