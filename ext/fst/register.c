/* The module named fst, which is also the function fst(path): a table that needs no CREATE. */
#include "ext/fst/fst.h"

#include "ext/fst/table.h"

static const FjSignature fst_signature = {
    "fst",
    1,
    1,
    {".path", ".surplus"},
    .too_many = "give one argument, the file's path, as in fst('data.fst')",
    .missing = "the file's path is missing; write, for example, fst('data.fst'), and if the call "
               "is part of a RIGHT or FULL JOIN, put it in a subquery"};

static bool fst_bind_file(FjBinder *binder) {
  const char *path = binder->subject = binder->arguments->left;
  if (!path) return fj_fail(&binder->call->context, FJ_ERROR, "%s", fst_signature.missing);
  if (!fj_fst_file_format.add_fields(binder, FJ_LEFT, path, false)) return false;
  const FjFieldList *list = &binder->columns[FJ_LEFT];
  FjOutput *outputs = fj_arena_alloc(&binder->arena, list->count, sizeof *outputs);
  for (uint32_t i = 0; outputs && i < list->count; i++) outputs[i].field = list->fields[i];
  binder->join->outputs = outputs;
  binder->join->output_count = list->count;
  return outputs != NULL;
}

/* The file's columns, as the outputs of a bound join that has nothing else. */
static FjBoundJoin *fst_function_bind(FjCall *call, const FjArguments *arguments) {
  return fj_bind_with(call, arguments, fst_bind_file);
}

int fj_fst_register(FjConnection *connection) {
  static const sqlite3_module module = {.xCreate = fj_fst_connect,
                                        .xConnect = fj_fst_connect,
                                        .xBestIndex = fj_fst_best_index,
                                        .xDisconnect = fj_fst_disconnect,
                                        .xDestroy = fj_fst_disconnect,
                                        .xOpen = fj_fst_cursor_open,
                                        .xClose = fj_fst_cursor_close,
                                        .xFilter = fj_fst_cursor_filter,
                                        .xNext = fj_fst_cursor_next,
                                        .xEof = fj_fst_cursor_eof,
                                        .xColumn = fj_fst_cursor_column,
                                        .xRowid = fj_fst_cursor_rowid};
  static const FjFunction function = {&fst_signature, &module, fst_function_bind,
                                      .has_sources = false};
  connection->file_format = &fj_fst_file_format;
  connection->file_source = &fj_fst_source;
  const int code = fj_registry_add(connection, &function);
  return code == SQLITE_OK ? fj_fst_listings_register(connection) : code;
}
