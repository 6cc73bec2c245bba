/* A map from names to numbers that ignores ASCII letter case, as SQLite does. Zeroed, it is
** empty. */
#ifndef FJ_NAMES_H
#define FJ_NAMES_H

#include "ext/common/arena.h"

#define FJ_NO_NAME UINT32_MAX

typedef struct FjNameSlot {
  const char *name;
  uint32_t number;
} FjNameSlot;

typedef struct FjNames {
  FjNameSlot *slots;
  uint32_t count, capacity;
  uint64_t seed;
} FjNames;

/* The name's number, or FJ_NO_NAME. */
uint32_t fj_names_find(const FjNames *names, const char *name);
/* Adds the name, which must outlive the map, or gives it a new number. */
bool fj_names_put(FjArena *arena, FjNames *names, const char *name, uint32_t number);

static inline bool fj_names_have(const FjNames *names, const char *name) {
  return fj_names_find(names, name) != FJ_NO_NAME;
}

/* Adds the prefix and the suffix to a name, again and again until none of the `count` maps has it.
** NULL on failure, or if one still does after so many tries. */
const char *fj_unused_name(FjArena *arena, const FjNames *taken, size_t count, const char *prefix,
                           const char *name, const char *suffix, uint32_t tries);

static inline bool fj_same_name(const char *a, const char *b) {
  return a && b && sqlite3_stricmp(a, b) == 0;
}

/* Letter case counts, and NULL equals only NULL. */
static inline bool fj_same_text(const char *a, const char *b) {
  return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Whether a list of words with single spaces between them has this one. */
bool fj_word_listed(const char *list, const char *word, size_t size);

static inline bool fj_name_listed(const char *list, const char *name) {
  return name && fj_word_listed(list, name, strlen(name));
}

#endif
