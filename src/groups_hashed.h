/* The equality index's hash table. It is for groups.c alone. */
#ifndef FJ_GROUPS_HASHED_H
#define FJ_GROUPS_HASHED_H

#include "src/groups.h"

/* Fills the table on all threads, and sets each row's leader, or FJ_NO_ROW if it cannot match.
** Returns whether the keys are unique. */
bool fj_groups_build_hashed(FjGroups *groups, uint32_t *leaders);
void fj_groups_find_hashed(const FjGroups *groups, FjSide side, const FjTable *table,
                           uint32_t first, uint32_t count, uint32_t *found);
bool fj_groups_have_hashed(const FjGroups *groups, FjValue key);

#endif
