#include "ext/exec/join_source.h"

#include "ext/exec/rows.h"

/* Rows are copied this many at a time, so that their numbers and cells stay in the cache. */
enum { RUN_ROWS = 1024 };

/* One run of the inner join. It has a call of its own, because its options are its own and because
** its threads go on probing while those of the outer join do. */
typedef struct InnerJoin {
  FjCall call;
  FjRows run;
  const FjSelection *selections; /* of its latest batch */
  FjOuterTerm *terms;            /* their columns count in those */
  uint32_t term_count;
  /* The batch's rows that are to be given, and the first that has not been. */
  uint32_t count, next;
  bool drops;             /* not all of them are, and `kept` says which */
  bool has_chosen, lends; /* its referents, and whether there are any */
  uint32_t kept[RUN_ROWS], rows[RUN_ROWS];
} InnerJoin;

/* Hands the inner join's failure, if there is one, to the outer join. */
static bool inner_report(const InnerJoin *inner, const FjSource *source) {
  const FjContext *own = &inner->call.context;
  FjContext *outer = &source->call->context;
  if (fj_ok(own)) return fj_ok(outer);
  if (own->status == FJ_NOMEM) return fj_fail_memory(outer);
  return fj_fail(outer, own->status, "%s: %s", source->bound->label, own->message);
}

static void inner_close(void *cursor) {
  InnerJoin *inner = cursor;
  if (!inner) return;
  fj_rows_close(&inner->run);
  fj_call_finish(&inner->call);
  fj_host_free(inner->terms);
  fj_host_free(inner);
}

/* The direct raw values are the inner join's outputs, and then perhaps its rowid. */
static uint32_t inner_output_count(const FjSidePlan *own) {
  return own->direct - (own->direct > 0 && own->fields[own->direct - 1] == FJ_ROWID_FIELD);
}

static void inner_add_term(InnerJoin *inner, const FjSidePlan *own, FjOuterTerm term) {
  uint32_t output = 0;
  while (own->fields[output] != term.column) output++;
  assert(output < inner_output_count(own));
  term.column = output;
  inner->terms[inner->term_count++] = term;
}

static void inner_take_terms(InnerJoin *inner, const FjSource *source) {
  const FjSidePlan *own = source->own;
  const FjKeyList *list = &source->pushdown.list;
  inner->terms =
      fj_alloc(&inner->call.context, own->scan_filter_count + own->key_set_count + list->width,
               sizeof *inner->terms);
  if (!inner->terms) return;
  for (uint32_t f = 0; source->pushdown.forwards_terms && f < own->scan_filter_count; f++) {
    inner_add_term(inner, own, own->scan_filters[f]);
  }
  for (uint32_t k = 0; source->pushdown.forwards_terms && k < own->key_set_count; k++) {
    inner_add_term(inner, own, own->key_sets[k]);
  }
  for (uint32_t i = 0; i < list->width; i++) {
    inner_add_term(inner, own, fj_key_set(list->fields[i], list->collations[i], &list->columns[i]));
  }
}

/* The outer join's limits hold for the inner one too. */
static void inner_inherit_limits(FjContext *context, FjSource *source) {
  const FjContext *outer = &source->call->context;
  if (source->memory == 0) source->memory = outer->memory * fj_nest_size(source->bound->join);
  context->memory = source->memory;
  const uint32_t threads = source->plan->threads;
  const bool lower = threads > 0 && (outer->thread_limit == 0 || threads < outer->thread_limit);
  context->thread_limit = lower ? threads : outer->thread_limit;
}

