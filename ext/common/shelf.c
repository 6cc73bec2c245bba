#include "ext/common/shelf.h"

#include "ext/common/host.h"

void *fj_shelf_item_new(FjContext *context, FjShelfKey key, size_t size,
                        void (*free_own)(FjShelfItem *item)) {
  assert(size >= sizeof(FjShelfItem) && size % sizeof(FjShelfItem *) == 0);
  if (!fj_ok(context)) return NULL;
  const size_t parts_size = key.part_count * sizeof(FjShelfItem *);
  const size_t label_size = strlen(key.label) + 1, bytes = size + parts_size + label_size;
  FjShelfItem *item = fj_alloc_zeroed(context, 1, bytes);
  if (!item) return NULL;
  FjShelfItem **parts = (void *)((uint8_t *)item + size);
  for (uint32_t p = 0; p < key.part_count; p++) {
    parts[p] = key.parts[p];
    parts[p]->references++;
  }
  const char *label = memcpy(parts + key.part_count, key.label, label_size);
  *item = (FjShelfItem){{label, parts, key.part_count}, NULL, 1, bytes, free_own};
  return item;
}

void fj_shelf_item_release(FjShelfItem *item) {
  assert(!item || item->references > 0);
  if (!item || --item->references > 0) return;
  if (item->free) item->free(item);
  for (uint32_t p = 0; p < item->key.part_count; p++) fj_shelf_item_release(item->key.parts[p]);
  fj_host_free(item);
}

static bool shelf_keys_agree(FjShelfKey a, FjShelfKey b) {
  bool same = a.part_count == b.part_count;
  for (uint32_t p = 0; same && p < a.part_count; p++) same = a.parts[p] == b.parts[p];
  return same && strcmp(a.label, b.label) == 0;
}

void *fj_shelf_find(FjShelf *shelf, FjShelfKey key) {
  FjShelfItem **link = &shelf->latest;
  while (*link && !shelf_keys_agree((*link)->key, key)) link = &(*link)->next;
  FjShelfItem *item = *link;
  if (!item) return NULL;
  *link = item->next;
  item->next = shelf->latest;
  shelf->latest = item;
  item->references++;
  return item;
}

void fj_shelf_put(FjShelf *shelf, FjShelfItem *item) {
  item->references++;
  item->next = shelf->latest;
  shelf->latest = item;
  shelf->bytes += item->bytes;
}

static void shelf_unlink(FjShelf *shelf, FjShelfItem **link) {
  FjShelfItem *item = *link;
  assert(shelf->bytes >= item->bytes);
  *link = item->next;
  shelf->bytes -= item->bytes;
  fj_shelf_item_release(item);
}

static bool shelf_item_comes_from(const FjShelfItem *item, const FjShelfItem *origin) {
  bool comes = item == origin;
  for (uint32_t p = 0; !comes && p < item->key.part_count; p++) {
    comes = shelf_item_comes_from(item->key.parts[p], origin);
  }
  return comes;
}

void fj_shelf_remove(FjShelf *shelf, FjShelfItem *item) {
  assert(item->references > 1);
  for (FjShelfItem **link = &shelf->latest; *link;) {
    if (shelf_item_comes_from(*link, item)) {
      shelf_unlink(shelf, link);
    } else {
      link = &(*link)->next;
    }
  }
}

/* A part is in use until the last item that was made from it has gone. */
bool fj_shelf_make_room(FjShelf *shelf, uint64_t bytes, uint64_t limit) {
  while (bytes <= limit && shelf->bytes > limit - bytes) {
    FjShelfItem **oldest = NULL;
    for (FjShelfItem **link = &shelf->latest; *link; link = &(*link)->next) {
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
