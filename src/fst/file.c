/* A file is a run of headers and then its columns, each a vector of its own:
**
**   table header, key index (if there are sort keys), chunk set header, names header, names,
**   chunk index, data index, columns
**
** Each header starts with a hash of its other bytes. Anyone can compute that, so the fields are
** checked too. The names and the columns have no hash. */
#include "src/fst/file.h"

#include <stdio.h>
#include <xxhash.h>

#include "src/fst/decoder.h"
#include "src/fst/latin1.h"

enum {
  FILE_HASH = 8,
  FILE_TABLE_HEADER = FJ_FST_START_BYTES,
  FILE_CHUNK_SET_HEADER = 80,
  FILE_NAMES_HEADER = 24,
  FILE_CHUNK_INDEX = 96,
  FILE_DATA_INDEX = 24,
  FILE_FACTOR_HEADER = 16,
  FILE_ROWS_PER_BYTE = FST_BLOCK_BYTES / 8, /* at most: a block takes eight bytes of index */
  FILE_LONGEST_TIMEZONE = 255,
  FILE_STRINGS_AT_ONCE = 32 * FST_BLOCK_STRINGS
};

typedef struct FileClass {
  uint16_t attribute;
  FstStorage storage;
  FstMeaning meaning;
  FjType type;
  const char *name;
} FileClass;

typedef struct FileColumn {
  const FileClass *r_class;
  const char *unit;
  uint64_t at;
  FstReader *reader; /* NULL until the column is read */
} FileColumn;

struct FjFstFile {
  FjContext *context;
  FjFstInput input;
  FstDecoder *decoder;
  uint64_t rows;
  uint32_t column_count, key_count;
  FileColumn *columns;
  uint32_t *keys;
  FjColumn names;
  FjColumn zone;   /* the one read last */
  uint8_t *header; /* the one read last */
};

/* The first of each storage type also serves for attributes that are unknown or do not suit it. */
static const FileClass file_classes[] = {{2, FST_CHARACTER, FST_PLAIN, FJ_TEXT, "character"},
                                         {3, FST_FACTOR, FST_PLAIN, FJ_TEXT, "factor"},
                                         {4, FST_FACTOR, FST_PLAIN, FJ_TEXT, "ordered"},
                                         {5, FST_INTEGER, FST_PLAIN, FJ_INTEGER, "integer"},
                                         {6, FST_INTEGER, FST_SECONDS, FJ_TEXT, "POSIXct"},
                                         {7, FST_INTEGER, FST_PLAIN, FJ_INTEGER, "difftime"},
                                         {8, FST_INTEGER, FST_DAYS, FJ_TEXT, "IDate"},
                                         {9, FST_INTEGER, FST_PLAIN, FJ_INTEGER, "ITime"},
                                         {10, FST_DOUBLE, FST_PLAIN, FJ_REAL, "numeric"},
                                         {11, FST_DOUBLE, FST_DAYS, FJ_TEXT, "Date"},
                                         {12, FST_DOUBLE, FST_SECONDS, FJ_TEXT, "POSIXct"},
                                         {13, FST_DOUBLE, FST_PLAIN, FJ_REAL, "difftime"},
                                         {14, FST_DOUBLE, FST_PLAIN, FJ_REAL, "ITime"},
                                         {15, FST_LOGICAL, FST_PLAIN, FJ_INTEGER, "logical"},
                                         {16, FST_INTEGER64, FST_PLAIN, FJ_INTEGER, "integer64"},
                                         {17, FST_INTEGER64, FST_PLAIN, FJ_INTEGER, "nanotime"},
                                         {18, FST_RAW, FST_PLAIN, FJ_INTEGER, "raw"}};

static const FileClass *file_class(uint16_t storage, uint16_t attribute) {
  const FileClass *found = NULL;
  for (const FileClass *each = file_classes; each < file_classes + FJ_COUNT(file_classes); each++) {
    if (each->storage == storage && (!found || each->attribute == attribute)) found = each;
  }
  return found;
}

static const char *file_unit(const FileClass *r_class, uint16_t scale) {
  static const char *const units[] = {[4] = "secs", [5] = "mins", [6] = "hours", [7] = "days"};
  return strcmp(r_class->name, "difftime") == 0 && scale < FJ_COUNT(units) ? units[scale] : NULL;
}

static bool file_require(const FjFstFile *file, bool sound, const char *part) {
  return sound ? fj_ok(file->context) : fj_fst_input_damaged(&file->input, part);
}

