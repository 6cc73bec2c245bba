#include "ext/function/shape.h"

#include "ext/describe/traits.h"
#include "ext/function/guess.h"
#include "ext/table/declare.h"

typedef struct ShapeBuilder {
  FjBinding *binding;
  FjShape *shape;
  FjUse *uses; /* the most demanding of each column so far */
  bool starred;
} ShapeBuilder;

static const FjOutput *shape_real_column(const FjBoundCall *bound, const char *name) {
  const uint32_t output = fj_names_find(&bound->outputs, name);
  return output == FJ_NO_NAME ? NULL : &bound->description->outputs[output];
}

static void shape_set_traits(FjShape *shape, FjField *field, FjField from) {
  field->type = fj_arena_text(&shape->arena, from.type, strlen(from.type));
  field->collation = fj_arena_text(&shape->arena, from.collation, strlen(from.collation));
  field->affinity = fj_type_affinity(from.type);
}

/* Adds the column, or reconciles it with another call's of the same name. */
static void shape_add(ShapeBuilder *builder, FjField field, bool hidden, FjUse use) {
  FjShape *shape = builder->shape;
  FjDescriber *describer = &builder->binding->describer;
  if (!fj_describer_ok(describer)) return;
  const uint32_t at = fj_names_find(&shape->names, field.name);
  if (at != FJ_NO_NAME) {
    FjField *declared = &shape->columns[at].field;
    const bool disagree = declared->affinity != fj_type_affinity(field.type);
    if (use > builder->uses[at]) shape_set_traits(shape, declared, field);
    builder->uses[at] = FJ_MAX(builder->uses[at], use);
    if (disagree && builder->uses[at] != FJ_USE_COMPARED) {
      *declared = (FjField){declared->name, "", FJ_AFFINITY_BLOB, declared->collation};
    }
    return;
  }
  if (shape->count >= (uint32_t)sqlite3_limit(describer->call->db, SQLITE_LIMIT_COLUMN, -1)) {
    fj_binding_refuse(builder->binding, builder->binding->calls,
                      "the function form has no room for the column \"%.100s\" beside its own "
                      "arguments; ",
                      field.name);
  }
  FjOutput column = {.field.name = fj_arena_text(&shape->arena, field.name, strlen(field.name)),
                     .hidden = hidden};
  shape_set_traits(shape, &column.field, field);
  if (fj_arena_extend(&shape->arena, &shape->columns, shape->count, sizeof column) &&
      fj_arena_extend(&describer->arena, &builder->uses, shape->count, sizeof use) &&
      fj_names_put(&shape->arena, &shape->names, column.field.name, shape->count)) {
    builder->uses[shape->count] = use;
    shape->columns[shape->count++] = column;
  }
}

/* Beside a `*` the other calls' columns are hidden, and few collations survive that. */
static void shape_add_mentioned(ShapeBuilder *builder, FjField field, FjUse use) {
  if (builder->starred && !fj_collation_can_hide(field.collation)) field.collation = "BINARY";
  shape_add(builder, field, builder->starred, use);
}

/* Whether an unknown join is taken to have no such column. That is checked when it runs. */
static bool shape_takes_as_absent(const FjMention *mention) {
  return !mention->qualified &&
         (mention->in_argument || mention->is_alias ||
          fj_word_listed("rowid oid _rowid_ true false", mention->name, strlen(mention->name)));
}

static void shape_add_guesses(ShapeBuilder *builder, const FjBoundCall *bound, bool blind) {
  FjBinding *binding = builder->binding;
  FjShape *shape = builder->shape;
  FjDescription *sources = blind ? NULL : fj_guess_sources(binding, bound);
  for (uint32_t i = 0; i < bound->usage.count && fj_describer_ok(&binding->describer); i++) {
    const FjMention *mention = &bound->usage.mentions[i];
    if (shape_takes_as_absent(mention) ||
        fj_word_listed("rowid oid _rowid_", mention->name, strlen(mention->name)))
      continue;
    const FjField untyped = {mention->name, "", FJ_AFFINITY_BLOB, "BINARY"};
    shape_add_mentioned(builder, blind ? untyped : fj_guess_field(binding, sources, mention),
                        mention->use);
    const uint32_t at = fj_names_find(&shape->names, mention->name);
    if (at == FJ_NO_NAME || at < shape->own || !mention->foldable) continue;
    /* A test that SQLite settled from a wrong guess might keep the join from being run and checked.
    ** It settles none on a column with a collation of its own. */
    FjField *field = &shape->columns[at].field;
    if (fj_same_name(field->collation, "BINARY") &&
        fj_opaque_collation_define(binding->describer.call)) {
      field->collation = FJ_OPAQUE_COLLATION;
    }
  }
  fj_description_free(sources);
}

