/* Times the engine alone, from columns in memory to pairs consumed, and prints what it found as a
** Tcl dictionary.
**
**   engine DATABASE LEFT-QUERY RIGHT-QUERY SHAPE KIND RUNS
**
** The shapes are those of joins.tcl and best.tcl, and the metrics of nearest places. Each query
** gives its keys and then the column to add up. */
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
  uint32_t term_count, best_count;
  FjTerm terms[MAX_TERMS];
  const FjTheta *theta;
  const FjScore *score;
} Shape;

typedef struct Totals {
  uint64_t pairs;
  int64_t sums[2];
} Totals;

/* abs(p*(p + q) + q*q - 1) < 0.001 */
static const FjProgram ellipse = {
    14,
    {{FJ_OP_COLUMN, .side = FJ_LEFT},
     {FJ_OP_COLUMN, .side = FJ_LEFT},
     {FJ_OP_COLUMN, .side = FJ_RIGHT},
     {.operation = FJ_OP_ADD},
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

/* min(e, hi) - max(s, lo) */
static const FjProgram shared_length = {
    7,
    {{FJ_OP_COLUMN, .side = FJ_LEFT, .column = 1},
     {FJ_OP_COLUMN, .side = FJ_RIGHT, .column = 1},
     {.operation = FJ_OP_MIN},
     {FJ_OP_COLUMN, .side = FJ_LEFT},
     {FJ_OP_COLUMN, .side = FJ_RIGHT},
     {.operation = FJ_OP_MAX},
     {.operation = FJ_OP_SUBTRACT}},
};

static const bool first_column[MAX_WIDTH] = {true}, both_ends[MAX_WIDTH] = {true, true};
static const FjTheta on_ellipse = {&ellipse, .columns = {first_column, first_column}};
static const FjScore largest_overlap = {.largest = true,
                                        .column = FJ_NO_COLUMN,
                                        .program = &shared_length,
                                        .columns = {both_ends, both_ends}};

#define TERM(term_kind, left, how, right)                                                          \
  { .kind = FJ_TERM_##term_kind, .columns = {left, right}, .comparison = FJ_##how }

/* One of the two parts of `nearest`. They are in the order of the right side's columns. */
#define PART(form, left, right, way)                                                               \
  {                                                                                                \
    .kind = FJ_TERM_NEAREST, .columns = {left, right}, .metric = FJ_METRIC_##form,                 \
    .part = (right), .part_count = 2, .direction = FJ_##way                                        \
  }

static const Shape shapes[] = {
    {"equal", 1, .terms = {TERM(COMPARE, 0, EQ, 0)}},
    {"asof", 2, .terms = {TERM(COMPARE, 0, EQ, 0), TERM(CLOSEST, 1, GE, 1)}},
    {"range", 2, .terms = {TERM(COMPARE, 0, GE, 0), TERM(COMPARE, 0, LE, 1)}},
    {"overlap", 2, .terms = {TERM(COMPARE, 0, LE, 1), TERM(COMPARE, 1, GE, 0)}},
    {"theta", .theta = &on_ellipse},
    {"last-3", 2, .best_count = 3, .terms = {TERM(COMPARE, 0, EQ, 0), TERM(CLOSEST, 1, GE, 1)}},
    {"nearest-interval", 2, .terms = {PART(SPAN, 1, 0, ABOVE), PART(SPAN, 0, 1, BELOW)}},
    {"largest-overlap", 2, .terms = {TERM(COMPARE, 0, LE, 1), TERM(COMPARE, 1, GE, 0)},
     .score = &largest_overlap},
    {"point", 2, .terms = {PART(POINT, 0, 0, BOTH_WAYS), PART(POINT, 1, 1, BOTH_WAYS)}},
    {"geo", 2, .terms = {PART(GEO, 0, 0, BOTH_WAYS), PART(GEO, 1, 1, BOTH_WAYS)}},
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

static const FjColumn *refuse_score(void *state, const FjPairs *pairs) {
  (void)state, (void)pairs;
  fail("the engine left the score to its host");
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
  const FjHostTest host = {.run = refuse_test, .score = refuse_score};
  FjJoin *join = fj_join_open(&call.context, &plan, inputs, host);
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

static const Shape *shape_named(const char *name) {
  for (const Shape *shape = shapes; shape < shapes + FJ_COUNT(shapes); shape++) {
    if (strcmp(shape->name, name) == 0) return shape;
  }
  fail("no such shape");
}

static FjMatch match_of(const Shape *shape) {
  FjMatch match = fj_match_of(shape->terms, shape->term_count);
  match.theta = shape->theta;
  match.score = shape->score;
  return match;
}

static FjRules rules_of(const Shape *shape, const char *kind) {
  const bool full = strcmp(kind, "full") == 0;
  return (FjRules){
      .keep_unmatched = {full || strcmp(kind, "left") == 0, full || strcmp(kind, "right") == 0},
      .best_count = shape->best_count};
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
  const Shape *shape = shape_named(arguments[SHAPE]);
  const FjJoinPlan plan = {.match = match_of(shape),
                           .rules = rules_of(shape, arguments[KIND]),
                           .list_column = FJ_NO_COLUMN,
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
