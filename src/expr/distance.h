/* The distance between two rows, for each FjMetric. These are the values that users see and that
** decide every choice, so an index may use an estimate only to rule rows out. */
#ifndef FJ_DISTANCE_H
#define FJ_DISTANCE_H

#include "src/expr/match.h"

#define FJ_EARTH_RADIUS 6371008.8 /* the mean, in metres */
#define FJ_DEGREE (3.14159265358979323846 / 180)

/* One row's operands of a distance, in the order of its parts. None is NULL. */
typedef struct FjCoordinates {
  FjValue parts[FJ_MOST_AXES];
} FjCoordinates;

/* `term` is the first part, here and below. */
FJ_INLINE FjCoordinates fj_coordinates(const FjTerm *term, FjSide side, const FjBatch *batch,
                                       uint32_t row) {
  assert(term->part == 0 && term->part_count <= FJ_MOST_AXES);
  FjCoordinates own = {{fj_column_value(&batch->columns[term->columns[side]], row)}};
  for (uint32_t p = 1; p < term->part_count; p++) {
    own.parts[p] = fj_column_value(&batch->columns[term[p].columns[side]], row);
  }
  return own;
}

/* The length of a vector, which does not overflow or underflow on the way. */
double fj_length(const double gaps[FJ_MOST_AXES]);

/* The gap that one part of a distance between spans measures, or 0. */
FjValue fj_span_gap(uint32_t part, FjValue left, FjValue right);

/* Between instants it is a duration. */
FjValue fj_coordinates_distance(const FjTerm *term, const FjCoordinates *left,
                                const FjCoordinates *right);

/* The same for pair i, which must have both rows. */
FjValue fj_pair_distance(const FjTerm *term, const FjPairs *pairs, uint32_t i);

#endif
