#include "ext/table/caller.h"

#include "ext/run/execution.h"

/* From this release a statement has a data count from its first row to the end of its run. Before,
** it has one only between steps. */
enum { SQLITE_THAT_KEEPS_ROWS = 3041002, SQLITE_THAT_FORGETS_ROWS = 3040999 };

struct FjStepMark {
  const sqlite3_stmt *statement;
  int steps;
};

typedef struct CallerSearch {
  FjCall *call;
  FjArena *arena;
  FjCaller *caller;
  const FjArguments *arguments;
  const FjOwner *owners;
} CallerSearch;

FjActivity fj_activity_now(sqlite3 *db) {
  FjActivity activity = {0};
  for (sqlite3_stmt *at = sqlite3_next_stmt(db, NULL); at; at = sqlite3_next_stmt(db, at)) {
    if (sqlite3_stmt_busy(at)) {
      activity.running++;
      activity.writing += !sqlite3_stmt_readonly(at);
    } else if (!sqlite3_sql(at)) {
      activity.preparing = true;
    }
  }
  return activity;
}

static bool caller_may_call(CallerSearch *search, const char *sql, FjUsage *usage) {
  return sql && sqlite3_strlike("%fjoin%", sql, 0) == 0 &&
         fj_usage_read(search->arena, usage, sql, search->arguments) && usage->matches > 0;
}

static void caller_add(CallerSearch *search, const FjUsage *usage, sqlite3_stmt *statement) {
  FjCaller *caller = search->caller;
  if (!fj_arena_extend(search->arena, &caller->usages, caller->usage_count, sizeof *usage)) return;
  caller->statement = caller->usage_count == 0 ? statement : NULL;
  caller->indirect |= !statement;
  caller->usages[caller->usage_count++] = *usage;
}

static bool caller_owns_cursor(const CallerSearch *search, const sqlite3_stmt *statement) {
  const FjOwner *owner = search->owners;
  while (owner && owner->statement != statement) owner = owner->next;
  return owner != NULL;
}

/* A statement is `served` if its only call has a cursor already. */
static void caller_search_statements(CallerSearch *search, bool served) {
  sqlite3 *db = search->call->db;
  const bool row_means_paused = sqlite3_libversion_number() <= SQLITE_THAT_FORGETS_ROWS;
  for (sqlite3_stmt *at = sqlite3_next_stmt(db, NULL); at; at = sqlite3_next_stmt(db, at)) {
    if (!sqlite3_stmt_busy(at) || (row_means_paused && sqlite3_data_count(at) > 0)) continue;
    FjUsage usage;
    if (caller_may_call(search, sqlite3_sql(at), &usage) &&
        served == (usage.calls == 1 && caller_owns_cursor(search, at))) {
      caller_add(search, &usage, at);
    }
  }
}

static const char *caller_text(CallerSearch *search, sqlite3_stmt *list, int column) {
  const char *text = (const char *)sqlite3_column_text(list, column);
  if (!text) fj_fail_memory(&search->call->context);
  return text ? text : "";
}

/* DIRECTONLY keeps the function form out of all views and triggers but the temp ones. They are of
** no concern to a lone statement that makes the call itself and can reach none of them. */
static void caller_search_temp_schema(CallerSearch *search) {
  enum { IS_TRIGGER, NAME, SQL };
  FjCall *call = search->call;
  if (!sqlite3_db_filename(call->db, "temp")) return;
  sqlite3_stmt *const direct = search->caller->statement;
  sqlite3_stmt *list = fj_call_prepare(call, NULL,
                                       "SELECT type = 'trigger', name, sql FROM temp.sqlite_schema "
                                       "WHERE type IN ('view', 'trigger')");
  bool reachable = !direct || fj_activity_now(call->db).running > 1;
  while (!reachable && fj_call_step(call, NULL, list)) {
    reachable =
        sqlite3_column_int(list, IS_TRIGGER)
            ? !sqlite3_stmt_readonly(direct)
            : fj_names_have(&search->caller->usages->names, caller_text(search, list, NAME));
  }
  sqlite3_reset(list);
  while (reachable && fj_call_step(call, NULL, list)) {
    FjUsage usage;
    if (caller_may_call(search, caller_text(search, list, SQL), &usage)) {
      caller_add(search, &usage, NULL);
    }
  }
  sqlite3_finalize(list);
}

