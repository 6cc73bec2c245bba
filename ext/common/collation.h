/* Which of the orders of text that fjoin knows, if any, a collation's name stands for. */
#ifndef FJ_COLLATION_H
#define FJ_COLLATION_H

#include "ext/common/host.h"
#include "src/base/rules.h"

typedef enum FjCollation {
  FJ_COLLATE_BINARY,
  FJ_COLLATE_NOCASE,
  FJ_COLLATE_RTRIM,
  FJ_COLLATE_UTF16LE, /* BINARY, where the order of text matters and the database is UTF-16 */
  FJ_COLLATE_UTF16BE,
  FJ_COLLATE_ISO8601,
  FJ_COLLATE_NEAR_MISS, /* NOCASE after fj_near_miss_key */
  FJ_COLLATE_CUSTOM     /* only SQLite can compare: see collation_ranks.h */
} FjCollation;

/* Looks at how the connection really compares, which the application may have changed. */
FjCollation fj_collation_named(FjCall *call, const char *name, FjComparison comparison);

#endif
