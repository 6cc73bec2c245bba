/* Allocation, as context.h declares it. Touching a small page for the first time costs ten times as
** much for each byte as touching a huge one, so large blocks are placed on whole huge pages. */
#include <string.h>

#include "src/base/machine.h"
#include "src/base/parallel.h"

enum {
  HUGE_PAGE = 2 << 20,
  LARGEST_PLACED = 128 << 20, /* past this the ends matter little, and realloc need not copy */
  PLACED_MEMORY_SHARE = 16,   /* under a low ceiling there is no room for the slack */
  ZEROED_LINE = 256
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

static uint8_t *memory_place(const FjHost *host, uint8_t *old, MemoryHeader *header, size_t size) {
  const size_t whole = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  uint8_t *base = host->resize(NULL, sizeof *header + HUGE_PAGE + whole);
  if (!base) return NULL;
  header->offset = sizeof *header + HUGE_PAGE - ((uintptr_t)base + sizeof *header) % HUGE_PAGE;
  fj_machine_advise(base + header->offset, whole);
  if (old) memcpy(base + header->offset, old, header->size);
  fj_release(host, old);
  return base;
}

/* Placing a block can treble its size. The slack is never touched, but resource limits count it. */
static bool memory_is_worth_placing(const FjContext *context, size_t bytes) {
  return bytes >= HUGE_PAGE / 4 * 3 &&
         bytes <= FJ_MIN(LARGEST_PLACED, context->memory / PLACED_MEMORY_SHARE) &&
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
  const bool placed = bytes > header.size && memory_is_worth_placing(context, bytes);
  uint8_t *base =
      placed ? memory_place(context->host, block, &header, bytes)
             : context->host->resize(block ? block - header.offset : NULL, header.offset + bytes);
  if (!base) return fj_fail_memory(context);
  if (!placed && bytes >= (size_t)2 * HUGE_PAGE) fj_machine_advise(base, header.offset + bytes);
  block = base + header.offset;
  header.size = bytes;
  memcpy(block - sizeof header, &header, sizeof header);
  memcpy(address, &block, sizeof block);
  return true;
}

void *fj_alloc(FjContext *context, size_t count, size_t size) {
  void *block = NULL;
  return fj_resize(context, &block, count, size) ? block : NULL;
}

static void zero_lines_task(void *block, uint32_t first, uint32_t end) {
  memset((uint8_t *)block + (size_t)first * ZEROED_LINE, 0, (size_t)(end - first) * ZEROED_LINE);
}

/* The page faults of a large block are worth sharing out, and long enough to want interrupting. */
void *fj_alloc_zeroed(FjContext *context, size_t count, size_t size) {
  uint8_t *block = fj_alloc(context, count, size);
  if (!block) return NULL;
  const size_t bytes = count * size;
  const size_t lines = bytes < (size_t)2 * HUGE_PAGE ? 0 : bytes / ZEROED_LINE;
  memset(block + lines * ZEROED_LINE, 0, bytes - lines * ZEROED_LINE);
  if (lines == 0 ||
      fj_parallel_rows(context, (uint32_t)lines, ZEROED_LINE / 8, zero_lines_task, block)) {
    return block;
  }
  fj_free(context, block);
  return NULL;
}
