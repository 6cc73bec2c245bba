/* Which of the orders of text that fjoin knows, if any, a collation's name stands for. */
#ifndef FJ_COLLATION_H
#define FJ_COLLATION_H

#include "ext/common/host.h"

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

/* The collation ISO8601, for any SQL on the connection. */
#define FJ_ISO8601 "ISO8601"
/* A second name for it, which a hidden column can have: see fj_collation_can_hide. */
#define FJ_ISO8601_ALIAS "fj8601"

int fj_iso8601_register(FjConnection *connection);

#endif
