#include "src/index/dimension.h"

static bool dimension_fits_reals(const FjColumn *column) {
  bool small = true;
  for (uint32_t row = 0; (column->seen & FJ_INTEGER) && row < column->rows; row++) {
    const int64_t integer = column->cells[row].integer;
    small &= column->types[row] != FJ_INTEGER ||
             (integer < FJ_SMALL_INTEGER && integer > -FJ_SMALL_INTEGER);
  }
  return small;
}

FJ_INLINE FjValue dimension_instant(int64_t code) {
  return (FjValue){FJ_INSTANT, .integer = code};
}

/* Tries FJ_ENCODING_INSTANT. It fails, leaving no dictionary, if some text sorts among the
** instants. */
static bool dimension_code_instants(FjContext *context, FjDimension *dimension,
                                    const uint32_t *rows, uint32_t count) {
  const FjColumn *column = dimension->column;
  FjDictionary *dictionary = &dimension->dictionary;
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
         fj_compare(fj_column_value(values, early), dimension_instant(FJ_FIRST_INSTANT)) < 0) {
    early++;
  }
  if (early < values->rows &&
      fj_compare(fj_column_value(values, early), dimension_instant(FJ_LAST_INSTANT)) <= 0) {
    fj_dictionary_free(context, dictionary);
    *dictionary = (FjDictionary){0};
    return false;
  }
  dimension->early_outliers = early;
  dimension->least = FJ_FIRST_INSTANT - early;
  dimension->most = FJ_LAST_INSTANT + (values->rows - early);
  return true;
}

bool fj_dimension_build(FjContext *context, FjDimension *dimension, const uint32_t *rows,
                        uint32_t count) {
  const FjTypeSet seen = dimension->column->seen;
  const bool direct = context->tuning.dictionaries != FJ_ALWAYS;
  const bool numbers = !(seen & ~(FJ_NUMBERS | FJ_NULL)) && direct;
  const bool instants = (seen & FJ_INSTANT) || (dimension->measured && (seen & FJ_TEXT));
  if (numbers && !(seen & FJ_REAL)) {
    dimension->encoding = FJ_ENCODING_INTEGER;
    dimension->least = INT64_MIN;
    dimension->most = INT64_MAX;
  } else if (numbers && dimension_fits_reals(dimension->column)) {
    dimension->encoding = FJ_ENCODING_REAL;
    dimension->least = fj_real_code(-INFINITY);
    dimension->most = fj_real_code(INFINITY);
  } else if (instants && direct && dimension_code_instants(context, dimension, rows, count)) {
    dimension->encoding = FJ_ENCODING_INSTANT;
  } else if (direct && (dimension->packing = fj_packing_new(context, dimension->column))) {
    dimension->encoding = FJ_ENCODING_PACKED;
    fj_count_path(context, FJ_PATH_PACKING);
  } else {
    fj_count_path(context, FJ_PATH_DICTIONARY);
    dimension->encoding = FJ_ENCODING_RANK;
    fj_dictionary_build(context, &dimension->dictionary, dimension->column, rows, count);
    dimension->most = (int64_t)dimension->dictionary.values.rows - 1;
  }
  return fj_ok(context);
}

void fj_dimension_free(const FjContext *context, FjDimension *dimension) {
  fj_free(context, dimension->packing);
  fj_dictionary_free(context, &dimension->dictionary);
}

FJ_INLINE FjValue dimension_value(const FjDimension *dimension, int64_t code) {
  const FjKeyEncoding encoding = dimension->encoding;
  assert(encoding != FJ_ENCODING_PACKED);
  if (encoding == FJ_ENCODING_INTEGER) return fj_integer(code);
  if (encoding == FJ_ENCODING_REAL) return (FjValue){FJ_REAL, .real = fj_real_of_code(code)};
  if (encoding == FJ_ENCODING_INSTANT) {
    if (code >= FJ_FIRST_INSTANT && code <= FJ_LAST_INSTANT) return dimension_instant(code);
    code = code - (code < 0 ? FJ_FIRST_INSTANT : FJ_LAST_INSTANT + 1) + dimension->early_outliers;
  }
  return fj_column_value(&dimension->dictionary.values, (uint32_t)code);
}

