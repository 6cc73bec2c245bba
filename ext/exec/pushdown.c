#include "ext/exec/pushdown.h"

#include "ext/exec/index_lookup.h"
#include "src/storage/value.h"

enum {
  FIRST_LOOK = 64,  /* a table with fewer rows is not worth narrowing */
  SIEVED_SHARE = 4, /* nor one that is less than this many times the other side */
  MOST_SAMPLED = 1024,
  /* Costs for a row, where reading one value is 1. */
  SIEVE_COST = 2,
  BUILD_COST = 2
};

static bool narrow_may_filter(const FjScanner *scanner) {
  return fj_scanner_source(scanner)->kind == FJ_SOURCE_TABLE &&
         !scanner->plan->description->debug.nopush;
}

static bool rules_check(const FjRules *rules) {
  return rules->at_most_one[FJ_LEFT] || rules->at_most_one[FJ_RIGHT] ||
         rules->at_least_one[FJ_LEFT] || rules->at_least_one[FJ_RIGHT];
}

/* Narrowing must not be what takes a statement past a limit. Each restriction adds a parameter and
** a level to the scan's condition, and the sieve has a parameter too. */
static uint32_t narrow_most_restrictions(sqlite3 *db) {
  enum { DEPTH_OF_THE_REST = 8 };
  const int depth = sqlite3_limit(db, SQLITE_LIMIT_EXPR_DEPTH, -1);
  int most = sqlite3_limit(db, SQLITE_LIMIT_VARIABLE_NUMBER, -1) - 1;
  if (depth > 0) most = FJ_MIN(most, depth - DEPTH_OF_THE_REST);
  return (uint32_t)FJ_MAX(most, 0);
}

/* A pattern's matches are inside its prefix's range only if text is ordered by its UTF-8 bytes. */
static bool narrow_prefix_holds(FjCall *call, const FjConstraint *bound) {
  return fj_collation_named(call, "BINARY", FJ_LT) == FJ_COLLATE_BINARY &&
         fj_collation_named(call, bound->collation, FJ_EQ) != FJ_COLLATE_CUSTOM;
}

void fj_narrow_by_constraints(FjNarrowing *narrowing, FjReader *reader,
                              const FjConstraint *constraints, uint32_t count) {
  FjScanner *scanner = &reader->scanner;
  FjPlan *plan = scanner->plan;
  const FjSide side = scanner->side;
  const FjDescription *description = plan->description;
  const FjRules *rules = &description->rules;
  const FjSide other = fj_other_side(side);
  /* Dropping a row must not change which of this side's rows the other side chooses. */
  const bool chosen_from =
      rules->mult[other] != FJ_MULT_ALL || (side == FJ_RIGHT && description->as_of);
  if (count == 0 || !narrow_may_filter(scanner) || chosen_from || scanner->finished) return;
  narrowing->restrictions = fj_arena_alloc(&plan->arena, count, sizeof *narrowing->restrictions);
  const uint32_t most = narrow_most_restrictions(plan->call->db);
  for (uint32_t c = 0; narrowing->restrictions && c < count; c++) {
    const FjConstraint *constraint = &constraints[c];
    const bool in_prefix = constraint->origin == FJ_ORIGIN_PREFIX;
    const bool opens_prefix = in_prefix && constraint->comparison == FJ_GE;
    if (narrowing->restriction_count + opens_prefix >= most) break;
    if (constraint->output == FJ_NO_FIELD) continue;
    const FjOutput *output = &description->outputs[constraint->output];
    const uint32_t field = output->from[side];
    /* A merged key is the left value unless the row is right-only. */
    const bool merged = output->from[other] != FJ_NO_FIELD;
    if (field == FJ_NO_FIELD || (merged && (side == FJ_RIGHT || rules->keep_unmatched[FJ_RIGHT])) ||
        !fj_constraint_is_portable(constraint, output->field.affinity) ||
        (opens_prefix && !narrow_prefix_holds(plan->call, constraint))) {
      c += opens_prefix; /* the upper bound goes with it */
      continue;
    }
    sqlite3_value *value = sqlite3_value_dup(constraint->value);
    if (!value) fj_fail_memory(&plan->call->context);
    narrowing->restrictions[narrowing->restriction_count++] =
        (FjRestriction){field, constraint->comparison, constraint->collation, value, in_prefix};
  }
  scanner->restrictions = narrowing->restrictions;
  scanner->restriction_count = narrowing->restriction_count;
  if (scanner->restriction_count == 0) return;
  fj_reader_restart(reader);
  if (fj_scanner_source(scanner)->rowid && !scanner->rowids && !scanner->sieve) {
    fj_lookup_restrictions(reader, &narrowing->rowids);
  }
}

