/* The collation ISO8601, for any SQL on the connection. */
#ifndef FJ_EXT_ISO8601_H
#define FJ_EXT_ISO8601_H

#include "ext/common/host.h"

#define FJ_ISO8601 "ISO8601"
/* A second name for it, which a hidden column can have: see fj_collation_can_hide. */
#define FJ_ISO8601_ALIAS "fj8601"

int fj_iso8601_register(FjConnection *connection);

#endif
