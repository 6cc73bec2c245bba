/* A shape is built in this order: the hidden arguments, all the columns of one call if a `*` needs
** them or there is only one join, the columns that the statement names from the other bound calls,
** and last a guess for each name that may belong to a call that is not yet bound. Two columns of
** one name become one, with the traits of the stricter use.
**
** A guess takes its type and collation from the call's sources, or from any table with a column of
** that name, unless the options show it to be a key or an aggregate. A wrong guess is an error when
** the join runs, if it could change the answer. */
#include "ext/vtab/function/shape.h"

#include "ext/bind/catalog.h"
#include "ext/bind/list_names.h"
#include "ext/bind/memo.h"
#include "ext/bind/traits.h"
#include "ext/vtab/declare.h"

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

/* Binds just the call's sources, as far as they are constant. NULL if neither is, or on failure. */
static FjBoundJoin *guess_sources(FjBinding *binding, const FjBoundCall *bound) {
  FjArguments sources = bound->arguments;
  sources.left = sources.left ? sources.left : sources.right;
  sources.right = sources.right ? sources.right : sources.left;
  if (!sources.left || !binding->function->has_sources) return NULL;
  sources.on = NULL;
  sources.options = "cross, indicate, select=()";
  sources.cached_schema = true;
  sources.memo = binding->memo;
  FjBoundJoin *join = fj_bind_join(binding->binder.call, &sources);
  guess_pass_over_failure(binding->binder.call);
  return join;
}

/* Options that are wrong are refused when the join runs. */
static FjListNames guess_list_names(FjBinding *binding, const FjBoundCall *bound) {
  if (!fj_binder_ok(&binding->binder)) return (FjListNames){0};
  const FjListNames listed = fj_list_names(&binding->binder, &bound->arguments);
  guess_pass_over_failure(binding->binder.call);
  return listed;
}

/* Where tables disagree, no affinity suits them all unless the column is compared. */
static void guess_consider(Guess *guess, const char *type, const char *collation) {
  FjArena *arena = &guess->binder->arena;
  const FjAffinity affinity = fj_type_affinity(type ? type : "");
  FjField field = {guess->field.name, fj_type_for(type ? type : "", affinity), affinity, collation};
  if (!guess->found) {
    field.type = fj_arena_copy(arena, field.type);
    field.collation = fj_arena_copy(arena, collation);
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
      guess_from_table(guess, schema, fj_row_text(guess->binder->call, tables, 0),
                       sqlite3_column_int(tables, 1));
    }
    sqlite3_finalize(tables);
    guess_pass_over_failure(call);
  }
}

/* Takes the column from `sources`, from the side `first` on, or else from any table or view that
** has one of its name. */
static void guess_from_sources(Guess *guess, const FjBoundJoin *sources, FjSide first) {
  for (FjSide side = first; sources && side <= FJ_RIGHT; side++) {
    const FjBoundSource *source = &sources->sources[side];
    for (uint32_t i = 0; i < source->field_count && !guess->found; i++) {
      const FjField *field = &source->fields[i];
      if (!fj_same_name(field->name, guess->name)) continue;
      guess_consider(guess, field->type, field->collation);
      if (fj_same_name(field->name, guess->field.name)) guess->field.name = field->name;
    }
  }
  if (!guess->found) guess_from_databases(guess);
}

static void guess_from_list(Guess *guess, const FjBoundJoin *sources, const FjListName *item) {
  guess->name = item->column;
  if (item->column) {
    guess_from_sources(guess, sources, item->is_right ? FJ_RIGHT : FJ_LEFT);
  } else {
    guess_consider(guess, item->type, "BINARY");
  }
  if (item->collation && fj_collation_exists(guess->binder, item->collation)) {
    guess->field.collation = item->collation;
  }
}

static FjField guess_field(FjBinding *binding, const FjBoundJoin *sources,
                           const FjListNames *listed, const FjMention *mention) {
  const char *name = mention->name;
  const bool prefixed = sqlite3_strnicmp(name, "R.", 2) == 0;
  Guess guess = {&binding->binder, mention, prefixed ? name + 2 : name,
                 .field = {name, "", FJ_AFFINITY_BLOB, "BINARY"}};
  if (!binding->function->has_sources) return guess.field;
  const uint32_t at = fj_names_find(&listed->names, name);
  if (fj_name_listed(".join .rank .left_rowid .right_rowid", name)) {
    guess_consider(&guess, "INTEGER", "BINARY");
  } else if (at != FJ_NO_NAME) {
    guess_from_list(&guess, sources, &listed->items[at]);
  } else {
    guess_from_sources(&guess, sources, prefixed ? FJ_RIGHT : FJ_LEFT);
  }
  return guess.field;
}

