/* Turns rows of one decoded block into a column's cells, on any thread. Text takes two steps, since
** room for it can be made only between them, when its length is known. */
#ifndef FJ_FST_CELLS_H
#define FJ_FST_CELLS_H

#include "src/fst/codec.h"

typedef struct FstCells {
  FstStorage storage;
  FstMeaning meaning;
  const FjColumn *levels; /* a factor's */
  const FstDecoded *decoded;
  /* The elements first + rows[i], modulo 2^32, or first + i if `rows` is NULL. */
  const uint32_t *rows;
  uint32_t first, count;
  uint8_t *types;
  FjCell *cells;

  /* What the first step finds. */
  uint32_t nulls;
  uint64_t bytes;
  uint32_t text_start; /* of consecutive strings, in the block's text */
  bool damaged;        /* a code has no level */
} FstCells;

/* Sets the types and the cells of numbers, and counts the bytes that text will take. */
void fj_fst_cells_fill(const FjContext *context, FstCells *cells);
/* Writes the text at `offset` in a column's bytes. `text` is the block's own, for strings. */
void fj_fst_cells_write(const FstCells *cells, const uint8_t *text, uint8_t *bytes,
                        uint32_t offset);
/* The alternative to writing: points a factor's cells at a copy of its levels' bytes. */
void fj_fst_cells_share(const FstCells *cells, uint32_t offset);

#endif
