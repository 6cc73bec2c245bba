#include "ext/describe/description.h"

#include <string.h>

#include "ext/describe/conditions.h"
#include "ext/describe/layout.h"
#include "ext/describe/source.h"

typedef struct OwnedDescription {
  FjDescription description; /* first, so that its address is the owner's */
  FjArenaBlock *blocks;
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

FjDescription *fj_describe(FjCall *call, const FjArguments *arguments) {
  FjDescriber describer = {
      .call = call, .arena = {.context = &call->context}, .arguments = arguments};
  OwnedDescription *owned = fj_arena_alloc(&describer.arena, 1, sizeof *owned);
  if (!owned) return NULL;
  describer.description = &owned->description;
  const bool described = fj_call_enter(call) && describe_stages(&describer);
  owned->blocks = describer.arena.blocks;
  if (fj_call_leave(call) && described) return &owned->description;
  fj_description_free(&owned->description);
  return NULL;
}

void fj_description_free(FjDescription *description) {
  if (description) fj_arena_free(((OwnedDescription *)description)->blocks);
}