/* With `whole` the run gives every row, and none of their columns. It is NULL only if there was no
** memory for it, and must be closed even if it has failed. */
static InnerJoin *inner_start(FjSource *source, bool whole) {
  InnerJoin *inner = fj_alloc_zeroed(&source->call->context, 1, sizeof *inner);
  if (!inner) return NULL;
  fj_call_init(&inner->call, source->call->connection);
  inner_inherit_limits(&inner->call.context, source);
  if (!whole && fj_source_is_filtered(source)) inner_take_terms(inner, source);
  const FjRequest request = {.outputs = source->own->fields,
                             .output_count = whole ? 0 : inner_output_count(source->own),
                             .terms = inner->terms,
                             .term_count = inner->term_count,
                             .nested = true,
                             .shelf_limit = source->shelf_limit,
                             .cautious = source->plan->cautious,
                             .no_pushdown = whole || source->plan->tuning.pushdown == FJ_NEVER};
  fj_count_path(&inner->call.context, FJ_PATH_JOIN_SOURCE);
  fj_rows_open(&inner->run, &inner->call, source->bound->join, &request);
  inner_report(inner, source);
  return inner;
}

static void *inner_open(FjSource *source) {
  for (uint32_t c = 0; source->referents && c < source->own->width; c++)
    source->referents[c] = NULL;
  return inner_start(source, false);
}

static bool selection_is_null(FjSelection selection, uint32_t i) {
  const uint32_t row = selection.rows ? selection.rows[i] : i;
  return row == FJ_NO_ROW || selection.column->rows == 0 || selection.column->types[row] == FJ_NULL;
}

/* When a term leaves out all of a row's partners, an outer join pads that row, though its true
** result has no such row. The padding is NULL in the term's column, and no term wants a NULL. So
** dropping those rows leaves only true ones, which is all that the join above may see. */
static void inner_drop_padding(InnerJoin *inner) {
  const bool *pads = inner->run.plan->join->rules.keep_unmatched;
  inner->drops = false;
  if (inner->term_count == 0 || !(pads[FJ_LEFT] || pads[FJ_RIGHT])) return;
  uint32_t count = inner->count;
  for (uint32_t i = 0; i < count; i++) inner->kept[i] = i;
  for (uint32_t t = 0; t < inner->term_count; t++) {
    const FjSelection selection = inner->selections[inner->terms[t].column];
    const uint32_t before = count;
    count = 0;
    for (uint32_t i = 0; i < before; i++) {
      const uint32_t row = inner->kept[count] = inner->kept[i];
      count += !selection_is_null(selection, row);
    }
  }
  inner->drops = count < inner->count;
  inner->count = count;
}

/* Makes sure that a row is waiting to be given. False at the end or on failure. */
static bool inner_advance(InnerJoin *inner, const FjSource *source) {
  while (inner_report(inner, source) && inner->next == inner->count) {
    inner->next = 0;
    inner->count = fj_rows_select(&inner->run, RUN_ROWS, &inner->selections);
    if (inner->count == 0) break;
    inner_drop_padding(inner);
  }
  return inner_report(inner, source) && inner->next < inner->count;
}

/* The batch's number for the waiting row `i`. */
static uint32_t inner_row(const InnerJoin *inner, uint32_t i) {
  return inner->drops ? inner->kept[inner->next + i] : inner->next + i;
}

static int64_t inner_id(const InnerJoin *inner, uint32_t i) {
  return fj_rows_id(&inner->run, inner_row(inner, i));
}

/* Where the first `count` waiting rows are in an output's column. It lasts until the next call. */
static const uint32_t *inner_rows(InnerJoin *inner, uint32_t output, uint32_t count) {
  const uint32_t *rows = inner->selections[output].rows;
  if (rows && !inner->drops) return rows + inner->next;
  for (uint32_t i = 0; i < count; i++) {
    inner->rows[i] = rows ? rows[inner_row(inner, i)] : inner_row(inner, i);
  }
  return inner->rows;
}

