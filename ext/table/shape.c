#include "ext/table/shape.h"

#include <string.h>

#include "ext/describe/traits.h"
#include "ext/table/cursor.h"

/* A host that names the columns before the first step shows this, so it says what to do. */
static const char placeholder_name[] = "fjoin: name the columns or use CREATE VIRTUAL TABLE";

bool fj_shape_is_full(const FjCall *call, const FjShape *shape) {
  return shape->count >= (uint32_t)sqlite3_limit(call->db, SQLITE_LIMIT_COLUMN, -1);
}

static bool shape_append(FjCall *call, FjShape *shape, FjField field, bool hidden) {
  if (fj_names_have(&shape->names, field.name)) return false;
  FjArena *arena = &shape->arena;
  arena->context = &call->context;
  field.name = fj_arena_text(arena, field.name, strlen(field.name));
  field.type = fj_arena_text(arena, field.type, strlen(field.type));
  const bool keeps = !hidden || fj_same_name(field.collation, FJ_HIDDEN_COLLATION);
  const char *collation = keeps ? field.collation : "BINARY";
  field.collation = fj_arena_text(arena, collation, strlen(collation));
  if (!fj_arena_extend(arena, &shape->columns, shape->count, sizeof *shape->columns) ||
      !fj_names_put(arena, &shape->names, field.name, shape->count)) {
    return false;
  }
  shape->columns[shape->count++] = (FjOutput){.field = field, .hidden = hidden};
  return true;
}

bool fj_shape_add(FjCall *call, FjShape *shape, FjField field) {
  return !fj_shape_is_full(call, shape) && shape_append(call, shape, field, true);
}

FjShape *fj_shape_new(FjCall *call) {
  FjShape *shape = fj_alloc_zeroed(&call->context, 1, sizeof *shape);
  if (!shape) return NULL;
  shape->references = 1;
  for (int i = 0; i < FJ_OWN_COLUMNS; i++) {
    const char *name = i == FJ_PLACEHOLDER ? placeholder_name : fj_argument_name(i);
    if (!shape_append(call, shape, (FjField){name, "", FJ_AFFINITY_BLOB, "BINARY"},
                      i != FJ_PLACEHOLDER)) {
      fj_shape_release(shape);
      return NULL;
    }
  }
  return shape;
}

FjShape *fj_shape_retain(FjShape *shape) {
  shape->references++;
  return shape;
}

void fj_shape_release(FjShape *shape) {
  if (!shape || --shape->references > 0) return;
  fj_arena_free(shape->arena.blocks);
  fj_host_free(shape);
}

FjShape *fj_shape_of_join(FjCall *call, const FjDescription *join, bool packed) {
  FjShape *shape = fj_shape_new(call);
  if (!shape) return NULL;
  shape->packed = packed;
  shape->columns[FJ_PLACEHOLDER].hidden = !packed;
  for (const FjOutput *output = join->outputs; output < join->outputs + join->output_count;
       output++) {
    if (fj_shape_is_full(call, shape) ||
        !shape_append(call, shape, output->field, packed || output->hidden)) {
      fj_fail(&call->context, FJ_ERROR,
              "the function form has no room for the column \"%s\" beside its own arguments; use "
              "CREATE VIRTUAL TABLE temp.j USING fjoin(...) with the same arguments",
              output->field.name);
      fj_shape_release(shape);
      return NULL;
    }
    shape->shown += !output->hidden;
  }
  return shape;
}

static FjFit shape_column_fit(const FjOutput *column, const FjField *real) {
  const FjField *declared = &column->field;
  if (fj_type_affinity(declared->type) != fj_type_affinity(real->type) ||
      !fj_same_name(declared->collation, real->collation)) {
    return FJ_FIT_WRONG;
  }
  const bool same = strcmp(declared->name, real->name) == 0 &&
                    fj_same_name(declared->type, real->type) &&
                    (!column->hidden || fj_same_name(real->collation, "BINARY"));
  return same ? FJ_FIT_EXACT : FJ_FIT_SERVABLE;
}

/* How many of the names in the SQL are those of the shape's columns. */
static uint32_t shape_mentions(const FjShape *shape, const FjUsage *usage) {
  uint32_t mentions = 0;
  for (uint32_t i = 0; i < usage->names.capacity; i++) {
    const char *name = usage->names.slots[i].name;
    const uint32_t column = name ? fj_names_find(&shape->names, name) : FJ_NO_NAME;
    mentions += column != FJ_NO_NAME && column >= FJ_OWN_COLUMNS;
  }
  return mentions;
}

FjFit fj_shape_fit(const FjShape *shape, const FjDescription *join, const FjUsage *usage,
                   const char **culprit) {
  FjFit fit = FJ_FIT_EXACT;
  uint32_t shown = 0, mentions = 0;
  for (uint32_t i = 0; i < join->output_count; i++) {
    const FjOutput *output = &join->outputs[i];
    const bool mentioned = fj_names_have(&usage->names, output->field.name);
    const bool starred = usage->wildcard && !output->hidden;
    mentions += mentioned;
    shown += !output->hidden;
    if (!mentioned && !starred) continue;
    const uint32_t column = fj_names_find(&shape->names, output->field.name);
    const bool found = starred ? column == FJ_OWN_COLUMNS + i && i < shape->shown
                               : column != FJ_NO_NAME && column >= FJ_OWN_COLUMNS;
    /* Values that go only into JSON are never compared. */
    if (found && shape->packed && !mentioned) continue;
    const FjFit own =
        found ? shape_column_fit(&shape->columns[column], &output->field) : FJ_FIT_WRONG;
    if (own == FJ_FIT_WRONG) {
      *culprit = starred ? "*" : output->field.name;
      return FJ_FIT_WRONG;
    }
    fit = FJ_MIN(fit, own);
  }
  if (usage->wildcard && shown != shape->shown) {
    *culprit = "*";
    return FJ_FIT_WRONG;
  }
  /* A column that the join lacks may have captured an alias. Reading such a column is an error. */
  return shape_mentions(shape, usage) > mentions ? FJ_FIT_SERVABLE : fit;
}
