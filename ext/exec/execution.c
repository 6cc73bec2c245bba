#include "ext/exec/execution.h"

#include "ext/exec/collation_ranks.h"
#include "ext/exec/pushdown.h"
#include "ext/exec/shelved_index.h"
#include "ext/exec/theta.h"
#include "ext/source/table_sql.h"

struct FjExecution {
  const FjPlan *plan;
  FjArena arena;
  FjKeyState keys;
  FjReader readers[2];
  uint64_t shelf_limit; /* 0 unless its tables are to be shelved */
  FjShelvedSide shelved[2];
  FjShelvedIndexes indexes[2];
  FjRelation ranked[2]; /* see collation_ranks.h */
  FjThetaTester theta;
  FjJoin *engine;
  uint64_t
      ceiling; /* the memory of the whole nest, of which the call has a share while this runs */
};

static void execution_write_quoted(sqlite3_str *text, const FjSource *source,
                                   const FjViolation *violation) {
  const FjSidePlan *own = source->own;
  for (uint32_t q = 0; q < own->quoted_count; q++) {
    const FjRaw *raw = &own->raws[own->quoted[q]];
    char value[FJ_EXAMPLE_SIZE];
    fj_format_value(fj_column_value(&violation->batch->columns[raw->column], violation->row),
                    value);
    sqlite3_str_appendf(text, "%s%.64s = %s%s", q == 0 ? " (" : ", ",
                        fj_bound_field(source->bound, raw->field)->name, value,
                        q + 1 == own->quoted_count ? ")" : "");
  }
}

/* Fails the call for a row that breaks `validate` or `require`. */
static void execution_refuse(FjExecution *execution, const FjViolation *violation) {
  const FjSide side = violation->side;
  FjSource *own = &execution->readers[side].source;
  FjSource *other = &execution->readers[fj_other_side(side)].source;
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendall(text, violation->partner_count > 0 ? "validate: " : "require: ");
  fj_write_row(text, own, fj_batch_position(violation->batch, violation->row));
  sqlite3_str_appendf(text, " of the %s", own->bound->label);
  execution_write_quoted(text, own, violation);
  if (violation->partner_count > 0) {
    sqlite3_str_appendf(text, " has more than one partner in the %s: ", other->bound->label);
    fj_write_row(text, other, violation->partners[0]);
    sqlite3_str_appendall(text, " and ");
    fj_write_row(text, other, violation->partners[1]);
    sqlite3_str_appendf(text, "; remove the duplicates, add a key, or keep one with mult.%s=first",
                        fj_side_alias(side));
  } else {
    sqlite3_str_appendf(text, " has no partner in the %s; the option %s_anti lists all such rows",
                        other->bound->label, side == FJ_LEFT ? "left" : "right");
  }
  fj_call_fail_built(own->call, text);
}

static void execution_choose_rows(FjExecution *execution, FjSide side) {
  FjReader *reader = &execution->readers[side];
  if (execution->shelf_limit > 0 && reader->source.bound->kind == FJ_SOURCE_TABLE &&
      !fj_push_down_beats_shelf(execution->readers, side) && fj_ok(&reader->source.call->context)) {
    fj_shelved_side_open(&execution->shelved[side], reader, execution->shelf_limit);
  }
  if (!execution->plan->scan_filters_wait) fj_push_down_filters(reader);
}

/* The engine counts the rows of whole columns by the first. */
static FjInput execution_input(FjExecution *execution, FjSide side) {
  FjShelvedSide *shelved = &execution->shelved[side];
  return shelved->reader && shelved->entries[0]
             ? fj_shelved_input(&execution->indexes[side], shelved)
             : fj_reader_input(&execution->readers[side]);
}

static void execution_read_and_build(FjExecution *execution) {
  const FjPlan *plan = execution->plan;
  FjReader *readers = execution->readers;
  /* Whether the probe side is worth shelving depends on how many rows the build side has. */
  const FjSide first =
      execution->shelf_limit > 0 ? fj_other_side(plan->join->rules.order) : FJ_LEFT;
  execution_choose_rows(execution, first);
  execution_choose_rows(execution, fj_other_side(first));
  fj_push_down_keys(readers);
  FjInput inputs[2] = {execution_input(execution, FJ_LEFT), execution_input(execution, FJ_RIGHT)};
  if (!fj_rank_collated_keys(plan, inputs, execution->ranked)) return;
  execution->engine =
      fj_join_open(&plan->call->context, &plan->engine, inputs, fj_theta_host(&execution->theta));
  if (!execution->engine || plan->engine.statistics) return;
  FjViolation violation;
  const FjBuildOutcome outcome = fj_join_build(execution->engine, &violation);
  if (outcome == FJ_BUILD_PROVEN) fj_push_down_filters(&readers[plan->join->rules.order]);
  if (outcome == FJ_BUILD_VIOLATED) execution_refuse(execution, &violation);
}

/* The joins of a nest hold their rows at the same time, so each gets an equal share. */
static void execution_share_memory(FjExecution *execution) {
  const FjPlan *plan = execution->plan;
  FjContext *context = &plan->call->context;
  if (plan->join->memory > 0 && (!plan->nested || plan->join->memory < context->memory)) {
    fj_call_set_memory(plan->call, plan->join->memory);
  }
  execution->ceiling = context->memory;
  if (plan->shelves) {
    execution->shelf_limit =
        plan->shelf_limit > 0 ? plan->shelf_limit : fj_budget(context, FJ_SHARE_SHELF);
  }
  context->memory /= fj_nest_size(plan->join);
}

