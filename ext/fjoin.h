/* fjoin: fast joins for SQLite. */
#ifndef FJOIN_H
#define FJOIN_H

#include <sqlite3.h>

#define FJOIN_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Adds fjoin to a connection. Pass it to sqlite3_auto_extension, or load the shared library. */
int sqlite3_fjoin_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

#ifdef __cplusplus
}
#endif

#endif
