/* The distance tree finds the spans or places that are nearest to a probe row's. It has the same
** nodes as the range index that it lies over, with their bounding boxes as reals, from which vector
** instructions estimate the distances to 16 siblings at a time. A search enters the nearest sibling
** first, and passes over those that are further than the worst of the rows that it has.
**
** An estimate decides only where it is clear of its rounding. Closer calls, which every tie is, go
** by the true distances and then by position.
**
** Where spans are sorted by their starts, a search begins among the 16 rows where the probe's end
** would stand. Those mostly rule out all the others, so that it never climbs the tree. */
#ifndef FJ_DISTANCE_TREE_H
#define FJ_DISTANCE_TREE_H

#include "src/index/axes.h"

typedef struct FjDistanceTree {
  const FjIndex *index;
  const FjRangeIndex *ranges;
  const FjTerm *term;
  uint32_t axes; /* a span has one */
  bool bounded;  /* other terms narrow the boxes that are searched */
  /* For each 16 siblings and each axis, their least values and then their greatest. A place is its
  ** own box, so level 0 of those has each value once. */
  double *boxes[FJ_BOX_LEVELS];
  uint8_t *shared[FJ_BOX_LEVELS]; /* a bit for each part in which all of a node's rows agree */
  /* For each 16 siblings, a bit for those with a row that can be chosen. */
  uint16_t *live[FJ_BOX_LEVELS];
  /* If the spans are sorted: for each 16 rows, the greatest end among the earlier rows of the group
  ** that the first of them is in. Otherwise NULL. */
  double *reach;
} FjDistanceTree;

/* `axes` are the columns from fj_axes_build. Start the tree zeroed, and free it in any case. */
bool fj_distance_tree_build(FjDistanceTree *tree, const FjIndex *index, const FjRangeIndex *ranges,
                            const FjColumn *axes);
void fj_distance_tree_free(const FjContext *context, FjDistanceTree *tree);

/* Sets origins[i] to the place in the array of rows where the search of box i is to begin. `starts`
** is the first dimension. This and the next are safe on any thread. */
void fj_distance_tree_seek(const FjDistanceTree *tree, const FjIndexCursor *cursor,
                           const FjDimension *starts, const FjBoxes *boxes, uint32_t *origins);

/* As fj_range_index_best, for row i of the cursor's block. */
uint32_t fj_distance_tree_nearest(const FjDistanceTree *tree, const FjIndexCursor *cursor,
                                  const FjBoxes *boxes, uint32_t i, uint32_t origin,
                                  bool descending, uint32_t wanted, FjItem *best);

#endif
