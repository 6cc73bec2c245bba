#include "src/index/partner_lists.h"

/* An item for each position that a build row stands for, in the order of positions and then rows. A
** left row stands for those in its list, and a right row for its own. */
typedef struct ListIndex {
  FjIndex base;
  FjItem *items;
  uint32_t count;
} ListIndex;

typedef struct ListCursor {
  FjIndexCursor base;
  uint32_t found_row, found_count; /* the probe row whose candidates `found` has */
  uint32_t found[];
} ListCursor;

uint32_t fj_partner_lists_append(FjContext *context, FjColumn *lists, const FjPairs *pairs,
                                 uint32_t *rows) {
  const uint32_t *left = pairs->rows[FJ_LEFT], *right = pairs->rows[FJ_RIGHT];
  FjListedPartner *listed = fj_alloc(context, pairs->count, sizeof *listed);
  uint32_t count = 0;
  for (uint32_t first = 0, end = 0; first < pairs->count && fj_ok(context); first = end) {
    for (; end < pairs->count && left[end] == left[first]; end++) {
      if (right[end] == FJ_NO_ROW) continue;
      listed[end] = (FjListedPartner){fj_batch_position(pairs->batches[FJ_RIGHT], right[end]),
                                      pairs->ranks ? pairs->ranks[end] : 1};
    }
    const FjValue list = {FJ_BLOB, (end - first) * (uint32_t)sizeof *listed,
                          .bytes = (const uint8_t *)&listed[first]};
    fj_column_append(context, lists, right[first] == FJ_NO_ROW ? fj_null() : list);
    rows[count++] = left[first];
  }
  fj_free(context, listed);
  return count;
}

static uint32_t list_length(FjValue value) {
  return value.type == FJ_BLOB ? value.size / (uint32_t)sizeof(FjListedPartner)
                               : value.type == FJ_INTEGER;
}

static uint32_t list_position(FjValue value, uint32_t i) {
  if (value.type == FJ_INTEGER) return (uint32_t)value.integer;
  return ((const FjListedPartner *)value.bytes)[i].position;
}

uint32_t fj_partner_list_rank(FjValue list, uint32_t position) {
  uint32_t low = 0;
  for (uint32_t high = list_length(list) - 1; low < high;) {
    const uint32_t middle = (low + high) / 2;
    const bool before = list_position(list, middle) < position;
    low = before ? middle + 1 : low;
    high = before ? high : middle;
  }
  assert(list.type == FJ_BLOB && list_position(list, low) == position);
  return ((const FjListedPartner *)list.bytes)[low].rank;
}

static bool list_build(FjIndex *base) {
  ListIndex *index = (ListIndex *)base;
  FjContext *context = base->context;
  const FjColumn *column = &base->batch->columns[base->terms->columns[base->side]];
  const uint32_t rows = base->batch->rows;
  size_t count = 0;
  fj_count_path(context, FJ_PATH_PARTNER_LISTS);
  base->has_stretches = false;
  for (uint32_t row = 0; row < rows; row++) count += list_length(fj_column_value(column, row));
  index->items = fj_alloc(context, count + 1, sizeof *index->items);
  for (uint32_t row = 0; row < rows && fj_tick(context, 0, 1); row++) {
    const FjValue value = fj_column_value(column, row);
    for (uint32_t i = 0; i < list_length(value); i++) {
      index->items[index->count++] = (FjItem){list_position(value, i), row};
    }
  }
  return fj_ok(context) && fj_sort(context, index->items, index->count);
}

static void list_free(FjIndex *base) {
  fj_free(base->context, ((ListIndex *)base)->items);
}

/* A build row is a probe row's candidate at most once. */
static size_t list_cursor_size(const FjIndex *base) {
  return sizeof(ListCursor) + (size_t)base->batch->rows * sizeof(uint32_t);
}

static void list_seek(FjIndexCursor *base) {
  ((ListCursor *)base)->found_row = FJ_NO_ROW;
}

static uint32_t list_first_item(const ListIndex *index, uint32_t position) {
  const FjItem *items = index->items;
  /* A whole right side has each position at that place. */
  if (index->base.side == FJ_RIGHT && position < index->count && items[position].key == position) {
    return position;
  }
  uint32_t low = 0;
  for (uint32_t high = index->count; low < high;) {
    const uint32_t middle = (low + high) / 2;
    const bool before = items[middle].key < position;
    low = before ? middle + 1 : low;
    high = before ? high : middle;
  }
  return low;
}

static void list_find(ListCursor *cursor, uint32_t row) {
  if (cursor->found_row == row) return;
  const ListIndex *index = (const ListIndex *)cursor->base.index;
  const uint32_t column = index->base.terms->columns[index->base.spec.side];
  const FjValue value = fj_column_value(&cursor->base.probe->columns[column], row);
  cursor->found_row = row;
  cursor->found_count = 0;
  for (uint32_t i = 0; i < list_length(value); i++) {
    const uint32_t position = list_position(value, i);
    for (uint32_t at = list_first_item(index, position);
         at < index->count && index->items[at].key == position; at++) {
      cursor->found[cursor->found_count++] = index->items[at].row;
    }
  }
}

static void list_list(const FjContext *context, FjListing *listing) {
  (void)context;
  ListCursor *cursor = (ListCursor *)listing->cursor;
  while (fj_listing_wants_more(listing)) {
    list_find(cursor, listing->row);
    fj_listing_take(listing, cursor->found, cursor->found_count);
  }
}

static uint32_t list_rank(FjIndexCursor *base, uint32_t from, uint32_t to, bool descending,
                          uint32_t most, FjCandidates *found) {
  (void)to;
  ListCursor *cursor = (ListCursor *)base;
  list_find(cursor, base->first + from);
  found[from] = fj_candidates_between(cursor->found, 0, cursor->found_count, descending, most);
  return from + 1;
}

const FjIndexMethods fj_partner_list_methods = {"list of partners", sizeof(ListIndex), list_build,
                                                list_free,          list_cursor_size,  list_seek,
                                                list_list,          .rank = list_rank};
