#include "ext/common/habits.h"

#include "ext/common/lexeme.h"

/* The columns of EXPLAIN QUERY PLAN and of EXPLAIN. */
enum { HABIT_DETAIL = 3 };
enum { HABIT_OPCODE = 1, HABIT_P1 = 2, HABIT_P2 = 3, HABIT_P4 = 5 };

const char *fj_mistake(FjCall *call, FjMistake mistake) {
  static const char *const patterns[] = {[FJ_ANY_MISTAKE] = "*",
                                         [FJ_NO_SUCH_TABLE] = "no such table: *",
                                         [FJ_NO_SUCH_COLUMN] = "no such column: *",
                                         [FJ_NO_SUCH_FUNCTION] = "no such function: *",
                                         [FJ_NO_SUCH_COLLATION] = "no such collation sequence: *",
                                         [FJ_WRONG_ARGUMENT_COUNT] = "wrong number of arguments *",
                                         [FJ_MISUSED_AGGREGATE] = "misuse of *",
                                         [FJ_NOT_A_FUNCTION] = "'*' is not a function",
                                         [FJ_CIRCULAR_TABLE] =
                                             "vtable constructor called recursively: *"};
  const char *message = sqlite3_errmsg(call->db), *pattern = patterns[mistake];
  /* SQLite falls back on a stock message when it has no room for the real one. */
  if (strcmp(message, sqlite3_errstr(SQLITE_NOMEM)) == 0) fj_fail_memory(&call->context);
  const bool made = fj_ok(&call->context) && sqlite3_strglob(pattern, message) == 0;
  return made ? message + strcspn(pattern, "*") : NULL;
}

static bool habit_blob_lacks_column(FjCall *call, const char *schema, const char *table) {
#ifdef SQLITE_OMIT_INCRBLOB
  (void)call, (void)schema, (void)table;
  return false;
#else
#ifdef sqlite3_blob_open /* a macro, when it is reached through the host's table */
  if (!sqlite3_blob_open) return false;
#endif
  if (!fj_ok(&call->context)) return false;
  sqlite3_blob *blob = NULL;
  const int code = sqlite3_blob_open(call->db, schema, table, "fjoin: no column", 0, 0, &blob);
  sqlite3_blob_close(blob);
  if (code == SQLITE_NOMEM) fj_fail_memory(&call->context);
  return code == SQLITE_ERROR && fj_mistake(call, FJ_NO_SUCH_COLUMN);
#endif
}

bool fj_table_is_plain(FjCall *call, const char *schema, const char *table) {
  static atomic_bool refuses_virtual;
  if (!refuses_virtual && fj_query_plan_marks_virtual(call, NULL)) {
    refuses_virtual = !habit_blob_lacks_column(call, "temp", "fjoin_feed") && fj_ok(&call->context);
  }
  return refuses_virtual && habit_blob_lacks_column(call, schema, table);
}

static int habit_ignore_reads(void *state, int action, const char *table, const char *column,
                              const char *schema, const char *inside) {
  (void)state, (void)table, (void)column, (void)schema, (void)inside;
  return action == SQLITE_READ ? SQLITE_IGNORE : SQLITE_OK;
}

/* A SQLite that is built without authorizers ignores no column. */
bool fj_headings_mark_ignored(FjCall *call) {
#ifdef SQLITE_OMIT_AUTHORIZATION
  (void)call;
  return true;
#else
  static atomic_bool marked;
#ifdef sqlite3_set_authorizer /* a macro, when it is reached through the host's table */
  if (!sqlite3_set_authorizer) return true;
#endif
  if (marked || !fj_ok(&call->context)) return marked;
  sqlite3 *db = NULL;
  sqlite3_stmt *statement = NULL;
  int code = sqlite3_open_v2(":memory:", &db, SQLITE_OPEN_READWRITE, NULL);
  if (code == SQLITE_OK) code = sqlite3_set_authorizer(db, habit_ignore_reads, NULL);
  if (code == SQLITE_OK) {
    code =
        sqlite3_prepare_v2(db, "SELECT t.\"name\" FROM sqlite_schema AS t", -1, &statement, NULL);
  }
  const char *heading = code == SQLITE_OK ? sqlite3_column_name(statement, 0) : "name";
  if (code == SQLITE_NOMEM || !heading) fj_fail_memory(&call->context);
  if (heading && !fj_same_name(heading, "name")) marked = true;
  sqlite3_finalize(statement);
  sqlite3_close(db);
  return marked;
#endif
}

static bool habit_column_matches(FjCall *call, sqlite3_stmt *row, int column, const char *pattern) {
  return sqlite3_strglob(pattern, fj_row_text(call, row, column)) == 0;
}

FjScanSteps fj_query_plan_of_scan(FjCall *call, const char *what, const char *from,
                                  const char *indexed_by, const char *order_by) {
  sqlite3_stmt *steps = fj_call_prepare(
      call, what, "EXPLAIN QUERY PLAN SELECT 1 FROM %s AS t %s %s", from, indexed_by, order_by);
  FjScanSteps scan = {false, false};
  if (fj_call_step(call, what, steps)) {
    scan.is_virtual = strstr(fj_row_text(call, steps, HABIT_DETAIL), " t VIRTUAL TABLE");
    scan.sorts = fj_call_step(call, what, steps);
  }
  sqlite3_finalize(steps);
  return scan;
}

bool fj_query_plan_marks_virtual(FjCall *call, const char *what) {
  bool *seen = &call->connection->plans_understood;
  if (!*seen) *seen = fj_query_plan_of_scan(call, what, "temp.fjoin_feed", "", "").is_virtual;
  return *seen;
}

