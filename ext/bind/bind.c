#include "ext/bind/bound_join.h"

#include <string.h>

#include "ext/bind/conditions.h"
#include "ext/bind/layout.h"
#include "ext/bind/source.h"

typedef struct OwnedDescription {
  FjDescription description; /* first, so that its address is the owner's */
  FjArenaBlock *blocks, *adopted;
  FjLease *leases;
} OwnedDescription;

static bool describe_check_size(FjDescriber *describer, const char *subject, const char *text) {
  describer->subject = subject;
  return !text || strlen(text) <= FJ_MAX_ARGUMENT_BYTES ||
         fj_refuse(describer, "the argument is too long; the limit is %d bytes",
                   FJ_MAX_ARGUMENT_BYTES);
}

static bool describe_stages(FjDescriber *describer) {
  const FjArguments *arguments = describer->arguments;
  FjOptions options = {0};
  return describe_check_size(describer, "left source", arguments->left) &&
         describe_check_size(describer, "right source", arguments->right) &&
         describe_check_size(describer, "on", arguments->on) &&
         describe_check_size(describer, "options", arguments->options) &&
         fj_options_read(describer, &options) &&
         fj_source_describe(describer, FJ_LEFT, arguments->left) &&
         fj_source_describe(describer, FJ_RIGHT, arguments->right) &&
         fj_conditions_read(describer, &options) && fj_layout(describer, &options);
}

FjDescription *fj_describe_with(FjCall *call, const FjArguments *arguments,
                                bool (*stages)(FjDescriber *describer)) {
  FjDescriber describer = fj_describer_new(call, NULL);
  describer.arguments = arguments;
  OwnedDescription *owned = fj_arena_alloc(&describer.arena, 1, sizeof *owned);
  if (!owned) return NULL;
  describer.description = &owned->description;
  const bool described = fj_call_enter(call) && stages(&describer);
  owned->blocks = describer.arena.blocks;
  owned->leases = describer.leases;
  if (fj_call_leave(call) && described) return &owned->description;
  fj_description_free(&owned->description);
  return NULL;
}

FjDescription *fj_describe(FjCall *call, const FjArguments *arguments) {
  return fj_describe_with(call, arguments, describe_stages);
}

void fj_description_adopt(FjDescription *description, FjArenaBlock *blocks) {
  OwnedDescription *owned = (OwnedDescription *)description;
  assert(!owned->adopted);
  owned->adopted = blocks;
}

void fj_description_free(FjDescription *description) {
  if (!description) return;
  const OwnedDescription *owned = (OwnedDescription *)description;
  fj_leases_end(owned->leases);
  fj_arena_free(owned->adopted);
  fj_arena_free(owned->blocks);
}
