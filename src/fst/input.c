#include "src/fst/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "src/base/calendar.h"

enum { INPUT_LONGEST_READ = 1 << 30 };

#if defined(_WIN32)
#include <io.h>
#include <windows.h>

enum { INPUT_LONGEST_PATH = 4096 };
typedef struct _stat64 InputStatus;

static bool input_widen(const char *path, wchar_t wide[INPUT_LONGEST_PATH]) {
  errno = ENAMETOOLONG;
  return MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, INPUT_LONGEST_PATH) > 0;
}

static int input_open_descriptor(const char *path) {
  wchar_t wide[INPUT_LONGEST_PATH];
  return input_widen(path, wide) ? _wopen(wide, O_RDONLY | O_BINARY | O_NOINHERIT) : -1;
}

bool fj_fst_is_ordinary_file(const char *path) {
  wchar_t wide[INPUT_LONGEST_PATH];
  InputStatus status;
  return input_widen(path, wide) && _wstat64(wide, &status) == 0 && S_ISREG(status.st_mode);
}

static bool input_status(int descriptor, InputStatus *status, FjFstStamp *stamp) {
  if (_fstat64(descriptor, status) != 0) return false;
  stamp->modified = status->st_mtime * FJ_SECOND;
  stamp->changed = status->st_ctime * FJ_SECOND;
  return true;
}

static int64_t input_read_some(int descriptor, void *data, size_t size, uint64_t at) {
  OVERLAPPED position = {.Offset = (DWORD)at, .OffsetHigh = (DWORD)(at >> 32)};
  DWORD got = 0;
  return ReadFile((HANDLE)_get_osfhandle(descriptor), data, (DWORD)size, &got, &position) ? got : 0;
}

static bool input_list_folder(FjContext *context, const char *path, FjColumn *names) {
  wchar_t wide[INPUT_LONGEST_PATH];
  _WDIR *folder = input_widen(path, wide) ? _wopendir(wide) : NULL;
  if (!folder) return false;
  for (const struct _wdirent *entry; fj_tick(context, 0, 100) && (entry = _wreaddir(folder));) {
    char name[3 * FJ_COUNT(entry->d_name)];
    const int size =
        WideCharToMultiByte(CP_UTF8, 0, entry->d_name, entry->d_namlen, name, sizeof name, 0, 0);
    fj_column_append(context, names, (FjValue){FJ_TEXT, (uint32_t)size, .bytes = (uint8_t *)name});
  }
  _wclosedir(folder);
  return true;
}

#else
typedef struct stat InputStatus;

