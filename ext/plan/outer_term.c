#include "ext/plan/outer_term.h"

#include <string.h>

#include "ext/common/collation.h"
#include "src/expr/match.h"
#include "src/storage/value.h"

/* The outer query's other operand may have an affinity that a parameter lacks. That changes nothing
** for a numeric column or a blob, nor for text that is literal or plainly not a number. */
bool fj_constraint_is_portable(const FjOuterTerm *constraint, FjAffinity affinity) {
  const int type = sqlite3_value_type(constraint->value);
  if (affinity >= FJ_AFFINITY_NUMERIC || type == SQLITE_BLOB || type == SQLITE_NULL) return true;
  if (type != SQLITE_TEXT) return false;
  const char *text = (const char *)sqlite3_value_text(constraint->value);
  return constraint->origin != FJ_ORIGIN_COMPUTED ||
         (constraint->comparison == FJ_EQ && text &&
          text[strspn(text, "0123456789+-.eE \t\n\v\f\r")]);
}

bool fj_pair_test_init(FjCall *call, FjPairTest *test, const FjOuterTerm *constraint,
                       FjAffinity affinity) {
  if (!fj_constraint_is_portable(constraint, affinity)) return false;
  const FjValue value = fj_value_of(constraint->value);
  if (fj_is(value, FJ_STRINGS) && !value.bytes) return fj_fail_memory(&call->context);
  *test = (FjPairTest){constraint->comparison,
                       .compared = affinity >= FJ_AFFINITY_NUMERIC ? FJ_NUMBERS : FJ_TEXT};
  const bool bytewise =
      value.type != FJ_TEXT ||
      fj_collation_named(call, constraint->collation, constraint->comparison) == FJ_COLLATE_BINARY;
  if (!fj_is(value, test->compared) || !bytewise) return false;
  if (fj_column_append(&call->context, &test->value, value)) return true;
  fj_column_free(&call->context, &test->value);
  return false;
}

FJ_INLINE int32_t constraint_order(FjValue a, FjValue b) {
  const int32_t order = fj_compare(a, b);
  return FJ_SIGN_OF_DIFFERENCE(order, 0);
}

uint32_t fj_pair_test_apply(const FjPairTest *test, const FjPairs *pairs, FjSide side,
                            uint32_t column, uint32_t *const kept[2]) {
  const FjColumn *from = &pairs->batches[side]->columns[column];
  const FjValue bound = fj_column_value(&test->value, 0);
  const bool passes[] = {fj_holds(test->comparison, -1), fj_holds(test->comparison, 0),
                         fj_holds(test->comparison, 1)};
  uint32_t count = 0;
  for (uint32_t first = 0; first < pairs->count; first += FJ_BLOCK) {
    const uint32_t rows = FJ_MIN(FJ_BLOCK, pairs->count - first);
    FjCell cells[FJ_BLOCK];
    uint8_t types[FJ_BLOCK];
    fj_column_gather_cells(cells, types, from, pairs->rows[side] + first, rows);
    for (uint32_t i = 0; i < rows; i++) {
      const FjValue value = fj_cell_value(types[i], cells[i], from->bytes);
      kept[FJ_LEFT][count] = pairs->rows[FJ_LEFT][first + i];
      kept[FJ_RIGHT][count] = pairs->rows[FJ_RIGHT][first + i];
      count += fj_is(value, test->compared) ? passes[1 + constraint_order(value, bound)]
                                            : value.type != FJ_NULL;
    }
  }
  return count;
}
