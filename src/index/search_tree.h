/* A search tree does the work of a binary search in any sorted stretch of an array of codes. Level
** 0 is the array, level 1 a copy of every eighth code, level 2 of every 64th, and so on. One vector
** comparison of eight codes takes a search down a level, and a block of searches descends together,
** so that their cache misses overlap. */
#ifndef FJ_SEARCH_TREE_H
#define FJ_SEARCH_TREE_H

#include "src/base/memory.h"

enum { FJ_MOST_SEARCHES = 256, FJ_SEARCH_TREE_LEVELS = 11 };

/* Four codes at any alignment. Wider vectors would compile badly where the hardware lacks them. */
typedef int64_t FjQuad __attribute__((vector_size(32), aligned(8), may_alias));

typedef struct FjSearchTree {
  const FjContext *context;
  const int64_t *codes;
  int64_t *levels[FJ_SEARCH_TREE_LEVELS]; /* from 1 */
} FjSearchTree;

/* Room for `count` codes, and the zeros after them that searches may read. */
enum { FJ_CODE_PADDING = 16 };
int64_t *fj_alloc_codes(FjContext *context, uint32_t count);

/* The codes are borrowed, and come from fj_alloc_codes. */
bool fj_search_tree_build(FjContext *context, FjSearchTree *tree, const int64_t *codes,
                          uint32_t count);
void fj_search_tree_free(FjSearchTree *tree);

/* For each i, counts the sorted codes[begins[i]] up to codes[ends[i]] that are below targets[i], or
** with `inclusive` not above it, and sets found[i] to begins[i] plus that. `found` may be `begins`
** or `ends`. Safe on any thread. */
void fj_search_tree_search(const FjSearchTree *tree, const uint32_t *begins, const uint32_t *ends,
                           const int64_t *targets, bool inclusive, uint32_t count, uint32_t *found);

/* Whether any target is not `trivial`, the open bound for which callers can skip a search. */
static inline bool fj_any_but(const int64_t *targets, uint32_t count, int64_t trivial) {
  uint32_t i = 0;
  while (i < count && targets[i] == trivial) i++;
  return i < count;
}

#endif
