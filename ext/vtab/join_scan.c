#include "ext/vtab/join_scan.h"

#include <string.h>

#include "ext/common/names.h"
#include "ext/common/writer.h"
#include "ext/vtab/declare.h"
#include "src/base/parallel.h"

static void query_list_texts(const FjArguments *arguments, const char *plan, const char *texts[5]) {
  const char *const list[] = {arguments->left, arguments->right, arguments->on, arguments->options,
                              plan};
  memcpy(texts, list, sizeof list);
}

bool fj_query_is(const FjTableQuery *query, const FjArguments *arguments, const char *plan) {
  const char *texts[FJ_COUNT(query->texts)];
  query_list_texts(arguments, plan, texts);
  for (size_t i = 0; i < FJ_COUNT(texts); i++) {
    if (!fj_same_text(query->texts[i], texts[i])) return false;
  }
  return fj_ok(&query->call.context);
}

static const FjSource *output_without_rowid(const FjDescription *description,
                                            const FjOutput *output) {
  const FjSource *source = &description->sources[output->from[FJ_LEFT] == FJ_NO_FIELD];
  return output->kind == FJ_OUTPUT_ROWID && !source->rowid ? source : NULL;
}

static FjAffinity affinity_class(FjAffinity affinity) {
  return FJ_MAX(FJ_AFFINITY_BLOB, FJ_MIN(affinity, FJ_AFFINITY_NUMERIC));
}

/* SQLite compares and sorts a column as it was declared, whatever its source has become since. The
** function form has checked the columns for which that matters. */
static bool query_has_changed(const FjVtab *vtab, uint32_t column, const FjOutput *output) {
  const FjField *declared = &vtab->columns[column];
  return !vtab->own_column &&
         (affinity_class(declared->affinity) != affinity_class(output->field.affinity) ||
          !fj_same_name(declared->collation, output->field.collation));
}

bool fj_query_lacks(FjTableQuery *query, uint32_t column) {
  const FjDescription *description = query->description;
  const char *name = query->vtab->columns[column].name;
  for (uint32_t o = 0; o < description->output_count; o++) {
    const FjOutput *output = &description->outputs[o];
    if (!fj_same_name(name, output->field.name)) continue;
    const FjSource *source = output_without_rowid(description, output);
    if (source) {
      return fj_fail(&query->call.context, FJ_ERROR,
                     "%s: the %s has no rowid; select a key of that source instead", name,
                     source->label);
    }
    if (query_has_changed(query->vtab, column, output)) {
      return fj_fail(&query->call.context, FJ_ERROR,
                     "the column %s has another type or collation now; drop the table and create "
                     "it again, or open the database again",
                     name);
    }
  }
  const char *cure = query->vtab->own_column
                         ? "if it is another table's, write it as t.name"
                         : "if its sources have changed, drop the table and create it again";
  return fj_fail(&query->call.context, FJ_ERROR, "the join has no column %s; %s", name, cure);
}

static void query_match_columns(FjTableQuery *query, uint64_t used) {
  const FjDescription *description = query->description;
  const FjVtab *vtab = query->vtab;
  FjNames names = {0};
  for (uint32_t o = 0; o < description->output_count; o++) {
    fj_names_put(&query->arena, &names, description->outputs[o].field.name, o);
  }
  query->declared = fj_arena_alloc(&query->arena, vtab->column_count, sizeof *query->declared);
  query->outputs = fj_arena_alloc(&query->arena, vtab->column_count, sizeof *query->outputs);
  for (uint32_t c = 0; c < vtab->column_count && fj_ok(&query->call.context); c++) {
    if (!vtab->columns[c].name || !(used >> FJ_MIN(c, FJ_LAST_USED_BIT) & 1)) continue;
    const uint32_t output = fj_names_find(&names, vtab->columns[c].name);
    const bool found = output != FJ_NO_NAME;
    if (found && !output_without_rowid(description, &description->outputs[output]) &&
        !query_has_changed(vtab, c, &description->outputs[output])) {
      query->declared[query->width] = c;
      query->outputs[query->width++] = output;
    } else if (c < FJ_LAST_USED_BIT && (found || !vtab->own_column)) {
      /* The last bit cannot tell which later columns are used, and the function form's table may
      ** have other calls' columns. Those fail only if they are read. */
      fj_query_lacks(query, c);
    }
  }
  for (uint32_t k = 0; k < query->constraint_count && fj_ok(&query->call.context); k++) {
    FjConstraint *constraint = &query->constraints[k];
    uint32_t place = 0;
    while (place < query->width && query->declared[place] != constraint->output) place++;
    const bool usable =
        place < query->width &&
        affinity_class(vtab->columns[constraint->output].affinity) ==
            affinity_class(description->outputs[query->outputs[place]].field.affinity);
    query->constraint_places[k] = usable ? place : FJ_NO_COLUMN;
    constraint->output = usable ? query->outputs[place] : FJ_NO_FIELD;
  }
}

