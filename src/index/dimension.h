/* One built column under inequalities. Its values become integer codes in the same order, and each
** probe value becomes bounds on those codes, so that the range index needs to know no types. */
#ifndef FJ_DIMENSION_H
#define FJ_DIMENSION_H

#include "src/index/dictionary.h"
#include "src/index/packing.h"
#include "src/storage/value.h"

typedef enum FjCoding {
  FJ_CODING_INTEGER,
  FJ_CODING_REAL,
  /* An FJ_INSTANT is its own code. The column's other values, the outliers, all lie before or after
  ** every FJ_INSTANT, and have the codes next to those, in the dictionary's order. */
  FJ_CODING_INSTANT,
  FJ_CODING_PACKED,
  FJ_CODING_RANK
} FjCoding;

typedef struct FjAxis {
  const FjColumn *column;
  FjCoding coding;
  int64_t least, most; /* bound the codes that stand for a value */
  FjPacking *packing;
  FjDictionary dictionary;
  uint32_t early_outliers; /* how many of the dictionary's values precede every FJ_INSTANT */
  bool has_low, has_high;  /* which bounds the terms set */
  bool measured;           /* a term takes distances, so any text is an instant */
} FjAxis;

/* Prepares `axis`, whose column and `measured` are set, to code the listed rows. */
bool fj_axis_build(FjContext *context, FjAxis *axis, const uint32_t *rows, uint32_t count);
void fj_axis_free(const FjContext *context, FjAxis *axis);

FJ_INLINE int64_t fj_axis_outlier_code(const FjAxis *axis, uint32_t rank) {
  const int64_t offset = (int64_t)rank - axis->early_outliers;
  return offset + (offset < 0 ? FJ_FIRST_INSTANT : FJ_LAST_INSTANT + 1);
}

FJ_INLINE int64_t fj_axis_code(const FjAxis *axis, uint32_t row) {
  if (axis->coding == FJ_CODING_INTEGER) return axis->column->cells[row].integer;
  if (axis->coding == FJ_CODING_INSTANT) {
    return !axis->dictionary.ranks || axis->column->types[row] == FJ_INSTANT
               ? axis->column->cells[row].integer
               : fj_axis_outlier_code(axis, axis->dictionary.ranks[row]);
  }
  if (axis->coding == FJ_CODING_RANK) return axis->dictionary.ranks[row];
  const FjValue value = fj_column_value(axis->column, row);
  int64_t code = 0;
  if (axis->coding == FJ_CODING_REAL) return fj_real_code(fj_as_real(value));
  fj_pack(axis->packing, value, &code);
  return code;
}

/* Loads what fj_axis_code will read: in step 0 the cell, and in step 1, some rows later, the
** string. */
FJ_INLINE void fj_axis_prefetch(const FjAxis *axis, uint32_t row, uint32_t step) {
  const FjCell *cell = &axis->column->cells[row];
  if (step == 0) __builtin_prefetch(cell);
  if (step == 1 && axis->coding == FJ_CODING_PACKED) {
    __builtin_prefetch(axis->column->bytes + cell->span.offset);
  }
}

/* Inclusive bounds for a block of probe rows. They are empty where low > high. */
typedef struct FjBounds {
  int64_t *low, *high;
} FjBounds;

/* Narrows the bounds of each row of `probe` to the built values for which "built value, comparison,
** probe value" holds. A NULL narrows nothing. Safe on any thread, like what follows. */
void fj_axis_compare(const FjAxis *axis, FjComparison comparison, const FjColumn *probe,
                     FjBounds bounds);

/* Narrows bounds i to the built values for which fj_near_towards holds. */
void fj_axis_near(const FjAxis *axis, FjValue centre, FjValue tolerance, FjDirection direction,
                  FjBounds bounds, uint32_t i);

static inline bool fj_axis_is_mixed(const FjAxis *axis) {
  return (axis->column->seen & FJ_NUMBERS) == FJ_NUMBERS;
}

/* Whether that is exact. Among large integers mixed with reals, distance need not follow order. */
bool fj_axis_near_is_exact(const FjAxis *axis, const FjValue *tolerance);

#endif
