#include "ext/vtab/function/guess.h"

#include "ext/bind/catalog.h"
#include "ext/bind/traits.h"

typedef struct Guess {
  FjBinder *binder;
  const FjMention *mention;
  const char *name; /* in a source */
  FjField field;
  bool found;
} Guess;

/* A guess can do without what the authorizer forbids and without a broken view. */
static void guess_pass_over_failure(FjCall *call) {
  const FjStatus code = call->context.status & 0xff;
  if (code == SQLITE_ERROR || code == SQLITE_AUTH || code == SQLITE_LOCKED) fj_call_recover(call);
}

FjBoundJoin *fj_guess_sources(FjBinding *binding, const FjBoundCall *bound) {
  FjArguments sources = bound->arguments;
  sources.left = sources.left ? sources.left : sources.right;
  sources.right = sources.right ? sources.right : sources.left;
  if (!sources.left || !binding->function->has_sources) return NULL;
  sources.on = NULL;
  sources.options = "cross, indicate, select=()";
  sources.cached_schema = true;
  FjBoundJoin *join = fj_bind_join(binding->binder.call, &sources);
  guess_pass_over_failure(binding->binder.call);
  return join;
}

/* Where tables disagree, no affinity suits them all unless the column is compared. */
static void guess_consider(Guess *guess, const char *type, const char *collation) {
  FjArena *arena = &guess->binder->arena;
  const FjAffinity affinity = fj_type_affinity(type ? type : "");
  FjField field = {guess->field.name, fj_type_for(type ? type : "", affinity), affinity, collation};
  if (!guess->found) {
    field.type = fj_arena_format(arena, "%s", field.type);
    field.collation = fj_arena_format(arena, "%s", collation);
    if (field.collation && fj_collation_exists(guess->binder, field.collation)) {
      guess->field = field;
    }
  } else if (affinity != guess->field.affinity && guess->mention->use != FJ_USE_COMPARED) {
    guess->field.type = "";
    guess->field.affinity = FJ_AFFINITY_BLOB;
  }
  guess->found = true;
}

static void guess_from_table(Guess *guess, const char *schema, const char *table, bool is_view) {
  FjCall *call = guess->binder->call;
  FjField found = {0};
  if (!is_view) {
    if (fj_catalog_column(guess->binder, schema, table, guess->name, &found) == FJ_PRESENT) {
      guess_consider(guess, found.type, found.collation);
    }
  } else if (!guess->found) {
    sqlite3_stmt *column = fj_call_prepare(call, NULL, "SELECT v.\"%w\" FROM \"%w\".\"%w\" AS v",
                                           guess->name, schema, table);
    if (column) guess_consider(guess, fj_declared_type(column, 0), "BINARY");
    sqlite3_finalize(column);
  }
  guess_pass_over_failure(call);
}

static void guess_from_databases(Guess *guess) {
  FjCall *call = guess->binder->call;
  const char *schema = NULL;
  for (int i = 0; (schema = sqlite3_db_name(call->db, i)); i++) {
    if (!sqlite3_db_filename(call->db, schema)) continue;
    sqlite3_stmt *tables =
        fj_call_prepare(call, NULL,
                        "SELECT name, type = 'view' FROM \"%w\".sqlite_schema"
                        " WHERE type IN ('table', 'view') AND instr(lower(sql), lower(%Q))"
                        " ORDER BY 2, rowid",
                        schema, guess->name);
    while (fj_call_step(call, NULL, tables)) {
      guess_from_table(guess, schema, fj_row_text(guess->binder, tables, 0),
                       sqlite3_column_int(tables, 1));
    }
    sqlite3_finalize(tables);
    guess_pass_over_failure(call);
  }
}

FjField fj_guess_field(FjBinding *binding, const FjBoundJoin *sources, const FjMention *mention) {
  const char *name = mention->name;
  const bool prefixed = sqlite3_strnicmp(name, "R.", 2) == 0;
  Guess guess = {&binding->binder, mention, prefixed ? name + 2 : name,
                 .field = {name, "", FJ_AFFINITY_BLOB, "BINARY"}};
  if (!binding->function->has_sources) return guess.field;
  if (fj_word_listed(".join .left_rowid .right_rowid", name, strlen(name))) {
    guess_consider(&guess, "INTEGER", "BINARY");
  }
  for (FjSide side = prefixed ? FJ_RIGHT : FJ_LEFT; sources && side <= FJ_RIGHT; side++) {
    const FjBoundSource *source = &sources->sources[side];
    for (uint32_t i = 0; i < source->field_count && !guess.found; i++) {
      const FjField *field = &source->fields[i];
      if (!fj_same_name(field->name, guess.name)) continue;
      guess_consider(&guess, field->type, field->collation);
      if (!prefixed) guess.field.name = field->name;
    }
  }
  if (!guess.found) guess_from_databases(&guess);
  return guess.field;
}