/* How many of the rows it takes to pass `bytes` of strings, or `count` if they all do not. */
static uint32_t column_rows_within(const FjColumn *from, const uint32_t *rows, uint32_t count,
                                   uint64_t bytes) {
  /* A NULL's cell is 0, so the types, and a second cache miss a row, can mostly be spared. */
  const bool only_strings = !(from->seen & ~(FJ_STRINGS | FJ_NULL));
  uint64_t used = 0;
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t row = rows[i];
    if (row != FJ_NO_ROW && (only_strings || (from->types[row] & FJ_STRINGS))) {
      used += from->cells[row].span.size;
    }
    if (used > bytes) return i + 1;
  }
  return count;
}

/* Where each row has one partner the leading side's rows are consecutive, and are copied whole. */
static void column_append_rows(FjContext *context, FjColumn *to, const FjColumn *from,
                               const uint32_t *rows, uint32_t count) {
  const bool jumped = !fj_rows_are_consecutive(from, rows, count);
  const FjColumn part = jumped ? *from : fj_column_slice(from, rows[0], count);
  fj_column_gather(context, to, &part, jumped ? rows : NULL, count);
}

/* A string that the outer join only shows need not be copied for each of its pairs, if it stays
** where it is. The number of its row is given instead. */
static void inner_choose_referents(InnerJoin *inner, const FjSource *source) {
  inner->has_chosen = true;
  for (uint32_t c = 0; source->referents && c < inner->run.width; c++) {
    const FjRaw *raw = &source->own->raws[source->own->order[c]];
    if (raw->is_examined) continue;
    const FjColumn *lasting =
        inner->run.aggregator ? NULL : fj_projection_lasting_column(&inner->run.projection, c);
    source->referents[raw->column] = lasting && (lasting->seen & FJ_STRINGS) ? lasting : NULL;
    inner->lends |= source->referents[raw->column] != NULL;
  }
  if (inner->lends) fj_count_path(&source->call->context, FJ_PATH_REFERENTS);
}

static const FjColumn *inner_referent(const FjSource *source, uint32_t output) {
  const FjRaw *raw = &source->own->raws[source->own->order[output]];
  return source->referents && !raw->is_examined ? source->referents[raw->column] : NULL;
}

/* Without `rows` they are all padding. */
static void column_append_numbers(FjContext *context, FjColumn *to, const uint32_t *rows,
                                  uint32_t count) {
  if (!fj_column_reserve(context, to, count, 0)) return;
  FjCell *restrict cells = to->cells + to->rows;
  for (uint32_t i = 0; i < count; i++) cells[i].integer = rows ? rows[i] : FJ_NO_ROW;
  memset(to->types + to->rows, FJ_INTEGER, count);
  to->seen |= FJ_INTEGER;
  to->rows += count;
}

/* Appends up to `most` of the waiting rows, and returns how many. A large string may repeat in
** every row, so they are measured before they are copied. */
static uint32_t inner_give(InnerJoin *inner, const FjSource *source, FjColumn **columns,
                           uint32_t most) {
  FjContext *context = &source->call->context;
  const FjSelection *selections = inner->selections;
  const uint32_t width = inner->run.width;
  uint32_t count = FJ_MIN(most, inner->count - inner->next);
  if (!inner->has_chosen) inner_choose_referents(inner, source);
  for (uint32_t c = 0; c < width; c++) {
    if (!(selections[c].column->seen & FJ_STRINGS) || inner_referent(source, c)) continue;
    count = column_rows_within(selections[c].column, inner_rows(inner, c, count), count,
                               fj_most_batch_bytes(context) / width);
  }
  for (uint32_t c = 0; c < width; c++) {
    const FjColumn *from = selections[c].column, *referent = inner_referent(source, c);
    const uint32_t *rows = inner_rows(inner, c, count);
    assert(!referent || from == referent || from->seen == FJ_NULL);
    if (referent) {
      column_append_numbers(context, columns[c], from == referent ? rows : NULL, count);
    } else {
      column_append_rows(context, columns[c], from, rows, count);
    }
  }
  for (uint32_t i = 0; width < source->own->direct && i < count; i++) {
    const int64_t rowid = fj_rows_rowid(&inner->run, inner_id(inner, i));
    fj_column_append(context, columns[width], fj_integer(rowid));
  }
  inner->next += count;
  return count;
}

