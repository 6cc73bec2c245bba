/* The conditions that are written like calls of functions. */
#ifndef FJ_HELPER_H
#define FJ_HELPER_H

#include <stdint.h>

typedef enum FjHelperId {
  FJ_HELPER_OVERLAPS,
  FJ_HELPER_WITHIN,
  FJ_HELPER_NEAR,
  FJ_HELPER_CLOSEST,
  FJ_HELPER_NEAREST,
  FJ_NO_HELPER
} FjHelperId;

typedef struct FjHelper {
  const char *name;
  uint32_t least, most; /* arguments */
  const char *arity;    /* the same in words */
  const char *usage;
} FjHelper;

extern const FjHelper fj_helpers[FJ_NO_HELPER];

FjHelperId fj_helper_named(const char *name);
/* With any other number of arguments, a helper's name is left to the application's functions. */
FjHelperId fj_helper_called(const char *name, uint32_t argument_count);

#endif
