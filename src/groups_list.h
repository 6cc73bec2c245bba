/* Lists the members of each group. It is for groups.c alone. */
#ifndef FJ_GROUPS_LIST_H
#define FJ_GROUPS_LIST_H

#include "src/groups.h"

/* `known` has each row's group, or is NULL if finding it is cheap. */
void fj_groups_list(FjGroups *groups, const uint32_t *known);

#endif
