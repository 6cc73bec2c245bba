/* The errors for values that near, nearest and closest cannot use. Each shows the value, its row
** and the cure. The functions fail the call and return false. */
#ifndef FJ_MISREAD_H
#define FJ_MISREAD_H

#include "ext/common/spelling.h"
#include "ext/source/source.h"

/* The kinds of value that the three tell apart. Only closest takes STRINGS, which are blobs and any
** other text. */
typedef enum FjDomain {
  FJ_DOMAIN_UNKNOWN,
  FJ_DOMAIN_NUMBERS,
  FJ_DOMAIN_INSTANTS,
  FJ_DOMAIN_TIMES_OF_DAY,
  FJ_DOMAIN_STRINGS
} FjDomain;

/* A value to show in a message. */
typedef struct FjSample {
  FjDomain domain;
  uint32_t row; /* among those that the source has given, or FJ_NO_ROW once it is closed */
  char text[FJ_EXAMPLE_SIZE];
} FjSample;

typedef enum FjMisreading {
  FJ_MISREAD_UNKNOWN,    /* it has no distance from anything */
  FJ_MISREAD_ORDER,      /* its order as text would mislead closest */
  FJ_MISREAD_RANGE,      /* a number that the epoch puts outside the calendar */
  FJ_MISREAD_UNIT,       /* a number, where the tolerance is a duration */
  FJ_MISREAD_COORDINATE, /* a part of a place is not a number */
  FJ_MISREAD_LATITUDE,
  FJ_MISREAD_LONGITUDE,
  FJ_MISREAD_TOLERANCE /* a row's own tolerance is not a number */
} FjMisreading;

bool fj_misread_value(FjSource *source, uint32_t condition, const FjSample *sample,
                      FjMisreading fault, FjUnsorted spelling);

/* For two values of different domains, each with the source that gave it. */
bool fj_misread_mixture(FjSource *const sources[2], uint32_t condition,
                        const FjSample *const samples[2]);

#endif
