#include "ext/fst/path.h"

#include <string.h>

typedef struct PathToken {
  const char *start, *end;
} PathToken;

static char path_closing_quote(char opening) {
  if (opening == '[') return ']';
  return opening == '\'' || opening == '"' || opening == '`' ? opening : '\0';
}

static bool path_in_word(char byte) {
  return (uint8_t)byte > '~' || byte == '_' || byte == '$' || (byte >= '0' && byte <= '9') ||
         ((byte | ' ') >= 'a' && (byte | ' ') <= 'z');
}

static const char *path_past(const char *text, const char *ending) {
  const char *found = strstr(text, ending);
  return found ? found + strlen(ending) : text + strlen(text);
}

/* Empty at the end of the text. */
static PathToken path_token(const char *at) {
  for (;;) {
    at += strspn(at, " \t\n\f\r");
    if (strncmp(at, "--", 2) != 0 && strncmp(at, "/*", 2) != 0) break;
    at = path_past(at + 2, *at == '-' ? "\n" : "*/");
  }
  PathToken token = {at, *at ? at + 1 : at};
  const char quote[] = {path_closing_quote(*at), '\0'};
  if (*quote) {
    token.end = path_past(token.end, quote);
    while (*token.end == *at && *at != '[') token.end = path_past(token.end + 1, quote);
  } else if (path_in_word(*at)) {
    while (path_in_word(*token.end)) token.end++;
  }
  return token;
}

char *fj_fst_argument_path(FjContext *context, const char *argument, size_t size) {
  char *path = fj_alloc_zeroed(context, size + 1, 1);
  if (!path) return NULL;
  const char quote = path_closing_quote(*argument);
  if (!quote || path_token(argument).end != argument + size) return memcpy(path, argument, size);
  for (size_t from = 1, to = 0; from + 1 < size; from += argument[from] == quote ? 2 : 1) {
    path[to++] = argument[from];
  }
  return path;
}

char *fj_fst_statement_path(FjContext *context, const char *statement) {
  enum { TOKENS_BEFORE_MODULE = 5 }; /* CREATE VIRTUAL TABLE name USING */
  PathToken token = path_token(statement);
  for (uint32_t i = 0; i < TOKENS_BEFORE_MODULE; i++) token = path_token(token.end);
  char *module = fj_fst_argument_path(context, token.start, (size_t)(token.end - token.start));
  const bool ours = module && sqlite3_stricmp(module, "fst") == 0;
  fj_free(context, module);
  if (!ours) return NULL;
  const PathToken first = path_token(path_token(token.end).end);
  const char *end = first.start;
  /* The last token is the closing parenthesis. */
  for (token = first; *token.end; token = path_token(token.end)) {
    if (*token.start != ',') end = token.end;
  }
  return fj_fst_argument_path(context, first.start, (size_t)(end - first.start));
}
