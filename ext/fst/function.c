#include "ext/fst/table.h"

#include "ext/fst/fst.h"

/* For estimates, where the statement does not have just one file. */
enum { ASSUMED_FILE_ROWS = 1000000 };

const FjSignature fj_fst_signature = {
    "fst",
    1,
    1,
    {".path", ".surplus"},
    .too_many = "give one argument, the file's path, as in fst('data.fst')",
    .missing = "the file's path is missing; write, for example, fst('data.fst'), and if the call "
               "is part of a RIGHT or FULL JOIN, put it in a subquery"};

static bool fst_bind_file(FjBinder *binder) {
  const char *path = binder->subject = binder->arguments->left;
  if (!path) return fj_fail(&binder->call->context, FJ_ERROR, "%s", fj_fst_signature.missing);
  if (!fj_fst_file_format.add_fields(binder, FJ_LEFT, path, false)) return false;
  const FjFieldList *list = &binder->columns[FJ_LEFT];
  FjOutput *outputs = fj_arena_alloc(&binder->arena, list->count, sizeof *outputs);
  for (uint32_t i = 0; outputs && i < list->count; i++) outputs[i].field = list->fields[i];
  binder->join->outputs = outputs;
  binder->join->output_count = list->count;
  return outputs != NULL;
}

FjBoundJoin *fj_fst_function_bind(FjCall *call, const FjArguments *arguments) {
  return fj_bind_with(call, arguments, fst_bind_file);
}

static void fst_take_shape(FjCall *call, FjFstTable *table, const FjShape *shape) {
  table->schema.fields = fj_alloc(&call->context, shape->count, sizeof *table->schema.fields);
  for (; table->schema.fields && table->schema.count < shape->count; table->schema.count++) {
    FjField *field = &table->schema.fields[table->schema.count];
    *field = shape->columns[table->schema.count].field;
    field->name = sqlite3_mprintf("%s", field->name);
    if (!field->name) fj_fail_memory(&call->context);
  }
  FjFstFile *file = shape->only_call
                        ? fj_fst_open_screened(&call->context, shape->only_call->arguments.left)
                        : NULL;
  if (file) fj_fst_note_estimates(table, file, shape->own);
  fj_fst_close(file);
}

int fj_fst_function_connect(FjRegistration *registration, sqlite3_vtab **vtab, char **error) {
  FjCall call;
  fj_call_init(&call, registration->connection);
  FjFstTable *table = fj_alloc(&call.context, 1, sizeof *table);
  if (table) {
    *table =
        (FjFstTable){.connection = call.connection, .rows = ASSUMED_FILE_ROWS, .key = FJ_NO_FIELD};
    if (fj_function_connect(&call, registration)) {
      table->registration = registration;
      fst_take_shape(&call, table, registration->shape);
    }
    if (fj_ok(&call.context)) {
      *vtab = &table->base;
    } else {
      fj_fst_disconnect(&table->base);
    }
  }
  fj_call_finish(&call);
  return fj_call_report(&call, "fst", error);
}

int fj_fst_function_best_index(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  bool borrows = false;
  int code = fj_function_best_index(((FjFstTable *)vtab)->registration, vtab, info, &borrows);
  if (code == SQLITE_OK) code = fj_fst_best_index(vtab, info, fj_arguments_taken(info->idxNum));
  if (code != SQLITE_OK) return code;
  if (!fj_arguments_complete(&fj_fst_signature, info->idxNum)) {
    info->estimatedCost = FJ_PROHIBITIVE_COST;
  }
  return SQLITE_OK;
}

bool fj_fst_function_filter(FjCall *call, FjRegistration *registration, FjHeldArguments *held,
                            int number, const char *strategy, sqlite3_value **values) {
  registration->opened = 0;
  if (fj_arguments_same(held, number, values)) return false;
  if (fj_function_hold(call, registration, held, number, values)) {
    const uint64_t used = fj_strategy_read(NULL, strategy).used;
    fj_bound_join_free(fj_function_bind(call, registration, &held->text, number, used));
  }
  return true;
}
