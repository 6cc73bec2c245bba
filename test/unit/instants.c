/* Shows that ordinary times take the fast paths: the vector reader, and codes with no
** dictionary. */
#include <stdio.h>
#include <stdlib.h>

#include "src/base/parallel.h"
#include "src/index/dimension.h"
#include "src/storage/iso8601.h"

enum { ROWS = 4096, LEARNING_ROWS = 256, TEXT_SIZE = 64 };

static int failures;

static void expect(bool holds, const char *what, const char *example) {
  if (!holds) failures += printf("%s: %s\n", what, example) != 0;
}

static void *resize(void *block, uint64_t size) {
  return realloc(block, size);
}

/* Row `row` of a column of times that are cut to `length` bytes and end with one of two zones.
** Every tenth is `outlier` instead, if that is given. */
static FjValue make_text(char *text, uint32_t row, int length, const char *const *zones,
                         const char *outlier) {
  uint8_t head[FJ_SPELT_IN_FULL];
  const FjTime time = {1930000000 + row * INT64_C(3607), (int32_t)(row * 244141)};
  fj_calendar_write(time, FJ_SPELT_IN_FULL, head);
  if (row % 3 == 0) head[FJ_SPELT_DATE] = 'T';
  const int size = outlier && row % 10 == 9
                       ? snprintf(text, TEXT_SIZE, "%s", outlier)
                       : snprintf(text, TEXT_SIZE, "%.*s%s", length, head, zones[row % 2]);
  return (FjValue){FJ_TEXT, (uint32_t)size, .bytes = (const uint8_t *)text};
}

static void check_dimension(FjContext *context, const FjColumn *keys, uint32_t outliers,
                            const char *example) {
  uint32_t rows[ROWS];
  for (uint32_t row = 0; row < ROWS; row++) rows[row] = row;
  FjDimension dimension = {.column = keys};
  fj_dimension_build(context, &dimension, rows, ROWS);
  expect(dimension.encoding == FJ_ENCODING_INSTANT && dimension.dictionary.values.rows == outliers,
         "instants are not their own codes", example);
  fj_dimension_free(context, &dimension);
}

static void check_column(FjContext *context, int length, const char *const *zones,
                         const char *outlier) {
  FjColumn values = {0}, keys = {0};
  char text[TEXT_SIZE];
  for (uint32_t row = 0; row < ROWS; row++) {
    fj_column_append(context, &values, make_text(text, row, length, zones, outlier));
  }
  fj_column_open_rows(context, &keys, ROWS);
  const uint32_t instants = outlier ? ROWS - ROWS / 10 : ROWS;
  expect(fj_iso8601_read_batch(context, &values, &keys) > instants - LEARNING_ROWS,
         "the vector path has read too few", text);
  for (uint32_t row = 0; row < ROWS; row++) {
    FjSpelt room;
    const FjValue key = fj_iso8601_key(fj_column_value(&values, row), &room);
    expect(key.type == FJ_INSTANT
               ? keys.types[row] == FJ_INSTANT && keys.cells[row].integer == key.integer
               : keys.types[row] == 0,
           "the two readers differ", text);
    fj_column_set(context, &keys, row, key);
  }
  check_dimension(context, &keys, outlier != NULL, text);
  fj_column_free(context, &values);
  fj_column_free(context, &keys);
}

int main(void) {
  static const FjHost host = {.resize = resize, .release = free};
  static const int lengths[] = {10, 16, 19, 21, 23, 26, 29};
  static const char *const zones[][2] = {
      {"", ""}, {"Z", "+02:00"}, {"-05", "-04"}, {" +0530", " UTC"}};
  static const char *const outliers[] = {NULL, "9999-12-31", "", "NA", "-Inf"};
  FjContext context;
  fj_context_init(&context, &host);
  for (size_t l = 0; l < FJ_COUNT(lengths); l++) {
    for (size_t z = 0; z < FJ_COUNT(zones); z++) {
      for (size_t o = 0; o < FJ_COUNT(outliers); o++) {
        context.tuning.vectors = (FjVectors)o;
        check_column(&context, lengths[l], zones[z], outliers[o]);
      }
    }
  }
  expect(fj_ok(&context), "the context has failed", context.message);
  fj_parallel_stop(&context);
  return failures > 0;
}
