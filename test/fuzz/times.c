/* Fuzzes the reader of instants with texts, one to a line. Besides crashes it looks for a batch
** that differs from single readings, an order that is not that of the canonical spellings, and an
** instant that SQLite reads differently. */

/* This program opens the database, so it calls SQLite directly and not as an extension does. */
#define SQLITE_CORE 1
#include <math.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "ext/common/spelling.h"
#include "ext/fjoin.h"
#include "ext/source/convert.h"
#include "src/base/parallel.h"
#include "src/storage/iso8601.h"
#include "src/storage/value.h"

/* Enough copies of the lines that the batch reader learns from some and then reads the rest. */
enum { LEAST_ROWS = 200 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static sqlite3_stmt *julian;

static void require(bool holds) {
  if (!holds) abort();
}

static void *resize(void *block, uint64_t size) {
  return realloc(block, size);
}

static void compare_with_sqlite(FjValue text, FjReading reading) {
  sqlite3_bind_text(julian, 1, (const char *)text.bytes, (int)text.size, SQLITE_STATIC);
  require(sqlite3_step(julian) == SQLITE_ROW);
  const double theirs = sqlite3_column_double(julian, 0) * FJ_SECONDS_PER_DAY;
  const double ours = (double)reading.time.seconds + reading.time.nanoseconds / 1e9;
  require(sqlite3_column_type(julian, 0) == SQLITE_NULL || fabs(theirs - ours) < 0.002);
  sqlite3_reset(julian);
}

static void check_text(FjValue text, FjValue previous) {
  FjSpelling spelling;
  fj_spelling_read(fj_trimmed(text), &spelling);
  fj_spelling_judge(&spelling);
  const FjReading reading = fj_iso8601_read(text);
  require(reading.form == FJ_FORM_NONE || !fj_is_numeral(text));
  FjSpelt rooms[4];
  const FjValue a = fj_iso8601_key(text, &rooms[0]), b = fj_iso8601_key(previous, &rooms[1]);
  const FjValue spelt = fj_instant_spelt(a, &rooms[2]);
  const int32_t order = fj_compare(a, b),
                spelt_order = fj_compare(spelt, fj_instant_spelt(b, &rooms[3]));
  require(FJ_SIGN_OF_DIFFERENCE(order, 0) == FJ_SIGN_OF_DIFFERENCE(spelt_order, 0));
  const int32_t collated = fj_iso8601_compare(text, previous);
  require(FJ_SIGN_OF_DIFFERENCE(order, 0) == FJ_SIGN_OF_DIFFERENCE(collated, 0));
  if (reading.form != FJ_FORM_ISO) return;
  const FjTime decoded = fj_calendar_decode(spelt.bytes, spelt.size);
  require(decoded.seconds == reading.time.seconds &&
          decoded.nanoseconds == reading.time.nanoseconds);
  if (text.size < FJ_SPELT_IN_FULL * 2) compare_with_sqlite(text, reading);
}

/* Loading fjoin gives its code the functions of SQLite that it calls. */
static void open_database(void) {
  sqlite3 *db = NULL;
  sqlite3_auto_extension((void (*)(void))sqlite3_fjoin_init);
  require(!sqlite3_open(":memory:", &db) &&
          !sqlite3_prepare_v2(db, "SELECT julianday(?1) - 2440587.5", -1, &julian, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const FjHost host = {.resize = resize, .release = free};
  if (!julian) open_database();
  FjContext context;
  fj_context_init(&context, &host);
  FjColumn values = {0}, keys = {0};
  FjValue previous = {FJ_TEXT, 0, .bytes = data};
  for (size_t at = 0; at < size; at += previous.size + 1) {
    const uint8_t *end = memchr(data + at, '\n', size - at);
    const FjValue line = {FJ_TEXT, (uint32_t)((end ? end : data + size) - (data + at)),
                          .bytes = data + at};
    check_text(line, previous);
    require(fj_column_append(&context, &values, previous = line));
  }
  for (uint32_t row = 0; values.rows > 0 && values.rows < LEAST_ROWS; row++) {
    require(fj_column_reserve(&context, &values, 1, size + 1) &&
            fj_column_append(&context, &values, fj_column_value(&values, row)));
  }
  fj_column_open_rows(&context, &keys, values.rows);
  context.tuning.vectors = size % 2 ? FJ_BASELINE_VECTORS : FJ_WIDEST_VECTORS;
  fj_iso8601_read_batch(&context, &values, &keys);
  for (uint32_t row = 0; row < values.rows; row++) {
    FjSpelt room;
    const FjValue key = fj_iso8601_key(fj_column_value(&values, row), &room);
    require(key.type == FJ_INSTANT
                ? keys.types[row] == FJ_INSTANT && keys.cells[row].integer == key.integer
                : keys.types[row] == 0);
    fj_near_miss_key(&values, row);
  }
  fj_column_free(&context, &values);
  fj_column_free(&context, &keys);
  fj_parallel_stop(&context);
  return 0;
}