static bool file_hash_matches(const uint8_t *header, size_t size) {
  return fst_u64(header) == XXH64(header + FILE_HASH, size - FILE_HASH, FST_HASH_SEED);
}

/* Reads the header at `*at` and steps past it. */
static bool file_read_header(FjFstFile *file, const char *part, uint64_t size, uint64_t *at) {
  const uint64_t start = *at;
  *at += size;
  return file_require(file, fj_fst_input_holds(&file->input, start, size), part) &&
         fj_resize(file->context, &file->header, (size_t)size, 1) &&
         fj_fst_input_read(&file->input, part, file->header, (size_t)size, start) &&
         file_require(file, file_hash_matches(file->header, (size_t)size), part);
}

bool fj_fst_is_start(const uint8_t start[FJ_FST_START_BYTES]) {
  return file_hash_matches(start, FILE_TABLE_HEADER);
}

bool fj_fst_refuse_start(FjContext *context, const char *path) {
  return fj_fail(context, FJ_ERROR,
                 "'%s' is not an fst file, or its header is damaged; files from R's fst 0.8.0 "
                 "or later can be read",
                 path);
}

static bool file_read_table_header(FjFstFile *file) {
  uint8_t header[FILE_TABLE_HEADER];
  if (!fj_fst_input_try(&file->input, header, sizeof header, 0) || !fj_fst_is_start(header)) {
    return fj_fst_refuse_start(file->context, file->input.path);
  }
  if (fst_u32(header + 24) > FST_VERSION) {
    return fj_fail(file->context, FJ_ERROR,
                   "'%s' needs version %u of the fst format, and only version %d can be read",
                   file->input.path, fst_u32(header + 24), FST_VERSION);
  }
  file->column_count = fst_u32(header + 28);
  file->key_count = fst_u32(header + 40);
  return true;
}

static bool file_read_keys(FjFstFile *file, uint64_t *at) {
  const uint32_t listed = file->key_count;
  if (listed == 0) return true;
  if (!file_read_header(file, "its key index", FILE_HASH + (listed + UINT64_C(1)) / 2 * 8, at)) {
    return false;
  }
  file->keys = fj_alloc(file->context, listed, sizeof *file->keys);
  if (!file->keys) return false;
  memcpy(file->keys, file->header + FILE_HASH, listed * sizeof *file->keys);
  /* R writes -1 for a sort key that names no column, and those after it then order nothing. */
  file->key_count = 0;
  while (file->key_count < listed && file->keys[file->key_count] < file->column_count) {
    file->key_count++;
  }
  return true;
}

static bool file_read_classes(FjFstFile *file, uint64_t *at) {
  static const char part[] = "its column types";
  const size_t count = file->column_count;
  if (!file_read_header(file, part, FILE_CHUNK_SET_HEADER + UINT64_C(8) * count, at) ||
      !file_require(file, fst_u32(file->header + 72) == count, part)) {
    return false;
  }
  file->rows = fst_u64(file->header + 64);
  file->columns = fj_alloc_zeroed(file->context, count, sizeof *file->columns);
  if (!file->columns) return false;
  const uint8_t *attributes = file->header + FILE_CHUNK_SET_HEADER;
  bool only_factors = count > 0;
  for (size_t i = 0; i < count; i++) {
    const uint16_t storage = fst_u16(attributes + 2 * (count + i));
    file->columns[i].r_class = file_class(storage, fst_u16(attributes + 2 * i));
    if (!file->columns[i].r_class) {
      return fj_fail(file->context, FJ_ERROR, "column %u of '%s' has the unknown storage type %u",
                     (uint32_t)i + 1, file->input.path, storage);
    }
    file->columns[i].unit =
        file_unit(file->columns[i].r_class, fst_u16(attributes + 2 * (3 * count + i)));
    only_factors &= storage == FST_FACTOR;
  }
  /* A factor without levels takes no room, so only R's own limit bounds a file of those. */
  return file_require(file,
                      file->rows / FILE_ROWS_PER_BYTE <= file->input.stamp.size ||
                          (only_factors && file->rows <= INT32_MAX),
                      "all the rows that it claims");
}

