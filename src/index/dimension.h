/* A dimension is one column of the build side under inequalities. Its values become 64-bit codes in
** the same order, and each probe value becomes bounds on those codes, so that the range index needs
** to know no types. The build picks the first of the encodings below that suits the column. */
#ifndef FJ_DIMENSION_H
#define FJ_DIMENSION_H

#include "src/index/dictionary.h"
#include "src/index/packing.h"
#include "src/storage/value.h"

typedef enum FjKeyEncoding {
  FJ_ENCODING_INTEGER, /* each integer is its own code */
  FJ_ENCODING_REAL,    /* fj_real_code, for reals and for integers that convert exactly */
  /* An FJ_INSTANT is its own code. The column's other values, the outliers, all lie before or after
  ** every FJ_INSTANT, and have the codes next to those, in the dictionary's order. */
  FJ_ENCODING_INSTANT,
  FJ_ENCODING_PACKED, /* short strings of a regular shape; see packing.h */
  FJ_ENCODING_RANK    /* the value's rank in a dictionary, which suits any column */
} FjKeyEncoding;

typedef struct FjDimension {
  const FjColumn *column;
  FjKeyEncoding encoding;
  int64_t least, most; /* bound the codes that stand for a value */
  FjPacking *packing;
  FjDictionary dictionary;
  uint32_t early_outliers; /* how many of the dictionary's values precede every FJ_INSTANT */
  bool has_low, has_high;  /* which bounds the terms set */
  bool is_axis;            /* of places, so its values are reals on the same scale as the others */
  bool measured;           /* a term takes distances, so any text is an instant */
} FjDimension;

/* Prepares `dimension`, whose column and `measured` are set, to code the listed rows. */
bool fj_dimension_build(FjContext *context, FjDimension *dimension, const uint32_t *rows,
                        uint32_t count);
void fj_dimension_free(const FjContext *context, FjDimension *dimension);

FJ_INLINE int64_t fj_dimension_code(const FjDimension *dimension, uint32_t row) {
  if (dimension->encoding == FJ_ENCODING_INTEGER) return dimension->column->cells[row].integer;
  if (dimension->encoding == FJ_ENCODING_INSTANT) {
    const uint32_t *ranks = dimension->dictionary.ranks;
    const FjColumn *column = dimension->column;
    if (!ranks || column->types[row] == FJ_INSTANT) return column->cells[row].integer;
    const int64_t outlier = (int64_t)ranks[row] - dimension->early_outliers;
    return outlier + (outlier < 0 ? FJ_FIRST_INSTANT : FJ_LAST_INSTANT + 1);
  }
  if (dimension->encoding == FJ_ENCODING_RANK) return dimension->dictionary.ranks[row];
  const FjValue value = fj_column_value(dimension->column, row);
  int64_t code = 0;
  if (dimension->encoding == FJ_ENCODING_REAL) return fj_real_code(fj_as_real(value));
  fj_pack(dimension->packing, value, &code);
  return code;
}

/* Loads what fj_dimension_code will read: in step 0 the cell, and in step 1, some rows later, the
** string. */
FJ_INLINE void fj_dimension_prefetch(const FjDimension *dimension, uint32_t row, uint32_t step) {
  const FjCell *cell = &dimension->column->cells[row];
  if (step == 0) __builtin_prefetch(cell);
  if (step == 1 && dimension->encoding == FJ_ENCODING_PACKED) {
    __builtin_prefetch(dimension->column->bytes + cell->span.offset);
  }
}

/* Inclusive bounds for a block of probe rows. They are empty where low > high. */
typedef struct FjBounds {
  int64_t *low, *high;
} FjBounds;

/* Narrows the bounds of each row of `probe` to the codes for which "build value, comparison, probe
** value" holds. A NULL narrows nothing. This and the functions below are safe on any thread. */
void fj_dimension_compare(const FjDimension *dimension, FjComparison comparison,
                          const FjColumn *probe, FjBounds bounds);

/* Narrows bounds i to the build values for which fj_near_towards holds. */
void fj_dimension_near(const FjDimension *dimension, FjValue centre, FjValue tolerance,
                       FjDirection direction, FjBounds bounds, uint32_t i);

static inline bool fj_dimension_is_mixed(const FjDimension *dimension) {
  return (dimension->column->seen & FJ_NUMBERS) == FJ_NUMBERS;
}

/* Whether fj_dimension_near is exact for this tolerance, or for any if it is NULL. Where large
** integers mix with reals, rounding can make the values within a tolerance no single range. */
bool fj_dimension_near_is_exact(const FjDimension *dimension, const FjValue *tolerance);

#endif