static uint64_t columns_string_bytes(FjColumn *const *columns, uint32_t count) {
  uint64_t bytes = 0;
  for (uint32_t c = 0; c < count; c++) bytes += columns[c]->bytes_used;
  return bytes;
}

static uint32_t inner_read(FjSource *source, FjColumn **columns, uint32_t rows) {
  InnerJoin *inner = source->cursor;
  const uint32_t width = source->own->direct;
  const uint64_t full =
      columns_string_bytes(columns, width) + fj_most_batch_bytes(&source->call->context);
  uint32_t given = 0;
  while (!source->finished && given < rows && columns_string_bytes(columns, width) <= full) {
    source->finished = !inner_advance(inner, source);
    if (!source->finished) given += inner_give(inner, source, columns, rows - given);
  }
  source->visited = fj_execution_rows_visited(inner->run.execution);
  if (inner_report(inner, source) && source->finished) {
    if (!inner->lends) fj_rows_stop(&inner->run);
    fj_call_finish(&inner->call);
  }
  return given;
}

/* Most joins look something up for each row of the side that leads. There is no telling how many
** groups there are. */
static uint32_t inner_estimate(FjSource *source) {
  const FjBoundSource *leading = source->bound;
  while (leading->kind == FJ_SOURCE_JOIN) {
    if (leading->join->aggregation && leading->join->aggregation->grouped) return 0;
    leading = &leading->join->sources[leading->join->rules.order];
  }
  if (!source->sized) source->size = fj_table_size(source->call, leading);
  source->sized = true;
  return source->size;
}

/* Runs the join as it ran for the reader, and lists the rowids of its first `count` rows. They are
** asked for at the end, when each source below can find all that it has given in one search. */
static void inner_list_rowids(FjSource *source, uint32_t count, FjColumn *rowids) {
  InnerJoin *inner = inner_start(source, false);
  if (!inner) return;
  for (; rowids->rows < count && inner_advance(inner, source); inner->next++) {
    fj_column_append(&source->call->context, rowids, fj_integer(inner_id(inner, 0)));
  }
  for (uint32_t i = 0; inner_report(inner, source) && i < rowids->rows; i++) {
    rowids->cells[i].integer = fj_rows_rowid(&inner->run, rowids->cells[i].integer);
  }
  inner_close(inner);
}

/* The rows that were given are some of the whole result's, in the same order, and a rowid does not
** depend on what was pushed down. So one pass over the whole result turns each into a position. */
static void inner_locate(FjSource *source, uint32_t count) {
  FjColumn *positions = &source->positions;
  inner_list_rowids(source, count, positions);
  InnerJoin *whole = inner_start(source, true);
  uint32_t found = 0;
  for (uint32_t position = 0; whole && found < positions->rows && inner_advance(whole, source);
       position++, whole->next++) {
    if (position == FJ_MAX_ROWS) {
      fj_fail(&source->call->context, FJ_TOOBIG, "the %s has too many rows to number them",
              source->bound->label);
    }
    FjCell *cell = &positions->cells[found];
    if (fj_rows_rowid(&whole->run, inner_id(whole, 0)) != cell->integer) continue;
    cell->integer = position;
    found++;
  }
  /* A source such as random() < 0 gives other rows each time. Those still get distinct positions. */
  for (; found < positions->rows; found++) {
    positions->cells[found].integer = found == 0 ? 0 : positions->cells[found - 1].integer + 1;
  }
  inner_close(whole);
}

int fj_join_source_register(FjConnection *connection) {
  static const FjSourceMethods methods = {inner_open, inner_read, inner_estimate, inner_close,
                                          inner_locate};
  connection->join_source = &methods;
  return SQLITE_OK;
}