/* The call whose columns are all declared: the first under a `*`, or else the only join. */
static const FjBoundCall *shape_whole_call(ShapeBuilder *builder) {
  const FjBinding *binding = builder->binding;
  bool one_join = binding->count > 0;
  for (const FjBoundCall *bound = binding->calls; bound < binding->calls + binding->count;
       bound++) {
    builder->starred = bound->usage.star && bound->description;
    if (builder->starred) return bound;
    one_join &= bound->description && bound->description == binding->calls->description;
  }
  return one_join ? binding->calls : NULL;
}

static void shape_note_calls(FjShape *shape, const FjBinding *binding) {
  bool ordered = binding->count > 0;
  for (const FjBoundCall *bound = binding->calls; bound < binding->calls + binding->count;
       bound++) {
    const FjScope *scope = bound->site->scope;
    shape->uses_ctes |=
        scope && !(bound->literal && fj_scopes_agree(scope, NULL, &bound->arguments));
    ordered &= bound->literal && bound->description &&
               bound->description == binding->calls->description && shape->sql &&
               !fj_token_is(bound->site->outline->first + 1, "VIEW TRIGGER");
  }
  if (!ordered) return;
  shape->first_argument = fj_arena_format(&shape->arena, "%s", binding->calls->arguments.left);
  shape->order = fj_order_of(binding->calls->description);
  for (uint32_t i = 0; i < shape->order.count; i++) shape->order.outputs[i] += shape->own;
}

FjShape *fj_shape_new(FjBinding *binding, const char *sql, bool blind) {
  FjContext *context = &binding->describer.call->context;
  const FjSignature *signature = binding->function->signature;
  FjShape *shape = fj_alloc_zeroed(context, 1, sizeof *shape);
  if (!shape) return NULL;
  *shape = (FjShape){.own = signature->count + 1, .arena.context = context};
  shape->sql =
      sql ? fj_arena_text(&shape->arena, sql, (size_t)(fj_skip_statement(sql) - sql)) : NULL;
  ShapeBuilder builder = {binding, .shape = shape};
  for (uint32_t i = 0; i < shape->own; i++) {
    shape_add(&builder, (FjField){signature->columns[i], "", FJ_AFFINITY_BLOB, "BINARY"}, true,
              FJ_USE_COMPARED);
  }
  const FjBoundCall *whole = shape_whole_call(&builder);
  for (uint32_t o = 0; whole && o < whole->description->output_count; o++) {
    const FjOutput *output = &whole->description->outputs[o];
    shape_add(&builder, output->field, output->hidden, FJ_USE_COMPARED);
  }
  const FjBoundCall *end = binding->calls + binding->count;
  for (const FjBoundCall *bound = binding->calls; bound < end; bound++) {
    for (uint32_t i = 0; i < bound->usage.count; i++) {
      const FjOutput *real = shape_real_column(bound, bound->usage.mentions[i].name);
      if (real) shape_add_mentioned(&builder, real->field, bound->usage.mentions[i].use);
    }
  }
  for (const FjBoundCall *bound = binding->calls; bound < end; bound++) {
    if (!bound->description) shape_add_guesses(&builder, bound, blind);
  }
  /* EXISTS (SELECT * ...) needs some visible column, though it reads none. */
  if (shape->count == shape->own) {
    shape_add(&builder, (FjField){".none", "", FJ_AFFINITY_BLOB, "BINARY"}, false, FJ_USE_SHOWN);
  }
  if (fj_ok(context)) shape_note_calls(shape, binding);
  shape->arena.context = NULL;
  if (fj_ok(context)) return shape;
  fj_shape_free(shape);
  return NULL;
}

