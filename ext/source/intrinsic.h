/* A value is intrinsic if the stored row alone decides it. It then needs none of the application's
** functions or collations, and is the same on any connection to the file. */
#ifndef FJ_INTRINSIC_H
#define FJ_INTRINSIC_H

#include "ext/source/source.h"

/* Judges the values of an ordinary table by the functions and collations of one connection. */
typedef struct FjIntrinsics {
  FjCall *call;
  const FjSource *source;
  bool timeless; /* a value must also be the same in a later statement */
  FjArena arena;
  FjFunctionList functions;
  bool *stored; /* for each field, once that has been asked */
} FjIntrinsics;

static inline FjIntrinsics fj_intrinsics_new(FjCall *call, const FjSource *source, bool timeless) {
  return (FjIntrinsics){call, source, timeless, .arena.context = &call->context};
}

static inline void fj_intrinsics_free(FjIntrinsics *intrinsics) {
  fj_arena_free(intrinsics->arena.blocks);
}

bool fj_raw_is_intrinsic(FjIntrinsics *intrinsics, uint32_t raw);
/* Whether all of the source's raw values are, and all that its scan filters test. */
bool fj_scan_is_intrinsic(FjCall *call, const FjSource *source);

#endif