/* Whether rows of this side that have no partner can be left unread. */
static bool narrow_may_drop_unmatched(const FjRules *rules, FjSide side) {
  const bool returned = rules->yield == FJ_YIELD_PAIRS
                            ? rules->keep_unmatched[side]
                            : rules->yield == FJ_YIELD_ANTI && rules->order == side;
  return !returned && !rules->at_least_one[side];
}

/* Whether one equality alone settles which rows of this side an anti join returns. */
static bool narrow_may_drop_matched(const FjDescription *description, FjSide side) {
  const FjRules *rules = &description->rules;
  return rules->yield == FJ_YIELD_ANTI && rules->order == side &&
         description->condition_count == 1 && rules->mult[fj_other_side(side)] == FJ_MULT_ALL &&
         !rules_check(rules);
}

/* The field that the condition equates, as it is stored, with the other side; or FJ_NO_FIELD. */
static uint32_t narrow_key_field(const FjScanner *scanner, uint32_t condition) {
  const FjPlan *plan = scanner->plan;
  const FjConditionPlan *planned = &plan->conditions[condition];
  const uint32_t raw = planned->operands[scanner->side];
  const bool plain = planned->term && fj_term_is_key(planned->term) &&
                     !planned->term->null_matches &&
                     planned->conversion.collation <= FJ_COLLATE_RTRIM &&
                     fj_plan_has_affinity(plan, scanner->side, raw, planned->conversion.affinity);
  return plain ? plan->sides[scanner->side].raws[raw].field : FJ_NO_FIELD;
}

/* What a row that is dropped unread saves. */
static uint32_t narrow_row_cost(const FjScanner *scanner) {
  const bool build = scanner->side != scanner->plan->description->rules.order;
  return scanner->direct + (build ? BUILD_COST : 0);
}

/* Reads all of the small side if it is small enough. A table without rowids tells no size, and is
** taken to be large if the other side has to be read anyway. */
static bool narrow_outweighs(FjReader *large, FjReader *small) {
  if (fj_reader_peek(small, FIRST_LOOK / SIEVED_SHARE)) return true;
  const bool probe = large->scanner.side == large->scanner.plan->description->rules.order;
  const uint32_t size = fj_scanner_source_size(&large->scanner);
  const uint32_t most = (size == 0 && probe ? FJ_MAX_ROWS : size) / SIEVED_SHARE;
  const uint32_t fitting =
      (uint32_t)(fj_most_batch_bytes(&large->scanner.plan->call->context) /
                 ((uint64_t)(small->ahead.width - FJ_ENGINE_COLUMNS) * FJ_BYTES_PER_VALUE));
  return fj_scanner_estimate(&small->scanner) <= FJ_MIN(most, fitting) &&
         fj_reader_peek(small, most);
}

/* Whether a sieve may pay, after reading all of the small side and a sample of the large. */
static bool narrow_sieve_is_promising(FjReader *large, FjReader *small) {
  const FjDescription *description = large->scanner.plan->description;
  if (description->debug.sieve) return fj_reader_peek(small, UINT32_MAX);
  /* The first rows of an ordered table may be just those that match, so the sample comes after as
  ** many. A streamed side may be under a LIMIT, and is not read so far. */
  const bool probe = large->scanner.side == description->rules.order;
  return narrow_row_cost(&large->scanner) > SIEVE_COST && narrow_outweighs(large, small) &&
         !fj_reader_peek(large, probe ? 0 : small->ahead.rows * 2);
}

