#include "src/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "src/machine.h"
#include "src/parallel.h"

enum { WORK_BETWEEN_POLLS = 8192, SHARED_ZEROING = 3 << 20, ZEROED_LINE = 256 };

void fj_context_init(FjContext *context, const FjHost *host) {
  memset(context, 0, offsetof(FjContext, message) + 1);
  atomic_init(&context->stopped, false);
  context->host = host;
  context->work = 0;
}

void fj_context_finish(FjContext *context) {
  fj_parallel_stop(context);
}

bool fj_fail(FjContext *context, FjStatus status, const char *format, ...) {
  if (!fj_ok(context)) return false;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(context->message, sizeof context->message, format, arguments);
  va_end(arguments);
  context->status = status;
  atomic_store(&context->stopped, true);
  return false;
}

bool fj_fail_memory(FjContext *context) {
  return fj_fail(context, FJ_NOMEM, "out of memory");
}

bool fj_resize(FjContext *context, void *address, size_t count, size_t size) {
  size_t bytes = 0;
  if (!fj_ok(context)) return false;
  if (__builtin_mul_overflow(count, size, &bytes)) return fj_fail_memory(context);
  void *block = NULL;
  memcpy(&block, address, sizeof block);
  block = context->host->resize(block, FJ_MAX(bytes, 1));
  if (!block) return fj_fail_memory(context);
  fj_machine_advise(block, bytes);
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
  const size_t lines = bytes < SHARED_ZEROING ? 0 : bytes / ZEROED_LINE;
  memset(block + lines * ZEROED_LINE, 0, bytes - lines * ZEROED_LINE);
  if (lines == 0 ||
      fj_parallel_rows(context, (uint32_t)lines, ZEROED_LINE / 8, zero_lines_task, block))
    return block;
  fj_free(context, block);
  return NULL;
}

void fj_free(const FjContext *context, void *block) {
  if (block) context->host->release(block);
}

bool fj_tick(FjContext *context, uint32_t worker, uint64_t work) {
  if (worker == 0 && (context->work += work) >= WORK_BETWEEN_POLLS) {
    context->work = 0;
    if (context->host->poll && fj_ok(context)) context->host->poll(context);
  }
  return !atomic_load_explicit(&context->stopped, memory_order_relaxed);
}
