/* Touching a small page for the first time costs ten times as much for each byte as touching a huge
** one, so large blocks are padded to whole huge pages. */
#include "src/base/memory.h"

#include "src/base/machine.h"

enum {
  HUGE_PAGE = 2 << 20,
  LARGEST_PADDED = 128 << 20 /* past this the ends matter little, and realloc need not copy */
};

/* Comes just before each block. */
typedef struct MemoryHeader {
  uint64_t offset; /* of the block in what the host gave */
  uint64_t size;
} MemoryHeader;

static MemoryHeader memory_header(const void *block) {
  return block ? ((const MemoryHeader *)block)[-1] : (MemoryHeader){sizeof(MemoryHeader), 0};
}

void fj_release(const FjHost *host, void *block) {
  if (block) host->release((uint8_t *)block - memory_header(block).offset);
}

void fj_free(const FjContext *context, void *block) {
  if (context->allocated) *context->allocated -= memory_header(block).size;
  fj_release(context->host, block);
}

static uint8_t *memory_pad(const FjHost *host, uint8_t *old, MemoryHeader *header, size_t size) {
  const size_t whole = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  uint8_t *base = host->resize(NULL, sizeof *header + HUGE_PAGE + whole);
  if (!base) return NULL;
  header->offset = sizeof *header + HUGE_PAGE - ((uintptr_t)base + sizeof *header) % HUGE_PAGE;
  fj_machine_advise(base + header->offset, whole);
  if (old) memcpy(base + header->offset, old, header->size);
  fj_release(host, old);
  return base;
}

/* Padding a block can treble its size. The slack is never touched, but resource limits count it. */
static bool memory_is_worth_padding(const FjContext *context, size_t bytes) {
  return bytes >= HUGE_PAGE / 4 * 3 &&
         bytes <= FJ_MIN(LARGEST_PADDED, fj_budget(context, FJ_SHARE_HUGE_PAGES)) &&
         fj_machine_room() == FJ_UNLIMITED_ROOM;
}

bool fj_resize(FjContext *context, void *address, size_t count, size_t size) {
  size_t bytes = 0;
  if (!fj_ok(context)) return false;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
    return fj_fail_memory(context);
  }
  uint8_t *block = NULL;
  memcpy(&block, address, sizeof block);
  MemoryHeader header = memory_header(block);
  const bool padded = bytes > header.size && memory_is_worth_padding(context, bytes);
  uint8_t *base =
      padded ? memory_pad(context->host, block, &header, bytes)
             : context->host->resize(block ? block - header.offset : NULL, header.offset + bytes);
  if (!base) return fj_fail_memory(context);
  if (!padded && bytes >= (size_t)2 * HUGE_PAGE) fj_machine_advise(base, header.offset + bytes);
  block = base + header.offset;
  if (context->allocated) *context->allocated += bytes - header.size;
  header.size = bytes;
  memcpy(block - sizeof header, &header, sizeof header);
  memcpy(address, &block, sizeof block);
  return true;
}

void *fj_alloc(FjContext *context, size_t count, size_t size) {
  void *block = NULL;
  return fj_resize(context, &block, count, size) ? block : NULL;
}

void *fj_alloc_zeroed(FjContext *context, size_t count, size_t size) {
  void *block = fj_alloc(context, count, size);
  return block ? memset(block, 0, count * size) : NULL;
}
