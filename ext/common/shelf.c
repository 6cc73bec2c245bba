#include "ext/common/shelf.h"

void *fj_shelf_entry_new(FjContext *context, FjShelfKey key, size_t size,
                         void (*free_own)(FjShelfEntry *entry)) {
  assert(size >= sizeof(FjShelfEntry) && size % sizeof(FjShelfEntry *) == 0);
  if (!fj_ok(context)) return NULL;
  const size_t parts_size = key.part_count * sizeof(FjShelfEntry *);
  const size_t label_size = strlen(key.label) + 1, bytes = size + parts_size + label_size;
  FjShelfEntry *entry = fj_alloc_zeroed(context, 1, bytes);
  if (!entry) return NULL;
  FjShelfEntry **parts = (void *)((uint8_t *)entry + size);
  for (uint32_t p = 0; p < key.part_count; p++) {
    parts[p] = key.parts[p];
    parts[p]->references++;
  }
  const char *label = memcpy(parts + key.part_count, key.label, label_size);
  *entry = (FjShelfEntry){{label, parts, key.part_count}, NULL, 1, bytes, context->host, free_own};
  return entry;
}

void fj_shelf_entry_release(FjShelfEntry *entry) {
  assert(!entry || entry->references > 0);
  if (!entry || --entry->references > 0) return;
  if (entry->free) entry->free(entry);
  for (uint32_t p = 0; p < entry->key.part_count; p++) fj_shelf_entry_release(entry->key.parts[p]);
  fj_release(entry->host, entry);
}

static bool shelf_keys_agree(FjShelfKey a, FjShelfKey b) {
  bool same = a.part_count == b.part_count;
  for (uint32_t p = 0; same && p < a.part_count; p++) same = a.parts[p] == b.parts[p];
  return same && strcmp(a.label, b.label) == 0;
}

void *fj_shelf_find(FjShelf *shelf, FjShelfKey key) {
  FjShelfEntry **link = &shelf->latest;
  while (*link && !shelf_keys_agree((*link)->key, key)) link = &(*link)->next;
  FjShelfEntry *entry = *link;
  if (!entry) return NULL;
  *link = entry->next;
  entry->next = shelf->latest;
  shelf->latest = entry;
  entry->references++;
  return entry;
}

void fj_shelf_put(FjShelf *shelf, FjShelfEntry *entry) {
  entry->references++;
  entry->next = shelf->latest;
  shelf->latest = entry;
  shelf->bytes += entry->bytes;
}

static void shelf_unlink(FjShelf *shelf, FjShelfEntry **link) {
  FjShelfEntry *entry = *link;
  assert(shelf->bytes >= entry->bytes);
  *link = entry->next;
  shelf->bytes -= entry->bytes;
  fj_shelf_entry_release(entry);
}

static bool shelf_entry_comes_from(const FjShelfEntry *entry, const FjShelfEntry *origin) {
  bool comes = entry == origin;
  for (uint32_t p = 0; !comes && p < entry->key.part_count; p++) {
    comes = shelf_entry_comes_from(entry->key.parts[p], origin);
  }
  return comes;
}

void fj_shelf_remove(FjShelf *shelf, FjShelfEntry *entry) {
  assert(entry->references > 1);
  for (FjShelfEntry **link = &shelf->latest; *link;) {
    if (shelf_entry_comes_from(*link, entry)) {
      shelf_unlink(shelf, link);
    } else {
      link = &(*link)->next;
    }
  }
}

/* A part is in use until the last entry that was made from it has gone. */
bool fj_shelf_make_room(FjShelf *shelf, uint64_t bytes, uint64_t limit) {
  while (bytes <= limit && shelf->bytes > limit - bytes) {
    FjShelfEntry **oldest = NULL;
    for (FjShelfEntry **link = &shelf->latest; *link; link = &(*link)->next) {
      if ((*link)->references == 1) oldest = link;
    }
    if (!oldest) return false;
    shelf_unlink(shelf, oldest);
  }
  return bytes <= limit;
}

uint64_t fj_shelf_clear(FjShelf *shelf) {
  const uint64_t bytes = shelf->bytes;
  while (shelf->latest) shelf_unlink(shelf, &shelf->latest);
  assert(shelf->bytes == 0);
  return bytes;
}
