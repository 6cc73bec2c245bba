/* Seeded data. Both functions depend on their arguments alone, so tables are the same everywhere.
**
**   draw(i, seed)        a number from 0 to 2^63 - 1
**   shuffle(i, n, seed)  the place of i in a permutation of 0 to n - 1 */
#include <stdint.h>

#include "test/bench/functions.h"

enum { FEISTEL_ROUNDS = 4 };

/* SplitMix64. */
static uint64_t mix(uint64_t value, uint64_t seed) {
  value = (value + (seed << 40) + 1) * UINT64_C(0x9e3779b97f4a7c15);
  value = (value ^ (value >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  value = (value ^ (value >> 27)) * UINT64_C(0x94d049bb133111eb);
  return value ^ (value >> 31);
}

static uint64_t argument(sqlite3_value **values, int index) {
  return (uint64_t)sqlite3_value_int64(values[index]);
}

static void draw_function(sqlite3_context *result, int count, sqlite3_value **values) {
  (void)count;
  sqlite3_result_int64(result, (int64_t)(mix(argument(values, 0), argument(values, 1)) >> 1));
}

/* A Feistel network permutes a power of four, and is applied until the value falls below n. */
static void shuffle_function(sqlite3_context *result, int count, sqlite3_value **values) {
  (void)count;
  uint64_t value = argument(values, 0);
  const uint64_t size = argument(values, 1);
  const uint64_t seed = argument(values, 2) * FEISTEL_ROUNDS;
  if (value >= size || size > UINT32_MAX) {
    sqlite3_result_error(result, "shuffle(i, n, seed) needs 0 <= i < n < 2^32", -1);
    return;
  }
  uint32_t half = 1;
  while (UINT64_C(1) << 2 * half < size) half++;
  const uint64_t mask = (UINT64_C(1) << half) - 1;
  do {
    for (uint64_t round = 0; round < FEISTEL_ROUNDS; round++) {
      const uint64_t low = value & mask;
      value = low << half | ((value >> half ^ mix(low, seed + round)) & mask);
    }
  } while (value >= size);
  sqlite3_result_int64(result, (int64_t)value);
}

int random_register(sqlite3 *db) {
  const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  const int code = sqlite3_create_function(db, "draw", 2, flags, 0, draw_function, 0, 0);
  if (code != SQLITE_OK) return code;
  return sqlite3_create_function(db, "shuffle", 3, flags, 0, shuffle_function, 0, 0);
}
