/* Lists the members of each group. It is for hash_index.c alone. */
#ifndef FJ_GROUP_LIST_H
#define FJ_GROUP_LIST_H

#include "src/index/hash_index.h"

/* `known` has each row's group, or is NULL if finding it is cheap. */
void fj_list_groups(FjHashIndex *index, const uint32_t *known);

#endif
