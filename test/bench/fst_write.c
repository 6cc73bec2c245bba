/* Writes a table as an fst file, so that the benchmark needs no R.
**
**   fst_write DATABASE TABLE FILE
**
** Columns are INT or REAL, without NULLs. Blocks are as at R's default level: LZ4, after a shuffle
** for integers. */
#include <lz4.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "src/fst/format.h"

enum { MOST_COLUMNS = 16, LZ4_PLAIN = 1, LZ4_SHUFFLED = 2, AS_INTEGER = 5, AS_NUMERIC = 10 };

typedef struct Output {
  uint8_t *bytes;
  size_t size;
} Output;

static void require(bool holds, const char *what) {
  if (holds) return;
  (void)fprintf(stderr, "fst_write: cannot %s\n", what);
  exit(EXIT_FAILURE);
}

/* Returns where the zeroed part starts. */
static size_t extend(Output *output, size_t size) {
  memset(output->bytes + output->size, 0, size);
  output->size += size;
  return output->size - size;
}

static void put(const Output *output, size_t at, uint64_t value, size_t width) {
  memcpy(output->bytes + at, &value, width);
}

static void seal(const Output *output, size_t at, size_t size) {
  put(output, at + 8, FST_VERSION, 4);
  put(output, at, XXH64(output->bytes + at + 8, size - 8, FST_HASH_SEED), 8);
}

static bool is_real(sqlite3_stmt *query, int column) {
  return strcmp(sqlite3_column_decltype(query, column), "REAL") == 0;
}

static void write_names(Output *output, sqlite3_stmt *query) {
  const size_t count = (size_t)sqlite3_column_count(query);
  const size_t start = extend(output, 16 + 4 * count + 4);
  const size_t text = output->size;
  put(output, start + 4, FST_BLOCK_STRINGS, 4);
  for (size_t i = 0; i < count; i++) {
    const char *name = sqlite3_column_name(query, (int)i);
    const size_t size = strlen(name);
    memcpy(output->bytes + extend(output, size), name, size);
    put(output, start + 16 + 4 * i, output->size - text, 4);
  }
  put(output, start + 8, output->size - start, 8);
}

static void fill_block(sqlite3_stmt *query, int column, size_t count, uint8_t *block) {
  const size_t plane = count / 8 * 8;
  for (size_t i = 0; i < count; i++) {
    require(sqlite3_step(query) == SQLITE_ROW, "read the table");
    const double real = sqlite3_column_double(query, column);
    const uint32_t integer = (uint32_t)sqlite3_column_int(query, column);
    if (is_real(query, column)) {
      memcpy(block + 8 * i, &real, sizeof real);
    } else if (i >= plane) {
      memcpy(block + 4 * i, &integer, sizeof integer);
    } else {
      uint8_t *place = block + i / 8 * 8 + fst_shuffled_place(i % 8);
      for (size_t k = 0; k < 4; k++) place[(3 - k) * plane] = (uint8_t)(integer >> 8 * k);
    }
  }
}

static void write_column(Output *output, sqlite3_stmt *query, int column, size_t rows) {
  const size_t width = is_real(query, column) ? 8 : 4;
  const uint64_t algorithm = is_real(query, column) ? LZ4_PLAIN : LZ4_SHUFFLED;
  const size_t per_block = FST_BLOCK_BYTES / width;
  const size_t blocks = (rows + per_block - 1) / per_block;
  const size_t base = extend(output, 4 + 8 + 8 * (blocks + 1)) + 4;
  put(output, base, FST_STORED_BLOCK_BYTES, 4);
  put(output, base + 4, per_block, 4);
  sqlite3_reset(query);
  for (size_t i = 0; i < blocks; i++) {
    uint8_t block[FST_BLOCK_BYTES];
    const size_t count = FJ_MIN(rows - i * per_block, per_block);
    fill_block(query, column, count, block);
    put(output, base + 8 + 8 * i, algorithm << 48 | (output->size - base), 8);
    output->size += (size_t)LZ4_compress_fast((char *)block, (char *)output->bytes + output->size,
                                              (int)(count * width), FST_STORED_BLOCK_BYTES, 1);
  }
  put(output, base + 8 + 8 * blocks, output->size - base, 8);
}

static void write_table(Output *output, sqlite3_stmt *query, size_t rows) {
  const size_t count = (size_t)sqlite3_column_count(query);
  extend(output, 48);
  put(output, 24, FST_VERSION, 4);
  put(output, 28, count, 4);
  put(output, 32, output->size, 8);
  seal(output, 0, 48);

  const size_t types = extend(output, 80 + 8 * count);
  put(output, types + 64, rows, 8);
  put(output, types + 72, count, 4);
  for (size_t i = 0; i < count; i++) {
    const bool real = is_real(query, (int)i);
    put(output, types + 80 + 2 * i, real ? AS_NUMERIC : AS_INTEGER, 2);
    put(output, types + 80 + 2 * (count + i), real ? FST_DOUBLE : FST_INTEGER, 2);
  }
  seal(output, types, 80 + 8 * count);
  seal(output, extend(output, 24), 24);
  write_names(output, query);

  const size_t chunks = extend(output, 96);
  const size_t positions = extend(output, 24 + 8 * count);
  put(output, chunks + 24, 4, 2);
  put(output, chunks + 32, positions, 8);
  put(output, chunks + 64, rows, 8);
  seal(output, chunks, 96);
  for (size_t i = 0; i < count; i++) {
    put(output, positions + 24 + 8 * i, output->size, 8);
    write_column(output, query, (int)i, rows);
  }
  seal(output, positions, 24 + 8 * count);
}

int main(int argc, char **argv) {
  require(argc == 4, "run without DATABASE TABLE FILE");
  sqlite3 *db = NULL;
  sqlite3_stmt *query = NULL;
  char sql[256];
  sqlite3_snprintf(sizeof sql, sql, "SELECT * FROM \"%w\"", argv[2]);
  require(sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
              sqlite3_prepare_v2(db, sql, -1, &query, NULL) == SQLITE_OK,
          "find the table");
  size_t rows = 0;
  while (sqlite3_step(query) == SQLITE_ROW) rows++;
  const size_t count = (size_t)sqlite3_column_count(query);
  Output output = {malloc(count * (9 * rows + 2 * FST_STORED_BLOCK_BYTES)), 0};
  require(output.bytes && count <= MOST_COLUMNS, "hold so large a table");
  write_table(&output, query, rows);
  FILE *file = fopen(argv[3], "wb");
  require(file && fwrite(output.bytes, 1, output.size, file) == output.size && fclose(file) == 0,
          "write the file");
  free(output.bytes);
  sqlite3_finalize(query);
  return sqlite3_close(db);
}
