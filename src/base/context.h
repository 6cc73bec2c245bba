/* What every piece of work shares: a sticky status, its limits, and the host that serves it.
**
** A function that can fail returns false or NULL and leaves the reason in the context. The first
** failure sticks, so later calls fail too and the happy path reads straight. Only the thread that
** made the context may allocate or fail; tasks on other threads may call fj_tick alone. */
#ifndef FJ_CONTEXT_H
#define FJ_CONTEXT_H

#include <assert.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

#include "src/base/tuning.h"

#define FJ_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#if defined(__OPTIMIZE__)
#define FJ_INLINE static inline __attribute__((always_inline))
#else /* one copy is easier to debug, and has each branch counted once */
#define FJ_INLINE static inline
#endif
#define FJ_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FJ_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FJ_MAX(a, b) ((a) > (b) ? (a) : (b))
#define FJ_SIGN_OF_DIFFERENCE(a, b) (((a) > (b)) - ((a) < (b)))

/* Up to eight bytes at any alignment. */
FJ_INLINE uint64_t fj_load_word(const uint8_t *bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, size);
  return word;
}

/* The numbers are SQLite's, so a code from the host passes through unchanged. */
typedef int32_t FjStatus;
enum {
  FJ_OK = 0,
  FJ_ERROR = 1,
  FJ_NOMEM = 7,
  FJ_INTERRUPT = 9,
  FJ_IOERR = 10,
  FJ_CANTOPEN = 14,
  FJ_TOOBIG = 18
};

enum { FJ_MESSAGE_SIZE = 1024, FJ_MAX_THREADS = 64 };

typedef struct FjContext FjContext;
typedef struct FjPool FjPool;

/* The services of the embedding program. Each is called on the context's own thread only. */
typedef struct FjHost {
  void *(*resize)(void *block, uint64_t size); /* realloc */
  void (*release)(void *block);                /* free */
  void (*poll)(FjContext *context);            /* fails the context to interrupt; may be NULL */
  /* Temporary files, which vanish when closed. These fail the context themselves. */
  bool (*allows_files)(FjContext *context);
  void *(*open_file)(FjContext *context);
  bool (*write_file)(FjContext *context, void *file, const void *data, size_t size, uint64_t at);
  bool (*read_file)(FjContext *context, void *file, void *data, size_t size, uint64_t at);
  void (*close_file)(const FjContext *context, void *file);
} FjHost;

struct FjContext {
  const FjHost *host;
  FjStatus status;
  atomic_bool stopped;   /* status != FJ_OK, readable from any thread */
  uint32_t threads;      /* at most this many, the caller's included; 0 for one a core */
  uint32_t thread_limit; /* the host's own bound on that number; 0 for none */
  uint64_t memory;       /* the ceiling in bytes past which joins spill */
  uint64_t seed;         /* of hashes, so that keys cannot be chosen to collide */
  enum { FJ_FILES_UNASKED, FJ_FILES_ALLOWED, FJ_FILES_FORBIDDEN } files; /* see fj_may_use_files */
  bool is_quiet; /* the host is not to be polled just now */
  FjTuning tuning;
  uint64_t *counters;  /* one for each FjPath, or NULL */
  uint64_t *allocated; /* if set, counts the bytes of the blocks that have not been freed */
  FjPool *pool;
  char message[FJ_MESSAGE_SIZE]; /* without the "fjoin: " or "fst: " that the host adds */
  /* Done since the last poll. It changes often, so it is kept far from what other threads read. */
  uint64_t work;
};

/* When the work is done, call fj_parallel_stop. Memory is freed by whoever allocated it. */
void fj_context_init(FjContext *context, const FjHost *host);

static inline bool fj_ok(const FjContext *context) {
  return context->status == FJ_OK;
}

/* Records the failure unless there is one already. Always returns false. */
bool fj_fail(FjContext *context, FjStatus status, const char *format, ...) FJ_PRINTF(3, 4);
bool fj_fail_memory(FjContext *context);
/* Forgets a failure, once all the work that it stopped has been undone. */
void fj_context_forgive(FjContext *context);

/* Only on the context's own thread. */
static inline void fj_count_path(const FjContext *context, FjPath path) {
  if (context->counters) context->counters[path]++;
}

/* Long loops report their work here, in units of about a nanosecond or ten, and stop on false.
** `worker` is 0 on the context's own thread, which is where the host is polled. */
bool fj_tick(FjContext *context, uint32_t worker, uint64_t work);

#endif
