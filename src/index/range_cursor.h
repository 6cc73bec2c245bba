/* The range index as a kind of index. A probe row's terms become a box, with bounds on the codes of
** each dimension, and its candidates are the rows of its group that lie in the box. */
#ifndef FJ_RANGE_CURSOR_H
#define FJ_RANGE_CURSOR_H

#include "src/index/distance_tree.h"

/* How one term bounds the boxes. */
typedef struct FjRangeTerm {
  const FjDimension *dimension; /* NULL if it bounds none */
  uint32_t place;               /* of that among the dimensions */
  bool bounds_axes;             /* instead */
  FjValue widest;               /* the largest tolerance, if each build row has its own */
} FjRangeTerm;

typedef struct FjBoxIndex {
  FjIndex base;
  FjRangeTerm *terms;
  FjDimension dimensions[FJ_MAX_DIMENSIONS];
  FjColumn axes[FJ_MAX_DIMENSIONS];
  FjRangeIndex ranges;
  FjDistanceTree distances;
} FjBoxIndex;

/* For a search by value, seeking leaves the boxes as the terms made them. That probe changes their
** first dimension for each of its searches, and calls fj_range_index_narrow itself. */
typedef struct FjRangeCursor {
  FjIndexCursor base;
  FjBoxes boxes;
  uint32_t origins[FJ_BLOCK];        /* of searches by distance */
  uint32_t listed_row, listed_count; /* the probe row whose candidates the scratch space has */
  uint32_t scratch[];
} FjRangeCursor;

extern const FjIndexMethods fj_range_methods;

#endif
