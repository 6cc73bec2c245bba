/* fst_tables and fst_columns, which describe files from their headers. */
#ifndef FJ_FST_LISTING_H
#define FJ_FST_LISTING_H

#include "ext/common/host.h"

int fj_fst_listings_register(FjConnection *connection);

#endif
