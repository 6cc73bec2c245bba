#include "ext/bind/binder.h"

#include <stdarg.h>

enum { EXCERPT_BYTES = 120 };

FjBinder fj_binder_new(FjCall *call, const char *subject) {
  static const FjArguments none = {0};
  return (FjBinder){call, {.context = &call->context}, &none, subject, .leases = NULL};
}

void fj_binder_end(FjBinder *binder) {
  fj_leases_end(binder->leases);
  fj_arena_free(binder->arena.blocks);
}

void fj_leases_end(FjLease *leases) {
  for (; leases; leases = leases->next) leases->end(leases->table);
}

bool fj_refuse(FjBinder *binder, const char *format, ...) {
  if (!fj_binder_ok(binder)) return false;
  sqlite3_str *text = sqlite3_str_new(NULL);
  va_list arguments;
  va_start(arguments, format);
  sqlite3_str_vappendf(text, format, arguments);
  va_end(arguments);
  const char *message = fj_arena_finish(&binder->arena, text);
  return message && fj_fail(&binder->call->context, FJ_ERROR, "%s: %s", binder->subject, message);
}

const char *fj_excerpt(FjBinder *binder, const char *text, size_t size) {
  size_t kept = FJ_MIN(size, EXCERPT_BYTES);
  while (kept > 0 && kept < size && ((uint8_t)text[kept] & 0xc0) == 0x80) kept--;
  char *excerpt = fj_arena_alloc(&binder->arena, kept + sizeof "...", 1);
  if (!excerpt) return "";
  size_t used = 0;
  for (size_t i = 0; i < kept; i++) {
    if ((uint8_t)text[i] >= ' ') {
      excerpt[used++] = text[i];
    } else if (used > 0 && excerpt[used - 1] != ' ') {
      excerpt[used++] = ' ';
    }
  }
  if (kept < size) memcpy(excerpt + used, "...", sizeof "...");
  return excerpt;
}

sqlite3_stmt *fj_try_prepare(FjBinder *binder, const char *sql) {
  if (!fj_binder_ok(binder)) return NULL;
  sqlite3_stmt *statement = NULL;
  const int code = sqlite3_prepare_v2(binder->call->db, sql, -1, &statement, NULL);
  if (code == SQLITE_OK) return statement;
  const char *circular = fj_mistake(binder->call, FJ_CIRCULAR_TABLE);
  if (circular) {
    fj_refuse(binder, "%s is defined in terms of itself; give it other sources", circular);
  }
  if ((code & 0xff) != SQLITE_ERROR) {
    fj_call_fail(binder->call, code, binder->subject);
  }
  return NULL;
}

bool fj_compiles(FjBinder *binder, const char *sql) {
  sqlite3_stmt *statement = fj_try_prepare(binder, sql);
  sqlite3_finalize(statement);
  return statement != NULL;
}
