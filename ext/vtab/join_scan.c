#include "ext/vtab/join_scan.h"

#include "ext/common/names.h"
#include "ext/common/writer.h"
#include "ext/vtab/arguments.h"
#include "src/base/parallel.h"

enum {
  TURN_COST = 2000, /* of planning a run and preparing its statements, in rows read */
  /* An attempt to cache is given up at this many times the cost of the turns so far, and is not made
  ** again until that cost has grown as many times. */
  CACHING_STAKE = 4
};

static const FjBoundSource *output_without_rowid(const FjBoundJoin *join, const FjOutput *output) {
  const FjBoundSource *source = &join->sources[output->from[FJ_LEFT] == FJ_NO_FIELD];
  return output->kind == FJ_OUTPUT_ROWID && !source->rowid ? source : NULL;
}

/* SQLite compares and sorts a column as it was declared, whatever its source has become since. The
** function form has checked the columns for which that matters. */
static bool scan_has_changed(const FjVtab *vtab, uint32_t column, const FjOutput *output) {
  const FjField *declared = &vtab->columns[column];
  return !vtab->registration &&
         (fj_affinity_class(declared->affinity) != fj_affinity_class(output->field.affinity) ||
          !fj_same_name(declared->collation, output->field.collation));
}

bool fj_join_scan_lacks(FjJoinScan *scan, uint32_t column) {
  const FjBoundJoin *join = scan->join;
  const char *name = scan->vtab->columns[column].name;
  for (uint32_t o = 0; o < join->output_count; o++) {
    const FjOutput *output = &join->outputs[o];
    if (!fj_same_name(name, output->field.name)) continue;
    const FjBoundSource *source = output_without_rowid(join, output);
    if (source) {
      return fj_fail(&scan->call.context, FJ_ERROR,
                     "%s: the %s has no rowid; select a key of that source instead", name,
                     source->label);
    }
    if (scan_has_changed(scan->vtab, column, output)) {
      return fj_fail(&scan->call.context, FJ_ERROR,
                     "the column %s has another type or collation now; drop the table and create "
                     "it again, or open the database again",
                     name);
    }
  }
  const char *cure = scan->vtab->registration
                         ? "if it is another table's, write it as t.name"
                         : "if its sources have changed, drop the table and create it again";
  return fj_fail(&scan->call.context, FJ_ERROR, "the join has no column %s; %s", name, cure);
}

static void scan_match_columns(FjJoinScan *scan) {
  const FjBoundJoin *join = scan->join;
  const FjVtab *vtab = scan->vtab;
  FjNames names = {0};
  for (uint32_t o = 0; o < join->output_count; o++) {
    fj_names_put(&scan->arena, &names, join->outputs[o].field.name, o);
  }
  scan->declared = fj_arena_alloc(&scan->arena, vtab->column_count, sizeof *scan->declared);
  scan->outputs = fj_arena_alloc(&scan->arena, vtab->column_count, sizeof *scan->outputs);
  for (uint32_t c = 0; c < vtab->column_count && fj_ok(&scan->call.context); c++) {
    if (!vtab->columns[c].name || !fj_strategy_uses(&scan->strategy, c)) continue;
    const uint32_t output = fj_names_find(&names, vtab->columns[c].name);
    const bool found = output != FJ_NO_NAME;
    if (found && !output_without_rowid(join, &join->outputs[output]) &&
        !scan_has_changed(vtab, c, &join->outputs[output])) {
      scan->declared[scan->width] = c;
      scan->outputs[scan->width++] = output;
    } else if (c < FJ_LAST_TRACKED_COLUMN && (found || !vtab->registration)) {
      /* The last bit cannot tell which later columns are used, and the function form's table may
      ** have other calls' columns. Those fail only if they are read. */
      fj_join_scan_lacks(scan, c);
    }
  }
}

static FjLayout scan_layout(const FjJoinScan *scan) {
  return (FjLayout){scan->vtab->columns, scan->declared, scan->width};
}