bool fj_query_plan_seeks(FjCall *call, const char *what, sqlite3_stmt *explain_query_plan) {
  bool seeks = false;
  while (fj_call_step(call, what, explain_query_plan)) {
    const char *detail = fj_row_text(call, explain_query_plan, HABIT_DETAIL);
    seeks |= sqlite3_strglob("SEARCH *", detail) == 0 && !strstr(detail, "AUTOMATIC");
  }
  sqlite3_finalize(explain_query_plan);
  return seeks;
}

char *fj_program_signature(FjCall *call, const char *sql) {
  sqlite3_str *signature = sqlite3_str_new(NULL);
  fj_write_real_spelling(call, signature);
  sqlite3_stmt *statement = fj_call_prepare(call, NULL, "EXPLAIN %s", sql);
  bool reads = false;
  while (fj_call_step(call, NULL, statement)) {
    sqlite3_str_appendf(signature, " %s", fj_row_text(call, statement, HABIT_OPCODE));
    if (habit_column_matches(call, statement, HABIT_OPCODE, "Column")) {
      sqlite3_str_appendf(signature, " %d", sqlite3_column_int(statement, HABIT_P2));
    } else if (habit_column_matches(call, statement, HABIT_OPCODE, "Function")) {
      sqlite3_str_appendf(signature, " %s", fj_row_text(call, statement, HABIT_P4));
    }
    reads |= habit_column_matches(call, statement, HABIT_OPCODE, "OpenRead");
  }
  sqlite3_finalize(statement);
  char *text = sqlite3_str_finish(signature);
  if (!text) fj_fail_memory(&call->context);
  if (reads && fj_ok(&call->context)) return text;
  sqlite3_free(text);
  return NULL;
}

/* How many loops count down this register. */
static uint32_t habit_countdowns(FjCall *call, const char *sql, int counter) {
  sqlite3_stmt *program = fj_call_prepare(call, NULL, "EXPLAIN %s", sql);
  uint32_t count = 0;
  while (fj_call_step(call, NULL, program)) {
    count += habit_column_matches(call, program, HABIT_OPCODE, "IfPos") &&
             sqlite3_column_int(program, HABIT_P1) == counter;
  }
  sqlite3_finalize(program);
  return count;
}

bool fj_offset_is_sound(FjCall *call, const char *sql, const char *strategy_pattern) {
  assert(fj_offset_may_be_misoffered());
  sqlite3_stmt *program = fj_call_prepare(call, NULL, "EXPLAIN %s", sql);
  bool sound = true;
  while (sound && fj_call_step(call, NULL, program)) {
    if (habit_column_matches(call, program, HABIT_OPCODE, "VFilter") &&
        habit_column_matches(call, program, HABIT_P4, strategy_pattern)) {
      sound = fj_call_step(call, NULL, program) &&
              habit_column_matches(call, program, HABIT_OPCODE, "IfPos") &&
              habit_countdowns(call, sql, sqlite3_column_int(program, HABIT_P1)) == 1;
    }
  }
  sqlite3_finalize(program);
  return sound;
}

bool fj_names_anonymous_subquery(const char *qualifier) {
  return sqlite3_strglob("(subquery-*)", qualifier) == 0 ||
         sqlite3_strglob("*-ROW VALUES CLAUSE", qualifier) == 0;
}

int fj_argument_constraint(const sqlite3_index_info *info, int column) {
  int found = -1;
  for (int i = 0; i < info->nConstraint; i++) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
    if (constraint->iColumn != column || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ) continue;
    if (constraint->usable || found < 0) found = i;
  }
  return found;
}

bool fj_collation_can_hide(const char *collation) {
  return fj_name_listed("BINARY NOCASE " FJ_OPAQUE_COLLATION " " FJ_ISO8601_ALIAS, collation);
}

void fj_write_column_type(sqlite3_str *sql, const char *type, const char *collation, bool hidden) {
  assert(!hidden || fj_collation_can_hide(collation));
  const bool binary = fj_same_name(collation, "BINARY");
  /* Without a type the word "hidden" would give numeric affinity. */
  if (hidden && !*type) type = "BLOB";
  if (*type) {
    const char *format = !hidden ? " \"%w\"" : binary ? " \"%w hidden\"" : " \"hidden %w %s\"";
    sqlite3_str_appendf(sql, format, type, collation);
  }
  if (!binary) sqlite3_str_appendf(sql, " COLLATE \"%w\"", collation);
}

uint32_t fj_compiling_depth(sqlite3 *db) {
  uint32_t depth = 0;
  for (sqlite3_stmt *at = NULL; (at = sqlite3_next_stmt(db, at));) {
    depth += !sqlite3_sql(at) && !sqlite3_stmt_busy(at);
  }
  return depth;
}

bool fj_is_creating_virtual_table(sqlite3 *db) {
  for (sqlite3_stmt *at = NULL; (at = sqlite3_next_stmt(db, at));) {
    if (!sqlite3_stmt_busy(at) || !sqlite3_sql(at)) continue;
    const FjLexeme first = fj_lexeme_at(fj_skip_empty_statements(sqlite3_sql(at)));
    if (fj_lexeme_is(first, "CREATE") && fj_lexeme_is(fj_lexeme_at(first.end), "VIRTUAL")) {
      return fj_compiling_depth(db) == 0;
    }
  }
  return false;
}

bool fj_is_view_listing(sqlite3 *db, const char *sql) {
  return sql && sqlite3_strglob("SELECT[*]FROM\"*\"", sql) == 0 && fj_compiling_depth(db) > 1;
}

void fj_expire_statements(sqlite3 *db) {
  int on = 0;
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRIGGER_EQP, -1, &on);
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRIGGER_EQP, !on, NULL);
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRIGGER_EQP, on, NULL);
}
