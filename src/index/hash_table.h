/* The equality index's hash table. It is for hash_index.c alone. */
#ifndef FJ_HASH_TABLE_H
#define FJ_HASH_TABLE_H

#include "src/index/hash_index.h"

/* Fills the table on all threads, and sets each row's leader, or FJ_NO_ROW if it cannot match.
** Returns whether the keys are unique. */
bool fj_groups_build_hashed(FjGroups *groups, uint32_t *leaders);
void fj_groups_find_hashed(const FjGroups *groups, FjSide side, const FjTable *table,
                           uint32_t first, uint32_t count, uint32_t *found);
bool fj_groups_have_hashed(const FjGroups *groups, FjValue key);

#endif