/* Renumbers each term's column, from the table's columns to the scan's values. A term is of no use,
** and gets FJ_NO_FIELD, if the value's affinity is not the one that SQLite compares it under. */
static void scan_match_terms(FjJoinScan *scan) {
  const FjLayout layout = scan_layout(scan);
  for (uint32_t t = 0; t < scan->strategy.term_count && fj_ok(&scan->call.context); t++) {
    FjOuterTerm *term = &scan->strategy.terms[t];
    const uint32_t v = fj_layout_find(&layout, term->column);
    const bool usable = v != FJ_NO_FIELD &&
                        fj_affinity_class(scan->vtab->columns[term->column].affinity) ==
                            fj_affinity_class(scan->join->outputs[scan->outputs[v]].field.affinity);
    term->column = usable ? v : FJ_NO_FIELD;
  }
}

/* A source that has become a virtual table may give its rowids in any order. */
static void scan_check_order(FjJoinScan *scan) {
  const FjVtab *vtab = scan->vtab;
  const FjLayout layout = scan_layout(scan);
  for (uint32_t k = 0; k < scan->strategy.key_count; k++) {
    const uint32_t column = scan->strategy.keys[k].column;
    if (fj_layout_find(&layout, column) == FJ_NO_FIELD) fj_join_scan_lacks(scan, column);
  }
  const uint32_t kept = fj_order_of(scan->join).count;
  if (kept >= FJ_MIN(scan->strategy.sorted, vtab->order.count)) return;
  fj_fail(&scan->call.context, FJ_ERROR,
          "%s: that source is another kind of table now; drop the join and create it again",
          vtab->columns[vtab->order.outputs[kept]].name);
}

FjJoinScan *fj_join_scan_new(const FjVtab *vtab, const FjArguments *arguments, FjBoundJoin *join,
                             const char *strategy) {
  FjJoinScan *scan = sqlite3_malloc64(sizeof *scan);
  if (!scan) {
    fj_bound_join_free(join);
    return NULL;
  }
  *scan = (FjJoinScan){.vtab = vtab, .arena.context = &scan->call.context};
  fj_call_init(&scan->call, vtab->connection);
  scan->changes = sqlite3_total_changes64(scan->call.db);
  scan->writer = fj_stepping_writer(scan->call.db);
  scan->join = join ? join : fj_bind_join(&scan->call, arguments);
  scan->arguments = fj_arguments_copy(&scan->arena, arguments);
  scan->strategy = fj_strategy_read(&scan->arena, strategy);
  const uint32_t count = scan->strategy.term_count;
  scan->terms = fj_arena_alloc(&scan->arena, count, sizeof *scan->terms);
  scan->lists = fj_arena_alloc(&scan->arena, count, sizeof *scan->lists);
  if (!fj_ok(&scan->call.context)) return scan;
  scan_match_columns(scan);
  scan_match_terms(scan);
  scan_check_order(scan);
  scan->selections = fj_arena_alloc(&scan->arena, scan->width + 1, sizeof *scan->selections);
  return scan;
}

static void scan_end_arrangement(FjJoinScan *scan) {
  fj_arrangement_close(scan->arrangement);
  scan->arrangement = NULL;
}

static void scan_end_run(FjJoinScan *scan) {
  scan_end_arrangement(scan);
  fj_rows_close(&scan->rows);
}

void fj_join_scan_free(FjJoinScan *scan) {
  if (!scan) return;
  const FjContext *context = &scan->call.context;
  fj_cache_free(scan->cache);
  scan_end_run(scan);
  for (uint32_t t = 0; scan->lists && t < scan->strategy.term_count; t++) {
    fj_column_free(context, &scan->lists[t]);
  }
  fj_column_free(context, &scan->ids);
  fj_bound_join_free(scan->join);
  fj_arena_free(scan->arena.blocks);
  fj_call_finish(&scan->call);
  sqlite3_free(scan);
}

/* Whether the statement that is being stepped may write to the sources, and how. */
static FjWrites scan_writes(FjJoinScan *scan) {
  if (!scan->writer || scan->writer != fj_stepping_writer(scan->call.db))
    return FJ_WRITES_MAY_CHANGE;
  if (scan->writes == FJ_WRITES_UNASKED) {
    scan->writes = fj_writes_of(scan->call.connection, sqlite3_sql(scan->writer), scan->join);
  }
  return scan->writes;
}

