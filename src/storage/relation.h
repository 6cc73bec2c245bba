/* One side of a join: streamed once from its input, or kept so that it can be read again. */
#ifndef FJ_RELATION_H
#define FJ_RELATION_H

#include "src/storage/row_store.h"

/* Positions must fit in 31 bits, so that two of them make a rowid. */
#define FJ_MAX_ROWS UINT32_C(2000000000)

typedef struct FjIndexLender FjIndexLender;

typedef struct FjInput {
  uint32_t width; /* without the engine's columns */
  /* Appends up to `rows` rows, and about fj_most_batch_bytes at most, to the batch's first `width`
  ** columns, and adds them to its count. Appends none at the end. */
  bool (*read)(void *state, FjBatch *batch, uint32_t rows);
  /* About how many rows there are, or 0 if that is unknown. May be NULL. */
  uint32_t (*estimate)(void *state);
  void *state;
  const FjColumn *columns;     /* instead of `read`: `width` columns in memory, one at least */
  const FjIndexLender *lender; /* may have indexes on those columns; or NULL */
} FjInput;

typedef struct FjRelation {
  FjContext *context;
  FjInput input;
  bool numbered; /* fill in the position column */
  bool kept;     /* `store` has every row */
  uint32_t rows; /* read so far */
  FjFile file;
  FjRowStore store;
  FjRowScan scan;
  FjBatch batches[2]; /* read into by turns, so that one can be probed while the other fills */
  uint32_t turn;
} FjRelation;

/* `memory` bounds the bytes kept outside a temporary file. The relation must not move. */
bool fj_relation_init(FjContext *context, FjRelation *relation, const FjInput *input, bool numbered,
                      uint64_t memory);
/* Does nothing to a relation that is zeroed or already freed. */
void fj_relation_free(FjRelation *relation);

/* Reads the whole input into the store, if that has not been done. */
bool fj_relation_keep(FjRelation *relation);
/* Replaces the relation's rows with those of `store`, which is left zeroed. */
void fj_relation_replace(FjRelation *relation, FjRowStore *store);

/* Starts again at the first row, which needs a kept relation or an unread one. */
void fj_relation_rewind(FjRelation *relation);
/* The next batch, or NULL at the end or on failure. It lasts until the next call, or for one call
** more if the relation is not kept. Batches start small, so that a LIMIT costs little. */
const FjBatch *fj_relation_next(FjRelation *relation);
/* The same, but as many rows as are in memory together. */
const FjBatch *fj_relation_rest(FjRelation *relation);

/* A batch with the relation's width, for finding the engine's columns. Ignore its rows. */
static inline const FjBatch *fj_relation_shape(const FjRelation *relation) {
  return &relation->batches[0];
}

#endif
