/* An fst file as the source of a join, as far as binding needs it. */
#include "ext/fst/fst.h"

#include "ext/bind/fields.h"
#include "ext/bind/lexer.h"
#include "ext/fst/schema.h"

/* The path in a CREATE statement from the schema table, or NULL if that is not for an fst table. */
static const char *fst_statement_path(FjArena *arena, const char *sql) {
  FjLexeme name, module;
  if (!fj_virtual_table_head(sql, &name, &module) ||
      !fj_same_name(fj_lexeme_name(arena, module), "fst"))
    return NULL;
  /* SQLite ignores empty arguments. The statement ends with their closing parenthesis. */
  const FjLexeme open = fj_lexeme_at(module.end);
  FjLexeme argument = {0};
  for (FjLexeme next = fj_lexeme_at(open.end); *next.end; next = fj_lexeme_at(next.end)) {
    if (*next.text == ',') continue;
    if (!argument.text) argument.text = next.text;
    argument.end = next.end;
  }
  return argument.text ? fj_lexeme_name(arena, argument) : NULL;
}

/* A file of another kind fails here, which gives a better message than one about its columns. */
static const char *fst_table_path(FjBinder *binder, const char *schema, const char *table) {
  sqlite3_stmt *row =
      fj_call_prepare(binder->call, NULL,
                      "SELECT sql FROM \"%w\".sqlite_master WHERE type = 'table' AND rootpage = 0 "
                      "AND name = %Q COLLATE NOCASE AND sql NOT NULL",
                      schema, table);
  const char *path = fj_call_step(binder->call, NULL, row)
                         ? fst_statement_path(&binder->arena, fj_row_text(binder->call, row, 0))
                         : NULL;
  sqlite3_finalize(row);
  return path && fj_fst_screen(&binder->call->context, path) ? path : NULL;
}

static bool fst_add_fields(FjBinder *binder, FjSide side, const char *path, bool if_recognised) {
  FjContext *context = &binder->call->context;
  if (!(if_recognised ? fj_fst_recognise(context, path) : fj_fst_screen(context, path))) {
    return false;
  }
  FjFstFile *file = fj_fst_open(context, path);
  if (!file) return false;
  const FjFieldList schema = fj_fst_schema_require(&binder->arena, file, path);
  fj_fst_close(file);
  for (uint32_t i = 0; i < schema.count && fj_ok(context); i++) {
    fj_fields_add(binder, side, schema.fields[i]);
  }
  return fj_ok(context);
}

const FjFileFormat fj_fst_file_format = {fst_add_fields, fst_table_path};