bool fj_caller_find(FjCall *call, FjArena *arena, FjCaller *caller, const FjArguments *arguments,
                    const FjOwner *owners) {
  CallerSearch search = {call, arena, caller, arguments, owners};
  *caller = (FjCaller){0};
  caller_search_statements(&search, false);
  const bool found = caller->usage_count > 0;
  caller_search_temp_schema(&search);
  /* SQLite may compile one call twice. But a join does not call the statement that reads it. */
  if (!found && (call->connection->depth == 0 || caller->usage_count == 0)) {
    caller_search_statements(&search, true);
  }
  return fj_ok(&call->context);
}

/* This counter moves only when sqlite3_step returns. */
static int caller_steps(sqlite3_stmt *statement) {
  return sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 0);
}

bool fj_step_marks_take(FjStepMarks *marks, sqlite3 *db) {
  if (sqlite3_libversion_number() >= SQLITE_THAT_KEEPS_ROWS) return true;
  uint32_t count = 1;
  for (sqlite3_stmt *at = sqlite3_next_stmt(db, NULL); at; at = sqlite3_next_stmt(db, at)) count++;
  marks->count = 0;
  FjStepMark *room = sqlite3_realloc64(marks->marks, count * sizeof *room);
  if (!room) return false;
  marks->marks = room;
  for (sqlite3_stmt *at = sqlite3_next_stmt(db, NULL); at; at = sqlite3_next_stmt(db, at)) {
    if (!sqlite3_stmt_busy(at)) room[marks->count++] = (FjStepMark){at, caller_steps(at)};
  }
  return true;
}

static bool caller_is_in_first_step(sqlite3_stmt *statement, const FjStepMarks *marks) {
  const int steps = caller_steps(statement);
  if (steps == 0 || sqlite3_libversion_number() >= SQLITE_THAT_KEEPS_ROWS) return true;
  for (uint32_t i = 0; i < marks->count; i++) {
    if (marks->marks[i].statement == statement) return marks->marks[i].steps == steps;
  }
  return false;
}

static bool caller_has_journals(FjCall *call) {
  bool all = true;
  const char *schema = NULL;
  for (int i = 0; all && (schema = sqlite3_db_name(call->db, i)); i++) {
    if (sqlite3_txn_state(call->db, schema) != SQLITE_TXN_WRITE) continue;
    sqlite3_stmt *mode = fj_call_prepare(call, NULL, "PRAGMA \"%w\".journal_mode", schema);
    const char *name =
        fj_call_step(call, NULL, mode) ? (const char *)sqlite3_column_text(mode, 0) : NULL;
    all = name && !fj_same_name(name, "off");
    sqlite3_finalize(mode);
  }
  return all;
}

/* Inside a transaction SQLite undoes a failed statement only if it foresaw a failure, as it does
** for CREATE TABLE. Otherwise the statement's transaction goes with it. */
static bool caller_would_be_undone(FjCall *call, sqlite3_stmt *statement) {
  return (fj_statement_creates(statement) ||
          (sqlite3_get_autocommit(call->db) && fj_activity_now(call->db).writing == 1)) &&
         caller_has_journals(call);
}

bool fj_caller_can_restart(FjCall *call, const FjCaller *caller, const FjStepMarks *marks,
                           bool first) {
  if (sqlite3_data_count(caller->statement) > 0) return false;
  /* Every row of the outermost SELECT, and so every change, needs a row from each of its tables. */
  if (first && !caller->usages->late && caller->usages->matches == 1) return true;
  return caller_is_in_first_step(caller->statement, marks) &&
         (sqlite3_stmt_readonly(caller->statement) ||
          caller_would_be_undone(call, caller->statement));
}
