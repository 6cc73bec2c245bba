/* The hash index finds the build rows whose keys equal a probe row's. A key is a column under an
** equality, and the rows that agree in all keys are a group.
**
** A group is named by one of its rows, its leader. So where keys are unique, as they mostly are,
** one lookup gives the partner itself and there is nothing else to store. Dense integers index an
** array of leaders, or if the groups are listed name them directly. Other keys go through a hash
** table. */
#ifndef FJ_HASH_INDEX_H
#define FJ_HASH_INDEX_H

#include "src/index/hash_table.h"

/* Members are loaded a vector at a time, so there is room after them. */
enum { FJ_MEMBER_PADDING = 16 };

typedef struct FjHashIndex {
  FjContext *context;
  FjBuildKeys keys;

  int64_t least;
  uint32_t span;             /* of dense keys, from `least`; otherwise 0 */
  _Atomic(uint32_t) *direct; /* leader + 1 for each of those, and a last entry of 0 */
  FjHashTable table;         /* for keys that are not dense */

  /* If listed: group g has members[starts[g]] up to members[starts[g + 1]], in order. With no keys
  ** there is one group, 0. */
  uint32_t *starts, *members;
  uint32_t group_limit; /* above every group's name */
  uint32_t largest;     /* rows in a group */
} FjHashIndex;

/* Leaves out the rows that fj_match_screen does. Lists the members if keys repeat or `listed`. */
bool fj_hash_index_build(FjContext *context, FjHashIndex *index, const FjMatch *match, FjSide side,
                         const FjBatch *batch, bool listed);
void fj_hash_index_free(FjHashIndex *index);

static inline uint32_t fj_hash_index_listed(const FjHashIndex *index) {
  return index->starts ? index->starts[index->group_limit] : 0;
}

/* Sets the group, or FJ_NO_ROW, of up to FJ_BLOCK rows. A listed group may be empty. Safe on any
** thread. */
void fj_hash_index_find(const FjHashIndex *index, FjSide side, const FjBatch *batch, uint32_t first,
                        uint32_t count, uint32_t *found);
/* Whether an index on one key has a row with this value, which must not be NULL. */
bool fj_hash_index_have(const FjHashIndex *index, FjValue key);

#endif