typedef struct ShapeBuilder {
  FjBinding *binding;
  FjShape *shape;
  FjUse *uses; /* the most demanding of each column so far */
  bool starred;
} ShapeBuilder;

static void shape_set_traits(FjArena *arena, FjField *field, FjField from) {
  field->type = fj_arena_copy(arena, from.type);
  field->collation = fj_arena_copy(arena, from.collation);
  field->affinity = fj_type_affinity(from.type);
}

/* Adds the column, or reconciles it with another call's of the same name. */
static void shape_add(ShapeBuilder *builder, FjField field, bool hidden, FjUse use) {
  FjShape *shape = builder->shape;
  FjBinder *binder = &builder->binding->binder;
  FjArena *arena = &binder->arena;
  if (!fj_binder_ok(binder)) return;
  const uint32_t at = fj_names_find(&shape->names, field.name);
  if (at != FJ_NO_NAME && at >= shape->own) {
    assert(builder->uses);
    FjField *declared = &shape->columns[at].field;
    const bool disagree = declared->affinity != fj_type_affinity(field.type);
    use = fj_use_stricter(builder->uses[at], use);
    if (use != builder->uses[at]) shape_set_traits(arena, declared, field);
    builder->uses[at] = use;
    if (disagree && use != FJ_USE_COMPARED) {
      *declared = (FjField){declared->name, "", FJ_AFFINITY_BLOB, declared->collation};
    }
    return;
  }
  if (at != FJ_NO_NAME ||
      shape->count >= (uint32_t)sqlite3_limit(binder->call->db, SQLITE_LIMIT_COLUMN, -1)) {
    fj_binding_refuse(builder->binding, builder->binding->calls,
                      "the function form has no room for the column \"%.100s\" beside its own "
                      "arguments; ",
                      field.name);
  }
  FjOutput column = {.field.name = fj_arena_copy(arena, field.name), .hidden = hidden};
  shape_set_traits(arena, &column.field, field);
  if (fj_arena_extend(arena, &shape->columns, shape->count, sizeof column) &&
      fj_arena_extend(arena, &builder->uses, shape->count, sizeof use) &&
      fj_names_put(arena, &shape->names, column.field.name, shape->count)) {
    builder->uses[shape->count] = use;
    shape->columns[shape->count++] = column;
  }
}

/* Beside a `*` the other calls' columns are hidden, and few collations survive that. */
static void shape_add_mentioned(ShapeBuilder *builder, FjField field, FjUse use) {
  if (builder->starred && !fj_collation_can_hide(field.collation)) {
    const bool iso8601 = fj_collation_named(builder->binding->binder.call, field.collation,
                                            FJ_EQ) == FJ_COLLATE_ISO8601;
    field.collation = iso8601 ? FJ_ISO8601_ALIAS : "BINARY";
  }
  shape_add(builder, field, builder->starred, use);
}

static void shape_add_guesses(ShapeBuilder *builder, const FjBoundCall *bound, bool blind) {
  FjBinding *binding = builder->binding;
  FjShape *shape = builder->shape;
  FjBoundJoin *sources = blind ? NULL : guess_sources(binding, bound);
  const FjListNames listed = guess_list_names(binding, bound);
  for (uint32_t i = 0; i < bound->usage.count && fj_binder_ok(&binding->binder); i++) {
    const FjMention *mention = &bound->usage.mentions[i];
    if (fj_mention_is_foreign(mention) ||
        fj_names_find(&shape->names, mention->name) < shape->own) {
      continue;
    }
    const FjField untyped = {mention->name, "", FJ_AFFINITY_BLOB, "BINARY"};
    shape_add_mentioned(builder, blind ? untyped : guess_field(binding, sources, &listed, mention),
                        mention->use);
    const uint32_t at = fj_names_find(&shape->names, mention->name);
    if (at == FJ_NO_NAME || !fj_mention_is_foldable(mention)) continue;
    /* If SQLite worked out a test while compiling, from a wrong guess, the join might never be run
    ** and checked. It does not do that for a column whose collation is not BINARY. */
    FjField *field = &shape->columns[at].field;
    if (fj_same_name(field->collation, "BINARY") &&
        fj_opaque_collation_define(binding->binder.call)) {
      field->collation = FJ_OPAQUE_COLLATION;
    }
  }
  fj_bound_join_free(sources);
}

/* The call whose columns are all declared: the first under a `*`, or else the only join. */
static const FjBoundCall *shape_whole_call(ShapeBuilder *builder) {
  const FjBinding *binding = builder->binding;
  bool one_join = binding->count > 0;
  for (const FjBoundCall *bound = binding->calls; bound < binding->calls + binding->count;
       bound++) {
    builder->starred = bound->usage.star && bound->join;
    if (builder->starred) return bound;
    one_join &= bound->join && bound->join == binding->calls->join;
  }
  return one_join ? binding->calls : NULL;
}

