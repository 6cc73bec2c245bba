/* The equality index's hash table. It is for hash_index.c alone. */
#ifndef FJ_HASH_TABLE_H
#define FJ_HASH_TABLE_H

#include "src/index/hash_index.h"

/* Fills the table on all threads, and sets each row's leader, or FJ_NO_ROW if it cannot match.
** Returns whether the keys are unique. */
bool fj_hash_table_build(FjHashIndex *index, uint32_t *leaders);
void fj_hash_table_find(const FjHashIndex *index, FjSide side, const FjBatch *batch, uint32_t first,
                        uint32_t count, uint32_t *found);
bool fj_hash_table_have(const FjHashIndex *index, FjValue key);

#endif