/* Bisects the codes of the early outliers, the instants or the late ones, as the value needs. */
static int64_t dimension_search_instants(const FjDimension *dimension, FjValue value) {
  if (value.type == FJ_INSTANT) return value.integer;
  const bool early = fj_compare(value, dimension_instant(FJ_FIRST_INSTANT)) < 0;
  const bool late = fj_compare(value, dimension_instant(FJ_LAST_INSTANT)) > 0;
  int64_t low = early ? dimension->least : late ? FJ_LAST_INSTANT : FJ_FIRST_INSTANT;
  int64_t high = late ? dimension->most : early ? FJ_FIRST_INSTANT : FJ_LAST_INSTANT;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (fj_compare(dimension_value(dimension, middle), value) < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* The code of the value, or else a code with no other between it and the value. */
FJ_INLINE int64_t dimension_adjacent_code(const FjDimension *dimension, FjValue value) {
  const FjKeyEncoding encoding = dimension->encoding;
  if (encoding == FJ_ENCODING_INSTANT) return dimension_search_instants(dimension, value);
  if (!fj_is(value, FJ_NUMBERS)) return dimension->most;
  return encoding == FJ_ENCODING_INTEGER ? fj_as_integer(value) : fj_real_code(fj_as_real(value));
}

/* The type whose values have codes without a search. Not for the packed or rank encodings. */
FJ_INLINE FjType dimension_native_type(const FjDimension *dimension) {
  if (dimension->encoding == FJ_ENCODING_INSTANT) return FJ_INSTANT;
  return dimension->encoding == FJ_ENCODING_INTEGER ? FJ_INTEGER : FJ_REAL;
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

void fj_dimension_compare(const FjDimension *dimension, FjComparison comparison,
                          const FjColumn *probe, FjBounds bounds) {
  assert(comparison != FJ_EQ);
  const bool below = fj_is_upper_bound(comparison);
  const bool inclusive = comparison == FJ_LE || comparison == FJ_GE;
  if (dimension->encoding == FJ_ENCODING_RANK) {
    uint32_t counts[FJ_MOST_SEARCHES];
    fj_dictionary_count(&dimension->dictionary, probe, below == inclusive, counts);
    for (uint32_t i = 0; i < probe->rows; i++) {
      if (probe->types[i] != FJ_NULL) bounds_cut(bounds, i, below, counts[i], !below);
    }
    return;
  }
  if (dimension->encoding == FJ_ENCODING_PACKED) {
    for (uint32_t i = 0; i < probe->rows; i++) {
      int64_t code = 0;
      FjSpelt spelt;
      const bool exact =
          fj_pack(dimension->packing, fj_instant_spelt(fj_column_value(probe, i), &spelt), &code);
      if (probe->types[i] != FJ_NULL) {
        bounds_cut(bounds, i, below, code, exact ? inclusive : !below);
      }
    }
    return;
  }
  const FjType native = dimension_native_type(dimension);
  for (uint32_t i = 0; i < probe->rows; i++) {
    const FjCell cell = probe->cells[i];
    if (probe->types[i] == native) {
      bounds_cut(bounds, i, below, native == FJ_REAL ? fj_real_code(cell.real) : cell.integer,
                 inclusive);
    } else if (probe->types[i] != FJ_NULL) {
      const FjValue value = fj_column_value(probe, i);
      const int64_t code = dimension_adjacent_code(dimension, value);
      bounds_cut(bounds, i, below, code,
                 fj_holds(comparison, fj_compare(dimension_value(dimension, code), value)));
    }
  }
}

/* An edge is the last code on one side of `centre` whose value is within the tolerance. */
typedef struct NearEdge {
  const FjDimension *dimension;
  FjValue centre, tolerance;
  int64_t mirror; /* xor with -1 reverses the codes, so one search serves both edges */
} NearEdge;

/* True for every (mirrored) code up to the edge, and false past it. */
FJ_INLINE bool edge_reaches(const NearEdge *edge, int64_t mirrored) {
  const FjValue value = dimension_value(edge->dimension, mirrored ^ edge->mirror);
  const int32_t order = fj_compare(value, edge->centre);
  return (edge->mirror ? order >= 0 : order <= 0) || fj_near(value, edge->centre, edge->tolerance);
}

/* A value from which to search for the edge, or NULL. */
FJ_INLINE FjValue edge_guess(const NearEdge *edge) {
  if (edge->dimension->encoding == FJ_ENCODING_RANK) return fj_null();
  if (edge->dimension->encoding == FJ_ENCODING_INSTANT) return edge->centre;
  const double reach = fj_as_real(edge->tolerance);
  return fj_real(fj_as_real(edge->centre) + (edge->mirror ? -reach : reach));
}

/* Rounding can put the edge a little way from the centre plus or minus the tolerance, or a long way
** when the two nearly cancel, so the search gallops out from there. */
static void edge_search(const NearEdge *edge, FjBounds bounds, uint32_t i) {
  const FjDimension *dimension = edge->dimension;
  int64_t inside = (edge->mirror ? dimension->most : dimension->least) ^ edge->mirror;
  int64_t outside = (edge->mirror ? dimension->least : dimension->most) ^ edge->mirror;
  if (dimension->least > dimension->most || !edge_reaches(edge, inside)) {
    bounds_empty(bounds, i);
    return;
  }
  if (edge_reaches(edge, outside)) return;
  const FjValue guess = edge_guess(edge);
  const bool guided = guess.type != FJ_NULL;
  int64_t code = guided ? dimension_adjacent_code(dimension, guess) ^ edge->mirror : inside;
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
  const FjKeyEncoding encoding = edge->dimension->encoding;
  const FjValue centre = edge->centre, tolerance = edge->tolerance;
  const bool exact = (encoding == FJ_ENCODING_INTEGER || encoding == FJ_ENCODING_INSTANT) &&
                     centre.type == dimension_native_type(edge->dimension) &&
                     fj_is(tolerance, FJ_NUMBERS) && fj_as_real(tolerance) < FJ_TWO_TO_THE_63;
  const int64_t reach = exact ? fj_as_integer(tolerance) : 0;
  int64_t code = 0;
  if (exact && !__builtin_add_overflow(centre.integer, edge->mirror ? -reach : reach, &code) &&
      (encoding == FJ_ENCODING_INTEGER || (code >= FJ_FIRST_INSTANT && code <= FJ_LAST_INSTANT))) {
    bounds_cut(bounds, i, !edge->mirror, code, true);
  } else {
    edge_search(edge, bounds, i);
  }
}

void fj_dimension_near(const FjDimension *dimension, FjValue centre, FjValue tolerance,
                       FjDirection direction, FjBounds bounds, uint32_t i) {
  if (centre.type == FJ_NULL || fj_compare(tolerance, fj_integer(0)) < 0) {
    bounds_empty(bounds, i);
    return;
  }
  if (direction != FJ_BELOW) edge_cut(&(NearEdge){dimension, centre, tolerance, 0}, bounds, i);
  if (direction != FJ_ABOVE) edge_cut(&(NearEdge){dimension, centre, tolerance, -1}, bounds, i);
}

bool fj_dimension_near_is_exact(const FjDimension *dimension, const FjValue *tolerance) {
  if (!fj_dimension_is_mixed(dimension)) return true;
  return dimension->encoding == FJ_ENCODING_REAL && tolerance &&
         fj_compare(*tolerance, fj_integer(FJ_SMALL_INTEGER)) < 0;
}