/* Reads a whole vector of strings, and steps past it. */
static bool file_read_strings(FjFstFile *file, const char *part, uint32_t count, uint64_t *at,
                              FjColumn *strings) {
  if (count == 0) return true;
  FstReader *reader = fj_alloc_zeroed(file->context, 1, sizeof *reader);
  if (!reader) return false;
  reader->storage = FST_CHARACTER;
  (void)snprintf(reader->label, sizeof reader->label, "%s", part);
  FstVector *vector = &reader->vector;
  FstBlock last = {0};
  const bool found = fj_fst_open_strings(vector, &file->input, *at, count) &&
                     fj_fst_locate(vector, (count - 1) / vector->per_block, &last);
  *at = last.at + last.size;
  /* The count may be damaged, so memory is claimed a part at a time, as strings are found. */
  for (bool ok = file_require(file, found, part); ok && strings->rows < count;) {
    const FstRows rows = {strings->rows, NULL, FJ_MIN(count - strings->rows, FILE_STRINGS_AT_ONCE)};
    ok = fj_fst_decoder_add(file->decoder, reader, rows, strings) &&
         fj_fst_decoder_finish(file->decoder);
  }
  fj_fst_reader_free(file->context, reader);
  return fj_ok(file->context);
}

static bool file_read_positions(FjFstFile *file, uint64_t at) {
  static const char part[] = "its column positions";
  if (!file_read_header(file, part, FILE_CHUNK_INDEX, &at) ||
      !file_require(file, fst_u64(file->header + 64) == file->rows, part)) {
    return false;
  }
  at = fst_u64(file->header + 32);
  if (!file_read_header(file, part, FILE_DATA_INDEX + UINT64_C(8) * file->column_count, &at)) {
    return false;
  }
  for (size_t i = 0; i < file->column_count; i++) {
    file->columns[i].at = fst_u64(file->header + FILE_DATA_INDEX + 8 * i);
    if (file->columns[i].at > file->input.stamp.size) {
      return fj_fst_input_damaged(&file->input, "its last columns");
    }
  }
  return true;
}

static bool file_read_headers(FjFstFile *file) {
  static const char names[] = "its column names";
  uint64_t at = FILE_TABLE_HEADER;
  file->decoder = fj_fst_decoder_new(&file->input);
  return file->decoder && file_read_table_header(file) && file_read_keys(file, &at) &&
         file_read_classes(file, &at) && file_read_header(file, names, FILE_NAMES_HEADER, &at) &&
         file_read_strings(file, names, file->column_count, &at, &file->names) &&
         fj_fst_ensure_utf8(file->context, &file->names) && file_read_positions(file, at);
}

FjFstFile *fj_fst_open(FjContext *context, const char *path) {
  FjFstFile *file = fj_alloc_zeroed(context, 1, sizeof *file);
  if (!file) return NULL;
  file->context = context;
  if (fj_fst_input_open(&file->input, context, path) && file_read_headers(file)) return file;
  fj_fst_close(file);
  return NULL;
}

void fj_fst_close(FjFstFile *file) {
  if (!file) return;
  const FjContext *context = file->context;
  for (uint32_t i = 0; file->columns && i < file->column_count; i++) {
    fj_fst_reader_free(context, file->columns[i].reader);
  }
  fj_fst_decoder_free(file->decoder);
  fj_fst_input_close(&file->input);
  fj_column_free(context, &file->names);
  fj_column_free(context, &file->zone);
  fj_free(context, file->columns);
  fj_free(context, file->keys);
  fj_free(context, file->header);
  fj_free(context, file);
}

uint64_t fj_fst_rows(const FjFstFile *file) {
  return file->rows;
}

uint32_t fj_fst_column_count(const FjFstFile *file) {
  return file->column_count;
}

FjFstField fj_fst_field(const FjFstFile *file, uint32_t field) {
  const FileClass *r_class = file->columns[field].r_class;
  return (FjFstField){fj_column_value(&file->names, field), r_class->type, r_class->meaning,
                      r_class->name, file->columns[field].unit};
}

FjValue fj_fst_timezone(FjFstFile *file, uint32_t field) {
  static const char part[] = "a time zone";
  const FileColumn *column = &file->columns[field];
  if (column->r_class->meaning != FST_SECONDS) return fj_null();
  uint64_t at = 0;
  uint32_t size = 0;
  const bool found = fj_fst_annotation(&file->input, column->at, &at, &size);
  uint8_t zone[FILE_LONGEST_TIMEZONE];
  fj_column_clear(&file->zone);
  const bool read =
      file_require(file, found && size <= sizeof zone, part) && size > 0 &&
      fj_fst_input_read(&file->input, part, zone, size, at) &&
      fj_column_append(file->context, &file->zone, (FjValue){FJ_TEXT, size, .bytes = zone}) &&
      fj_fst_ensure_utf8(file->context, &file->zone);
  return read ? fj_column_value(&file->zone, 0) : fj_null();
}

