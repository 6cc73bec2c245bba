#include "src/expr/distance.h"

double fj_length(const double gaps[FJ_MOST_AXES]) {
  const double largest = FJ_MAX(FJ_MAX(gaps[0], gaps[1]), gaps[2]);
  assert(gaps[0] >= 0 && gaps[1] >= 0 && gaps[2] >= 0);
  /* A power of two changes no digit. */
  const double scale = largest > 0x1p500 ? 0x1p-600 : largest < 0x1p-500 ? 0x1p600 : 1;
  const double x = gaps[0] * scale, y = gaps[1] * scale, z = gaps[2] * scale;
  return sqrt((x * x + y * y) + z * z) / scale;
}

FjValue fj_span_gap(uint32_t part, FjValue left, FjValue right) {
  if (fj_holds(part == 0 ? FJ_LT : FJ_GT, fj_compare(left, right))) return fj_distance(left, right);
  return left.type == FJ_REAL || right.type == FJ_REAL ? fj_real(0) : fj_integer(0);
}

static double distance_between_points(uint32_t axes, const FjValue *a, const FjValue *b) {
  double gaps[FJ_MOST_AXES] = {0};
  for (uint32_t p = 0; p < axes; p++) {
    const double x = fj_as_real(a[p]), y = fj_as_real(b[p]);
    gaps[p] = x == y ? 0 : fabs(x - y);
  }
  return fj_length(gaps);
}

/* The cosine of a latitude. Unlike cos(), this is exactly 0 at a pole, where longitude is nothing. */
static double distance_from_axis(double latitude) {
  return sin((90 - fabs(latitude)) * FJ_DEGREE);
}

/* The haversine formula. Longitudes are brought together while they are still degrees, so that
** places equally far to the east and to the west tie. */
static double distance_on_globe(const FjValue *a, const FjValue *b) {
  const double first = fj_as_real(a[0]), second = fj_as_real(b[0]);
  double turn = fabs(fmod(fj_as_real(a[1]), 360) - fmod(fj_as_real(b[1]), 360));
  if (turn > 360) turn -= 360;
  if (turn > 180) turn = 360 - turn;
  const double north = sin(fabs(first - second) * (FJ_DEGREE / 2));
  const double east = sin(turn * (FJ_DEGREE / 2));
  const double haversine =
      north * north + (distance_from_axis(first) * distance_from_axis(second)) * (east * east);
  return 2 * FJ_EARTH_RADIUS * asin(sqrt(FJ_MIN(1, haversine)));
}

FjValue fj_coordinates_distance(const FjTerm *term, const FjCoordinates *left,
                                const FjCoordinates *right) {
  const FjValue *a = left->parts, *b = right->parts;
  switch (term->metric) {
  case FJ_METRIC_VALUE: return fj_distance(a[0], b[0]);
  case FJ_METRIC_POINT: return fj_real(distance_between_points(term->part_count, a, b));
  case FJ_METRIC_GEO: return fj_real(distance_on_globe(a, b));
  case FJ_METRIC_SPAN: break;
  }
  const FjValue above = fj_span_gap(0, a[0], b[0]), below = fj_span_gap(1, a[1], b[1]);
  return fj_compare(below, above) > 0 ? below : above;
}

FjValue fj_pair_distance(const FjTerm *term, const FjPairs *pairs, uint32_t i) {
  const FjCoordinates left =
      fj_coordinates(term, FJ_LEFT, pairs->batches[FJ_LEFT], pairs->rows[FJ_LEFT][i]);
  const FjCoordinates right =
      fj_coordinates(term, FJ_RIGHT, pairs->batches[FJ_RIGHT], pairs->rows[FJ_RIGHT][i]);
  return fj_coordinates_distance(term, &left, &right);
}