/* What the application writes between the steps of a query need not be seen, but what the statement's
** own triggers have written must be. */
bool fj_join_scan_is(FjJoinScan *scan, const FjArguments *arguments, const char *strategy) {
  return scan && fj_ok(&scan->call.context) && fj_same_arguments(&scan->arguments, arguments) &&
         strcmp(scan->strategy.text, strategy) == 0 &&
         (!scan->writer || scan->changes == sqlite3_total_changes64(scan->call.db) ||
          scan_writes(scan) != FJ_WRITES_MAY_CHANGE);
}

bool fj_join_scan_is_current(FjJoinScan *scan) {
  return scan->changes == sqlite3_total_changes64(scan->call.db) ||
         (fj_ok(&scan->call.context) && scan_writes(scan) == FJ_WRITES_SPARE_WITH_TRIGGERS);
}

static uint32_t scan_select(void *state, const FjSelection **selections) {
  FjJoinScan *scan = state;
  FjContext *context = &scan->call.context;
  FjRows *rows = &scan->rows;
  const uint32_t count =
      rows->seen > scan->most_rows
          ? 0
          : fj_rows_select(rows, fj_most_stream_rows(context, scan->width), selections);
  /* What comes next may need the memory. */
  if (count == 0) fj_rows_stop(rows);
  if (count == 0 || (scan->strategy.flags & FJ_WITHOUT_ROWIDS)) return count;
  fj_column_clear(&scan->ids);
  for (uint32_t i = 0; i < count; i++) {
    if (!fj_column_append(context, &scan->ids, fj_integer(fj_rows_id(rows, i)))) return 0;
  }
  memcpy(scan->selections, *selections, scan->width * sizeof *scan->selections);
  scan->selections[scan->width] = (FjSelection){.column = &scan->ids};
  *selections = scan->selections;
  return count;
}

/* Most joins give about a row for each row of their largest source. */
static uint64_t scan_estimate(void *state) {
  return fj_execution_source_rows(((FjJoinScan *)state)->rows.execution);
}

static FjStream scan_stream(FjJoinScan *scan) {
  if (scan->arrangement) return fj_arrangement_stream(scan->arrangement);
  return (FjStream){scan->width + !(scan->strategy.flags & FJ_WITHOUT_ROWIDS), scan_select, scan,
                    scan_estimate};
}

/* Makes the strategy's terms ready for the planner, which knows neither IS nor SQLite's lists. */
static void scan_prepare_terms(FjJoinScan *scan) {
  for (uint32_t t = 0; t < scan->strategy.term_count; t++) {
    FjOuterTerm *term = &scan->terms[t];
    *term = scan->strategy.terms[t];
    bool usable = term->column != FJ_NO_FIELD;
    if (usable && term->origin == FJ_ORIGIN_LIST) {
      const FjAffinity affinity = scan->vtab->columns[scan->declared[term->column]].affinity;
      usable = fj_outer_term_read_list(&scan->call, term, affinity, &scan->lists[t]);
      term->keys = &scan->lists[t];
      term->value = NULL;
    } else if (usable && term->op == SQLITE_INDEX_CONSTRAINT_IS) {
      usable = sqlite3_value_type(term->value) != SQLITE_NULL;
      term->op = SQLITE_INDEX_CONSTRAINT_EQ;
    }
    if (!usable) term->column = FJ_NO_FIELD;
  }
}

/* Plans the join, with the outer terms or without, and starts it. */
static bool scan_run(FjJoinScan *scan, bool filtered, uint64_t most_rows) {
  const FjRequest request = {.outputs = scan->outputs,
                             .output_count = scan->width,
                             .terms = scan->terms,
                             .term_count = filtered ? scan->strategy.term_count : 0,
                             .sorted = scan->strategy.key_count > 0};
  scan_end_run(scan);
  if (filtered) scan_prepare_terms(scan);
  scan->most_rows = most_rows;
  if (!fj_rows_open(&scan->rows, &scan->call, scan->join, &request)) return false;
  if (!fj_strategy_arranges(&scan->strategy)) return true;
  const FjLayout layout = scan_layout(scan);
  scan->arrangement = fj_arrangement_open(&scan->call, &scan->strategy, &layout, scan_stream(scan));
  return scan->arrangement != NULL;
}

