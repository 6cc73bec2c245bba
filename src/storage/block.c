/* A block has, for each column, a header, the cells, the types and the strings, padded so that the
** next header is aligned. A column of integers that lie close together is narrow: it has only a
** four-byte offset from a base for each row, since the time that a spill takes follows its size. */
#include "src/storage/block.h"

typedef struct BlockHeader {
  int64_t base; /* of a narrow column */
  uint32_t bytes;
  FjTypeSet seen; /* 0 for a column that is left empty */
  bool narrow;
  uint8_t unused[2];
} BlockHeader;

static size_t block_aligned(size_t size) {
  return (size + sizeof(FjCell) - 1) / sizeof(FjCell) * sizeof(FjCell);
}

static size_t block_wide_size(FjTypeSet seen, uint32_t rows, uint32_t bytes) {
  return seen ? block_aligned((size_t)rows * FJ_BYTES_PER_VALUE + bytes) : 0;
}

static size_t block_stored_size(BlockHeader header, uint32_t rows) {
  return header.narrow ? block_aligned(rows * sizeof(uint32_t))
                       : block_wide_size(header.seen, rows, header.bytes);
}

size_t fj_block_room(const FjBatch *batch) {
  size_t room = 0;
  for (const FjColumn *column = batch->columns; column < batch->columns + batch->width; column++) {
    room += sizeof(BlockHeader) + block_wide_size(column->seen, batch->rows, column->bytes_used);
  }
  return room;
}

static BlockHeader block_header(const FjColumn *column) {
  BlockHeader header = {.base = INT64_MAX, .bytes = column->bytes_used, .seen = column->seen};
  int64_t most = INT64_MIN;
  for (uint32_t row = 0; column->seen == FJ_INTEGER && row < column->rows; row++) {
    header.base = FJ_MIN(header.base, column->cells[row].integer);
    most = FJ_MAX(most, column->cells[row].integer);
  }
  header.narrow =
      column->seen == FJ_INTEGER && (uint64_t)most - (uint64_t)header.base <= UINT32_MAX;
  return header;
}

size_t fj_block_write(const FjBatch *batch, uint8_t *block) {
  const uint32_t rows = batch->rows;
  uint8_t *at = block;
  for (const FjColumn *column = batch->columns; column < batch->columns + batch->width; column++) {
    assert(column->rows == rows || !column->seen);
    const BlockHeader header = block_header(column);
    uint8_t *values = at + sizeof header;
    uint8_t *end = values + block_stored_size(header, rows);
    memset(end - sizeof(FjCell), 0, sizeof(FjCell));
    memcpy(at, &header, sizeof header);
    if (header.narrow) {
      uint32_t *offsets = (void *)values;
      for (uint32_t row = 0; row < rows; row++) {
        offsets[row] = (uint32_t)(column->cells[row].integer - header.base);
      }
    } else if (header.seen) {
      memcpy(values, column->cells, rows * sizeof(FjCell));
      memcpy(values + rows * sizeof(FjCell), column->types, rows);
      if (header.bytes > 0) {
        memcpy(values + (size_t)rows * FJ_BYTES_PER_VALUE, column->bytes, header.bytes);
      }
    }
    at = end;
  }
  assert(at <= block + fj_block_room(batch));
  return (size_t)(at - block);
}

/* The block lies at the end of the buffer and is expanded towards the front. No column shrinks on
** the way, so what is written never overtakes what is still to be read. */
void fj_block_read(FjBatch *batch, uint32_t rows, uint8_t *buffer, size_t room, size_t size) {
  const uint8_t *from = buffer + room - size;
  for (FjColumn *column = batch->columns; column < batch->columns + batch->width; column++) {
    BlockHeader header;
    memcpy(&header, from, sizeof header);
    from += sizeof header;
    uint8_t *types = buffer + rows * sizeof(FjCell);
    const FjColumn wide = {
        types, (void *)buffer, types + rows, rows, .bytes_used = header.bytes, .seen = header.seen};
    *column = header.seen ? wide : (FjColumn){0};
    if (header.narrow) {
      for (uint32_t row = 0; row < rows; row++) {
        uint32_t offset = 0;
        memcpy(&offset, from + row * sizeof offset, sizeof offset);
        wide.cells[row].integer = header.base + offset;
      }
      memset(types, FJ_INTEGER, rows);
    } else {
      memmove(buffer, from, block_stored_size(header, rows));
    }
    assert(buffer <= from);
    from += block_stored_size(header, rows);
    buffer += block_wide_size(header.seen, rows, header.bytes);
  }
  batch->rows = rows;
}