/* A source that has become a virtual table may give its rowids in any order. */
static void query_check_order(FjTableQuery *query, uint32_t sorted) {
  const FjVtab *vtab = query->vtab;
  const uint32_t kept = fj_order_of(query->description).count;
  if (kept >= FJ_MIN(sorted, vtab->order.count)) return;
  fj_fail(&query->call.context, FJ_ERROR,
          "%s: that source is another kind of table now; drop the join and create it again",
          vtab->columns[vtab->order.outputs[kept]].name);
}

FjTableQuery *fj_query_new(const FjVtab *vtab, const FjArguments *arguments,
                           FjDescription *described, const char *plan) {
  FjTableQuery *query = sqlite3_malloc64(sizeof *query);
  if (!query) {
    fj_description_free(described);
    return NULL;
  }
  *query = (FjTableQuery){.vtab = vtab, .arena.context = &query->call.context};
  fj_call_init(&query->call, vtab->connection);
  query->changes = sqlite3_total_changes64(query->call.db);
  query->description = described ? described : fj_describe(&query->call, arguments);
  query_list_texts(arguments, plan, query->texts);
  for (size_t i = 0; i < FJ_COUNT(query->texts); i++) {
    const char *text = query->texts[i];
    if (text) query->texts[i] = fj_arena_text(&query->arena, text, strlen(text));
  }
  char *pieces = fj_arena_text(&query->arena, plan, strlen(plan));
  if (!pieces) return query;
  uint64_t used = 0;
  uint32_t sorted = 0;
  query->constraint_count = fj_vtab_read_plan(pieces, &used, &sorted, query->constraints);
  query_match_columns(query, used);
  query_check_order(query, sorted);
  return query;
}

void fj_query_free(FjTableQuery *query) {
  if (!query) return;
  fj_cache_free(query->cache);
  fj_result_close(&query->result);
  fj_description_free(query->description);
  fj_arena_free(query->arena.blocks);
  fj_call_finish(&query->call);
  sqlite3_free(query);
}

static bool query_run(FjTableQuery *query, uint32_t constraint_count) {
  fj_result_close(&query->result);
  return fj_result_open(&query->result, &query->call, query->description, query->outputs,
                        query->width, query->constraints, constraint_count);
}

/* A theta condition runs SQL between rows, which could see what the statement has written so far,
** or fail when it is too late for SQLite to undo that. So such a result is made whole first. */
static bool query_must_finish_first(const FjTableQuery *query) {
  for (uint32_t c = 0; c < query->description->condition_count; c++) {
    if (query->description->conditions[c].kind == FJ_CONDITION_THETA) {
      return fj_statement_may_write_source(query->call.db);
    }
  }
  return false;
}

bool fj_query_start(FjTableQuery *query, sqlite3_value **values) {
  if (!fj_ok(&query->call.context)) return false;
  for (uint32_t k = 0; k < query->constraint_count; k++) query->constraints[k].value = values[k];
  const bool whole = query->turns == 0 && query_must_finish_first(query);
  query->turns += whole;
  if (query->turns++ == 1 && query_run(query, 0)) {
    query->cache = fj_cache_fill(&query->result, query->constraints, query->constraint_places,
                                 query->constraint_count, whole);
    fj_execution_stop(query->result.execution);
  }
  query->turns = FJ_MIN(query->turns, 2);
  return query->cache ? fj_cache_seek(query->cache, query->constraints)
                      : query_run(query, query->constraint_count);
}

uint32_t fj_query_next(FjTableQuery *query, const FjColumn **values) {
  *values = query->result.values;
  const uint32_t count =
      query->cache ? fj_cache_next(query->cache, values) : fj_result_next(&query->result);
  /* The cursor may stay open a long while, and has no more use for the index or the threads. */
  if (count == 0 && !query->cache) {
    fj_result_close(&query->result);
    fj_parallel_stop(&query->call.context);
  }
  return count;
}

int64_t fj_query_rowid(const FjTableQuery *query, uint32_t row) {
  return fj_execution_rowid(query->result.execution, query->cache
                                                         ? fj_cache_place(query->cache, row)
                                                         : fj_result_place(&query->result, row));
}
