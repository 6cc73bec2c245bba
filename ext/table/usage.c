#include "ext/table/usage.h"

#include <string.h>

#include "ext/describe/lexer.h"

enum { USAGE_MAX_DEPTH = 63 };

typedef struct UsageToken {
  const char *text;
  size_t size;
} UsageToken;

typedef struct UsageReader {
  FjArena *arena;
  FjUsage *usage;
  const FjArguments *arguments;
  UsageToken token, before[3]; /* the nearest first */
  uint32_t depth;
  uint64_t starred;    /* a bit for each depth, the innermost lowest: its SELECT has a `*` */
  uint32_t by_depth;   /* of the ORDER BY or GROUP BY list being read, plus one; else 0 */
  bool starts_by_term; /* nothing but "(" and "+" has come since such a term began */
  bool may_skip;       /* a row may be produced without the tables from here on */
  bool all_starred, in_from, more_tables;
  uint32_t selects;
} UsageReader;

static bool usage_is_quoted(UsageToken token) {
  return token.size > 0 && strchr("'\"`[", token.text[0]);
}

static bool usage_is_number(UsageToken token) {
  return token.text[0] >= '0' && token.text[0] <= '9';
}

static bool usage_is_parameter(UsageToken token) {
  return token.size > 0 && strchr("?:@$#", token.text[0]);
}

static bool usage_is(UsageToken token, const char *words) {
  return fj_word_listed(words, token.text, token.size);
}

/* Symbols are single characters. The token at the end of the text is empty. */
static UsageToken usage_token_after(UsageToken last) {
  UsageToken token = {fj_skip_space(last.text + last.size), 1};
  const char *end = fj_skip_quoted(token.text);
  if (!end || !token.text[0]) return (UsageToken){token.text, 0};
  if (end == token.text) end = fj_skip_word(token.text + usage_is_parameter(token));
  token.size = FJ_MAX((size_t)(end - token.text), 1);
  return token;
}

/* Whether the call that starts at the current token may be the one in question. */
static bool usage_call_matches(UsageReader *reader, bool *varying) {
  const FjArguments *given = reader->arguments;
  const char *const arguments[] = {given->left, given->right, given->on, given->options};
  UsageToken token = usage_token_after(reader->token);
  for (size_t i = 0; i < FJ_COUNT(arguments) && usage_is(token, i == 0 ? "(" : ","); i++) {
    const UsageToken argument = usage_token_after(token);
    token = usage_token_after(argument);
    if (!usage_is(token, ", )")) break;
    if (argument.text[0] == '\'') {
      const char *literal = fj_unquote(reader->arena, argument.text, argument.size);
      if (!literal || !arguments[i] || strcmp(literal, arguments[i]) != 0) return false;
    } else if (!usage_is_parameter(argument) && !usage_is(argument, "NULL")) {
      *varying = true;
    }
    if (usage_is(token, ")")) return true;
  }
  *varying = true;
  return true;
}

static void usage_read_call(UsageReader *reader) {
  FjUsage *usage = reader->usage;
  bool varying = false;
  usage->calls++;
  if (!usage_call_matches(reader, &varying)) return;
  const bool after_in = usage_is(reader->before[usage_is(reader->before[0], ".") ? 2 : 0], "IN");
  usage->matches++;
  usage->wildcard |= after_in || (reader->starred & 1);
  usage->buried |= reader->depth > 0;
  usage->late |= after_in || reader->depth > 0 || reader->may_skip;
  usage->varying |= varying;
}

static void usage_read_name(UsageReader *reader) {
  const UsageToken token = reader->token;
  /* SQLite takes a string for a name where nothing else could stand. */
  const bool string = token.text[0] == '\'' && !usage_is(reader->before[0], ".");
  if (string && token.size != sizeof "'fjoin'" - 1) return;
  const char *name = fj_unquote(reader->arena, token.text, token.size);
  if (name && !string) fj_names_put(reader->arena, &reader->usage->names, name, 0);
  if (fj_same_name(name, "fjoin") && !usage_is(usage_token_after(token), ".")) {
    usage_read_call(reader);
  }
}

/* Follows which SELECT the token is in, and whether that has a `*`. */
static void usage_track_wildcards(UsageReader *reader) {
  const UsageToken token = reader->token;
  if (usage_is(token, "(")) {
    reader->starred = reader->starred << 1 | (reader->starred & 1);
    if (++reader->depth > USAGE_MAX_DEPTH) reader->all_starred = true;
  } else if (usage_is(token, ")")) {
    reader->starred >>= 1;
    reader->depth--;
  } else if (usage_is(token, "SELECT UPDATE")) {
    reader->starred &= ~UINT64_C(1);
  } else if (usage_is(token, "*") && usage_is(reader->before[0], "SELECT DISTINCT ALL , .")) {
    reader->starred |= 1;
  } else if (usage_is(token, "NATURAL")) {
    reader->all_starred = true;
  }
}

static void usage_track_positions(UsageReader *reader) {
  const UsageToken token = reader->token, last = reader->before[0];
  reader->usage->positional |= usage_is(token, "NATURAL EXCEPT INTERSECT") ||
                               (usage_is(last, "UNION") && !usage_is(token, "ALL")) ||
                               (usage_is(last, "SELECT") && usage_is(token, "DISTINCT")) ||
                               (reader->starts_by_term && usage_is_number(token));
  if (reader->by_depth > reader->depth + 1 || usage_is(token, "LIMIT")) reader->by_depth = 0;
  if (usage_is(token, "BY") && reader->by_depth == 0) reader->by_depth = reader->depth + 1;
  reader->starts_by_term = usage_is(token, "BY") ||
                           (usage_is(token, ",") && reader->by_depth == reader->depth + 1) ||
                           (reader->starts_by_term && usage_is(token, "( +"));
}

static void usage_track_tables(UsageReader *reader) {
  const UsageToken token = reader->token;
  reader->selects += usage_is(token, "SELECT VALUES");
  reader->more_tables |= usage_is(token, "JOIN WITH") ||
                         (usage_is(reader->before[0], "IN") && !usage_is(token, "(")) ||
                         (usage_is(reader->before[0], "FROM") && usage_is(token, "("));
  if (reader->depth > 0) return;
  reader->may_skip |= usage_is(token, "UNION EXCEPT INTERSECT LEFT FULL");
  reader->more_tables |= reader->in_from && usage_is(token, ",");
  if (usage_is(token, "FROM WHERE GROUP ORDER LIMIT")) reader->in_from = usage_is(token, "FROM");
}

bool fj_usage_read(FjArena *arena, FjUsage *usage, const char *sql, const FjArguments *arguments) {
  *usage = (FjUsage){0};
  UsageReader reader = {.arena = arena, .usage = usage, .arguments = arguments};
  const UsageToken first = usage_token_after((UsageToken){sql, 0});
  for (reader.token = first; reader.token.size > 0 && fj_ok(arena->context);
       reader.token = usage_token_after(reader.token)) {
    const UsageToken token = reader.token;
    const bool word = fj_skip_word(token.text) != token.text && !usage_is_number(token);
    if (word || usage_is_quoted(token)) usage_read_name(&reader);
    usage_track_wildcards(&reader);
    usage_track_positions(&reader);
    usage_track_tables(&reader);
    memmove(reader.before + 1, reader.before, sizeof reader.before - sizeof token);
    reader.before[0] = token;
  }
  usage->wildcard |= reader.all_starred;
  usage->alone = usage_is(first, "SELECT") && reader.selects == 1 && !reader.more_tables &&
                 usage->calls == 1 && !usage->buried;
  return fj_ok(arena->context);
}
