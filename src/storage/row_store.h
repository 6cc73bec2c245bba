/* Rows in the order appended: in memory while they fit, and then as blocks in a temporary file. */
#ifndef FJ_ROW_STORE_H
#define FJ_ROW_STORE_H

#include "src/storage/batch.h"

/* Asks the host, once. Without files the ceiling cannot hold, so rows then stay where they are
** until a table can take no more, and after that in blocks in memory. */
bool fj_may_use_files(FjContext *context);

/* A temporary file that stores append to, opened when first written. Starts zeroed. */
typedef struct FjFile {
  void *handle;
  uint64_t size;
} FjFile;

void fj_file_close(const FjContext *context, FjFile *file);

typedef struct FjStoredBlock {
  uint8_t *resident; /* its bytes, if they are not in the file */
  uint64_t offset;
  uint32_t size, room, rows; /* see block.h */
} FjStoredBlock;

typedef struct FjStore {
  FjContext *context;
  FjFile *file;
  uint64_t memory; /* the most bytes in `tail` */
  FjStoredBlock *blocks;
  uint32_t block_count;
  uint64_t spilled_rows, spilled_bytes;
  FjTable tail;      /* the rows after those in blocks; call fj_store_settle after adding to it */
  uint32_t borrowed; /* how many of its columns belong to someone else */
} FjStore;

/* The size of the batches in which rows move about. */
uint64_t fj_batch_bytes(const FjContext *context);
uint32_t fj_batch_rows(const FjContext *context, uint32_t width);

bool fj_store_init(FjContext *context, FjStore *store, FjFile *file, uint32_t width,
                   uint64_t memory);
void fj_store_free(FjStore *store);
/* Gives an empty store these columns as its rows, without copying. Append no more. */
void fj_store_borrow(FjStore *store, const FjColumn *columns, uint32_t count);

/* Writes the tail out if it is too large. */
bool fj_store_settle(FjStore *store);
/* Writes the tail out and frees its buffers. */
bool fj_store_spill(FjStore *store);
/* As fj_table_gather, and settling as it goes. If `notes` is not NULL, it has each row's note. */
bool fj_store_append(FjStore *store, const FjTable *from, const uint32_t *rows, uint32_t count,
                     const bool *wanted, const uint32_t *notes);

static inline uint64_t fj_store_rows(const FjStore *store) {
  return store->spilled_rows + store->tail.rows;
}

static inline uint64_t fj_store_bytes(const FjStore *store) {
  return store->spilled_bytes + fj_table_bytes(&store->tail);
}

typedef struct FjScan {
  const FjStore *store;
  uint32_t next_block;
  uint32_t position;
  const FjTable *current; /* `block` or the store's tail */
  uint32_t row;           /* the next one in `current` */
  FjTable block, slice;   /* both borrow their buffers */
  uint8_t *buffer;
  uint32_t buffer_size;
} FjScan;

bool fj_scan_init(FjScan *scan, const FjStore *store);
void fj_scan_free(FjScan *scan);
void fj_scan_rewind(FjScan *scan);
/* Up to `most` more rows, valid until the next call. NULL at the end or on failure. */
const FjTable *fj_scan_next(FjScan *scan, uint32_t most);

#endif