static int input_open_descriptor(const char *path) {
  /* Opening a named pipe would otherwise wait for a writer. */
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool fj_fst_is_ordinary_file(const char *path) {
  InputStatus status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static int64_t input_nanoseconds(struct timespec time) {
  return (int64_t)((uint64_t)time.tv_sec * FJ_SECOND + (uint64_t)time.tv_nsec);
}

static bool input_status(int descriptor, InputStatus *status, FjFstStamp *stamp) {
  if (fstat(descriptor, status) != 0) return false;
#if defined(__APPLE__)
  stamp->modified = input_nanoseconds(status->st_mtimespec);
  stamp->changed = input_nanoseconds(status->st_ctimespec);
#else
  stamp->modified = input_nanoseconds(status->st_mtim);
  stamp->changed = input_nanoseconds(status->st_ctim);
#endif
  return true;
}

static int64_t input_read_some(int descriptor, void *data, size_t size, uint64_t at) {
  return pread(descriptor, data, size, (off_t)at);
}

static bool input_list_folder(FjContext *context, const char *path, FjColumn *names) {
  DIR *folder = opendir(path);
  if (!folder) return false;
  for (const struct dirent *entry; fj_tick(context, 0, 100) && (entry = readdir(folder));) {
    const uint32_t size = (uint32_t)strlen(entry->d_name);
    fj_column_append(context, names,
                     (FjValue){FJ_TEXT, size, .bytes = (const uint8_t *)entry->d_name});
  }
  closedir(folder);
  return true;
}
#endif

bool fj_fst_stamp_holds(const FjFstStamp *before, const FjFstStamp *now) {
  return before->settled && before->device == now->device && before->inode == now->inode &&
         before->size == now->size && before->modified == now->modified &&
         before->changed == now->changed;
}

/* Two writes within one tick of the file system's clock leave the same time behind. */
static bool input_settled(int64_t modified) {
  const int64_t tick = modified % FJ_SECOND == 0 ? 2 * FJ_SECOND : FJ_SECOND / 20;
  struct timespec now;
  return clock_gettime(CLOCK_REALTIME, &now) == 0 &&
         modified < now.tv_sec * FJ_SECOND + now.tv_nsec - tick;
}

bool fj_fst_input_open(FjFstInput *input, FjContext *context, const char *path) {
  const size_t size = strlen(path) + 1;
  *input = (FjFstInput){.context = context, .path = fj_alloc(context, size, 1), .descriptor = -1};
  if (!input->path) return false;
  memcpy(input->path, path, size);
  input->descriptor = input_open_descriptor(path);
  InputStatus status;
  if (input->descriptor < 0 || !input_status(input->descriptor, &status, &input->stamp)) {
    return fj_fail(context, FJ_CANTOPEN, "cannot open '%s': %s", path, strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) {
    return fj_fail(context, FJ_CANTOPEN, "'%s' is %s", path,
                   S_ISDIR(status.st_mode) ? "a folder; name a file in it, or use fst_attach"
                                           : "not an ordinary file");
  }
  input->stamp.device = (uint64_t)status.st_dev;
  input->stamp.inode = status.st_ino;
  input->stamp.size = (uint64_t)status.st_size;
  input->stamp.settled = input_settled(input->stamp.modified);
  return true;
}

void fj_fst_input_close(FjFstInput *input) {
  if (input->descriptor >= 0) close(input->descriptor);
  fj_free(input->context, input->path);
}

bool fj_fst_input_try(const FjFstInput *input, void *data, size_t size, uint64_t at) {
  if (!fj_fst_input_holds(input, at, size)) return false;
  for (size_t done = 0; done < size;) {
    const int64_t got = input_read_some(input->descriptor, (uint8_t *)data + done,
                                        FJ_MIN(size - done, INPUT_LONGEST_READ), at + done);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    done += (size_t)got;
  }
  return true;
}

bool fj_fst_input_unchanged(const FjFstInput *input) {
  InputStatus status;
  FjFstStamp now;
  if (input_status(input->descriptor, &status, &now) && now.modified == input->stamp.modified &&
      (uint64_t)status.st_size == input->stamp.size) {
    return fj_ok(input->context);
  }
  return fj_fail(input->context, FJ_ERROR,
                 "'%s' changed while it was being read; run the query again", input->path);
}

/* The status is FJ_ERROR because SQLite would take SQLITE_CORRUPT or SQLITE_IOERR for the
** database's own, and refuse writes or roll the transaction back. */
bool fj_fst_input_damaged(const FjFstInput *input, const char *part) {
  return fj_fst_input_unchanged(input) &&
         fj_fail(input->context, FJ_ERROR,
                 "'%s' is truncated or damaged: cannot read %s; write or copy the file again",
                 input->path, part);
}

bool fj_fst_input_read(const FjFstInput *input, const char *part, void *data, size_t size,
                       uint64_t at) {
  return fj_ok(input->context) &&
         (fj_fst_input_try(input, data, size, at) || fj_fst_input_damaged(input, part));
}

bool fj_fst_list_folder(FjContext *context, const char *path, FjColumn *names) {
  if (input_list_folder(context, path, names)) return fj_ok(context);
  return fj_fail(context, FJ_CANTOPEN, "cannot open the folder '%s': %s", path, strerror(errno));
}
