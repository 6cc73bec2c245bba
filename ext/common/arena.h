/* Memory that is handed out piecemeal and freed all at once. Every function returns NULL once the
** context has failed. */
#ifndef FJ_ARENA_H
#define FJ_ARENA_H

#include "ext/common/host.h"

typedef struct FjArenaBlock FjArenaBlock;

typedef struct FjArena {
  FjContext *context;
  FjArenaBlock *blocks;
  size_t room; /* left in the newest block */
} FjArena;

/* Zeroed room for `count` items of `size` bytes. */
void *fj_arena_alloc(FjArena *arena, size_t count, size_t size);
/* Makes room for one more item in the list that `*address` points to, which has grown to `count`
** items through this function alone. */
bool fj_arena_extend(FjArena *arena, void *address, uint32_t count, size_t size);
/* Extends such a list by a copy of the item, and counts it. The macro checks the item's type. */
bool fj_arena_append(FjArena *arena, void *address, uint32_t *count, const void *item, size_t size);
#define FJ_APPEND(arena, items, count, item)                                                       \
  fj_arena_append(arena, &(items), &(count), true ? &(item) : (items), sizeof *(items))
char *fj_arena_text(FjArena *arena, const char *text, size_t size);
/* NULL for NULL. */
char *fj_arena_copy(FjArena *arena, const char *text);
/* Takes a format of sqlite3_mprintf's. */
char *fj_arena_format(FjArena *arena, const char *format, ...);
/* Finishes `text` and keeps what it held. */
char *fj_arena_finish(FjArena *arena, sqlite3_str *text);
void fj_arena_free(FjArenaBlock *blocks);

#endif
