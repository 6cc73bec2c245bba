#include "ext/exec/pushdown.h"

#include "ext/exec/index_lookup.h"
#include "src/storage/value.h"

enum {
  FIRST_LOOK = 64,    /* a table with fewer rows is not worth narrowing */
  SEMIJOIN_SHARE = 4, /* nor one that is less than this many times the other side */
  MOST_SAMPLED = 1024,
  /* Costs for a row, where reading one value is 1. */
  SEMIJOIN_COST = 2,
  BUILD_COST = 2
};

static bool pushdown_may_filter(const FjScanner *scanner) {
  return fj_scanner_source(scanner)->kind == FJ_SOURCE_TABLE &&
         scanner->plan->call->context.tuning.pushdown != FJ_NEVER;
}

static bool rules_check(const FjRules *rules) {
  return rules->at_most_one[FJ_LEFT] || rules->at_most_one[FJ_RIGHT] ||
         rules->at_least_one[FJ_LEFT] || rules->at_least_one[FJ_RIGHT];
}

/* Narrowing must not be what takes a statement past a limit. Each restriction adds a parameter and
** a level to the scan's condition, and the sieve has a parameter too. */
static uint32_t pushdown_most_filters(sqlite3 *db) {
  enum { DEPTH_OF_THE_REST = 8 };
  const int depth = sqlite3_limit(db, SQLITE_LIMIT_EXPR_DEPTH, -1);
  int most = sqlite3_limit(db, SQLITE_LIMIT_VARIABLE_NUMBER, -1) - 1;
  if (depth > 0) most = FJ_MIN(most, depth - DEPTH_OF_THE_REST);
  return (uint32_t)FJ_MAX(most, 0);
}

/* A pattern's matches are inside its prefix's range only if text is ordered by its UTF-8 bytes. */
static bool pushdown_prefix_holds(FjCall *call, const FjOuterTerm *bound) {
  return fj_collation_named(call, "BINARY", FJ_LT) == FJ_COLLATE_BINARY &&
         fj_collation_named(call, bound->collation, FJ_EQ) != FJ_COLLATE_CUSTOM;
}

void fj_pushdown_by_constraints(FjPushdown *pushdown, FjReader *reader,
                                const FjOuterTerm *constraints, uint32_t count) {
  FjScanner *scanner = &reader->scanner;
  FjPlan *plan = scanner->plan;
  const FjSide side = scanner->side;
  const FjBoundJoin *join = plan->join;
  const FjRules *rules = &join->rules;
  const FjSide other = fj_other_side(side);
  /* Dropping a row must not change which of this side's rows the other side chooses. */
  const bool chosen_from = rules->mult[other] != FJ_MULT_ALL || (side == FJ_RIGHT && join->as_of);
  if (count == 0 || !pushdown_may_filter(scanner) || chosen_from || scanner->finished) return;
  pushdown->filters = fj_arena_alloc(&plan->arena, count, sizeof *pushdown->filters);
  const uint32_t most = pushdown_most_filters(plan->call->db);
  for (uint32_t c = 0; pushdown->filters && c < count; c++) {
    const FjOuterTerm *constraint = &constraints[c];
    const bool in_prefix = constraint->origin == FJ_ORIGIN_PREFIX;
    const bool opens_prefix = in_prefix && constraint->comparison == FJ_GE;
    if (pushdown->filter_count + opens_prefix >= most) break;
    if (constraint->output == FJ_NO_FIELD) continue;
    const FjOutput *output = &join->outputs[constraint->output];
    const uint32_t field = output->from[side];
    /* A merged key is the left value unless the row is right-only. */
    const bool merged = output->from[other] != FJ_NO_FIELD;
    if (field == FJ_NO_FIELD || (merged && (side == FJ_RIGHT || rules->keep_unmatched[FJ_RIGHT])) ||
        !fj_constraint_is_portable(constraint, output->field.affinity) ||
        (opens_prefix && !pushdown_prefix_holds(plan->call, constraint))) {
      c += opens_prefix; /* the upper bound goes with it */
      continue;
    }
    sqlite3_value *value = sqlite3_value_dup(constraint->value);
    if (!value) fj_fail_memory(&plan->call->context);
    pushdown->filters[pushdown->filter_count++] =
        (FjScanFilter){field, constraint->comparison, constraint->collation, value, in_prefix};
  }
  scanner->filters = pushdown->filters;
  scanner->filter_count = pushdown->filter_count;
  if (scanner->filter_count == 0) return;
  fj_reader_restart(reader);
  if (fj_scanner_source(scanner)->rowid && !scanner->rowids && !scanner->semijoin) {
    fj_lookup_filters(reader, &pushdown->rowids);
  }
}

/* Whether rows of this side that have no partner can be left unread. */
static bool pushdown_may_drop_unmatched(const FjRules *rules, FjSide side) {
  const bool returned = rules->yield == FJ_YIELD_PAIRS
                            ? rules->keep_unmatched[side]
                            : rules->yield == FJ_YIELD_ANTI && rules->order == side;
  return !returned && !rules->at_least_one[side];
}

/* Whether one equality alone settles which rows of this side an anti join returns. */
static bool pushdown_may_drop_matched(const FjBoundJoin *join, FjSide side) {
  const FjRules *rules = &join->rules;
  return rules->yield == FJ_YIELD_ANTI && rules->order == side && join->condition_count == 1 &&
         rules->mult[fj_other_side(side)] == FJ_MULT_ALL && !rules_check(rules);
}

