/* Places in the range index. Each place becomes a point in a flat space, whose axes are dimensions
** of the index. A point is itself, and a place on the globe is a point on the unit sphere, where the
** date line and the poles are like anywhere else. Further on the globe is further in a straight line.
**
** If each build row has its own tolerance, it becomes the box that this reaches instead. The first
** half of the dimensions then has the low sides, and the second half the high ones. */
#ifndef FJ_AXES_H
#define FJ_AXES_H

#include "src/expr/distance.h"
#include "src/index/index.h"

static inline uint32_t fj_axes_of(const FjTerm *place) {
  return place->metric == FJ_METRIC_GEO ? FJ_MOST_AXES : place->part_count;
}

/* Sets every axis, and those that the place does not have to 0. */
void fj_axes_locate(const FjTerm *place, const FjCoordinates *coordinates, double at[FJ_MOST_AXES]);

/* Fills the spec's `axis_count` zeroed columns with the build rows' values. Free them in any case. */
bool fj_axes_build(const FjIndex *index, FjColumn *columns);

/* Whether a NEAR term measures from the build side's places that the axes were made for. */
bool fj_axes_serve(const FjProbeSpec *spec, const FjTerm *term);

/* Narrows the block's boxes to what such a term can reach. `dimensions` are all of the index's, and
** `widest` is the largest tolerance if each build row has its own. Safe on any thread. */
void fj_axes_bound(const FjIndexCursor *cursor, const FjTerm *term, FjValue widest,
                   const FjDimension *dimensions, FjBoxes *boxes);

#endif
