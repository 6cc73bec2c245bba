#include "ext/plan/outer_term.h"

#include <stdlib.h>

#include "ext/bind/compiler.h"
#include "ext/bind/row_values.h"
#include "ext/bind/traits.h"
#include "ext/common/spelling.h"

/* sqlite3_vtab_in knows only this many terms. */
enum { KNOWN_IN_TERMS = 32 };

static_assert(SQLITE_INDEX_CONSTRAINT_OFFSET == 74, "FJ_OFFSET_STRATEGY spells this number");

bool fj_op_comparison(uint8_t op, FjComparison *comparison) {
  switch (op) {
  case SQLITE_INDEX_CONSTRAINT_EQ: *comparison = FJ_EQ; return true;
  case SQLITE_INDEX_CONSTRAINT_LT: *comparison = FJ_LT; return true;
  case SQLITE_INDEX_CONSTRAINT_LE: *comparison = FJ_LE; return true;
  case SQLITE_INDEX_CONSTRAINT_GT: *comparison = FJ_GT; return true;
  case SQLITE_INDEX_CONSTRAINT_GE: *comparison = FJ_GE; return true;
  default: return false;
  }
}

/* If the value comes from a numeric column, SQLite makes numbers of all the text on either side
** that looks like one, and those sort below all other text. That changes nothing for a numeric
** column or a blob. With a value that stays text, it can add rows only to an upper bound. A bound
** parameter is no safer than other values, since a compound SELECT can lend it an affinity. */
bool fj_outer_term_is_portable(const FjOuterTerm *term, FjAffinity affinity, bool numerals_below) {
  const int type = sqlite3_value_type(term->value);
  if (fj_affinity_is_numeric(affinity) || type == SQLITE_BLOB || type == SQLITE_NULL) return true;
  if (type != SQLITE_TEXT || term->origin != FJ_ORIGIN_COMPUTED) return type == SQLITE_TEXT;
  const FjValue text = fj_value_of(term->value);
  return text.bytes && !fj_may_become_number(text) &&
         (numerals_below || !fj_is_upper_bound(term->comparison));
}

/* Taking both sides as numbers where they can be only adds rows to an equality. But SQLite compares
** a real with a TEXT column as text, which rounds it. */
bool fj_outer_term_can_seek(const FjOuterTerm *term, FjAffinity affinity, FjTypeSet types) {
  if (term->origin == FJ_ORIGIN_PREFIX) return false;
  return fj_affinity_is_numeric(affinity) ||
         (term->comparison == FJ_EQ && !(affinity == FJ_AFFINITY_TEXT && (types & FJ_REAL)));
}

/* A strategy is "used,sorted" and then ";column,op,origin,length,collation" for each term. */
FjTermOffer fj_offer_begin(FjConnection *connection, sqlite3_index_info *info, int taken,
                           uint32_t sorted) {
  const FjTermOffer offer = {connection, info, sqlite3_str_new(NULL), .taken = taken};
  sqlite3_str_appendf(offer.strategy, "%llx,%u", info->colUsed, sorted);
  return offer;
}

int fj_offer_end(FjTermOffer *offer) {
  offer->info->idxStr = sqlite3_str_finish(offer->strategy);
  offer->info->needToFreeIdxStr = 1;
  return offer->info->idxStr ? offer->code : SQLITE_NOMEM;
}

void fj_offer_take(FjTermOffer *offer, int at, bool in_prefix) {
  const struct sqlite3_index_constraint *term = &offer->info->aConstraint[at];
  const bool offset = term->op == SQLITE_INDEX_CONSTRAINT_OFFSET;
  const uint32_t column = offset              ? FJ_NO_FIELD
                          : term->iColumn < 0 ? FJ_ROWID_FIELD
                                              : (uint32_t)term->iColumn;
  const char *collation = offset ? "" : fj_collation_plain(sqlite3_vtab_collation(offer->info, at));
  const FjOrigin origin = fj_offer_literal(offer, at) ? FJ_ORIGIN_LITERAL : FJ_ORIGIN_COMPUTED;
  sqlite3_str_appendf(offer->strategy, ";%d,%d,%d,%d,%s", (int)column, term->op,
                      (int)(in_prefix ? FJ_ORIGIN_PREFIX : origin), (int)strlen(collation),
                      collation);
  offer->info->aConstraintUsage[at].argvIndex = ++offer->taken;
}

