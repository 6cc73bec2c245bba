/* Reads the files of R's fst package into columns. Failures go to the context that opened the file,
** which must outlive it, and name the file. */
#ifndef FJ_FST_FILE_H
#define FJ_FST_FILE_H

#include "src/fst/format.h"
#include "src/fst/input.h"

typedef struct FjFstFile FjFstFile;

typedef struct FjFstField {
  FjValue name;       /* valid UTF-8, but it may be NULL, empty or a duplicate */
  FjType type;        /* of every value but NULL */
  FstMeaning meaning; /* whether the text is dates or date-times */
  const char *r_class;
  const char *unit; /* of a difftime, as R spells it; else NULL */
} FjFstField;

/* An fst file is known by its first bytes. */
enum { FJ_FST_START_BYTES = 48 };
bool fj_fst_is_start(const uint8_t start[FJ_FST_START_BYTES]);
/* Fails the context with the message for a file that does not start as an fst file. */
bool fj_fst_refuse_start(FjContext *context, const char *path);

/* Reads the headers and nothing else. See ext/fst/screen.h before giving it a user's path. */
FjFstFile *fj_fst_open(FjContext *context, const char *path);
/* After a failure: whether the file caused it, rather than a lack of memory or an interrupt. */
static inline bool fj_fst_file_at_fault(const FjContext *context) {
  return context->status == FJ_ERROR || context->status == FJ_CANTOPEN ||
         context->status == FJ_TOOBIG;
}
/* Accepts NULL. */
void fj_fst_close(FjFstFile *file);

uint64_t fj_fst_rows(const FjFstFile *file);
uint32_t fj_fst_column_count(const FjFstFile *file);
FjFstField fj_fst_field(const FjFstFile *file, uint32_t field);
/* A date-time column's zone in valid UTF-8, which lasts until the next call. NULL if it has none or
** on failure. */
FjValue fj_fst_timezone(FjFstFile *file, uint32_t field);
/* The sort keys: the fields by which the writer claims to have sorted. The claim is unchecked. */
uint32_t fj_fst_key_count(const FjFstFile *file);
uint32_t fj_fst_key(const FjFstFile *file, uint32_t rank);
const FjFstStamp *fj_fst_stamp(const FjFstFile *file);

/* Appends `rows` rows of each of `count` fields to its column, using all cores. Rows count from 0.
** Each field's last block is kept, so consecutive ranges decode nothing twice. The cells of a
** factor's rows may share their bytes. */
bool fj_fst_read(FjFstFile *file, uint64_t first_row, uint32_t rows, uint32_t count,
                 const uint32_t *fields, FjColumn *const *columns);
/* The same for the rows first_row + offsets[i] alone, which may repeat but never descend. Blocks
** that hold none of them are not read. NULL for `offsets` stands for 0, 1, 2 and so on. */
bool fj_fst_read_rows(FjFstFile *file, uint64_t first_row, const uint32_t *offsets,
                      uint32_t row_count, uint32_t count, const uint32_t *fields,
                      FjColumn *const *columns);

#endif
