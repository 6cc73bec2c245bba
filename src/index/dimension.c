#include "src/index/dimension.h"

static bool axis_fits_reals(const FjColumn *column) {
  bool small = true;
  for (uint32_t row = 0; (column->seen & FJ_INTEGER) && row < column->rows; row++) {
    const int64_t integer = column->cells[row].integer;
    small &= column->types[row] != FJ_INTEGER ||
             (integer < FJ_SMALL_INTEGER && integer > -FJ_SMALL_INTEGER);
  }
  return small;
}

FJ_INLINE FjValue axis_instant(int64_t code) {
  return (FjValue){FJ_INSTANT, .integer = code};
}

/* Tries FJ_CODING_INSTANT. It fails, leaving no dictionary, if some text sorts among the
** instants. */
static bool axis_code_instants(FjContext *context, FjAxis *axis, const uint32_t *rows,
                               uint32_t count) {
  const FjColumn *column = axis->column;
  FjDictionary *dictionary = &axis->dictionary;
  if (column->seen & ~(FJ_INSTANT | FJ_NULL)) {
    uint32_t *outliers = fj_alloc(context, count, sizeof *outliers);
    uint32_t found = 0;
    for (uint32_t i = 0; outliers && i < count && fj_tick(context, 0, 1); i++) {
      outliers[found] = rows[i];
      found += column->types[rows[i]] != FJ_INSTANT;
    }
    if (found > 0) fj_dictionary_build(context, dictionary, column, outliers, found);
    fj_free(context, outliers);
  }
  const FjColumn *values = &dictionary->values;
  uint32_t early = 0;
  while (early < values->rows &&
         fj_compare(fj_column_value(values, early), axis_instant(FJ_FIRST_INSTANT)) < 0) {
    early++;
  }
  if (early < values->rows &&
      fj_compare(fj_column_value(values, early), axis_instant(FJ_LAST_INSTANT)) <= 0) {
    fj_dictionary_free(context, dictionary);
    *dictionary = (FjDictionary){0};
    return false;
  }
  axis->early_outliers = early;
  axis->least = FJ_FIRST_INSTANT - early;
  axis->most = FJ_LAST_INSTANT + (values->rows - early);
  return true;
}

bool fj_axis_build(FjContext *context, FjAxis *axis, const uint32_t *rows, uint32_t count) {
  const FjTypeSet seen = axis->column->seen;
  const bool numbers = !(seen & ~(FJ_NUMBERS | FJ_NULL)) && !context->debug.ranks;
  const bool instants = (seen & FJ_INSTANT) || (axis->measured && (seen & FJ_TEXT));
  if (numbers && !(seen & FJ_REAL)) {
    axis->coding = FJ_CODING_INTEGER;
    axis->least = INT64_MIN;
    axis->most = INT64_MAX;
  } else if (numbers && axis_fits_reals(axis->column)) {
    axis->coding = FJ_CODING_REAL;
    axis->least = fj_real_code(-INFINITY);
    axis->most = fj_real_code(INFINITY);
  } else if (instants && !context->debug.ranks && axis_code_instants(context, axis, rows, count)) {
    axis->coding = FJ_CODING_INSTANT;
  } else if (!context->debug.ranks && (axis->packing = fj_packing_new(context, axis->column))) {
    axis->coding = FJ_CODING_PACKED;
  } else {
    axis->coding = FJ_CODING_RANK;
    fj_dictionary_build(context, &axis->dictionary, axis->column, rows, count);
    axis->most = (int64_t)axis->dictionary.values.rows - 1;
  }
  return fj_ok(context);
}

void fj_axis_free(const FjContext *context, FjAxis *axis) {
  fj_free(context, axis->packing);
  fj_dictionary_free(context, &axis->dictionary);
}

FJ_INLINE FjValue axis_value(const FjAxis *axis, int64_t code) {
  if (axis->coding == FJ_CODING_INTEGER) return fj_integer(code);
  if (axis->coding == FJ_CODING_REAL) return (FjValue){FJ_REAL, .real = fj_real_of_code(code)};
  if (axis->coding == FJ_CODING_INSTANT) {
    if (code >= FJ_FIRST_INSTANT && code <= FJ_LAST_INSTANT) return axis_instant(code);
    code = code - (code < 0 ? FJ_FIRST_INSTANT : FJ_LAST_INSTANT + 1) + axis->early_outliers;
  }
  return fj_column_value(&axis->dictionary.values, (uint32_t)code);
}

