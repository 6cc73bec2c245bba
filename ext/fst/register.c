#include "ext/fst/register.h"

#include "ext/fst/attach.h"
#include "ext/fst/listing.h"
#include "ext/fst/table.h"

int fj_fst_register(FjConnection *connection) {
  int code = fj_fst_table_register(connection);
  if (code == SQLITE_OK) code = fj_fst_listings_register(connection);
  return code == SQLITE_OK ? fj_fst_attach_register(connection) : code;
}