uint32_t fj_fst_key_count(const FjFstFile *file) {
  return file->key_count;
}

uint32_t fj_fst_key(const FjFstFile *file, uint32_t rank) {
  return file->keys[rank];
}

const FjFstStamp *fj_fst_stamp(const FjFstFile *file) {
  return &file->input.stamp;
}

static bool file_open_factor(FjFstFile *file, FstReader *reader, uint64_t at) {
  uint8_t header[FILE_FACTOR_HEADER];
  if (!fj_fst_input_read(&file->input, reader->label, header, sizeof header, at) ||
      !file_require(file, fst_u32(header) <= FST_VERSION, reader->label)) {
    return false;
  }
  const uint32_t levels = fst_u32(header + 4);
  at += sizeof header;
  return levels == 0 || (file_read_strings(file, reader->label, levels, &at, &reader->levels) &&
                         fj_fst_open_stream(&reader->vector, &file->input, fst_u64(header + 8),
                                            file->rows, sizeof(int32_t)));
}

static bool file_open_vector(FjFstFile *file, FstReader *reader, uint64_t at) {
  uint32_t width = sizeof(int32_t);
  switch (reader->storage) {
  case FST_CHARACTER: return fj_fst_open_strings(&reader->vector, &file->input, at, file->rows);
  case FST_FACTOR: return file_open_factor(file, reader, at);
  case FST_DOUBLE:
  case FST_INTEGER64: width = sizeof(int64_t); break;
  case FST_RAW: width = sizeof(uint8_t); break;
  case FST_INTEGER:
  case FST_LOGICAL: break;
  }
  return fj_fst_open_stream(&reader->vector, &file->input, at, file->rows, width);
}

static bool file_open_column(FjFstFile *file, uint32_t field) {
  FileColumn *column = &file->columns[field];
  if (column->reader) return true;
  FstReader *reader = column->reader = fj_alloc_zeroed(file->context, 1, sizeof *reader);
  if (!reader) return false;
  const FjValue name = fj_column_value(&file->names, field);
  /* A long name is left out rather than cut in the middle of a character. */
  if (name.size > 0 && name.size < FST_LABEL_SIZE - sizeof "column \"\"") {
    (void)snprintf(reader->label, sizeof reader->label, "column \"%.*s\"", (int)name.size,
                   (const char *)name.bytes);
  } else {
    (void)snprintf(reader->label, sizeof reader->label, "column %u", field + 1);
  }
  reader->storage = column->r_class->storage;
  reader->meaning = column->r_class->meaning;
  return file_require(file, file_open_vector(file, reader, column->at), reader->label);
}

bool fj_fst_read_rows(FjFstFile *file, uint64_t first_row, const uint32_t *offsets,
                      uint32_t row_count, uint32_t count, const uint32_t *fields,
                      FjColumn *const *columns) {
  const FstRows rows = {first_row, offsets, row_count};
  if (rows.count == 0 || !fj_ok(file->context)) return fj_ok(file->context);
  const uint32_t last = rows.offsets ? rows.offsets[rows.count - 1] : rows.count - 1;
  bool present = rows.first < file->rows && last < file->rows - rows.first;
  for (uint32_t i = 0; i < count; i++) present &= fields[i] < file->column_count;
  if (!present) {
    return fj_fail(file->context, FJ_ERROR,
                   "'%s' has fewer rows or columns than it had; run the query again",
                   file->input.path);
  }
  for (uint32_t i = 0; i < count; i++) {
    if (!file_open_column(file, fields[i])) return false;
  }
  for (uint32_t i = 0; i < count; i++) {
    FstReader *reader = file->columns[fields[i]].reader;
    /* A factor without levels stores no codes, and gathering from no rows gives its NULLs. */
    const bool stored = reader->storage != FST_FACTOR || reader->levels.rows > 0;
    if (stored ? !fj_fst_decoder_add(file->decoder, reader, rows, columns[i])
               : !fj_column_gather(file->context, columns[i], &reader->levels, NULL, rows.count)) {
      return false;
    }
  }
  return fj_fst_decoder_finish(file->decoder);
}

bool fj_fst_read(FjFstFile *file, uint64_t first_row, uint32_t rows, uint32_t count,
                 const uint32_t *fields, FjColumn *const *columns) {
  return fj_fst_read_rows(file, first_row, NULL, rows, count, fields, columns);
}
