/* Columns, batches, blocks and the row store: what is read back is what was put in. */
#include "src/storage/block.h"
#include "src/storage/row_store.h"
#include "test/unit/unit.h"

enum { MOST_ROWS = 600, COLUMNS = 3, WIDTH = COLUMNS + FJ_ENGINE_COLUMNS, APPENDS = 4 };

static uint32_t padded_rows, narrow_blocks, wide_blocks, cut_batches;
static uint32_t stores_in_files, stores_in_resident_blocks, stores_in_tails, borrowed_spills;

static UnitValues any_values(void) {
  static const FjTypeSet types[] = {FJ_INTEGER, FJ_INTEGER,
                                    FJ_NULL,    FJ_REAL | FJ_NULL,
                                    FJ_TEXT,    FJ_NULL | FJ_NUMBERS | FJ_STRINGS | FJ_INSTANT};
  static const char *const prefixes[] = {"", "seven b", "a prefix of 26 bytes, and "};
  UnitValues values = {.types = UNIT_PICK(types)};
  values.spread = 1U << unit_below(32);
  values.extremes = unit_one_in(2);
  values.prefix = UNIT_PICK(prefixes);
  return values;
}

/* The last of the source's columns is sometimes left empty. */
static FjBatch make_batch(FjContext *context) {
  FjBatch batch;
  fj_batch_init(context, &batch, WIDTH);
  batch.rows = 1 + unit_size(MOST_ROWS - 1);
  batch.first = unit_below(1000);
  const uint32_t filled = COLUMNS - unit_one_in(3);
  for (uint32_t c = 0; c < filled; c++) unit_fill(&batch.columns[c], batch.rows, any_values());
  return batch;
}

static uint32_t pick_rows(const FjBatch *batch, uint32_t *rows) {
  const uint32_t count = unit_size(MOST_ROWS);
  const bool pads = unit_one_in(2);
  for (uint32_t i = 0; i < count; i++) {
    rows[i] = pads && unit_one_in(4) ? FJ_NO_ROW : unit_below(batch->rows);
    padded_rows += rows[i] == FJ_NO_ROW;
  }
  return count;
}

static bool same_row(const FjBatch *copy, uint32_t row, const FjBatch *source, uint32_t from) {
  bool same = true;
  for (uint32_t c = 0; c < COLUMNS; c++) {
    const FjColumn *column = &copy->columns[c];
    if (source->columns[c].rows == 0 || column->rows != copy->rows) {
      same &= column->rows == 0 && source->columns[c].rows == 0;
      continue;
    }
    const FjValue value =
        from == FJ_NO_ROW ? fj_null() : fj_column_value(&source->columns[c], from);
    same &= unit_same(fj_column_value(column, row), value) && fj_is(value, column->seen);
  }
  return same;
}

/* The random numbers are drawn twice, so the expected values never pass through a column. */
static void check_column(void) {
  FjContext *context = unit_begin("");
  const UnitValues values = any_values();
  const uint32_t count = unit_size(MOST_ROWS);
  FjColumn column = {0}, empty = {0};
  const uint64_t start = unit.random;
  unit_fill(&column, count, values);
  fj_column_open_rows(context, &column, count);
  for (uint32_t i = count; i-- > 0;) fj_column_set(context, &column, count + i, unit_value(values));
  fj_column_gather(context, &column, &empty, NULL, 1);
  unit.random = start;
  for (uint32_t i = 0; i <= 2 * count; i++) {
    const uint32_t row = i < count || i == 2 * count ? i : 3 * count - 1 - i;
    const FjValue value = i < 2 * count ? unit_value(values) : fj_null();
    CHECK(unit_same(fj_column_value(&column, row), value) && fj_is(value, column.seen),
          "row %u has changed", row);
    if (!fj_is(value, FJ_STRINGS)) continue;
    CHECK(fj_column_is_terminated(&column, row) == !memchr(value.bytes, 0, value.size),
          "row %u is wrongly terminated", row);
  }
  fj_column_free(context, &column);
  unit_end(FJ_OK);
}

static void check_rows_within(const FjBatch *batch, const uint32_t *rows, uint32_t count) {
  const uint64_t limit = unit_size(MOST_ROWS * 100);
  uint32_t expected = 0;
  for (uint64_t used = 0; expected < count && used <= limit; expected++) {
    used += WIDTH * FJ_BYTES_PER_VALUE;
    for (uint32_t c = 0; c < COLUMNS && rows[expected] != FJ_NO_ROW; c++) {
      const FjColumn *column = &batch->columns[c];
      if (column->rows > 0) used += fj_column_value(column, rows[expected]).size;
    }
  }
  CHECK(fj_batch_rows_within(batch, rows, count, limit) == expected, "%u rows fit", expected);
  cut_batches += expected < count;
}

static void check_batch(void) {
  static const bool wanted[WIDTH] = {true, true, true, true};
  FjContext *context = unit_begin("");
  FjBatch source = make_batch(context), copy;
  uint32_t rows[MOST_ROWS];
  const uint32_t count = pick_rows(&source, rows), half = count / 2;
  fj_batch_init(context, &copy, WIDTH);
  fj_batch_gather(context, &copy, &source, rows, half, wanted);
  fj_batch_gather(context, &copy, &source, rows + half, count - half, wanted);
  CHECK(copy.rows == count, "%u rows are gathered, not %u", copy.rows, count);
  for (uint32_t i = 0; i < count; i++) {
    const FjValue position = rows[i] == FJ_NO_ROW ? fj_null() : fj_integer(source.first + rows[i]);
    CHECK(same_row(&copy, i, &source, rows[i]), "gathered row %u differs", i);
    CHECK(unit_same(fj_column_value(&copy.columns[fj_position_column(&copy)], i), position),
          "gathered row %u has the wrong position", i);
  }
  check_rows_within(&source, rows, count);
  fj_batch_free(context, &copy);
  fj_batch_free(context, &source);
  unit_end(FJ_OK);
}

