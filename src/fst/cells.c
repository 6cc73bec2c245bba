#include "src/fst/cells.h"

#include "src/base/machine.h"
#include "src/fst/calendar.h"

/* The loops below are inlined with constants for `sparse` and `storage`, and keep what they need in
** locals because a store to `types` could otherwise alias anything. */
FJ_INLINE size_t cells_element(const FstCells *job, bool sparse, size_t i) {
  return sparse ? (uint32_t)(job->first + job->rows[i]) : job->first + i;
}

FJ_INLINE void cells_numbers(FstCells *job, bool sparse, FstStorage storage) {
  const FstCells local = *job;
  const FstElements *restrict elements = &local.decoded->elements;
  uint8_t *restrict types = local.types;
  FjCell *restrict cells = local.cells;
  const int64_t infinity = INT64_C(0x7ff) << 52;
  uint32_t nulls = 0;
  for (size_t i = 0; i < local.count; i++) {
    const size_t at = cells_element(&local, sparse, i);
    const int64_t value = storage == FST_RAW       ? elements->raw[at]
                          : storage == FST_INTEGER ? elements->integers[at]
                                                   : elements->longs[at];
    const bool null = storage == FST_DOUBLE
                          ? (value & INT64_MAX) > infinity
                          : value == (storage == FST_INTEGER ? INT32_MIN : INT64_MIN);
    cells[i].integer = null ? 0 : value;
    types[i] = null ? FJ_NULL : storage == FST_DOUBLE ? FJ_REAL : FJ_INTEGER;
    nulls += null;
  }
  job->nulls = nulls;
}

/* Leaves each cell holding a moment. */
FJ_INLINE void cells_moments(FstCells *job, bool sparse) {
  const FstElements *elements = &job->decoded->elements;
  for (size_t i = 0; i < job->count; i++) {
    const size_t at = cells_element(job, sparse, i);
    const double value = job->storage == FST_DOUBLE            ? elements->reals[at]
                         : elements->integers[at] == INT32_MIN ? (double)NAN
                                                               : elements->integers[at];
    const int64_t moment = fj_fst_moment(value, job->meaning);
    const bool null = moment == FST_NO_MOMENT;
    job->cells[i].integer = null ? 0 : moment;
    job->types[i] = null ? FJ_NULL : FJ_TEXT;
    job->nulls += null;
    job->bytes += null ? 0 : fj_fst_time_length(fj_fst_moment_time(moment), job->meaning);
  }
}

/* Leaves each cell pointing into the levels' bytes. */
FJ_INLINE void cells_labels(FstCells *job, bool sparse) {
  const FstCells local = *job;
  const FjColumn levels = *local.levels;
  uint32_t nulls = 0;
  uint64_t bytes = 0;
  for (size_t i = 0; i < local.count; i++) {
    const int32_t code = local.decoded->elements.integers[cells_element(&local, sparse, i)];
    const uint32_t level = (uint32_t)code - 1;
    const bool known = level < levels.rows;
    if (!known && code != INT32_MIN) job->damaged = true;
    const FjCell cell = known ? levels.cells[level] : (FjCell){0};
    const uint8_t type = known ? levels.types[level] : FJ_NULL;
    local.cells[i] = cell;
    local.types[i] = type;
    nulls += type == FJ_NULL;
    bytes += cell.span.size;
  }
  job->nulls = nulls;
  job->bytes = bytes;
}

/* Leaves each cell pointing into the block's text. */
FJ_INLINE void cells_strings(FstCells *job, bool sparse) {
  const FstCells local = *job;
  const uint32_t *ends = local.decoded->elements.words;
  uint32_t nulls = 0;
  uint64_t bytes = 0;
  for (size_t i = 0; i < local.count; i++) {
    const size_t at = cells_element(&local, sparse, i);
    const uint32_t start = at > 0 ? ends[at - 1] : 0;
    const bool null = local.decoded->missing[at / 8] >> (at % 8) & 1;
    const FjCell cell = null ? (FjCell){0} : (FjCell){.span = {start, ends[at] - start}};
    local.cells[i] = cell;
    local.types[i] = null ? FJ_NULL : FJ_TEXT;
    nulls += null;
    bytes += cell.span.size;
  }
  job->nulls = nulls;
  job->text_start = !sparse && local.first > 0 ? ends[local.first - 1] : 0;
  /* Consecutive strings are copied at once, with whatever text their NAs have. */
  job->bytes = sparse ? bytes : ends[local.first + local.count - 1] - job->text_start;
}

FJ_INLINE void cells_fill_rows(FstCells *job, bool sparse) {
  if (job->meaning != FST_PLAIN) {
    cells_moments(job, sparse);
    return;
  }
  switch (job->storage) {
  case FST_CHARACTER: cells_strings(job, sparse); break;
  case FST_FACTOR: cells_labels(job, sparse); break;
  case FST_INTEGER:
  case FST_LOGICAL: cells_numbers(job, sparse, FST_INTEGER); break;
  case FST_DOUBLE: cells_numbers(job, sparse, FST_DOUBLE); break;
  case FST_INTEGER64: cells_numbers(job, sparse, FST_INTEGER64); break;
  case FST_RAW: cells_numbers(job, sparse, FST_RAW); break;
  }
}

FJ_INLINE void cells_fill_consecutive_body(FstCells *job) {
  cells_fill_rows(job, false);
}

FJ_VECTORISED(cells_fill_consecutive, cells_fill_consecutive_body, FstCells)

void fj_fst_cells_fill(const FjContext *context, FstCells *cells) {
  if (cells->rows) {
    cells_fill_rows(cells, true);
  } else {
    cells_fill_consecutive(context, cells);
  }
}

void fj_fst_cells_share(const FstCells *cells, uint32_t offset) {
  const uint8_t *restrict types = cells->types;
  FjCell *restrict out = cells->cells;
  const size_t count = cells->count;
  for (size_t i = 0; i < count; i++) out[i].span.offset += types[i] == FJ_TEXT ? offset : 0;
}

void fj_fst_cells_write(const FstCells *cells, const uint8_t *text, uint8_t *bytes,
                        uint32_t offset) {
  if (cells->storage == FST_CHARACTER && !cells->rows) {
    memcpy(bytes + offset, text + cells->text_start, (size_t)cells->bytes);
    fj_fst_cells_share(cells, offset - cells->text_start);
    return;
  }
  if (cells->storage == FST_FACTOR) text = cells->levels->bytes;
  for (size_t i = 0; i < cells->count; i++) {
    if (cells->types[i] == FJ_NULL) continue;
    FjCell *cell = &cells->cells[i];
    if (cells->meaning == FST_PLAIN) {
      memcpy(bytes + offset, text + cell->span.offset, cell->span.size);
    } else {
      const FjTime time = fj_fst_moment_time(cell->integer);
      cell->span.size =
          fj_calendar_write(time, fj_fst_time_length(time, cells->meaning), bytes + offset);
    }
    cell->span.offset = offset;
    offset += cell->span.size;
  }
}
