/* A block is a batch written out as one run of bytes, for a temporary file. */
#ifndef FJ_BLOCK_H
#define FJ_BLOCK_H

#include "src/storage/batch.h"

/* The most bytes that a block of the batch takes, which is also the room needed to read it back. */
size_t fj_block_room(const FjBatch *batch);
/* Writes the block and returns its size. */
size_t fj_block_write(const FjBatch *batch, uint8_t *block);
/* Reads a block from the last `size` bytes of `buffer`, whose size is `room`. The batch's columns
** then borrow from the buffer. */
void fj_block_read(FjBatch *batch, uint32_t rows, uint8_t *buffer, size_t room, size_t size);

#endif