static void check_block(void) {
  FjContext *context = unit_begin("");
  FjBatch source = make_batch(context);
  const size_t room = fj_block_room(&source);
  uint8_t *buffer = fj_alloc(context, room, 1);
  const size_t size = fj_block_write(&source, buffer);
  memmove(buffer + room - size, buffer, size);
  FjColumn columns[WIDTH];
  FjBatch copy = {.columns = columns, .width = WIDTH};
  fj_block_read(&copy, source.rows, buffer, room, size);
  for (uint32_t row = 0; row < source.rows; row++) {
    CHECK(same_row(&copy, row, &source, row), "row %u of a block differs", row);
  }
  narrow_blocks += size < room;
  wide_blocks += size == room;
  fj_free(context, buffer);
  fj_batch_free(context, &source);
  unit_end(FJ_OK);
}

/* Row i of the store must be row rows[i] of the source, with rows[i] as its note if `noted`. */
static void check_scan(const FjRowStore *store, const FjBatch *source, const uint32_t *rows,
                       uint32_t count, bool noted) {
  FjRowScan scan;
  fj_row_scan_init(&scan, store);
  CHECK(fj_row_store_rows(store) == count, "the store does not have %u rows", count);
  for (uint32_t turn = 0; turn < 2; turn++, fj_row_scan_rewind(&scan)) {
    const uint32_t most = turn ? UINT32_MAX : 1 + unit_size(100);
    uint32_t done = 0;
    for (const FjBatch *batch = NULL; (batch = fj_row_scan_next(&scan, most));) {
      CHECK(batch->first == done && batch->rows <= most, "a batch has the wrong extent");
      for (uint32_t i = 0; i < batch->rows && done < count; i++, done++) {
        CHECK(same_row(batch, i, source, rows[done]), "stored row %u differs", done);
        CHECK(!noted || batch->columns[fj_note_column(batch)].cells[i].integer == rows[done],
              "stored row %u has the wrong note", done);
      }
    }
    CHECK(done == count, "a scan gives %u rows of %u", done, count);
  }
  fj_row_scan_free(&scan);
}

/* Two stores take turns to append to one file, and a third borrows its rows. */
static void check_row_stores(const char *switches) {
  static uint32_t rows[2][APPENDS * MOST_ROWS];
  FjContext *context = unit_begin(switches);
  unit.forbids_files = unit_one_in(3);
  context->memory = 1U << (16 + unit_below(8));
  FjBatch source = make_batch(context);
  FjFile file = {0};
  FjRowStore stores[3];
  uint32_t counts[2] = {0};
  for (uint32_t s = 0; s < 3; s++) {
    fj_row_store_init(context, &stores[s], &file, WIDTH, 1U << (9 + unit_below(10)));
  }
  for (uint32_t turn = 0; turn < 2 * APPENDS; turn++) {
    uint32_t *added = rows[turn % 2] + counts[turn % 2];
    const uint32_t count = pick_rows(&source, added);
    fj_row_store_append(&stores[turn % 2], &source, added, count, NULL, added);
    counts[turn % 2] += count;
    CHECK(fj_batch_bytes(&stores[turn % 2].tail) <= stores[turn % 2].memory, "a tail is too large");
  }
  for (uint32_t s = 0; s < 2; s++) check_scan(&stores[s], &source, rows[s], counts[s], true);
  const bool spilled = stores[0].block_count + stores[1].block_count > 0;
  CHECK(unit_took(FJ_PATH_TEMP_FILE) == (spilled && !unit.forbids_files), "the file is misused");
  stores_in_files += unit_took(FJ_PATH_TEMP_FILE);
  stores_in_resident_blocks += spilled && unit.forbids_files;
  stores_in_tails += !spilled;
  fj_row_store_borrow(&stores[2], source.columns, COLUMNS);
  if (unit_one_in(2)) fj_row_store_spill(&stores[2]);
  borrowed_spills += stores[2].block_count > 1;
  for (uint32_t row = 0; row < source.rows; row++) rows[0][row] = row;
  check_scan(&stores[2], &source, rows[0], source.rows, false);
  for (uint32_t s = 0; s < 3; s++) fj_row_store_free(&stores[s]);
  fj_file_close(context, &file);
  fj_batch_free(context, &source);
  unit_end(FJ_OK);
}

int main(void) {
  for (uint32_t round = 0; round < 200; round++) {
    check_column();
    check_batch();
    check_block();
    if (round % 2) check_row_stores(unit_one_in(2) ? "" : "spill");
  }
  CHECK_FLOOR(padded_rows, 5000);
  CHECK_FLOOR(cut_batches, 30);
  CHECK_FLOOR(narrow_blocks, 40);
  CHECK_FLOOR(wide_blocks, 60);
  CHECK_FLOOR(stores_in_files, 40);
  CHECK_FLOOR(stores_in_resident_blocks, 8);
  CHECK_FLOOR(stores_in_tails, 10);
  CHECK_FLOOR(borrowed_spills, 8);
  return unit_status();
}
