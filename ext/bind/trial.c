/* Affinities are found by giving each column of the query a known value, through a UNION ALL, and
** seeing how that compares: 1 equals '1.0' only under a numeric affinity, and '1' equals 1 under
** TEXT. Collations are found by comparing each column with one of the virtual table fjoin_probe,
** whose xBestIndex is told the collation of each comparison. That statement is compiled and never
** run. */
#include "ext/bind/trial.h"

#include "ext/bind/schema.h"
#include "ext/bind/traits.h"
#include "ext/common/eponymous.h"

/* Comparisons in one statement, which keeps it within SQLite's limit on depth. */
enum { TRIAL_BATCH = 256 };

/* Starts a statement with a CTE whose columns go by number, since pragmas change the names in a
** subquery. */
static sqlite3_str *trial_begin(const FjBinder *binder, uint32_t count) {
  sqlite3_str *sql = sqlite3_str_new(binder->call->db);
  sqlite3_str_appendall(sql, "WITH \"fjoin probe\"(");
  for (uint32_t i = 0; i < count; i++) sqlite3_str_appendf(sql, "%sc%u", i ? "," : "", i);
  sqlite3_str_appendall(sql, ") AS ");
  return sql;
}

/* Gives `test` a value in each column. It comes from the second arm of a compound, whose columns
** take the first arm's affinities. OFFSET keeps SQLite from flattening a subquery, which would
** give each arm its own affinity, or run part of the source ahead of its LIMIT. */
static sqlite3_stmt *trial_with_value(FjBinder *binder, const char *from, uint32_t count,
                                      const char *value, const char *test) {
  sqlite3_str *sql = trial_begin(binder, count);
  sqlite3_str_appendf(sql,
                      "(SELECT * FROM (SELECT * FROM (SELECT * FROM %s LIMIT 0 OFFSET 0)"
                      " LIMIT 0 OFFSET 0) UNION ALL SELECT ",
                      from);
  for (uint32_t i = 0; i < count; i++) sqlite3_str_appendf(sql, "%s%s", i ? "," : "", value);
  sqlite3_str_appendall(sql, " LIMIT 1 OFFSET 0) SELECT ");
  for (uint32_t i = 0; i < count; i++) {
    if (i > 0) sqlite3_str_appendchar(sql, 1, ',');
    sqlite3_str_appendf(sql, test, i, i, i);
  }
  sqlite3_str_appendall(sql, " FROM \"fjoin probe\"");
  sqlite3_stmt *statement = fj_call_prepare_built(binder->call, binder->subject, sql);
  fj_call_step(binder->call, binder->subject, statement);
  return statement;
}

bool fj_trial_affinities(FjBinder *binder, const char *from, FjField *fields, uint32_t count) {
  /* Since 3.41 a compound keeps an affinity only if the other arm's value suits it, so numbers and
  ** text each need their own trial. This one gives r for REAL, n for another numeric affinity, e
  ** for an expression with none, and b for BLOB, though either of the last two may turn out to be
  ** TEXT. */
  sqlite3_stmt *number = trial_with_value(
      binder, from, count, "1",
      "CASE WHEN c%u='1.0' THEN CASE CAST(c%u AS TEXT) WHEN '1' THEN 'n' ELSE 'r' END"
      " WHEN c%u=CAST(1 AS TEXT) THEN 'e' ELSE 'b' END");
  sqlite3_stmt *text = NULL;
  for (uint32_t i = 0; i < count && fj_binder_ok(binder); i++) {
    FjField *field = &fields[i];
    const char seen = *fj_row_text(binder->call, number, (int)i);
    if (seen == 'r') {
      field->affinity = FJ_AFFINITY_REAL;
    } else if (seen == 'n') {
      const FjAffinity declared = fj_type_affinity(field->type);
      field->affinity = fj_affinity_is_numeric(declared) ? declared : FJ_AFFINITY_NUMERIC;
    } else {
      if (!text) text = trial_with_value(binder, from, count, "'1'", "c%u=1");
      if (!fj_binder_ok(binder)) break;
      field->affinity = seen == 'e' ? FJ_AFFINITY_NONE : FJ_AFFINITY_BLOB;
      if (sqlite3_column_int(text, (int)i)) field->affinity = FJ_AFFINITY_TEXT;
    }
    field->type = fj_type_for(field->type, field->affinity);
  }
  sqlite3_finalize(number);
  sqlite3_finalize(text);
  return fj_binder_ok(binder);
}

