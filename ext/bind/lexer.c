#include "ext/bind/lexer.h"

#include <string.h>

static bool lexer_is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool lexer_starts_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (uint8_t)c >= 0x80;
}

const char *fj_skip_space(const char *text) {
  for (;;) {
    text += strspn(text, " \t\n\f\r");
    if (text[0] == '-' && text[1] == '-') {
      text += strcspn(text, "\n");
    } else if (text[0] == '/' && text[1] == '*') {
      for (text += 2; *text && !(text[0] == '*' && text[1] == '/');) text++;
      if (*text) text += 2;
    } else if (strncmp(text, "\xef\xbb\xbf", 3) == 0) {
      text += 3;
    } else {
      return text;
    }
  }
}

const char *fj_skip_word(const char *text) {
  while (lexer_starts_word(*text) || lexer_is_digit(*text) || *text == '$') text++;
  return text;
}

const char *fj_skip_quoted(const char *text) {
  if (!*text || !strchr("'\"`[", *text)) return text;
  const int quote = *text == '[' ? ']' : *text;
  do {
    text = strchr(text + 1, quote);
    if (!text) return NULL;
    text++;
  } while (quote != ']' && *text == quote);
  return text;
}

/* Tcl's variables may have namespaces and an index, as in $a::b(c), which can hold any symbol. */
static const char *lexer_skip_parameter(const char *text) {
  if (*text == '?') return text + 1 + strspn(text + 1, "0123456789");
  if (!*text || !strchr(":@$#", *text)) return text;
  for (text = fj_skip_word(text + 1); text[0] == ':' && text[1] == ':';) {
    text = fj_skip_word(text + 2);
  }
  if (*text != '(') return text;
  text += strcspn(text, ") \t\n\f\r");
  return text + (*text == ')');
}

const char *fj_skip_empty_statements(const char *text) {
  while (*(text = fj_skip_space(text)) == ';') text++;
  return text;
}

bool fj_starts_with_word(const char *text, const char *words) {
  return fj_word_listed(words, text, (size_t)(fj_skip_word(text) - text));
}

const char *fj_skip_statement(const char *text) {
  for (text = fj_skip_space(text); *text && *text != ';'; text = fj_skip_space(text)) {
    const char *end = fj_skip_quoted(text);
    if (!end) return text + strlen(text);
    if (end == text) end = lexer_skip_parameter(text);
    if (end == text) end = fj_skip_word(text);
    text = end == text ? text + 1 : end;
  }
  return text;
}

char *fj_unquote(FjArena *arena, const char *text, size_t size) {
  if (size == 0 || fj_skip_quoted(text) == text) return fj_arena_text(arena, text, size);
  char *name = fj_arena_alloc(arena, size, 1);
  for (size_t from = 1, to = 0; name && from + 1 < size; from++) {
    name[to++] = text[from];
    if (text[from] == text[size - 1]) from++;
  }
  return name;
}

/* Letters that touch a number belong to it, which leaves SQLite to judge 0x1f, 1_000 and 5km. */
static const char *lexer_skip_number(const char *text) {
  static const char digits[] = "0123456789_";
  text += strspn(text, digits);
  if (*text == '.') text += 1 + strspn(text + 1, digits);
  if ((*text == 'e' || *text == 'E') && (text[1] == '+' || text[1] == '-') &&
      lexer_is_digit(text[2])) {
    text += 2;
  }
  return fj_skip_word(text);
}

static const char *lexer_skip_symbol(const char *text) {
  static const char *const long_symbols[] = {"->>", "->", "||", "<<", ">>",
                                             "<=",  ">=", "<>", "==", "!="};
  for (size_t i = 0; i < FJ_COUNT(long_symbols); i++) {
    const size_t size = strlen(long_symbols[i]);
    if (strncmp(text, long_symbols[i], size) == 0) return text + size;
  }
  return strchr("(),.;+-*/%&|~<>=", *text) ? text + 1 : text;
}

static bool lexer_read(FjBinder *binder, const char *text, FjToken *token) {
  const char *end = NULL;
  if ((*text == 'x' || *text == 'X') && text[1] == '\'') {
    token->kind = FJ_TOKEN_BLOB;
    end = strchr(text + 2, '\'');
    if (end) end++;
  } else if (lexer_starts_word(*text)) {
    token->kind = FJ_TOKEN_WORD;
    end = fj_skip_word(text);
  } else if (lexer_is_digit(text[*text == '.'])) {
    token->kind = FJ_TOKEN_NUMBER;
    end = lexer_skip_number(text);
  } else if ((end = fj_skip_quoted(text)) != text) {
    token->kind = *text == '\'' ? FJ_TOKEN_STRING : FJ_TOKEN_QUOTED;
  } else if ((end = lexer_skip_parameter(text)) != text) {
    token->kind = FJ_TOKEN_PARAMETER;
  } else {
    token->kind = FJ_TOKEN_SYMBOL;
    end = lexer_skip_symbol(text);
  }
  if (!end) {
    return fj_refuse(binder, "the quote that opens %s is never closed",
                     fj_excerpt(binder, text, strlen(text)));
  }
  if (end == text) {
    return fj_refuse(binder, "unexpected \"%s\"; write it as SQL",
                     fj_excerpt(binder, text, (size_t)(fj_skip_word(text + 1) - text)));
  }
  token->text = text;
  token->size = (uint32_t)(end - text);
  return true;
}

