#include "ext/source/semijoin_filter.h"

#include "src/storage/value.h"

FjSieve *fj_sieve_new(FjContext *context, const FjColumn *keys, uint32_t field,
                      bool drops_matches) {
  FjSieve *sieve = fj_alloc_zeroed(context, 1, sizeof *sieve);
  if (!sieve) return NULL;
  sieve->context = context;
  sieve->field = field;
  sieve->drops_matches = drops_matches;
  fj_column_gather(context, &sieve->keys, keys, NULL, keys->rows);
  if (fj_distinct_build(context, &sieve->index, sieve->keys)) return sieve;
  fj_sieve_free(sieve);
  return NULL;
}

void fj_sieve_free(FjSieve *sieve) {
  if (!sieve) return;
  fj_hash_index_free(&sieve->index.groups);
  fj_column_free(sieve->context, &sieve->keys);
  fj_free(sieve->context, sieve);
}

bool fj_sieve_drops(const FjSieve *sieve, FjValue key) {
  return (key.type != FJ_NULL && fj_hash_index_have(&sieve->index.groups, key)) ==
         sieve->drops_matches;
}

void fj_sieve_bind(FjSieve *sieve, sqlite3_stmt *statement, int parameter) {
  sqlite3_bind_pointer(statement, parameter, sieve, FJ_SIEVE_FUNCTION, NULL);
}

static void sieve_function(sqlite3_context *result, int count, sqlite3_value **values) {
  (void)count;
  const FjSieve *sieve = sqlite3_value_pointer(values[0], FJ_SIEVE_FUNCTION);
  const FjValue key = fj_value_of(values[1]);
  if (!sieve) {
    sqlite3_result_error(result, "fjoin: fjoin_sieve() is only for fjoin's own use", -1);
  } else if (fj_is(key, FJ_STRINGS) && !key.bytes) {
    sqlite3_result_error_nomem(result);
  } else if (fj_sieve_drops(sieve, key)) {
    sqlite3_result_int(result, 1);
  }
}

int fj_sieve_register(FjConnection *connection) {
  return sqlite3_create_function(connection->db, FJ_SIEVE_FUNCTION, 2,
                                 SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, sieve_function, NULL, NULL);
}