FjExecution *fj_execution_new(const FjPlan *plan, FjObserver observer) {
  FjCall *call = plan->call;
  FjArena arena = {.context = &call->context};
  FjExecution *execution = fj_arena_alloc(&arena, 1, sizeof *execution);
  if (!execution) return NULL;
  call->context.tuning = plan->tuning;
  if (plan->threads > 0) call->context.threads = plan->threads;
  execution->plan = execution->theta.plan = plan;
  execution->theta.converter = &execution->keys.converter;
  execution->arena = arena;
  execution_share_memory(execution);
  if (observer.observe) execution->shelf_limit = 0;
  fj_converter_init(&execution->keys.converter, call);
  fj_call_enter(call);
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT && fj_ok(&call->context); side++) {
    execution->readers[side] = (FjReader){.shared = &execution->keys, .observer = observer};
    fj_reader_init(&execution->readers[side], &execution->arena, plan, side);
    execution->readers[side].source.shelf_limit = execution->shelf_limit;
  }
  if (fj_call_leave(call)) return execution;
  fj_execution_close(execution);
  return NULL;
}

bool fj_execution_is_small(FjExecution *execution, FjSide side, uint32_t rows) {
  FjCall *call = execution->plan->call;
  const bool small = fj_call_enter(call) && fj_reader_peek(&execution->readers[side], rows);
  return fj_call_leave(call) && small;
}

uint32_t fj_execution_estimate(FjExecution *execution, FjSide side) {
  FjSource *source = &execution->readers[side].source;
  /* A file tells its size once it is open. */
  if (source->bound->kind == FJ_SOURCE_FST) fj_execution_is_small(execution, side, 1);
  return fj_ok(&source->call->context) ? fj_source_estimate(source) : 0;
}

bool fj_execution_build(FjExecution *execution) {
  if (fj_call_enter(execution->plan->call)) execution_read_and_build(execution);
  return fj_call_leave(execution->plan->call);
}

FjExecution *fj_execution_open(const FjPlan *plan, FjObserver observer) {
  FjExecution *execution = fj_execution_new(plan, observer);
  if (!execution || fj_execution_build(execution)) return execution;
  fj_execution_close(execution);
  return NULL;
}

void fj_execution_stop(FjExecution *execution) {
  fj_join_close(execution->engine);
  execution->engine = NULL;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    fj_relation_free(&execution->ranked[side]);
    fj_reader_close(&execution->readers[side]);
    fj_shelved_indexes_close(&execution->indexes[side]);
    fj_shelved_side_close(&execution->shelved[side]);
  }
  fj_theta_free(&execution->theta);
  execution->plan->call->context.memory = execution->ceiling;
}

void fj_execution_close(FjExecution *execution) {
  if (!execution) return;
  fj_execution_stop(execution);
  fj_reader_free(&execution->readers[FJ_LEFT]);
  fj_reader_free(&execution->readers[FJ_RIGHT]);
  fj_converter_free(&execution->keys.converter);
  fj_arena_free(execution->arena.blocks);
}

const FjPairs *fj_execution_next(FjExecution *execution) {
  FjCall *call = execution->plan->call;
  const FjPairs *pairs = fj_call_enter(call) ? fj_join_next(execution->engine) : NULL;
  return fj_call_leave(call) ? pairs : NULL;
}

bool fj_execution_scores(FjExecution *execution, const FjPairs *pairs, FjColumn *to) {
  return fj_theta_scores(&execution->theta, pairs, to);
}

bool fj_execution_folds(const FjExecution *execution) {
  return fj_join_folds(execution->engine);
}

const FjBatch *fj_execution_lasting_batch(const FjExecution *execution) {
  return fj_join_lasting_batch(execution->engine);
}

const FjColumn *fj_execution_referent(const FjExecution *execution, FjSide side, uint32_t column) {
  const FjSource *source = &execution->readers[side].source;
  return source->referents ? source->referents[column] : NULL;
}

bool fj_execution_statistics(FjExecution *execution, FjStatistics *statistics) {
  if (fj_call_enter(execution->plan->call)) fj_join_statistics(execution->engine, statistics);
  return fj_call_leave(execution->plan->call);
}

uint64_t fj_execution_rows_visited(FjExecution *execution) {
  return execution->readers[FJ_LEFT].source.visited + execution->readers[FJ_RIGHT].source.visited;
}

/* Counting a table without rowids costs a small part of the scan that the answer may spare. */
static uint64_t execution_table_rows(FjCall *call, const FjBoundSource *source) {
  if (source->kind == FJ_SOURCE_TABLE && !source->rowid) return fj_table_count(call, source);
  if (source->kind != FJ_SOURCE_JOIN) return fj_table_size(call, source);
  return execution_table_rows(call, &source->join->sources[FJ_LEFT]) +
         execution_table_rows(call, &source->join->sources[FJ_RIGHT]);
}

uint64_t fj_execution_source_rows(FjExecution *execution) {
  uint64_t rows = 0;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    FjSource *source = &execution->readers[side].source;
    const bool has_tables =
        source->bound->kind == FJ_SOURCE_JOIN || source->bound->kind == FJ_SOURCE_TABLE;
    const uint64_t size = has_tables ? execution_table_rows(source->call, source->bound)
                                     : source->methods->estimate(source);
    rows += FJ_MAX(size, source->visited);
  }
  return rows;
}

int64_t fj_execution_rowid(FjExecution *execution, int64_t pair_id) {
  int64_t rowid = 0;
  for (FjSide side = FJ_LEFT; side <= FJ_RIGHT; side++) {
    const uint32_t half = (uint32_t)(side == FJ_LEFT ? pair_id >> 32 : pair_id);
    FjSource *source = &execution->readers[side].source;
    rowid = rowid << 32 | (half == 0 ? 0 : fj_source_position(source, half - 1) + 1);
  }
  return rowid;
}