/* What the xBestIndex of fjoin_probe is to do. Its column i is compared with fields[i]. */
struct FjTrial {
  FjArena *arena;
  FjField *fields;
  uint32_t count;
  void (*work)(void *state); /* or NULL; it is called once, for fj_schema_pin */
  void *state;
};

static uint32_t trial_width(const FjConnection *connection) {
  sqlite3 *db = connection->db;
  const int declared = connection->trial_width ? (int)connection->trial_width : TRIAL_BATCH;
  const int columns = sqlite3_limit(db, SQLITE_LIMIT_COLUMN, -1);
  const int depth = sqlite3_limit(db, SQLITE_LIMIT_EXPR_DEPTH, -1);
  return (uint32_t)FJ_MIN(FJ_MIN(columns, declared), depth > 0 ? depth / 4 + 1 : TRIAL_BATCH);
}

static int trial_connect(sqlite3 *db, void *state, int count, const char *const *arguments,
                         sqlite3_vtab **vtab, char **error) {
  (void)count, (void)arguments, (void)error;
  FjConnection *connection = state;
  connection->trial_width = trial_width(connection);
  sqlite3_str *sql = sqlite3_str_new(db);
  sqlite3_str_appendall(sql, "CREATE TABLE x(c0");
  for (uint32_t i = 1; i < connection->trial_width; i++) sqlite3_str_appendf(sql, ",c%u", i);
  return fj_eponymous_connect(db, connection, sql, vtab);
}

static int trial_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  FjTrial *trial = ((FjEponymous *)vtab)->connection->trial;
  if (!trial) return SQLITE_CONSTRAINT;
  void (*const work)(void *) = trial->work;
  trial->work = NULL;
  if (work) work(trial->state);
  for (int i = 0; i < info->nConstraint; i++) {
    const uint32_t column = (uint32_t)info->aConstraint[i].iColumn;
    const char *name = fj_collation_plain(sqlite3_vtab_collation(info, i));
    if (column < trial->count && name && strcmp(name, trial->fields[column].collation) != 0) {
      name = fj_arena_copy(trial->arena, name);
      if (!name) return SQLITE_NOMEM;
      trial->fields[column].collation = name;
    }
  }
  return SQLITE_OK;
}

static void trial_plan(FjCall *call, FjTrial *trial, const char *what, sqlite3_str *sql) {
  FjTrial *outer = call->connection->trial;
  call->connection->trial = trial;
  sqlite3_finalize(fj_call_prepare_built(call, what, sql));
  call->connection->trial = outer;
}

bool fj_trial_collations(FjBinder *binder, const char *from, FjField *fields, uint32_t count) {
  FjCall *call = binder->call;
  const uint32_t width = trial_width(call->connection);
  for (uint32_t first = 0; first < count && fj_binder_ok(binder); first += width) {
    FjTrial trial = {&binder->arena, fields + first, .count = FJ_MIN(width, count - first)};
    sqlite3_str *sql = trial_begin(binder, count);
    sqlite3_str_appendf(sql,
                        "(SELECT * FROM %s LIMIT 0 OFFSET 0) SELECT 1 FROM \"fjoin probe\" AS s"
                        " CROSS JOIN temp.fjoin_probe AS p WHERE 1",
                        from);
    for (uint32_t i = 0; i < trial.count; i++) {
      sqlite3_str_appendf(sql, " AND s.c%u<p.c%u", first + i, i);
    }
    trial_plan(call, &trial, binder->subject, sql);
  }
  return fj_binder_ok(binder);
}

/* SQLite puts off freeing a schema for as long as any xBestIndex is running, so the work is done
** from inside that of fjoin_probe. */
bool fj_schema_pin(FjCall *call, void (*work)(void *state), void *state) {
  FjTrial trial = {.work = work, .state = state};
  sqlite3_str *sql = sqlite3_str_new(call->db);
  sqlite3_str_appendall(sql, "SELECT 1 FROM temp.fjoin_probe");
  trial_plan(call, &trial, NULL, sql);
  if (trial.work) fj_fail(&call->context, SQLITE_AUTH, "not authorized to read fjoin_probe");
  return fj_ok(&call->context);
}

int fj_trial_register(FjConnection *connection) {
  static const sqlite3_module module = {.xConnect = trial_connect,
                                        .xBestIndex = trial_best_index,
                                        .xDisconnect = fj_eponymous_disconnect,
                                        .xOpen = fj_eponymous_refuse_open};
  return fj_eponymous_register(connection, "fjoin_probe", &module);
}
