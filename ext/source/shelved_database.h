/* The entry on the shelf that stands for one state of one database. Every column is made from such
** an entry, so none can be found once its database has changed. */
#ifndef FJ_SHELVED_DATABASE_H
#define FJ_SHELVED_DATABASE_H

#include "ext/common/shelf.h"

/* The entry for what the connection's read transaction shows, with a reference for the caller. What
** the shelf had of an earlier state is freed. NULL, with the call still ok, if there could be a
** change that would go unseen. */
FjShelfEntry *fj_shelved_database(FjCall *call, const char *schema);

#endif
