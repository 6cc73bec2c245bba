/* Rows of one side of a join. After the input's own columns come two of the engine's.
**
** A column that nobody needs may be left empty while the others have rows. */
#ifndef FJ_BATCH_H
#define FJ_BATCH_H

#include "src/base/rules.h"
#include "src/storage/column.h"

#define FJ_NO_COLUMN UINT32_MAX
enum { FJ_ENGINE_COLUMNS = 2, FJ_BYTES_PER_VALUE = sizeof(FjCell) + 1 };

typedef struct FjTable {
  FjColumn *columns;
  uint32_t width; /* the engine's columns included */
  uint32_t rows;
  uint32_t first; /* the position of row 0 in its source, if the position column is empty */
} FjTable;

/* Pairs of rows. The arrays are indexed by FjSide, and FJ_NO_ROW pads an outer join. */
typedef struct FjPairs {
  const FjTable *tables[2]; /* NULL for a side that is all padding */
  const uint32_t *rows[2];
  uint32_t count;
} FjPairs;

/* No pairs yet, between rows of `table` on `side` and rows of `other`. */
static inline FjPairs fj_pairs_of(FjSide side, const FjTable *table, const uint32_t *rows,
                                  const FjTable *other, const uint32_t *other_rows) {
  return side == FJ_LEFT ? (FjPairs){{table, other}, {rows, other_rows}, 0}
                         : (FjPairs){{other, table}, {other_rows, rows}, 0};
}

/* Pair i must have a row on this side. */
FJ_INLINE FjValue fj_pairs_value(const FjPairs *pairs, FjSide side, uint32_t column, uint32_t i) {
  return fj_column_value(&pairs->tables[side]->columns[column], pairs->rows[side][i]);
}

/* Each row's place in its source, from 0. */
static inline uint32_t fj_position_column(const FjTable *table) {
  return table->width - 2;
}

/* Something that a pass has found out about each row, such as its chosen partner. */
static inline uint32_t fj_note_column(const FjTable *table) {
  return table->width - 1;
}

static inline uint32_t fj_table_position(const FjTable *table, uint32_t row) {
  const FjColumn *positions = &table->columns[fj_position_column(table)];
  return positions->rows > 0 ? (uint32_t)positions->cells[row].integer : table->first + row;
}

bool fj_table_init(FjContext *context, FjTable *table, uint32_t width);
void fj_table_clear(FjTable *table);
/* Empties the table and gives back its buffers, but leaves it usable. */
void fj_table_shrink(const FjContext *context, FjTable *table);
void fj_table_free(const FjContext *context, FjTable *table);

uint64_t fj_table_bytes(const FjTable *table);
/* How many of the rows, one at least, fit in `bytes`. `rows` is as for fj_column_gather. */
uint32_t fj_table_rows_within(const FjTable *table, const uint32_t *rows, uint32_t count,
                              uint64_t bytes);

/* Appends rows of `from`, as fj_column_gather does. With `wanted`, only the flagged columns are
** filled, and positions are written out if flagged. */
bool fj_table_gather(FjContext *context, FjTable *table, const FjTable *from, const uint32_t *rows,
                     uint32_t count, const bool *wanted);
/* Appends the positions of those rows to a column; NULL for FJ_NO_ROW. */
bool fj_table_positions(FjContext *context, FjColumn *column, const FjTable *from,
                        const uint32_t *rows, uint32_t count);

/* Makes `slice`, which has the same width and owns no buffers, borrow some rows of `from`. Free it
** with fj_free(slice->columns). */
void fj_table_slice(FjTable *slice, const FjTable *from, uint32_t first, uint32_t count);

#endif
