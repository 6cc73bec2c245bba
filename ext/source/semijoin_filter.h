/* The keys of a small side, for a function in the WHERE clause of the large side's scan. A row that
** the join has no use for is then dropped before SQLite decodes its other columns. */
#ifndef FJ_SEMIJOIN_FILTER_H
#define FJ_SEMIJOIN_FILTER_H

#include "ext/common/host.h"
#include "src/index/distinct.h"

/* Takes a bound sieve and a key, and is NULL for a row to keep. So an authorizer that ignores the
** function costs only time. */
#define FJ_SIEVE_FUNCTION "fjoin_sieve"

typedef struct FjSieve {
  FjContext *context;
  uint32_t field;     /* the large side's key */
  bool drops_matches; /* for an anti join */
  FjColumn keys;
  FjDistinct index;
} FjSieve;

int fj_sieve_register(FjConnection *connection);

/* Copies the keys. */
FjSieve *fj_sieve_new(FjContext *context, const FjColumn *keys, uint32_t field, bool drops_matches);
void fj_sieve_free(FjSieve *sieve);

bool fj_sieve_drops(const FjSieve *sieve, FjValue key);
void fj_sieve_bind(FjSieve *sieve, sqlite3_stmt *statement, int parameter);

#endif
