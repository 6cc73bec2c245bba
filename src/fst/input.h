/* Files and folders, as the operating system gives them. Files are read rather than mapped, so one
** that shrinks meanwhile gives an error instead of a signal. Paths are UTF-8. */
#ifndef FJ_FST_INPUT_H
#define FJ_FST_INPUT_H

#include "src/storage/column.h"

/* Tells one state of a file from another. */
typedef struct FjFstStamp {
  uint64_t device, inode, size;
  int64_t modified, changed; /* in nanoseconds */
  bool settled;              /* old enough that any later write will alter the stamp */
} FjFstStamp;

/* Whether the file that was `before` is certainly the one that is `now`. */
bool fj_fst_stamp_holds(const FjFstStamp *before, const FjFstStamp *now);

/* Follows links, and opens nothing. */
bool fj_fst_is_ordinary_file(const char *path);

typedef struct FjFstInput {
  FjContext *context;
  char *path;
  int descriptor; /* negative if not open */
  FjFstStamp stamp;
} FjFstInput;

/* Close the input whether or not this succeeds. */
bool fj_fst_input_open(FjFstInput *input, FjContext *context, const char *path);
void fj_fst_input_close(FjFstInput *input);

static inline bool fj_fst_input_holds(const FjFstInput *input, uint64_t at, uint64_t size) {
  return at <= input->stamp.size && size <= input->stamp.size - at;
}

/* Reads exactly `size` bytes. Any thread may call this, so a failure leaves the context alone. */
bool fj_fst_input_try(const FjFstInput *input, void *data, size_t size, uint64_t at);
/* Fails the context if the file has been written since it was opened. */
bool fj_fst_input_unchanged(const FjFstInput *input);
/* Fails the context: `part`, such as "the key index", is missing or makes no sense. */
bool fj_fst_input_damaged(const FjFstInput *input, const char *part);
bool fj_fst_input_read(const FjFstInput *input, const char *part, void *data, size_t size,
                       uint64_t at);

/* Appends the name of each entry of a folder, in no particular order. */
bool fj_fst_list_folder(FjContext *context, const char *path, FjColumn *names);

#endif
