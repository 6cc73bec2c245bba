/* Takes any bytes for an fst file. Reading may fail, but what it gives must be well formed and the
** same whether the rows are read at once, in ranges, one by one or through a scan. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "ext/fjoin.h"
#include "src/base/parallel.h"
#include "src/fst/format.h"
#include "src/fst/scan.h"
#include "src/storage/value.h"

enum { MOST_ROWS = 9000, MOST_COLUMNS = 20, RANGE = 1500, STRIDE = 37 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Stands in for the library's, and agrees with the hash that precedes each header. */
XXH64_hash_t XXH64(const void *input, size_t length, XXH64_hash_t seed) {
  (void)length;
  (void)seed;
  return fst_u64((const uint8_t *)input - sizeof(uint64_t));
}

static void require(bool holds) {
  if (!holds) abort();
}

static void *resize(void *block, uint64_t size) {
  return realloc(block, size);
}

static void check_form(const FjColumn *column, FjType type) {
  FjTypeSet seen = 0;
  for (uint32_t row = 0; row < column->rows; row++) {
    const FjCell cell = column->cells[row];
    seen |= column->types[row];
    if (column->types[row] == FJ_NULL) require(cell.integer == 0);
    if (column->types[row] == FJ_REAL) require(!isnan(cell.real));
    if (column->types[row] == FJ_TEXT) {
      require(column->bytes && (uint64_t)cell.span.offset + cell.span.size <= column->bytes_used);
    }
  }
  require(seen == column->seen && (seen & ~(type | FJ_NULL)) == 0);
}

static void check_rows(const FjColumn *part, const FjColumn *whole, uint64_t first,
                       const uint32_t *offsets) {
  for (uint32_t i = 0; i < part->rows; i++) {
    const uint32_t row = (uint32_t)first + (offsets ? offsets[i] : i);
    require(fj_compare(fj_column_value(part, i), fj_column_value(whole, row)) == 0);
  }
}

static void check_parts(FjContext *context, FjFstFile *file, uint32_t field,
                        const FjColumn *whole) {
  FjColumn parts[2] = {0};
  FjColumn *const columns[] = {&parts[0], &parts[1]};
  const uint32_t twice[] = {field, field};
  for (uint32_t row = 0; row < whole->rows; row += RANGE) {
    require(fj_fst_read(file, row, FJ_MIN(whole->rows - row, RANGE), 2, twice, columns));
  }
  require(parts[1].rows == whole->rows);
  check_rows(&parts[1], whole, 0, NULL);

  uint32_t offsets[2 * (MOST_ROWS / STRIDE + 1)];
  uint32_t count = 0;
  const uint32_t first = whole->rows / 3;
  for (; first + count / 2 * STRIDE < whole->rows; count++) offsets[count] = count / 2 * STRIDE;
  fj_column_clear(&parts[0]);
  require(fj_fst_read_rows(file, first, offsets, count, 1, twice, columns));
  require(parts[0].rows == count);
  check_form(&parts[0], fj_fst_field(file, field).type);
  check_rows(&parts[0], whole, first, offsets);
  for (size_t i = 0; i < FJ_COUNT(parts); i++) fj_column_free(context, &parts[i]);
}

static void check_scan(FjContext *context, FjFstFile *file, uint32_t field, const FjColumn *whole) {
  FjFstTerm term = {field, (FjFstOutcomes)(1 + fj_fst_stamp(file)->size % 7),
                    fj_column_value(whole, whole->rows / 2)};
  uint32_t expected = 0;
  for (uint32_t row = 0; row < whole->rows; row++) {
    const FjValue value = fj_column_value(whole, row);
    expected += value.type != FJ_NULL && fj_fst_term_accepts(&term, value);
  }
  FjFstScan scan = {.context = context, .file = file};
  require(fj_fst_scan_start(&scan, 0, whole->rows, &term, 1));
  while (fj_fst_scan_next(&scan) && scan.count > 0) expected -= scan.count;
  require(fj_ok(context) && expected == 0);
  fj_fst_scan_free(&scan);
}

/* Returns whether the file has that field. A failure sticks, so each gets a context of its own. */
static bool check_field(const char *path, uint32_t field) {
  static const FjHost host = {.resize = resize, .release = free};
  FjContext context;
  fj_context_init(&context, &host);
  context.threads = 1;
  context.tuning.vectors = field % 2 ? FJ_BASELINE_VECTORS : FJ_WIDEST_VECTORS;
  FjFstFile *file = fj_fst_open(&context, path);
  const bool found = file && field < fj_fst_column_count(file);
  FjColumn whole = {0};
  if (found &&
      fj_fst_read(file, 0, (uint32_t)FJ_MIN(fj_fst_rows(file), MOST_ROWS), 1, &field,
                  &(FjColumn *){&whole}) &&
      whole.rows > 0) {
    check_form(&whole, fj_fst_field(file, field).type);
    check_parts(&context, file, field, &whole);
    check_scan(&context, file, field, &whole);
  }
  require(fj_ok(&context) || fj_fst_file_at_fault(&context));
  fj_column_free(&context, &whole);
  fj_fst_close(file);
  fj_parallel_stop(&context);
  return found;
}

static void check_table(const char *path) {
  sqlite3 *db = NULL;
  sqlite3_auto_extension((void (*)(void))sqlite3_fjoin_init);
  require(sqlite3_open(":memory:", &db) == SQLITE_OK);
  char *sql = sqlite3_mprintf("CREATE VIRTUAL TABLE t USING fst(%Q); SELECT * FROM fst_columns(%Q);"
                              "SELECT * FROM t LIMIT 3; SELECT * FROM t LIMIT 3 OFFSET 300000",
                              path, path);
  char *message = NULL;
  if (sqlite3_exec(db, sql, NULL, NULL, &message) != SQLITE_OK) {
    require(strncmp(message, "fst: ", strlen("fst: ")) == 0);
  }
  sqlite3_free(message);
  sqlite3_free(sql);
  require(sqlite3_close(db) == SQLITE_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FILE *file = tmpfile();
  require(file && fwrite(data, 1, size, file) == size && fflush(file) == 0);
  char path[32];
  (void)snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
  uint32_t field = 0;
  while (field < MOST_COLUMNS && check_field(path, field)) field++;
  if (field > 0) check_table(path);
  require(fclose(file) == 0);
  return 0;
}
