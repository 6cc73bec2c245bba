#include "ext/fst/offset.h"

#include "ext/common/habits.h"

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
        !fj_offset_is_sound(call, sql, FJ_FST_OFFSET_STRATEGY)) {
      return fj_fail(&call->context, FJ_ERROR,
                     "SQLite before 3.46 would miscount this query's OFFSET; write the number as a "
                     "sum, as in OFFSET 1000000+0");
    }
  }
  return fj_ok(&call->context);
}
