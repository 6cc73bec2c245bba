#include "src/fst/decoder.h"

#include "src/base/parallel.h"
#include "src/fst/cells.h"
#include "src/fst/latin1.h"

enum {
  DECODER_WAVE = 256,
  DECODER_TEXT_SCRATCH = 256 << 20 /* the most for all threads together, unless one needs more */
};

typedef enum PieceBlock {
  PIECE_PASSING, /* decoded into a thread's scratch space */
  PIECE_KEPT,    /* decoded already */
  PIECE_KEEPING  /* decoded into the reader's free slot */
} PieceBlock;

typedef struct DecoderPiece {
  FstReader *reader;
  FjColumn *column;
  uint64_t number;
  PieceBlock source;
  FstBlock block;
  FstCells cells;
  uint32_t text_size; /* of the whole block */
  uint32_t offset;    /* in the column's bytes */
  bool shares_levels, damaged;
} DecoderPiece;

typedef struct DecoderWorker {
  FstDecoded decoded;
  FstCodec codec;
} DecoderWorker;

struct FstDecoder {
  const FjFstInput *input;
  FjContext *context;
  DecoderWorker *workers[FJ_MAX_THREADS];
  uint32_t piece_count;
  DecoderPiece pieces[DECODER_WAVE];
};

void fj_fst_reader_free(const FjContext *context, FstReader *reader) {
  if (!reader) return;
  fj_column_free(context, &reader->levels);
  for (size_t i = 0; i < FJ_COUNT(reader->slots); i++) {
    fj_free(context, reader->slots[i].text.bytes);
  }
  fj_free(context, reader);
}

FstDecoder *fj_fst_decoder_new(const FjFstInput *input) {
  FstDecoder *decoder = fj_alloc(input->context, 1, sizeof *decoder);
  if (!decoder) return NULL;
  memset(decoder, 0, offsetof(FstDecoder, pieces));
  decoder->input = input;
  decoder->context = input->context;
  return decoder;
}

void fj_fst_decoder_free(FstDecoder *decoder) {
  if (!decoder) return;
  for (size_t i = 0; i < FJ_MAX_THREADS && decoder->workers[i]; i++) {
    DecoderWorker *worker = decoder->workers[i];
    ZSTD_freeDCtx(worker->codec.zstd);
    fj_free(decoder->context, worker->codec.stored_text.bytes);
    fj_free(decoder->context, worker->decoded.text.bytes);
    fj_free(decoder->context, worker);
  }
  fj_free(decoder->context, decoder);
}

static bool decoder_reserve(FjContext *context, FstBuffer *buffer, uint64_t size) {
  if (buffer->bytes && size <= buffer->capacity) return true;
  if (!fj_resize(context, &buffer->bytes, (size_t)size, 1)) return false;
  buffer->capacity = (size_t)size;
  return true;
}

static bool decoder_add_workers(FstDecoder *decoder, uint32_t workers, bool zstd) {
  for (uint32_t i = 0; i < workers; i++) {
    DecoderWorker *worker = decoder->workers[i];
    if (!worker) {
      worker = decoder->workers[i] = fj_alloc_zeroed(decoder->context, 1, sizeof *worker);
      if (!worker) return false;
      worker->codec.input = decoder->input;
    }
    if (zstd && !worker->codec.zstd) {
      worker->codec.zstd = ZSTD_createDCtx();
      if (!worker->codec.zstd) return fj_fail_memory(decoder->context);
    }
  }
  return true;
}

static FstDecoded *piece_decoded(const DecoderPiece *piece, DecoderWorker *worker) {
  FstReader *reader = piece->reader;
  if (piece->source == PIECE_PASSING) return &worker->decoded;
  return &reader->slots[reader->kept_slot ^ (piece->source == PIECE_KEEPING)];
}

static bool piece_is_text(const DecoderPiece *piece) {
  const FstStorage storage = piece->cells.storage;
  return storage == FST_CHARACTER || storage == FST_FACTOR || piece->cells.meaning != FST_PLAIN;
}

static uint64_t piece_work(const DecoderPiece *piece) {
  return piece->cells.count + (piece->source == PIECE_KEPT ? 0 : piece->block.count);
}

