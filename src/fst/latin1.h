/* What R calls latin1, and reads as Windows-1252. */
#ifndef FJ_FST_LATIN1_H
#define FJ_FST_LATIN1_H

#include "src/storage/column.h"

/* Converts the text of `count` rows, starting at `first`, to UTF-8. */
bool fj_fst_convert_latin1(FjContext *context, FjColumn *column, uint32_t first, uint32_t count);
/* Takes each text that is not valid UTF-8 for latin1, and converts it. */
bool fj_fst_ensure_utf8(FjContext *context, FjColumn *column);

#endif
