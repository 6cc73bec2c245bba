/* What ext/fst adds to a connection. fj_fst_register adds all of it. */
#ifndef FJ_FST_FST_H
#define FJ_FST_FST_H

#include "ext/common/host.h"

int fj_fst_register(FjConnection *connection);
int fj_fst_listings_register(FjConnection *connection);

extern const FjFileFormat fj_fst_file_format;
extern const FjSourceMethods fj_fst_source;

#endif
