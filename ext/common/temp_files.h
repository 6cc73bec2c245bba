/* The temporary files into which a join spills. They are never less private than those of SQLite's
** own sorter, and never hold what a database keeps encrypted. */
#ifndef FJ_TEMP_FILES_H
#define FJ_TEMP_FILES_H

#include "ext/common/call.h"

/* These five are FjHost's, for a context that is an FjCall's. */
bool fj_temp_files_allowed(FjContext *context);
void *fj_temp_file_open(FjContext *context);
bool fj_temp_file_write(FjContext *context, void *handle, const void *data, size_t size,
                        uint64_t at);
bool fj_temp_file_read(FjContext *context, void *handle, void *data, size_t size, uint64_t at);
void fj_temp_file_close(const FjContext *context, void *handle);

/* The VFS that holds a database, or NULL if the database is not open. */
sqlite3_vfs *fj_vfs_of(sqlite3 *db, const char *schema);
bool fj_vfs_is_memory(const sqlite3_vfs *vfs);

/* Whether a database's reserved bytes, VFS or header suggest that it is encrypted. */
bool fj_may_be_encrypted(FjCall *call, const char *schema);
/* Whether a large sort by SQLite itself may write an encrypted database's values in clear. */
bool fj_sorter_may_leak(FjCall *call);

#endif