static void decoder_fill_task(void *job, uint32_t task, uint32_t thread) {
  FstDecoder *decoder = job;
  DecoderPiece *piece = &decoder->pieces[task];
  DecoderWorker *worker = decoder->workers[thread];
  FstDecoded *decoded = piece_decoded(piece, worker);
  const uint32_t width = piece->reader->vector.width;
  if (piece->source != PIECE_KEPT) {
    piece->damaged =
        width ? !fj_fst_decode_elements(&worker->codec, &piece->block, width, &decoded->elements)
              : !fj_fst_decode_sizes(&worker->codec, &piece->block, decoded);
    if (piece->damaged) return;
  }
  if (width == 0) piece->text_size = decoded->elements.words[piece->block.count - 1];
  piece->cells.decoded = decoded;
  fj_fst_cells_fill(decoder->context, &piece->cells);
  piece->damaged = piece->cells.damaged;
  fj_tick(decoder->context, thread, piece_work(piece) / 8);
}

static void decoder_text_task(void *job, uint32_t task, uint32_t thread) {
  FstDecoder *decoder = job;
  DecoderPiece *piece = &decoder->pieces[task];
  if (!piece_is_text(piece)) return;
  DecoderWorker *worker = decoder->workers[thread];
  uint8_t *text = piece_decoded(piece, worker)->text.bytes;
  if (piece->source != PIECE_KEPT && piece->cells.storage == FST_CHARACTER) {
    piece->damaged = !fj_fst_decode_text(&worker->codec, &piece->block, text, piece->text_size);
    if (piece->damaged) return;
  }
  if (piece->shares_levels) {
    fj_fst_cells_share(&piece->cells, piece->offset);
  } else {
    fj_fst_cells_write(&piece->cells, text, piece->column->bytes, piece->offset);
  }
  fj_tick(decoder->context, thread, piece->text_size / 8);
}

static bool decoder_run(FstDecoder *decoder, uint32_t workers, FjTask task) {
  if (!fj_parallel(decoder->context, workers, decoder->piece_count, task, decoder)) return false;
  for (uint32_t i = 0; i < decoder->piece_count; i++) {
    const DecoderPiece *piece = &decoder->pieces[i];
    if (piece->damaged) return fj_fst_input_damaged(decoder->input, piece->reader->label);
  }
  return true;
}

/* Claims the piece's part of the column's bytes. A factor's levels are copied whole, once, if that
** is less than a copy for each row. */
static bool decoder_claim_text(FjContext *context, DecoderPiece *piece,
                               const DecoderPiece *previous) {
  FjColumn *column = piece->column;
  const FjColumn *levels = &piece->reader->levels;
  if (previous && previous->column == column && previous->shares_levels) {
    piece->shares_levels = true;
    piece->offset = previous->offset;
    return true;
  }
  piece->shares_levels = levels->bytes_used > 0 && levels->bytes_used <= piece->cells.bytes;
  const uint64_t size = piece->shares_levels ? levels->bytes_used : piece->cells.bytes;
  if (!fj_column_reserve(context, column, 0, size + 1)) return false;
  piece->offset = column->bytes_used;
  column->bytes_used += (uint32_t)size;
  if (piece->shares_levels) memcpy(column->bytes + piece->offset, levels->bytes, (size_t)size);
  return true;
}

static bool decoder_write_text(FstDecoder *decoder, uint32_t workers) {
  FjContext *context = decoder->context;
  uint64_t work = 0;
  uint64_t stored = 0;
  uint64_t passing = 0;
  for (uint32_t i = 0; i < decoder->piece_count; i++) {
    DecoderPiece *piece = &decoder->pieces[i];
    if (!piece_is_text(piece)) continue;
    if (piece->text_size > FJ_MAX_COLUMN_BYTES) {
      return fj_fail(context, FJ_TOOBIG, "%s of '%s' has a block of more than 2 GB of text",
                     piece->reader->label, decoder->input->path);
    }
    if (!decoder_claim_text(context, piece, i > 0 ? piece - 1 : NULL)) return false;
    work += piece->cells.count;
    if (piece->source == PIECE_KEPT || piece->cells.storage != FST_CHARACTER) continue;
    work += piece->text_size;
    stored = FJ_MAX(stored, piece->block.size);
    if (piece->source == PIECE_PASSING) {
      passing = FJ_MAX(passing, piece->text_size);
    } else if (!decoder_reserve(context, &piece_decoded(piece, NULL)->text, piece->text_size)) {
      return false;
    }
  }
  if (work == 0) return true;
  const uint32_t worthwhile = fj_parallel_workers(context, work);
  const uint64_t affordable = DECODER_TEXT_SCRATCH / (stored + passing + 1) + 1;
  workers = (uint32_t)FJ_MIN(FJ_MIN(workers, worthwhile), affordable);
  for (uint32_t i = 0; i < workers; i++) {
    if (!decoder_reserve(context, &decoder->workers[i]->codec.stored_text, stored) ||
        !decoder_reserve(context, &decoder->workers[i]->decoded.text, passing)) {
      return false;
    }
  }
  return decoder_run(decoder, workers, decoder_text_task);
}

