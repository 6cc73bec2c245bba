/* Times the engine alone, from columns in memory to pairs consumed, and prints what it found as a
** Tcl dictionary.
**
**   engine DATABASE LEFT-QUERY RIGHT-QUERY SHAPE KIND RUNS
**
** The shapes are those of joins.tcl. Each query gives its keys and then the column to add up. */
#define SQLITE_CORE 1

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ext/common/host.h"
#include "ext/fjoin.h"
#include "src/base/machine.h"
#include "src/exec/join.h"
#include "test/bench/stopwatch.h"

enum { MAX_WIDTH = 3, MAX_TERMS = 2 };

typedef struct Shape {
  const char *name;
  uint32_t term_count;
  FjTerm terms[MAX_TERMS];
  const FjTheta *theta;
} Shape;

typedef struct Totals {
  uint64_t pairs;
  int64_t sums[2];
} Totals;

/* abs(p*p + q*q - 1) < 0.001 */
static const FjProgram circle = {
    12,
    {{FJ_OP_COLUMN, .side = FJ_LEFT},
     {FJ_OP_COLUMN, .side = FJ_LEFT},
     {.operation = FJ_OP_MULTIPLY},
     {FJ_OP_COLUMN, .side = FJ_RIGHT},
     {FJ_OP_COLUMN, .side = FJ_RIGHT},
     {.operation = FJ_OP_MULTIPLY},
     {.operation = FJ_OP_ADD},
     {FJ_OP_CONSTANT, .constant = {FJ_INTEGER, .integer = 1}},
     {.operation = FJ_OP_SUBTRACT},
     {.operation = FJ_OP_ABS},
     {FJ_OP_CONSTANT, .constant = {FJ_REAL, .real = 0.001}},
     {FJ_OP_COMPARE, .comparison = FJ_LT}},
};

static const bool first_column[MAX_WIDTH] = {true};
static const FjTheta on_circle = {&circle, .columns = {first_column, first_column}};

#define TERM(term_kind, left, how, right)                                                          \
  { .kind = FJ_TERM_##term_kind, .columns = {left, right}, .comparison = FJ_##how }

static const Shape shapes[] = {
    {"equal", 1, {TERM(COMPARE, 0, EQ, 0)}, NULL},
    {"asof", 2, {TERM(COMPARE, 0, EQ, 0), TERM(CLOSEST, 1, GE, 1)}, NULL},
    {"range", 2, {TERM(COMPARE, 0, GE, 0), TERM(COMPARE, 0, LE, 1)}, NULL},
    {"overlap", 2, {TERM(COMPARE, 0, LE, 1), TERM(COMPARE, 1, GE, 0)}, NULL},
    {.name = "theta", .theta = &on_circle},
};

static _Noreturn void fail(const char *message) {
  (void)fprintf(stderr, "%s\n", message);
  _Exit(EXIT_FAILURE);
}

static void finish(FjCall *call) {
  if (!fj_ok(&call->context)) fail(call->context.message);
  fj_call_finish(call);
}

static FjInput load(FjConnection *connection, const char *query, FjColumn *columns) {
  FjCall call;
  fj_call_init(&call, connection);
  sqlite3_stmt *statement = fj_call_prepare(&call, NULL, "%s", query);
  const int width = sqlite3_column_count(statement);
  if (width > MAX_WIDTH) fail("too many columns");
  while (fj_call_step(&call, NULL, statement)) {
    for (int i = 0; i < width; i++) {
      fj_column_append(&call.context, &columns[i], fj_value_of(sqlite3_column_value(statement, i)));
    }
  }
  sqlite3_finalize(statement);
  finish(&call);
  return (FjInput){.width = (uint32_t)width, .columns = columns};
}

static bool refuse_test(void *state, const FjPairs *pairs, bool everything, uint8_t *keep) {
  (void)state, (void)pairs, (void)everything, (void)keep;
  fail("the engine left the theta condition to its host");
}

static int64_t sum_side(const FjPairs *pairs, FjSide side, uint32_t column) {
  if (!pairs->batches[side]) return 0;
  const FjCell *cells = pairs->batches[side]->columns[column].cells;
  const uint32_t *rows = pairs->rows[side];
  int64_t sum = 0;
  for (uint32_t i = 0; i < pairs->count; i++) {
    if (rows[i] != FJ_NO_ROW) sum += cells[rows[i]].integer;
  }
  return sum;
}

static Totals run(FjConnection *connection, FjJoinPlan plan, const FjInput inputs[2]) {
  FjCall call;
  fj_call_init(&call, connection);
  Totals totals = {0};
  FjViolation violation;
  fj_plan_passes(&call.context, &plan);
  FjJoin *join = fj_join_open(&call.context, &plan, inputs, (FjHostTest){refuse_test, NULL});
  if (join) fj_join_build(join, &violation);
  for (const FjPairs *pairs; join && (pairs = fj_join_next(join));) {
    totals.pairs += pairs->count;
    for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
      totals.sums[side] += sum_side(pairs, side, inputs[side].width - 1);
    }
  }
  fj_join_close(join);
  finish(&call);
  return totals;
}

static FjMatch match_of(const char *name) {
  for (const Shape *shape = shapes; shape < shapes + FJ_COUNT(shapes); shape++) {
    if (strcmp(shape->name, name) != 0) continue;
    FjMatch match = fj_match_of(shape->terms, shape->term_count);
    match.theta = shape->theta;
    return match;
  }
  fail("no such shape");
}

static FjRules rules_of(const char *kind) {
  const bool full = strcmp(kind, "full") == 0;
  return (FjRules){
      .keep_unmatched = {full || strcmp(kind, "left") == 0, full || strcmp(kind, "right") == 0}};
}

int main(int count, char **arguments) {
  enum { DATABASE = 1, LEFT_QUERY, RIGHT_QUERY, SHAPE, KIND, RUNS, ARGUMENTS };
  static FjColumn columns[2][MAX_WIDTH];
  if (count != ARGUMENTS) fail("usage: engine DATABASE LEFT-QUERY RIGHT-QUERY SHAPE KIND RUNS");
  /* The objects are the loadable library's, which learn SQLite's routines from the entry point. */
  sqlite3_auto_extension((void (*)(void))sqlite3_fjoin_init);
  FjConnection connection = {.memory = fj_machine_memory()};
  if (sqlite3_open(arguments[DATABASE], &connection.db) != SQLITE_OK) fail("cannot open");
  const FjInput inputs[] = {load(&connection, arguments[LEFT_QUERY], columns[FJ_LEFT]),
                            load(&connection, arguments[RIGHT_QUERY], columns[FJ_RIGHT])};
  const FjJoinPlan plan = {.match = match_of(arguments[SHAPE]),
                           .rules = rules_of(arguments[KIND]),
                           .widths = {inputs[FJ_LEFT].width, inputs[FJ_RIGHT].width}};
  Stopwatch watch = {0};
  Totals totals;
  do {
    stopwatch_start(&watch);
    totals = run(&connection, plan, inputs);
    stopwatch_stop(&watch);
  } while (stopwatch_wants_more(&watch, (uint32_t)strtoul(arguments[RUNS], NULL, 10)));
  printf("seconds %g answer {1 %" PRIu64 " %" PRId64 " %" PRId64 "}\n", watch.best, totals.pairs,
         totals.sums[FJ_LEFT], totals.sums[FJ_RIGHT]);
  return sqlite3_close(connection.db);
}