/* The field that the condition equates, as it is stored, with the other side; or FJ_NO_FIELD. */
static uint32_t pushdown_key_field(const FjScanner *scanner, uint32_t condition) {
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
static uint32_t pushdown_row_cost(const FjScanner *scanner) {
  const bool build = scanner->side != scanner->plan->join->rules.order;
  return scanner->direct + (build ? BUILD_COST : 0);
}

/* Reads all of the small side if it is small enough. A table without rowids tells no size, and is
** taken to be large if the other side has to be read anyway. */
static bool pushdown_outweighs(FjReader *large, FjReader *small) {
  if (fj_reader_peek(small, FIRST_LOOK / SEMIJOIN_SHARE)) return true;
  const bool probe = large->scanner.side == large->scanner.plan->join->rules.order;
  const uint32_t size = fj_scanner_source_size(&large->scanner);
  const uint32_t most = (size == 0 && probe ? FJ_MAX_ROWS : size) / SEMIJOIN_SHARE;
  const uint32_t fitting =
      (uint32_t)(fj_most_batch_bytes(&large->scanner.plan->call->context) /
                 ((uint64_t)(small->ahead.width - FJ_ENGINE_COLUMNS) * FJ_BYTES_PER_VALUE));
  return fj_scanner_estimate(&small->scanner) <= FJ_MIN(most, fitting) &&
         fj_reader_peek(small, most);
}

/* Whether a sieve may pay, after reading all of the small side and a sample of the large. */
static bool pushdown_semijoin_is_promising(FjReader *large, FjReader *small) {
  const FjBoundJoin *join = large->scanner.plan->join;
  if ((fj_tuning(join->debug).semijoin == FJ_ALWAYS)) return fj_reader_peek(small, UINT32_MAX);
  /* The first rows of an ordered table may be just those that match, so the sample comes after as
  ** many. A streamed side may be under a LIMIT, and is not read so far. */
  const bool probe = large->scanner.side == join->rules.order;
  return pushdown_row_cost(&large->scanner) > SEMIJOIN_COST && pushdown_outweighs(large, small) &&
         !fj_reader_peek(large, probe ? 0 : small->ahead.rows * 2);
}

static bool pushdown_semijoin_pays(const FjSemijoinFilter *semijoin, const FjScanner *scanner,
                                   const FjColumn *keys) {
  const uint32_t sampled = FJ_MIN(keys->rows, MOST_SAMPLED);
  uint32_t dropped = 0;
  for (uint32_t i = 1; i <= sampled; i++) {
    dropped += fj_semijoin_drops(semijoin, fj_column_value(keys, keys->rows - i));
  }
  return dropped * pushdown_row_cost(scanner) > sampled * SEMIJOIN_COST ||
         semijoin->context->tuning.semijoin == FJ_ALWAYS;
}

static bool pushdown_by_semijoin(FjReader *large, FjReader *small, uint32_t condition) {
  FjScanner *scanner = &large->scanner;
  const FjPlan *plan = scanner->plan;
  const FjConditionPlan *planned = &plan->conditions[condition];
  const uint32_t field = pushdown_key_field(scanner, condition);
  if (field == FJ_NO_FIELD || planned->conversion.collation != FJ_COLLATE_BINARY ||
      !pushdown_semijoin_is_promising(large, small)) {
    return false;
  }
  const uint32_t *keys = planned->term->columns;
  const bool anti = !pushdown_may_drop_unmatched(&plan->join->rules, scanner->side);
  FjSemijoinFilter *semijoin = fj_semijoin_new(
      &plan->call->context, &small->ahead.columns[keys[small->scanner.side]], field, anti);
  if (!semijoin ||
      !pushdown_semijoin_pays(semijoin, scanner, &large->ahead.columns[keys[scanner->side]])) {
    fj_semijoin_free(semijoin);
    return false;
  }
  fj_reader_restart(large);
  scanner->semijoin = semijoin;
  return true;
}

static bool pushdown_by_keys(FjPushdown *pushdown, FjReader *large, FjReader *small) {
  const FjScanner *scanner = &large->scanner;
  const FjBoundJoin *join = scanner->plan->join;
  const bool unmatched = pushdown_may_drop_unmatched(&join->rules, scanner->side);
  if (!pushdown_may_filter(scanner) || scanner->rowids ||
      !(unmatched || pushdown_may_drop_matched(join, scanner->side))) {
    return false;
  }
  for (uint32_t c = 0; c < join->condition_count; c++) {
    if (pushdown_key_field(scanner, c) == FJ_NO_FIELD) continue;
    if (fj_reader_peek(large, FIRST_LOOK) && !(fj_tuning(join->debug).semijoin == FJ_ALWAYS))
      return false;
    if (unmatched && fj_scanner_source(scanner)->rowid &&
        fj_lookup_keys(large, small, c, &pushdown->rowids)) {
      return true;
    }
  }
  for (uint32_t c = 0; c < join->condition_count; c++) {
    if (pushdown_by_semijoin(large, small, c)) return true;
  }
  return false;
}

bool fj_push_down(FjPushdown pushdowns[2], FjReader readers[2], const FjOuterTerm *constraints,
                  uint32_t count) {
  const FjPlan *plan = readers[FJ_LEFT].scanner.plan;
  const FjSide probe = plan->join->rules.order;
  const FjSide build = fj_other_side(probe);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && !rules_check(&plan->join->rules); side++) {
    fj_pushdown_by_constraints(&pushdowns[side], &readers[side], constraints, count);
  }
  if (!pushdown_by_keys(&pushdowns[build], &readers[build], &readers[probe])) {
    pushdown_by_keys(&pushdowns[probe], &readers[probe], &readers[build]);
  }
  return fj_ok(&plan->call->context);
}

void fj_pushdown_free(const FjContext *context, FjPushdown *pushdown) {
  for (uint32_t r = 0; r < pushdown->filter_count; r++) {
    sqlite3_value_free(pushdown->filters[r].value);
  }
  fj_column_free(context, &pushdown->rowids);
}
