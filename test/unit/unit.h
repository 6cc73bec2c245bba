/* What the unit tests share: checks, seeded random values, and a host whose files are in memory.
**
** A case runs between unit_begin and unit_end, and main returns unit_status(). A program prints
** what is wrong, or nothing. Every run draws the same numbers, so a failure can be repeated. */
#ifndef FJ_UNIT_H
#define FJ_UNIT_H

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/parallel.h"
#include "src/storage/value.h"

enum { UNIT_MOST_REPORTS = 20, UNIT_THREADS = 4, UNIT_MEMORY = 64 << 20, UNIT_STRING_SIZE = 96 };

static struct {
  FjContext context;
  bool forbids_files;    /* a case may set this... */
  uint32_t interrupt_at; /* ...and this: the number of the poll that interrupts, from 1 */
  uint32_t polls, blocks, files;
  uint64_t counters[FJ_PATHS];
  uint32_t cases, failures;
  const char *switches;
  pthread_t thread;
  uint64_t random;
} unit;

/* Checks */

FJ_PRINTF(3, 4) static inline bool unit_fail(const char *file, int line, const char *format, ...) {
  if (unit.failures++ >= UNIT_MOST_REPORTS) return false;
  char message[FJ_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  printf("%s:%d: case %u (%s): %s\n", file, line, unit.cases, unit.switches, message);
  (void)fflush(stdout);
  return false;
}

static inline bool unit_passed(bool passed) {
  return passed;
}

/* Prints the message, given as for printf, unless the condition holds. Returns whether it does. */
#define CHECK(condition, ...) unit_passed((condition) || unit_fail(__FILE__, __LINE__, __VA_ARGS__))

/* Fails a random test that has met too few cases of some kind to show anything. */
#define CHECK_FLOOR(count, least)                                                                  \
  CHECK((count) >= (least), "%s is only %llu", #count, (unsigned long long)(count))

static inline int unit_status(void) {
  return unit.failures > 0;
}

/* The host */

typedef struct UnitFile {
  uint8_t *bytes;
  uint64_t size;
} UnitFile;

/* A new block is filled with rubbish, so that nothing can rely on its being zeroed. */
static inline void *unit_resize(void *block, uint64_t size) {
  CHECK(pthread_equal(pthread_self(), unit.thread), "another thread has allocated");
  if (block) return realloc(block, size);
  block = malloc(size);
  unit.blocks += block != NULL;
  return block ? memset(block, 0xa5, size) : NULL;
}

static inline void unit_release(void *block) {
  unit.blocks--;
  free(block);
}

static inline void unit_poll(FjContext *context) {
  CHECK(pthread_equal(pthread_self(), unit.thread), "another thread has polled");
  if (++unit.polls == unit.interrupt_at) fj_fail(context, FJ_INTERRUPT, "interrupted");
}

static inline bool unit_allows_files(FjContext *context) {
  (void)context;
  return !unit.forbids_files;
}

static inline void *unit_open_file(FjContext *context) {
  CHECK(!unit.forbids_files, "a file is opened though files are forbidden");
  UnitFile *file = calloc(1, sizeof *file);
  unit.files += file != NULL || fj_fail_memory(context);
  return file;
}

static inline bool unit_write_file(FjContext *context, void *handle, const void *data, size_t size,
                                   uint64_t at) {
  UnitFile *file = handle;
  if (size == 0) return true;
  uint8_t *bytes = realloc(file->bytes, FJ_MAX(file->size, at + size));
  if (!bytes) return fj_fail_memory(context);
  memcpy(bytes + at, data, size);
  *file = (UnitFile){bytes, FJ_MAX(file->size, at + size)};
  return true;
}

static inline bool unit_read_file(FjContext *context, void *handle, void *data, size_t size,
                                  uint64_t at) {
  const UnitFile *file = handle;
  if (at + size > file->size) return fj_fail(context, FJ_IOERR, "a read passes the file's end");
  memcpy(data, file->bytes + at, size);
  return true;
}

static inline void unit_close_file(const FjContext *context, void *handle) {
  (void)context;
  UnitFile *file = handle;
  unit.files--;
  free(file->bytes);
  free(file);
}

/* Random numbers, by SplitMix64 */

static inline uint64_t unit_random(void) {
  uint64_t bits = unit.random += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* From 0 to limit - 1, or 0 if the limit is 0. */
static inline uint32_t unit_below(uint32_t limit) {
  return (uint32_t)((unit_random() >> 32) * limit >> 32);
}

static inline bool unit_one_in(uint32_t odds) {
  return unit_below(odds) == 0;
}

/* From 0 to `most`. Small sizes, where the edge cases are, come as often as large ones. */
static inline uint32_t unit_size(uint32_t most) {
  return unit_below((unit_one_in(2) ? most : most >> unit_below(10)) + 1);
}

#define UNIT_PICK(array) ((array)[unit_below(FJ_COUNT(array))])

/* Cases */

/* Gives a fresh context. `switches` has words of the option debug=(...), such as "tiny hash". Cases
** use a random set of vector instructions, unless a switch names one. */
static inline FjContext *unit_begin(const char *switches) {
  static const FjHost host = {unit_resize,    unit_release,    unit_poll,      unit_allows_files,
                              unit_open_file, unit_write_file, unit_read_file, unit_close_file};
  uint32_t bits = 0;
  for (uint32_t i = 0; fj_debug_switches[i]; i++) {
    if (strstr(switches, fj_debug_switches[i])) bits |= 1U << i;
  }
  FjContext *context = &unit.context;
  fj_context_init(context, &host);
  context->tuning = fj_tuning(bits);
  if (context->tuning.vectors == FJ_WIDEST_VECTORS) {
    static const FjVectors sets[] = {FJ_WIDEST_VECTORS, FJ_AVX2_VECTORS, FJ_BASELINE_VECTORS};
    context->tuning.vectors = UNIT_PICK(sets);
  }
  context->threads = UNIT_THREADS;
  context->memory = UNIT_MEMORY;
  context->seed = unit_random();
  context->counters = memset(unit.counters, 0, sizeof unit.counters);
  unit.forbids_files = false;
  unit.interrupt_at = unit.polls = unit.blocks = unit.files = 0;
  unit.switches = switches;
  unit.thread = pthread_self();
  unit.cases++;
  return context;
}

/* Whether the latest case has taken this path. */
static inline bool unit_took(FjPath path) {
  return unit.counters[path] > 0;
}

/* Checks that the case has ended with this status, and has freed its memory and files. */
static inline void unit_end(FjStatus expected) {
  fj_parallel_stop(&unit.context);
  CHECK(unit.context.status == expected, "status %d: %s", unit.context.status,
        unit.context.message);
  CHECK(unit.blocks == 0 && unit.files == 0, "%u blocks and %u files are left", unit.blocks,
        unit.files);
}

/* Random values */

typedef struct UnitValues {
  FjTypeSet types;
  uint32_t spread; /* about how many different values each type has */
  bool extremes;   /* one in eight is an edge case, and an instant may then be spelt as text */
  const char *prefix, *suffix; /* of every text and blob; may be NULL */
} UnitValues;

/* The digits of the number in base 3, as the least byte, a letter and the greatest byte. */
static inline FjValue unit_string(FjType type, UnitValues values, uint32_t number) {
  static uint8_t bytes[UNIT_STRING_SIZE];
  uint32_t size = 0;
  for (const char *at = values.prefix; at && *at; at++) bytes[size++] = (uint8_t)*at;
  for (; number > 0; number = (number - 1) / 3) bytes[size++] = (uint8_t) "\0a\xff"[number % 3];
  for (const char *at = values.suffix; at && *at; at++) bytes[size++] = (uint8_t)*at;
  return (FjValue){type, size, .bytes = bytes};
}

static inline FjValue unit_extreme(FjType type) {
  static const int64_t integers[] = {INT64_MIN,       INT64_MIN + 1,    INT64_MAX, INT64_MAX - 1,
                                     (1LL << 53) + 1, -(1LL << 53) - 1, 1LL << 62, 1LL << 32};
  static const double reals[] = {-INFINITY, INFINITY, -0.0, 0x1p63, -0x1p63, 0x1p53, 1e300, 5e-324};
  static const FjTime times[] = {{FJ_INFINITE_PAST, 0},
                                 {FJ_YEAR_0, 0},
                                 {-FJ_INSTANT_SECONDS - 1, 5},
                                 {-FJ_INSTANT_SECONDS, 0},
                                 {FJ_INSTANT_SECONDS - 1, 999999999},
                                 {FJ_INSTANT_SECONDS, 0},
                                 {FJ_YEAR_10000 - 1, 0},
                                 {FJ_INFINITE_FUTURE, 0}};
  static FjSpelt room;
  if (type == FJ_INSTANT) return fj_instant(UNIT_PICK(times), &room);
  return type == FJ_INTEGER ? fj_integer(UNIT_PICK(integers)) : fj_real(UNIT_PICK(reals));
}

/* A value of one of the types. Half of the reals are whole. A string lasts until the next call. */
static inline FjValue unit_value(UnitValues values) {
  FjType type = FJ_NULL;
  do type = (FjType)(1U << unit_below(6));
  while (!(values.types & type));
  const uint32_t number = unit_below(values.spread);
  const int64_t centred = (int64_t)number - values.spread / 2;
  if (type == FJ_NULL) return fj_null();
  if (type == FJ_TEXT || type == FJ_BLOB) return unit_string(type, values, number);
  if (values.extremes && unit_one_in(8)) return unit_extreme(type);
  return type == FJ_REAL ? fj_real((double)centred / 2) : (FjValue){type, .integer = centred};
}

/* Appends random values to the column. */
static inline void unit_fill(FjColumn *column, uint32_t rows, UnitValues values) {
  for (uint32_t i = 0; i < rows; i++) fj_column_append(&unit.context, column, unit_value(values));
}

/* Equal and of one type, so that 1 is not 1.0. */
static inline bool unit_same(FjValue a, FjValue b) {
  return a.type == b.type && fj_compare(a, b) == 0;
}

#endif
