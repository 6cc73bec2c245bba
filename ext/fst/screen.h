/* Looks at a file before the reader opens it. Closing any descriptor of a file cancels all of the
** process's POSIX locks on it, so the reader must never open one that SQLite may have locked. */
#ifndef FJ_FST_SCREEN_H
#define FJ_FST_SCREEN_H

#include "src/fst/file.h"

/* Whether there is a file at the path, and it starts as an fst file does. */
bool fj_fst_recognise(FjContext *context, const char *path);
/* Fails the context if the file is of another kind. One that cannot be opened passes, since the
** reader can tell why. */
bool fj_fst_screen(FjContext *context, const char *path);
/* fj_fst_open, for a file that passes. */
FjFstFile *fj_fst_open_screened(FjContext *context, const char *path);

#endif
