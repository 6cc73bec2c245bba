#include "ext/bind/naming.h"

#include <string.h>

typedef struct Namer {
  FjBinder *binder;
  const FjOptions *options;
  FjNames reserved; /* the join's own columns */
  FjNames given;    /* those of the result so far */
  bool *merged;     /* by right field: it has no column of its own */
} Namer;

static bool namer_is_taken(const Namer *namer, const char *name) {
  const FjFieldList *columns = namer->binder->columns;
  return fj_names_have(&namer->reserved, name) || fj_names_have(&namer->given, name) ||
         fj_names_have(&columns[FJ_LEFT].names, name) ||
         fj_names_have(&columns[FJ_RIGHT].names, name);
}

static const char *namer_affix(Namer *namer, const char *prefix, const char *name,
                               const char *suffix) {
  const char *longer = name;
  for (uint32_t i = 0; i < FJ_MAX_AFFIX_REPEATS; i++) {
    longer = fj_arena_format(&namer->binder->arena, "%s%s%s", prefix, longer, suffix);
    if (!longer || !namer_is_taken(namer, longer)) return longer;
  }
  fj_refuse(namer->binder, "no name is free for the column %s; choose another prefix.y or suffixes",
            fj_excerpt(namer->binder, name, strlen(name)));
  return NULL;
}

static const char *namer_choose(Namer *namer, const FjOutput *output) {
  const FjBinder *binder = namer->binder;
  const FjOptions *options = namer->options;
  const FjSide side = output->from[FJ_LEFT] != FJ_NO_FIELD ? FJ_LEFT : FJ_RIGHT;
  const char *name = binder->columns[side].fields[output->from[side]].name;
  const char *prefix = side == FJ_LEFT ? "L." : options->prefix;
  if (fj_names_have(&namer->reserved, name)) return namer_affix(namer, prefix, name, "");
  const uint32_t namesake = fj_names_find(&binder->columns[fj_other_side(side)].names, name);
  if (namesake == FJ_NO_NAME || binder->join->rules.yield != FJ_YIELD_PAIRS) return name;
  const char *suffix = options->suffixes[side];
  if (!suffix) return side == FJ_LEFT ? name : namer_affix(namer, prefix, name, "");
  if (!*suffix || (side == FJ_LEFT && namer->merged[namesake])) return name;
  return namer_affix(namer, "", name, suffix);
}

static bool namer_give(Namer *namer, const char *name) {
  if (!name) return false;
  if (fj_names_have(&namer->given, name) || fj_names_have(&namer->reserved, name)) {
    return fj_refuse(namer->binder,
                     "two columns would be called %s; rename one, as in select=(new = old)",
                     fj_excerpt(namer->binder, name, strlen(name)));
  }
  return fj_names_put(&namer->binder->arena, &namer->given, name, 0);
}

bool fj_name_outputs(FjBinder *binder, const FjOptions *options, FjOutput *outputs,
                     uint32_t count) {
  /* Both forms avoid the function form's arguments, so that they give the same columns. */
  static const char *const arguments[] = {".left", ".right", ".on", ".options"};
  FjArena *arena = &binder->arena;
  Namer namer = {.binder = binder, .options = options};
  namer.merged = fj_arena_alloc(arena, binder->columns[FJ_RIGHT].count, sizeof *namer.merged);
  if (!namer.merged) return false;
  for (size_t i = 0; i < FJ_COUNT(arguments); i++) {
    fj_names_put(arena, &namer.reserved, arguments[i], 0);
  }
  for (const FjOutput *output = outputs; output < outputs + count; output++) {
    if (output->kind != FJ_OUTPUT_FIELD) {
      fj_names_put(arena, &namer.reserved, output->field.name, 0);
    } else if (output->from[FJ_LEFT] != FJ_NO_FIELD && output->from[FJ_RIGHT] != FJ_NO_FIELD) {
      namer.merged[output->from[FJ_RIGHT]] = true;
    }
  }
  for (const FjOutput *output = outputs; output < outputs + count; output++) {
    if (output->kind == FJ_OUTPUT_FIELD && output->field.name) {
      namer_give(&namer, output->field.name);
    }
  }
  for (FjOutput *output = outputs; output < outputs + count && fj_binder_ok(binder); output++) {
    if (output->field.name) continue;
    output->field.name = namer_choose(&namer, output);
    namer_give(&namer, output->field.name);
  }
  return fj_binder_ok(binder);
}