/* Reads a separator and the number after it. */
static uint32_t strategy_number(char **at) {
  return (uint32_t)strtol(*at + 1, at, 10);
}

FjStrategy fj_strategy_read(FjArena *arena, const char *text) {
  char *at = NULL;
  FjStrategy strategy = {.used = strtoull(text, &at, 16)};
  strategy.sorted = strategy_number(&at);
  if (arena) strategy.text = fj_arena_copy(arena, text);
  while (arena && *at &&
         fj_arena_extend(arena, &strategy.terms, strategy.term_count, sizeof *strategy.terms)) {
    FjOuterTerm *term = &strategy.terms[strategy.term_count++];
    *term = (FjOuterTerm){.column = strategy_number(&at)};
    term->op = (uint8_t)strategy_number(&at);
    fj_op_comparison(term->op, &term->comparison);
    term->origin = (FjOrigin)strategy_number(&at);
    const size_t length = strategy_number(&at);
    term->collation = fj_arena_text(arena, at + 1, length);
    at += length + 1;
  }
  return strategy;
}

sqlite3_value *fj_offer_literal(FjTermOffer *offer, int at) {
  sqlite3_value *value = NULL;
  if (sqlite3_vtab_rhs_value(offer->info, at, &value) == SQLITE_NOMEM) offer->code = SQLITE_NOMEM;
  return value;
}

/* Only the SQL can tell, and where that cannot be read the answer is yes. */
static bool offer_may_compare_rows(FjTermOffer *offer) {
  if (offer->searched) return offer->may_compare_rows;
  FjCall call;
  fj_call_init(&call, offer->connection);
  offer->searched = true;
  offer->may_compare_rows = !fj_compiler_is_readable(&call) || !fj_compiler_is_active(call.db) ||
                            fj_may_compare_rows(&call, fj_compiler_text(call.db));
  fj_call_finish(&call);
  if (call.context.status == FJ_NOMEM) offer->code = SQLITE_NOMEM;
  return offer->may_compare_rows;
}

bool fj_offer_is_plain(FjTermOffer *offer, int at) {
  return fj_offer_literal(offer, at) ||
         (at < KNOWN_IN_TERMS && !sqlite3_vtab_in(offer->info, at, -1) &&
          !offer_may_compare_rows(offer));
}

static FjValue offer_text(FjTermOffer *offer, int at) {
  sqlite3_value *literal = fj_offer_literal(offer, at);
  if (!literal || sqlite3_value_type(literal) != SQLITE_TEXT) return fj_null();
  const FjValue text = fj_value_of(literal);
  if (!text.bytes) offer->code = SQLITE_NOMEM;
  return text;
}

/* SQLite makes the upper bound by adding 1 to the prefix's last byte, and may put that bound in
** lower case and the other in upper. Beyond ASCII its releases and encodings differ. */
static bool offer_bound_prefix(FjValue lower, FjValue upper) {
  enum { LAST_ASCII = 0x7f };
  if (!lower.bytes || !upper.bytes || lower.size == 0) return false;
  const uint32_t last = lower.size - 1;
  if (lower.bytes[last] >= LAST_ASCII) return true;
  if (upper.size != lower.size) return false;
  const char *prefix = (const char *)lower.bytes, before = (char)(upper.bytes[last] - 1);
  return sqlite3_strnicmp(prefix, (const char *)upper.bytes, (int)last) == 0 &&
         sqlite3_strnicmp(prefix + last, &before, 1) == 0;
}

int fj_offer_prefix_partner(FjTermOffer *offer, int at) {
  const struct sqlite3_index_constraint *all = offer->info->aConstraint;
  const bool lower = all[at].op == SQLITE_INDEX_CONSTRAINT_GE;
  if (!lower && all[at].op != SQLITE_INDEX_CONSTRAINT_LT) return -1;
  for (int i = 0; i < offer->info->nConstraint; i++) {
    if (all[i].iColumn == all[at].iColumn &&
        all[i].op == (lower ? SQLITE_INDEX_CONSTRAINT_LT : SQLITE_INDEX_CONSTRAINT_GE) &&
        offer_bound_prefix(offer_text(offer, lower ? at : i), offer_text(offer, lower ? i : at))) {
      return i;
    }
  }
  return -1;
}
