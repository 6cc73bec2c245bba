/* The shelf holds what joins with the option `keep` leave for later joins on their connection.
**
** An entry is found by its label and its parts, which are the entries that it was made from. It is
** constant, and holds a reference to each part. The shelf holds one to each entry, and so does each
** join that is using it. */
#ifndef FJ_SHELF_H
#define FJ_SHELF_H

#include "ext/common/call.h"

typedef struct FjShelfKey {
  const char *label;
  FjShelfEntry *const *parts;
  uint32_t part_count;
} FjShelfKey;

/* The start of each kind's own struct. */
struct FjShelfEntry {
  FjShelfKey key;
  FjShelfEntry *next; /* used less recently */
  uint32_t references;
  uint64_t bytes;
  const FjHost *host;                /* which allocated it */
  void (*free)(FjShelfEntry *entry); /* frees what the kind has added; may be NULL */
};

/* A zeroed struct of this size with a copy of the key, which is not on the shelf yet. Add to its
** `bytes` what it comes to own. The caller has the one reference. NULL on failure. */
void *fj_shelf_entry_new(FjContext *context, FjShelfKey key, size_t size,
                         void (*free_own)(FjShelfEntry *entry));
void fj_shelf_entry_release(FjShelfEntry *entry);

/* The entry, with a reference for the caller, or NULL. */
void *fj_shelf_find(FjShelf *shelf, FjShelfKey key);
void fj_shelf_put(FjShelf *shelf, FjShelfEntry *entry);
/* Takes an entry off the shelf, with all that was made from it. */
void fj_shelf_remove(FjShelf *shelf, FjShelfEntry *entry);
/* Takes off entries that nobody is using, the least recently used first, until the rest and so many
** more bytes are within the limit. False if they cannot be. */
bool fj_shelf_make_room(FjShelf *shelf, uint64_t bytes, uint64_t limit);
/* Takes everything off, and returns how many bytes that was. */
uint64_t fj_shelf_clear(FjShelf *shelf);

#endif
