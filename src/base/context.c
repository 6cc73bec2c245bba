#include "src/base/context.h"

#include <stdarg.h>
#include <stdio.h>

enum { WORK_BETWEEN_POLLS = 8192 };

void fj_context_init(FjContext *context, const FjHost *host) {
  memset(context, 0, offsetof(FjContext, message) + 1);
  atomic_init(&context->stopped, false);
  context->host = host;
  context->tuning = fj_tuning(0);
  context->work = 0;
}

bool fj_fail(FjContext *context, FjStatus status, const char *format, ...) {
  assert(status != FJ_OK);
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

void fj_context_forgive(FjContext *context) {
  context->status = FJ_OK;
  context->message[0] = '\0';
  atomic_store(&context->stopped, false);
}

bool fj_tick(FjContext *context, uint32_t worker, uint64_t work) {
  if (worker == 0 && (context->work += work) >= WORK_BETWEEN_POLLS && !context->is_quiet) {
    context->work = 0;
    if (context->host->poll && fj_ok(context)) context->host->poll(context);
  }
  return !atomic_load_explicit(&context->stopped, memory_order_relaxed);
}