static bool narrow_sieve_pays(const FjSieve *sieve, const FjScanner *scanner,
                              const FjColumn *keys) {
  const uint32_t sampled = FJ_MIN(keys->rows, MOST_SAMPLED);
  uint32_t dropped = 0;
  for (uint32_t i = 1; i <= sampled; i++) {
    dropped += fj_sieve_drops(sieve, fj_column_value(keys, keys->rows - i));
  }
  return dropped * narrow_row_cost(scanner) > sampled * SIEVE_COST || sieve->context->debug.sieve;
}

static bool narrow_by_sieve(FjReader *large, FjReader *small, uint32_t condition) {
  FjScanner *scanner = &large->scanner;
  const FjPlan *plan = scanner->plan;
  const FjConditionPlan *planned = &plan->conditions[condition];
  const uint32_t field = narrow_key_field(scanner, condition);
  if (field == FJ_NO_FIELD || planned->conversion.collation != FJ_COLLATE_BINARY ||
      !narrow_sieve_is_promising(large, small)) {
    return false;
  }
  const uint32_t *keys = planned->term->columns;
  const bool anti = !narrow_may_drop_unmatched(&plan->description->rules, scanner->side);
  FjSieve *sieve = fj_sieve_new(&plan->call->context,
                                &small->ahead.columns[keys[small->scanner.side]], field, anti);
  if (!sieve || !narrow_sieve_pays(sieve, scanner, &large->ahead.columns[keys[scanner->side]])) {
    fj_sieve_free(sieve);
    return false;
  }
  fj_reader_restart(large);
  scanner->sieve = sieve;
  return true;
}

static bool narrow_by_keys(FjNarrowing *narrowing, FjReader *large, FjReader *small) {
  const FjScanner *scanner = &large->scanner;
  const FjDescription *description = scanner->plan->description;
  const bool unmatched = narrow_may_drop_unmatched(&description->rules, scanner->side);
  if (!narrow_may_filter(scanner) || scanner->rowids ||
      !(unmatched || narrow_may_drop_matched(description, scanner->side))) {
    return false;
  }
  for (uint32_t c = 0; c < description->condition_count; c++) {
    if (narrow_key_field(scanner, c) == FJ_NO_FIELD) continue;
    if (fj_reader_peek(large, FIRST_LOOK) && !description->debug.sieve) return false;
    if (unmatched && fj_scanner_source(scanner)->rowid &&
        fj_lookup_keys(large, small, c, &narrowing->rowids)) {
      return true;
    }
  }
  for (uint32_t c = 0; c < description->condition_count; c++) {
    if (narrow_by_sieve(large, small, c)) return true;
  }
  return false;
}

bool fj_narrow(FjNarrowing narrowings[2], FjReader readers[2], const FjConstraint *constraints,
               uint32_t count) {
  const FjPlan *plan = readers[FJ_LEFT].scanner.plan;
  const FjSide probe = plan->description->rules.order;
  const FjSide build = fj_other_side(probe);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && !rules_check(&plan->description->rules); side++) {
    fj_narrow_by_constraints(&narrowings[side], &readers[side], constraints, count);
  }
  if (!narrow_by_keys(&narrowings[build], &readers[build], &readers[probe])) {
    narrow_by_keys(&narrowings[probe], &readers[probe], &readers[build]);
  }
  return fj_ok(&plan->call->context);
}

void fj_narrow_free(const FjContext *context, FjNarrowing *narrowing) {
  for (uint32_t r = 0; r < narrowing->restriction_count; r++) {
    sqlite3_value_free(narrowing->restrictions[r].value);
  }
  fj_column_free(context, &narrowing->rowids);
}
