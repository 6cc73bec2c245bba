/* The fst table's cursor. A column of a batch is decoded when SQLite first asks for it, so a query
** pays for no column that it does not use and for no row that it only counts. */
#include "ext/common/writer.h"
#include "ext/fst/table.h"
#include "src/fst/calendar.h"
#include "src/fst/scan.h"
#include "src/storage/iso8601.h"

/* A declared column. */
typedef struct FstOutput {
  FjColumn values;
  uint64_t batch; /* that the values are of */
  uint32_t field; /* in the file as it is now, or FJ_NO_FIELD */
} FstOutput;

typedef struct FstCursor {
  sqlite3_vtab_cursor base;
  uint32_t row; /* in the batch */
  uint64_t batch;
  FstOutput *outputs;
  FjFstScan scan;
  FjFstTable *table;
  FjHeldArguments arguments; /* of the function form */
  const char *path;
  sqlite3_stmt *echo;  /* gives a value back */
  bool utf8;           /* the database is; known once `echo` has run */
  FjCollation iso8601; /* what that name stands for; BINARY until it has been looked up */
  /* The last strategy, which an inner loop gives again and again. */
  FjArenaBlock *strategy_blocks;
  FjStrategy strategy;
  /* What the outer terms have come to. */
  uint64_t first, end;
  FjFstTerm *terms;
  uint32_t term_count;
  FjColumn operands; /* a row a term */
  FjCall call;
} FstCursor;

static int fst_cursor_status(FstCursor *cursor) {
  return fj_call_report_running(&cursor->call, "fst", &cursor->table->base);
}

int fj_fst_cursor_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **result) {
  FstCursor *cursor = sqlite3_malloc64(sizeof *cursor);
  if (!cursor) return SQLITE_NOMEM;
  *cursor = (FstCursor){.table = (FjFstTable *)vtab, .scan.context = &cursor->call.context};
  fj_call_init(&cursor->call, cursor->table->connection);
  cursor->path = cursor->table->path;
  *result = &cursor->base;
  if (cursor->table->registration) cursor->table->registration->opened = (uintptr_t)cursor;
  return SQLITE_OK;
}

static void fst_swap_zones(FstCursor *cursor) {
  const FjFstZones zones = cursor->scan.zones;
  cursor->scan.zones = cursor->table->zones;
  cursor->table->zones = zones;
}

static void fst_cursor_close_file(FstCursor *cursor) {
  FjContext *context = &cursor->call.context;
  for (uint32_t i = 0; cursor->outputs && i < cursor->table->schema.count; i++) {
    fj_column_free(context, &cursor->outputs[i].values);
  }
  if (cursor->scan.zones.least.rows > 0) fst_swap_zones(cursor);
  fj_fst_scan_free(&cursor->scan);
  fj_fst_close(cursor->scan.file);
  fj_free(context, cursor->outputs);
  cursor->scan = (FjFstScan){.context = context};
  cursor->outputs = NULL;
}

int fj_fst_cursor_close(sqlite3_vtab_cursor *base) {
  FstCursor *cursor = (FstCursor *)base;
  const FjContext *context = &cursor->call.context;
  FjRegistration *registration = cursor->table->registration;
  const uintptr_t address = (uintptr_t)cursor;
  fst_cursor_close_file(cursor);
  fj_column_free(context, &cursor->operands);
  fj_free(context, cursor->terms);
  fj_arena_free(cursor->strategy_blocks);
  fj_arguments_release(&cursor->arguments);
  sqlite3_finalize(cursor->echo);
  fj_call_finish(&cursor->call);
  sqlite3_free(cursor);
  if (registration) fj_registry_cursor_closed(registration, address);
  return SQLITE_OK;
}

/* The file may have been replaced since the table was declared, so columns are found by name. */
static bool fst_cursor_open_file(FstCursor *cursor) {
  FjContext *context = &cursor->call.context;
  FjFstTable *table = cursor->table;
  FjFstFile *file = cursor->scan.file = fj_fst_open_screened(context, cursor->path);
  if (!file) return false;
  FjArena arena = {.context = context};
  const FjFieldList now = fj_fst_schema_require(&arena, file, cursor->path);
  if (now.count > 0 && table->schema.count == 0) {
    fj_fail(context, FJ_ERROR,
            "'%s' could not be made a table when this connection first tried; reopen the database, "
            "or drop the table and create it again",
            table->path);
  }
  cursor->outputs = fj_alloc_zeroed(context, table->schema.count, sizeof *cursor->outputs);
  for (uint32_t i = 0; cursor->outputs && i < table->schema.count; i++) {
    const FjField *declared = &table->schema.fields[i];
    const uint32_t field = fj_names_find(&now.names, declared->name);
    /* The function form has checked the types that matter. */
    const bool same = field != FJ_NO_NAME &&
                      (table->registration || now.fields[field].affinity == declared->affinity);
    cursor->outputs[i].field = same ? field : FJ_NO_FIELD;
  }
  fj_arena_free(arena.blocks);
  if (fj_fst_stamp_holds(&table->zones.stamp, fj_fst_stamp(file))) fst_swap_zones(cursor);
  return fj_ok(context);
}

