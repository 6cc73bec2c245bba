#include "ext/fst/folder.h"

#include <stdlib.h>

#include "src/fst/input.h"
#include "src/storage/value.h"

static const char folder_extension[] = ".fst";
enum { FOLDER_EXTENSION_SIZE = sizeof folder_extension - 1 };

static int folder_name_order(const void *a, const void *b) {
  return fj_compare(*(const FjValue *)a, *(const FjValue *)b);
}

static bool folder_entry_is_fst(FjValue entry) {
  return entry.size > FOLDER_EXTENSION_SIZE &&
         sqlite3_strnicmp((const char *)entry.bytes + entry.size - FOLDER_EXTENSION_SIZE,
                          folder_extension, FOLDER_EXTENSION_SIZE) == 0;
}

bool fj_fst_visit_folder(FjCall *call, const char *folder, FjFstFileVisitor visit, void *state) {
  FjContext *context = &call->context;
  FjColumn entries = {0};
  fj_fst_list_folder(context, folder, &entries);
  FjValue *files = fj_alloc(context, entries.rows, sizeof *files);
  size_t count = 0;
  if (files) {
    for (uint32_t i = 0; i < entries.rows; i++) {
      files[count] = fj_column_value(&entries, i);
      count += folder_entry_is_fst(files[count]);
    }
    qsort(files, count, sizeof *files, folder_name_order);
  }
  for (size_t i = 0; i < count && fj_tick(context, 0, 1000); i++) {
    const int size = (int)files[i].size;
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    char *name = sqlite3_mprintf("%.*s", size - FOLDER_EXTENSION_SIZE, files[i].bytes);
    char *path = sqlite3_mprintf("%s%s%.*s", folder, separator, size, files[i].bytes);
    if (name && path) {
      visit(call, state, name, path);
    } else {
      fj_fail_memory(context);
    }
    sqlite3_free(name);
    sqlite3_free(path);
  }
  fj_free(context, files);
  fj_column_free(context, &entries);
  return fj_ok(context);
}

const char *fj_fst_path_argument(FjCall *call, const char *function, const char *example,
                                 sqlite3_value *value) {
  if (value && sqlite3_value_type(value) != SQLITE_NULL) {
    const char *path = (const char *)sqlite3_value_text(value);
    const size_t size = (size_t)sqlite3_value_bytes(value);
    if (!path) fj_fail_memory(&call->context);
    if (path && size > 0 && strlen(path) == size) return path;
  }
  fj_fail(&call->context, FJ_ERROR, "%s needs a path, as in %s('%s')", function, function, example);
  return NULL;
}
