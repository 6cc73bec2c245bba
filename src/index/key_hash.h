/* Hashes of rows' equality keys. Rows whose keys are equal hash alike, 1 and 1.0 included. */
#ifndef FJ_KEY_HASH_H
#define FJ_KEY_HASH_H

#include "src/expr/match.h"

/* Sets hashes[i] for row first + i. Safe on any thread. */
void fj_hash_keys(const FjContext *context, const FjMatch *match, FjSide side, const FjBatch *batch,
                  uint32_t first, uint32_t count, uint64_t *hashes);

/* The same for each row of a column that is the one key. */
void fj_hash_column(const FjContext *context, FjColumn column, uint64_t *hashes);

/* The hash of a row whose one key is this. */
uint64_t fj_hash_key(const FjContext *context, FjValue key);

/* A key in two words, which are equal only if the keys are: its bytes, zeros, and then its size. Any
** value but short text or NULL gets words that no such key has. */
enum { FJ_SHORT_KEY_BYTES = 15 };
typedef struct FjShortKey {
  uint64_t head, tail;
} FjShortKey;

/* Sets both for each of the column's rows. These hashes are unlike those above. */
void fj_hash_short_keys(const FjContext *context, FjColumn column, FjShortKey *keys,
                        uint64_t *hashes);

#endif
