/* EXPLAIN's output is no interface, but it is read only from versions that will not change. */
#include "ext/fst/offset.h"

enum { OFFSET_MENDED_IN = 3046000, OFFSET_SLOW_TO_COUNT = 1000000 };
enum { OFFSET_OPCODE = 1, OFFSET_P1 = 2, OFFSET_P4 = 5 };

bool fj_fst_offset_is_worth_taking(sqlite3_value *literal) {
  return sqlite3_libversion_number() >= OFFSET_MENDED_IN ||
         (literal && sqlite3_value_int64(literal) >= OFFSET_SLOW_TO_COUNT);
}

static bool offset_operand_is(FjCall *call, sqlite3_stmt *program, int operand, const char *glob) {
  if (sqlite3_column_type(program, operand) == SQLITE_NULL) return false;
  const char *text = (const char *)sqlite3_column_text(program, operand);
  return text ? sqlite3_strglob(glob, text) == 0 : fj_fail_memory(&call->context);
}

/* How many loops count down this register. */
static uint32_t offset_counters(FjCall *call, const char *sql, int counter) {
  sqlite3_stmt *program = fj_call_prepare(call, NULL, "EXPLAIN %s", sql);
  uint32_t count = 0;
  while (fj_call_step(call, NULL, program)) {
    count += offset_operand_is(call, program, OFFSET_OPCODE, "IfPos") &&
             sqlite3_column_int(program, OFFSET_P1) == counter;
  }
  sqlite3_finalize(program);
  return count;
}

/* A scan that has taken an OFFSET must lead straight to counting it down, and be alone in that. */
static bool offset_is_sound(FjCall *call, const char *sql) {
  sqlite3_stmt *program = fj_call_prepare(call, NULL, "EXPLAIN %s", sql);
  bool sound = true;
  while (sound && fj_call_step(call, NULL, program)) {
    if (offset_operand_is(call, program, OFFSET_OPCODE, "VFilter") &&
        offset_operand_is(call, program, OFFSET_P4, FJ_FST_OFFSET_STRATEGY)) {
      sound = fj_call_step(call, NULL, program) &&
              offset_operand_is(call, program, OFFSET_OPCODE, "IfPos") &&
              offset_counters(call, sql, sqlite3_column_int(program, OFFSET_P1)) == 1;
    }
  }
  sqlite3_finalize(program);
  return sound;
}

bool fj_fst_offset_check(FjCall *call) {
  if (sqlite3_libversion_number() >= OFFSET_MENDED_IN) return true;
  for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(call->db, each));) {
    const char *sql = sqlite3_sql(each);
    if (sql && sqlite3_stmt_busy(each) && !sqlite3_stmt_isexplain(each) &&
        !offset_is_sound(call, sql)) {
      return fj_fail(&call->context, FJ_ERROR,
                     "SQLite before 3.46 would miscount this query's OFFSET; write the number as a "
                     "sum, as in OFFSET 1000000+0");
    }
  }
  return fj_ok(&call->context);
}
