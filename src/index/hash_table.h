/* An open-addressed hash table from keys to the leaders of their groups (see hash_index.h). A slot
** holds a leader and a tag, the low 32 bits of its hash, and a collision tries the next slot. The
** keys stay in the build side's batch, and are compared only when the tags agree. */
#ifndef FJ_HASH_TABLE_H
#define FJ_HASH_TABLE_H

#include "src/index/key_hash.h"

/* The build side's rows, and which of the match's terms are their keys. */
typedef struct FjBuildKeys {
  const FjMatch *match;
  FjSide side;
  const FjBatch *batch;
  uint32_t count;
  const FjTerm *first;
} FjBuildKeys;

typedef struct FjHashTable {
  FjContext *context;
  FjBuildKeys keys;
  _Atomic(uint64_t) *slots; /* tag << 32 | (leader + 1), or 0 if empty */
  uint32_t shift;           /* a hash shifted right by this is the first slot to try */
  uint32_t last_leader;
  /* If the one key is short text: that of each row, which is quicker to compare. Otherwise NULL. */
  FjShortKey *short_keys;
} FjHashTable;

static inline const FjColumn *fj_build_key(const FjBuildKeys *keys, const FjTerm *term) {
  return &keys->batch->columns[term->columns[keys->side]];
}

/* Fills a hash table whose context and keys are set, on all threads. Sets each row's leader, or
** FJ_NO_ROW if it cannot match. Returns whether the keys are unique. */
bool fj_hash_table_build(FjHashTable *table, uint32_t *leaders);
void fj_hash_table_find(const FjHashTable *table, FjSide side, const FjBatch *batch, uint32_t first,
                        uint32_t count, uint32_t *found);
bool fj_hash_table_have(const FjHashTable *table, FjValue key);

#endif