static bool fst_cursor_has_column(FstCursor *cursor, uint32_t column) {
  const FjField *declared = &cursor->table->schema.fields[column];
  if (cursor->outputs[column].field != FJ_NO_FIELD) return true;
  /* The function form's table may have names that were only guessed, or are another call's. */
  if (cursor->table->registration) {
    return fj_fail(&cursor->call.context, FJ_ERROR,
                   "no such column: %s in '%s'; if it is another table's, write it as t.name",
                   declared->name, cursor->path);
  }
  return fj_fail(&cursor->call.context, FJ_ERROR,
                 "'%s' has changed and has no %s column \"%s\" now; drop the table and create it "
                 "again",
                 cursor->path, declared->type, declared->name);
}

static FjFstOutcomes fst_accepted(uint8_t op, bool null) {
  if (op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL) return FST_BELOW | FST_EQUAL | FST_ABOVE;
  if (op == SQLITE_INDEX_CONSTRAINT_ISNULL) return FST_MISSING;
  if (null) return op == SQLITE_INDEX_CONSTRAINT_IS ? FST_MISSING : 0;
  switch (op) {
  case SQLITE_INDEX_CONSTRAINT_LT: return FST_BELOW;
  case SQLITE_INDEX_CONSTRAINT_LE: return FST_BELOW | FST_EQUAL;
  case SQLITE_INDEX_CONSTRAINT_GT: return FST_ABOVE;
  case SQLITE_INDEX_CONSTRAINT_GE: return FST_ABOVE | FST_EQUAL;
  case SQLITE_INDEX_CONSTRAINT_NE: return FST_ABOVE | FST_BELOW;
  default: return FST_EQUAL;
  }
}

/* The value as numeric affinity would leave it. Strings are borrowed from `value`. Conversion works
** in place and crashes on the result of sqlite3_value_dup in 3.53, so a statement makes the
** copy. */
static FjValue fst_numeric_value(FstCursor *cursor, sqlite3_value *value) {
  FjCall *call = &cursor->call;
  FjValue result = fj_value_of(value);
  if (fj_is(result, FJ_STRINGS) && !result.bytes) fj_fail_memory(&call->context);
  if (result.type == FJ_TEXT && !cursor->echo) {
    cursor->echo = fj_call_prepare(call, NULL, "SELECT ?1, CAST('a' AS BLOB) = x'61'");
  }
  if (result.type == FJ_TEXT && cursor->echo) {
    const int code = sqlite3_bind_value(cursor->echo, 1, value);
    if (code != SQLITE_OK) fj_call_fail(call, code, NULL);
    if (fj_call_step(call, NULL, cursor->echo)) {
      sqlite3_value *copy = sqlite3_column_value(cursor->echo, 0);
      if (sqlite3_value_numeric_type(copy) != SQLITE_TEXT) result = fj_value_of(copy);
      cursor->utf8 = sqlite3_column_int(cursor->echo, 1);
    }
    sqlite3_reset(cursor->echo);
  }
  return fj_ok(&call->context) ? result : fj_null();
}

/* Whether comparing a text column's bytes with the term's value keeps every row that SQLite would.
** Text that looks like a number sorts before ':', and a column of dates has none. */
static bool fst_text_term_is_safe(const FstCursor *cursor, const FjOuterTerm *outer,
                                  uint32_t field) {
  const FjValue value = fj_value_of(outer->value);
  /* Text sorts differently in UTF-16. */
  if (value.type == FJ_TEXT && !cursor->utf8) return false;
  const bool numerals_below = (value.type == FJ_TEXT && value.size > 0 && value.bytes[0] >= ':') ||
                              fj_fst_field(cursor->scan.file, field).meaning != FST_PLAIN;
  return fj_outer_term_is_portable(outer, FJ_AFFINITY_TEXT, numerals_below);
}