/* Refuses what a whole statement may have, but not a fragment that goes inside other SQL. */
static bool lexer_check_fragment(FjBinder *binder, const FjToken *token) {
  if (token->text[0] == ';') {
    return fj_refuse(binder, "nothing may follow \";\": a second statement is not allowed");
  }
  return token->kind != FJ_TOKEN_PARAMETER ||
         fj_refuse(binder,
                   "%s is a parameter, which nothing can bind here; put its value in the text, "
                   "or bind the whole argument",
                   fj_excerpt(binder, token->text,
                              (size_t)(fj_skip_word(token->text + 1) - token->text)));
}

static bool lexer_pair_parentheses(FjBinder *binder, FjToken *tokens, bool is_statement) {
  uint32_t open[FJ_MAX_EXPRESSION_DEPTH];
  uint32_t depth = 0, at = 0;
  for (; tokens[at].kind != FJ_TOKEN_END; at++) {
    if (tokens[at].text[0] == '(') {
      if (depth == FJ_COUNT(open)) {
        return fj_refuse(binder, "parentheses are nested too deeply; the limit is %d",
                         FJ_MAX_EXPRESSION_DEPTH);
      }
      open[depth++] = at;
    } else if (tokens[at].text[0] == ')') {
      if (depth == 0) {
        return fj_refuse(
            binder, "the last \")\" of %s closes nothing; remove it",
            fj_tokens_excerpt(binder, tokens + (at > 8 ? at - 8 : 0), tokens + at + 1));
      }
      depth--;
      tokens[open[depth]].span = at - open[depth];
    } else if (!is_statement && !lexer_check_fragment(binder, tokens + at)) {
      return false;
    }
  }
  return depth == 0 || fj_refuse(binder, "the first \"(\" of %s is never closed; add \")\"",
                                 fj_tokens_excerpt(binder, tokens + open[depth - 1], tokens + at));
}

static FjToken *lexer_tokenize(FjBinder *binder, const char *text, size_t size, bool is_statement) {
  const char *copy = fj_arena_text(&binder->arena, text, size);
  if (!copy) return NULL;
  uint32_t count = 0;
  FjToken token = {0};
  for (text = fj_skip_space(copy); *text; text = fj_skip_space(text + token.size), count++) {
    if (!lexer_read(binder, text, &token)) return NULL;
  }
  FjToken *tokens = fj_arena_alloc(&binder->arena, count + 2, sizeof *tokens);
  if (!tokens) return NULL;
  (tokens++)->text = copy;
  for (uint32_t i = 0; i < count; i++) {
    lexer_read(binder, fj_skip_space(tokens[(int32_t)i - 1].text + tokens[(int32_t)i - 1].size),
               &tokens[i]);
  }
  while (count > 0 && tokens[count - 1].text[0] == ';') count--;
  tokens[count] = (FjToken){.text = text};
  return lexer_pair_parentheses(binder, tokens, is_statement) ? tokens : NULL;
}

FjToken *fj_tokenize(FjBinder *binder, const char *text) {
  return lexer_tokenize(binder, text, strlen(text), false);
}

FjToken *fj_tokenize_statement(FjBinder *binder, const char *text) {
  text = fj_skip_empty_statements(text);
  const bool trigger = strncmp(text, "CREATE TRIGGER ", strlen("CREATE TRIGGER ")) == 0;
  const size_t size = trigger ? strlen(text) : (size_t)(fj_skip_statement(text) - text);
  return lexer_tokenize(binder, text, size, true);
}

bool fj_token_is(const FjToken *token, const char *words) {
  return (token->kind == FJ_TOKEN_WORD || token->kind == FJ_TOKEN_SYMBOL) &&
         fj_word_listed(words, token->text, token->size);
}

bool fj_token_starts_query(const FjToken *token) {
  return fj_token_is(token, "SELECT WITH VALUES");
}

const FjToken *fj_tokens_find(const FjToken *first, const FjToken *end, const char *words) {
  while (first < end && !fj_token_is(first, words)) first += first->span + 1;
  return first;
}

bool fj_tokens_have(const FjToken *first, const FjToken *end, const char *words) {
  while (first < end && !fj_token_is(first, words)) first++;
  return first < end;
}

void fj_token_requote(FjBinder *binder, FjToken *token) {
  if (token->text[0] != '"' || token->rewritten) return;
  const char *name = fj_token_name(binder, token);
  sqlite3_str *text = sqlite3_str_new(NULL);
  sqlite3_str_appendchar(text, 1, '`');
  for (; name && *name; name++) sqlite3_str_appendchar(text, *name == '`' ? 2 : 1, *name);
  sqlite3_str_appendchar(text, 1, '`');
  token->rewritten = fj_arena_finish(&binder->arena, text);
}

const char *fj_tokens_text(FjBinder *binder, const char *lead, const FjToken *first,
                           const FjToken *end) {
  sqlite3_str *sql = sqlite3_str_new(binder->call->db);
  if (*lead) sqlite3_str_appendall(sql, lead);
  const char *copied = first->text;
  for (const FjToken *token = first; token < end; token++) {
    if (!token->rewritten) continue;
    sqlite3_str_appendf(sql, "%.*s %s", (int)(token->text - copied), copied, token->rewritten);
    copied = token->text + token->size;
  }
  sqlite3_str_append(sql, copied, (int)(end[-1].text + end[-1].size - copied));
  return fj_arena_finish(&binder->arena, sql);
}

const char *fj_tokens_excerpt(FjBinder *binder, const FjToken *first, const FjToken *end) {
  if (first == end) return "";
  return fj_excerpt(binder, first->text, (size_t)(end[-1].text - first->text) + end[-1].size);
}

FjToken *fj_skip_dotted_name(FjToken *first) {
  FjToken *end = first + 1;
  while (fj_token_is(end, ".") && fj_token_can_name(end + 1)) end += 2;
  return end;
}