/* Bisects the codes, on the side of the instants where an outlier lies if it is one. */
static int64_t axis_search_instants(const FjAxis *axis, FjValue value) {
  if (value.type == FJ_INSTANT) return value.integer;
  const bool early = fj_compare(value, axis_instant(FJ_FIRST_INSTANT)) < 0;
  const bool late = fj_compare(value, axis_instant(FJ_LAST_INSTANT)) > 0;
  int64_t low = early ? axis->least : late ? FJ_LAST_INSTANT : FJ_FIRST_INSTANT;
  int64_t high = late ? axis->most : early ? FJ_FIRST_INSTANT : FJ_LAST_INSTANT;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (fj_compare(axis_value(axis, middle), value) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* The code of the value, or else a code with no other between it and the value. */
FJ_INLINE int64_t axis_adjacent_code(const FjAxis *axis, FjValue value) {
  if (axis->coding == FJ_CODING_INSTANT) return axis_search_instants(axis, value);
  if (!fj_is(value, FJ_NUMBERS)) return axis->most;
  return axis->coding == FJ_CODING_INTEGER ? fj_as_integer(value) : fj_real_code(fj_as_real(value));
}

/* The type whose values have codes without a search. Not for strings. */
FJ_INLINE FjType axis_native_type(const FjAxis *axis) {
  if (axis->coding == FJ_CODING_INSTANT) return FJ_INSTANT;
  return axis->coding == FJ_CODING_INTEGER ? FJ_INTEGER : FJ_REAL;
}

FJ_INLINE void bounds_empty(FjBounds bounds, uint32_t i) {
  bounds.low[i] = INT64_MAX;
  bounds.high[i] = INT64_MIN;
}

/* Keeps the codes on one side of `code`, and `code` itself if `inclusive`. */
FJ_INLINE void bounds_cut(FjBounds bounds, uint32_t i, bool below, int64_t code, bool inclusive) {
  if (!inclusive && code == (below ? INT64_MIN : INT64_MAX)) {
    bounds_empty(bounds, i);
  } else if (below) {
    bounds.high[i] = FJ_MIN(bounds.high[i], code - !inclusive);
  } else {
    bounds.low[i] = FJ_MAX(bounds.low[i], code + !inclusive);
  }
}

void fj_axis_compare(const FjAxis *axis, FjComparison comparison, const FjColumn *probe,
                     FjBounds bounds) {
  const bool below = comparison == FJ_LT || comparison == FJ_LE;
  const bool inclusive = comparison == FJ_LE || comparison == FJ_GE;
  if (axis->coding == FJ_CODING_RANK) {
    uint32_t counts[FJ_MOST_SEARCHES];
    fj_dictionary_count(&axis->dictionary, probe, below == inclusive, counts);
    for (uint32_t i = 0; i < probe->rows; i++) {
      if (probe->types[i] != FJ_NULL) bounds_cut(bounds, i, below, counts[i], !below);
    }
    return;
  }
  if (axis->coding == FJ_CODING_PACKED) {
    for (uint32_t i = 0; i < probe->rows; i++) {
      int64_t code = 0;
      FjSpelt spelt;
      const bool exact =
          fj_pack(axis->packing, fj_instant_spelt(fj_column_value(probe, i), &spelt), &code);
      if (probe->types[i] != FJ_NULL) {
        bounds_cut(bounds, i, below, code, exact ? inclusive : !below);
      }
    }
    return;
  }
  const FjType native = axis_native_type(axis);
  for (uint32_t i = 0; i < probe->rows; i++) {
    const FjCell cell = probe->cells[i];
    if (probe->types[i] == native) {
      bounds_cut(bounds, i, below, native == FJ_REAL ? fj_real_code(cell.real) : cell.integer,
                 inclusive);
    } else if (probe->types[i] != FJ_NULL) {
      const FjValue value = fj_column_value(probe, i);
      const int64_t code = axis_adjacent_code(axis, value);
      bounds_cut(bounds, i, below, code,
                 fj_holds(comparison, fj_compare(axis_value(axis, code), value)));
    }
  }
}

typedef struct NearEdge {
  const FjAxis *axis;
  FjValue centre, tolerance;
  int64_t mirror; /* xor with -1 reverses the codes, so one search serves both edges */
} NearEdge;

/* True for every (mirrored) code up to the edge, and false past it. */
FJ_INLINE bool edge_reaches(const NearEdge *edge, int64_t mirrored) {
  const FjValue value = axis_value(edge->axis, mirrored ^ edge->mirror);
  const int32_t order = fj_compare(value, edge->centre);
  return (edge->mirror ? order >= 0 : order <= 0) || fj_near(value, edge->centre, edge->tolerance);
}

/* A value from which to search for the edge, or NULL. */
FJ_INLINE FjValue edge_guess(const NearEdge *edge) {
  if (edge->axis->coding == FJ_CODING_RANK) return fj_null();
  if (edge->axis->coding == FJ_CODING_INSTANT) return edge->centre;
  const double reach = fj_as_real(edge->tolerance);
  return fj_real(fj_as_real(edge->centre) + (edge->mirror ? -reach : reach));
}

/* Rounding can put the edge a little way from centre ± tolerance, or a long way when the two nearly
** cancel, so the search gallops out from there. */
static void edge_search(const NearEdge *edge, FjBounds bounds, uint32_t i) {
  const FjAxis *axis = edge->axis;
  int64_t inside = (edge->mirror ? axis->most : axis->least) ^ edge->mirror;
  int64_t outside = (edge->mirror ? axis->least : axis->most) ^ edge->mirror;
  if (axis->least > axis->most || !edge_reaches(edge, inside)) {
    bounds_empty(bounds, i);
    return;
  }
  if (edge_reaches(edge, outside)) return;
  const FjValue guess = edge_guess(edge);
  const bool guided = guess.type != FJ_NULL;
  int64_t code = guided ? axis_adjacent_code(axis, guess) ^ edge->mirror : inside;
  for (uint64_t step = guided ? 1 : UINT64_MAX;; step = FJ_MAX(step, step * 2)) {
    const bool reached = edge_reaches(edge, code);
    *(reached ? &inside : &outside) = code;
    const uint64_t jump = FJ_MIN(step, ((uint64_t)outside - (uint64_t)inside) / 2);
    if (jump == 0) break;
    code = reached ? inside + (int64_t)jump : outside - (int64_t)jump;
  }
  bounds_cut(bounds, i, !edge->mirror, inside ^ edge->mirror, true);
}

/* Integers and instants need no search, unless the edge is among the outliers. */
FJ_INLINE void edge_cut(const NearEdge *edge, FjBounds bounds, uint32_t i) {
  const FjCoding coding = edge->axis->coding;
  const FjValue centre = edge->centre, tolerance = edge->tolerance;
  const bool exact = (coding == FJ_CODING_INTEGER || coding == FJ_CODING_INSTANT) &&
                     centre.type == axis_native_type(edge->axis) && fj_is(tolerance, FJ_NUMBERS) &&
                     fj_as_real(tolerance) < FJ_TWO_TO_THE_63;
  const int64_t reach = exact ? fj_as_integer(tolerance) : 0;
  int64_t code = 0;
  if (exact && !__builtin_add_overflow(centre.integer, edge->mirror ? -reach : reach, &code) &&
      (coding == FJ_CODING_INTEGER || (code >= FJ_FIRST_INSTANT && code <= FJ_LAST_INSTANT))) {
    bounds_cut(bounds, i, !edge->mirror, code, true);
  } else {
    edge_search(edge, bounds, i);
  }
}

void fj_axis_near(const FjAxis *axis, FjValue centre, FjValue tolerance, FjDirection direction,
                  FjBounds bounds, uint32_t i) {
  if (centre.type == FJ_NULL || fj_compare(tolerance, fj_integer(0)) < 0) {
    bounds_empty(bounds, i);
    return;
  }
  if (direction != FJ_BELOW) edge_cut(&(NearEdge){axis, centre, tolerance, 0}, bounds, i);
  if (direction != FJ_ABOVE) edge_cut(&(NearEdge){axis, centre, tolerance, -1}, bounds, i);
}

bool fj_axis_near_is_exact(const FjAxis *axis, const FjValue *tolerance) {
  if (!fj_axis_is_mixed(axis)) return true;
  return axis->coding == FJ_CODING_REAL && tolerance &&
         fj_compare(*tolerance, fj_integer(FJ_SMALL_INTEGER)) < 0;
}
