#include "ext/vtab/order.h"

FjOrder fj_order_of(const FjBoundJoin *join) {
  const FjRules *rules = &join->rules;
  const bool pairs = rules->yield == FJ_YIELD_PAIRS;
  FjOrder order = {0};
  /* Those rows come last, though NULL sorts first. */
  if (pairs && rules->keep_unmatched[fj_other_side(rules->order)]) return order;
  order.by_rowid = !pairs || rules->order == FJ_LEFT;
  for (FjSide side = rules->order; order.count < 2; side = fj_other_side(side)) {
    const FjBoundSource *source = &join->sources[side];
    uint32_t o = 0;
    while (o < join->output_count && (join->outputs[o].kind != FJ_OUTPUT_ROWID ||
                                      join->outputs[o].from[side] == FJ_NO_FIELD)) {
      o++;
    }
    if (o == join->output_count || !source->rowid || source->kind == FJ_SOURCE_VIRTUAL) {
      break;
    }
    order.outputs[order.count++] = o;
  }
  return order;
}

bool fj_order_satisfies(const FjOrder *order, const sqlite3_index_info *info) {
  for (uint32_t i = 0; i < (uint32_t)info->nOrderBy; i++) {
    const struct sqlite3_index_orderby *term = &info->aOrderBy[i];
    if (term->desc) return false;
    if (term->iColumn < 0) return order->by_rowid;
    if (i >= order->count || order->outputs[i] != (uint32_t)term->iColumn) return false;
  }
  return info->nOrderBy > 0;
}
