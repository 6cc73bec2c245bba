/* A batch is some rows of one side of a join, held in memory as columns. After the source's own
** columns come two of the engine's: each row's position and its note.
**
** A column that nobody needs may be left empty while the others have rows. */
#ifndef FJ_BATCH_H
#define FJ_BATCH_H

#include "src/base/rules.h"
#include "src/storage/column.h"

#define FJ_NO_COLUMN UINT32_MAX
enum { FJ_ENGINE_COLUMNS = 2, FJ_BYTES_PER_VALUE = sizeof(FjCell) + 1 };

typedef struct FjBatch {
  FjColumn *columns;
  uint32_t width; /* the engine's columns included */
  uint32_t rows;
  uint32_t first; /* the position of row 0 in its source, if the position column is empty */
} FjBatch;

/* Some rows of a column, by number. Both parts are borrowed. */
typedef struct FjSelection {
  const FjColumn *column;
  const uint32_t *rows; /* as for fj_column_gather */
  bool lasting;         /* the column will come again, unchanged, so its rows can be remembered */
} FjSelection;

/* Pairs of rows. The arrays are indexed by FjSide, and FJ_NO_ROW pads an outer join. */
typedef struct FjPairs {
  const FjBatch *batches[2]; /* NULL for a side that is all padding */
  const uint32_t *rows[2];
  uint32_t count;
  const uint32_t *ranks; /* from 1, if they are the choices of a best condition with a k; or NULL */
} FjPairs;

/* Pairs with `batch` on `side` and `other` opposite it. The caller sets their count. */
static inline FjPairs fj_pairs_of(FjSide side, const FjBatch *batch, const uint32_t *rows,
                                  const FjBatch *other, const uint32_t *other_rows) {
  return side == FJ_LEFT ? (FjPairs){{batch, other}, {rows, other_rows}, .count = 0}
                         : (FjPairs){{other, batch}, {other_rows, rows}, .count = 0};
}

/* Pair i must have a row on this side. */
FJ_INLINE FjValue fj_pairs_value(const FjPairs *pairs, FjSide side, uint32_t column, uint32_t i) {
  return fj_column_value(&pairs->batches[side]->columns[column], pairs->rows[side][i]);
}

/* The column of positions. A row's position is its number in its source, from 0. */
static inline uint32_t fj_position_column(const FjBatch *batch) {
  return batch->width - 2;
}

/* The column of notes, where a pass records what it found for each row, such as its partner. */
static inline uint32_t fj_note_column(const FjBatch *batch) {
  return batch->width - 1;
}

static inline uint32_t fj_batch_position(const FjBatch *batch, uint32_t row) {
  const FjColumn *positions = &batch->columns[fj_position_column(batch)];
  return positions->rows > 0 ? (uint32_t)positions->cells[row].integer : batch->first + row;
}

/* Room for the row numbers of some pairs. Zeroed, it has none. Growing it loses its contents. */
typedef struct FjPairBuffer {
  uint32_t *rows[2];
  uint32_t capacity;
} FjPairBuffer;

bool fj_pair_buffer_reserve(FjContext *context, FjPairBuffer *buffer, uint32_t count);

static inline void fj_pair_buffer_free(const FjContext *context, FjPairBuffer *buffer) {
  fj_free(context, buffer->rows[0]);
}

bool fj_batch_init(FjContext *context, FjBatch *batch, uint32_t width);
void fj_batch_clear(FjBatch *batch);
/* Empties the batch and gives back its buffers, but leaves it usable. */
void fj_batch_shrink(const FjContext *context, FjBatch *batch);
void fj_batch_free(const FjContext *context, FjBatch *batch);

uint64_t fj_batch_bytes(const FjBatch *batch);
/* How many of the rows, one at least, fit in `bytes`. `rows` is as for fj_column_gather. */
uint32_t fj_batch_rows_within(const FjBatch *batch, const uint32_t *rows, uint32_t count,
                              uint64_t bytes);

/* Appends rows of `from`, as fj_column_gather does. With `wanted`, only the flagged columns are
** filled, and positions are written out if flagged. */
bool fj_batch_gather(FjContext *context, FjBatch *batch, const FjBatch *from, const uint32_t *rows,
                     uint32_t count, const bool *wanted);
/* Appends the positions of those rows to a column; NULL for FJ_NO_ROW. */
bool fj_batch_positions(FjContext *context, FjColumn *column, const FjBatch *from,
                        const uint32_t *rows, uint32_t count);

/* Makes `slice`, which has the same width and owns no buffers, borrow some rows of `from`. Free it
** with fj_free(slice->columns). */
void fj_batch_slice(FjBatch *slice, const FjBatch *from, uint32_t first, uint32_t count);

#endif
