#include "ext/fst/path.h"

#include <string.h>

#include "ext/bind/lexer.h"

/* A path without quotes is not SQL, so anything but a name or a string goes a byte at a time. */
static const char *path_token_end(const char *token) {
  const char *end = fj_skip_quoted(token);
  if (!end) return token + strlen(token);
  if (end == token) end = fj_skip_word(token);
  return end == token && *token ? token + 1 : end;
}

static const char *path_next_token(const char *token) {
  return fj_skip_space(path_token_end(token));
}

char *fj_fst_argument_path(FjContext *context, const char *argument, size_t size) {
  FjArena arena = {.context = context};
  const char *text = fj_skip_quoted(argument) == argument + size
                         ? fj_unquote(&arena, argument, size)
                         : fj_arena_text(&arena, argument, size);
  char *path = text ? sqlite3_mprintf("%s", text) : NULL;
  if (!path) fj_fail_memory(context);
  fj_arena_free(arena.blocks);
  return path;
}

char *fj_fst_statement_path(FjContext *context, const char *statement) {
  enum { TOKENS_BEFORE_MODULE = 5 }; /* CREATE VIRTUAL TABLE name USING */
  const char *token = statement;
  for (uint32_t i = 0; i < TOKENS_BEFORE_MODULE; i++) token = path_next_token(token);
  char *module = fj_fst_argument_path(context, token, (size_t)(path_token_end(token) - token));
  const bool ours = module && sqlite3_stricmp(module, "fst") == 0;
  sqlite3_free(module);
  if (!ours) return NULL;
  const char *first = NULL;
  const char *end = NULL;
  /* SQLite ignores empty arguments. The statement ends with their closing parenthesis. */
  for (token = path_next_token(path_next_token(token)); *path_token_end(token);
       token = path_next_token(token)) {
    if (*token == ',') continue;
    if (!first) first = token;
    end = path_token_end(token);
  }
  return first ? fj_fst_argument_path(context, first, (size_t)(end - first)) : NULL;
}