static void shape_note_calls(FjShape *shape, const FjBinding *binding) {
  shape->only_call = shape->calls = binding->calls;
  shape->call_count = binding->count;
  for (uint32_t i = 0; i < binding->count; i++) {
    const FjBoundCall *bound = &binding->calls[i];
    const FjScope *scope = bound->site->scope;
    shape->uses_ctes |=
        scope && !(bound->literal && fj_scopes_agree(scope, NULL, &bound->arguments));
    if (!bound->literal || bound->join != binding->calls->join) {
      shape->only_call = NULL;
    }
  }
  if (binding->count == 0 || !binding->calls->join) shape->only_call = NULL;
  /* A private table is declared once, for all the joins that have its columns. */
  if (!shape->only_call || !shape->sql) return;
  shape->order = fj_order_of(shape->only_call->join);
  for (uint32_t i = 0; i < shape->order.count; i++) shape->order.outputs[i] += shape->own;
}

static void shape_add_all(ShapeBuilder *builder, bool blind) {
  const FjBinding *binding = builder->binding;
  FjField untyped = {NULL, "", FJ_AFFINITY_BLOB, "BINARY"};
  for (uint32_t i = 0; i < builder->shape->own; i++) {
    const FjColumnName name =
        fj_argument_column(binding->function->signature, builder->shape->room, i);
    untyped.name = name.text;
    shape_add(builder, untyped, true, FJ_USE_COMPARED);
  }
  const FjBoundCall *whole = shape_whole_call(builder);
  for (uint32_t o = 0; whole && o < whole->join->output_count; o++) {
    const FjOutput *output = &whole->join->outputs[o];
    shape_add(builder, output->field, output->hidden, FJ_USE_COMPARED);
  }
  assert(binding->calls || binding->count == 0);
  for (uint32_t c = 0; c < binding->count; c++) {
    const FjBoundCall *bound = &binding->calls[c];
    for (uint32_t i = 0; i < bound->usage.count; i++) {
      const FjOutput *real = fj_bound_call_output(bound, bound->usage.mentions[i].name);
      if (real) shape_add_mentioned(builder, real->field, bound->usage.mentions[i].use);
    }
  }
  for (uint32_t c = 0; c < binding->count; c++) {
    if (!binding->calls[c].join) shape_add_guesses(builder, &binding->calls[c], blind);
  }
  /* EXISTS (SELECT * ...) needs some visible column, though it reads none. */
  untyped.name = ".none";
  if (builder->shape->count == builder->shape->own) {
    shape_add(builder, untyped, false, FJ_USE_SHOWN);
  }
}

FjShape *fj_shape_new(FjBinding *binding, const char *sql, bool blind) {
  FjArena *arena = &binding->binder.arena;
  FjShape *shape = fj_arena_alloc(arena, 1, sizeof *shape);
  if (!shape) return NULL;
  for (uint32_t c = 0; c < binding->count; c++) {
    shape->room = FJ_MAX(shape->room, binding->calls[c].arguments.value_count);
  }
  shape->own = fj_argument_columns(binding->function->signature, shape->room);
  if (sql) shape->sql = fj_arena_text(arena, sql, (size_t)(fj_skip_statement(sql) - sql));
  shape_add_all(&(ShapeBuilder){binding, .shape = shape}, blind);
  shape_note_calls(shape, binding);
  return fj_ok(arena->context) ? shape : NULL;
}

FjShape *fj_shape_keep(FjShape *shape, FjBinding *binding) {
  FjArena *arena = &binding->binder.arena;
  const bool kept = shape && fj_ok(arena->context);
  if (kept) {
    fj_memo_close(binding->memo);
    shape->memo = binding->memo;
    shape->blocks = arena->blocks;
    arena->blocks = NULL;
  }
  fj_binding_end(binding);
  return kept ? shape : NULL;
}

void fj_shape_free(FjShape *shape) {
  if (shape) fj_arena_free(shape->blocks);
}

bool fj_shape_equals(const FjShape *a, const FjShape *b) {
  for (uint32_t i = 0; i < a->count && a->count == b->count; i++) {
    const FjField *first = &a->columns[i].field, *second = &b->columns[i].field;
    if (a->columns[i].hidden != b->columns[i].hidden || strcmp(first->name, second->name) != 0 ||
        strcmp(first->type, second->type) != 0 ||
        strcmp(first->collation, second->collation) != 0) {
      return false;
    }
  }
  return a->count == b->count;
}
