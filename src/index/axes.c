#include "src/index/axes.h"

#include "src/base/parallel.h"

enum { LOCATING_WORK = 20 };

typedef struct AxesBuild {
  const FjIndex *index;
  const FjTerm *place;
  FjColumn *columns;
} AxesBuild;

void fj_axes_locate(const FjTerm *place, const FjCoordinates *coordinates,
                    double at[FJ_MOST_AXES]) {
  const FjValue *parts = coordinates->parts;
  if (place->metric == FJ_METRIC_POINT) {
    for (uint32_t a = 0; a < FJ_MOST_AXES; a++) {
      at[a] = a < place->part_count ? fj_as_real(parts[a]) : 0;
    }
    return;
  }
  const double degrees = fj_as_real(parts[1]);
  const double latitude = fj_as_real(parts[0]) * FJ_DEGREE;
  const double longitude = (fabs(degrees) < 360 ? degrees : fmod(degrees, 360)) * FJ_DEGREE;
  at[0] = cos(latitude) * cos(longitude);
  at[1] = cos(latitude) * sin(longitude);
  at[2] = sin(latitude);
}

/* The low or the high side of the box that a tolerance reaches from this value of an axis, with room
** for every rounding. The box is empty if the tolerance lets nothing match. */
static double axes_reach(const FjTerm *place, double at, FjValue tolerance, bool high) {
  const double sign = high ? 1 : -1;
  if (fj_compare(tolerance, fj_integer(0)) < 0) return -sign * INFINITY;
  const double reach = place->metric == FJ_METRIC_GEO
                           ? fj_as_real(tolerance) / FJ_EARTH_RADIUS + 0x1p-44
                           : fj_as_real(tolerance) + 0x1p-1000;
  const double side = at + sign * (reach * (1 + 0x1p-40) + (isinf(at) ? 0 : fabs(at) * 0x1p-51));
  return isnan(side) ? sign * INFINITY : side;
}

/* A NULL's cell reads as 0, and its row is in no group. */
static void axes_build_task(void *job, uint32_t first, uint32_t end) {
  const AxesBuild *build = job;
  const FjIndex *index = build->index;
  const FjTerm *place = build->place;
  const uint32_t axes = fj_axes_of(place), count = index->spec.axis_count;
  for (uint32_t row = first; row < end; row++) {
    const FjCoordinates coordinates = fj_coordinates(place, index->side, index->batch, row);
    double at[FJ_MOST_AXES];
    fj_axes_locate(place, &coordinates, at);
    for (uint32_t d = 0; d < count; d++) {
      build->columns[d].types[row] = FJ_REAL;
      build->columns[d].cells[row].real =
          count == axes
              ? at[d]
              : axes_reach(place, at[d < axes ? d : d - axes],
                           fj_term_tolerance(place, index->side, index->batch, row), d >= axes);
    }
  }
}

bool fj_axes_build(const FjIndex *index, FjColumn *columns) {
  FjContext *context = index->context;
  AxesBuild build = {index, fj_spec_place(&index->spec), columns};
  if (index->spec.axis_count > fj_axes_of(build.place)) {
    fj_count_path(context, FJ_PATH_REACH_DIMENSIONS);
  }
  for (uint32_t d = 0; d < index->spec.axis_count; d++) {
    fj_column_open_rows(context, &columns[d], index->batch->rows);
    columns[d].seen = FJ_REAL;
  }
  return fj_parallel_rows(context, index->batch->rows, LOCATING_WORK, axes_build_task, &build);
}

bool fj_axes_serve(const FjProbeSpec *spec, const FjTerm *term) {
  const FjTerm *place = fj_spec_place(spec);
  const FjSide build = fj_other_side(spec->side);
  if (!place || term->kind != FJ_TERM_NEAR || term->part > 0) return false;
  if (spec->axis_count > fj_axes_of(place)) return term == place;
  bool same = term->metric == place->metric && term->part_count == place->part_count;
  for (uint32_t p = 0; same && p < place->part_count; p++) {
    same = term[p].columns[build] == place[p].columns[build];
  }
  return same;
}

void fj_axes_bound(const FjIndexCursor *cursor, const FjTerm *term, FjValue widest,
                   const FjDimension *dimensions, FjBoxes *boxes) {
  const FjProbeSpec *spec = &cursor->index->spec;
  const uint32_t axes = fj_axes_of(term);
  const bool reaches = spec->axis_count > axes;
  FjCell sides[2][FJ_MOST_AXES][FJ_BLOCK]; /* low, and then high */
  uint8_t types[FJ_BLOCK];
  for (uint32_t i = 0, row = cursor->first; i < boxes->count; i++, row++) {
    types[i] = boxes->begin[i] == boxes->end[i] ? FJ_NULL : FJ_REAL;
    const FjCoordinates coordinates = fj_coordinates(term, spec->side, cursor->probe, row);
    const FjValue tolerance = fj_term_varies_on(term, cursor->index->side)
                                  ? widest
                                  : fj_term_tolerance(term, spec->side, cursor->probe, row);
    double at[FJ_MOST_AXES];
    fj_axes_locate(term, &coordinates, at);
    for (uint32_t a = 0; a < axes; a++) {
      sides[false][a][i].real = reaches ? at[a] : axes_reach(term, at[a], tolerance, false);
      sides[true][a][i].real = reaches ? at[a] : axes_reach(term, at[a], tolerance, true);
    }
  }
  for (uint32_t a = 0; a < axes; a++) {
    for (uint32_t high = 0; high < 2; high++) {
      const uint32_t d = spec->first_axis + a + (reaches && !high ? axes : 0);
      const FjColumn values = {types, sides[high][a], .rows = boxes->count,
                               .seen = FJ_REAL | FJ_NULL};
      fj_dimension_compare(&dimensions[d], high ? FJ_LE : FJ_GE, &values,
                           fj_boxes_bounds(boxes, d));
    }
  }
}
