#include "src/exec/group_table.h"

#include "src/index/interner.h"
#include "src/storage/portions.h"

enum { MOST_GROUP_TABLE_BYTES = 1 << 29, FORCED_GROUPS = 4 };

struct FjGroupTable {
  FjContext *context;
  const uint32_t *keys;
  FjPortions input;
  FjRowInterner interner;
  FjAccumulators *accumulators;
  FjAggregateSpec merging;
  FjStreamAggregate *partials;
  uint32_t width; /* of the output */
  FjSelection *selections;
  uint32_t *numbers;
  size_t capacity;
  uint32_t groups, given;
  bool ended; /* the input has */
};

FjGroupTable *fj_group_table_open(FjContext *context, FjStream input, const uint32_t *keys,
                                  uint32_t key_count, const FjAggregateSpec *spec) {
  FjGroupTable *table = fj_alloc(context, 1, sizeof *table);
  if (!table) return NULL;
  *table = (FjGroupTable){context, keys, .width = key_count};
  /* A key is copied only once, however many rows have it. */
  if (fj_portions_init(context, &table->input, input))
    fj_aggregates_flag_copied(spec, table->input.copied);
  fj_count_path(context, FJ_PATH_GROUP_TABLE);
  fj_row_interner_init(context, &table->interner, key_count);
  table->accumulators = fj_accumulators_open(context, spec);
  table->partials = fj_alloc(context, spec->count + 1, sizeof *table->partials);
  for (uint32_t a = 0; table->partials && a < spec->count; a++) {
    const FjAggregate of = spec->aggregates[a].of;
    const uint32_t column = table->width++, key = of.key == of.column ? column : table->width++;
    table->partials[a] = (FjStreamAggregate){{of.kind, column, key}, true};
  }
  table->merging = (FjAggregateSpec){table->partials, spec->count, FJ_NO_COLUMN};
  table->selections = fj_alloc(context, table->width, sizeof *table->selections);
  return table;
}

static void table_free_groups(FjGroupTable *table) {
  fj_row_interner_free(table->context, &table->interner);
  fj_accumulators_close(table->accumulators);
  table->accumulators = NULL;
}

void fj_group_table_close(FjGroupTable *table) {
  if (!table) return;
  const FjContext *context = table->context;
  table_free_groups(table);
  fj_portions_free(&table->input);
  fj_free(context, table->partials);
  fj_free(context, table->selections);
  fj_free(context, table->numbers);
  fj_free(context, table);
}

static bool table_reserve_numbers(FjGroupTable *table, size_t count) {
  if (count > table->capacity &&
      fj_resize(table->context, &table->numbers, count, sizeof *table->numbers)) {
    table->capacity = count;
  }
  return fj_ok(table->context);
}

static bool table_add(FjGroupTable *table, const FjSelection *from, uint32_t count) {
  for (uint32_t k = 0; k < table->interner.width; k++) table->selections[k] = from[table->keys[k]];
  if (!table_reserve_numbers(table, 2 * (size_t)count) ||
      !fj_intern_rows(table->context, &table->interner, table->selections, count, table->numbers)) {
    return false;
  }
  table->groups = fj_row_interner_rows(&table->interner);
  return fj_accumulators_grow(table->accumulators, table->groups) &&
         fj_accumulators_add(table->accumulators, from, table->numbers, count, false);
}

static bool table_is_full(const FjGroupTable *table) {
  FjContext *context = table->context;
  if (context->tuning.spill == FJ_ALWAYS && table->groups >= FORCED_GROUPS) return true;
  const uint64_t bytes =
      fj_row_interner_bytes(&table->interner) + fj_accumulators_bytes(table->accumulators);
  return bytes > MOST_GROUP_TABLE_BYTES ||
         (bytes > fj_budget(context, FJ_SHARE_GROUPS) && fj_may_use_files(context));
}

/* Empties the table, and takes rows until it is full or there are no more. */
static bool table_fill(FjGroupTable *table) {
  FjContext *context = table->context;
  fj_row_interner_clear(context, &table->interner);
  fj_accumulators_drop(table->accumulators, table->groups);
  table->groups = table->given = 0;
  while (fj_ok(context) && !table->ended && (table->groups == 0 || !table_is_full(table))) {
    const FjSelection *from = NULL;
    const uint32_t count = fj_portions_next(&table->input, &from);
    table->ended = count == 0;
    if (count > 0) table_add(table, from, count);
  }
  fj_accumulators_settle(table->accumulators);
  if (!table->ended) fj_count_path(context, FJ_PATH_GROUP_FLUSH);
  return fj_ok(context);
}

static uint32_t table_next(void *state, const FjSelection **selections) {
  FjGroupTable *table = state;
  const uint32_t key_count = table->interner.width;
  if (table->given == table->groups && !table->ended && !table_fill(table)) return 0;
  const uint32_t count =
      FJ_MIN(table->groups - table->given, fj_most_stream_rows(table->context, table->width));
  if (count == 0) table_free_groups(table);
  if (count == 0 || !table_reserve_numbers(table, (size_t)count * (key_count + 1))) return 0;
  uint32_t *rows = table->numbers;
  for (uint32_t i = 0; i < count; i++) rows[i] = table->given + i;
  fj_row_interner_select(&table->interner, table->given, count, rows + count, table->selections);
  for (uint32_t a = 0; a < table->merging.count; a++) {
    const FjAggregate of = table->partials[a].of;
    table->selections[of.key] =
        (FjSelection){fj_accumulators_partials(table->accumulators, a, true), .rows = rows};
    table->selections[of.column] =
        (FjSelection){fj_accumulators_partials(table->accumulators, a, false), .rows = rows};
  }
  table->given += count;
  *selections = table->selections;
  return count;
}

FjStream fj_group_table_stream(FjGroupTable *table) {
  return (FjStream){table->width, table_next, .state = table};
}

const FjAggregateSpec *fj_group_table_spec(const FjGroupTable *table) {
  return &table->merging;
}
