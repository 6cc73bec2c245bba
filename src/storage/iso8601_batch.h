/* Reads a batch of instants several times as fast as fj_iso8601_read can one by one. */
#ifndef FJ_ISO8601_BATCH_H
#define FJ_ISO8601_BATCH_H

#include "src/storage/column.h"

/* The last rows of `to` are from fj_column_open_rows, one for each value. Sets those whose value
** has an FJ_INSTANT for its fj_iso8601_key. Returns how many of them the vector path has read. */
uint32_t fj_iso8601_read_batch(const FjContext *context, const FjColumn *values, FjColumn *to);

#endif