/* Tries to cache the whole result, unless it has more than so many rows. */
static bool scan_cache(FjJoinScan *scan, uint64_t most_rows, bool required) {
  if (!scan_run(scan, false, most_rows)) return false;
  const FjLayout layout = scan_layout(scan);
  scan->cache = fj_cache_fill(&scan->call, scan_stream(scan), &layout, scan->strategy.terms,
                              scan->strategy.term_count, required);
  scan->worth_caching = scan->cache ? most_rows : UINT64_MAX;
  if (scan->rows.seen > most_rows) {
    fj_cache_free(scan->cache);
    scan->cache = NULL;
  }
  scan_end_arrangement(scan);
  fj_rows_stop(&scan->rows);
  return fj_ok(&scan->call.context);
}

/* A theta condition, a score or an aggregate runs SQL between rows, which could see what the statement has written so far,
** or fail when it is too late for SQLite to undo that. So such a result is made whole first. */
static bool scan_must_finish_first(const FjJoinScan *scan) {
  bool runs_sql = scan->join->aggregation != NULL;
  for (uint32_t c = 0; c < scan->join->condition_count; c++) {
    runs_sql |= scan->join->conditions[c].kind == FJ_CONDITION_THETA ||
                scan->join->conditions[c].kind == FJ_CONDITION_SCORE;
  }
  return runs_sql && fj_statement_may_write_source(scan->call.db);
}

/* At the start of any turn but the first, caches the result if the time has come. It has at once if
** each run would be the same, or could see what the statement has written. */
static bool scan_consider_caching(FjJoinScan *scan) {
  if (scan->worth_caching == UINT64_MAX) return true;
  if (scan->strategy.term_count == 0 ||
      (fj_statement_may_write_source(scan->call.db) && scan_writes(scan) == FJ_WRITES_MAY_CHANGE)) {
    return scan_cache(scan, UINT64_MAX, false);
  }
  if (scan->spent == 0) scan->worth_caching = fj_execution_source_rows(scan->rows.execution);
  scan->spent += TURN_COST + fj_execution_rows_visited(scan->rows.execution) + scan->rows.seen;
  return scan->spent < scan->worth_caching || scan_cache(scan, scan->spent * CACHING_STAKE, false);
}

bool fj_join_scan_start(FjJoinScan *scan, sqlite3_value **values) {
  if (!fj_ok(&scan->call.context)) return false;
  for (uint32_t t = 0; t < scan->strategy.term_count; t++) {
    scan->strategy.terms[t].value = values[t];
  }
  if (!scan->cache && scan->rows.execution) {
    if (!scan_consider_caching(scan)) return false;
  } else if (!scan->cache && scan_must_finish_first(scan)) {
    if (!scan_cache(scan, UINT64_MAX, true)) return false;
  }
  return scan->cache ? fj_cache_seek(scan->cache) : scan_run(scan, true, UINT64_MAX);
}

uint32_t fj_join_scan_next(FjJoinScan *scan, const FjColumn **values) {
  const uint32_t count = scan->cache         ? fj_cache_next(scan->cache, &scan->values)
                         : scan->arrangement ? fj_arrangement_next(scan->arrangement, &scan->values)
                                             : fj_rows_next(&scan->rows, &scan->values);
  /* The cursor may stay open a long while, and has no more use for the index or the threads. */
  if (count == 0 && !scan->cache) {
    scan_end_arrangement(scan);
    fj_rows_stop(&scan->rows);
    fj_parallel_stop(&scan->call.context);
  }
  *values = scan->values;
  return count;
}

int64_t fj_join_scan_rowid(FjJoinScan *scan, uint32_t row) {
  if (scan->strategy.flags & FJ_WITHOUT_ROWIDS) return fj_fail_without_rowids(&scan->call);
  const bool listed = scan->cache || scan->arrangement;
  return fj_rows_rowid(&scan->rows, listed ? scan->values[scan->width].cells[row].integer
                                           : fj_rows_id(&scan->rows, row));
}
