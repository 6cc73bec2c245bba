#include "ext/bind/suggest.h"

#include <string.h>

enum { LONGEST_COMPARED = 63, MOST_LISTED = 12 };

static bool same_letter(const char *a, const char *b) {
  return sqlite3_strnicmp(a, b, 1) == 0;
}

/* Insertions, deletions, changes and swaps of neighbours that turn one name into the other. */
static uint32_t edit_distance(const char *a, size_t a_size, const char *b, size_t b_size) {
  uint32_t edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
  for (uint32_t i = 0; i <= a_size; i++) {
    for (uint32_t j = 0; j <= b_size; j++) {
      uint32_t least = i + j;
      if (i > 0 && j > 0) {
        least = FJ_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
        const uint32_t changed = edits[i - 1][j - 1] + !same_letter(a + i - 1, b + j - 1);
        least = FJ_MIN(least, changed);
      }
      if (i > 1 && j > 1 && same_letter(a + i - 1, b + j - 2) &&
          same_letter(a + i - 2, b + j - 1)) {
        least = FJ_MIN(least, edits[i - 2][j - 2] + 1);
      }
      edits[i][j] = least;
    }
  }
  return edits[a_size][b_size];
}

void fj_suggestion_offer(FjSuggestion *suggestion, const char *name) {
  FjBinder *binder = suggestion->binder;
  if (!fj_binder_ok(binder)) return;
  const size_t size = strlen(name), wrong_size = strlen(suggestion->wrong);
  if (suggestion->offered <= MOST_LISTED) {
    const char *shown = suggestion->offered < MOST_LISTED ? fj_excerpt(binder, name, size) : "...";
    suggestion->listed = fj_arena_format(&binder->arena, "%s%s%s", suggestion->listed,
                                         suggestion->listed ? ", " : "", shown);
  }
  suggestion->offered++;
  if (size > LONGEST_COMPARED || wrong_size > LONGEST_COMPARED) return;
  const size_t shorter = FJ_MIN(size, wrong_size);
  const uint32_t distance = edit_distance(suggestion->wrong, wrong_size, name, size);
  const bool abbreviates =
      shorter >= 3 && sqlite3_strnicmp(name, suggestion->wrong, (int)shorter) == 0;
  const bool close = abbreviates || distance <= (FJ_MAX(size, wrong_size) + 1) / 3;
  if (close && (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = fj_arena_text(&binder->arena, name, size);
    suggestion->distance = distance;
  }
}

void fj_suggestion_offer_words(FjSuggestion *suggestion, const char *words) {
  while (*words) {
    const size_t size = strcspn(words, " ");
    fj_suggestion_offer(suggestion, fj_arena_text(&suggestion->binder->arena, words, size));
    words += size + (words[size] == ' ');
  }
}

void fj_suggestion_offer_rows(FjSuggestion *suggestion, const char *sql, int column) {
  FjBinder *binder = suggestion->binder;
  if (!fj_binder_ok(binder)) return;
  sqlite3_stmt *names = NULL;
  int code = sqlite3_prepare_v2(binder->call->db, sql, -1, &names, NULL);
  while (names && (code = sqlite3_step(names)) == SQLITE_ROW) {
    fj_suggestion_offer(suggestion, fj_row_text(binder, names, column));
  }
  if (code == SQLITE_NOMEM || code == SQLITE_INTERRUPT) fj_call_fail(binder->call, code, NULL);
  sqlite3_finalize(names);
}

const char *fj_suggestion_text(const FjSuggestion *suggestion, const char *lead) {
  FjArena *arena = &suggestion->binder->arena;
  const char *text = NULL;
  if (suggestion->best) {
    /* A name that came from a file's header may owe its spaces or separators to the import. */
    const char *best = suggestion->best;
    const char *format =
        strpbrk(best, ";\t")
            ? "; did you mean \"%w\", or was a file imported with the wrong separator?"
        : *best == ' ' || (*best && best[strlen(best) - 1] == ' ')
            ? "; did you mean \"%w\", with its spaces?"
            : "; did you mean %s?";
    text = fj_arena_format(arena, format, best);
  } else if (lead && suggestion->listed) {
    text = fj_arena_format(arena, "; %s %s", lead, suggestion->listed);
  }
  return text ? text : "";
}
