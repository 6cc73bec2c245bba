#include "ext/plan/term_offer.h"

#include "ext/bind/compiler.h"
#include "ext/bind/row_values.h"

/* sqlite3_vtab_in knows only this many terms. */
enum { KNOWN_IN_TERMS = 32 };

sqlite3_value *fj_outer_term_literal(FjTermOffer *terms, int at) {
  sqlite3_value *value = NULL;
  if (sqlite3_vtab_rhs_value(terms->info, at, &value) == SQLITE_NOMEM) terms->code = SQLITE_NOMEM;
  return value;
}

/* Only the SQL can tell, and where that cannot be read the answer is yes. */
static bool terms_may_compare_rows(FjTermOffer *terms) {
  if (terms->searched) return terms->may_compare_rows;
  FjCall call;
  fj_call_init(&call, terms->connection);
  terms->searched = true;
  terms->may_compare_rows = !fj_compiler_is_readable(&call) || !fj_compiler_is_active(call.db) ||
                            fj_may_compare_rows(&call, fj_compiler_text(call.db));
  fj_call_finish(&call);
  if (call.context.status == FJ_NOMEM) terms->code = SQLITE_NOMEM;
  return terms->may_compare_rows;
}

bool fj_outer_term_is_plain(FjTermOffer *terms, int at) {
  return fj_outer_term_literal(terms, at) ||
         (at < KNOWN_IN_TERMS && !sqlite3_vtab_in(terms->info, at, -1) &&
          !terms_may_compare_rows(terms));
}

static FjValue terms_text(FjTermOffer *terms, int at) {
  sqlite3_value *literal = fj_outer_term_literal(terms, at);
  if (!literal || sqlite3_value_type(literal) != SQLITE_TEXT) return (FjValue){FJ_NULL, .size = 0};
  const FjValue text = fj_value_of(literal);
  if (!text.bytes) terms->code = SQLITE_NOMEM;
  return text;
}

/* SQLite makes the upper bound by adding 1 to the prefix's last byte, and may put that bound in
** lower case and the other in upper. Beyond ASCII its releases and encodings differ. */
static bool terms_bound_prefix(FjValue lower, FjValue upper) {
  enum { LAST_ASCII = 0x7f };
  if (!lower.bytes || !upper.bytes || lower.size == 0) return false;
  const uint32_t last = lower.size - 1;
  if (lower.bytes[last] >= LAST_ASCII) return true;
  if (upper.size != lower.size) return false;
  const char *prefix = (const char *)lower.bytes, before = (char)(upper.bytes[last] - 1);
  return sqlite3_strnicmp(prefix, (const char *)upper.bytes, (int)last) == 0 &&
         sqlite3_strnicmp(prefix + last, &before, 1) == 0;
}

int fj_outer_term_prefix_partner(FjTermOffer *terms, int at) {
  const struct sqlite3_index_constraint *all = terms->info->aConstraint;
  const bool lower = all[at].op == SQLITE_INDEX_CONSTRAINT_GE;
  if (!lower && all[at].op != SQLITE_INDEX_CONSTRAINT_LT) return -1;
  for (int i = 0; i < terms->info->nConstraint; i++) {
    if (all[i].iColumn == all[at].iColumn &&
        all[i].op == (lower ? SQLITE_INDEX_CONSTRAINT_LT : SQLITE_INDEX_CONSTRAINT_GE) &&
        terms_bound_prefix(terms_text(terms, lower ? at : i), terms_text(terms, lower ? i : at))) {
      return i;
    }
  }
  return -1;
}
