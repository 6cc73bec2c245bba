#include "ext/bind/headings.h"

#include <stdlib.h>
#include <string.h>

#include "ext/bind/lexer.h"

/* SQLite numbers repeated names in a subquery up to this, and goes on at random. */
enum { LAST_STEADY_SUFFIX = 4 };

typedef struct Headings {
  FjBinder *binder;
  FjNames taken;
  FjNames last_suffixes; /* of each name that has been repeated */
  /* Under the pragmas that ask for long names, each `*` puts its table's name in front. */
  bool long_names;
  uint32_t stars;
  FjNames words; /* of the query, among which are those names */
} Headings;

static void headings_read_query(Headings *headings, const char *query) {
  FjBinder *binder = headings->binder;
  const FjToken *token = query ? fj_tokenize(binder, query) : NULL;
  for (; token && token->kind != FJ_TOKEN_END && fj_binder_ok(binder); token++) {
    /* SQLite may read a VALUES through a `*` of its own. */
    headings->stars +=
        fj_token_is(token, "VALUES") ||
        (fj_token_is(token, "*") && fj_token_is(token - 1, "SELECT DISTINCT ALL , ."));
    const char *word = fj_token_can_name(token) ? fj_token_name(binder, token) : NULL;
    if (word) fj_names_put(&binder->arena, &headings->words, word, 0);
  }
  headings->long_names = true;
}

/* The name without the one qualifier that it starts with, or NULL if it has none. */
static const char *headings_unqualify(const Headings *headings, const char *name) {
  for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
    const char *table = fj_arena_text(&headings->binder->arena, name, (size_t)(dot - name));
    if (!table) break;
    const bool unnamed = sqlite3_strglob("(subquery-*)", table) == 0 ||
                         sqlite3_strglob("*-ROW VALUES CLAUSE", table) == 0;
    if (unnamed || fj_names_have(&headings->words, table)) {
      return dot + 1;
    }
  }
  return NULL;
}

static const char *headings_shorten(Headings *headings, const char *query, const char *name) {
  static const char alias[] = FJ_HEADINGS_ALIAS ".";
  for (; strncmp(name, alias, sizeof alias - 1) == 0; name += sizeof alias - 1) {
    if (!headings->long_names) headings_read_query(headings, query);
  }
  for (uint32_t star = 0; star < headings->stars; star++) {
    const char *shorter = headings_unqualify(headings, name);
    if (!shorter) break;
    name = shorter;
  }
  return name;
}

/* The size of the name without a suffix that SQLite has drawn at random. */
static size_t headings_steady_size(const Headings *headings, const char *name) {
  const char *colon = strrchr(name, ':');
  if (!colon || colon[1 + strspn(colon + 1, "0123456789")] ||
      strtoull(colon + 1, NULL, 10) <= LAST_STEADY_SUFFIX) {
    return strlen(name);
  }
  const int size = (int)(colon - name);
  const char *steady =
      fj_arena_format(&headings->binder->arena, "%.*s:%d", size, name, LAST_STEADY_SUFFIX);
  return steady && fj_names_have(&headings->taken, steady) ? (size_t)size : strlen(name);
}

/* Numbers a name that is taken, as SQLite does at first. */
static const char *headings_take(Headings *headings, const char *name, size_t size) {
  FjArena *arena = &headings->binder->arena;
  const char *stem = name = fj_arena_text(arena, name, size);
  const bool repeated = stem && fj_names_have(&headings->last_suffixes, stem);
  uint32_t suffix = repeated ? fj_names_find(&headings->last_suffixes, stem) : 0;
  while (name && fj_names_have(&headings->taken, name)) {
    name = fj_arena_format(arena, "%s:%u", stem, ++suffix);
  }
  if (name && suffix > 0) fj_names_put(arena, &headings->last_suffixes, stem, suffix);
  return name && fj_names_put(arena, &headings->taken, name, 0) ? name : NULL;
}

bool fj_headings_read(FjBinder *binder, sqlite3_stmt *statement, const char *query,
                      const char **names) {
  Headings headings = {.binder = binder};
  for (int i = 0; i < sqlite3_column_count(statement) && fj_binder_ok(binder); i++) {
    const char *name = sqlite3_column_name(statement, i);
    if (!name) return fj_fail_memory(&binder->call->context);
    name = headings_shorten(&headings, query, name);
    names[i] = query ? headings_take(&headings, name, headings_steady_size(&headings, name))
                     : fj_arena_text(&binder->arena, name, strlen(name));
  }
  return fj_binder_ok(binder);
}
