/* The order that a join's rows already have, which can spare SQLite a sort. */
#ifndef FJ_ORDER_H
#define FJ_ORDER_H

#include "ext/bind/bound_join.h"

/* Zeroed, it promises nothing. */
typedef struct FjOrder {
  bool by_rowid; /* the result's own */
  uint32_t count;
  uint32_t outputs[2]; /* the sources' rowids, the leading side's first */
} FjOrder;

FjOrder fj_order_of(const FjBoundJoin *join);
/* `order->outputs` must be numbered as the table's columns are. */
bool fj_order_satisfies(const FjOrder *order, const sqlite3_index_info *info);

#endif