static bool decoder_commit(FjContext *context, const DecoderPiece *piece) {
  FstReader *reader = piece->reader;
  FjColumn *column = piece->column;
  const FstCells *cells = &piece->cells;
  if (piece->source == PIECE_KEEPING) {
    reader->kept_slot ^= 1;
    reader->kept_block = piece->number + 1;
    reader->replacing = false;
  }
  if (cells->nulls > 0) column->seen |= FJ_NULL;
  if (cells->nulls < cells->count) {
    column->seen |= piece_is_text(piece)           ? FJ_TEXT
                    : cells->storage == FST_DOUBLE ? FJ_REAL
                                                   : FJ_INTEGER;
  }
  column->rows += cells->count;
  return !reader->vector.latin1 ||
         fj_fst_convert_latin1(context, column, column->rows - cells->count, cells->count);
}

bool fj_fst_decoder_finish(FstDecoder *decoder) {
  FjContext *context = decoder->context;
  uint64_t work = 0;
  bool reads = false;
  bool zstd = false;
  for (uint32_t i = 0; i < decoder->piece_count; i++) {
    const DecoderPiece *piece = &decoder->pieces[i];
    work += piece_work(piece);
    reads |= piece->source != PIECE_KEPT;
    zstd |= fj_fst_compressor(piece->block.algorithm) == FST_ZSTD ||
            fj_fst_compressor(piece->block.sizes_algorithm) == FST_ZSTD;
  }
  const uint32_t worthwhile = fj_parallel_workers(context, work);
  const uint32_t workers = FJ_MIN(worthwhile, decoder->piece_count);
  bool ok = decoder_add_workers(decoder, workers, zstd) &&
            decoder_run(decoder, workers, decoder_fill_task) &&
            decoder_write_text(decoder, workers) &&
            (!reads || fj_fst_input_unchanged(decoder->input));
  for (uint32_t i = 0; i < decoder->piece_count && ok; i++) {
    ok = decoder_commit(context, &decoder->pieces[i]);
  }
  decoder->piece_count = 0;
  return ok;
}

/* How many of the rows have an offset below `end`, given that the first `done` of them do. */
static uint32_t decoder_rows_before(FstRows rows, uint32_t done, uint64_t end) {
  if (!rows.offsets) return (uint32_t)FJ_MIN(end, rows.count);
  for (uint32_t high = rows.count; done < high;) {
    const uint32_t middle = done + (high - done) / 2;
    if (rows.offsets[middle] < end) {
      done = middle + 1;
    } else {
      high = middle;
    }
  }
  return done;
}

bool fj_fst_decoder_add(FstDecoder *decoder, FstReader *reader, FstRows rows, FjColumn *column) {
  if (!fj_column_reserve(decoder->context, column, rows.count, 0)) return false;
  const uint32_t base = column->rows;
  const uint32_t per_block = reader->vector.per_block;
  for (uint32_t done = 0, next = 0; done < rows.count; done = next) {
    if (decoder->piece_count == DECODER_WAVE && !fj_fst_decoder_finish(decoder)) return false;
    const uint64_t row = rows.first + (rows.offsets ? rows.offsets[done] : done);
    const uint64_t number = row / per_block;
    const uint64_t start = number * per_block;
    next = decoder_rows_before(rows, done, start + per_block - rows.first);
    assert(next > done && decoder->piece_count < DECODER_WAVE);
    DecoderPiece *piece = &decoder->pieces[decoder->piece_count++];
    *piece = (DecoderPiece){.reader = reader, .column = column, .number = number};
    piece->cells = (FstCells){.storage = reader->storage,
                              .meaning = reader->meaning,
                              .levels = &reader->levels,
                              .rows = rows.offsets ? rows.offsets + done : NULL,
                              .first = (uint32_t)((rows.offsets ? rows.first : row) - start),
                              .count = next - done,
                              .types = column->types + base + done,
                              .cells = column->cells + base + done};
    if (!fj_fst_locate(&reader->vector, number, &piece->block)) {
      return fj_fst_input_damaged(decoder->input, reader->label);
    }
    if (reader->kept_block == number + 1) {
      piece->source = PIECE_KEPT;
    } else if (next == rows.count && !reader->replacing) {
      piece->source = PIECE_KEEPING;
      reader->replacing = true;
    }
  }
  return true;
}