void fj_shape_free(FjShape *shape) {
  if (shape) fj_arena_free(shape->arena.blocks);
  fj_host_free(shape);
}

static bool shape_same_collation(const FjField *declared, const FjField *real) {
  return fj_same_name(fj_collation_plain(declared->collation), real->collation);
}

static bool shape_same_column(const FjField *declared, const FjField *real) {
  return strcmp(declared->name, real->name) == 0 && fj_same_name(declared->type, real->type) &&
         shape_same_collation(declared, real);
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

/* Checks */

static bool shape_suits(const FjField *declared, const FjField *real, FjUse use) {
  const FjAffinity a = declared->affinity, b = fj_type_affinity(real->type);
  /* INTEGER and NUMERIC differ only in a CAST. */
  const bool same_affinity =
      a == b || (FJ_MIN(a, b) == FJ_AFFINITY_NUMERIC && FJ_MAX(a, b) == FJ_AFFINITY_INTEGER);
  return use == FJ_USE_SHOWN ||
         (shape_same_collation(declared, real) &&
          (same_affinity || (use == FJ_USE_SORTED && a == FJ_AFFINITY_BLOB)));
}

static bool shape_has_star_of(const FjShape *shape, const FjDescription *description) {
  uint32_t at = shape->own;
  for (uint32_t o = 0; o < description->output_count && !description->outputs[o].hidden;
       o++, at++) {
    if (at == shape->count || shape->columns[at].hidden ||
        !shape_same_column(&shape->columns[at].field, &description->outputs[o].field)) {
      return false;
    }
  }
  while (at < shape->count && shape->columns[at].hidden) at++;
  return at == shape->count;
}

/* Whether a call in a subquery has the name wherever it is bare, so that it never reaches `bound`. */
static bool shape_is_shadowed(const FjBinding *binding, const FjBoundCall *bound,
                              const FjMention *mention) {
  const FjSelect *own = bound->site->table->select;
  for (uint32_t t = 0; t < mention->bare_count; t++) {
    bool shadowed = false;
    for (uint32_t c = 0; c < binding->count && !shadowed; c++) {
      const FjBoundCall *other = &binding->calls[c];
      const FjSelect *inner = other->site->table->select;
      shadowed = other->site->outline == bound->site->outline && inner &&
                 inner->first > own->first && mention->bare[t] > inner->first &&
                 mention->bare[t] < inner->end &&
                 (!other->description || shape_real_column(other, mention->name));
    }
    if (!shadowed) return false;
  }
  return !mention->qualified;
}

static bool shape_check_mention(const FjShape *shape, FjBinding *binding, const FjBoundCall *bound,
                                const FjMention *mention, bool exact) {
  const uint32_t at = fj_names_find(&shape->names, mention->name);
  const FjOutput *real = shape_real_column(bound, mention->name);
  const FjField *declared = at == FJ_NO_NAME ? NULL : &shape->columns[at].field;
  if (declared && mention->in_argument) {
    return fj_fail(
        &binding->describer.call->context, FJ_ERROR,
        "the argument %.100s would mean a column of the result; write a string in single "
        "quotes, and another table's column as t.name",
        mention->name);
  }
  if (at < shape->own) return true;
  bool fits = !declared;
  if (!bound->description) {
    fits = declared || shape_takes_as_absent(mention) ||
           fj_word_listed("rowid oid _rowid_", mention->name, strlen(mention->name));
  } else if (real) {
    fits = declared && (exact ? shape_same_column(declared, &real->field)
                              : shape_suits(declared, &real->field, mention->use));
  }
  if (fits || shape_is_shadowed(binding, bound, mention)) return true;
  if (real) {
    return fj_binding_refuse(binding, bound,
                             "the calls in a statement share their columns, and cannot have two "
                             "types or collations for \"%.100s\"; rename one with select=, or ",
                             mention->name);
  }
  if (mention->qualified) {
    return fj_fail(&binding->describer.call->context, FJ_ERROR, "no such column: %s",
                   mention->name);
  }
  return fj_binding_refuse(binding, bound,
                           "the calls in a statement share their columns, so \"%.100s\" is "
                           "ambiguous; write it as t.name, or ",
                           mention->name);
}

static bool shape_check_star(const FjShape *shape, FjBinding *binding, const FjBoundCall *bound) {
  const FjSignature *signature = binding->function->signature;
  /* SQLite keeps a view's columns from its first use, which need not have been with these. */
  if (bound->site->view) {
    return fj_binding_refuse(
        binding, bound, "the view %.100s cannot use * or NATURAL on %s(); name the columns, or ",
        bound->site->view, signature->name);
  }
  if (!bound->description) {
    return fj_binding_refuse(
        binding, bound,
        "* and NATURAL need the columns when the statement is prepared, but an "
        "argument is a parameter or an outer column; name the columns, put the "
        "value in the statement's text, or ");
  }
  return shape_has_star_of(shape, bound->description) ||
         fj_binding_refuse(binding, bound,
                           "a statement cannot use * or NATURAL on two different joins or "
                           "files; name the columns of one, or ");
}

bool fj_shape_check(const FjShape *shape, FjBinding *binding, bool exact) {
  for (const FjBoundCall *bound = binding->calls; bound < binding->calls + binding->count;
       bound++) {
    const FjSignature *signature = binding->function->signature;
    if (bound->argument_count < signature->required &&
        !fj_names_have(&bound->usage.names, signature->columns[signature->required - 1])) {
      return fj_fail(&binding->describer.call->context, FJ_ERROR, "%s", signature->missing);
    }
    if (bound->usage.star && !shape_check_star(shape, binding, bound)) return false;
    for (uint32_t i = 0; i < bound->usage.count; i++) {
      if (!shape_check_mention(shape, binding, bound, &bound->usage.mentions[i], exact))
        return false;
    }
  }
  return fj_describer_ok(&binding->describer);
}

static bool shape_refuse_changed(FjBinding *binding) {
  return fj_fail(&binding->describer.call->context, FJ_ERROR,
                 "the columns have changed since the statement was prepared; run it again");
}

bool fj_shape_check_used(const FjShape *shape, FjBinding *binding, FjDescription *description,
                         uint64_t used) {
  for (uint32_t o = 0; o < description->output_count; o++) {
    const FjField *real = &description->outputs[o].field;
    const uint32_t at = fj_names_find(&shape->names, real->name);
    if (at < 63 && (used >> at & 1) &&
        !shape_suits(&shape->columns[at].field, real, FJ_USE_COMPARED)) {
      return shape_refuse_changed(binding);
    }
  }
  return true;
}

bool fj_shape_check_run(const FjShape *shape, FjBinding *binding, const FjBoundCall *bound,
                        uint64_t used) {
  FjContext *context = &binding->describer.call->context;
  bool fits = !bound->usage.star || shape_has_star_of(shape, bound->description);
  const char *name = "*";
  for (uint32_t i = 0; i < bound->usage.count && fits; i++) {
    const FjMention *mention = &bound->usage.mentions[i];
    const uint32_t at = fj_names_find(&shape->names, name = mention->name);
    const FjOutput *real = shape_real_column(bound, name);
    const bool read = at != FJ_NO_NAME && (used >> FJ_MIN(at, 63) & 1);
    if (at == FJ_NO_NAME) {
      fits = !real;
    } else if (real && read) {
      fits = shape_suits(&shape->columns[at].field, &real->field, mention->use);
    } else if (read && at >= shape->own && at < 63 && !bound->usage.unread_star) {
      return fj_fail(context, FJ_ERROR,
                     "no such column: %.100s; if it is another table's, write it as t.name", name);
    }
  }
  if (fits) return true;
  if (bound->literal || bound->usage.star) return shape_refuse_changed(binding);
  return fj_binding_refuse(
      binding, NULL,
      "the column \"%.100s\" is not what it was taken to be when the statement "
      "was prepared, before its arguments were known; put their values in the "
      "statement's text, or ",
      name);
}