/* Respells the term's value so that comparing bytes with the column's text gives what ISO8601
** gives. False if the term must be left to SQLite. */
static bool fst_respell_term(FstCursor *cursor, FjFstTerm *term, FjSpelt *room) {
  if (term->value.type != FJ_TEXT) return true;
  if (cursor->iso8601 == FJ_COLLATE_BINARY) {
    cursor->iso8601 = fj_collation_named(&cursor->call, FJ_ISO8601, FJ_EQ);
  }
  const FstMeaning meaning = fj_fst_field(cursor->scan.file, term->field).meaning;
  if (meaning == FST_PLAIN || cursor->iso8601 != FJ_COLLATE_ISO8601) return false;
  const FjReading reading = fj_iso8601_read(term->value);
  /* Other text is compared with whole spellings, which differs only if it starts with a date. */
  if (reading.form != FJ_FORM_ISO) return term->value.size < FJ_SPELT_DATE;
  term->value.bytes = room->bytes;
  term->value.size =
      fj_calendar_write(reading.time, fj_fst_time_length(reading.time, meaning), room->bytes);
  return true;
}

/* How many rowids, from 1, the term accepts before it first refuses one. */
static uint64_t fst_rowids_accepted(const FjFstTerm *term, uint64_t rows) {
  uint64_t accepted = 0;
  while (accepted < rows) {
    const uint64_t rowid = rows - (rows - accepted) / 2;
    if (fj_fst_term_accepts(term, fj_integer((int64_t)rowid))) {
      accepted = rowid;
    } else {
      rows = rowid - 1;
    }
  }
  return accepted;
}

static void fst_limit_rowids(FstCursor *cursor, FjFstTerm term) {
  const FjFstOutcomes accepted = term.accepted;
  if (!(accepted & FST_ABOVE)) {
    term.accepted = accepted | FST_BELOW;
    cursor->end = fst_rowids_accepted(&term, cursor->end);
  }
  if (!(accepted & FST_BELOW)) {
    term.accepted = (FjFstOutcomes)~accepted & (FST_BELOW | FST_EQUAL);
    const uint64_t refused = fst_rowids_accepted(&term, cursor->end);
    cursor->first = FJ_MAX(cursor->first, refused);
  }
}

/* Fails the call if a running statement has given an fst table an OFFSET wrongly, as older releases
** of SQLite may: see fst_offset_is_worth_taking. */
static bool fst_offset_check(FjCall *call) {
  if (!fj_offset_may_be_misoffered()) return true;
  for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(call->db, each));) {
    const char *sql = sqlite3_sql(each);
    if (sql && sqlite3_stmt_busy(each) && !sqlite3_stmt_isexplain(each) &&
        !fj_offset_is_sound(call, sql, FJ_OFFSET_STRATEGY)) {
      return fj_fail(&call->context, FJ_ERROR,
                     "SQLite before 3.46 would miscount this query's OFFSET; write the number as a "
                     "sum, as in OFFSET 1000000+0");
    }
  }
  return fj_ok(&call->context);
}

static void fst_apply_term(FstCursor *cursor, const FjOuterTerm *outer) {
  FjContext *context = &cursor->call.context;
  if (outer->op == SQLITE_INDEX_CONSTRAINT_OFFSET) {
    const int64_t offset = sqlite3_value_int64(outer->value);
    if (offset > 0 && fst_offset_check(&cursor->call)) cursor->first = (uint64_t)offset;
    return;
  }
  FjFstTerm term = {.value = fst_numeric_value(cursor, outer->value)};
  term.accepted = fst_accepted(outer->op, term.value.type == FJ_NULL);
  if (term.accepted == 0) cursor->end = 0;
  if (outer->column == FJ_ROWID_FIELD) {
    fst_limit_rowids(cursor, term);
    return;
  }
  if (!fj_ok(context) || !fst_cursor_has_column(cursor, outer->column)) return;
  term.field = cursor->outputs[outer->column].field;
  FjSpelt room;
  if (cursor->table->schema.fields[outer->column].affinity == FJ_AFFINITY_TEXT) {
    if (!fst_text_term_is_safe(cursor, outer, term.field)) return;
    term.value = fj_value_of(outer->value);
    if (fj_same_name(outer->collation, FJ_ISO8601) && !fst_respell_term(cursor, &term, &room))
      return;
  }
  if (fj_column_append(context, &cursor->operands, term.value)) {
    cursor->terms[cursor->term_count++] = term;
  }
}

