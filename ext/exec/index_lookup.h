/* Limits a scan to a short list of rowids, found through an index that the table already has. Each
** function does nothing and returns false if there is no index or it finds too many rows. */
#ifndef FJ_INDEX_LOOKUP_H
#define FJ_INDEX_LOOKUP_H

#include "ext/source/reader.h"

/* The rows that satisfy the source's scan filters. */
bool fj_lookup_filters(FjReader *reader);
/* The rows whose key under an equality is one of the other side's, which this peeks at. */
bool fj_lookup_keys(FjReader *large, FjReader *small, uint32_t condition);

#endif