/* Out of line, like fst_cursor_load, to keep the code for each row short. */
__attribute__((noinline)) static int fst_cursor_next_batch(FstCursor *cursor) {
  cursor->row = 0;
  cursor->batch++;
  if (fj_fst_scan_next(&cursor->scan)) return SQLITE_OK;
  cursor->scan.count = 0;
  return fst_cursor_status(cursor);
}

int fj_fst_cursor_filter(sqlite3_vtab_cursor *base, int number, const char *strategy, int count,
                         sqlite3_value **values) {
  FstCursor *cursor = (FstCursor *)base;
  FjContext *context = &cursor->call.context;
  FjRegistration *registration = cursor->table->registration;
  FjHeldArguments *held = &cursor->arguments;
  if (registration) registration->opened = 0;
  if (registration && !fj_arguments_same(held, number, values)) {
    /* Binding checks the file's columns against the table's. */
    if (fj_function_hold(&cursor->call, registration, held, number, values)) {
      const uint64_t used = fj_strategy_read(NULL, strategy).used;
      fj_bound_join_free(fj_function_bind(&cursor->call, registration, &held->text, number, used));
    }
    if (!fj_ok(context)) return fst_cursor_status(cursor);
    fst_cursor_close_file(cursor);
    cursor->path = held->text.left;
  }
  count -= fj_arguments_taken(number);
  values += fj_arguments_taken(number);
  if ((!cursor->scan.file && !fst_cursor_open_file(cursor)) ||
      !fj_resize(context, &cursor->terms, (size_t)count, sizeof *cursor->terms)) {
    return fst_cursor_status(cursor);
  }
  cursor->first = 0;
  cursor->end = fj_fst_rows(cursor->scan.file);
  cursor->term_count = 0;
  fj_column_clear(&cursor->operands);
  if (!fj_same_text(cursor->strategy.text, strategy)) {
    FjArena arena = {.context = context};
    fj_arena_free(cursor->strategy_blocks);
    cursor->strategy = fj_strategy_read(&arena, strategy);
    cursor->strategy_blocks = arena.blocks;
  }
  for (uint32_t t = 0; t < cursor->strategy.term_count && fj_ok(context); t++) {
    cursor->strategy.terms[t].value = values[t];
    fst_apply_term(cursor, &cursor->strategy.terms[t]);
  }
  /* Without a filter nearly all the time is SQLite's, and waking threads costs more than it
  ** saves. */
  context->threads = cursor->term_count > 0 ? 0 : 1;
  /* SQLite's own values do not outlive this call. */
  for (uint32_t i = 0; i < cursor->term_count; i++) {
    cursor->terms[i].value = fj_column_value(&cursor->operands, i);
  }
  if (!fj_ok(context) || !fj_fst_scan_start(&cursor->scan, cursor->first, cursor->end,
                                            cursor->terms, cursor->term_count)) {
    return fst_cursor_status(cursor);
  }
  return fst_cursor_next_batch(cursor);
}

int fj_fst_cursor_next(sqlite3_vtab_cursor *base) {
  FstCursor *cursor = (FstCursor *)base;
  return ++cursor->row < cursor->scan.count ? SQLITE_OK : fst_cursor_next_batch(cursor);
}

int fj_fst_cursor_eof(sqlite3_vtab_cursor *base) {
  return ((const FstCursor *)base)->scan.count == 0;
}

__attribute__((noinline)) static int fst_cursor_load(FstCursor *cursor, sqlite3_context *result,
                                                     int column) {
  FstOutput *output = &cursor->outputs[column];
  const FjRegistration *registration = cursor->table->registration;
  if (registration && (uint32_t)column < registration->shape->own) {
    fj_arguments_echo(&cursor->arguments, result, column);
    return SQLITE_OK;
  }
  if (!fst_cursor_has_column(cursor, (uint32_t)column) ||
      !fj_fst_scan_read(&cursor->scan, output->field, &output->values)) {
    return fst_cursor_status(cursor);
  }
  output->batch = cursor->batch;
  return fj_fst_cursor_column(&cursor->base, result, column);
}

int fj_fst_cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
  FstCursor *cursor = (FstCursor *)base;
  const FstOutput *output = &cursor->outputs[column];
  if (output->batch != cursor->batch) return fst_cursor_load(cursor, result, column);
  fj_result_value(result, fj_column_value(&output->values, cursor->row));
  return SQLITE_OK;
}

int fj_fst_cursor_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid) {
  const FstCursor *cursor = (const FstCursor *)base;
  const FjFstScan *scan = &cursor->scan;
  *rowid =
      (sqlite3_int64)scan->first + (scan->offsets ? scan->offsets[cursor->row] : cursor->row) + 1;
  return SQLITE_OK;
}
